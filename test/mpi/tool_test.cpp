#include "support/workspace.h"

class ToolInterface : public Workspace
{
  protected:
    ToolInterface()
    {
        write("p.xml",
              platformOf(R"(<cluster id="c" prefix="n" suffix="" radical="0-7" speed="1Gf" bw="1MBps" lat="0"/>)"));
    }

    const std::string start = "smpirun -platform p.xml --cfg=network/model:raw" + noCompute;
};

TEST_F(ToolInterface, ContentionIsTheTimeBeyondAnIdleNetworks)
{
    build("tools");
    EXPECT_EQ(succeed(start + "-np 2 ./tools contention"), "0\n0\n");
    EXPECT_EQ(succeed(start + "-np 4 ./tools contention | sort"), "0\n2000\n2000\n2000\n");
}

// A message of n bytes takes n + 16 microseconds. Doubling sends 3 whole vectors, and the ring 14 eighths and one to
// itself.
TEST_F(ToolInterface, TheExampleRetunesACollective)
{
    write("sums.c",
          "#include <mpi.h>\n#include <stdio.h>\n#include <stdlib.h>\nint main(int argc, char **argv)\n{\n"
          "    static int values[8000];\n    double start = 0;\n    MPI_Init(0, 0);\n"
          "    for (int i = 0; i < 3; i++) {\n        start = MPI_Wtime();\n"
          "        MPI_Allreduce(MPI_IN_PLACE, values, atoi(argv[1]), MPI_INT, MPI_SUM, MPI_COMM_WORLD);\n    }\n"
          "    printf(\"last %.0f\\n\", 1e6 * (MPI_Wtime() - start));\n    return MPI_Finalize();\n}\n");
    succeed("smpicc sums.c " SOURCE_DIR "/examples/tuner.c");
    const std::string small = succeed(start + "-np 8 ./a.out 8"), large = succeed(start + "-np 8 ./a.out 8000");
    EXPECT_TRUE(has(small, "rdb: 3 messages from rank 0, longest wait 144.0 us\nkeeping rdb\n"));
    EXPECT_TRUE(has(small, "last 144\n"));
    EXPECT_TRUE(has(large, "rdb: 3 messages from rank 0, longest wait 96048.0 us\nkeeping lr\n"));
    EXPECT_TRUE(has(large, "last 5622"));
}

TEST_F(ToolInterface, VariablesAreListedAsTextOrJson)
{
    EXPECT_EQ(succeed("smpirun --list-vars | grep -c ' posted_queue .*(per communicator)'"), "3\n");
    EXPECT_EQ(succeed("smpirun --list-vars=json | python3 -c 'import json, sys; "
                      "print(json.load(sys.stdin)[\"categories\"][0][\"control_variables\"][0][\"name\"])'"),
              "smpi/np\n");
    EXPECT_TRUE(failsWith(run("smpirun --list-vars=xml"), 2, "expected text or json"));
}
