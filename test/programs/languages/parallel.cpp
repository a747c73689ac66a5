// Each rank keeps its own format and its own exception while others run beside it.
#include <iomanip>
#include <iostream>
#include <mpi.h>
#include <stdexcept>

namespace
{

double crunch(double value)
{
    for (int i = 0; i < 100000; i++)
        value = value * 0.999999 + 1e-7;
    return value;
}

void report(int rank, double &value)
{
    try {
        throw std::runtime_error("rank " + std::to_string(rank));
    } catch (...) {
        value = crunch(value);
        MPI_Barrier(MPI_COMM_WORLD);
        value = crunch(value);
        throw;
    }
}

} // namespace

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double value = rank;
    std::cout << std::fixed;
    for (int step = 0; step < 40; step++) {
        try {
            report(rank, value);
        } catch (const std::exception &error) {
            value = crunch(value);
            std::cout << std::setprecision(rank + 1) << std::setw(20 + rank) << value << ' ' << error.what() << '\n';
        }
    }
    return MPI_Finalize();
}
