/* Workloads for compare.py. Usage: workloads NAME BYTES ROUNDS. Rank 0 prints the simulated time of the slowest rank.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, bytes, next, previous;
static char *out, *in;
static MPI_Win window;
static MPI_Datatype derived;
static MPI_Comm grid;

static void start(void)
{
}

static void pingpong(void)
{
    if (rank == 0)
        MPI_Send(out, bytes, MPI_BYTE, 1, 0, WORLD);
    MPI_Recv(in, bytes, MPI_BYTE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(out, bytes, MPI_BYTE, 0, 0, WORLD);
}

static void ring(void)
{
    MPI_Sendrecv(out, bytes, MPI_BYTE, next, 0, in, bytes, MPI_BYTE, previous, 0, WORLD, MPI_STATUS_IGNORE);
}

static void halo(void)
{
    MPI_Request requests[12];
    if (!grid) {
        int sizes[3] = {0}, periodic[3] = {1, 1, 1};
        MPI_Dims_create(size, 3, sizes);
        MPI_Cart_create(WORLD, 3, sizes, periodic, 0, &grid);
    }
    for (int face = 0; face < 6; face++) {
        int from, to;
        MPI_Cart_shift(grid, face / 2, face % 2 ? 1 : -1, &from, &to);
        MPI_Irecv(in + (size_t)face * bytes, bytes, MPI_BYTE, from, face, grid, &requests[face]);
        MPI_Isend(out, bytes, MPI_BYTE, to, face, grid, &requests[6 + face]);
    }
    MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
}

static void wildcards(void)
{
    if (rank)
        MPI_Ssend(out, bytes, MPI_BYTE, 0, rank, WORLD);
    for (int i = 1; rank == 0 && i < size; i++)
        MPI_Recv(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

static void polling(void)
{
    MPI_Request requests[2];
    MPI_Irecv(in, bytes, MPI_BYTE, previous, 0, WORLD, &requests[0]);
    MPI_Isend(out, bytes, MPI_BYTE, next, 0, WORLD, &requests[1]);
    for (int done = 0; !done;)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
}

static void send_derived(int count)
{
    MPI_Sendrecv(out, count, derived, next, 0, in, count, derived, previous, 0, WORLD, MPI_STATUS_IGNORE);
}

static void vector(void)
{
    if (!derived) {
        MPI_Type_vector(bytes / 8, 1, 2, MPI_DOUBLE, &derived);
        MPI_Type_commit(&derived);
    }
    send_derived(1);
}

static void structs(void)
{
    if (!derived) {
        MPI_Type_create_struct(2, (int[]){1, 3}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &derived);
        MPI_Type_commit(&derived);
    }
    send_derived(bytes / 28);
}

static void barrier(void)
{
    MPI_Barrier(WORLD);
}

static void bcast(void)
{
    MPI_Bcast(in, bytes, MPI_BYTE, 0, WORLD);
}

static void reduce(void)
{
    MPI_Reduce(out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, 0, WORLD);
}

static void allreduce(void)
{
    MPI_Allreduce(out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void iallreduce(void)
{
    MPI_Request request;
    MPI_Iallreduce(out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void scan(void)
{
    MPI_Scan(out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void gather(void)
{
    MPI_Gather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, 0, WORLD);
}

static void allgather(void)
{
    MPI_Allgather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, WORLD);
}

static void alltoall(void)
{
    MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, WORLD);
}

static void communicators(void)
{
    MPI_Comm part, copy;
    MPI_Comm_split(WORLD, rank % 3, -rank, &part);
    MPI_Comm_dup(part, &copy);
    MPI_Comm_free(&part);
    MPI_Comm_free(&copy);
}

static void expose(void)
{
    if (!window)
        MPI_Win_create(in, bytes, 1, MPI_INFO_NULL, WORLD, &window);
}

static void fenced_put(void)
{
    expose();
    MPI_Win_fence(0, window);
    MPI_Put(out, bytes, MPI_BYTE, next, 0, bytes, MPI_BYTE, window);
    MPI_Win_fence(0, window);
}

static void locked_accumulate(void)
{
    expose();
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
    MPI_Accumulate(out, bytes / 8, MPI_DOUBLE, next, 0, bytes / 8, MPI_DOUBLE, MPI_SUM, window);
    MPI_Win_unlock(next, window);
}

#define WORKLOAD(name, blocks) {#name, name, blocks}
enum { ONE_FOR_EACH_RANK = 0 };

static const struct workload {
    const char *name;
    void (*round)(void);
    int blocks; /* of `bytes`, in each buffer */
} workloads[] = {WORKLOAD(start, 1),
                 WORKLOAD(pingpong, 1),
                 WORKLOAD(ring, 1),
                 WORKLOAD(halo, 6),
                 WORKLOAD(wildcards, 1),
                 WORKLOAD(polling, 1),
                 WORKLOAD(vector, 2),
                 WORKLOAD(structs, 2),
                 WORKLOAD(barrier, 1),
                 WORKLOAD(bcast, 1),
                 WORKLOAD(reduce, 1),
                 WORKLOAD(allreduce, 1),
                 WORKLOAD(iallreduce, 1),
                 WORKLOAD(scan, 1),
                 WORKLOAD(gather, ONE_FOR_EACH_RANK),
                 WORKLOAD(allgather, ONE_FOR_EACH_RANK),
                 WORKLOAD(alltoall, ONE_FOR_EACH_RANK),
                 WORKLOAD(communicators, 1),
                 WORKLOAD(fenced_put, 1),
                 WORKLOAD(locked_accumulate, 1),
                 {0}};

int main(int argc, char **argv)
{
    const struct workload *chosen = workloads;
    while (argc == 4 && chosen->name && strcmp(chosen->name, argv[1]) != 0)
        chosen++;
    if (argc != 4 || !chosen->name)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    bytes = (int)strtol(argv[2], NULL, 10);
    out = calloc(chosen->blocks ? chosen->blocks : size, bytes);
    in = calloc(chosen->blocks ? chosen->blocks : size, bytes);

    for (long left = strtol(argv[3], NULL, 10); left > 0; left--)
        chosen->round();
    double own = MPI_Wtime(), latest;
    MPI_Reduce(&own, &latest, 1, MPI_DOUBLE, MPI_MAX, 0, WORLD);
    if (rank == 0)
        printf("simulated %.9f\n", latest);
    if (window)
        MPI_Win_free(&window);
    return MPI_Finalize();
}
