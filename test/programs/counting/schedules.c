/* A kernel for work.c that sums the numbers below `steps` seven times, in loops whose iterations go to any thread. */
#include <mpi.h>

enum { FIXED_STEPS = 3000 }; /* with constant bounds, gcc starts the team and the loop in one call */

unsigned long kernel(long steps);

unsigned long kernel(long steps)
{
    unsigned long sum = 0, in_order = 0;
#pragma omp parallel reduction(+ : sum)
    {
#pragma omp for schedule(dynamic, 7)
        for (int i = 0; i < (int)steps; i++)
            sum += i;
#pragma omp master
        MPI_Wtime();
#pragma omp for schedule(guided) nowait
        for (long i = steps - 1; i >= 0; i--)
            sum += i;
#pragma omp for schedule(monotonic : dynamic)
        for (unsigned long long i = 0; i < (unsigned long long)steps; i++)
            sum += i;
#pragma omp for schedule(guided, 5)
        for (unsigned long long i = 0; i < (unsigned long long)steps; i++)
            sum += i;
#pragma omp for schedule(dynamic, 100) ordered
        for (unsigned long i = 0; i < (unsigned long)steps; i++) {
#pragma omp ordered
            sum += in_order++ == i ? i : 0;
        }
    }
    unsigned long terms[FIXED_STEPS];
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < FIXED_STEPS; i++)
        terms[i] = i;
#pragma omp parallel for schedule(guided)
    for (int i = 0; i < FIXED_STEPS; i++)
        terms[i] += i;
    for (int i = 0; i < FIXED_STEPS && i < steps; i++)
        sum += terms[i];
    return sum;
}
