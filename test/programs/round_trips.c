/* Prints the time of a round trip between ranks 0 and 1, for each size among the arguments. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIPS = 4 };

static void round_trip(int rank, char *buffer, int bytes)
{
    if (rank == 0)
        MPI_Send(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i < argc; i++) {
        int bytes = (int)strtol(argv[i], NULL, 10);
        char *buffer = calloc(bytes + 1, 1);
        round_trip(rank, buffer, bytes);
        double start = MPI_Wtime();
        for (int trip = 0; trip < TRIPS; trip++)
            round_trip(rank, buffer, bytes);
        if (rank == 0)
            printf("%e\n", (MPI_Wtime() - start) / TRIPS);
        free(buffer);
    }
    MPI_Finalize();
    return 0;
}
