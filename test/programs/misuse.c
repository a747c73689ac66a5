/* Wrong uses of MPI, and correct ones that look like them. A line that a report must name ends with its case's name. */
#include "check.h"

#include <signal.h>

enum { COUNT = 2000, SIDE = 8 };

static int first[COUNT], second[COUNT];
static MPI_Request requests[2];
static MPI_Win window;

static void receive_ring(void)
{
    MPI_Recv(first, 1, MPI_INT, (rank + 1) % size, 7, WORLD, MPI_STATUS_IGNORE); // receive_ring
}

static void wrong_tag(void)
{
    if (rank == 0) {
        MPI_Send(first, 1, MPI_INT, 1, 3, WORLD); // wrong_tag
    } else {
        MPI_Irecv(first, 1, MPI_INT, 0, 4, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
}

static void wrong_communicator(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    if (rank == 0)
        MPI_Send(first, 1, MPI_INT, 1, 3, copy); // wrong_communicator
    else
        MPI_Probe(0, 3, WORLD, MPI_STATUS_IGNORE);
}

static void skipped_barrier(void)
{
    if (rank != 1)
        MPI_Barrier(WORLD); // skipped_barrier
}

static void endless_poll(void)
{
    MPI_Irecv(first, 1, MPI_INT, (rank + 1) % size, 0, WORLD, requests);
    for (int done = 0; !done;)
        MPI_Test(requests, &done, MPI_STATUS_IGNORE); // endless_poll
}

static void polls_and_works(void)
{
    for (int i = 0, found; i < 6000 && rank == 0; i++) {
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
        work(2e-6);
    }
    MPI_Barrier(WORLD);
}

static void polls_for_a_sleeper(void)
{
    int found = 0;
    if (rank == 1) {
        sleep(100);
        MPI_Send(first, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    while (!found)
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(MPI_Wtime() < 100.01);
    MPI_Recv(first, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void crash(void)
{
    if (rank == 1)
        CHECK(raise(SIGILL) == 0); // crash
}

static void no_finalize(void)
{
    MPI_Barrier(WORLD); // no_finalize
    exit(0);
}

static void wrong_order(void)
{
    if (rank == 0)
        MPI_Barrier(WORLD); // wrong_order
    MPI_Bcast(first, 1, MPI_INT, 0, WORLD);
}

static void wrong_root(void)
{
    MPI_Bcast(first, 1, MPI_INT, rank, WORLD); // wrong_root
}

static void wrong_operator(void)
{
    MPI_Allreduce(first, second, 1, MPI_INT, rank ? MPI_MAX : MPI_SUM, WORLD); // wrong_operator
}

static void wrong_size(void)
{
    MPI_Bcast(first, 1 + rank, MPI_INT, 0, WORLD); // wrong_size
}

static void wrong_pair(void)
{
    MPI_Gatherv(first, 1, MPI_INT, second, (int[]){1, 3}, (int[]){0, 1}, MPI_INT, 0, WORLD); // wrong_pair
}

static void lone_broadcast(void)
{
    if (rank == 0)
        MPI_Bcast(first, 1, MPI_INT, 0, WORLD); // lone_broadcast
}

static void wrong_signature(void)
{
    float real;
    if (rank == 0)
        MPI_Send(first, 1, MPI_INT, 1, 0, WORLD);
    else
        MPI_Recv(&real, 1, MPI_FLOAT, 0, 0, WORLD, MPI_STATUS_IGNORE); // wrong_signature
}

static void wrong_collective_signature(void)
{
    MPI_Bcast((char *)first, 1, rank ? MPI_FLOAT : MPI_INT, 0, WORLD); // wrong_collective_signature
}

static void changed_in_flight(void)
{
    MPI_Isend(first, COUNT, MPI_INT, rank ^ 1, 0, WORLD, requests); // changed_in_flight
    first[COUNT / 2]++;
    MPI_Recv(second, COUNT, MPI_INT, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void receive_columns(int other_column)
{
    MPI_Datatype column;
    MPI_Type_vector(SIDE, 2, SIDE, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Irecv(first, 1, column, rank ^ 1, 0, WORLD, &requests[0]);
    MPI_Irecv(first + other_column, 1, column, rank ^ 1, 0, WORLD, &requests[1]); // overlapping_columns
    for (int i = 0; i < 2; i++)
        MPI_Send(second, 2 * SIDE, MPI_INT, rank ^ 1, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&column);
}

static void overlapping_columns(void)
{
    receive_columns(1);
}

static void separate_columns(void)
{
    receive_columns(2);
}

static void leaked_type(void)
{
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair); // leaked_type
}

static void unreceived(void)
{
    MPI_Isend(first, 1, MPI_INT, rank ^ 1, 5, WORLD, requests); // unreceived
    MPI_Request_free(requests);
}

static void sends_first(void)
{
    MPI_Send(first, 1, MPI_INT, rank ^ 1, 0, WORLD); // sends_first
    MPI_Recv(second, 1, MPI_INT, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void put_in_fence(int displacement, int closes)
{
    MPI_Win_create(first, sizeof first, sizeof *first, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(second, 2, MPI_INT, 0, displacement, 2, MPI_INT, window); // conflicting_puts
    if (closes)
        MPI_Win_fence(0, window);
    MPI_Win_free(&window); // unclosed_epoch
}

static void conflicting_puts(void)
{
    put_in_fence(rank, 1);
}

static void separate_puts(void)
{
    put_in_fence(2 * rank, 1);
}

static void unclosed_epoch(void)
{
    put_in_fence(2 * rank, 0);
}

/* Rank 2 sends only after rank 1 has, and yet its message may be matched first. */
static void overtaking(void)
{
    MPI_Status status;
    if (rank == 1) {
        MPI_Send(first, 1, MPI_INT, 0, 0, WORLD);
        MPI_Send(first, 1, MPI_INT, 2, 0, WORLD);
    } else if (rank == 2) {
        MPI_Recv(first, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(first, 1, MPI_INT, 0, 0, WORLD);
    }
    for (int source = 1; source <= 2 && rank == 0; source++) {
        MPI_Recv(first, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
        CHECK(status.MPI_SOURCE == source);
    }
}

/* Under any seed, each sender's messages keep their order, and a receive takes what the probe saw. */
static void keeps_order(void)
{
    MPI_Status seen, taken;
    for (int i = 0; i < 20 && rank > 0; i++)
        MPI_Send(&i, 1, MPI_INT, 0, i % 3, WORLD);
    for (int i = 0, number; i < 20 * (size - 1) && rank == 0; i++) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &seen);
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &taken);
        CHECK(seen.MPI_SOURCE == taken.MPI_SOURCE && number == first[taken.MPI_SOURCE]++);
    }
}

static void endless(void)
{
    for (;;) {
        sleep(1);
        MPI_Barrier(WORLD); // endless
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(receive_ring),
                                             CASE(wrong_tag),
                                             CASE(wrong_communicator),
                                             CASE(skipped_barrier),
                                             CASE(endless_poll),
                                             CASE(polls_and_works),
                                             CASE(polls_for_a_sleeper),
                                             CASE(crash),
                                             CASE(no_finalize),
                                             CASE(wrong_order),
                                             CASE(wrong_root),
                                             CASE(wrong_operator),
                                             CASE(wrong_size),
                                             CASE(wrong_pair),
                                             CASE(lone_broadcast),
                                             CASE(wrong_signature),
                                             CASE(wrong_collective_signature),
                                             CASE(changed_in_flight),
                                             CASE(overlapping_columns),
                                             CASE(separate_columns),
                                             CASE(leaked_type),
                                             CASE(unreceived),
                                             CASE(sends_first),
                                             CASE(conflicting_puts),
                                             CASE(separate_puts),
                                             CASE(unclosed_epoch),
                                             CASE(overtaking),
                                             CASE(keeps_order),
                                             CASE(endless),
                                             {0}};
    return run_case(cases, argc, argv);
}
