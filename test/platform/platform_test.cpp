#include "support/workspace.h"

#include <algorithm>
#include <map>
#include <random>
#include <set>

extern "C" {
#include "platform/platform.h"
#include "platform/survey.h"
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

    // The names of the links, and any further latency in milliseconds.
    static std::string way(const std::string &from, const std::string &to)
    {
        route found{};
        std::string names;
        if (!platform_try_route(platform_find_host(from.c_str()), platform_find_host(to.c_str()), &found))
            names = "none ";
        else
            for (size_t i = 0; i < found.links.count; i++)
                names += link_name(found.links.items[i]) + std::string(" ");
        free(static_cast<void *>(found.links.items));
        return found.latency > 0 ? names + std::to_string(found.latency * 1000) : names.substr(0, names.size() - 1);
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

static std::string hostsOf(const std::vector<std::string> &names)
{
    std::string text;
    for (const std::string &name : names)
        text += "<host id='" + name + "' speed='1f'/>";
    return text;
}

static std::string linksOf(const std::vector<std::string> &names)
{
    std::string text;
    for (const std::string &name : names)
        text += "<link id='" + name + "' bandwidth='1'/>";
    return text;
}

static std::string routeOf(const std::string &tag, const std::string &attributes, const std::vector<std::string> &links)
{
    std::string text = "<" + tag + " " + attributes + ">";
    for (const std::string &name : links)
        text += "<link_ctn id='" + name + "'/>";
    return text + "</" + tag + ">";
}

// A random graph, and the textbook algorithms on it.
class RandomGraph
{
  public:
    explicit RandomGraph(unsigned seed) : size(2 + seed % 13)
    {
        std::mt19937 random(seed);
        for (size_t i = 0; i < size; i++)
            text += hostsOf({std::to_string(i)});
        for (size_t tries = random() % (3 * size); tries > 0; tries--) {
            size_t from = random() % size, to = random() % size;
            bool symmetrical = random() % 4;
            if (from != to && !edges.count({from, to}) && !(symmetrical && edges.count({to, from})))
                add(from, to, symmetrical, random() % 4 ? 1 : 2);
        }
    }

    // For each source and target, the node before the target, or `size`.
    using Table = std::vector<std::vector<size_t>>;

    Table direct() const
    {
        Table before(size, std::vector(size, size));
        for (const auto &[ends, names] : edges)
            before[ends.first][ends.second] = ends.first;
        return before;
    }

    Table floyd() const
    {
        Table before = direct(), cost(size, std::vector(size, far));
        for (const auto &[ends, names] : edges)
            cost[ends.first][ends.second] = names.size();
        for (size_t via = 0; via < size; via++)
            for (size_t from = 0; from < size; from++)
                for (size_t to = 0; to < size; to++)
                    if (cost[from][via] + cost[via][to] < cost[from][to]) {
                        cost[from][to] = cost[from][via] + cost[via][to];
                        before[from][to] = before[via][to];
                    }
        return before;
    }

    Table dijkstra() const
    {
        Table before(size, std::vector(size, size));
        for (size_t from = 0; from < size; from++) {
            std::vector<size_t> cost(size, far), waiting = mentioned;
            cost[from] = 0;
            while (!waiting.empty()) {
                auto nearest = std::min_element(waiting.begin(), waiting.end(),
                                                [&](size_t a, size_t b) { return cost[a] < cost[b]; });
                for (const auto &[ends, names] : edges)
                    if (ends.first == *nearest && cost[*nearest] + names.size() < cost[ends.second]) {
                        cost[ends.second] = cost[*nearest] + names.size();
                        before[from][ends.second] = *nearest;
                    }
                waiting.erase(nearest);
            }
        }
        return before;
    }

    std::string way(const Table &before, size_t from, size_t to) const
    {
        size_t last = before[from][to];
        if (from == to || last == size)
            return from == to ? "__loopback__" : "none";
        std::string names = last == from ? "" : way(before, from, last) + " ";
        for (const std::string &name : edges.at({last, to}))
            names += name + " ";
        return names.substr(0, names.size() - 1);
    }

    size_t size;
    std::string text;

  private:
    void add(size_t from, size_t to, bool symmetrical, int length)
    {
        std::vector<std::string> names;
        names.reserve(length);
        for (int i = 0; i < length; i++)
            names.push_back("l" + std::to_string(linkCount++));
        text += linksOf(names) + routeOf("route",
                                         "src='" + std::to_string(from) + "' dst='" + std::to_string(to) +
                                             (symmetrical ? "'" : "' symmetrical='NO'"),
                                         names);
        edges[{from, to}] = names;
        if (symmetrical)
            edges[{to, from}] = {names.rbegin(), names.rend()};
        for (size_t end : {from, to})
            if (!std::count(mentioned.begin(), mentioned.end(), end))
                mentioned.push_back(end);
    }

    static constexpr size_t far = 1000;
    std::map<std::pair<size_t, size_t>, std::vector<std::string>> edges;
    std::vector<size_t> mentioned;
    int linkCount = 0;
};

TEST_F(Platform, RoutesAndTheirTiesAreThoseOfTheTextbookAlgorithms)
{
    for (unsigned seed = 0; seed < 400; seed++) {
        RandomGraph graph(seed);
        const std::pair<std::string, RandomGraph::Table> oracles[] = {
            {"Full", graph.direct()},
            {"Floyd", graph.floyd()},
            {seed % 2 ? "Dijkstra" : "DijkstraCache", graph.dijkstra()}};
        for (const auto &[routing, before] : oracles) {
            load("<zone id='z' routing='" + routing + "'>" + graph.text + "</zone>");
            for (size_t from = 0; from < graph.size; from++)
                for (size_t to = 0; to < graph.size; to++)
                    ASSERT_EQ(way(std::to_string(from), std::to_string(to)), graph.way(before, from, to))
                        << routing << " " << seed;
        }
    }
}

TEST_F(Platform, HostsOfManyClustersAreFoundByName)
{
    std::string body = "<zone id='z' routing='None'>";
    for (int i = 0; i < 300; i++)
        body += "<cluster id='c" + std::to_string(i) + "' prefix='r" + std::to_string(10 + i % 30) + "' suffix='" +
                (i % 2 ? "7.x" : "") + "' radical='" + std::to_string(i * 4) + "-" + std::to_string(i * 4 + 2) +
                "' speed='1f' bw='1' lat='0'/>";
    load(body + "</zone>");
    ASSERT_EQ(platform_host_count(), 900);
    for (int64_t i = 0; i < 900; i++)
        ASSERT_EQ(platform_find_host(host_name(platform_host(i))), platform_host(i));
    EXPECT_EQ(platform_find_host("r103"), nullptr);
}

TEST_F(Platform, EveryLinkOfAClusterHasItsOwnName)
{
    for (const char *topology : {"topology='FLAT' bb_bw='1'", "topology='TORUS' topo_parameters='2,3,4'",
                                 "topology='FAT_TREE' topo_parameters='2;4,6;2,2;1,2'",
                                 "topology='DRAGONFLY' topo_parameters='2,1;2,1;3,1;2'"}) {
        loadCluster(std::string("radical='10-33' limiter_link='1' ") + topology);
        std::set<std::string> names;
        for (int64_t from = 0; from < 24; from++)
            for (int64_t to = 1; to < 24; to++)
                for (struct link *each : links(platform_host(from), platform_host((from + to) % 24)))
                    names.insert(link_name(each));
        EXPECT_EQ(names.size(), distinctLinks()) << topology;
    }
    loadCluster("radical='5,9' limiter_link='1' bb_bw='1' loopback_bw='1'");
    EXPECT_EQ(way("n5", "n9"), "c_link_5_limiter c_link_5_UP c_backbone c_link_9_DOWN c_link_9_limiter");
    EXPECT_EQ(way("n9", "n9"), "c_link_9_loopback");
    for (struct link *each : links(platform_host(0), platform_host(1)))
        EXPECT_EQ(platform_find_cable(link_name(each)).halves[0], each);
}

static const std::string star = "<zone id='z' routing='Cluster'>" + hostsOf({"a", "b", "bare", "bare2"}) +
                                linksOf({"up", "down"}) +
                                "<host_link id='a' up='up' down='down'/><host_link id='b' up='down' down='down'/>"
                                "<cabinet id='k' prefix='n' suffix='' radical='1-1000000' speed='1f' bw='1' lat='0'/>"
                                "<backbone id='bb' bandwidth='1' latency='0'/></zone>";

TEST_F(Platform, AStarKeepsEachLinkOnce)
{
    load(star);
    EXPECT_EQ(way("a", "b"), "up bb down");
    EXPECT_EQ(way("b", "a"), "down bb");
    EXPECT_EQ(way("n7", "n1000000"), "link_n7_UP bb link_n1000000_DOWN");
    EXPECT_EQ(way("bare", "n7"), "bb link_n7_DOWN");
    EXPECT_EQ(way("bare", "bare2"), "none");
    EXPECT_EQ(way("a", "a"), "__loopback__");
}

TEST_F(Platform, ASurveyVisitsTheSpokesOfAStar)
{
    load(star);
    std::string seen;
    surveyor visitor{};
    visitor.enter_zone = [](void *text, zone *each) { *static_cast<std::string *>(text) += zone_routing_name(each); };
    visitor.edge = [](void *text, zone *, const survey_edge *edge) {
        if (edge->from && edge->route.links.count)
            *static_cast<std::string *>(text) +=
                std::string(" ") + edge->from->name + ":" + link_name(edge->route.links.items[0]);
    };
    platform_survey(&visitor, &seen);
    EXPECT_EQ(seen, "Cluster a:up b:down");
}

TEST_F(Platform, VivaldiAddsTheDistanceAndBothHeights)
{
    load("<zone id='z' routing='Vivaldi'><peer id='p' speed='1f' bw_in='1' bw_out='2' coordinates='0 0 1'/>"
         "<host id='h' speed='1f' coordinates='-3 4 -2'/><host id='lost' speed='1f'/>"
         "<zone id='s' routing='Full'><router id='router_s' coordinates='0 10 0'/>" +
         hostsOf({"in"}) + linksOf({"l"}) + routeOf("route", "src='in' dst='router_s'", {"l"}) + "</zone></zone>");
    EXPECT_EQ(way("p", "h"), "link_p_UP 8.000000"); // 5 + 1 + 2
    EXPECT_EQ(way("in", "p"), "l link_p_DOWN 11.000000");
    EXPECT_EQ(way("p", "lost"), "none");
}

// A zone with the hosts NAME1 and NAME2, joined by the link NAME.
static std::string pairOf(const std::string &name)
{
    return "<zone id='" + name + "' routing='Full'>" + hostsOf({name + "1", name + "2"}) + linksOf({name}) +
           routeOf("route", "src='" + name + "1' dst='" + name + "2'", {name}) + "</zone>";
}

TEST_F(Platform, APathThroughAZoneGoesFromGatewayToGateway)
{
    for (const std::string routing : {"Floyd", "Dijkstra"}) {
        load("<zone id='z' routing='" + routing + "'>" + pairOf("a") + pairOf("b") + pairOf("c") +
             linksOf({"ab", "bc"}) + routeOf("zoneRoute", "src='a' dst='b' gw_src='a2' gw_dst='b1'", {"ab"}) +
             routeOf("zoneRoute", "src='b' dst='c' gw_src='b2' gw_dst='c1'", {"bc"}) + "</zone>");
        EXPECT_EQ(way("a1", "c2"), "a ab b bc c");
        EXPECT_EQ(way("c1", "a2"), "bc b ab");
    }
}

TEST_F(Platform, TheInnermostBypassWinsAndGoesOneWay)
{
    load("<zone id='z' routing='Full'><zone id='ab' routing='Full'>" + pairOf("a") + pairOf("b") + linksOf({"inside"}) +
         routeOf("zoneRoute", "src='a' dst='b' gw_src='a1' gw_dst='b1'", {"inside"}) + "</zone>" + pairOf("c") +
         linksOf({"usual", "outer", "inner"}) +
         routeOf("zoneRoute", "src='ab' dst='c' gw_src='b1' gw_dst='c1'", {"usual"}) +
         routeOf("bypassZoneRoute", "src='ab' dst='c' gw_src='b1' gw_dst='c1'", {"outer"}) +
         routeOf("bypassASroute", "src='a' dst='c' gw_src='a2' gw_dst='c2'", {"inner"}) + "</zone>");
    EXPECT_EQ(way("a1", "c1"), "a inner c");
    EXPECT_EQ(way("b2", "c1"), "b outer");
    EXPECT_EQ(way("c1", "a1"), "usual inside");
    load("<zone id='z' routing='Floyd'>" + hostsOf({"a", "b"}) + linksOf({"usual", "other"}) +
         routeOf("route", "src='a' dst='b'", {"usual"}) + routeOf("bypassRoute", "src='a' dst='b'", {"other"}) +
         "</zone>");
    EXPECT_EQ(way("a", "b") + " " + way("b", "a"), "other usual");
}

TEST_F(Platform, VersionThreeLoadsAsItIs)
{
    options_reset();
    platform_load(write("old.xml", R"(<platform version="3"><config id="General">
        <prop id="smpi/running_power" value="2e9"/><prop id="smpi/async_small_thres" value="17"/>
        <prop id="network/TCP_gamma" value="5"/><prop id="network/TCP_gamma" value="6"/>
        <prop id="smpi/bw_factor" value="0:0.5"/><prop id="maxmin/precision" value="1e-4"/></config>
        <trace_connect kind="POWER" trace="t" element="a"/>
        <AS id="z" routing="Full"><storage_type id="s" model="m"><model_prop id="Bread" value="1"/></storage_type>
        <host id="a" power="4E9" availability="0.5" state="ON"><mount storageId="s" name="/"/></host>
        <trace id="t" periodicity="2">0 1
        1 0.5</trace></AS><process host="a" function="f"><argument value="1"/></process></platform>)")
                      .c_str());
    EXPECT_EQ(platform_host(0)->speed, 2e9);
    EXPECT_NE(platform_host(0)->speed_profile, nullptr);
    EXPECT_EQ(options.host_speed, 2e9);
    EXPECT_EQ(options.eager_threshold, 17);
    EXPECT_EQ(options.tcp_gamma, 5);
    EXPECT_EQ(size_table_value(&options.bandwidth_factors, 1, 0), 0.5);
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
        {zone + "<link id='l' bandwidth='1,2' sharing_policy='WIFI'/>", "p.xml:5: wifi is not supported"},
        {zone + "<zone id='w' routing='WIFI'/>", "p.xml:5: wifi is not supported"},
        {zone + "<vm id='v'/>", "p.xml:5: virtual machines are not supported"},
        {zone + "<backbone id='b' bandwidth='1'/>", "p.xml:5: <backbone> belongs in a zone whose routing is Cluster"},
        {zone + "<router id='r' coordinates='1 2'/>", "p.xml:5: bad coordinates"},
        {zone + "<trace_connect trace='t' element='a'/></zone>", "p.xml:5: no trace 't'"},
        {zone + "<host id='7' speed='1'/><cluster id='c' radical='0-9' speed='1' bw='1' lat='0'/></zone>",
         "p.xml:5: the name '7' is declared twice"},
        {zone + "<cluster id='c' radical='0-9' speed='1' bw='1' lat='0'/><cluster id='d' radical='9' speed='1' bw='1' "
                "lat='0'/>",
         "p.xml:5: the name '9' is declared twice"},
        {"<config><prop id='network/model' value='ns-3'/></config>", "p.xml:4: ns-3 is not supported"},
        {"<config><prop id='network/sender_gap' value='1e-5'/></config>", "p.xml:4: .*would change the result"},
        {"", "the platform has no host"},
    };
    for (const auto &[body, message] : faults)
        EXPECT_EXIT(load(body), testing::ExitedWithCode(2), message);
}
