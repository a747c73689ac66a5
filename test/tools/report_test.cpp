// The page of --report, opened in Chromium and used by report_driver.js.
#include "support/workspace.h"

#include <map>
#include <unistd.h>
#include <vector>

class Report : public Workspace
{
  protected:
    const std::string smpirun = "smpirun --compute=none ";

    // What the driver saw in each NAME.html. They are frames of one page, since Chromium is slow to start.
    std::map<std::string, std::string> drive(const std::vector<std::string> &names) const
    {
        write("frame.py", R"py(import html, sys
driver = '<script>' + open(sys.argv[1]).read() + '</script>'
listener = '<script>const errors = []; onerror = text => errors.push(text);</script>'
print('<!DOCTYPE html><meta charset="utf-8"><xmp></xmp>')
for name in sys.argv[2:]:
    page = open(name + '.html').read().replace('<style>', listener + '<style>', 1)
    page += driver.replace('const log = []', f'const log = ["@{name}@"]')
    print(f'<iframe width="1200" height="800" srcdoc="{html.escape(page)}"></iframe>')
print('<script>onload = () => document.querySelectorAll("iframe").forEach(frame => frame.remove())</script>'))py");
        std::string command = "python3 -S -X utf8 frame.py $P/../tools/report_driver.js";
        for (const std::string &name : names)
            command += " " + name;
        const std::string dump =
            succeed(command + " > frames.html && chromium --headless --disable-gpu --disable-quic --no-first-run " +
                    "--disable-background-networking --disable-component-update --disable-sync " +
                    (geteuid() ? "" : "--no-sandbox ") + "--user-data-dir=$PWD/profile --dump-dom frames.html");
        std::map<std::string, std::string> seen;
        for (const std::string &name : names) {
            const size_t start = dump.find("@" + name + "@");
            seen[name] = start == std::string::npos ? "" : dump.substr(start, dump.find("@@", start) - start);
            EXPECT_TRUE(has(seen[name], "nonsense=false;\nloaded=0;\nscripts=4;\nerrors=;")) << name;
        }
        return seen;
    }

    // Two hosts of 1 Gflop/s, and a link that takes a second for 1 MiB.
    std::string twoHosts(const std::string &first = "a", const std::string &link = "wire") const
    {
        write("p.xml", platformOf("<zone id='z' routing='Full'><host id='" + first +
                                  "' speed='1Gf'/><host id='b' speed='1Gf'/><link id='" + link +
                                  "' bandwidth='1MiBps' latency='0s'/><route src='" + first +
                                  "' dst='b'><link_ctn id='" + link + "'/></route></zone>"));
        return smpirun + "-np 2 -platform p.xml --cfg=network/model:CM02 --cfg=network/crosstraffic:0 ";
    }

    // Rank 0 computes for 1 s and then sends 1 MiB to rank 1.
    void buildHandover(const std::string &fileName = "handover.c") const
    {
        write("handover.c",
              "#include <mpi.h>\n#include <smpi/smpi.h>\n#include <stdlib.h>\n#line 1 \"" + fileName + R"("
int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *data = calloc(1, 1 << 20);
    if (rank == 0) smpi_execute_flops(1e9);
    if (rank == 0) MPI_Send(data, 1 << 20, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(data, 1 << 20, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    free(data);
})");
        succeed("smpicc -g handover.c -o handover");
    }
};

static void expectAll(const std::string &seen, const std::vector<std::string> &parts)
{
    for (const std::string &part : parts)
        EXPECT_TRUE(has(seen, part));
}

TEST_F(Report, ShowsARunAndItsReplay)
{
    buildHandover();
    succeed(twoHosts() + "--report live.html --json s.json -trace-ti -trace-file t.txt ./handover");
    succeed(twoHosts() + "--report replay.html -replay t.txt");
    auto seen = drive({"live", "replay"});
    for (const char *name : {"live", "replay"})
        expectAll(seen[name],
                  {"head=passed 2", " s of simulated time on 2 ranks;", "Likely cause: ", "whole=0 s to 2 s;",
                   "zoomed=500", " ms to 1.5 s;", "redrawn=true;", "moved=700", " ms to 1.7 s;", "wheeled=0 s to 1 s;",
                   "restored=true;", "path was drawn=true;", "pixels=compute,wait,transfer;", "descending=true;",
                   "ascending=true;", "cell=From rank 0|to rank 1|1 MiB in 1 message;", "links=wire,50.0%,100%;"});
    expectAll(seen["live"], {"sections=causes,timeline,calls,path,matrix,links,memory;", "memory=2 MiB;",
                             "|wait for 1 s, in MPI_Recv at handover.c:8;", "handover.c:7 main"});
    const size_t dragged = seen["live"].find("dragged=");
    EXPECT_NEAR(std::stod(seen["live"].substr(dragged + 8)), 500, 3); // milliseconds, to within some pixels

    const std::string json = succeed("cat s.json");
    EXPECT_TRUE(has(json, "\"load_seconds\""));
    for (const std::string key : {"rows", "stretches", "sites", "critical_legs", "use", "span_seconds"})
        EXPECT_FALSE(has(json, '"' + key + '"'));
}

TEST_F(Report, KeepsNamesAsTextAndShowsOddRuns)
{
    const std::string hostile = "</script><!--<script><img src=x>", inXml = "&lt;/script>&lt;img/src=x>&amp;amp;";
    buildHandover(hostile + ".c");
    succeed(twoHosts(inXml, "link" + inXml) + "--report hostile.html ./handover '" + hostile + "\xff'");
    write("f.c", "#include <mpi.h>\nvoid NAMED_AT_LENGTH_(void) { MPI_Barrier(MPI_COMM_WORLD); }\n"
                 "int main(void) { MPI_Init(0, 0); NAMED_AT_LENGTH_(); return MPI_Finalize(); }");
    succeed("smpicc -g f.c -o f && LC_ALL=C sed -i 's,NAMED_AT_LENGTH_,</script><img/x>,g' f");
    succeed(smpirun + "-np 2 --report function.html ./f");

    build("gated", "-g");
    write("leak.c", "#include <mpi.h>\nint main(void) { int x = 0; MPI_Request r; MPI_Init(0, 0);\n"
                    "MPI_Irecv(&x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &r); return MPI_Finalize(); }");
    EXPECT_EQ(run("smpicc -g leak.c -o leak && smpirun -np 1 --check --report check.html ./leak").status, 5);
    EXPECT_EQ(run(smpirun + "-np 2 --report deadlock.html ./gated deadlock").status, 3);
    EXPECT_EQ(run(smpirun + "-np 2 --report unstarted.html -platform '<img src=x>' ./gated").status, 2);
    succeed(smpirun + "-np 1 --report instant.html ./gated");
    succeed(smpirun + "-np 1 --report alone.html ./gated sleep 1000");

    auto seen = drive({"hostile", "function", "check", "deadlock", "unstarted", "instant", "alone"});
    expectAll(seen["hostile"], {hostile + ".c:7 main", "on </script><img/src=x>&amp;, computes",
                                "links=link</script><img/src=x>&amp;,"});
    expectAll(seen["function"], {"f.c:2 </script><img/x>"});
    expectAll(seen["check"], {"findings=error (", "leak.c:3", "MPI_Irecv"});
    expectAll(seen["deadlock"], {"head=deadlock ", "findings=error (deadlock)", "MPI_Recv"});
    expectAll(seen["unstarted"], {"head=bad-input The simulation did not start;", "sections=messages;", "<img src=x>"});
    expectAll(seen["instant"], {"head=passed 0 s of simulated time on 1 rank;", "took no simulated time"});
    expectAll(seen["alone"], {"on 1 rank;", "whole=0 s to 1 ms;"});
    EXPECT_TRUE(has(succeed("head -5 alone.html"), "content=\"default-src 'none'; "));
}

TEST_F(Report, GroupsManyRanks)
{
    const std::string ranks = IS_SANITIZED ? "1000" : "100000"; // the sanitizers need too much memory for each
    write("shift.c", R"(#include <mpi.h>
#include <smpi/smpi.h>
int main(void) {
    int rank, size, value = 0;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank < size / 2) smpi_execute_flops(1e9);
    if (rank < size / 2) MPI_Send(&value, 1, MPI_INT, size - 1 - rank, 0, MPI_COMM_WORLD);
    else MPI_Recv(&value, 1, MPI_INT, size - 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
})");
    succeed("smpicc shift.c -o shift && " + smpirun + "-np " + ranks + " --report many.html ./shift");
    EXPECT_LT(std::stol(succeed("wc -c < many.html")), 2'000'000);
    expectAll(drive({"many"})["many"], {",000 ranks;", "tip=ranks ", "|wait 100%;", "pixels=compute,wait,wait;",
                                        "cell=From ranks ", "descending=true;", "redrawn=true;"});
}

TEST_F(Report, RefusesAPathBeforeTheRun)
{
    EXPECT_TRUE(failsWith(run("smpirun -np 1 --report no/r.html /bin/true"), 2, "no/r.html"));
    EXPECT_TRUE(failsWith(run("smpirun -np 1 --json r --report r /bin/true"), 2, "name the same file"));
}
