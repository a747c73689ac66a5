/* Passes or fails as its first argument says, for the tests of smpirun's gates. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;

static void exchange(int bytes)
{
    static char data[1 << 20];
    if (rank == 0)
        MPI_Ssend(data, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(data, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void spin(void)
{
    FILE *file = fopen("pid.new", "w");
    if (!file)
        abort();
    fprintf(file, "%d\n", getpid());
    fclose(file);
    rename("pid.new", "pid");
    for (volatile int forever = 1; forever;)
        continue;
}

#define TWICE(statement) statement, statement

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *mode = argc > 1 ? argv[1] : "";
    int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (!strcmp(mode, "send"))
        exchange(number);
    if (!strcmp(mode, "sleep"))
        usleep(number);
    if (!strcmp(mode, "exit") && rank == 1)
        return number;
    if (!strcmp(mode, "abort"))
        MPI_Abort(MPI_COMM_WORLD, number);
    if (!strcmp(mode, "signal"))
        raise(number);
    if (!strcmp(mode, "deadlock"))
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!strcmp(mode, "error"))
        MPI_Send(NULL, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (!strcmp(mode, "spin"))
        spin();
    for (char **variable = __environ; !strcmp(mode, "environment") && rank == 0 && *variable; variable++)
        puts(*variable);
    TWICE(MPI_Barrier(MPI_COMM_WORLD));
    return MPI_Finalize();
}
