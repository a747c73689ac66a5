/* OpenMP in each rank. The platform of the test gives a rank four cores. */
#include "check.h"

#include <omp.h>

static int total, each_thread;
#pragma omp threadprivate(each_thread)

static void per_rank_state(void)
{
    CHECK(omp_get_max_threads() == 4 && omp_get_num_procs() == 4);
    omp_set_num_threads(2 + rank);
#pragma omp parallel
    each_thread = 100 * rank + omp_get_thread_num();
    MPI_Barrier(WORLD);
#pragma omp parallel reduction(+ : total)
    total += each_thread == 100 * rank + omp_get_thread_num();
    CHECK(total == 2 + rank);
}

/* The other threads go on using a global while one of them waits in MPI. */
static void calls_inside_regions(void)
{
    enum { ROUNDS = 20, STEPS = 20000 };
    static int sum;
#pragma omp parallel
    for (int round = 0; round < ROUNDS; round++) {
        if (omp_get_thread_num() == round % 4) {
#pragma omp critical
            MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
        }
        for (int i = 0; i < STEPS; i++) {
#pragma omp atomic
            total += rank;
        }
#pragma omp barrier
    }
    CHECK(total == 4 * ROUNDS * STEPS * rank && sum == size * (size - 1) / 2);
}

/* Prints the simulated length of eight pieces of work, in pieces, under teams of 1, 2, 4 and 8. */
static void spreading(void)
{
    for (int threads = 1; threads <= 8; threads *= 2) {
        double start = omp_get_wtime();
#pragma omp parallel for num_threads(threads) schedule(dynamic)
        for (int i = 0; i < 8; i++)
            work(0.02);
        printf("%.0f ", (omp_get_wtime() - start) / 0.02);
    }
    double start = MPI_Wtime();
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 8; i++) {
#pragma omp task
        work(0.02);
    }
    printf("%.0f\n", (MPI_Wtime() - start) / 0.02);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(per_rank_state), CASE(calls_inside_regions), CASE(spreading), {0}};
    return run_case(cases, argc, argv);
}
