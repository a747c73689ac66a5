#include "support/workspace.h"

#include <random>
#include <sstream>

// Links of 1 MB/s with no latency and no factors, so a message of n bytes takes (n + 16) microseconds.
class Replay : public Workspace
{
  protected:
    Replay()
    {
        write("p.xml",
              platformOf(R"(<cluster id="c" prefix="n" suffix="" radical="0-7" speed="1Gf" bw="1MBps" lat="0"/>)"));
    }

    static double secondsOf(const Result &result)
    {
        const size_t at = result.err.find("simulated time ");
        EXPECT_EQ(result.status, 0) << result.err;
        return at == std::string::npos ? -1 : std::stod(result.err.substr(at + 15));
    }

    Result replay(const std::string &text, const std::string &flags = "") const
    {
        write("trace", text);
        return run("timeout 60 " + start + flags + " -replay trace");
    }

    double seconds(const std::string &text, const std::string &flags = "") const
    {
        return secondsOf(replay(text, flags));
    }

    const std::string start = "smpirun -platform p.xml --cfg=network/model:raw,smpi/send-is-detached-thresh:0 ";
};

TEST_F(Replay, BothDialectsAndHowPeopleSaveThem)
{
    // 0.5 s of work, then 123 doubles: 984 + 16 bytes.
    for (const char *text :
         {"0 init\n1 init\n0 compute 5e8\n0 isend 1 7 123 0\n1 irecv 0 7 123 0\n0 wait 0 1 7\n1 wait 0 1 7\n1 wait 0 1 "
          "7\n",
          "0 init x\n1 init x\n0 compute 5e8\n0 Isend 1 123\n1 Irecv 0 123 # note\n0 wait\n1 waitAll\n1 wait\n",
          "0 compute 5e8\n0 send 1 123 0\n1 recv 0 123 0\n",
          "\xEF\xBB\xBF# two ranks\r\n\r\n 0\tCOMPUTE  5e8 \r\n1 Recv -333 -444 984 6\r\n0 Ssend 1 7 984 6"})
        EXPECT_DOUBLE_EQ(seconds(text), 0.501) << text;
    EXPECT_DOUBLE_EQ(seconds("0 send 1 123 0\n1 recv 0 123 0\n", "--cfg=smpi/replay-dialect:current"), 16e-6);
    EXPECT_TRUE(has(replay("0 sleep 2\n").err, "[n0:0:(1) 2.000000] [smpi_replay/INFO] Simulation time 2.000000\n"));
}

TEST_F(Replay, TypesDefaultOneByOne)
{
    const std::string naive = "--cfg=smpi/coll-selector:default";
    for (const char *text :
         {"0 gather 984 984\n1 gather 984 984\n", "0 gather 123 984 0 0\n1 gather 123 984 0 0\n",
          "0 gatherv 0 0 984 0 6\n1 gatherv 246 0 0 0 1\n", "0 scatterv 0 123 0 0 0\n1 scatterv 0 0 984\n",
          "0 alltoallv 123 0 123 0 0 0 0\n1 alltoallv 0 0 0 984 984 0 0\n"})
        EXPECT_NEAR(seconds(text, naive), 0.001, 17e-6) << text;
}

TEST_F(Replay, ListsNameFilesBesideThemselves)
{
    succeed("mkdir -p far/t_files; echo '0 send 1 0 984 6' >far/t_files/a; echo '1 recv 0 0 984 6' | gzip >far/b.gz\n"
            "printf 'moved/t_files/a\\r\\n\\r\\nb.gz' >far/list; (cat far/t_files/a; zcat far/b.gz) | zstd >both.zst; "
            "echo both.zst >one");
    for (const std::string name : {"far/list", "one", "both.zst"})
        EXPECT_DOUBLE_EQ(secondsOf(run(start + "-replay " + name)), 0.001);
    EXPECT_TRUE(
        failsWith(run("head -c 30 both.zst >cut.zst; smpirun -replay cut.zst"), 2, "cut.zst: cannot read the trace"));
}

TEST_F(Replay, JobsInterfereWhereTheyShareLinks)
{
    write("job", "0 send 1 0 999984 6\n1 recv 0 0 999984 6\n");
    EXPECT_DOUBLE_EQ(secondsOf(run(start + "-replay job : -replay job")), 1);
    // The second joins when half is left: each then has half of the links for 1 s.
    const Result shared = run(start + "-host n0,n1 -replay job : -host n0,n1 -start 0.5 -replay job");
    EXPECT_TRUE(has(shared.err, "job ran from 0.000000000 s to 1.500000000 s"));
    EXPECT_TRUE(has(shared.err, "job ran from 0.500000000 s to 2.000000000 s"));
}

TEST_F(Replay, BadTracesAreNamed)
{
    const std::tuple<const char *, int, const char *> faults[] = {
        {"0 init\n0 sned 1 0 5 0\n", 2, "trace:2: unknown action 'sned'"},
        {"0 init\n\n1 send 0 0 five 0\n", 2, "trace:3: expected a number, not 'five'"},
        {"0 bcast 5 2\n1 init\n", 2, "trace:1: argument 2 cannot be 2: expected 'bcast COUNT [ROOT [TYPE]]'"},
        {"0 gatherv 1 1\n1 init\n", 2, "trace:1: the line ends too soon"},
        {"0 send 1 0 9 6\n1 recv 0 0 8 6\n", 2, "trace:2: rank 1: "},
        {"0 recv 1 4 8 6\n1 send 0 5 8 6\n", 3,
         "trace:1: note: rank 0 waits in MPI_Recv_c for a message from rank 1 (tag 4)"},
        {"# version: rankfold 1\n0 init\n", 2, "trace: the trace of rank 0 is cut short"},
        {"# version: rankfold 2\n0 init\n", 2, "this Rankfold reads up to 1"},
        {"absent.txt\n", 2, "trace:1: there is no trace file 'absent.txt'"},
        {"", 2, "the trace has no action"},
    };
    for (const auto &[text, status, message] : faults)
        EXPECT_TRUE(failsWith(replay(text), status, message));
    EXPECT_TRUE(failsWith(replay("0 init\n", "-np 3"), 2, "the trace has 1 ranks, and -np asks for 3"));
}

// It is kept as it was first written, since every later release must read it.
TEST_F(Replay, AStoredTraceOfVersion1)
{
    EXPECT_NEAR(secondsOf(run(start + "-replay $P/../trace/version1.txt")), 0.000525234, 1e-8);
}

TEST_F(Replay, SurvivesMutatedTraces)
{
    const std::string ours = succeed("cat $P/../trace/version1.txt");
    const std::string theirs =
        "0 init\n1 init\n0 isend 1 7 5 1\n1 irecv -333 -444 5 1\n1 test -333 1 -444\n0 waitAny 1\n1 waitall\n"
        "0 allgatherv 3 3 4 1 1\n1 allgatherv 4 3 4 1 1\n0 ireducescatter 3 4 0 1\n1 reducescatter 3 4 0 1\n"
        "0 wait 0 0 -779\n0 alltoallv 10 5 5 10 5 5 1 1\n1 alltoallv 10 5 5 10 5 5 1 1\n";
    const char *const pieces[] = {"",    "-1",    "0",    "1",   "2",  "59", "4096", "4097",
                                  "257", "1e300", "-555", "0.5", "\n", "#",  "x",    "99999"};
    std::mt19937 random(7);
    int refused = 0;
    for (int trial = 0; trial < 300; trial++) {
        std::string text = trial % 2 ? ours : theirs;
        for (unsigned changes = 1 + random() % 2; changes; changes--) {
            const size_t at = text.find(' ', random() % text.size());
            if (at != std::string::npos)
                text.replace(at + 1, text.find_first_of(" \n", at + 1) - at - 1, pieces[random() % std::size(pieces)]);
        }
        const Result result = replay(text);
        ASSERT_TRUE(result.status == 0 || result.status == 2 || result.status == 3) << text << result.err;
        refused += result.status != 0;
    }
    EXPECT_GT(refused, 50);
}

class Recording : public Replay, public testing::WithParamInterface<const char *>
{
};

TEST_P(Recording, ReplaysToTheLiveTime)
{
    std::istringstream words(GetParam());
    std::string program;
    words >> program;
    build(program);
    for (std::string each; words >> each;) {
        const std::string live = " -np 6 -trace-ti -trace-file t ./" + program + " ";
        const double recorded = secondsOf(run(std::string("timeout 60 smpirun -ppn 2")
                                                  .append(live)
                                                  .append(each)
                                                  .append(program == "collectives" ? " '' 3 300" : "")));
        EXPECT_NEAR(secondsOf(run("smpirun -ppn 2 -replay t")), recorded, recorded * 1e-4 + 2e-9) << each;
    }
}

INSTANTIATE_TEST_SUITE_P(
    Trace, Recording,
    testing::Values(
        "point_to_point every_mode sender_reuses_its_buffer matching probes any_and_some",
        "point_to_point persistent_and_partitioned generalised from_another_thread",
        "communicators groups many_at_once intercommunicators attributes error_handlers topologies sessions",
        "windows fences post_and_start locks_and_atomics dynamic", "collectives oracle",
        "files random_views pointers representations folded interleaved"),
    [](const auto &info) { return std::to_string(info.index); });

TEST_F(Replay, ARecordingIsWholeOrAbsent)
{
    build("process");
    EXPECT_TRUE(failsWith(run("smpirun -np 3 -trace-ti ./process failure exit"), 5, "rank 1 exited"));
    EXPECT_TRUE(failsWith(run("smpirun -trace-ti -trace-file absent/t ./process hosts"), 2, "cannot write the trace"));
    EXPECT_EQ(succeed("ls"), "p.xml\nprocess\n");
}

TEST_F(Replay, ManyRanksFewDescriptorsAndCompression)
{
    build("process");
    for (const std::string flags : {"t", "t.gz --cfg=tracing/smpi/format/ti-one-file:yes", "t.zst"}) {
        const double live =
            secondsOf(run("ulimit -n 40; smpirun -np 500 -trace-ti -trace-file " + flags + " ./process wildcards"));
        EXPECT_NEAR(secondsOf(run("ulimit -n 40; smpirun -replay " + flags)), live, 2e-9);
    }
    EXPECT_EQ(succeed("zcat t.gz_files/* | grep -c '^0 recv [0-9]'"), "499\n");
}

// Far more than a rank keeps in memory, with a wildcard that is matched long after its line has left.
TEST_F(Replay, LongTracesPassThroughTheSpool)
{
    write("long.c",
          "#include <mpi.h>\nint main(void)\n{\n    int rank, value;\n    MPI_Request request;\n    MPI_Init(0, 0);\n"
          "    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
          "    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);\n"
          "    for (int i = 0; i < 40000; i++)\n        MPI_Bcast(&i, 1, MPI_INT, i % 2, MPI_COMM_WORLD);\n"
          "    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 77, MPI_COMM_WORLD);\n"
          "    MPI_Wait(&request, MPI_STATUS_IGNORE);\n    return MPI_Finalize();\n}\n");
    const double live = secondsOf(run("smpicc long.c && smpirun -np 2 -trace-ti ./a.out"));
    EXPECT_NEAR(secondsOf(run("smpirun -replay smpi_simgrid.txt")), live, live * 1e-6);
    EXPECT_EQ(succeed("awk '$2 == \"irecv\" { print $3, $4 }' smpi_simgrid.txt_files/*"), "1 77\n0 77\n");
}
