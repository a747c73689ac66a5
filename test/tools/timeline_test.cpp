// --timeline is read with Python's parser, and -trace with pj_dump.
#include "support/workspace.h"

namespace
{

class Timeline : public Workspace
{
  public:
    Timeline()
    {
        build("timeline", "-g");
        write("p.xml", platformOf("<zone id='z' routing='Full'><host id='a' speed='1Gf'/><host id='b' speed='1Gf'/>"
                                  "<link id='l' bandwidth='125MBps' latency='50us'/>"
                                  "<route src='a' dst='b'><link_ctn id='l'/></route></zone>"));
    }

    // Runs Python on the events of t.json.
    std::string inspect(const std::string &code) const
    {
        write("inspect_events.py", "import json\nevents = json.load(open('t.json', encoding='utf-8'))['traceEvents']\n"
                                   "def of(phase): return [e for e in events if e['ph'] == phase]\n" +
                                       code);
        return succeed("python3 inspect_events.py");
    }

    std::string dump(const std::string &file = "smpi_simgrid.trace") const
    {
        return succeed("pj_dump " + file);
    }
};

const std::string onTwo = "smpirun -np 2 -platform p.xml" + noCompute;

TEST_F(Timeline, EventsAgreeWithTheProgramsClock)
{
    const std::string command = "smpirun -np 6 -ppn 2 --cfg=smpi/wtime:0" + noCompute;
    succeed(command + "./timeline mix >plain && " + command + "--timeline t.json -trace ./timeline mix >out");
    succeed("cmp plain out");
    EXPECT_EQ(inspect(R"(
names = {e['tid']: e['args']['name'] for e in of('M') if e['name'] == 'thread_name'}
for tid, name in names.items():
    own = [e for e in of('X') if e['tid'] == tid]
    assert own[0]['ts'] == 0 and all(abs(a['ts'] + a['dur'] - b['ts']) < 1e-6 for a, b in zip(own, own[1:]))
    calls = [e for e in own if e['cat'] == 'mpi'][1:-1]
    lines = [line.split() for line in open('out') if line.split()[0] == name.split()[1]]
    assert len(calls) == len(lines) == 400
    for e, (_, call, start, end, line) in zip(calls, lines):
        assert e['name'] == call and e['args']['place'].endswith('timeline.c:' + line), e
        assert abs(e['ts'] - float(start) * 1e6) < 1e-3 and abs(e['ts'] + e['dur'] - float(end) * 1e6) < 1e-3, e
starts = {e['id']: e for e in of('s')}
sends = {(e['tid'], e['ts'], e['args']['bytes']) for e in of('X') if e['name'] == 'MPI_Isend'}
ends = {(e['tid'], round(e['ts'] + e['dur'], 3)) for e in of('X') if e['name'] == 'MPI_Recv'}
assert all((e['tid'], e['ts'], e['args']['bytes']) in sends for e in of('s'))
assert all((e['tid'], e['ts']) in ends and e['ts'] > starts[e['id']]['ts'] for e in of('f'))
print(len(names), len({e['pid'] for e in events}), len(starts), len(of('f')))
)"),
              "6 3 600 600\n");
    EXPECT_EQ(succeed("pj_dump smpi_simgrid.trace >dump && grep -c ^Link dump && grep -c PMPI_Wait dump"),
              "600\n600\n");
}

// The lines are those that pj_dump prints for SimGrid 3.32.
TEST_F(Timeline, PajeHasSimGridsStatesAndLinks)
{
    succeed(onTwo + "-trace ./timeline pair");
    const std::string text = dump();
    for (const char *line : {"Link, 0, MPI_LINK, 0.000000, 0.000622, 0.000622, PTP, rank-0, rank-1, 1_2_7_1",
                             "Link, 0, MPI_LINK, 0.002000, 0.006154, 0.004154, PTP, rank-0, rank-1, 1_2_8_2",
                             "Container, 0, MPI, 0, 0.006154, 0.006154, rank-0",
                             "State, rank-1, MPI_STATE, 0.000000, 0.000000, 0.000000, 0.000000, PMPI_Init",
                             "State, rank-1, MPI_STATE, 0.000500, 0.000622, 0.000122, 0.000000, PMPI_Recv",
                             "State, rank-1, MPI_STATE, 0.006154, 0.006255, 0.000101, 0.000000, PMPI_Bcast"})
        EXPECT_TRUE(has(text, line));
    EXPECT_FALSE(has(text, "computing"));
    EXPECT_EQ(succeed("grep -c PTP smpi_simgrid.trace"), "4\n");
    EXPECT_EQ(succeed("pj_dump smpi_simgrid.trace | grep -c ^State"), "10\n");
    succeed(onTwo + "-trace ./timeline put");
    EXPECT_EQ(succeed("pj_dump smpi_simgrid.trace | grep -c ^Link"), "2\n");
}

TEST_F(Timeline, PajeOptions)
{
    write("note", "\xef\xbb\xbfone\r\n%two");
    succeed(onTwo + "-trace -trace-file t -trace-grouped -trace-comment 'a\nb' -trace-comment-file note "
                    "--cfg=tracing/smpi/computing:yes,tracing/smpi/internals:yes,tracing/smpi/display-sizes:yes "
                    "--cfg=tracing/precision:9 ./timeline pair");
    EXPECT_TRUE(has(succeed("cat t"), "\n# a\n# b\n# one\n# %two\n%EventDef"));
    EXPECT_TRUE(has(succeed("cat t"), "15 0.002000000 3 0 PTP 1 1_2_8_2 400000\n"));
    EXPECT_TRUE(has(dump("t"), "Container, b, MPI, 0, "));
    EXPECT_EQ(succeed("pj_dump t | grep -c 'rank-0.* 0.002000, .*computing'; pj_dump t | grep -c ^Link"), "1\n3\n");
    succeed(onTwo + "--cfg=tracing/smpi/format:Paje,tracing/basic:yes,tracing/disable-destroy:yes ./timeline pair");
    EXPECT_TRUE(has(succeed("cat smpi_simgrid.trace"), "DestContainer string"));
    EXPECT_FALSE(has(succeed("cat smpi_simgrid.trace"), "\n7 "));
    EXPECT_TRUE(has(dump("-n smpi_simgrid.trace"), "Container, 0, MPI, 0, 0.006255, 0.006255, rank-0"));
}

TEST_F(Timeline, PajeShowsTheLoadOfHostsAndLinks)
{
    const auto variables = [&](const std::string &flags) {
        succeed(onTwo + "-trace --cfg=tracing/precision:12 " + flags + " ./timeline pair");
        return succeed("pj_dump -l 12 smpi_simgrid.trace | awk -F', ' '$1 == \"Variable\" { print $2, $3 }' | sort -u");
    };
    const auto integral = [&](const std::string &variable) {
        return std::stod(succeed("pj_dump -l 12 smpi_simgrid.trace | awk -F', ' '$3 == \"" + variable +
                                 "\" { sum += $6 * $7 } END { printf \"%f\", sum }'"));
    };
    EXPECT_EQ(variables("--cfg=tracing/platform:yes"),
              "a core_count\na speed\nb core_count\nb speed\nl bandwidth\nl latency\n");
    EXPECT_EQ(variables("-trace-resource --cfg=tracing/disable_power:yes"),
              "l bandwidth\nl bandwidth_used\nl latency\n");
    EXPECT_EQ(variables("-trace-resource --cfg=tracing/disable_link:yes,tracing/smpi/group:yes"),
              "a core_count\na speed\na speed_used\nb core_count\nb speed\n");
    variables("-trace-resource");
    EXPECT_TRUE(has(dump(), ", 0.000050\n"));
    EXPECT_NEAR(integral("bandwidth_used"), 1000 + 400000 + 40, 1);
    EXPECT_NEAR(integral("speed_used"), 1e6, 1);
}

TEST_F(Timeline, TellsSleepFromComputation)
{
    succeed(onTwo + "-trace --cfg=tracing/smpi/computing:yes,tracing/smpi/sleeping:yes ./timeline pair");
    EXPECT_TRUE(has(dump(), "rank-0, MPI_STATE, 0.000000, 0.001000, 0.001000, 0.000000, sleeping"));
    EXPECT_TRUE(has(dump(), "rank-0, MPI_STATE, 0.001000, 0.002000, 0.001000, 0.000000, computing"));
}

TEST_F(Timeline, ShowsARunThatFailed)
{
    for (const auto &[how, status] : {std::pair{"deadlock", 3}, {"abort", 9}, {"crash", 139}}) {
        succeed("rm -f t.json smpi_simgrid.trace");
        EXPECT_EQ(run("ASAN_OPTIONS=handle_segv=0 " + onTwo + "--timeline t.json -trace ./timeline " + how).status,
                  status);
        EXPECT_TRUE(has(dump(), "rank-0, MPI_STATE, 0.006154, 0.006255, 0.000101, 0.000000, PMPI_Probe")) << how;
        EXPECT_EQ(inspect("print(len(of('s')), len(of('f')), [e['name'] for e in of('X') if e['tid'] == 1][-1])"),
                  "2 2 MPI_Probe\n");
    }
}

TEST_F(Timeline, ShowsAReplay)
{
    const std::string print = "print([(e['tid'], e['ts']) for e in of('s') + of('f')])";
    succeed(onTwo + "--cfg=tracing:yes --timeline t.json ./timeline pair && test ! -e smpi_simgrid.trace");
    const std::string live = inspect(print);
    succeed("rm t.json && " + onTwo + "-trace --timeline t.json -replay smpi_simgrid.txt");
    EXPECT_EQ(inspect(print), live);
    EXPECT_TRUE(has(dump(), "0.002000, 0.006154, 0.004154, PTP"));
    EXPECT_EQ(inspect("print(all(e['args']['line'] for e in of('X') if e['name'] == 'MPI_Send'))"), "True\n");
}

TEST_F(Timeline, NamesStayText)
{
    write("odd.c", "#include <mpi.h>\n#line 1 \"q\\\"\\001\\377.c\"\n"
                   "int main(void) { MPI_Init(0, 0); MPI_Finalize(); return 0; }\n");
    write("odd.xml", platformOf("<zone id='z' routing='Full'><host id='a&quot;\\&#10;#é' speed='1Gf'/></zone>"));
    succeed("smpicc -g odd.c && smpirun -platform odd.xml --timeline t.json -trace -trace-grouped ./a.out '\n\xff'");
    EXPECT_EQ(inspect("print(ascii(of('M')[0]['args']['name']))"), "'a\"\\\\\\n#\\xe9'\n");
    EXPECT_TRUE(has(inspect("print(ascii(of('X')))"), "q\"\\x01\\ufffd.c:1"));
    EXPECT_TRUE(has(dump(), "Container, a'\\ #é, MPI"));
}

TEST_F(Timeline, BadInputLosesNothing)
{
    write("t.json", "earlier");
    for (const auto &[flags, message] : {std::pair{"--timeline absent/t", "cannot write 'absent/t'"},
                                         {"--timeline=", "is empty"},
                                         {"--timeline p.xml", "would replace 'p.xml'"},
                                         {"--timeline t.json -trace -trace-file t.json", "would replace"},
                                         {"--timeline t.json --explore 2", "--seed"},
                                         {"--timeline t.json -hostfile absent", "no timeline was written"},
                                         {"-trace -trace-comment-file absent", "comment file 'absent'"},
                                         {"-trace --cfg=tracing/precision:21", "at most 20"}})
        EXPECT_TRUE(failsWith(run(onTwo + flags + " ./timeline pair"), 2, message)) << flags;
    EXPECT_TRUE(failsWith(run("trap '' XFSZ; ulimit -f 100; " + onTwo + "--timeline t.json ./timeline mix >/dev/null"),
                          1, "cannot write 't.json'"));
    EXPECT_EQ(succeed("cat t.json*"), "earlier");
}

} // namespace
