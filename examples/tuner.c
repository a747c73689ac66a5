/*
 * A profiling tool that tries two algorithms for the program's first calls of MPI_Allreduce on MPI_COMM_WORLD, and
 * keeps the one with which the ranks waited less. Link it with any program:
 *
 *     smpicc program.c tuner.c
 */
#include <mpi.h>
#include <stdio.h>

enum { TRIALS = 2 };

static const char *const algorithms[TRIALS] = {"lr", "rdb"};
static MPI_T_pvar_session session;
static MPI_T_pvar_handle waiting, transfers;
static MPI_T_cvar_handle algorithm;
static double waited[TRIALS];
static int trial;

static MPI_T_pvar_handle watch(const char *name, int class)
{
    MPI_T_pvar_handle handle;
    int index, count;
    MPI_T_pvar_get_index(name, class, &index);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
    MPI_T_pvar_start(session, handle);
    return handle;
}

static void begin(MPI_Comm comm)
{
    int provided, index, count;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_T_pvar_session_create(&session);
    waiting = watch("wait_time", MPI_T_PVAR_CLASS_TIMER);
    transfers = watch("transfers_out", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_cvar_get_index("smpi/allreduce", &index);
    MPI_T_cvar_handle_alloc(index, &comm, &algorithm, &count);
}

/* Every rank must make the same choice, so they share what they measured. */
static void judge(MPI_Comm comm)
{
    unsigned long long messages;
    int rank;
    PMPI_Comm_rank(comm, &rank);
    MPI_T_pvar_read(session, waiting, &waited[trial]);
    MPI_T_pvar_read(session, transfers, &messages);
    PMPI_Allreduce(MPI_IN_PLACE, &waited[trial], 1, MPI_DOUBLE, MPI_MAX, comm);
    if (rank == 0)
        printf("%s: %llu messages from rank 0, longest wait %.1f us\n", algorithms[trial], messages,
               waited[trial] * 1e6);
    if (++trial < TRIALS)
        return;
    const char *best = algorithms[waited[1] < waited[0]];
    MPI_T_cvar_write(algorithm, best);
    MPI_T_finalize();
    if (rank == 0)
        printf("keeping %s\n", best);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    if (comm != MPI_COMM_WORLD || trial == TRIALS)
        return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    if (trial == 0)
        begin(comm);
    MPI_T_cvar_write(algorithm, algorithms[trial]);
    PMPI_Barrier(comm);
    MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES);
    int error = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    judge(comm);
    return error;
}
