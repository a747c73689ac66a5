#include "support/workspace.h"

#include <sstream>

struct Outcome {
    std::string text, checksum;
    double seconds = 0;
};

class Counting : public Workspace
{
  protected:
    // In the command, $S is the folder of these tests' programs.
    std::string compile(const std::string &command) const
    {
        const Result result = run("export S=$P/counting\n" + command);
        EXPECT_EQ(result.status, 0) << result.err;
        return result.err;
    }

    Outcome simulate(const std::string &arguments) const
    {
        Outcome outcome;
        outcome.text = succeed("smpirun -np 2 " + arguments);
        std::istringstream(outcome.text) >> outcome.checksum >> outcome.seconds;
        return outcome;
    }

    // Of ./app, where only the kernel need be counted.
    Outcome expectRepeatableAndProportional(const std::string &options = "") const
    {
        Outcome first = simulate(options + " ./app 100000");
        for (int i = 0; i < 3; i++)
            EXPECT_EQ(simulate(options + " ./app 100000").text, first.text);
        EXPECT_NEAR(simulate(options + " ./app 105000").seconds / first.seconds, 1.05, 0.005);
        return first;
    }
};

struct Build {
    const char *name, *command, *route;
};

// The command builds ./app, with $COUNT among the kernel's options.
class CountedBuild : public Counting, public testing::WithParamInterface<Build>
{
};

TEST_P(CountedBuild, IsRightRepeatableAndProportional)
{
    const std::string command = GetParam().command;
    if (IS_SANITIZED && (has(command, "clang") || has(command, "-fsanitize")))
        GTEST_SKIP() << "the sanitized runtime needs gcc's library, and has its own options";
    compile("smpicc -c $S/work.c && " + command);
    const std::string checksum = simulate("./app 100000").checksum;
    EXPECT_TRUE(has(compile("COUNT='--smpi-count --smpi-explain'\n" + command), GetParam().route));
    EXPECT_EQ(expectRepeatableAndProportional().checksum, checksum);
}

const Build builds[] = {
    {"O0", "smpicc $COUNT -O0 $S/kernel.c work.o -o app", "kernel.c: rewritten"},
    {"O2", "smpicc $COUNT -O2 -Wall -c $S/kernel.c && smpicc $COUNT kernel.o work.o -o app", "kernel.c: rewritten"},
    {"O3Stripped", "smpicc $COUNT -O3 -ffunction-sections $S/kernel.c work.o -s -Wl,--gc-sections -o app", "own copy"},
    {"ClangO0", "SMPI_CC=clang-22 smpicc $COUNT -O0 $S/kernel.c work.o -o app", "kernel.c: rewritten"},
    {"ClangO3", "SMPI_CC=clang-22 smpicc $COUNT -O3 -Werror $S/kernel.c work.o -o app", "kernel.c: rewritten"},
    {"Library", "smpicc $COUNT -O2 -fPIC -shared $S/kernel.c -o k.so && smpicc work.o ./k.so -o app", "own copy"},
    {"LinkTime", "smpicc $COUNT -O2 -flto $S/kernel.c work.o -o app", "kernel.c: rewritten"},
    {"Sanitized", "smpicc $COUNT -O1 -fsanitize=address $S/kernel.c work.o -o app", "left as it is"},
    {"Coverage",
     "rm -f *.gc??; smpicc $COUNT --coverage -c $S/kernel.c && ls kernel.gcno && smpicc --coverage *.o -o app",
     "left as it is"},
    {"CxxO0", "smpicxx $COUNT -O0 $S/exceptions.cpp work.o -o app", "exceptions.cpp: filtered"},
    {"CxxO3", "smpicxx $COUNT -O3 $S/exceptions.cpp work.o -o app", "exceptions.cpp: filtered"},
    {"ClangCxx", "SMPI_CXX=clang++-22 smpicxx $COUNT -O2 $S/exceptions.cpp work.o -o app", "exceptions.cpp: filtered"},
    {"FortranO0", "smpif90 $COUNT -O0 $S/kernel.f90 work.o -o app", "kernel.f90: filtered"},
    {"FortranO3", "smpif90 $COUNT -O3 $S/kernel.f90 work.o -o app", "kernel.f90: filtered"},
    {"OpenMp", "smpicc $COUNT -O2 -fopenmp $S/regions.c work.o -o app", "regions.c: rewritten"},
    {"Sampled", "smpicc $COUNT -O2 $S/sampled.c work.o -o app", "sampled.c: rewritten"},
};

INSTANTIATE_TEST_SUITE_P(Routes, CountedBuild, testing::ValuesIn(builds),
                         [](const auto &info) { return std::string(info.param.name); });

// A compiler that gives assembly of our choice, so that the count is known.
TEST_F(Counting, EachInstructionCountsOnceAndFlagsSurvive)
{
    write("known.s", ".text\n.globl kernel\n.type kernel, @function\nkernel:\n\txorl %eax, %eax\n"
                     ".L1:\n\tcmpq $50000, %rdi\n"
                     ".L2:\n\tmovl $0, %edx\n\tjmp .L3\n" // the carry lives through this block
                     ".L3:\n\tadcq %rdx, %rax\n\tsubq $1, %rdi\n\tjne .L1\n"
                     "\tret\n.section .note.GNU-stack,\"\",@progbits\n");
    write("compiler", "#!/bin/sh\ncase \"$*\" in *' -S '*) ;; *) exec cc \"$@\" ;; esac\n"
                      "while [ \"$1\" != -o ]; do shift; done\ncp known.s \"$2\"\n");
    compile("chmod +x compiler && touch k.cpp && SMPI_CXX=./compiler smpicxx --smpi-count -c k.cpp && "
            "smpicc $S/work.c k.o -o app");
    const Outcome outcome = simulate("--cfg=smpi/instruction-rate:1000 --cfg=smpi/wtime:0 ./app 100000");
    EXPECT_EQ(outcome.checksum, "49999");
    EXPECT_NEAR(outcome.seconds, (1 + 6 * 100000 + 1) / 1000.0, 1e-6);
}

TEST_F(Counting, DebuggingInformationAndPathsChangeNothing)
{
    for (const std::string compiler : {"gcc", IS_SANITIZED ? "cc" : "clang-22"}) {
        compile("export SMPI_CC=" + compiler + "\nsmpicc --smpi-count -O2 -g0 $S/work.c $S/kernel.c -o app && " +
                "mkdir -p a/folder && cp $S/*.c a/folder && cd a/folder && " +
                "smpicc --smpi-count -O2 -g3 work.c kernel.c -o other");
        EXPECT_EQ(simulate("./app 1000").text, simulate("a/folder/other 1000").text);
    }
}

TEST_F(Counting, ARegionIsSpreadOverTheCoresAndRepeatsWhateverItsSchedule)
{
    compile("smpicc --smpi-count -O2 -fopenmp $S/work.c $S/regions.c -o app");
    const auto onCores = [&](const std::string &cores) {
        return "-platform " +
               write("p.xml", platformOf("<cluster id='c' prefix='n' suffix='' radical='0-1' speed='1Gf' "
                                         "bw='1GBps' lat='1us' core='" +
                                         cores + "'/>"));
    };
    const double alone = simulate(onCores("1") + " ./app 100000").seconds;
    EXPECT_NEAR(alone / expectRepeatableAndProportional(onCores("4")).seconds, 4, 0.05);
    for (const std::string compiler : {"gcc", IS_SANITIZED ? "cc" : "clang-22"}) {
        compile("SMPI_CC=" + compiler + " smpicc --smpi-count -O2 -fopenmp $S/work.c $S/schedules.c -o app");
        const Outcome counted = simulate(onCores("4") + " ./app 3000");
        EXPECT_EQ(counted.checksum, std::to_string(7 * 3000 * 2999 / 2));
        EXPECT_EQ(simulate(onCores("4") + " --compute=measured ./app 3000").checksum, counted.checksum);
        for (int i = 0; i < 4; i++)
            EXPECT_EQ(simulate(onCores("4") + " ./app 3000").text, counted.text);
    }
}

TEST_F(Counting, TheModeFollowsTheProgramAndTheOptions)
{
    compile("smpicc --smpi-count $S/work.c $S/kernel.c -o app && smpicc $S/work.c $S/kernel.c -o plain");
    const std::string counted = simulate("--compute=counted ./app 9999").text,
                      none = simulate("--compute=none ./app 9999").text;
    EXPECT_NE(counted, none);
    EXPECT_NEAR(simulate("--cfg=smpi/seed:3 ./app 9999").seconds, simulate("./app 9999").seconds, 1e-12);
    EXPECT_EQ(simulate("./app 9999").text, counted);
    EXPECT_EQ(simulate(noCompute + "./app 9999").text, none);
    EXPECT_EQ(simulate("--cfg=smpi/cpu-threshold:-1 ./app 9999").text, none);
    EXPECT_NEAR(simulate("--cfg=smpi/seed:3 ./plain 9999").seconds, simulate("--compute=none ./plain 9999").seconds,
                1e-12);
    // Only a measured run starts today.
    EXPECT_TRUE(has(counted, " 0.0"));
    EXPECT_FALSE(has(simulate("--compute=measured --cfg=smpi/seed:3 ./app 0").text, " 0.0"));
    EXPECT_TRUE(failsWith(run("smpirun -np 2 --compute=counted ./plain 1"), 2, "smpicc --smpi-count"));
}

TEST_F(Counting, AReplayKeepsItsComputation)
{
    compile("smpicc --smpi-count $S/work.c $S/kernel.c -o app");
    succeed("smpirun -np 2 -trace-ti --cfg=tracing/filename:trace ./app 1000000");
    const auto replay = [&](const std::string &options) {
        return succeed("smpirun -np 2 -replay trace " + options + " 2>&1 | grep -o 'simulated time [0-9.]*'");
    };
    const std::string usual = replay("");
    EXPECT_EQ(replay("--compute=counted"), usual);
    EXPECT_NE(replay("--compute=none"), usual);
    EXPECT_NE(replay("--cfg=smpi/seed:3"), replay("--cfg=smpi/seed:3 --compute=none"));
}

TEST_F(Counting, WhatCannotBeCountedLeavesNoObject)
{
    write("a.c", "int twice(int x) { return 2 * x; }\n");
    EXPECT_TRUE(failsWith(run("smpicc --smpi-count -Wall -masm=intel -c a.c"), 1, "leave out -masm=intel"));
    write("b.c", "void f(void) { __asm__(\"nonsense\"); }\n");
    EXPECT_TRUE(failsWith(run("smpicc --smpi-count --coverage -c b.c"), 1, "nonsense"));
    EXPECT_NE(run("test -e a.o || test -e b.o").status, 0);
}

TEST_F(Counting, TheOrderOfArraysInMemoryDoesNotCount)
{
    for (const std::string compiler : {"gcc", IS_SANITIZED ? "cc" : "clang-22"}) {
        compile("SMPI_CC=" + compiler + " smpicc -O3 --smpi-count $S/overlap.c -o app");
        EXPECT_EQ(succeed("smpirun -np 1 ./app"), succeed("smpirun -np 1 ./app reversed")) << compiler;
    }
}
