#include "support/workspace.h"

class Folding : public Workspace
{
  protected:
    Folding()
    {
        build("folding");
    }
};

TEST_F(Folding, TransfersCopyTheBytesThatArePrivateOnBothSides)
{
    succeed("smpirun -np 2 ./folding transfers");
    succeed("smpirun -np 2 --cfg=smpi/send-is-detached-thresh:1,debug/swap-globals:yes ./folding transfers");
}

TEST_F(Folding, ReductionsSkipFoldedElements)
{
    succeed("smpirun -np 2 ./folding reductions");
    succeed("smpirun -np 5 --cfg=smpi/coll-selector:ompi ./folding reductions");
}

TEST_F(Folding, TerabytesTakeMegabytes)
{
    if (IS_SANITIZED)
        GTEST_SKIP() << "the sanitizer's own memory would count";
    EXPECT_LT(std::stoi(succeed("smpirun -np 1024 -ppn 1 ./folding far_larger_than_memory")), 200);
    EXPECT_LT(std::stoi(succeed("smpirun -np 128 -ppn 1 ./folding far_larger_than_memory partly")), 200);
}

TEST_F(Folding, ResizingAndSharedCallsInEveryMode)
{
    for (const std::string mode : {"global", "local", "off"})
        EXPECT_EQ(run("smpirun -np 3 --cfg=smpi/shared-malloc:" + mode + " ./folding resizing").status, 0);
    succeed("smpirun -np 3 ./folding shared_calls");
}

TEST_F(Folding, BadBlocksAreNamed)
{
    const std::pair<const char *, const char *> faults[] = {
        {"0 20 10 30", "shared block 1, [10, 30), overlaps the one before, [0, 20)"},
        {"50 60 10 30", "shared block 1, [10, 30), is out of order"},
        {"0 20 30 101", "shared block 1, [30, 101), passes the end"},
        {"9 9 10 30", "shared block 0, [9, 9), is empty"},
    };
    for (const auto &[offsets, message] : faults) {
        const Result result = run(std::string("./folding bad_blocks ") + offsets);
        EXPECT_TRUE(failsWith(result, 4, message));
        EXPECT_TRUE(has(result.err, "folding.c:"));
    }
}

using Sites = Workspace;

TEST_F(Sites, OnlyThoseAskedForAreFolded)
{
    const std::string start = "smpirun -np 3 ", program = " ./sites which_are_folded",
                      marked = "global static second pragma ";
    for (const char *flags : {"-no-pie", "-O3"}) {
        build("sites", flags);
        EXPECT_EQ(succeed(start + program), marked);
    }
    EXPECT_EQ(succeed(start + "--cfg=smpi/shared-malloc:no" + program), "");
    EXPECT_EQ(succeed(start + "--share sites.c:27 --share=programs/sites.c:31" + program), marked + "malloc realloc ");
    EXPECT_EQ(succeed(start + "--cfg=smpi/auto-shared-malloc-thresh:1048577" + program), marked + "calloc ");
    EXPECT_EQ(succeed(start + "$(" + start + "-analyze" + program + " 2>&1 | grep -o -- '--share .*')" + program),
              marked + "malloc calloc realloc posix_memalign MPI_Alloc_mem ");
    EXPECT_TRUE(has(run(start + "--share ites.c:26" + program).err, "--share ites.c:26 matched no allocation"));
    EXPECT_TRUE(failsWith(run(start + "--share sites.c" + program), 2, "expected FILE:LINE"));
}

TEST_F(Sites, UntaggedCallsAreNamedByAddress)
{
    const std::string run = "smpirun -np 2 ./sites which_are_folded";
    EXPECT_TRUE(
        has(this->run("smpicc -flto -Wall -Werror $P/sites.c -o sites").err, "'#pragma smpi shared' folds nothing"));
    EXPECT_EQ(succeed(run), "");
    EXPECT_EQ(succeed("smpirun $(smpirun -analyze ./sites which_are_folded 2>&1 | grep -m1 -o -- '--share sites+0x.*') "
                      "./sites which_are_folded"),
              "calloc ");
}

TEST_F(Sites, APragmaThatFoldsNothingIsAnError)
{
    write("idle.c", "void f(void)\n{\n#pragma smpi shared\n    char on_stack[9999];\n}\n");
    write("typo.c", "#pragma smpi share\nchar global[9999];\n");
    EXPECT_TRUE(
        failsWith(run("smpicc -Wall -c idle.c"), 1, "idle.c:3: error: '#pragma smpi shared' is followed by no"));
    EXPECT_TRUE(failsWith(run("smpicc -c typo.c"), 1, "typo.c:1: error: expected '#pragma smpi shared'"));
    EXPECT_EQ(succeed("ls"), "idle.c\ntypo.c\n");
}

TEST_F(Sites, TheExampleFitsOnceFolded)
{
    succeed("cp " SOURCE_DIR "/examples/matmul.c . && smpicc -O2 matmul.c -o matmul");
    const std::string start = "smpirun -np 16 -ppn 1 --cfg=smpi/memory-limit:200MiB" + noCompute;
    const std::string shares = "--share matmul.c:25";
    EXPECT_TRUE(has(run(start + "-analyze ./matmul 1024").err, "8.0 MiB in 16 blocks: --share matmul.c:25\n"));
    const Result full = run(start + "./matmul 8192");
    EXPECT_TRUE(failsWith(full, 1, "out of memory: 16 ranks use"));
    EXPECT_TRUE(has(full.err, "--share matmul.c:25"));
    EXPECT_TRUE(has(succeed(start + shares + " ./matmul 8192"), "4 steps"));
    EXPECT_EQ(succeed(start + shares + " ./matmul 1024"), succeed(start + "./matmul 1024"));
    EXPECT_TRUE(has(run("ASAN_OPTIONS=allocator_may_return_null=1 ./matmul 10000000").err,
                    "cannot allocate 727.6 TiB at matmul.c:25"));
}

using Sampling = Workspace;

TEST_F(Sampling, LoopsRunAFewIterationsAndChargeForAll)
{
    build("sampling");
    for (const std::string name : {"by_hand", "local", "global", "until_steady"})
        succeed("smpirun -np 3 ./sampling " + name);
    EXPECT_TRUE(failsWith(run("./sampling calling_mpi"), 4, "MPI_Barrier was called in the body of a sampled loop"));
}
