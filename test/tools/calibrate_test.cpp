// smpicalibrate. The simulator stands in for a real MPI library, and judges the platforms that are written.
#include "support/workspace.h"

#include <cmath>
#include <functional>
#include <random>
#include <regex>
#include <sstream>
#include <vector>

class Calibrate : public Workspace
{
  protected:
    const std::string measure = "smpicalibrate measure --mpicc smpicc --duration 1ms --largest 300000 ";

    std::vector<double> roundTrips(const std::string &flags, const std::vector<int> &sizes) const
    {
        std::string command = "smpirun -np 2 --compute=none " + flags + " ./round_trips";
        for (int size : sizes)
            command += " " + std::to_string(size);
        std::istringstream lines(succeed(command));
        std::vector<double> times(sizes.size(), NAN);
        for (double &time : times)
            lines >> time;
        return times;
    }

    // The number after the start of an option's value.
    double option(const std::string &name, const std::string &start = "") const
    {
        std::string xml = succeed("cat p.xml"), mark = '"' + name + "\" value=\"" + start;
        size_t at = xml.find(mark);
        return at == std::string::npos ? NAN : std::stod(xml.substr(at + mark.size()));
    }

    // Nine round trips of each size, a tenth of which is the send.
    void writePingPong(const std::vector<int> &sizes, const std::function<double(int)> &seconds) const
    {
        std::ostringstream rows;
        for (int round = 0; round < 9; round++)
            for (int size : sizes) {
                double time = seconds(size);
                rows << "MPI_Send," << size << ",0," << time / 10 << "\nMPI_Recv," << size << ",0," << time * 0.9
                     << "\n";
            }
        succeed("mkdir -p d");
        write("d/PingPong.csv", rows.str());
    }

    void writePlainFolder() const
    {
        writePingPong({1, 10, 100, 1000, 3000, 10000, 30000, 100000, 300000, 1000000},
                      [](int size) { return 1e-5 + size * 1e-9; });
    }
};

TEST_F(Calibrate, AMeasuredPlatformGivesItsTimesBack)
{
    write("known.xml", platformOf(R"(<config>
        <prop id="network/latency-factor" value="0:1;1500:2;20000:5"/>
        <prop id="network/bandwidth-factor" value="0:0.5;1500:0.7;20000:0.95"/>
        <prop id="network/loopback-latency-factor" value="0:1;3000:4"/>
        <prop id="network/loopback-bandwidth-factor" value="1"/>
        <prop id="smpi/async-small-thresh" value="4096"/> <prop id="smpi/send-is-detached-thresh" value="12345"/>
        <prop id="smpi/loopback-send-is-detached-thresh" value="5000"/>
        <prop id="smpi/os" value="0:3e-7:1e-11"/> <prop id="smpi/ois" value="0:2e-7:0"/>
        <prop id="smpi/or" value="0:1e-7:0"/> <prop id="smpi/wtime" value="5e-8"/>
        <prop id="smpi/own-block" value="0:2e-7:1e-10"/>
        <prop id="smpi/test" value="4e-7"/> <prop id="smpi/iprobe" value="6e-7"/></config>
        <cluster id="c" prefix="n" suffix="" radical="0-1" core="2" speed="1Gf" bw="1GBps" lat="2us"
                 loopback_bw="8GBps" loopback_lat="400ns"/>)"));
    succeed(measure + "--mpirun 'smpirun -platform known.xml --compute=none' --hosts n0,n1 m");
    EXPECT_EQ(succeed("ls -d m*; ls m"), "m\nbetween\nwithin\n");
    EXPECT_FALSE(has(succeed("smpicalibrate fit m -o p.xml --cores 2"), "guess"));

    EXPECT_EQ(option("smpi/send-is-detached-thresh"), 12345);
    EXPECT_EQ(option("smpi/loopback-send-is-detached-thresh"), 5000);
    EXPECT_NEAR(option("smpi/async-small-thresh"), 4096, 400);
    EXPECT_NEAR(option("smpi/os", "0:"), 3e-7, 1e-8);
    EXPECT_NEAR(option("smpi/ois", "0:"), 2e-7, 1e-8);
    EXPECT_NEAR(option("smpi/or", "0:"), 1e-7, 1e-8);
    EXPECT_NEAR(option("smpi/own-block", "0:"), 2e-7, 1e-8);
    EXPECT_NEAR(option("smpi/test"), 4e-7, 1e-8);
    EXPECT_NEAR(option("smpi/iprobe"), 6e-7, 1e-8);
    EXPECT_NEAR(option("smpi/wtime"), 5e-8, 1e-9);

    build("round_trips");
    std::vector<int> sizes = {0, 1, 77, 1000, 2222, 4999, 5000, 12344, 12345, 33333, 250000, 2000000};
    for (std::string placement : {"", " -ppn 1"}) {
        auto known = roundTrips("-platform known.xml" + (placement.empty() ? " -ppn 2" : placement), sizes);
        auto fitted = roundTrips("-platform p.xml" + placement, sizes);
        for (size_t i = 0; i < sizes.size(); i++)
            EXPECT_NEAR(fitted[i] / known[i], 1, 0.03) << sizes[i] << " bytes" << placement;
    }
}

TEST_F(Calibrate, PlantedBreaksAreFoundAmongOutliers)
{
    build("round_trips");
    for (unsigned seed = 1; seed <= 8; seed++) {
        std::mt19937 random(seed);
        auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
        double first = uniform(200, 2000), second = uniform(1e4, 2e5), latency = uniform(1e-6, 5e-5);
        auto truth = [&](int size) {
            return latency * (size < first ? 1 : size < second ? 1.8 : 6) + size * latency * 2e-5;
        };
        std::vector<int> sizes = {1, 5, 20};
        while (sizes.back() < 4000000)
            sizes.push_back(int(sizes.back() * uniform(1.05, 1.1)));
        // Some rows are slow, and so are all rows of some sizes.
        writePingPong(sizes, [&](int size) {
            return truth(size) * uniform(0.95, 1.05) * (uniform(0, 1) < 0.1 ? 50 : 1) * (size % 29 == 0 ? 4 : 1);
        });
        succeed(std::string("smpicalibrate fit d -o p.xml") + (seed % 2 ? " --within" : ""));
        std::vector<int> asked = {
            0, 50, int(first * 0.75), int(first * 1.3), int(second * 0.75), int(second * 1.3), 1000000, 8000000};
        auto times = roundTrips("-platform p.xml", asked);
        for (size_t i = 0; i < asked.size(); i++)
            EXPECT_NEAR(times[i] / truth(asked[i]), 1, 0.05) << asked[i] << " bytes, seed " << seed;
    }
}

TEST_F(Calibrate, OneMachineIsRecordedAndTheRestIsCalledAGuess)
{
    succeed(measure + "--mpirun 'smpirun --compute=none -host {hosts}' --hosts a m/");
    std::string report = succeed("smpicalibrate fit m/within -o p.xml");
    EXPECT_TRUE(has(report, "between hosts was not measured, and is guessed"));
    EXPECT_TRUE(has(report, "sizes held out: median 0."));
    EXPECT_TRUE(has(report, "--nodes 1 --cores " + succeed("getconf _NPROCESSORS_ONLN")));
    EXPECT_EQ(succeed("python3 -S -c 'import xml.dom.minidom as x; d = x.parse(\"p.svg\"); "
                      "print(len(d.getElementsByTagName(\"circle\")) > 50)'"),
              "True\n");

    succeed("smpicalibrate fit m -o p.xml --nodes 3 --cores 4 --speed 20Gf");
    EXPECT_TRUE(has(succeed("cat p.xml"), "radical=\"0-2\" core=\"4\" speed=\"2e+10f\""));
    build("round_trips");
    EXPECT_TRUE(has(succeed("smpirun -platform p.xml -np 5 -map ./round_trips 2>&1 | grep -c node-0"), "4"));
}

TEST_F(Calibrate, AFailedMeasurementLeavesNothing)
{
    EXPECT_TRUE(failsWith(run(measure + "--mpirun smpirun --hosts a,a m"), 1, "between hosts, but ran on a and a"));
    EXPECT_TRUE(failsWith(run(measure + "--mpirun false m"), 1, "the benchmark failed"));
    EXPECT_TRUE(failsWith(run(measure + "--mpirun true --mpicc true m"), 1, "output is missing"));
    EXPECT_TRUE(failsWith(run(measure + "--mpirun true --mpicc false m"), 1, "could not build"));
    EXPECT_TRUE(failsWith(run(measure + "--mpirun true --mpicc 'sh -c \"kill $PPID\"' m"), 143, "interrupted"));
    EXPECT_TRUE(failsWith(run(measure + "--mpirun no-such-launcher m"), 2, "cannot find 'no-such-launcher'"));
    EXPECT_TRUE(failsWith(run(measure + "--hosts a,b,c m"), 2, "one host or two"));
    EXPECT_TRUE(failsWith(run(measure + "--duration 0 m"), 2, "--duration"));
    EXPECT_TRUE(failsWith(run("PATH=" BUILD_DIR "/lib/rankfold/bin:$PATH smpicalibrate measure m"), 2,
                          "is the simulator's smpicc"));
    EXPECT_EQ(succeed("find . -name 'm*'"), "");
    EXPECT_TRUE(failsWith(run("mkdir m; touch m/kept; " + measure + "--mpirun smpirun m"), 2, "exists already"));
    EXPECT_EQ(succeed("ls m"), "kept\n");
}

TEST_F(Calibrate, BadRowsAreNamedAndTheOldPlatformStays)
{
    const std::pair<std::string, std::string> cases[] = {
        {"3s/,0,/,/", ":3: expected operation,bytes,start,seconds"},
        {"4s/[^,]*$/nan/", ":4: seconds must be"},
        {"4s/[^,]*$/-1/", ":4: seconds must be"},
        {"1s/,1,/,1.5,/", ":1: bytes must be"},
        {"2d", ":2: expected a row of MPI_Recv"},
        {"2s/,1,/,2,/", ":2: this MPI_Recv has 2 bytes"},
        {"$d", ":179: this MPI_Send has no MPI_Recv"},
        {"7,$d", ": too few sizes: it has 3"},
        {"s/[^,]*$/0/", "take no time"},
        {"d", ": it has no rows"},
    };
    write("p.xml", "old");
    for (const auto &[edit, message] : cases) {
        writePlainFolder();
        EXPECT_TRUE(failsWith(run("sed -i '" + edit + "' d/PingPong.csv; smpicalibrate fit d -o p.xml"), 2, message));
    }
    EXPECT_TRUE(failsWith(run("smpicalibrate fit . -o p.xml"), 2, "PingPong.csv: there is no such file"));
    writePlainFolder();
    for (std::string flags : {"--nodes 0", "--cores x", "--speed 3GBps", "--plot p.xml", "--plot no/p.svg", "e"})
        EXPECT_EQ(run("smpicalibrate fit d -o p.xml " + flags).status, 2) << flags;
    EXPECT_EQ(succeed("cat p.*"), "old");
}

TEST_F(Calibrate, RowsMayBeSavedInOtherWays)
{
    writePlainFolder();
    std::string clean = succeed("smpicalibrate fit d -o /dev/stdout");
    EXPECT_TRUE(clean.ends_with("</platform>\n"));
    std::string rows = std::regex_replace(succeed("tr A-Z a-z <d/PingPong.csv"), std::regex("\n"), ", \r\n,,,\r\n\r\n");
    write("d/PingPong.csv", "\xEF\xBB\xBF# a note\r\noperation,bytes,start,seconds\r\n" + rows + "# the end");
    EXPECT_EQ(succeed("smpicalibrate fit d -o /dev/stdout"), clean);
}
