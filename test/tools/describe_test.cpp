#include "support/workspace.h"

namespace
{

using Describe = Workspace;

const std::string twoHosts =
    R"(<zone id="z" routing="Full"><host id="a" speed="1Gf"/><host id="b&lt;\N" speed="2Gf" core="4"/>
    <link id="wire" bandwidth="1GBps" latency="10us"/>)";
const std::string route = R"(<route src="a" dst="b&lt;\N"><link_ctn id="wire"/></route>)";

TEST_F(Describe, SummarisesAndPredicts)
{
    write("p.xml", platformOf(twoHosts + route + "</zone>"));
    const std::string summary = succeed("smpirun --describe -platform p.xml");
    EXPECT_TRUE(has(summary, "2 hosts with 5 cores of 1Gf to 2Gf, 9Gf in all"));
    EXPECT_TRUE(has(summary, "latency    10us"));
    const std::string times = succeed("smpirun --describe -platform p.xml --cfg=network/model:raw a 'b<\\N'");
    EXPECT_TRUE(has(times, "1GBps       10us  wire"));
    EXPECT_TRUE(has(times, "1048576       1058.592")); // 10 us, and 16 bytes of envelope
}

TEST_F(Describe, FindsAMissingRoute)
{
    write("p.xml", platformOf(twoHosts + "</zone>"));
    EXPECT_TRUE(failsWith(run("smpirun --describe -platform p.xml"), 2, "p.xml: error: there is no route from 'a' to"));
    EXPECT_TRUE(failsWith(run("smpirun --describe -platform p.xml a c"), 2, "unknown host 'c'"));
}

TEST_F(Describe, DrawsNamesAsText)
{
    write("p.xml", platformOf(twoHosts + route + "</zone>"));
    EXPECT_TRUE(has(succeed("smpirun --draw p.svg -platform p.xml >/dev/null && cat p.svg"), ">b&lt;\\N"));
    // A ring of 5 has 5 cables, and a tree of 8 hosts has 4 leaf and 2 top switches.
    EXPECT_EQ(succeed("smpirun --draw t.dot -platform torus:dims=5 >/dev/null && grep -c -e -- t.dot"), "5\n");
    EXPECT_EQ(succeed("smpirun --draw t.dot -platform fattree:nodes=8,radix=4 >/dev/null && grep -c point t.dot"),
              "6\n");
    EXPECT_TRUE(failsWith(run("smpirun --draw none/p.svg -platform p.xml"), 1, "cannot draw"));
}

TEST_F(Describe, RecipesHoldTheirNodesAndRouteThemAll)
{
    for (const std::string kind : {"flat", "fattree", "torus", "dragonfly"})
        for (const int nodes : {1, 2, 7, 65, 1024, 5000}) {
            const std::string count = std::to_string(nodes);
            EXPECT_TRUE(
                has(succeed("smpirun --describe -platform " + kind + ":nodes=" + count + ",cores=2,bw=200Gbps,lat=1us"),
                    count + " hosts with " + std::to_string(2 * nodes) + " cores"));
        }
    EXPECT_TRUE(has(succeed("smpirun --describe -platform torus:nodes=1024"), "sizes 16 x 8 x 8"));
    EXPECT_TRUE(has(succeed("smpirun --describe -platform fattree:nodes=1024,bw=200Gbps,lat=1us"), "2us to 4us"));
    EXPECT_TRUE(failsWith(run("smpirun --describe -platform flat:node=4"), 2, "unknown key 'node'"));
    EXPECT_TRUE(failsWith(run("smpirun --describe -platform torus:dims=2x2,nodes=5"), 2, "hold 4 nodes, not 5"));
}

TEST_F(Describe, RanksFillTheCoresOfARecipe)
{
    succeed("smpicc " SOURCE_DIR "/examples/heat.c -o heat");
    EXPECT_TRUE(has(run("smpirun -np 5 -map -platform torus:cores=2 ./heat").err, "[rank 4] -> node2"));
}

} // namespace
