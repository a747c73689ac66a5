#include "support/workspace.h"

// A project with a library and a program, each with a global. The program prints a sum that needs three ranks.
class Project : public Workspace
{
  protected:
    void SetUp() override
    {
        if (IS_SANITIZED)
            GTEST_SKIP() << "plain compilers do not link the sanitized runtime";
        write("part.c", "static int own;\n__attribute__((visibility(\"default\"))) int *part(void) { return &own; }\n");
        write("main.c", "#include <mpi.h>\n#include <stdio.h>\nint *part(void);\nint rank, sum;\n"
                        "int main(void)\n{\n    MPI_Init(0, 0);\n    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
                        "    *part() += 10 + rank;\n    MPI_Barrier(MPI_COMM_WORLD);\n"
                        "    MPI_Reduce(part(), &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);\n"
                        "    if (rank == 0)\n        printf(\"sum %d\\n\", sum);\n    return MPI_Finalize();\n}\n");
    }

    void expectRight(const std::string &build, const std::string &program = "./app") const
    {
        EXPECT_EQ(succeed("set -e; { " + build + "; } >&2; smpirun -np 3 " + program), "sum 33\n") << build;
    }

    const std::string asMpi = "export PATH=" BUILD_DIR "/lib/rankfold/bin:$PATH; ";
};

TEST_F(Project, CompilerFlags)
{
    for (const std::string flags : {"-std=c89 -pedantic -Wall -Wextra -Werror", "-std=c2x", "-fcommon",
                                    "-fvisibility=hidden -rdynamic", "-O2 -flto", "-mcmodel=medium", "-mcmodel=large",
                                    "-fno-plt -pipe", "-g -gsplit-dwarf", "-fuse-ld=gold", "-pg", "-x c++"}) {
        const std::string define = "M='smpicc " + flags + "'; ";
        expectRight(define + "$M main.c part.c -o app");
        expectRight(define + "$M -fPIC -shared part.c -o p.so; $M main.c -x none ./p.so -o app");
    }
    expectRight("SMPI_CC=clang-22 smpicc -std=c23 main.c part.c -o app");
}

TEST_F(Project, CoverageCountsEveryRank)
{
    expectRight("smpicc --coverage -c main.c part.c; smpicc --coverage main.o part.o -o app");
    EXPECT_TRUE(has(succeed("gcov -t part.c"), "6:    2:"));
}

TEST_F(Project, ParallelMakeWithCcacheInAFolderWithSpaces)
{
    write("Makefile", "app: main.o part.o\n\t$(CC) $^ -o $@\n");
    for (const std::string compiler : {"CC='ccache smpicc'", "CC=smpicc SMPI_CC='ccache gcc'"})
        expectRight(
            "export CCACHE_DIR=$PWD/cache; mkdir -p 'a b'; cp Makefile *.c 'a b'; for i in 1 2; do make -B -j4 -C "
            "'a b' CFLAGS=-MMD " +
                compiler + "; done; grep -q 'main.o: main.c' 'a b/main.d'",
            "'a b/app'");
}

TEST_F(Project, AutotoolsWithLibtool)
{
    write("configure.ac",
          "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC([mpicc])\nLT_INIT\n"
          "AC_CHECK_SIZEOF([MPI_Aint], [], [#include <mpi.h>])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n");
    write("Makefile.am", "lib_LTLIBRARIES = libpart.la\nlibpart_la_SOURCES = part.c\nbin_PROGRAMS = app\n"
                         "app_SOURCES = main.c\napp_LDADD = libpart.la\n");
    expectRight(asMpi + "autoreconf -i; ./configure; make; grep -q SIZEOF_MPI_AINT=8 Makefile");
}

TEST_F(Project, MesonAndPkgConfig)
{
    write("meson.build", "project('p', 'c')\nexecutable('app', 'main.c', link_with: library('part', 'part.c'), "
                         "dependencies: dependency('mpi', language: 'c'))\n");
    expectRight(asMpi + "meson setup found; ninja -C found", "found/app");
    expectRight(asMpi + "CC=smpicc meson setup wrapped; ninja -C wrapped", "wrapped/app");
    expectRight("cc main.c part.c -o app $(PKG_CONFIG_PATH=" BUILD_DIR
                "/lib/pkgconfig pkg-config --cflags --libs rankfold)");
}

TEST_F(Project, CMakeInEachWay)
{
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 4.4)\nproject(p C)\nfind_package(MPI REQUIRED)\n"
                            "add_library(part SHARED part.c)\nadd_executable(app main.c)\n"
                            "target_link_libraries(app part MPI::MPI_C)\n");
    for (const std::string way :
         {"CC=smpicc cmake", "cmake -DMPI_C_COMPILER=" BUILD_DIR "/bin/smpicc",
          "cmake -DMPI_HOME=" BUILD_DIR "/lib/rankfold", "PATH=" BUILD_DIR "/lib/rankfold/bin:$PATH cmake"})
        expectRight("rm -rf b; " + way + " -B b; cmake --build b", "b/app");
    // As another MPI's mpiexec would start it.
    EXPECT_EQ(succeed("for rank in 0 1 2; do PMI_SIZE=3 PMI_RANK=$rank b/app; done"), "sum 33\n");
}

TEST_F(Project, AnInstallationThatWasMoved)
{
    write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 4.4)\nproject(p C)\nfind_package(Rankfold 0.1 REQUIRED)\n"
          "add_executable(app main.c part.c)\ntarget_link_libraries(app Rankfold::MPI)\nenable_testing()\n"
          "smpi_add_test(NAME sum RANKS 3 PLATFORM p.xml OPTIONS -map COMMAND app)\n");
    succeed("cp " SOURCE_DIR "/examples/fat-tree.xml p.xml; cmake --install " BUILD_DIR
            " --prefix first && mv first 'new place'");
    const std::string path = "PATH=\"$PWD/new place/bin:$PWD/new place/lib/rankfold/bin:$PATH\"; ";
    EXPECT_TRUE(has(succeed(path + "cmake -B b && cmake --build b && ctest --test-dir b -V"), "sum 33"));
    EXPECT_TRUE(
        has(succeed(path + "mpicc main.c part.c && mpiexec -n 3 ./a.out && ldd a.out"), "new place/lib/librankfold"));
    EXPECT_TRUE(has(succeed(path + "smpirun --help-coll"), "binomial_tree"));
    EXPECT_TRUE(has(succeed("cat 'new place/share/man/man1/smpif90.1'"), "SMPI_FC"));
    EXPECT_EQ(succeed(path +
                      ". 'new place/share/bash-completion/completions/smpirun'; for word in -pla --cfg=smpi/host-s; do "
                      "COMP_LINE=\"smpirun $word\" COMP_POINT=99 _smpirun smpirun; echo ${COMPREPLY[@]}; done"),
              "-platform\nsmpi/host-speed:\n");
}
