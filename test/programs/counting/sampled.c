/* A kernel for work.c whose loop is sampled. */
#include <mpi.h>

unsigned long kernel(long steps);

unsigned long kernel(long steps)
{
    long i;
    SMPI_SAMPLE_LOCAL(i = 0, i < steps, i++, 10, -1)
    {
        for (volatile int j = 0; j < 100; j++)
            continue;
    }
    return 1;
}
