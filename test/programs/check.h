/* A test program is a list of cases that check themselves. It runs the one that its first argument names. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define CASE(name) {#name, name}

struct test_case {
    const char *name;
    void (*run)(void);
};

static int rank, size;
static char **arguments; /* after the case's name */
static unsigned long long random_state = 1;

static inline void check(int holds, const char *condition, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: rank %d: failed: %s\n", file, line, rank, condition);
        MPI_Abort(WORLD, 1);
        abort();
    }
}

/* Every rank draws the same sequence. */
static inline int random_below(int limit)
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((random_state >> 33) % (unsigned)limit);
}

/* Uses this much of the thread's real CPU time, whatever the machine's speed and load. */
static inline void work(double seconds)
{
    struct timespec start, now;
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &start);
    do
        syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    while ((double)(now.tv_sec - start.tv_sec) + (double)(now.tv_nsec - start.tv_nsec) / 1e9 < seconds);
}

/* The list ends with a null name. With no argument, prints the names. */
static inline int run_case(const struct test_case *cases, int argc, char **argv)
{
    for (; cases->name && (argc < 2 || strcmp(cases->name, argv[1]) != 0); cases++)
        if (argc < 2)
            puts(cases->name);
    if (!cases->name)
        return argc >= 2;
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    arguments = argv + 2;
    cases->run();
    return MPI_Finalize();
}
