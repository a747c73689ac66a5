#include "support/workspace.h"

#include <sstream>

// Runs each case of a self-checking program, once rewritten and once swapped.
class Programs : public Workspace, public testing::WithParamInterface<const char *>
{
};

TEST_P(Programs, PassEveryCase)
{
    const std::string name = GetParam(), listing = "cp " + name + " child; ./" + name;
    for (const char *flags : {"", "-no-pie"}) {
        build(name, flags);
        std::istringstream cases(succeed(listing));
        int count = 0;
        for (std::string each; cases >> each; count++) {
            if (*flags && each == "spawning")
                continue; // a second program must be position-independent
            std::ostringstream command;
            command << "smpirun -np " << (name == "datatypes" ? 2 : 6) << (*flags ? " " : noCompute) << "./" << name
                    << " " << each;
            succeed(command.str());
        }
        EXPECT_GT(count, 3);
    }
}

INSTANTIATE_TEST_SUITE_P(Mpi, Programs,
                         testing::Values("point_to_point", "datatypes", "communicators", "windows", "files", "tools"),
                         [](const auto &info) { return info.param; });

using Collectives = Workspace;

TEST_F(Collectives, EveryAlgorithmAgreesWithTheOracle)
{
    build("collectives");
    write("hosts", "a:3\nb:2\nc\nd:3\n");
    std::istringstream table(succeed("smpirun --help-coll | sed -n 's/^| `smpi.\\(.*\\)` | \\(.*\\) |/\\1 \\2/p'"));
    int count = 0;
    for (std::string line, collective; std::getline(table, line);) {
        std::istringstream words(line);
        words >> collective;
        for (std::string algorithm; words >> algorithm; count++) {
            std::ostringstream command;
            command << "smpirun -np 19 -hostfile hosts" << noCompute << "--cfg=smpi/" << collective << ":" << algorithm
                    << " ./collectives oracle " << collective << " 25 10000";
            succeed(command.str());
        }
    }
    EXPECT_GT(count, 90);
}

TEST_F(Collectives, HoldWhenSwappedAndAtLargerRankCounts)
{
    build("collectives", "-no-pie");
    EXPECT_EQ(run("smpirun -np 12 ./collectives oracle '' 10 3000").status, 0);
    EXPECT_EQ(run("smpirun -np 600 ./collectives oracle scan 4 40").status, 0);
    EXPECT_EQ(run("smpirun -np 150 --cfg=smpi/coll-selector:ompi ./collectives oracle '' 2 100").status, 0);
}

TEST_F(Collectives, RoundAsTheAlgorithmWould)
{
    build("collectives");
    EXPECT_EQ(run("smpirun -np 4 --cfg=smpi/allreduce:rdb ./collectives rounding").status, 0);
}

using Profiling = Workspace;

TEST_F(Profiling, AToolSeesEachCallOnceHoweverItIsLinked)
{
    succeed("smpicc -fPIC -c $P/profiler.c && ar rcs libtool.a profiler.o && smpicc -shared profiler.o -o libtool.so");
    for (const char *tool : {"profiler.o", "libtool.a", "./libtool.so"}) {
        build("timing", tool);
        EXPECT_EQ(succeed("smpirun -np 2 ./timing send 8 | grep -o '. sends' | sort"), "0 sends\n1 sends\n") << tool;
    }
}

TEST_F(Profiling, EveryDeclaredFunctionIsDefinedUnderBothNames)
{
    const std::string declared =
        succeed("grep -oE 'P?MPI_\\w+\\(' " BUILD_DIR "/include/rankfold/mpi_functions.h | tr -d '(' | sort");
    EXPECT_EQ(succeed("nm -D --defined-only " BUILD_DIR "/lib/librankfold.so | grep -oE 'P?MPI_\\w+' | sort"),
              declared);
    EXPECT_TRUE(has(declared, "PMPI_Neighbor_alltoallw_init_c\n"));
}
