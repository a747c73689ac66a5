/* Bugs for a debugger or a checker to find. Only rank 1 has them. */
#include "check.h"

static int table[4], own_number;
static volatile int four = 4;

static void exchange(void)
{
    int *message = calloc(100, sizeof *message);
    own_number = table[rank % 4] = 10 + rank;
    MPI_Allreduce(MPI_IN_PLACE, message, 100, MPI_INT, MPI_SUM, WORLD);
    CHECK(message[7] == 0 && own_number == 10 + rank && table[rank % 4] == own_number);
    free(message);
}

static void global_overflow(void)
{
    exchange();
    int *volatile cursor = table;
    cursor[rank == 1 ? four : 0] = 1;
}

static void heap_overflow(void)
{
    exchange();
    volatile int *block = malloc(4 * sizeof *block);
    block[rank == 1 ? four : 0] = 1;
    free((void *)block);
}

static void signed_overflow(void)
{
    exchange();
    own_number = (rank == 1) * 0x7fffffff + four;
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(exchange), CASE(global_overflow), CASE(heap_overflow), CASE(signed_overflow), {0}};
    return run_case(cases, argc, argv);
}
