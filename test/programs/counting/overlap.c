/* A vectorized loop first asks whether its arrays overlap. Prints the counted time, with an argument for the other
 * order. */
#include <mpi.h>
#include <stdio.h>

enum { LENGTH = 64, CALLS = 10000 };

static void reverse(double *to, const double *from, long count)
{
    for (long i = 0; i < count; i++)
        to[i] = from[count - 1 - i];
}

static void (*volatile unseen)(double *, const double *, long) = reverse;

int main(int argc, char **argv)
{
    static double halves[2][LENGTH];
    MPI_Init(&argc, &argv);
    const int first = argc > 1;
    double start = MPI_Wtime();
    for (int call = 0; call < CALLS; call++)
        unseen(halves[first], halves[!first], LENGTH);
    printf("%.9f\n", MPI_Wtime() - start);
    return MPI_Finalize();
}
