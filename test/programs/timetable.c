/*
 * Does what its arguments say, each being KIND,FROM,TO,AMOUNT,DATE, and prints the date at which each was through.
 * The kinds are m for a message, p for a put, c for computation, s for only waiting until the date, r for a receive
 * that nothing matches, and t for polling for one.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST = 32 };

struct job {
    char kind;
    int from, to;
    double amount, date;
};

static char out[30000000], in[30000000];
static MPI_Request requests[2 * MOST];
static int rank, posted, job_of[2 * MOST];

static struct job parse(char *text)
{
    struct job job = {.kind = *text++};
    job.from = (int)strtol(text + 1, &text, 10);
    job.to = (int)strtol(text + 1, &text, 10);
    job.amount = strtod(text + 1, &text);
    job.date = strtod(text + 1, &text);
    return job;
}

static void show(int job)
{
    printf("%d %.9f\n", job, MPI_Wtime());
}

static void start(struct job job, int number)
{
    if (job.date > MPI_Wtime())
        usleep((useconds_t)((job.date - MPI_Wtime()) * 1e6 + 0.5));
    if (job.kind == 'm') {
        MPI_Isend(out, (int)job.amount, MPI_BYTE, job.to, number, MPI_COMM_WORLD, &requests[posted++]);
        return;
    }
    if (job.kind == 'c')
        smpi_execute_flops(job.amount);
    if (job.kind == 'r')
        MPI_Recv(in, 1, MPI_BYTE, job.to, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int found = job.kind != 't'; !found;)
        MPI_Iprobe(job.to, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    show(number);
}

/* Shows how long the call itself took. */
static void put(struct job job, int number)
{
    MPI_Win window;
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    double before = MPI_Wtime();
    if (rank == job.from) {
        MPI_Put(out, (int)job.amount, MPI_BYTE, job.to, 0, (int)job.amount, MPI_BYTE, window);
        printf("%d %.9f\n", number, MPI_Wtime() - before);
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i < argc && i < MOST; i++) {
        struct job job = parse(argv[i]);
        if (job.kind == 'm' && job.to == rank) {
            job_of[posted] = i;
            MPI_Irecv(in, (int)job.amount, MPI_BYTE, job.from, i, MPI_COMM_WORLD, &requests[posted++]);
        }
    }
    for (int i = 1; i < argc && i < MOST; i++) {
        struct job job = parse(argv[i]);
        if (job.kind == 'p')
            put(job, i);
        else if (job.from == rank)
            start(job, i);
    }
    for (int left = posted, index; left > 0; left--) {
        MPI_Waitany(posted, requests, &index, MPI_STATUS_IGNORE);
        if (job_of[index])
            show(job_of[index]);
    }
    return MPI_Finalize();
}
