/* C = A B by SUMMA, on a square grid of ranks. Usage: matmul N. C is N x N; A and B have DEPTH vectors on each rank. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEPTH = 2 };

int main(int argc, char **argv)
{
    int size, rank, sides[2] = {0, 0};
    MPI_Comm row, column;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Dims_create(size, 2, sides);
    const int side = sides[0];
    const long n = argc == 2 ? strtol(argv[1], NULL, 10) / side : 0;
    if (n < 1 || sides[1] != side)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Comm_split(MPI_COMM_WORLD, rank / side, rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % side, rank, &column);

    double *a = malloc(n * DEPTH * sizeof *a);
    double *b = malloc(DEPTH * n * sizeof *b);
    double *c = calloc(n * n, sizeof *c);

    double start = MPI_Wtime();
    for (int step = 0; step < side; step++) {
        for (long i = 0; i < n * DEPTH; i++) /* the owners' values; the others' are replaced */
            a[i] = b[i] = step + 1;
        MPI_Bcast_c(a, n * DEPTH, MPI_DOUBLE, step, row);
        MPI_Bcast_c(b, DEPTH * n, MPI_DOUBLE, step, column);
        for (long i = 0; i < n; i++)
            for (long k = 0; k < DEPTH; k++)
                for (long j = 0; j < n; j++)
                    c[i * n + j] += a[i * DEPTH + k] * b[k * n + j];
    }
    if (rank == 0)
        printf("%d steps in %.6f s\n", side, MPI_Wtime() - start);
    free(a);
    free(b);
    free(c);
    return MPI_Finalize();
}
