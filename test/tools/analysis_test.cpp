#include "support/workspace.h"

namespace
{

class Analysis : public Workspace
{
  protected:
    void SetUp() override
    {
        build("planted", "-O2");
    }

    std::string analyze(const std::string &words) const
    {
        const Result result = run("smpirun -analyze --json run.json " + words);
        EXPECT_EQ(result.status, 0) << result.err;
        write("sums.py", R"(import json
run = json.load(open("run.json"))
parts = ["compute_seconds", "transfer_seconds", "wait_seconds"]
for rank in run["rank_times"]:
    assert abs(sum(rank[part] for part in parts) - rank["seconds"]) < 1e-12, rank
assert abs(max(rank["seconds"] for rank in run["rank_times"]) - run["simulated_seconds"]) < 1e-12
for part in parts:
    assert abs(sum(call[part] for call in run["calls"]) - sum(rank[part] for rank in run["rank_times"])) < 1e-10
path = sum(call["critical_" + part] for call in run["calls"] for part in parts)
assert abs(path - run["simulated_seconds"]) < 1e-11, path
)");
        succeed("python3 sums.py");
        return result.err;
    }

    const std::string flat = "-np 8 -platform flat --compute=none ";
};

TEST_F(Analysis, NamesThePlantedCause)
{
    // 3 against a mean of (7 + 3) / 8.
    EXPECT_TRUE(has(analyze(flat + "./planted slow_rank"),
                    "Likely cause: load imbalance: rank 5, on node5, is slow; it computes 2.40 times"));
    EXPECT_TRUE(has(analyze(flat + "./planted funnel"), "Likely cause: congested link: cluster_link_0_DOWN"));
    EXPECT_TRUE(
        has(analyze(flat + "./planted chain"), "Likely cause: serial chain: the critical path goes through 8 ranks"));
    EXPECT_TRUE(has(analyze(flat + "./planted shifting"), "Likely cause: shifting imbalance"));
    EXPECT_TRUE(has(analyze("-np 1000 --compute=none ./planted tree"), "Likely cause: latency"));
    EXPECT_TRUE(has(analyze(flat + "./planted balanced"), "No single cause"));
}

TEST_F(Analysis, AddsUpForEveryWayOfWaiting)
{
    EXPECT_TRUE(has(analyze("-np 4 -platform flat --cfg=smpi/os:0:1e-7:0 --cfg=smpi/or:0:1e-7:0 ./planted mixed"),
                    "MPI_Bcast at "));
}

TEST_F(Analysis, ChangesNoTimeAndServesReplays)
{
    const std::string plain = run("smpirun " + flat + "-trace-ti -trace-file t ./planted chain").err;
    const std::string time =
        plain.substr(plain.find("simulated time"), std::string("simulated time 0.123456789").size());
    EXPECT_TRUE(has(analyze(flat + "./planted chain"), time));
    EXPECT_TRUE(has(analyze("-platform flat:nodes=8 -replay t"), "serial chain"));
}

} // namespace
