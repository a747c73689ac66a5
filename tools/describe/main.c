/* Prints what only the runtime knows, for smpirun, which cannot link it without becoming a simulation itself. */
#include "describe/variables.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void __rankfold_print_algorithms(FILE *stream);

/* For two ranks. */
static void print_times(void)
{
    enum { LARGEST = 1 << 24 };
    int rank;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *buffer = calloc(LARGEST, 1);
    if (rank == 0)
        printf("Predicted time of a message, as half of a ping-pong:\n  %12s %14s %12s\n", "bytes", "microseconds",
               "MB/s");
    for (int bytes = 1; bytes <= LARGEST; bytes *= 16) {
        double start = MPI_Wtime();
        for (int sender = 0; sender < 2; sender++)
            if (rank == sender)
                MPI_Send(buffer, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
            else
                MPI_Recv(buffer, bytes, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        double microseconds = (MPI_Wtime() - start) / 2 * 1e6;
        if (rank == 0)
            printf("  %12d %14.3f %12.3f\n", bytes, microseconds, bytes / microseconds);
    }
    free(buffer);
    MPI_Finalize();
}

/* An argument is "times", or the format of a list of variables. */
int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "times") == 0)
        print_times();
    else if (argc > 1)
        print_variables(strcmp(argv[1], "json") == 0);
    else
        __rankfold_print_algorithms(stdout);
    return 0;
}
