#include "support/workspace.h"

namespace
{

class Threads : public Workspace
{
  protected:
    int fact(const std::string &key) const
    {
        return std::stoi(succeed("sed -n 's/.*\"" + key + "\": //p' run.json"));
    }

    // Bursts must really have gone away, or the comparison would show nothing.
    void expectOneResult(const std::string &command) const
    {
        const std::string start = "smpirun -np 6 --json run.json --jobs ";
        const Result alone = run(start + "1 " + command);
        ASSERT_EQ(alone.status, 0) << alone.err;
        int moved = 0;
        for (int trial = 0; trial < 4 || (!moved && trial < 40); trial++) {
            const Result together = run(start + (trial % 2 ? "2 " : "4 ") + command);
            ASSERT_EQ(together.out, alone.out);
            ASSERT_EQ(together.err, alone.err);
            moved += fact("parallel_bursts");
        }
        EXPECT_GT(moved, 0);
    }
};

TEST_F(Threads, CountedRunsOfCAreTheSameOnAnyNumber)
{
    build("parallel", "-O2 --smpi-count");
    expectOneResult("./parallel mixed");
    EXPECT_EQ(run("smpirun -np 6 --compute=none --jobs 1 ./parallel mixed").out,
              run("smpirun -np 6 --compute=none --jobs 3 ./parallel mixed").out);
}

TEST_F(Threads, CxxKeepsItsStreamsAndExceptions)
{
    succeed("smpicxx -O2 --smpi-count $P/languages/parallel.cpp -o app");
    expectOneResult("./app");
    EXPECT_EQ(succeed("smpirun -np 6 ./app | sort"), succeed("smpirun -np 6 --compute=none ./app | sort"));
}

TEST_F(Threads, ALockedStreamIsOneRanksAtATime)
{
    succeed("smpicxx -std=c++23 -O1 --smpi-count $P/languages/print.cpp -o app");
    expectOneResult("./app");
}

TEST_F(Threads, FortranKeepsItsUnitsAndRandomNumbers)
{
    succeed("smpif90 -O2 --smpi-count $P/languages/parallel.f90 -o app");
    expectOneResult("./app");
    // A process has 1,024 keys, and the library takes some for each rank.
    write("many.f90",
          "use mpi\ninteger e, s(64)\nreal x, y\ncall MPI_Init(e)\ns = 1\ncall random_seed(put=s)\ncall "
          "random_number(x)\n"
          "call MPI_Barrier(MPI_COMM_WORLD, e)\ncall random_number(y)\nprint *, x, y\ncall MPI_Finalize(e)\nend\n");
    EXPECT_EQ(succeed("smpif90 many.f90 -o many && smpirun -np 1100 ./many | sort -u | wc -l"), "1\n");
}

// A rank may go on in another thread after any call that blocks, where a compiler would still use the old one's
// address.
TEST_F(Threads, TheRuntimeKeepsNoAddressOfAThread)
{
    if (IS_SANITIZED)
        GTEST_SKIP() << "the list is for the optimised build";
    const std::string loaders = succeed("objdump -d " BUILD_DIR "/lib/librankfold.so | "
                                        "awk '/>:$/ { name = $2 } /%fs:0x0,/ { print name }' | sort -u");
    EXPECT_TRUE(has(loaders, "note_engine_stack"));
    // These run on a thread's own stack, or in OpenMP programs, which keep to one job.
    write("loaders", loaders);
    EXPECT_EQ(run("grep -Ev 'note_engine_stack|task_resume|run_gnu_body|run_llvm_body' loaders").out, "");
}

TEST_F(Threads, MeasuredRunsEndAsOnOneThread)
{
    build("parallel", "-O2");
    EXPECT_EQ(succeed("smpirun -np 6 --jobs 3 ./parallel mixed | grep -cE '^step [0-9]+, rank . 1 2 3 4 5 6: '"),
              "900\n");
    EXPECT_TRUE(failsWith(run("smpirun -np 6 --jobs 3 ./parallel one_stops"), 3, "rank 1 has exited"));
    EXPECT_TRUE(
        failsWith(run("timeout 20 smpirun -np 2 --jobs 3 --max-time 20ms ./parallel endless"), 6, "passed --max-time"));
}

TEST_F(Threads, AnalyzeSaysWhyAProgramKeepsToOneThread)
{
    const std::string body =
        "\n#include <mpi.h>\n#include <signal.h>\nint main(void) { MPI_Init(0, 0); USE; return MPI_Finalize(); }\n";
    write("local.c", "__thread volatile int x;\n#define USE x++" + body);
    write("signal.c", "#define USE signal(SIGUSR1, SIG_IGN)" + body);
    succeed("smpicc local.c -o local && smpicc signal.c -o signal && smpicc -flto signal.c -o plain");
    EXPECT_TRUE(
        has(run("smpirun -np 2 --jobs 2 -analyze ./local").err, "one thread: the program has thread-local variables"));
    EXPECT_TRUE(has(run("smpirun -np 2 --jobs 2 -analyze ./signal").err, "handles signals"));
    EXPECT_TRUE(has(run("smpirun -np 2 --jobs 2 -analyze ./plain").err, "is swapped"));
}

} // namespace
