#include "support/workspace.h"

#include <set>

extern "C" {
#include "platform/platform.h"
}

class Platform : public Workspace
{
  protected:
    void load(const std::string &body)
    {
        options_reset();
        platform_load(write("p.xml", platformOf(body)).c_str());
    }

    void loadCluster(const std::string &attributes)
    {
        load(R"(<cluster id="c" prefix="n" suffix="" speed="1Gf" bw="1GBps" lat="1us" )" + attributes + "/>");
    }

    static std::vector<struct link *> links(host *from, host *to)
    {
        route found{};
        platform_route(from, to, &found);
        std::vector<struct link *> result(found.links.items, found.links.items + found.links.count);
        free(static_cast<void *>(found.links.items));
        return result;
    }

    static size_t hops(int64_t from, int64_t to)
    {
        return links(platform_host(from), platform_host(to)).size();
    }

    static size_t distinctLinks()
    {
        std::set<struct link *> seen;
        for (int64_t from = 0; from < platform_host_count(); from++)
            for (int64_t to = 0; to < platform_host_count(); to++)
                for (struct link *each :
                     from == to ? std::vector<struct link *>() : links(platform_host(from), platform_host(to)))
                    seen.insert(each);
        return seen.size();
    }
};

TEST_F(Platform, ClusterNamesFollowTheRadical)
{
    loadCluster(R"(radical="8-9, 0, 20-1048575")");
    EXPECT_EQ(platform_host_count(), 1048559);
    EXPECT_STREQ(host_name(platform_host(2)), "n0");
    EXPECT_EQ(platform_find_host("n20"), platform_host(3));
    EXPECT_EQ(platform_find_host("N9"), platform_host(1));
    for (const char *absent : {"n1", "n08", "n", "n1048576", "nc_router"})
        EXPECT_EQ(platform_find_host(absent), nullptr) << absent;
}

TEST_F(Platform, FlatRoutesCrossLimitersAndTheBackbone)
{
    loadCluster(R"(radical="0-3" bb_bw="9GBps" limiter_link="2GBps")");
    EXPECT_EQ(hops(0, 1), 5);
    EXPECT_EQ(distinctLinks(), 4 * 3 + 1);
    EXPECT_TRUE(links(platform_host(1), platform_host(1)).at(0)->is_fat_pipe);
}

TEST_F(Platform, TorusTakesTheShorterWay)
{
    loadCluster(R"(radical="0-15" topology="TORUS" topo_parameters="4,4")");
    EXPECT_EQ((std::vector{hops(0, 1), hops(0, 2), hops(0, 10), hops(0, 15)}), (std::vector<size_t>{1, 2, 4, 2}));
    EXPECT_EQ(distinctLinks(), 16 * 2 * 2);
}

TEST_F(Platform, FatTreeUsesEveryParallelLink)
{
    loadCluster(R"(radical="0-15" topology="FAT_TREE" topo_parameters="2;4,4;1,2;1,2")");
    EXPECT_EQ((std::vector{hops(0, 1), hops(0, 4)}), (std::vector<size_t>{2, 4}));
    EXPECT_EQ(distinctLinks(), (16 + 4 * 2 * 2) * 2);
}

TEST_F(Platform, DragonflyKeepsTrackOfItsChassis)
{
    loadCluster(R"(radical="0-23" topology="DRAGONFLY" topo_parameters="2,1;2,1;3,1;2")");
    EXPECT_EQ(
        (std::vector{hops(0, 1), hops(0, 2), hops(0, 6), hops(0, 8), hops(0, 12), hops(6, 23), hops(6, 8), hops(8, 0)}),
        (std::vector<size_t>{2, 3, 3, 4, 4, 7, 3, 4}));
}

TEST_F(Platform, ZonesAreJoinedAtTheirGateways)
{
    load(R"(<zone id="all" routing="full">
        <cluster id="a" prefix="a" suffix="" radical="0-1" speed="1Gf" bw="1GBps" lat="1us"/>
        <zone id="b" routing="Full"><host id="b0" speed="1Gf,2Gf" pstate="1"/><router id="r"/>
            <link id="last" bandwidth="1GBps"/><route src="r" dst="b0"><link_ctn id="last"/></route></zone>
        <link id="wide" bandwidth="5GBps" sharing_policy="SPLITDUPLEX"/>
        <zoneRoute src="a" dst="b" gw_src="aa_router" gw_dst="r"><link_ctn id="wide" direction="UP"/></zoneRoute></zone>)");
    host *a = platform_find_host("a1"), *b = platform_find_host("b0");
    ASSERT_EQ(links(a, b).size(), 3);
    EXPECT_EQ(links(a, b)[2], links(b, a)[0]);
    EXPECT_NE(links(a, b)[1], links(b, a)[1]);
    EXPECT_EQ(b->speed, 2e9);
}

TEST_F(Platform, FaultsNameTheLineAndTheCause)
{
    const std::string zone = R"(<zone id="z" routing="Full"><host id="a" speed="1f"/>)"
                             "\n";
    const std::pair<std::string, std::string> faults[] = {
        {zone + R"(<host id="a" speed="1f"/>)", "p.xml:5: the name 'a' is declared twice"},
        {zone + R"(<host id="b" sped="1f"/>)", "p.xml:5: .*did you mean 'speed'"},
        {zone + R"(<link id="l" bandwidth="1KBps"/>)", "p.xml:5: bad bandwidth '1KBps'"},
        {zone + R"(<link id="l" bandwidth="0"/>)", "p.xml:5: .*above 0"},
        {zone + R"(<route src="a" dst="b"/>)", "p.xml:5: dst names 'b'"},
        {zone + "</host>", "p.xml:5: bad XML: mismatched tag"},
        {R"(<config><prop id="smpi/wtim" value="0"/></config>)", "p.xml:4: unknown option .*'smpi/wtime'"},
        {R"(<cluster id="c" radical="0-3,2" speed="1f" bw="1" lat="0"/>)", "p.xml:4: .*lists 2 twice"},
        {R"(<cluster id="c" radical="0-3" speed="1f" bw="1" lat="0" topology="TORUS" topo_parameters="4,4"/>)",
         "p.xml:4: the topology has 16 hosts"},
        {"", "the platform has no host"},
    };
    for (const auto &[body, message] : faults)
        EXPECT_EXIT(load(body), testing::ExitedWithCode(2), message);
}
