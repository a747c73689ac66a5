#include "support/workspace.h"

class Files : public Workspace
{
  protected:
    Files()
    {
        build("files");
    }

    // The time in ms, and the size.
    std::string interleaved(const std::string &flags, const std::string &arguments) const
    {
        return succeed("smpirun" + noCompute + flags + " ./files interleaved " + arguments);
    }
};

TEST_F(Files, TheDefaultFileSystemLimitsEachHostAndTheSum)
{
    const std::string slow =
        "--cfg=smpi/io-bandwidth:30MBps,smpi/io-host-bandwidth:10MBps,smpi/io-latency:0 -ppn 2 -np ";
    EXPECT_EQ(interleaved(slow + "2", "f 1000000 1"), "200 2000000\n");
    EXPECT_EQ(interleaved(slow + "12", "f 1000000 1"), "400 12000000\n");
    EXPECT_EQ(interleaved("--cfg=smpi/io-latency:1 -np 4", "f 1 1000"), "1000 4000\n"); // one block, not 4,000 pieces
}

TEST_F(Files, DisksAreLocalOrAcrossTheNetwork)
{
    const std::string zone = R"(<zone id="z" routing="Full"><host id="client" speed="1Gf" core="2">
        <prop id="remote_disk" value="/:fast:server"/></host><host id="server" speed="1Gf" core="2">
        <disk id="slow" read_bw="9MBps" write_bw="2MBps"><prop id="mount" value="/slow"/></disk>
        <disk id="fast" read_bw="90MBps" write_bw="20MBps"><prop id="mount" value="/fast"/></disk></host>
        <link id="l" bandwidth="10MBps"/><route src="client" dst="server"><link_ctn id="l"/></route></zone>)";
    write("p.xml", platformOf(zone));
    const std::string flags = "-platform p.xml --cfg=network/model:raw,smpi/io-data:no -np 2 -host ";
    EXPECT_EQ(interleaved(flags + "server:2", "/slow/f 1000000 1"), "1000 2000000\n");
    EXPECT_EQ(interleaved(flags + "server:2", "/fast/f 1000000 1"), "100 2000000\n");
    EXPECT_EQ(interleaved(flags + "client:2", "/f 1000000 1"), "200 2000000\n");
    EXPECT_TRUE(failsWith(run("sed -i s/:fast:/:lost:/ p.xml; smpirun -platform p.xml ./files pointers"), 2,
                          "there is no disk 'lost' on a host 'server'"));
}

TEST_F(Files, DomainsCoverASpanThatDoesNotDivide)
{
    const Result result = run("smpirun -np 5 -ppn 2 --log=smpi_io.thres:debug ./files interleaved f 1 2");
    for (const char *line : {"rank 4 has 2 bytes in [4, 10)", "aggregator 0 has the domain [0, 4)",
                             "aggregator 3 has the domain [8, 10)", "rank 4 exchanges 1 bytes with aggregator 3"})
        EXPECT_TRUE(has(result.err, line));
}

TEST_F(Files, ManyRanksShareADescriptor)
{
    EXPECT_TRUE(has(succeed("ulimit -n 30; smpirun -np 2000 ./files interleaved f 3 5"), " 30000\n"));
}

TEST_F(Files, FortranWritesAndReadsBack)
{
    write("io.f90", "use mpi\ninteger :: f, r, e, v(2)\ncall MPI_Init(e)\ncall MPI_Comm_rank(MPI_COMM_WORLD, r, e)\n"
                    "call MPI_File_open(MPI_COMM_WORLD, 'f  ', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, f, e)\n"
                    "call MPI_File_write_ordered(f, r + 5, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)\n"
                    "call MPI_File_read_at_all(f, 0_8, v, 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)\n"
                    "call MPI_File_close(f, e)\nprint '(2i1)', v\ncall MPI_Finalize(e)\nend\n");
    EXPECT_EQ(succeed("smpif90 io.f90 && smpirun -np 2 ./a.out && wc -c <f"), "56\n56\n8\n");
}
