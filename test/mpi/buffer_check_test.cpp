// Buffers against their C types, variables and blocks: under --check, and in smpicc.
#include "support/workspace.h"

#include <random>
#include <sstream>

namespace
{

class BufferCheck : public Workspace
{
  protected:
    std::string placeOf(const std::string &comment) const
    {
        std::string line = succeed("grep -nF '/* " + comment + " */' $P/buffer_faults.c");
        return "buffer_faults.c:" + line.substr(0, line.find(':'));
    }

    void expectFinding(const std::string &name, const std::string &message) const
    {
        Result result = run("smpirun -np 2 --check ./buffer_faults " + name);
        EXPECT_NE(result.status, 0) << name;
        EXPECT_TRUE(has(result.err, placeOf(name) + ": error: rank 0: "));
        EXPECT_TRUE(has(result.err, message));
    }
};

std::string programOf(const std::string &body)
{
    return "#include <mpi.h>\nint main(int argc, char **argv) { MPI_Init(&argc, &argv);\n" + body +
           "\nreturn MPI_Finalize(); }\n";
}

TEST_F(BufferCheck, FindsTypesThatDoNotFit)
{
    build("buffer_faults", "-O2");
    expectFinding("kind", "MPI_FLOAT (4 bytes) does not fit the buffer of type 'int', which has a signed integer of 4 "
                          "bytes at byte 0 [types]");
    expectFinding("sign", "MPI_UNSIGNED (4 bytes) does not fit");
    expectFinding("width", "in 'wide' of type 'long', which has a signed integer of 8 bytes");
    expectFinding("rows", "of type 'double *', which has a pointer");
    expectFinding("member", "in 'many' of type 'int'");
    expectFinding("padding", "of type 'struct particle', which has padding at byte 4");
    expectFinding("extent", "which has raw memory of 1 byte at byte 16");
    expectFinding("stride", "the middle of a signed integer of 4 bytes at byte 6");
    succeed("smpirun -np 2 ./buffer_faults kind");
}

TEST_F(BufferCheck, FindsBuffersThatAreTooShort)
{
    build("buffer_faults", "-O2");
    expectFinding("local", "9 of MPI_INT takes bytes 0 to 35 of 'local', which has 32 [bounds]");
    expectFinding("varying", "bytes 0 to 35 of 'varying', which has 32");
    expectFinding("global", "bytes 56 to 71 of 'field', which has 64");
    expectFinding("before", "bytes -4 to 3 of 'local'");
    expectFinding("heap", placeOf("allocation") + ", which has 32");
    expectFinding("window", "the window takes bytes 0 to 32 of 'local'");
    expectFinding("null", "8 bytes are at a null pointer");
    expectFinding("unmapped", "8 bytes are not all in the program's memory");
}

TEST_F(BufferCheck, LeavesLookAlikesAlone)
{
    for (std::string flags : {"-O0", "-O2 -fPIC"}) {
        Result compiled = run("smpicc " + flags + " $P/buffer_lookalikes.c -o lookalikes");
        EXPECT_EQ(compiled.err, "");
        Result result = run("smpirun -np 3 --check ./lookalikes");
        EXPECT_EQ(result.status, 0) << result.err;
    }
}

TEST_F(BufferCheck, WarnsOnlyOfWhatIsCertain)
{
    write("a.c", programOf("int a[4] = {0}; float f = 0;\n"
                           "MPI_Bcast(a, 5, MPI_INT, 0, MPI_COMM_WORLD);\n"
                           "MPI_Bcast(&f, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);\n"
                           "MPI_Bcast(&f, argc, MPI_DOUBLE, 0, MPI_COMM_WORLD);\n"
                           "MPI_Reduce(a, &f, 4, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);"));
    Result result = run("smpicc -Werror -c a.c");
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "a.c:4: warning: MPI_Bcast: 5 of MPI_INT take 20 bytes, but 'a' has 16\n"
                          "a.c:5: warning: MPI_Bcast: MPI_DOUBLE (8 bytes) does not fit the buffer in 'f' of type "
                          "'float', which has a floating-point number of 4 bytes at byte 0\n");
    EXPECT_EQ(run("smpicc -w -c a.c").err, "");
}

// The oracle is the list of members: a datatype made from it fits, and one with another type for a member does not.
TEST_F(BufferCheck, AgreesWithTheMembersOfRandomStructs)
{
    const std::pair<std::string, std::string> types[] = {{"short", "MPI_SHORT"}, {"int", "MPI_INT"},
                                                         {"float", "MPI_FLOAT"}, {"unsigned", "MPI_UNSIGNED"},
                                                         {"long", "MPI_LONG"},   {"double", "MPI_DOUBLE"}};
    std::mt19937 random(7);
    std::ostringstream body;
    std::string expected;
    for (int line = 3; line < 43; line++) {
        std::ostringstream members, lengths, places, handles;
        size_t count = 2 + random() % 4, wrong = random() % (2 * count);
        for (size_t i = 0; i < count; i++) {
            size_t type = random() % 6, length = 2 + random() % 3;
            members << types[type].first << " m" << i << "[" << length << "];";
            lengths << (i == wrong ? 1 : length) << ",";
            places << "__builtin_offsetof(struct s, m" << i << "),";
            handles << types[i == wrong ? (type + 1 + random() % 5) % 6 : type].second << ",";
        }
        body << "{ struct s {" << members.str() << "} a[3] = {0}; MPI_Datatype t, u; MPI_Type_create_struct(" << count
             << ", (int[]){" << lengths.str() << "}, (MPI_Aint[]){" << places.str() << "}, (MPI_Datatype[]){"
             << handles.str() << "}, &t); MPI_Type_create_resized(t, 0, sizeof *a, &u); MPI_Type_commit(&u);"
             << "MPI_Bcast(a, 3, u, 0, MPI_COMM_WORLD); MPI_Type_free(&t); MPI_Type_free(&u); }\n";
        expected += wrong < count ? std::to_string(line) + "\n" : "";
    }
    write("a.c", programOf(body.str()));
    succeed("smpicc a.c -o a");
    EXPECT_EQ(succeed("smpirun -np 1 --check ./a 2>&1 | sed -n 's/.*a\\.c:\\([0-9]*\\): error.*types]$/\\1/p'"),
              expected);
}

} // namespace
