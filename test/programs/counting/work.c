/* Usage: work STEPS. Prints a checksum, the simulated time that it took, and the calendar's date. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

unsigned long kernel(long steps);

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long steps = strtol(argv[1], NULL, 10);
    double start = MPI_Wtime();
    unsigned long sum = kernel(steps);
    double seconds = MPI_Wtime() - start;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (rank == 0)
        printf("%lu %.17g %ld.%09ld\n", sum, seconds, (long)now.tv_sec, now.tv_nsec);
    return MPI_Finalize();
}
