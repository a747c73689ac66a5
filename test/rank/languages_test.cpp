#include "support/workspace.h"

// The parameter is the C++ compiler with its options.
class Cxx : public Workspace, public testing::WithParamInterface<const char *>
{
  protected:
    void SetUp() override
    {
        if (IS_SANITIZED && !std::string(GetParam()).starts_with("g++ -O0"))
            GTEST_SKIP() << "one compiler is enough for the sanitized runtime, which needs gcc's library";
    }

    // Returns what the build says of the routes.
    std::string buildAndRun(const std::string &command)
    {
        const Result built =
            run(std::string("export SMPI_CXX='") + GetParam() + " -std=c++17' S=$P/languages\n" + command);
        EXPECT_EQ(built.status, 0) << built.err;
        succeed("smpirun -np 3 ./app statics && smpirun -np 3 ./app exceptions");
        EXPECT_EQ(succeed("echo 7 | smpirun -np 3 ./app streams | sort"),
                  "rank 0 reads 7 and prints 3.1\nrank 2 reads 0 and prints 3.14159\n");
        return built.err;
    }
};

TEST_P(Cxx, IsFilteredAndCopied)
{
    const std::string said = buildAndRun(
        "smpicxx --smpi-explain -g -ffunction-sections -fdata-sections $S/state.cpp -Wl,--gc-sections -s -o app");
    EXPECT_TRUE(has(said, "state.cpp: filtered"));
    EXPECT_TRUE(has(said, "app: each rank has its own copy"));
}

TEST_P(Cxx, AFilteredObjectIsRightInAnyLink)
{
    write("main.cpp", "int run(int, char **);\nint runs;\nint main(int c, char **v) { return runs++ + run(c, v); }\n");
    EXPECT_TRUE(has(buildAndRun("smpicxx -fPIC -Dmain=run -c $S/state.cpp && smpicxx --smpi-explain -shared state.o -o "
                                "s.so && smpicxx main.cpp ./s.so -o app"),
                    "s.so: swapped"));
    if (!IS_SANITIZED)
        buildAndRun("$(smpicxx -show main.cpp state.o -o app)");
}

INSTANTIATE_TEST_SUITE_P(Languages, Cxx, testing::Values("g++ -O0", "g++ -O3", "clang++-22 -O2"),
                         [](const auto &info) { return std::to_string(info.index); });

using Fortran = Workspace;

TEST_F(Fortran, TheModuleAndTheRanksOwnState)
{
    for (const std::string flags : {"-O0", "-O3", "-O1 -mcmodel=medium"}) {
        const Result result = run("smpif90 --smpi-explain -Wall -Wno-surprising -Werror " + flags +
                                  " $P/languages/bindings.f90 -o app && smpirun -np 3 ./app >out && sort out");
        EXPECT_EQ(result.out, "passed 0\npassed 1\npassed 2\n") << result.err;
        EXPECT_TRUE(has(result.err, flags.size() > 3 ? "app: swapped" : "app: each rank has its own copy"));
    }
    EXPECT_EQ(succeed("cp app other && smpirun -np 1 ./app : -np 2 ./other | wc -l"), "3\n");
}

TEST_F(Fortran, TheIncludeFileWithCAndAProfiler)
{
    write("size.c", "#include <mpi.h>\nstatic int broadcasts;\n"
                    "int MPI_Bcast(void *b, int n, MPI_Datatype t, int r, MPI_Comm c)\n"
                    "{ broadcasts++; return PMPI_Bcast(b, n, t, r, c); }\n"
                    "int csize_(MPI_Fint *comm, MPI_Fint *status)\n"
                    "{ int n; MPI_Comm_size(MPI_Comm_f2c(*comm), &n); return status == MPI_F_STATUS_IGNORE ? n : "
                    "broadcasts; }\n");
    EXPECT_EQ(succeed("smpicc -c size.c && smpiff -w $P/languages/legacy.f size.o && smpirun -np 3 ./a.out"),
              " 5 1.5 16  3  2\n");
}

TEST_F(Fortran, MistakesAreNamed)
{
    write("new.f90", "use mpi_f08\nend\n");
    write("short.f90", "use mpi\ncall MPI_Barrier(MPI_COMM_WORLD)\nend\n");
    EXPECT_TRUE(failsWith(run("smpif90 new.f90"), 1, "Rankfold has no module mpi_f08"));
    EXPECT_TRUE(failsWith(run("smpif90 short.f90"), 1, "ierror"));
}

// The parameter is how the program is built.
class OpenMp : public Workspace, public testing::WithParamInterface<const char *>
{
};

TEST_P(OpenMp, EachRankHasItsTeamOnItsCores)
{
    if (IS_SANITIZED && GetParam() != std::string("smpicc"))
        GTEST_SKIP() << "the runtime needs gcc's sanitizer library";
    write("p.xml",
          platformOf(
              R"(<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" core="4" bw="1GBps" lat="1us"/>)"));
    succeed(GetParam() +
            std::string(" -O1 -fopenmp $P/openmp.c -o app $(smpicc --showme:compile) $(smpicc --showme:link)"));
    const std::string start = "unset OMP_NUM_THREADS; smpirun -platform p.xml ";
    succeed(start + "./app per_rank_state");
    succeed(start + "./app calls_inside_regions");
    EXPECT_EQ(succeed(start + "-np 1 ./app spreading"), "8 4 2 2 2\n");
}

INSTANTIATE_TEST_SUITE_P(Languages, OpenMp, testing::Values("smpicc", "gcc", "SMPI_CC=clang-22 smpicc"),
                         [](const auto &info) { return std::to_string(info.index); });
