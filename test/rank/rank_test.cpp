#include "support/workspace.h"

// The parameter is the compiler and its optimisation level.
class Storage : public Workspace, public testing::WithParamInterface<std::tuple<const char *, const char *>>
{
  protected:
    void SetUp() override
    {
        if (IS_SANITIZED && std::get<0>(GetParam()) != std::string("gcc"))
            GTEST_SKIP() << "the runtime needs gcc's sanitizer library";
    }

    // In the commands $M is smpicc and $C the plain compiler. Returns what smpicc says of the routes.
    std::string buildAndRun(const std::string &commands, const std::string &name = "use")
    {
        const auto [compiler, level] = GetParam();
        const Result result =
            run(std::string("export SMPI_CC=") + compiler + " S=$P/storage; C=\"$SMPI_CC " + level +
                "\" M='smpicc --smpi-explain " + level + "'\n" + commands + " && smpirun -np 3 ./app " + name);
        EXPECT_EQ(result.status, 0) << commands << "\n" << result.err;
        return result.err;
    }

    const std::string copied = "app: each rank has its own copy", swapped = "app: swapped";
};

TEST_P(Storage, EveryFormOfVariable)
{
    EXPECT_TRUE(has(buildAndRun("$M $S/forms.c -o app", "forms"), copied));
    EXPECT_TRUE(has(buildAndRun("$M -fcommon -fPIC $S/forms.c -o app -Wl,--gc-sections", "forms"), copied));
    EXPECT_TRUE(has(buildAndRun("$M -no-pie $S/forms.c -o app", "forms"), swapped));
}

TEST_P(Storage, EveryAgeOfC)
{
    // GCC's default is C23, where it still takes old-style definitions. clang's is C17.
    const std::string asC23 = std::get<0>(GetParam()) == std::string("gcc") ? "$M" : "$M -std=gnu23";
    write("old.c", "static int calls; int count(by) int by; { return calls += by; }");
    const std::string routes = buildAndRun("$M -w -c old.c && " + asC23 + " $S/c23.c old.o -o app", "c23");
    EXPECT_TRUE(has(routes, "old.c: rewritten"));
    EXPECT_TRUE(has(routes, "c23.c: rewritten"));
}

TEST_P(Storage, StrippedExecutable)
{
    EXPECT_TRUE(has(buildAndRun("$M $S/host.c $S/part.c -o app && strip app"), copied));
    EXPECT_TRUE(has(buildAndRun("$M -s $S/forms.c -o app", "forms"), copied));
}

TEST_P(Storage, ArchivesAndSharedLibraries)
{
    EXPECT_TRUE(
        has(buildAndRun("$M -c $S/part.c && ar rcs libpart.a part.o && $M $S/host.c -L. -lpart -o app"), copied));
    EXPECT_TRUE(
        has(buildAndRun("$M -fPIC -shared $S/part.c -o p.so && $M $S/host.c ./p.so -o app"), "p.so: each rank has"));
}

TEST_P(Storage, CodeThatSmpiccDidNotCompile)
{
    EXPECT_TRUE(has(buildAndRun("$C -c $S/part.c && ar rcs libpart.a part.o && $M $S/host.c libpart.a -o app"),
                    "libpart.a(part.o) has variables"));
    EXPECT_TRUE(has(buildAndRun("$C -fPIC -shared $S/part.c -o p.so && $M $S/host.c ./p.so -o app"), copied));
    EXPECT_TRUE(has(buildAndRun("$M -c $S/host.c && ld -r host.o part.o -o both.o && $M both.o -o app"), swapped));
    if (!IS_SANITIZED)
        buildAndRun("$M -fPIC -shared $S/part.c -o p.so && $(smpicc -show $S/host.c ./p.so -o app)");
}

TEST_P(Storage, Plugins)
{
    const std::string host =
        " $S/part.c -o p.so && $M -rdynamic -DPLUGIN='\"p.so\"' $S/host.c -Wl,-rpath,'$ORIGIN' -o app";
    EXPECT_TRUE(has(buildAndRun("$M -fPIC -shared" + host), "p.so: each rank has"));
    EXPECT_TRUE(has(buildAndRun("$C -fPIC -shared" + host), copied));
}

TEST_P(Storage, WhatTheAuditsRefuseIsSwapped)
{
    write("assembly.c", "extern int tentative; int peek(void) { int v; __asm__(\"movl tentative(%%rip), %0\" : "
                        "\"=r\"(v)); return v; }");
    write("astray.c", "static int array[4], *far = array - 100000; int *get(void) { return far++; }");
    EXPECT_TRUE(has(buildAndRun("$M $S/forms.c assembly.c -o app", "forms"), "assembly.c:1: assembly names a global"));
    EXPECT_TRUE(has(buildAndRun("$M -w $S/forms.c astray.c -o app", "forms"), "a pointer far outside"));
}

INSTANTIATE_TEST_SUITE_P(Rank, Storage,
                         testing::Combine(testing::Values("gcc", "clang-22"), testing::Values("-O0", "-O3")),
                         [](const auto &info) {
                             return std::string(std::get<0>(info.param), 3) + (std::get<1>(info.param) + 1);
                         });

class Process : public Workspace
{
  protected:
    Process()
    {
        build("process");
    }
};

TEST_F(Process, TheCLibrarysStateIsPerRank)
{
    EXPECT_EQ(run("smpirun -np 3 ./process hidden_state").status, 0);
    EXPECT_EQ(run("smpirun -np 3 ./process options").status, 0);
    EXPECT_EQ(run("smpirun -np 1100 ./process thread_keys").status, 0);
}

TEST_F(Process, ClocksAndSleepsAreSimulated)
{
    EXPECT_EQ(succeed("smpirun -np 1" + noCompute + "./process clocks"), "0 3600.500000 3600 3600.5\n");
}

TEST_F(Process, LinesNeverMix)
{
    const Result result = run("set -o pipefail; smpirun -np 2 ./process lines | sort");
    EXPECT_EQ(result.out, "out 0 raw wide\nout 1 raw wide\n");
    EXPECT_TRUE(has(result.err, "err 0 end\n"));
    EXPECT_TRUE(has(result.err, "err 1 end\n"));
    EXPECT_EQ(succeed("smpirun -np 2 ./process children"), "held back\nheld back\n");
}

TEST_F(Process, OneRanksStreamsAreItsOwn)
{
    EXPECT_EQ(succeed("echo A | smpirun -np 3 ./process redirection | sort; cat zero.txt"),
              "1 reads -1\n2 reads -1\n0 reads 65\n");
}

TEST_F(Process, LostOutputFailsTheRun)
{
    EXPECT_TRUE(failsWith(run("smpirun -np 2 ./process lines >/dev/full"), 1, "cannot write the standard output"));
}

TEST_F(Process, RunsRepeatWithComputationOff)
{
    const Result first = run("smpirun -np 200" + noCompute + "./process wildcards"),
                 second = run("smpirun -np 200" + noCompute + "./process wildcards");
    EXPECT_TRUE(has(first.out, "\n199 "));
    EXPECT_EQ(first.out + first.err, second.out + second.err);
}

TEST_F(Process, FailuresNameTheRankAndLoseNoOutput)
{
    const std::tuple<const char *, int, const char *> failures[] = {
        {"exit", 5, "rank 1 exited with status 5"},
        {"exit polling", 5, "stopped 2 ranks left waiting"},
        {"errx", 9, "rank 1 ended the whole run"},
        {"abort", 1, "rank 1 called MPI_Abort with code 256"},
        {"crash", 134, "rank 1 crashed: Aborted"},
        {"misuse", 4, "rank 1: MPI_Send: there is no rank 99 among 3 (MPI_ERR_RANK)"},
        {"deadlock", 3, "ranks 0-2 wait in MPI_Recv, rank 0 for a message from rank 1 (tag 4)"},
        {"overflow", 139, "rank 1 overflowed its stack of 8192 KiB"},
    };
    EXPECT_TRUE(failsWith(run("ASAN_OPTIONS=handle_segv=0 smpirun -np 40000 ./process failure overflow"), 139,
                          "its stack of 2048 KiB; raise it with --cfg=contexts/stack-size:8192"));
    for (const auto &[how, status, message] : failures) {
        const Result result = run(std::string("ASAN_OPTIONS=handle_segv=0 smpirun -np 3 ./process failure ") + how);
        EXPECT_TRUE(failsWith(result, status, message));
        EXPECT_TRUE(has(result.out, "unfinished 2"));
    }
}
