/* Heat spreads round a ring that is cut among the ranks. It is plain MPI, with its state in global variables. */
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 2000, STEPS = 100 };

static double heat[CELLS + 2], next[CELLS + 2];
static int rank, size;

static void step(void)
{
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[CELLS + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(&heat[CELLS], 1, MPI_DOUBLE, right, 1, &heat[0], 1, MPI_DOUBLE, left, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 1; i <= CELLS; i++)
        next[i] = (heat[i - 1] + 2 * heat[i] + heat[i + 1]) / 4;
    for (int i = 1; i <= CELLS; i++)
        heat[i] = next[i];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    heat[1] = rank == 0 ? 1000 : 0;

    double start = MPI_Wtime(), own = 0, total;
    for (int i = 0; i < STEPS; i++)
        step();
    for (int i = 1; i <= CELLS; i++)
        own += heat[i];
    MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);

    if (rank == 0)
        printf("%d ranks, %d steps in %.6f s, total heat %f\n", size, STEPS, MPI_Wtime() - start, total);
    return MPI_Finalize();
}
