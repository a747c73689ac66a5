#include "support/workspace.h"

using Smpicc = Workspace;

TEST_F(Smpicc, DiagnosticsAreThoseOfTheOriginal)
{
    write("warns.c", "int table[4];\nstatic int unused;\nint get(int i)\n{\n    int late;\n    if (i) late = i;\n    "
                     "return table[9] + (table[0] == 1u) + late;\n}\n");
    write("fails.c", "int total;\nvoid add(void) { total += missing; }\n");
    for (const std::string compiler : {"gcc", "clang-22"}) {
        for (const char *file : {"warns.c", "fails.c"}) {
            const std::string arguments = std::string(" -O2 -Wall -Wextra -c ") + file;
            const Result plain = run(compiler + arguments),
                         wrapped = run(std::string("SMPI_CC=").append(compiler).append(" smpicc").append(arguments));
            EXPECT_TRUE(has(wrapped.err, file));
            EXPECT_EQ(wrapped.err, plain.err);
            EXPECT_EQ(wrapped.status, plain.status);
        }
    }
    EXPECT_NE(run("test -e fails.o").status, 0);
}

TEST_F(Smpicc, LineNumbersSurviveTheRewrite)
{
    write("a b.c", "int total;\n\nint add(int amount)\n{\n    return total += amount;\n}\n");
    EXPECT_TRUE(has(succeed("smpicc -g -c 'a b.c' && nm -u 'a b.o'"), "__rankfold_shifts"));
    EXPECT_TRUE(has(succeed("addr2line -e 'a b.o' 0x10"), "/a b.c:5"));
}

TEST_F(Smpicc, TakesTheCompilersModes)
{
    write("one.c", "#include \"own.h\"\n#include <mpi.h>\nint shared = VALUE;\nint get(void) { return shared; }\n");
    write("two.c", "int get(void);\nint main(void) { return get() - 3; }\n");
    write("own.h", "#define VALUE 3\n");
    write("flags", "-c 'one.c'\r\ntwo.c");
    EXPECT_TRUE(has(succeed("smpicc -E one.c"), "int shared = 3;\nint get(void) { return shared; }"));
    EXPECT_TRUE(has(succeed("smpicc -MMD -std=c89 -pedantic -Werror @flags && cat one.d"), "one.o: one.c own.h"));
    EXPECT_TRUE(has(succeed("smpicc -MD one.c -x c - -o app <two.c && ./app && cat app.d"), "app:"));
    EXPECT_TRUE(has(succeed("smpicc one.o two.o && ./a.out && smpicc -show -O1 'x y.c'"), "cc -O1 \"x y.c\" -I"));
    EXPECT_TRUE(failsWith(run("smpicc -static one.o two.o"), 1, "-static is not possible"));
    EXPECT_TRUE(failsWith(run("SMPI_CC=absent smpicc one.c"), 1, "cannot run 'absent'"));
    EXPECT_EQ(succeed("mkdir t; TMPDIR=t smpicc one.c two.c; ls t"), "");
}

class Smpirun : public Workspace
{
  protected:
    Smpirun()
    {
        build("process");
        write("p.xml",
              platformOf(R"(<cluster id="c" prefix="n" suffix="" radical="0-11" speed="1Gf" bw="1GBps" lat="1us"/>)"));
    }
};

TEST_F(Smpirun, ArgumentsReachTheProgramUntouched)
{
    const Result result =
        run("smpirun -n 2 --log=root.thres:critical" + noCompute + "process echo 'a b' '' -np --cfg=x");
    EXPECT_EQ(result.out, "[a b][][-np][--cfg=x]");
    EXPECT_EQ(result.err, "smpirun: simulated time 0.000000000 s\n");
}

TEST_F(Smpirun, AProgramRunsAloneAsOneRank)
{
    const Result result = run("./process hosts");
    EXPECT_EQ(result.out + result.err, "node0\n");
}

TEST_F(Smpirun, HostfilesInEverySpelling)
{
    for (const char *text :
         {"n3\nn3\nn10\n", "n3:2\nn10:1", "\xEF\xBB\xBF# hosts\r\n\r\n N3 slots = 2 max_slots=8 # two\r\nn10\r\n"}) {
        write("hosts", text);
        EXPECT_EQ(succeed("smpirun -platform p.xml -hostfile hosts ./process hosts"), "n3\nn3\nn10\n") << text;
    }
    EXPECT_EQ(succeed("smpirun -np 4 -platform p.xml -machinefile hosts ./process hosts"), "n3\nn3\nn10\nn3\n");
    EXPECT_EQ(succeed("smpirun -np 3 -platform p.xml ./process hosts"), "n0\nn1\nn2\n");
    EXPECT_EQ(succeed("smpirun -np 65 ./process hosts | uniq"), "node0\nnode1\n");
}

TEST_F(Smpirun, MpirunsFlags)
{
    EXPECT_EQ(succeed("smpirun -platform p.xml -host n3:2,n1 ./process hosts"), "n3\nn3\nn1\n");
    EXPECT_EQ(succeed("smpirun -platform p.xml -ppn 2 -np 3 --bind-to core --mca a b ./process hosts"), "n0\nn0\nn1\n");
    EXPECT_EQ(succeed("smpirun -hosts a,b -ppn 2 ./process hosts"), "a\na\nb\nb\n");
    EXPECT_EQ(succeed("smpirun -np 2 -tag-output ./process lines 2>/dev/null | sort"),
              "[0] out 0 raw wide\n[1] out 1 raw wide\n");
    EXPECT_EQ(succeed("smpirun -l -- ./process echo :"), "[0] [:]");
}

TEST_F(Smpirun, SeveralProgramsInOneJob)
{
    write(
        "who.c",
        "#include <mpi.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
        "int rank, size, found, *part;\nchar host[99], folder[999];\n"
        "int main(int argc, char **argv)\n{\n    MPI_Init(0, 0);\n    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
        "    MPI_Comm_size(MPI_COMM_WORLD, &size);\n    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &part, &found);\n"
        "    gethostname(host, 99);\n    MPI_Barrier(MPI_COMM_WORLD);\n"
        "    printf(\"%d/%d %s %d %s %s %s%s %s\\n\", rank, size, NAME, *part, argv[1], host, getenv(\"A\"), "
        "getenv(\"B\"),\n"
        "           strrchr(getcwd(folder, 999), '/'));\n    return MPI_Finalize();\n}\n");
    succeed("mkdir d e; smpicc -DNAME='\"c\"' who.c -o one && smpicxx -DNAME='\"c++\"' who.c -o d/two");
    EXPECT_EQ(succeed("smpirun -platform p.xml -wdir d -x A=1 -env B 2 -x HOME -np 1 ./one x"), "0/1 c 0 x n0 12 /d\n");
    EXPECT_EQ(succeed("smpirun -platform p.xml -genv A 1 -genv B 1 -wdir e ./one x : -n 2 -host n7 -wdir d -env B 2 "
                      "./two y : -wdir e -x A=3 ./one z | sort"),
              "0/4 c 0 x n0 11 /e\n1/4 c++ 1 y n7 12 /d\n2/4 c++ 1 y n7 12 /d\n3/4 c 2 z n1 31 /e\n");
}

TEST_F(Smpirun, BadInputIsNamed)
{
    write("unknown", "n1\n\nm7:2\n");
    write("slots", "n1 slots=many\n");
    write("secret", "<host id='x' speed='1f'/>");
    write("entity.xml", "<!DOCTYPE platform [<!ENTITY e SYSTEM 'secret'>]>\n<platform><zone id='z' "
                        "routing='Full'>&e;</zone></platform>");
    const std::pair<const char *, const char *> faults[] = {
        {"-platfrom p.xml ./process", "unknown flag '-platfrom'; did you mean '-platform'?"},
        {"--cfg=smpi/host-sped:1Gf ./process", "did you mean 'smpi/host-speed'?"},
        {"--cfg=smpi/bcast:binomal_tree ./process", "did you mean 'binomial_tree'?"},
        {"--cfg=network/model:ns-3 ./process", "ns-3 is not supported"},
        {"--cfg=network/solver:bmf ./process", "'network/solver:bmf' is not supported"},
        {"-np four ./process", "bad value 'four'"},
        {"-np 2", "no program was given"},
        {"./process :", "no program was given"},
        {"./process : ./absent", "cannot run './absent'"},
        {"-wdir absent ./process", "cannot enter the directory 'absent'"},
        {"-platform p.xml -host n1,m7 ./process", "unknown host 'm7'"},
        {"-env A", "the flag '-env' needs a value"},
        {"./absent", "cannot run './absent'"},
        {"true", "was not linked by Rankfold's smpicc"},
        {"-platform absent.xml ./process", "absent.xml: cannot read the platform"},
        {"-platform p.xml -hostfile unknown ./process", "unknown:3: unknown host 'm7'"},
        {"-hostfile slots ./process", "slots:1: bad number of slots 'many'"},
        {"-platform entity.xml ./process", "entity.xml:2: external entities are never loaded"},
    };
    for (const auto &[arguments, message] : faults)
        EXPECT_TRUE(failsWith(run(std::string("smpirun ") + arguments), 2, message));
}

using Docs = Workspace;

TEST_F(Docs, ListTheOptionsAndAlgorithmsThatExist)
{
    EXPECT_TRUE(has(succeed("cat " SOURCE_DIR "/docs/options.md"), succeed("smpirun --help-cfg")));
    EXPECT_TRUE(has(succeed("cat " SOURCE_DIR "/docs/mpi.md"), succeed("smpirun --help-coll")));
}

TEST_F(Docs, TheExampleConservesHeat)
{
    const std::string command =
        "smpicc -O2 " SOURCE_DIR "/examples/heat.c -o heat && smpirun -np 16 -platform " SOURCE_DIR
        "/examples/fat-tree.xml ./heat";
    EXPECT_TRUE(has(succeed(command), "total heat 1000.000000"));
}
