/* For the timeline's tests. Prints "RANK CALL START END LINE" around calls, by MPI_Wtime. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 100000 };
static int rank, size, data[MOST], other[MOST];

#define TIMED(call, ...)                                                                                               \
    do {                                                                                                               \
        double start = MPI_Wtime();                                                                                    \
        call(__VA_ARGS__);                                                                                             \
        printf("%d %s %.12f %.12f %d\n", rank, #call, start, MPI_Wtime(), __LINE__);                                   \
    } while (0)

static void pair(void)
{
    if (rank == 0) {
        MPI_Send(data, 250, MPI_INT, 1, 7, MPI_COMM_WORLD);
        usleep(1000);
        smpi_execute_flops(1e6);
        MPI_Send(data, MOST, MPI_INT, 1, 8, MPI_COMM_WORLD);
    } else {
        usleep(500);
        MPI_Recv(data, 250, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(data, MOST, MPI_INT, 0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Bcast(data, 10, MPI_INT, 0, MPI_COMM_WORLD);
}

static void mix(int rounds)
{
    unsigned seed = 1;
    for (int round = 0; round < rounds; round++) {
        int count = rand_r(&seed) % (round % 2 ? MOST : 100), step = 1 + rand_r(&seed) % (size - 1);
        MPI_Request request;
        smpi_execute_flops(1e4 * ((rank + round) % 3));
        TIMED(MPI_Isend, data, count, MPI_INT, (rank + step) % size, round, MPI_COMM_WORLD, &request);
        TIMED(MPI_Recv, other, count, MPI_INT, MPI_ANY_SOURCE, round, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        TIMED(MPI_Wait, &request, MPI_STATUS_IGNORE);
        TIMED(MPI_Allreduce, data, other, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
}

static void put(void)
{
    MPI_Win window;
    MPI_Win_create(other, sizeof other, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(data, 10, MPI_INT, 1 - rank, 0, 10, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void fail(const char *how)
{
    MPI_Send(data, 1, MPI_INT, 1 - rank, 99, MPI_COMM_WORLD); /* never received */
    pair();
    if (rank == 1 && strcmp(how, "crash") == 0)
        raise(SIGSEGV);
    if (rank == 1 && strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 9);
    MPI_Probe(MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "pair") == 0)
        pair();
    else if (strcmp(argv[1], "mix") == 0)
        mix(100);
    else if (strcmp(argv[1], "put") == 0)
        put();
    else
        fail(argv[1]);
    MPI_Finalize();
    return 0;
}
