/* A kernel for work.c in OpenMP regions, with contended atomics and a look at the clock while the team is busy. */
#include <mpi.h>

unsigned long kernel(long steps);

unsigned long kernel(long steps)
{
    double sum = 0;
#pragma omp parallel
    for (int half = 0; half < 2; half++) {
#pragma omp for
        for (long i = 0; i < steps / 2; i++) {
            double term = (double)(i * i % 7);
#pragma omp atomic
            sum += term;
            for (volatile int j = 0; j < 4; j++)
                continue;
        }
#pragma omp master
        MPI_Wtime();
    }
    return (unsigned long)sum;
}
