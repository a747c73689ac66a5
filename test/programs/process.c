/* A rank as a process: the C library's state, clocks, output, and the ways to fail. */
#include "check.h"

#include <err.h>
#include <errno.h>
#include <fenv.h>
#include <getopt.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static void hidden_state(void)
{
    char text[16], name[16];
    srand(rank);
    int drawn = rand();
    srand(rank);
    snprintf(text, sizeof text, "a %d", rank);
    snprintf(name, sizeof name, "%d", rank);
    CHECK(strtok(text, " ") && setenv("OWN", name, 1) == 0 && mkdir(name, 0700) == 0 && chdir(name) == 0);
    fesetround(rank % 2 ? FE_UPWARD : FE_TONEAREST);
    errno = 100 + rank;
    MPI_Barrier(WORLD);

    CHECK(errno == 100 + rank && rand() == drawn && fegetround() == (rank % 2 ? FE_UPWARD : FE_TONEAREST));
    const char *token = strtok(NULL, " "), *variable = getenv("OWN");
    char *directory = getcwd(NULL, 0);
    CHECK(token && strcmp(token, name) == 0 && variable && strcmp(variable, name) == 0 &&
          strcmp(strrchr(directory, '/') + 1, name) == 0);
    free(directory);
    int pid = getpid(), other;
    MPI_Sendrecv(&pid, 1, MPI_INT, (rank + 1) % size, 0, &other, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(pid != other);
}

static void thread_keys(void)
{
    pthread_key_t key;
    CHECK(pthread_key_create(&key, NULL) == 0 && !pthread_getspecific(key) && pthread_setspecific(key, &rank) == 0);
    MPI_Barrier(WORLD);
    CHECK(pthread_getspecific(key) == &rank && pthread_key_delete(key) == 0);
}

static void options(void)
{
    char *words[] = {"program", "file", "-ab", "--count", "3", NULL}, seen[8] = "";
    static const struct option long_options[] = {{"count", required_argument, NULL, 'c'}, {0}};
    for (int letter, count = 0; (letter = getopt_long(5, words, "ab", long_options, NULL)) != -1; MPI_Barrier(WORLD))
        seen[count++] = (char)(letter == 'c' ? *optarg : letter);
    CHECK(strcmp(seen, "ab3") == 0 && optind == 4 && strcmp(words[4], "file") == 0);
}

static void clocks(void)
{
    struct timeval day;
    struct timespec monotonic;
    time_t start = time(NULL);
    sleep(3600);
    nanosleep(&(struct timespec){0, 500000000}, NULL);
    gettimeofday(&day, NULL);
    clock_gettime(CLOCK_MONOTONIC, &monotonic);
    printf("%ld %ld.%06ld %ld %.1f\n", (long)start, (long)day.tv_sec, (long)day.tv_usec, (long)monotonic.tv_sec,
           MPI_Wtime());
}

static void lines(void)
{
    printf("out %d", rank);
    fflush(stdout);
    fprintf(stderr, "err %d", rank);
    MPI_Barrier(WORLD);
    CHECK(write(STDOUT_FILENO, " raw", 4) == 4);
    MPI_Barrier(WORLD);
    wprintf(L" wide\n");
    fputs(" end\n", stderr);
}

static void redirection(void)
{
    if (rank == 0)
        CHECK(freopen("zero.txt", "w", stdout) != NULL);
    MPI_Barrier(WORLD);
    printf("%d reads %d\n", rank, getchar());
    if (rank == 1)
        fclose(stdout);
}

static void children(void)
{
    printf("held ");
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    int status;
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
    printf("back\n");
}

static void echo(void)
{
    for (char **word = arguments; rank == 0 && *word; word++)
        printf("[%s]", *word);
}

static void hosts(void)
{
    char name[MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(name, &(int){0});
    sleep(rank);
    printf("%s\n", name);
}

static void wildcards(void)
{
    MPI_Status status;
    if (rank)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    for (int i = 1; rank == 0 && i < size; i++) {
        MPI_Recv(&(int){0}, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
        printf("%d %.9f %ld %d\n", status.MPI_SOURCE, MPI_Wtime(), (long)time(NULL), rand());
    }
}

static int recurse(int depth)
{
    volatile char frame[1000] = {(char)depth};
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

/* Rank 1 fails as the argument says, while the others wait for it. */
static void failure(void)
{
    const char *how = rank == 1 ? arguments[0] : "wait";
    printf("unfinished %d", rank);
    MPI_Barrier(WORLD);
    if (strcmp(how, "exit") == 0)
        exit(5);
    if (strcmp(how, "errx") == 0)
        errx(9, "giving up");
    if (strcmp(how, "abort") == 0)
        MPI_Abort(WORLD, 256);
    if (strcmp(how, "crash") == 0)
        abort();
    if (strcmp(how, "overflow") == 0)
        CHECK(recurse(1000000) > 0);
    if (strcmp(how, "misuse") == 0)
        MPI_Send(&rank, 1, MPI_INT, 99, 0, WORLD);
    for (int found = !arguments[1]; !found;)
        MPI_Iprobe(1, 4, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(&rank, 1, MPI_INT, 1, 4, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(hidden_state), CASE(thread_keys), CASE(options),  CASE(clocks),
                                             CASE(lines),        CASE(redirection), CASE(children), CASE(echo),
                                             CASE(hosts),        CASE(wildcards),   CASE(failure),  {0}};
    return run_case(cases, argc, argv);
}
