// std::print writes into the stream's buffer by itself, and runs the program's formatters with the stream locked.
#include <cstdio>
#include <mpi.h>
#include <print>

struct Slow {
    double value;

    double crunch() const
    {
        double result = value;
        for (int i = 0; i < 100000; i++)
            result = result * 0.999999 + 1e-7;
        return result;
    }
};

template <> struct std::formatter<Slow> : std::formatter<double> {
    auto format(Slow slow, std::format_context &context) const
    {
        return std::formatter<double>::format(slow.crunch(), context);
    }
};

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): a failure should end the run
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Slow slow{rank + 1.0};
    for (int step = 0; step < 40; step++) {
        slow.value = slow.crunch();
        putchar_unlocked('a' + rank);
        std::println(" {} {}", step, slow);
        flockfile(stdout);
        MPI_Barrier(MPI_COMM_WORLD);
        std::printf("%d %f\n", rank, slow.crunch());
        funlockfile(stdout);
    }
    return MPI_Finalize();
}
