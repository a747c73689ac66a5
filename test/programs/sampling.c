/* Sampled loops and computation that is charged by hand. The host's speed is 20 Gflop/s. */
#include "check.h"

#include <math.h>

static int ran;

static void expect_elapsed(double start, double seconds, double tolerance)
{
    CHECK(fabs(MPI_Wtime() - start - seconds) <= tolerance * seconds + 1e-6);
}

static void by_hand(void)
{
    double start = MPI_Wtime();
    SMPI_SAMPLE_FLOPS(40e9)
    {
        ran++;
    }
    SMPI_SAMPLE_DELAY(0.5)
    {
        ran++;
    }
    smpi_bench_end();
    work(0.05);
    smpi_bench_begin();
    CHECK(ran == 0);
    expect_elapsed(start, 2.5, 0.004);
}

static void local(void)
{
    for (int visit = 0; visit < 2; visit++) {
        double start = MPI_Wtime();
        SMPI_SAMPLE_LOCAL(int i = 0, i < 1000, i++, 3, -1)
        {
            work(0.01);
            ran++;
        }
        CHECK(ran == 3);
        expect_elapsed(start, 10, 0.2);
    }
}

static void global(void)
{
    for (int visit = 0; visit < 4; visit++) {
        SMPI_SAMPLE_GLOBAL_TAG(int i = 0, i < 2, i++, 5, -1, visit % 2 ? "odd" : "even")
        {
            ran++;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &ran, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(ran == 10);
}

static void until_steady(void)
{
    SMPI_SAMPLE_LOCAL(int i = 0, i < 1000, i++, 500, 0.2)
    {
        work(0.002);
        ran++;
    }
    CHECK(ran >= 2 && ran < 50);
}

static void calling_mpi(void)
{
    SMPI_SAMPLE_LOCAL(int i = 0, i < 5, i++, 2, -1)
    {
        MPI_Barrier(WORLD);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(by_hand),      CASE(local),       CASE(global),
                                             CASE(until_steady), CASE(calling_mpi), {0}};
    return run_case(cases, argc, argv);
}
