// smpirun's gates and reports. Python's parsers are the judges of the JSON and the XML.
#include "support/workspace.h"

#include <cstdlib>
#include <random>

class Gates : public Workspace
{
  protected:
    const std::string smpirun = "smpirun -np 2 --compute=none ";

    void SetUp() override
    {
        build("gated");
    }

    // Prints a Python expression, in which `s` is the summary.
    std::string summary(const std::string &expression, const std::string &file = "s.json") const
    {
        write("ask.py", "import json, sys\ns = json.load(open(sys.argv[1]))\nprint(" + expression + ", end='')");
        return succeed("python3 -S ask.py " + file);
    }

    // Each test case with what it holds, and then the text of the failure.
    std::string junit() const
    {
        write("cases.py", R"(import xml.etree.ElementTree as xml
(suite,) = xml.parse('j.xml').getroot()
for key, tag in ('tests', 'testcase'), ('failures', 'failure'), ('skipped', 'skipped'):
    assert int(suite.get(key)) == len(list(suite.iter(tag)))
print(*[':'.join([case.get('name')] + [part.tag for part in case]) for case in suite])
print(*[failure.text for failure in suite.iter('failure')], end=''))");
        return succeed("python3 -S cases.py");
    }

    // A stand-in for a program, which may write records of its own to the descriptor $R.
    void script(const std::string &body) const
    {
        write("script", "#!/bin/bash\nR=$RANKFOLD_RESULTS\n" + body + "\n");
        succeed("chmod +x script");
    }

    const std::string awaitPid = "while [ ! -e pid ]; do sleep 0.01; done; ";
    const std::string awaitDeath = "timeout 10 sh -c 'while grep -qs \"^State:.[^Z]\" /proc/$(cat pid)/status; do "
                                   "sleep 0.01; done'";
};

TEST_F(Gates, SummarizeARunThatPasses)
{
    const Result result = run(smpirun + "--json s.json --junit j.xml --timeout 1m ./gated send 1000");
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, run(smpirun + "./gated send 1000").err);
    EXPECT_EQ(summary("*[s[k] for k in 'format version outcome exit_status ranks compute check messages'.split()]"),
              "rankfold-summary 1 passed 0 2 none False []");
    EXPECT_TRUE(has(result.err, summary("'time %.9f s' % s['simulated_seconds']")));
    EXPECT_EQ(summary("s['command'][-3:], s['peak_memory_bytes'] > 1e6, s['real_seconds'] > 0"),
              "['./gated', 'send', '1000'] True True");
    EXPECT_EQ(summary("[(c['function'], c['count']) for c in s['calls'] if c['call'] == 'MPI_Barrier']"),
              "[('main', 4)]");
    EXPECT_EQ(summary("s['calls'] == sorted(s['calls'], key=lambda c: -c['seconds'])"), "True");
    EXPECT_EQ(junit(), "run timeout\n");
}

TEST_F(Gates, NameEachKindOfFailure)
{
    const struct {
        std::string command, outcome;
        int status;
    } cases[] = {{"./gated exit 3", "exit", 3},
                 {"./gated abort 7", "abort", 7},
                 {"./gated signal 11", "crash", 139},
                 {"./gated signal 9", "killed", 137},
                 {"./gated deadlock", "deadlock", 3},
                 {"./gated error", "mpi-error", 4},
                 {"./missing", "bad-input", 2},
                 {"-platform missing.xml ./gated", "bad-input", 2},
                 {"--baseline missing.json ./gated", "bad-input", 2}};
    for (const auto &[command, outcome, status] : cases) {
        if (IS_SANITIZED && outcome == "crash") // the sanitizer's handler takes it
            continue;
        EXPECT_EQ(run("rm -f s.json j.xml; " + smpirun + "--json s.json --junit j.xml " + command).status, status);
        EXPECT_EQ(summary("s['outcome'], s['exit_status']"), outcome + " " + std::to_string(status));
        const std::string cases = junit();
        EXPECT_TRUE(has(cases, "run:failure"));
        EXPECT_TRUE(has(cases, "error: " + summary("s['messages'][0]['text']")));
    }
}

TEST_F(Gates, BlameTheErrorThatGaveTheStatus)
{
    const std::string error =
        R"(error() { printf 'messages\0severity\0terror\0kind\0t%s\0text\0t%s\0\0' "$@" >&$R; }; )";
    script(error + "error leaks a; error bounds b; exit 5");
    run("smpirun --check --json s.json --junit j.xml ./script");
    EXPECT_EQ(summary("s['outcome']"), "leaks");
    EXPECT_TRUE(has(junit(), "run:skipped check:failure\n"));
    script(error + "error exit 'rank 0 exited with status 9'; error leaks a; exit 9");
    run("smpirun --check --json s.json ./script");
    EXPECT_EQ(summary("s['outcome']"), "exit");
}

TEST_F(Gates, DropARecordThatIsCutShort)
{
    script(R"(printf 'toys\0a\0i1\0\0toys\0a\0i2\0b\0tx\0\0' | head -c $1 >&$R)");
    succeed("for n in {0..27}; do smpirun --json $n.json ./script $n || exit; done");
    EXPECT_EQ(summary("''.join(str(len(json.load(open(f'{n}.json')).get('toys', []))) for n in range(28))", "0.json"),
              std::string(11, '0') + std::string(16, '1') + "2");
}

TEST_F(Gates, WriteValidFilesWhateverBytesNamesHold)
{
    std::mt19937 random(1);
    std::string name = "<&\"']]>%s\x01\xef\xbf\xbe\xed\xa0\x80";
    while (name.size() < 2000)
        name += static_cast<char>(1 + random() % 255);
    write("name", name + ".");
    EXPECT_EQ(run("smpirun --json s.json --junit j.xml \"./$(cat name)\"").status, 2);
    EXPECT_TRUE(has(junit(), "<&\"']]>%s\xef\xbf\xbd\xef\xbf\xbd"));
    EXPECT_TRUE(has(summary("s['command'][-1]"), "./<&\"']]>%s\x01"));
}

TEST_F(Gates, LeaveTheEnvironmentAsItWouldBe)
{
    const std::string rest = "-genv A b -x C=d ./gated environment | grep -v ^_= | sort";
    const std::string supervised = succeed(smpirun + "--json s.json " + rest);
    EXPECT_EQ(supervised, succeed(smpirun + rest));
    EXPECT_TRUE(has(supervised, "A=b\n"));
    succeed("smpirun --compute=none -wdir / ./gated : --json s.json -np 2 ./gated");
    EXPECT_EQ(summary("s['ranks']"), "3");
}

TEST_F(Gates, WriteToStreamsAndThroughLinks)
{
    EXPECT_TRUE(has(succeed("echo first; " + smpirun + "--json /dev/stdout ./gated"), "first\n{\n"));
    EXPECT_TRUE(has(succeed(smpirun + "--junit /dev/stdout ./gated | cat"), "</testsuites>"));
    EXPECT_TRUE(has(succeed("mkfifo f; cat f & " + smpirun + "--json f ./gated; wait; test -p f"), "passed"));
    succeed("ln -s s.json link; " + smpirun + "--json link ./gated; test -L link");
    EXPECT_EQ(summary("s['outcome']"), "passed");
    EXPECT_TRUE(failsWith(run(smpirun + "--json /dev/fd/3 ./gated 3>/dev/full"), 1, "No space left"));
}

TEST_F(Gates, RefuseBadFlagsBeforeTheRun)
{
    const std::pair<std::string, std::string> cases[] = {{"--json no/s.json", "cannot write 'no/s.json'"},
                                                         {"--junit .", "Is a directory"},
                                                         {"--json /dev/fd/8", "cannot write"},
                                                         {"--json a --junit ./a", "name the same file"},
                                                         {"--junit b --baseline b", "would replace the baseline"},
                                                         {"--baseline ''", "--baseline is empty"},
                                                         {"--tolerance 2%", "needs --baseline"},
                                                         {"--baseline b --tolerance 2", "such as 2%"},
                                                         {"--baseline b --tolerance -1%", "such as 2%"},
                                                         {"--explore 2 --baseline b", "cannot go with --baseline"},
                                                         {"--explore 2 --max-time 1", "cannot go with --max-time"}};
    for (const auto &[flags, message] : cases) {
        const Result result = run(smpirun + flags + " ./gated environment 8>&-");
        EXPECT_TRUE(failsWith(result, 2, message));
        EXPECT_EQ(result.out, "");
    }
}

TEST_F(Gates, TimeOutWhateverTheChildDoes)
{
    const std::string command = "ulimit -c 0; " + smpirun + "--timeout 300ms --json s.json --junit j.xml ";
    EXPECT_TRUE(failsWith(run(command + "./gated spin"), 124, "more than 0.3 s of real time"));
    EXPECT_EQ(summary("s['outcome']"), "timeout");
    EXPECT_TRUE(has(junit(), "run:skipped timeout:failure\n"));
    script("trap 'exit 0' XCPU; sleep 60 & echo $! >pid; wait");
    EXPECT_EQ(run(command + "./script").status, 124);
    succeed(awaitDeath);
    script("trap '' XCPU; exec sleep 600");
    EXPECT_EQ(run(command + "./script").status, 124);
}

TEST_F(Gates, PassSignalsOnAndDieOfThem)
{
    write("stop.py", R"(import os, signal, subprocess, sys, time
for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
    signal.signal(number, signal.SIG_DFL)
    run = subprocess.Popen(sys.argv[1:])
    while not os.path.exists('pid'):
        time.sleep(0.01)
    os.remove('pid')
    run.send_signal(number)
    print(run.wait(), end=' '))");
    EXPECT_EQ(succeed("python3 stop.py " + smpirun + "--json s.json ./gated spin"), "-15 -2 -1 ");
    EXPECT_EQ(summary("s['outcome'], s['exit_status'], s['ranks']"), "killed 129 2");
    succeed(smpirun + "--timeout 1m ./gated spin & " + awaitPid + "kill -9 $!; " + awaitDeath);
}

TEST_F(Gates, CompareWithABaseline)
{
    succeed(smpirun + "--json b.json ./gated sleep 100000");
    const std::string gated = smpirun + "--baseline b.json --json s.json --junit j.xml ";
    succeed(gated + "--tolerance 0 ./gated sleep 100000");
    succeed(gated + "./gated sleep 101900");
    succeed(gated + "--tolerance '2.5 %' ./gated sleep 102100");
    EXPECT_TRUE(failsWith(run(gated + "./gated sleep 50000"), 0, "faster than the baseline"));
    const Result slow = run(gated + "./gated sleep 102100");
    EXPECT_TRUE(failsWith(slow, 7, "above the baseline"));
    EXPECT_TRUE(
        has(slow.err, ": note: computation before MPI_Barrier in main grew from 0.100000000 s to 0.102100000 s"));
    EXPECT_EQ(summary("s['outcome']"), "baseline");
    EXPECT_TRUE(has(junit(), "run baseline:failure\n"));

    EXPECT_TRUE(failsWith(run(gated + "-np 3 ./gated"), 2, "it has 2 ranks, and this run has 3"));
    EXPECT_TRUE(failsWith(run(gated + "--compute=measured ./gated"), 2, "it has --compute=none"));
    EXPECT_TRUE(failsWith(run(gated + "--check ./gated"), 2, "only this run has --check"));
    EXPECT_TRUE(has(run("smpirun -np 2 --json m.json ./gated; smpirun -np 2 --baseline m.json ./gated").err, "noisy"));
}

TEST_F(Gates, SayWhichCallsGrewThoughLinesMoved)
{
    succeed(smpirun + "--json b.json ./gated send 1000; (echo; cat $P/gated.c) >moved.c; smpicc -g moved.c -o moved");
    const Result result = run(smpirun + "--baseline b.json ./moved send 1000000");
    EXPECT_TRUE(failsWith(result, 7, "moved.c:16: note: MPI_Ssend in exchange grew from"));
    EXPECT_TRUE(has(result.err, "moved.c:18: note: MPI_Recv in exchange grew from"));
    EXPECT_FALSE(has(result.err, "MPI_Init"));
}

TEST_F(Gates, RenewABaselineOnlyWithARunThatPasses)
{
    const std::string before = succeed(smpirun + "--json b.json ./gated sleep 1000; cat b.json");
    const std::string renew = smpirun + "--baseline b.json --json ./b.json ";
    EXPECT_TRUE(failsWith(run(renew + "./gated sleep 2000"), 7, "is not written"));
    EXPECT_EQ(run(renew + "--tolerance 5 ./gated").status, 2);
    EXPECT_EQ(succeed("cat b.json"), before);
    succeed(renew + "./gated sleep 500");
    EXPECT_EQ(summary("s['command'][-1]", "b.json"), "500");
}

TEST_F(Gates, ReadVersionOneAndRefuseBadBaselines)
{
    const auto with = [&](const std::string &edit, const std::string &arguments = "sleep 1000") {
        return run("sed '" + edit + "' " SOURCE_DIR "/test/tools/summary-1.json >b.json; " + smpirun +
                   "--baseline b.json ./gated " + arguments);
    };
    EXPECT_EQ(with("").status, 0);
    EXPECT_TRUE(failsWith(with("", "sleep 2000"), 7, "grew from 0.001000000 s to 0.002000000 s"));
    EXPECT_EQ(with(R"(1s/^/\xef\xbb\xbf/; s/$/\r/)").status, 0);
    EXPECT_TRUE(failsWith(with("3s/:/=/"), 2, "b.json:3: bad JSON"));
    EXPECT_TRUE(failsWith(with("s/\"version\": 1/\"version\": 2/"), 2, "has version 2"));
    EXPECT_TRUE(failsWith(with("s/passed/deadlock/"), 2, "failed (deadlock)"));
    EXPECT_TRUE(failsWith(with("/simulated_seconds/d"), 2, "\"simulated_seconds\" is not"));
    EXPECT_TRUE(failsWith(with("s/\"call\"/\"c\"/"), 2, "row 1 of \"calls\""));
    EXPECT_TRUE(failsWith(with("/format/d"), 2, "not a summary"));
    EXPECT_TRUE(failsWith(with("d"), 2, "empty"));
    EXPECT_TRUE(failsWith(run("smpirun --baseline /dev/zero ./gated"), 2, "at most 16 MiB"));
}

TEST_F(Gates, ExploreUntilASeedFails)
{
    const Result passed = run(smpirun + "--explore 3 --json s.json ./gated environment");
    EXPECT_EQ(passed.out + passed.err, "smpirun: 3 runs passed, with seeds 1 to 3\n");
    EXPECT_EQ(summary("s['explored_runs'], s['seed']"), "3 3");

    script(R"sh(seed=$(env | sort -V | sed -n 's/^RANKFOLD_OPTION_.*=smpi.seed://p' | tail -1)
echo "$seed $(head -1) $*"; echo "error $seed" >&2; [ $seed != 5 ] || exit 9)sh");
    write("input", "line\n");
    for (const std::string start : {"<input smpirun --explore 9 --seed=3", "yes line | smpirun -explore=9",
                                    "echo line | smpirun --cfg=smpi/explore:9,smpi/seed:2"}) {
        const Result result = run(start + " --json s.json --junit j.xml ./script \"it's \\$x\" '' --seed");
        EXPECT_TRUE(failsWith(result, 9, "error 5\nsmpirun: note: the run with seed 5 failed"));
        EXPECT_EQ(result.out, "5 line it's $x  --seed\n");
        EXPECT_FALSE(has(result.err, "error 4"));
        EXPECT_TRUE(has(junit(), "explore:failure"));
        const std::string repeat = summary("s['repeat']");
        EXPECT_TRUE(has(result.err, repeat + "\n"));
        EXPECT_EQ(run(repeat + " <input").out, result.out);
    }
    EXPECT_TRUE(failsWith(run("ulimit -c 0; " + smpirun + "--explore 5 --timeout 0.1 ./gated spin"), 124, "--seed 1 "));
}

TEST_F(Gates, ExploreReadsAPipeOnlyAsFarAsTheRunsDo)
{
    EXPECT_EQ(succeed("echo rest | (" + smpirun + "--explore 2 ./gated; cat)"), "rest\n");
    script("cksum >>sums");
    const std::string sum = succeed("seq 100000 | cksum");
    EXPECT_EQ(succeed("seq 100000 | smpirun --explore 3 ./script && cat sums"), sum + sum + sum);
}

// Runs the commands of examples/ci, but for those that install the package.
class Jobs : public Workspace
{
  protected:
    void copy(const std::string &name) const
    {
        succeed("cp " SOURCE_DIR "/examples/heat.c " SOURCE_DIR "/examples/ci/" + name + " .");
    }

    void slowDown() const
    {
        succeed("sed -i 's/STEPS = 100/STEPS = 110/' heat.c");
    }

    void runJob(const std::string &name) const
    {
        copy(name);
        succeed("sed -n 's/^#   //p' " + name + " | bash -e");
        const std::string job = "sed -nE 's/^ *(run:|-) (smpi)/\\2/p' " + name + " | bash -e";
        succeed(job);
        succeed("ls summary.json check.xml explore.xml time.xml");
        slowDown();
        EXPECT_TRUE(failsWith(run(job), 7, "MPI_Sendrecv in step grew"));
    }
};

TEST_F(Jobs, GitHub)
{
    runJob("github.yml");
}

TEST_F(Jobs, GitLab)
{
    runJob("gitlab.yml");
}

TEST_F(Jobs, CTest)
{
    copy("CMakeLists.txt");
    EXPECT_TRUE(has(succeed("sed -n 's/^#   //p' CMakeLists.txt | bash -e"), "100% tests passed out of 3"));
    slowDown();
    EXPECT_TRUE(has(run("cmake --build build && ctest --test-dir build").out, "heat-time (Failed)"));
}
