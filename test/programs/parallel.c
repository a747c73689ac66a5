/* Bursts of many lengths, between calls that need the rank's own state. All that it prints must repeat. */
#include "check.h"

#include <errno.h>
#include <smpi/smpi.h>

static unsigned long long total;

static void crunch(int steps)
{
    for (int i = 0; i < steps; i++)
        total = total * 6364136223846793005ULL + (unsigned)(rank + i);
}

static void communicate(int kind)
{
    unsigned long long other = 0;
    MPI_Request request;
    MPI_Status status;
    MPI_Datatype pair;
    if (kind == 0) {
        MPI_Allreduce(&total, &other, 1, MPI_UNSIGNED_LONG_LONG, MPI_BXOR, WORLD);
    } else if (kind == 1) {
        for (int i = 1; i < size && rank == 0; i++) {
            MPI_Recv(&other, 1, MPI_UNSIGNED_LONG_LONG, MPI_ANY_SOURCE, 1, WORLD, &status);
            total = total * 31 + other + (unsigned)status.MPI_SOURCE;
        }
        if (rank > 0)
            MPI_Send(&total, 1, MPI_UNSIGNED_LONG_LONG, 0, 1, WORLD);
    } else if (kind == 2) {
        MPI_Ibarrier(WORLD, &request);
        for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
            crunch(3000);
    } else if (kind == 3) {
        MPI_Type_contiguous(2, MPI_INT, &pair);
        crunch(20000);
        MPI_Type_free(&pair);
    } else {
        MPI_Irecv(&other, 1, MPI_UNSIGNED_LONG_LONG, (rank + 1) % size, 2, WORLD, &request);
        crunch(30000);
        MPI_Send(&total, 1, MPI_UNSIGNED_LONG_LONG, (rank + size - 1) % size, 2, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    total += other;
}

static void mixed(void)
{
    srand(rank + 1);
    for (int step = 0; step < 150; step++) {
        int scale = 1 << random_below(19);
        crunch(scale + rand() % scale);
        CHECK(!fopen(rank % 2 ? "/dev/null/file" : "/no/such/file", "r"));
        crunch(scale / 4);
        communicate(random_below(5));
        CHECK(!fopen(rank % 2 ? "/dev/null/file" : "/no/such/file", "r") && errno == (rank % 2 ? ENOTDIR : ENOENT));
        char *folded = SMPI_SHARED_MALLOC(1 << 16);
        printf("step %d, ", step);
        crunch(scale / 2);
        printf("rank %d %d %d %d %d %d %d: %llx at %.9f\n", rank, 1, 2, 3, 4, 5, 6, total, MPI_Wtime());
        SMPI_SHARED_FREE(folded);
    }
}

static void one_stops(void)
{
    for (int step = 0; step < 20; step++)
        crunch(1 << 18);
    if (rank != 1)
        MPI_Barrier(WORLD);
}

static void endless(void)
{
    while (rank == 0)
        crunch(*(volatile int *)&size);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(mixed), CASE(one_stops), CASE(endless), {0}};
    return run_case(cases, argc, argv);
}
