// Simulated times, each with the arithmetic behind it. SimGrid 3.32 prints the same digits unless a comment says not.
#include "support/workspace.h"

class Timing : public Workspace
{
  protected:
    Timing()
    {
        build("timing");
        write(
            "cluster.xml",
            platformOf(
                R"(<cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf" core="2" bw="125MBps" lat="50us"/>)"));
        write("zone.xml", platformOf(R"(<zone id="z" routing="Full">
            <host id="a" speed="1Gf"/><host id="b" speed="1Gf"/><host id="c" speed="1Gf"/>
            <link id="l" bandwidth="125MBps" latency="100us"/><link id="m" bandwidth="1GBps" latency="900us"/>
            <link id="w" bandwidth="1GBps" latency="10ms"/>
            <route src="a" dst="b"><link_ctn id="l"/></route>
            <route src="a" dst="c"><link_ctn id="l"/><link_ctn id="m"/></route>
            <route src="b" dst="c"><link_ctn id="w"/></route></zone>)"));
    }

    // One rank on each of the hosts, which are in the cluster if they are called n0, n1...
    std::string dates(const std::string &hosts, const std::string &operation, const std::string &settings = "")
    {
        return succeed("printf '%s\\n' " + hosts + " >hosts; smpirun -hostfile hosts -platform " +
                       (hosts[0] == 'n' ? "cluster" : "zone") + ".xml" + noCompute +
                       "--cfg='smpi/coll-selector:default " + settings + "' ./timing " + operation);
    }

    static std::string all(int count, const std::string &date)
    {
        return count == 1 ? date : date + " " + all(count - 1, date);
    }

    const std::string two = "n0 n1", four = "n0 n1 n2 n3";
};

TEST_F(Timing, OneMessageFollowsTheFactorTables)
{
    // 1e-4 x 1.9503 + 1016 / (0.341987 x 125e6)
    EXPECT_EQ(dates(two, "send 1000"), "0.000000000 0.000218797");
    // The edges of the table count the envelope of 16 bytes.
    for (const auto &[bytes, date] : {std::pair{"0", "0.000201625"},
                                      {"241", "0.000203999"},
                                      {"242", "0.000201445"},
                                      {"65456", "0.001099385"},
                                      {"65457", "0.001721166"},
                                      {"65535", "0.001721829"}})
        EXPECT_EQ(dates(two, std::string("send ") + bytes), std::string("0.000000000 ") + date);
    // From 65536 bytes the sender waits too.
    EXPECT_EQ(dates(two, "send 65536"), all(2, "0.001721838"));
    EXPECT_EQ(dates(two, "send 1000000"), all(2, "0.009668856"));
}

TEST_F(Timing, OtherNetworkModels)
{
    // 1e-4 + 1000016 / 125e6, and 1e-4 x 13.01 + 1000016 / (0.97 x 125e6)
    EXPECT_EQ(dates(two, "send 1000000", "network/model:CM02"), all(2, "0.008100128"));
    EXPECT_EQ(dates(two, "send 1000000", "network/model:LV08"), all(2, "0.009548555"));
    // No cross-traffic, so an exchange takes what one message does.
    EXPECT_EQ(dates(two, "exchange 1000000", "network/model:raw"), all(2, "0.008100128"));
}

TEST_F(Timing, OnlyAnEagerMessageLeavesBeforeItsReceive)
{
    EXPECT_EQ(dates(two, "late_receiver 1000"), "0.000000000 0.010218797");
    EXPECT_EQ(dates(two, "late_receiver 1000", "smpi/async-small-thresh:65536"), "0.000000000 0.010000000");
}

TEST_F(Timing, OverheadsApplyToDetachedMessages)
{
    const std::string tables = "smpi/os:0:1e-5:1e-9 smpi/or:0:2e-5:2e-9";
    // 11e-6 + the flow + 22e-6
    EXPECT_EQ(dates(two, "send 1000", tables), "0.000011000 0.000251797");
    EXPECT_EQ(dates(two, "send 100000", tables), all(2, "0.002014932"));
}

TEST_F(Timing, ProtocolsWithinAHostMayDiffer)
{
    const std::string eager = "smpi/loopback-async-small-thresh:65536", cost = "smpi/loopback-os:0:1:0";
    EXPECT_EQ(dates("n0 n0", "late_receiver 1000", eager), "0.000000000 0.010000000");
    EXPECT_EQ(dates(two, "late_receiver 1000", eager), "0.000000000 0.010218797");
    // 1 + 1016 / (0.341987 x 1e10)
    EXPECT_EQ(dates("n0 n0", "bcast 1000", cost), "1.000000000 1.000000297");
    EXPECT_EQ(dates(two, "bcast 1000", cost), "0.000000000 0.000218797");
}

TEST_F(Timing, CrossTrafficAndTheWindowLimitTheRate)
{
    // Rates of 125e6 / 1.05, the same, 125e6 / 2.1, and 4194304 / 0.02.
    EXPECT_EQ(dates(two, "exchange 1000000"), all(2, "0.010094080"));
    EXPECT_EQ(dates("a b", "send 1000000"), all(2, "0.010094080"));
    EXPECT_EQ(dates("a b", "exchange 1000000"), all(2, "0.019023801"));
    EXPECT_EQ(dates("b c", "send 1000000"), all(2, "0.121505074"));
}

TEST_F(Timing, AHostReachesItselfByLoopback)
{
    // 1000016 / (0.940694 x 1e10). In a cluster SimGrid crosses the real network instead.
    EXPECT_EQ(dates("a a", "send 1000000"), all(2, "0.000106306"));
    EXPECT_EQ(dates("n0 n0", "send 1000000"), all(2, "0.000106306"));
}

TEST_F(Timing, FlowsShareALinkByTheirPenalties)
{
    // Penalties of 1.702e-4 and 1.078975e-3; the second flow's data starts at 0.0116436.
    EXPECT_EQ(dates("a b c", "gather 10000000"), "0.179756196 0.102893002 0.179756196");
    // 125e6 / 3 each.
    EXPECT_EQ(dates(four, "gather 1000000"), all(4, "0.026677847"));
}

TEST_F(Timing, NaiveCollectives)
{
    // The root's two flows share its link; large ones go one after the other.
    EXPECT_EQ(dates(four, "bcast 1000"), "0.000000000 0.000242564 0.000242564 0.000461361");
    EXPECT_EQ(dates(four, "bcast 1000000"), all(4, "0.019337711"));
    EXPECT_EQ(dates(four, "barrier"), "0.000201940 " + all(3, "0.000403880"));
    EXPECT_EQ(dates(four, "allreduce"), "0.000202176 0.000404116 0.000404116 0.000605820");
    // 125e6 / 3.15 each.
    EXPECT_EQ(dates(four, "alltoall 1000"), all(4, "0.000269896"));
    EXPECT_EQ(dates(four, "split"), "0.000202176 0.000404353 0.000606017 0.000606017");
}

TEST_F(Timing, NonblockingCollectivesProgressDuringComputation)
{
    // The broadcast's 0.019 s hide behind 1e8 / 1e9.
    EXPECT_EQ(dates(four, "overlapped 1000000"), all(4, "0.100000000"));
}

TEST_F(Timing, PollingEndsWhenTheMessageArrives)
{
    EXPECT_EQ(dates(two, "polled 1000000"), all(2, "0.009668856"));
    // 100 x 0.2 us
    EXPECT_EQ(dates(two, "failed_probes"), all(2, "0.000020000"));
    EXPECT_EQ(dates(two, "failed_probes", "smpi/iprobe:1e-7"), all(2, "0.000010000"));
    // SimGrid's rule, when it is asked for: (1 + ... + 14) x 1e-4
    EXPECT_EQ(dates(two, "polled 1000000", "smpi/test:1e-4 smpi/grow-injected-times:yes"), "0.009668856 0.010500000");
}

TEST_F(Timing, ARankPaysForItsOwnBlockIfAskedTo)
{
    // 1e-6 + 100000 x 1e-9. Alone, there is nothing else to do.
    for (const std::string call : {"gather", "alltoall"}) {
        EXPECT_EQ(dates("n0", call + " 100000"), "0.000000000");
        EXPECT_EQ(dates("n0", call + " 100000", "smpi/own-block:0:1e-6:1e-9"), "0.000101000");
    }
}

TEST_F(Timing, RanksShareTheCoresOfTheirHost)
{
    EXPECT_EQ(dates("n0 n0", "compute"), all(2, "1.000000000"));
    EXPECT_EQ(dates("n0 n0 n0", "compute"), all(3, "1.500000000"));
}

TEST_F(Timing, ShortBurstsOfMeasuredComputationAddUp)
{
    EXPECT_EQ(run("timeout 60 smpirun -np 2 --cfg=smpi/wtime:0 ./timing measured").status, 0);
}
