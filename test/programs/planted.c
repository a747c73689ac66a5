/* Programs that are slow for one known reason. */
#include "check.h"

#include <smpi/smpi.h>

enum { STEPS = 5, BYTES = 1 << 20 };

static void slow_rank(void)
{
    for (int step = 0; step < STEPS; step++) {
        smpi_execute_flops(rank == 5 ? 3e7 : 1e7);
        MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, WORLD);
    }
}

static void funnel(void)
{
    char *data = calloc(size, BYTES);
    MPI_Request *requests = calloc(size, sizeof(MPI_Request));
    for (int source = 1; source < size && rank == 0; source++)
        MPI_Irecv(data + (size_t)source * BYTES, BYTES, MPI_BYTE, source, 0, WORLD, &requests[source]);
    if (rank == 0)
        MPI_Waitall(size - 1, requests + 1, MPI_STATUSES_IGNORE);
    else
        MPI_Send(data, BYTES, MPI_BYTE, 0, 0, WORLD);
    free((void *)requests);
    free(data);
}

static void chain(void)
{
    int token = 0;
    if (rank > 0)
        MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    smpi_execute_flops(1e7);
    if (rank < size - 1)
        MPI_Send(&token, 1, MPI_INT, rank + 1, 0, WORLD);
    MPI_Barrier(WORLD);
}

static void shifting(void)
{
    for (int step = 0; step < size; step++) {
        smpi_execute_flops(step == rank ? 1.6e7 : 1e7);
        MPI_Barrier(WORLD);
    }
}

/* Ranks wait, but for messages: none of them computes. */
static void tree(void)
{
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, WORLD);
}

static void balanced(void)
{
    smpi_execute_flops(1e8);
    MPI_Barrier(WORLD);
}

/* Long enough for the critical path to be shortened, and with every way of waiting. */
static void mixed(void)
{
    int data[64] = {0}, exposed = 0, done;
    MPI_Win window;
    MPI_Request request;
    MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, WORLD, &window);
    for (int step = 0; step < 20000; step++) {
        int kind = random_below(5), peer = random_below(size);
        smpi_execute_flops(1e3 * ((rank + peer) % 3));
        if (kind == 0) {
            MPI_Sendrecv_replace(data, 64, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        } else if (kind == 1) {
            MPI_Bcast(data, 64, MPI_INT, peer, WORLD);
        } else if (kind == 2) {
            MPI_Ibarrier(WORLD, &request);
            smpi_execute_flops(1e4);
            for (done = 0; !done;)
                MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        } else if (kind == 3) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window);
            MPI_Put(data, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
            MPI_Win_unlock(peer, window);
        }
    }
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(slow_rank), CASE(funnel),   CASE(chain), CASE(shifting),
                                             CASE(tree),      CASE(balanced), CASE(mixed), {0}};
    return run_case(cases, argc, argv);
}
