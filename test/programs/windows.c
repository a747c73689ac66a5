/* One-sided communication, on windows over global variables. */
#include "check.h"

static int exposed[4];

static MPI_Win expose(void)
{
    MPI_Win window;
    MPI_Win_create(exposed, sizeof exposed, sizeof *exposed, MPI_INFO_NULL, WORLD, &window);
    return window;
}

static void fences(void)
{
    MPI_Win window = expose();
    int fetched = -1, next = (rank + 1) % size;
    exposed[1] = rank;
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    MPI_Get(&fetched, 1, MPI_INT, next, 1, 1, MPI_INT, window);
    MPI_Accumulate(&rank, 1, MPI_INT, 0, 2, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK(exposed[0] == (rank + size - 1) % size && fetched == next &&
          exposed[2] == (rank ? 0 : size * (size - 1) / 2));
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    CHECK(MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window) == MPI_ERR_RMA_SYNC);
    MPI_Win_fence(0, window);
    CHECK(MPI_Put(&rank, 1, MPI_INT, 0, 4, 1, MPI_INT, window) == MPI_ERR_RMA_RANGE);
    MPI_Win_free(&window);
}

static void post_and_start(void)
{
    MPI_Win window = expose();
    MPI_Group world, origin, target;
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Win_get_group(window, &world);
    MPI_Group_incl(world, 1, &previous, &origin);
    MPI_Group_incl(world, 1, &next, &target);
    for (int round = 0; round < 3; round++) {
        MPI_Win_post(origin, 0, window);
        MPI_Win_start(target, 0, window);
        MPI_Put(&(int){rank + round}, 1, MPI_INT, next, 3, 1, MPI_INT, window);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
        CHECK(exposed[3] == previous + round);
    }
    MPI_Win_free(&window);
}

/* Reading and then writing is only safe because the lock excludes the others. */
static void locks_and_atomics(void)
{
    MPI_Win window = expose();
    int value, ticket, winners;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    MPI_Put(&(int){value + 1}, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
    MPI_Win_lock_all(0, window);
    MPI_Fetch_and_op(&(int){1}, &ticket, MPI_INT, 0, 1, MPI_SUM, window);
    MPI_Compare_and_swap(&(int){1}, &(int){0}, &value, MPI_INT, 0, 2, window);
    MPI_Win_unlock_all(window);
    MPI_Allreduce(&(int){value == 0}, &winners, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &ticket, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(winners == 1 && ticket == size * (size - 1) / 2 && (rank || exposed[0] == size));
    MPI_Win_free(&window);
}

/* Each rank spins until the one above it has stored. */
static void shared_memory(void)
{
    MPI_Comm host;
    MPI_Win window;
    volatile int *own;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, host, (void *)&own, &window);
    while (rank < size - 1 && !own[1])
        MPI_Win_sync(window);
    own[0] = rank < size - 1 ? own[1] + 1 : 1;
    CHECK(own[0] == size - rank);
    MPI_Win_free(&window);
}

static void dynamic(void)
{
    MPI_Win window;
    MPI_Aint address;
    MPI_Request request;
    int value;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    exposed[2] = 40 + rank;
    MPI_Win_attach(window, exposed, sizeof exposed);
    MPI_Get_address(&exposed[2], &address);
    MPI_Bcast(&address, 1, MPI_AINT, 1, WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    MPI_Rget(&value, 1, MPI_INT, 1, address, 1, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value == 41);
    MPI_Win_unlock(1, window);
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(fences),        CASE(post_and_start), CASE(locks_and_atomics),
                                             CASE(shared_memory), CASE(dynamic),        {0}};
    return run_case(cases, argc, argv);
}
