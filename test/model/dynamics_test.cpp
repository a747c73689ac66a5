// Profiles, failures and the other models. SimGrid 3.32 gives the same times unless a comment says not.
#include "support/workspace.h"

#include <cmath>
#include <map>
#include <random>

class Dynamics : public Workspace
{
  protected:
    Dynamics()
    {
        build("timetable");
        declare();
    }

    // Host a and link l take the given attributes. Routes: a-b is l, a-c is l and m, b-c is m.
    void declare(const std::string &host = "", const std::string &link = "")
    {
        write("p.xml", platformOf(R"(<zone id="z" routing="Full"><host id="a" speed="1Gf" )" + host + R"(/>
            <host id="b" speed="1Gf"/><host id="c" speed="1Gf"/>
            <link id="l" bandwidth="1MBps" latency="10ms" )" +
                                  link + R"(/><link id="m" bandwidth="10MBps" latency="5ms"/>
            <route src="a" dst="b"><link_ctn id="l"/></route><route src="b" dst="c"><link_ctn id="m"/></route>
            <route src="a" dst="c"><link_ctn id="l"/><link_ctn id="m"/></route></zone>)"));
    }

    void onHost(const std::string &kind, const std::string &profile)
    {
        write("f.txt", profile);
        declare(kind + R"(_file="f.txt")");
    }

    void onLink(const std::string &kind, const std::string &profile)
    {
        write("f.txt", profile);
        declare("", kind + R"(_file="f.txt")");
    }

    Result simulate(const std::string &jobs, const std::string &settings = "") const
    {
        return run("printf '%s\\n' " + hosts + " >hosts; timeout 60 smpirun -hostfile hosts -platform p.xml" +
                   noCompute + "--cfg='smpi/wtime:0 " + settings + "' ./timetable " + jobs);
    }

    void expectDates(const std::string &jobs, const std::vector<double> &expected, const std::string &settings = "")
    {
        const Result result = simulate(jobs, settings);
        ASSERT_EQ(result.status, 0) << result.err;
        std::map<size_t, double> dates;
        std::istringstream lines(result.out);
        for (size_t job = 0; lines >> job;)
            lines >> dates[job];
        ASSERT_EQ(dates.size(), expected.size()) << result.out;
        for (size_t i = 0; i < expected.size(); i++)
            EXPECT_NEAR(dates[i + 1], expected[i], 1e-6) << jobs << " " << settings;
    }

    std::string hosts = "a b c";
    const std::string plain = "network/model:CM02 network/crosstraffic:no ";
};

TEST_F(Dynamics, SpeedFollowsItsProfile)
{
    onHost("speed", "0 0.5\n1 1\n");
    expectDates("c,0,0,1e9,0", {1.5});
    // 9.5 Gflop by 6 s, then 8.5 in each 5 s; and 5.5 by 4 s, then 4.5 in each 3 s.
    onHost("speed", "1 0.5\n2 2\nLOOPAFTER 3\n");
    expectDates("c,0,0,3e10,0", {18.5});
    onHost("speed", "1 0.5\n2 2\nPERIODICITY 3\n");
    expectDates("c,0,0,3e10,0", {20.75});
    // Two ranks share the core until 1 s, and each then has 0.5 Gflop left at 2 Gflop/s.
    hosts = "a a";
    onHost("speed", "1 4\n");
    expectDates("c,0,0,1e9,0 c,1,0,1e9,0", {1.25, 1.25});
}

TEST_F(Dynamics, SpeedIsTheIntegralOfRandomProfiles)
{
    std::mt19937 random(1);
    for (int round = 0; round < 10; round++) {
        std::vector<double> factors(1 + random() % 6);
        std::string profile = "PERIODICITY " + std::to_string(0.1 * static_cast<double>(factors.size())) + "\n";
        for (size_t i = 0; i < factors.size(); i++) {
            factors[i] = static_cast<double>(random() % 4 + (i == 0)) / 2;
            profile += std::to_string(0.1 * static_cast<double>(i)) + " " + std::to_string(factors[i]) + "\n";
        }
        const size_t first = random() % 10000;
        size_t step = first;
        double left = 3.333;
        for (; left > 0.1 * factors[step % factors.size()]; step++)
            left -= 0.1 * factors[step % factors.size()];
        onHost("speed", profile);
        expectDates("c,0,0,3.333e9," + std::to_string(0.1 * static_cast<double>(first)),
                    {0.1 * static_cast<double>(step) + left / factors[step % factors.size()]});
    }
}

TEST_F(Dynamics, RunningMessagesMeetANewBandwidth)
{
    // 0.99e6 bytes by 1 s, and the other 2010016 at the new rate.
    onLink("bandwidth", "1 5e5\n");
    expectDates("m,0,1,3e6,0", {5.020032}, plain);
    onLink("bandwidth", "1 2e6\n");
    expectDates("m,0,1,3e6,0", {2.005008}, plain + "network/TCP-gamma:0");
    // With a window, only later messages gain.
    expectDates("m,0,1,3e6,0 m,0,1,3e6,4", {3.010016, 5.510008}, plain);
    onLink("bandwidth", "1 5e5\n2 2e5\nLOOPAFTER 1\n");
    expectDates("m,0,1,3e6,0 m,0,2,2e6,0", {16.394915, 13.944474});
}

TEST_F(Dynamics, LatencyChangesTheWindowAndTheShares)
{
    // 2010016 bytes at 4194304 / 8
    onLink("latency", "1 4\n");
    expectDates("m,0,1,3e6,0", {4.833801}, plain);
    onLink("latency", "1 0.001\n");
    expectDates("m,0,1,3e6,0 m,0,2,2e6,0", {5.584126, 5.697458});
    // A message keeps the delay that it set out with. SimGrid loses it.
    onLink("latency", "0.005 0.02\n");
    expectDates("m,0,1,3e6,0", {3.010016}, plain);
}

// SimGrid ignores a speed of 0.
TEST_F(Dynamics, ARateOfZeroIsAPauseUnlessItIsForGood)
{
    onHost("speed", "1 0\n2 1\n");
    expectDates("c,0,0,3e9,0", {4});
    onLink("bandwidth", "1 0\n2 1e6\n");
    expectDates("m,0,1,3e6,0", {4.010016}, plain);
    onHost("speed", "1 0\n");
    EXPECT_TRUE(failsWith(simulate("c,0,0,3e9,0"), 8, "f.txt:1: error: the speed of host 'a' is 0"));
    onLink("bandwidth", "1 0\nLOOPAFTER 1\n");
    EXPECT_TRUE(failsWith(simulate("m,0,1,3e6,0"), 8, "link 'l' lost all its bandwidth for good"));
}

TEST_F(Dynamics, AHostThatGoesOffEndsItsRanks)
{
    hosts = "a b a a";
    onHost("state", "0 1\n2 0\n3 1\n");
    EXPECT_TRUE(failsWith(simulate("c,0,0,5e9,0 s,3,0,0,9"), 8,
                          "f.txt:2: error: host 'a' went off at 2 s, which ends ranks 0, 3\n"));
    expectDates("c,0,0,1e9,0 c,1,0,5e9,0", {1, 5});
    onHost("state", "0 0\n");
    EXPECT_TRUE(failsWith(simulate(""), 8, "went off at 0 s, which ends ranks 0, 2, 3\n"));
    hosts = "b c";
    expectDates("m,0,1,1e6,0", {0.1050016}, plain);
}

TEST_F(Dynamics, ALinkThatIsOffFailsItsMessages)
{
    onLink("state", "1 0\n2 1\n");
    const std::string report = "f.txt:1: error: link 'l' went off at 1 s, so a message from host 'a' to host 'c' fails";
    EXPECT_TRUE(failsWith(simulate("m,0,2,3e6,0"), 8, report + " at 1 s"));
    EXPECT_TRUE(failsWith(simulate("m,0,2,1,0.999"), 8, report + " at 1 s"));
    EXPECT_TRUE(failsWith(simulate("m,0,2,1,1.5"), 8, report + " at 1.5 s"));
    expectDates("m,0,1,1e5,0 m,0,1,1e5,3 m,1,2,2e7,0", {0.110016, 3.110016, 2.0050016}, plain);
}

TEST_F(Dynamics, ProfilesNeitherProlongARunNorHideADeadlock)
{
    write("f.txt", "0 1\n1e-3 2\nPERIODICITY 2e-3\n");
    write("g.txt", "0 1e6\n1e-8 2e6\nPERIODICITY 2e-8\n");
    declare(R"(speed_file="f.txt" state_file="f.txt")", R"(bandwidth_file="g.txt")");
    expectDates("c,0,0,3e6,0 s,1,0,0,4000", {2e-3, 4000});
    EXPECT_TRUE(failsWith(simulate("r,0,1,0,0"), 3, "deadlock"));
    EXPECT_TRUE(failsWith(simulate("t,0,1,0,0", "smpi/poll-limit:1000"), 3, "deadlock"));
    onHost("state", "5 0\n");
    EXPECT_TRUE(failsWith(simulate("r,0,1,0,0"), 3, "deadlock"));
}

TEST_F(Dynamics, StochasticProfilesRepeatAndHaveTheirMeans)
{
    onHost("speed", "STOCHASTIC LOOP\nDET 1 DET 0.5\nDET 2 DET 2\n");
    expectDates("c,0,0,3e10,0", {30.5});
    for (const char *laws : {"EXP 100 UNIF 1 3", "UNIF 0 0.02 NORM 2 0.3", "NORM 0.01 0.001 EXP 0.5"}) {
        onHost("speed", std::string("STOCHASTIC LOOP\n") + laws);
        const std::string out = simulate("c,0,0,2e11,0").out;
        EXPECT_NEAR(std::stod(out.substr(2)), 100, 4) << laws;
        EXPECT_EQ(simulate("c,0,0,2e11,0").out, out);
        EXPECT_NE(simulate("c,0,0,2e11,0", "smpi/seed:1").out, out);
    }
}

TEST_F(Dynamics, ProfilesAreReadAsPeopleSaveThem)
{
    onHost("speed", "\xEF\xBB\xBF# half\r\n\r\n 0\t0.5 % at first\r\n0.5 -1\r\n1 1\r\nloopafter 9");
    expectDates("c,0,0,1e9,0", {1.5});
    succeed("mkdir elsewhere; mv f.txt elsewhere");
    EXPECT_TRUE(failsWith(simulate(""), 2, "cannot find the profile 'f.txt'"));
    expectDates("c,0,0,1e9,0", {1.5}, "path:elsewhere");
}

TEST_F(Dynamics, BadProfilesAreRefused)
{
    for (const auto &[text, message] : {std::pair{"2 1\n1 1", "f.txt:2: the dates of a profile must not"},
                                        {"0 1\n1", "f.txt:2: expected a value"},
                                        {"0 1Gf", "found '1Gf'"},
                                        {"0 nan", "found 'nan'"},
                                        {"0 1 2 3 4 5 6 7 8", "unexpected '2'"},
                                        {"-1 1", "cannot be negative"},
                                        {"# nothing", "the profile is empty"},
                                        {"5 1\nPERIODICITY 2", "f.txt:2: the profile's periodicity, 2, is less"},
                                        {"0 1\nLOOPAFTER 0", "must last at least"},
                                        {"STOCHASTIC LOOP\nDET 0 DET 1", "must last at least"},
                                        {"STOCHASTIC\n1 1", "two laws"},
                                        {"STOCHASTIC\nEXP 0 DET 1", "rate > 0"}}) {
        onHost("speed", text);
        EXPECT_TRUE(failsWith(simulate(""), 2, message));
    }
}

TEST_F(Dynamics, InfinibandSlowsFlowsThatShareAHost)
{
    write("p.xml",
          platformOf(R"(<cluster id="c" prefix="n" suffix="" radical="0-4" speed="1Gf" bw="125MBps" lat="50us"/>)"));
    hosts = "n0 n1 n2 n3 n4";
    // 1e-4 x 11.6436 + 1000016 / (0.940694 x 125e6)
    expectDates("m,0,1,1e6,0", {0.009668856}, "network/model:IB");
    // 1e7 bytes take 0.085044 s alone. Out of one host, they take 2 x 1.5 times that; into one, 2 x 2 times.
    const std::string steep = "network/model:IB smpi/IB-penalty-factors:2;1.5;1.7";
    expectDates("m,0,1,1e7,0 m,0,2,2e7,0", {0.256296, 0.341339}, steep);
    expectDates("m,0,2,1e7,0 m,1,2,2e7,0", {0.341339, 0.681514}, steep);
    expectDates("m,0,3,1e7,0 m,1,3,2e7,0 m,2,3,3e7,0 m,0,4,3e7,0", {0.511427, 1.021688, 1.531950, 0.666506}, steep);
    expectDates("m,0,1,1e7,0 m,0,1,2e7,0 m,2,1,1e7,0.05", {0.284016, 0.369060, 0.227653}, "network/model:IB");
    EXPECT_TRUE(failsWith(simulate("", "network/model:IB smpi/IB-penalty-factors:1;2"), 2, "three positive numbers"));
}

TEST_F(Dynamics, ConstantNeedsNoRoute)
{
    write("p.xml",
          platformOf(R"(<zone id="z" routing="None"><host id="a" speed="1Gf"/><host id="b" speed="1Gf"/></zone>)"));
    hosts = "a b";
    expectDates("m,0,1,1e6,0 m,1,1,10,0", {13.01, 13.01}, "network/model:Constant");
    expectDates("m,0,1,1e6,0", {0.5}, "network/model:Constant network/latency-factor:0.5");
}

TEST_F(Dynamics, TrafficWithinAHostHasItsOwnCosts)
{
    hosts = "a a b";
    const std::string base = plain + "network/loopback-bw:1MBps network/loopback-lat:10ms ";
    const std::string both = "m,0,1,984,0 m,2,1,984,0";
    expectDates(both, {0.011, 0.011}, base);
    expectDates(both, {0.032, 0.011}, base + "network/loopback-latency-factor:3 network/loopback-bandwidth-factor:0.5");
    expectDates(both, {3.011, 1.011}, base + "smpi/ois:0:1:0 smpi/loopback-ois:0:2:0 smpi/loopback-or:0:1:0");
    // A receive costs nothing after a rendezvous.
    expectDates(both, {0.011, 1.011}, base + "smpi/or:0:1:0 smpi/loopback-send-is-detached-thresh:100");
    expectDates("p,0,1,8,0 p,0,2,8,0", {2, 1}, base + "smpi/ois:0:1:0 smpi/loopback-ois:0:2:0");
    EXPECT_TRUE(failsWith(simulate("", "smpi/loopback-async-small-thresh:70000"), 2, "is above"));
}
