#include "support/workspace.h"

#include <algorithm>

namespace
{

struct Fault {
    std::string name;
    int status;
    std::string message;
};

class Misuse : public Workspace
{
  protected:
    void SetUp() override
    {
        build("misuse", "-O2");
    }

    // Leaks are among the faults.
    Result simulate(const std::string &flags, const std::string &name) const
    {
        return run("ASAN_OPTIONS=detect_leaks=0 smpirun " + flags + " ./misuse " + name);
    }

    void expectFaults(const std::string &flags, const std::vector<Fault> &faults) const
    {
        for (const Fault &fault : faults) {
            SCOPED_TRACE(fault.name);
            const Result result = simulate(flags, fault.name);
            EXPECT_TRUE(failsWith(result, fault.status, fault.message));
            const std::string line =
                succeed("grep -n '// " + fault.name + "$' $P/misuse.c | cut -d: -f1 | tr -d '\\n'");
            EXPECT_TRUE(has(result.err, "misuse.c:" + line + ": "));
        }
    }
};

TEST_F(Misuse, DeadlocksNameTheirCause)
{
    expectFaults(
        "-np 2 --cfg=smpi/poll-limit:1000",
        {{"receive_ring", 3, "the wait cycle, of 2 ranks: 0 -> 1 -> 0"},
         {"wrong_tag", 3, "near miss: rank 1 has a message pending with another tag: MPI_Send of rank 0 (tag 3)"},
         {"wrong_communicator", 3, "pending on another communicator"},
         {"skipped_barrier", 3, "rank 0 waits for rank 1, which has exited"},
         {"crash", 132, "error: rank 1 crashed"}});
}

TEST_F(Misuse, TenThousandWaitingRanksFitOnAScreen)
{
    const Result result = simulate("-np 10000", "receive_ring");
    EXPECT_TRUE(failsWith(result, 3,
                          "ranks 0-9999 wait in MPI_Recv, rank 0 for a message from rank 1 (tag 7) on MPI_COMM_WORLD"));
    EXPECT_TRUE(has(result.err, "7 -> ... -> 9999 -> 0"));
    EXPECT_LE(std::ranges::count(result.err, '\n'), 4);
}

TEST_F(Misuse, OnlyPollsThatCannotEndAreADeadlock)
{
    const std::string flags = "-np 2 --cfg=smpi/poll-limit:1000";
    expectFaults(flags, {{"endless_poll", 3, "ranks 0-1 poll for ever in MPI_Test"}});
    for (const char *compute : {"none", "measured"})
        for (const char *name : {"polls_and_works", "polls_for_a_sleeper"})
            EXPECT_EQ(simulate(flags + " --compute=" + compute, name).status, 0) << name;
}

TEST_F(Misuse, MismatchedCollectivesFailWithoutBeingAsked)
{
    expectFaults("-np 2", {{"no_finalize", 4, "exited without calling MPI_Finalize"},
                           {"wrong_order", 4, "at this point in the order"},
                           {"wrong_root", 4, "its root is"},
                           {"wrong_operator", 4, "its operator is"},
                           {"wrong_size", 4, "give a size of"},
                           {"wrong_pair", 4, "the size that rank 1 sends is 8 bytes less than rank 0 expects"},
                           {"lone_broadcast", 4, "rank 1 never made the call"}});
}

TEST_F(Misuse, CheckFindsWhatAPlainRunLetsPass)
{
    const std::vector<Fault> faults = {
        {"wrong_signature", 5, "it receives MPI_FLOAT, but rank 0 sent MPI_INT [signatures]"},
        {"wrong_collective_signature", 5, "type mismatch"},
        {"changed_in_flight", 5, "modified before the operation completed [in-flight]"},
        {"overlapping_columns", 5, "overlaps one that MPI_Irecv is still writing"},
        {"leaked_type", 5, "its datatype was leaked"},
        {"unreceived", 5, "(tag 5) was never received"},
        {"sends_first", 3, "buffering may hide this deadlock"},
        {"conflicting_puts", 5, "conflicts with an MPI_Put"},
        {"unclosed_epoch", 5, "not been completed by a closing fence"}};
    expectFaults("-np 2 --check", faults);
    for (const Fault &fault : faults)
        EXPECT_EQ(simulate("-np 2", fault.name).status, 0) << fault.name;
}

TEST_F(Misuse, CheckPassesWhatIsCorrectOrSkipped)
{
    for (const char *name : {"separate_columns", "separate_puts"})
        EXPECT_EQ(simulate("-np 2 --check", name).status, 0) << name;
    for (const char *name : {"leaked_type", "sends_first"})
        EXPECT_EQ(simulate("-np 2 --check --check-skip leaks,buffering", name).status, 0) << name;
    EXPECT_TRUE(failsWith(simulate("--check-skip leak", "leaked_type"), 2, "did you mean 'leaks'"));
}

TEST_F(Misuse, ExploringFindsARaceThatItsSeedRepeats)
{
    EXPECT_EQ(simulate("-np 3", "overtaking").status, 0);
    const Result found = simulate("-np 3 --explore 50", "overtaking");
    ASSERT_TRUE(failsWith(found, 1, "--seed"));
    const std::string seed = std::to_string(std::stoi(found.err.substr(found.err.rfind("--seed") + 7)));
    for (int i = 0; i < 3; i++)
        EXPECT_TRUE(failsWith(simulate("-np 3 --seed " + seed, "overtaking"), 1, "status.MPI_SOURCE == source"));
    EXPECT_EQ(simulate("-np 5 --explore 20", "keeps_order").status, 0);
}

TEST_F(Misuse, LimitsOfTimeSayWhereTheRanksAre)
{
    expectFaults("-np 2 --max-time 2.5s", {{"endless", 6, "passed --max-time, 2.5 s"}});
    expectFaults("-np 2 --timeout 0.5", {{"endless", 124, "the real time was up"}});
}

TEST_F(Workspace, FortranFaultsHaveTheirLines)
{
    write("wait.f90",
          "use mpi\ninteger :: e, x\ncall MPI_Init(e)\n"
          "call MPI_Recv(x, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)\ncall MPI_Finalize(e)\nend\n");
    succeed("smpif90 wait.f90 -o wait");
    EXPECT_TRUE(failsWith(run("smpirun -np 1 ./wait"), 3, "wait.f90:4: error: deadlock"));
}

} // namespace
