/* The ways in which C can define a variable, point at it and use it. */
#include "../check.h"

#include <pthread.h>

int tentative, numbers[4] = {1, 2, 3, 4}, *inside = &numbers[2], *one_based = numbers - 1;
static _Alignas(256) char aligned;
static volatile int flag;
static _Thread_local int *thread_pointer = &tentative, thread_count;
static const struct setting {
    const char *name;
    int *place;
} settings[] = {{"tentative", &tentative}};
const char *const names[] = {"first"};
const char *const *first_name = names;
enum { COUNT = sizeof numbers / sizeof *numbers };

static int *counter(void)
{
    static int count = 10, *self = &count;
    return self;
}

static void *in_thread(void *unused)
{
    return thread_pointer == &tentative && thread_count == 0 ? unused : &tentative;
}

static void forms(void)
{
    *settings[0].place = flag = thread_count = rank + 1;
    *inside += rank;
    *counter() += rank;
    aligned = (char)rank;
    MPI_Barrier(WORLD);

    char variable_length[tentative];
    struct {
        int tentative;
    } shadow = {.tentative = tentative};
    CHECK(sizeof variable_length == (size_t)rank + 1 && shadow.tentative == flag && thread_count == flag);
    CHECK(one_based[3] == 3 + rank && inside == numbers + COUNT - 2 && *counter() == 10 + rank);
    CHECK(aligned == rank && (size_t)&aligned % 256 == 0 && __alignof__(aligned) == 256);
    CHECK(thread_pointer == &tentative && first_name == names);

    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0 && pthread_join(thread, &result) == 0 && !result);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(forms), {0}};
    return run_case(cases, argc, argv);
}
