/* Does one operation from time 0, then prints the date at which each rank was through. */
#include "check.h"

#include <unistd.h>

static char out[10000000], in[30000000];

static int bytes(void)
{
    return (int)strtol(arguments[0], NULL, 10);
}

static void show_dates(void)
{
    double now = MPI_Wtime(), dates[8];
    sleep(10);
    MPI_Gather(&now, 1, MPI_DOUBLE, dates, 1, MPI_DOUBLE, 0, WORLD);
    for (int i = 0; rank == 0 && i < size; i++)
        printf("%s%.9f", i ? " " : "", dates[i]);
}

static void send(void)
{
    if (rank == 0)
        MPI_Send(out, bytes(), MPI_BYTE, 1, 0, WORLD);
    else
        MPI_Recv(in, bytes(), MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    show_dates();
}

static void late_receiver(void)
{
    usleep(rank ? 10000 : 0);
    send();
}

static void exchange(void)
{
    MPI_Sendrecv(out, bytes(), MPI_BYTE, 1 - rank, 0, in, bytes(), MPI_BYTE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    show_dates();
}

static void polled(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Send(out, bytes(), MPI_BYTE, 1, 0, WORLD);
    else
        MPI_Irecv(in, bytes(), MPI_BYTE, 0, 0, WORLD, &request);
    for (int done = rank == 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    show_dates();
}

static void failed_probes(void)
{
    for (int i = 0, found; i < 100; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
    show_dates();
}

static void gather(void)
{
    MPI_Gather(out, bytes(), MPI_BYTE, in, bytes(), MPI_BYTE, 0, WORLD);
    show_dates();
}

static void bcast(void)
{
    MPI_Bcast(out, bytes(), MPI_BYTE, 0, WORLD);
    show_dates();
}

static void barrier(void)
{
    MPI_Barrier(WORLD);
    show_dates();
}

static void allreduce(void)
{
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    show_dates();
}

static void alltoall(void)
{
    MPI_Alltoall(out, bytes(), MPI_BYTE, in, bytes(), MPI_BYTE, WORLD);
    show_dates();
}

static void split(void)
{
    MPI_Comm half;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    show_dates();
}

static void overlapped(void)
{
    MPI_Request request;
    MPI_Ibcast(out, bytes(), MPI_BYTE, 0, WORLD, &request);
    smpi_execute_flops(1e8);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    show_dates();
}

static void compute(void)
{
    smpi_execute_flops(1e9);
    show_dates();
}

/* The loop ends only if the work in it is charged. */
static void measured(void)
{
    for (volatile int work = 0; MPI_Wtime() < 0.01;)
        for (int i = 0; i < 100; i++)
            work = i + work % 2;
    CHECK(MPI_Wtime() >= 0.01);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(send),   CASE(late_receiver), CASE(exchange), CASE(polled),    CASE(failed_probes),
        CASE(gather), CASE(bcast),         CASE(barrier),  CASE(allreduce), CASE(alltoall),
        CASE(split),  CASE(overlapped),    CASE(compute),  CASE(measured),  {0}};
    return run_case(cases, argc, argv);
}
