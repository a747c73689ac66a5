// smpireport, and the sweeps of examples/sweep.
#include "support/workspace.h"

#include <algorithm>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <vector>

using Row = std::vector<std::string>;

class Study : public Workspace
{
  protected:
    const std::string sweep = SOURCE_DIR "/examples/sweep";

    // `words` and `more` are JSON.
    void summary(const std::string &name, int ranks, double seconds, const std::string &words = R"("./app")",
                 const std::string &more = "") const
    {
        std::ostringstream text;
        text << R"({"format": "rankfold-summary", "version": 1, "outcome": "passed", "compute": "none", "ranks": )"
             << ranks << R"(, "simulated_seconds": )" << seconds << R"(, "command": ["smpirun", "--json", ")" << name
             << "\", " << words << "]" << more << "}";
        write(name + ".json", text.str());
    }

    // The CSV's rows below the headings, where no cell is quoted.
    std::vector<Row> rowsOf(const std::string &command) const
    {
        std::istringstream lines(succeed(command));
        std::vector<Row> rows;
        std::string line;
        for (std::getline(lines, line); std::getline(lines, line);) {
            std::istringstream cells(line + ",");
            rows.emplace_back();
            for (std::string cell; std::getline(cells, cell, ',');)
                rows.back().push_back(cell);
        }
        return rows;
    }

    std::string csv(const std::string &arguments = "*.json") const
    {
        return succeed("smpireport --csv /dev/stdout " + arguments);
    }

    void buildHeat() const
    {
        succeed("smpicc -g " SOURCE_DIR "/examples/heat.c -o heat");
    }
};

TEST_F(Study, GivesRatiosAgainstTheSmallestRun)
{
    summary("a", 16, 2, R"("./app")",
            R"(, "mean_compute_seconds": 1, "mean_transfer_seconds": 0.75, "mean_wait_seconds": 0.25)");
    summary("b", 2, 8);
    EXPECT_EQ(succeed("smpireport a.json b.json"),
              "app on the built-in cluster\n"
              "  ranks     time (s)  speed-up  efficiency  compute (s)  transfer (s)     wait (s)\n"
              "      2  8.000000000      1.00      100.0%            -             -            -\n"
              "     16  2.000000000      4.00       50.0%  1.000000000   0.750000000  0.250000000\n");
    summary("a", 16, 10);
    EXPECT_TRUE(has(csv("--weak *.json"), ",16,10,6.4,0.8,")); // 8 s / 10 s, on 8 times the ranks
}

TEST_F(Study, AgreesWithPlainMediansInEverySeries)
{
    std::mt19937 random(1);
    std::map<Row, std::map<int, std::vector<double>>> runs;
    for (int i = 0; i < 300; i++) {
        std::string program = "app" + std::to_string(random() % 3), platform = "p" + std::to_string(random() % 3);
        int ranks = 3 << random() % 6, seconds = 1 + static_cast<int>(random() % 1000);
        summary(std::to_string(i), ranks, seconds, '"' + program + '"', R"(, "platform": ")" + platform + '"');
        runs[{program, platform}][ranks].push_back(seconds);
    }
    std::vector<Row> rows = rowsOf("smpireport --csv /dev/stdout --html page *.json");
    size_t next = 0;
    for (auto &[name, points] : runs) {
        double first = 0;
        for (auto &[ranks, times] : points) {
            std::ranges::sort(times);
            double median = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
            first = first > 0 ? first : median;
            const Row &row = rows.at(next++);
            EXPECT_EQ(Row(row.begin(), row.begin() + 3), (Row{name[0], name[1], std::to_string(ranks)}));
            EXPECT_EQ(std::stod(row[3]), median);
            EXPECT_NEAR(std::stod(row[4]), first / median, 1e-8);
            EXPECT_NEAR(std::stod(row[5]), first / median * points.begin()->first / ranks, 1e-8);
            EXPECT_EQ(std::stoul(row[9]), times.size());
            EXPECT_EQ(std::stod(row[10]), times.front());
            EXPECT_EQ(std::stod(row[11]), times.back());
        }
    }
    EXPECT_EQ(next, rows.size());
    EXPECT_EQ(succeed("grep -c '<svg' page"), "4\n"); // nine series need two pairs of plots
}

TEST_F(Study, SplitsByArgumentsOnlyWhereTheyMeetAtOnePoint)
{
    summary("a", 1, 8, R"("./app", "small")");
    summary("b", 2, 4, R"("./app", "large")");
    EXPECT_TRUE(has(csv(), "app,the built-in cluster,2,4,2,1,"));
    summary("c", 2, 5, R"("--seed", "3", "./app", "small")");
    summary("d", 2, 6, R"("--cfg=smpi/bcast:flattree", "./app", "small")");
    std::string text = csv();
    EXPECT_TRUE(has(text, "\napp large,the built-in cluster,2,4,1,1,"));
    EXPECT_TRUE(has(text, "\napp small,the built-in cluster,2,5,1.6,0.8,"));
    EXPECT_TRUE(has(text, "flattree app small,the built-in cluster,2,6,1,1,"));
}

TEST_F(Study, FindsTheProgramBehindEveryFlagOfSmpirun)
{
    std::istringstream help(succeed("smpirun --help"));
    const std::regex shape("^  ((?:-[A-Za-z-]+ )+)((?:[A-Z][^ ]* )*)"), word("[^ ]+");
    int count = 0;
    for (std::string line; std::getline(help, line);) {
        std::smatch match;
        if (!std::regex_search(line, match, shape) ||
            std::regex_search(line, std::regex("^  -(help|list|version|describe|replay)")))
            continue;
        std::istringstream names(match[1]);
        for (std::string name; names >> name; count++) {
            summary("a", 1, 1, '"' + name + "\", " + std::regex_replace(match.str(2), word, "\"$&\",") + "\"app\"");
            summary("b", 2, 1, R"("app")");
            EXPECT_TRUE(has(csv(), ",2,1,1,0.5,") || name == "-platform") << name;
        }
    }
    EXPECT_GT(count, 30);
}

TEST_F(Study, ListsFailuresAndWarnsOfWhatSpoilsRatios)
{
    summary("a", 2, 8);
    summary("b", 4, 4);
    summary("c", 1, 1);
    succeed("sed -i s/passed/deadlock/ c.json; sed -i s/none/counted/ b.json; ! smpirun -np 8 --json d.json ./missing");
    Result result = run("smpireport *.json");
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(has(result.out, "4.000000000      2.00      100.0%"));
    EXPECT_TRUE(has(result.out, "1  deadlock   c.json\n      8  bad-input  d.json\n"));
    EXPECT_TRUE(has(result.err, "warning: the compute modes are mixed: 'a.json' has --compute=none, and 'b.json'"));
    EXPECT_TRUE(has(run("smpireport --compare a.json c.json").err, "a run that failed has no times"));
    summary("e", 1, 0);
    EXPECT_TRUE(has(run("smpireport a.json e.json").err, "takes no time"));
    EXPECT_TRUE(has(csv("a.json e.json"), ",2,8,,,"));
}

TEST_F(Study, ComparesSitesPerRank)
{
    auto call = [](const std::string &name, int line, int seconds) {
        return R"({"function": "f", "file": "f.c", "compute_seconds": 0, "call": ")" + name + R"(", "line": )" +
               std::to_string(line) + R"(, "seconds": )" + std::to_string(seconds) + "}";
    };
    summary("a", 2, 10, R"("app")", R"(, "calls": [)" + call("MPI_Send", 1, 2) + "," + call("MPI_Recv", 2, 12) + "]");
    summary("b", 2, 8, R"("app")", R"(, "calls": [)" + call("MPI_Send", 5, 4) + "," + call("MPI_Wait", 6, 6) + "]");
    EXPECT_EQ(csv(), "what,before_seconds,after_seconds,change_seconds,relative_change,place\n"
                     "time,10,8,-2,-0.2,\ncompute,,,,,\ntransfer,,,,,\nwait,,,,,\n"
                     "MPI_Recv in f (gone),6,0,-6,-1,f.c:2\nMPI_Wait in f (new),0,3,3,,f.c:6\n"
                     "MPI_Send in f,1,2,1,1,f.c:5\n");
    EXPECT_TRUE(has(succeed("smpireport a.json a.json"), "No call site changed"));
    summary("c", 8, 5, R"("app")", R"(, "calls": [)" + call("MPI_Send", 1, 4) + "]");
    EXPECT_TRUE(has(csv("--compare a.json c.json"), "MPI_Send in f,1,0.5,-0.5,-0.5,"));
}

TEST_F(Study, KeepsTextAsText)
{
    for (int ranks : {1, 2})
        summary(std::to_string(ranks), ranks, 1, R"("=1+1", "<b>\"a\",\n\u001b&")", R"(, "platform": " @p")");
    std::string table = succeed("smpireport --csv csv --html page 1.json 2.json"), page = succeed("cat page");
    EXPECT_EQ(table.find('\033'), std::string::npos);
    EXPECT_TRUE(has(succeed("cat csv"), "\n\"'=1+1 <b>\"\"a\"\",  &\",' @p,1,"));
    EXPECT_TRUE(has(page, "&lt;b&gt;"));
    for (const char *part : {"<b>", "<script", "src=", "href=", "url("})
        EXPECT_EQ(page.find(part), std::string::npos) << part;
}

TEST_F(Study, RefusesBadInputAndLosesNothing)
{
    summary("a", 1, 1);
    summary("negative", 2, -1);
    summary("part", 2, 1, R"("app")", R"(, "mean_wait_seconds": "long")");
    write("cut.json", "{\n\"format\":");
    write("old", "kept");
    succeed("cp a.json plain");
    const std::pair<const char *, const char *> cases[] = {
        {"", "name the summaries"},
        {"--wek a.json", "--wek"},
        {"--compare a.json", "takes two summaries, not 1"},
        {"--csv old a.json gone.json", "gone.json: cannot read"},
        {"--csv old a.json cut.json", "cut.json:2: bad JSON"},
        {"negative.json", "\"simulated_seconds\" is not a number from 0 up"},
        {"part.json", "\"mean_wait_seconds\" is not a number"},
        {"--csv a.json plain", "named like a summary"},
        {"--html ./plain plain", "would replace the summary"},
        {"--csv old --html old a.json", "the same file"},
        {"--csv old --html no/page a.json", "cannot write 'no/page'"},
    };
    for (auto [arguments, message] : cases)
        EXPECT_TRUE(failsWith(run(std::string("smpireport ") + arguments), 2, message));
    EXPECT_EQ(succeed("cmp a.json plain && cat old"), "kept");
    EXPECT_TRUE(failsWith(run("smpireport a.json >/dev/full"), 1, "cannot write"));
}

TEST_F(Study, SweepsUnderGnuParallelAndAsASlurmArray)
{
    buildHeat();
    const std::string words = " --compute=none ./heat 'a b' {} ::: '$HOME'";
    const std::string parallel = "HOME=$PWD PARALLEL='--jobs 2' RANKS='8 2 4' " + sweep + "/parallel.sh";
    EXPECT_TRUE(has(succeed("RESULTS='my runs' " + parallel + words), "heat a b {} ::: $HOME on the built-in cluster"));
    std::vector<Row> rows = rowsOf("cat 'my runs/study.csv'");
    ASSERT_EQ(rows.size(), 3U);
    for (int i = 0; i < 3; i++) {
        EXPECT_EQ(rows[i][2], std::to_string(2 << i));
        EXPECT_GT(std::stod(rows[i][7]), 0); // transfer
    }
    EXPECT_TRUE(has(succeed("cat 'my runs/4.log'"), "4 ranks, 100 steps"));
    EXPECT_TRUE(has(succeed("cat 'my runs/study.html'"), "Efficiency"));

    succeed("cp " + sweep + "/slurm.sh spooled");
    const std::string task = " RANKS='8 2 4' SWEEP=" + sweep + " ./spooled" + words;
    for (int i = 0; i < 3; i++)
        succeed("SLURM_ARRAY_TASK_ID=" + std::to_string(i) + task);
    EXPECT_EQ(csv("results/*.json"), succeed("cat 'my runs/study.csv'"));
    EXPECT_TRUE(failsWith(run("SLURM_ARRAY_TASK_ID=3" + task), 1, "no number for task 3"));

    Result failed = run("WEAK=1 " + parallel + " --max-time 1us" + words);
    EXPECT_TRUE(has(succeed("cat results/study.html"), "Weak scaling"));
    EXPECT_TRUE(failsWith(failed, 3, "Not every run passed"));
    EXPECT_TRUE(has(failed.out, "8  max-time  results/8.json"));
}
