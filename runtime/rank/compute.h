/*
 * The time that a rank spends in its own code.
 *
 * Time and work are first *owed*, and paid by rank_settle() before the rank does anything that another can observe.
 * Reading a clock therefore needs no context switch: the rank's date is the engine's plus what it owes.
 */
#pragma once

#include "base/options.h"
#include "rank/rank.h"

#include <pthread.h>

/* Leaves `options.compute` as measured, counted or none. */
void compute_init(void);

/* A clock of what a thread has computed, which never reads 0. It ticks in counted instructions or CPU nanoseconds. */
struct work_clock {
    pthread_t thread;
    clockid_t cpu;
};

struct work_clock work_clock_of_this_thread(void);
int64_t work_clock_read(struct work_clock clock);
double work_seconds(double ticks);

void burst_begin(struct rank *rank);
/* It may block, if guards are on. */
void burst_end(struct rank *rank);
/* Lets the running rank's burst go on beside the engine, if it may. See parallel/workers.h. */
void burst_offer(struct rank *rank);
/* Charges a burst that was away, and has the rank's task resumed at its end. */
void burst_schedule_end(struct rank *rank, double seconds);
/* Ends the running rank's burst. The next ones are added to `*seconds`; or if that is null, are charged again. */
void burst_divert(double *seconds);
/*
 * For the running rank, while it is in the runtime. Turning it on zeroes `watched_nanoseconds`, which then gains the
 * real length of each burst, whatever is charged for it.
 */
void burst_watch(struct rank *rank, bool on);
void rank_pay(struct rank *rank);
/* If set, it hears when a sleep of the program's begins and ends. */
extern void (*rank_on_sleep)(const struct rank *rank, bool begins);

static inline bool rank_is_charged(const struct rank *rank)
{
    return options.measure_compute && !rank->command->is_replay;
}

static inline bool rank_is_in_program(void)
{
    return running_task && !running_rank->in_runtime;
}

/* The program calls into the runtime, which ends a burst of computation. */
static inline void program_suspend(struct rank *rank)
{
    rank->in_runtime = true;
    if (rank->burst_start)
        burst_end(rank);
}

static inline void program_resume(struct rank *rank)
{
    rank->in_runtime = false;
    if (rank->is_measured)
        burst_begin(rank);
}

static inline void rank_settle(struct rank *rank)
{
    if (rank->owed_seconds > 0 || rank->owed_flops > 0)
        rank_pay(rank);
}

static inline void rank_owe_seconds(struct rank *rank, double seconds)
{
    rank->owed_seconds += seconds;
    rank->spent_seconds += seconds;
}

void rank_owe_flops(struct rank *rank, double flops);
/* For seconds of the real machine. */
void rank_owe_burst(struct rank *rank, double seconds);
double rank_date(const struct rank *rank);
/* For a thread that cannot move the rank's date: it runs ahead by what that thread computes. */
double rank_date_in_thread(const struct rank *rank);
/* Returns the rank's date, then charges for the reading. It may block, so the program is suspended. */
double rank_read_clock(struct rank *rank);
