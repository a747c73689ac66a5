#include "support/workspace.h"

using Debugging = Workspace;

TEST_F(Debugging, SanitizersFindTheProgramsBugsOnly)
{
    for (const std::string compiler : {"gcc", "clang-22"}) {
        if (IS_SANITIZED && compiler != "gcc")
            continue;
        succeed("SMPI_CC=" + compiler + " smpicc -g -fsanitize=address,undefined $P/faults.c -o faults");
        EXPECT_EQ(run("smpirun -np 300 ./faults exchange 2>&1 | grep -v 'simulated time'").out, "");
        const Result overflow = run("smpirun -np 3 ./faults global_overflow");
        EXPECT_TRUE(failsWith(overflow, 1, "global-buffer-overflow"));
        EXPECT_TRUE(has(overflow.err, "global variable 'table'"));
        EXPECT_TRUE(failsWith(run("smpirun -np 3 ./faults heap_overflow"), 1, "heap-buffer-overflow"));
        EXPECT_TRUE(has(run("smpirun -np 3 ./faults signed_overflow").err, "signed integer overflow"));
    }
}

TEST_F(Debugging, ValgrindFindsTheProgramsBugsOnly)
{
    if (IS_SANITIZED)
        GTEST_SKIP() << "Valgrind cannot run a sanitizer";
    build("faults");
    const std::string start = "smpirun -np 3 -wrapper 'valgrind -q --leak-check=full --error-exitcode=9' ./faults ";
    EXPECT_EQ(run(start + "exchange 2>&1 | grep -v 'simulated time'").out, "");
    const Result overflow = run(start + "heap_overflow");
    EXPECT_TRUE(failsWith(overflow, 9, "Invalid write of size 4"));
    EXPECT_TRUE(has(overflow.err, "heap_overflow (faults.c:"));
}

TEST_F(Debugging, GdbShowsEachRank)
{
    build("faults", "-O0");
    write("commands", "break faults.c:11 if $rank() == 1\nrun\nprint own_number\nbacktrace\ninfo ranks\n"
                      "rank 0 print own_number\nrank 0\nprint own_number\nrank 7\ncontinue\n");
    const Result result =
        run("ASAN_OPTIONS=detect_leaks=0 smpirun -np 3" + noCompute + "-gdb ./faults exchange <commands");
    for (const char *part : {"[rank 1]", "$1 = 11", "in main (", "* rank 1 in exchange at", "$2 = 10", "$3 = 11",
                             "  rank 0 in MPI_Allreduce, from exchange at", "exited normally"})
        EXPECT_TRUE(has(result.out, part));
    EXPECT_TRUE(has(result.err, "There is no rank 7 among 3"));
}
