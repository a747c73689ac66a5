/* What a simulated program can ask of the simulator. Programs test SMPI_H to learn that they are simulated. */
#ifndef SMPI_H
#define SMPI_H

#include "../mpi.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Computes for this many floating-point operations on the rank's host, even when computation is not measured. */
void smpi_execute_flops(double flops);
void smpi_execute_flops_benched(double flops);
/* Computes for as long as this many seconds of the real machine would be charged. */
void smpi_execute(double seconds);
/* Computes for this many seconds of a free core of the rank's host. */
void smpi_execute_benched(double seconds);
/* The code between these two takes no simulated time. */
void smpi_bench_end(void);
void smpi_bench_begin(void);

/* Each skips the block that follows it, and charges for it instead. */
#define SMPI_SAMPLE_FLOPS(flops) for (smpi_execute_flops(flops); 0;)
#define SMPI_SAMPLE_DELAY(seconds) for (smpi_execute(seconds); 0;)

/*
 * Each stands for `for (init; cond; step)`, but runs at most `most` iterations, and fewer once the standard error of
 * their mean time is under `threshold` of it. Timings are kept for each rank, or pooled. The header is evaluated twice.
 */
#define SMPI_SAMPLE_LOCAL(init, cond, step, most, threshold) SMPI_SAMPLE_(0, init, cond, step, most, threshold, "")
#define SMPI_SAMPLE_GLOBAL(init, cond, step, most, threshold) SMPI_SAMPLE_(1, init, cond, step, most, threshold, "")
#define SMPI_SAMPLE_LOCAL_TAG(init, cond, step, most, threshold, tag)                                                  \
    SMPI_SAMPLE_(0, init, cond, step, most, threshold, tag)
#define SMPI_SAMPLE_GLOBAL_TAG(init, cond, step, most, threshold, tag)                                                 \
    SMPI_SAMPLE_(1, init, cond, step, most, threshold, tag)

#define SMPI_TEXT_(token) #token
#define SMPI_PLACE_(line) __FILE__ ":" SMPI_TEXT_(line)
#define SMPI_JOIN_(name, line) name##line
#define SMPI_COUNTER_(line) SMPI_JOIN_(smpi_iterations_, line)
/* NOLINTBEGIN(bugprone-macro-parentheses): `init` may be a declaration */
#define SMPI_SAMPLE_(global, init, cond, step, most, threshold, tag)                                                   \
    int SMPI_COUNTER_(__LINE__) = 0;                                                                                   \
    for (init; cond; step)                                                                                             \
        SMPI_COUNTER_(__LINE__)++;                                                                                     \
    for (init;                                                                                                         \
         ((cond) && smpi_sample_cond(global, SMPI_PLACE_(__LINE__), tag, most, threshold, SMPI_COUNTER_(__LINE__))) || \
         smpi_sample_exit(global, SMPI_PLACE_(__LINE__), tag, SMPI_COUNTER_(__LINE__));                                \
         smpi_sample_iter(global, SMPI_PLACE_(__LINE__), tag), step)
/* NOLINTEND(bugprone-macro-parentheses) */

int smpi_sample_cond(int global, const char *place, const char *tag, int most, double threshold, int count);
void smpi_sample_iter(int global, const char *place, const char *tag);
int smpi_sample_exit(int global, const char *place, const char *tag, int count);

/* Memory whose values mean nothing, and which takes almost none. `offsets` has a start and a stop for each shared
 * block. */
#define SMPI_SHARED_MALLOC(size) smpi_shared_malloc(size, __FILE__, __LINE__)
#define SMPI_PARTIAL_SHARED_MALLOC(size, offsets, count)                                                               \
    smpi_shared_malloc_partial_at(size, offsets, count, __FILE__, __LINE__)
#define SMPI_SHARED_FREE(block) smpi_shared_free(block)

void *smpi_shared_malloc(size_t size, const char *file, int line);
void *smpi_shared_malloc_partial(size_t size, const size_t *offsets, int count);
void *smpi_shared_malloc_partial_at(size_t size, const size_t *offsets, int count, const char *file, int line);
void smpi_shared_free(void *block);

/* Calls the function the first time that any rank uses it with this key, and always gives that result, as a void *. */
#if (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L) || (defined(__cplusplus) && __cplusplus >= 201103L)
#define SMPI_SHARED_CALL(function, key, ...)                                                                           \
    (smpi_shared_known_call(#function, key)                                                                            \
         ? smpi_shared_get_call(#function, key)                                                                        \
         : smpi_shared_set_call(#function, key, (void *)(intptr_t)function(__VA_ARGS__)))
#endif

int smpi_shared_known_call(const char *function, const char *key);
void *smpi_shared_get_call(const char *function, const char *key);
void *smpi_shared_set_call(const char *function, const char *key, void *result);

/* One pointer for each rank. */
void *smpi_process_get_user_data(void);
void smpi_process_set_user_data(void *data);

#ifdef __cplusplus
}
#endif

#endif
