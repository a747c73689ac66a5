/* Allocation sites. Rank 0 prints the name of each one whose memory it finds folded: a message does not arrive there.
 */
#include "check.h"

enum { BYTES = 1 << 20 };

#pragma smpi shared
char folded_global[BYTES];
char private_global[BYTES];

static void report(const char *name, char *memory)
{
    char mark = 7;
    memory[BYTES - 1] = 0;
    MPI_Sendrecv(&mark, 1, MPI_CHAR, rank, 0, memory + BYTES - 1, 1, MPI_CHAR, rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 0 && memory[BYTES - 1] != mark)
        printf("%s ", name);
}

static void which_are_folded(void)
{
#pragma smpi shared
    static char folded_static[BYTES], second_static[BYTES];
    void *blocks[6];
#pragma smpi shared
    blocks[0] = malloc(BYTES);
    blocks[1] = malloc(BYTES);
    memset(blocks[0], 1, BYTES);
    blocks[2] = calloc(3, BYTES);
    CHECK(!((char *)blocks[2])[77] && !((char *)blocks[2])[2 * BYTES + 77]);
    blocks[3] = realloc(malloc(1), BYTES);
    CHECK(posix_memalign(&blocks[4], BYTES, BYTES) == 0 && (size_t)blocks[4] % BYTES == 0);
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, (void *)&blocks[5]);

    private_global[5] = (char)rank;
    MPI_Barrier(WORLD);
    CHECK(private_global[5] == rank);
    report("global", folded_global);
    report("private", private_global);
    report("static", folded_static);
    report("second", second_static);
    static const char *const names[] = {"pragma", "malloc", "calloc", "realloc", "posix_memalign", "MPI_Alloc_mem"};
    for (int i = 0; i < 6; i++)
        report(names[i], blocks[i]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 5; i++)
        free(blocks[i]);
    MPI_Free_mem(blocks[5]);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(which_are_folded), {0}};
    return run_case(cases, argc, argv);
}
