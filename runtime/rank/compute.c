#include "rank/compute.h"

#include "model/cores.h"
#include "rank/loader.h"
#include "rank/module_note.h"
#include "rank/openmp.h"
#include "rank/parallel/guard.h"
#include "rank/parallel/workers.h"
#include "rank/real.h"

/*
 * The monotonic clock is 20 times cheaper to read than the thread's CPU clock, but runs on while another process has
 * the core. So a long burst is corrected by the time spent off the CPU since a recent checkpoint of both clocks.
 */
enum { LONG_BURST_NS = 20000, CHECKPOINT_LIFE_NS = 200000 };
/* A rank that only watches the clock still lets the others run this often. */
static constexpr double MOST_OWED_SECONDS = 1e-4;

static THREAD_LOCAL struct {
    int64_t wall, cpu;
} checkpoint;

static int64_t clock_nanoseconds;

static enum compute choose_mode(void)
{
    if (!options.measure_compute || options.cpu_threshold < 0)
        return COMPUTE_NONE;
    bool is_replay = rank_by_id(0)->command->is_replay; /* its computation is read from the trace, and so repeats */
    if (options.compute == COMPUTE_COUNTED && !is_replay && !loader_has_counted_code())
        fatal(STATUS_BAD_INPUT, "--compute=counted needs a program that counts its work; compile its sources again "
                                "with 'smpicc --smpi-count' (or smpicxx, or smpif90)");
    if (options.compute != COMPUTE_AUTO)
        return options.compute;
    if (loader_has_counted_code())
        return COMPUTE_COUNTED;
    return options.seed && !is_replay ? COMPUTE_NONE : COMPUTE_MEASURED; /* a seed must reproduce its run */
}

/* What a burst with nothing in it seems to take. A single reading may be shorter than the clock's step. */
static int64_t time_clock(void)
{
    enum { ATTEMPTS = 8, READINGS = 16 };
    int64_t least = INT64_MAX;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int64_t start = real_nanoseconds(CLOCK_MONOTONIC), end = start;
        for (int i = 0; i < READINGS; i++)
            end = real_nanoseconds(CLOCK_MONOTONIC);
        least = LESSER(least, (end - start) / READINGS);
    }
    return least;
}

void compute_init(void)
{
    clock_nanoseconds = time_clock();
    if (!option_is_given(&options.host_speed))
        options.host_speed = rank_by_id(0)->host->speed;
    options.compute = choose_mode();
    options.measure_compute = options.compute != COMPUTE_NONE;
}

/* In glibc a thread's id is the address of its control block. */
static int64_t instructions_of(pthread_t thread)
{
    const int64_t *counters = (const int64_t *)(thread + COUNTERS_OFFSET);
    int64_t sum = 0;
    for (int i = 0; i < COUNTER_COUNT; i++)
        sum += __atomic_load_n(&counters[i], __ATOMIC_ACQUIRE);
    return sum;
}

struct work_clock work_clock_of_this_thread(void)
{
    struct work_clock clock = {.thread = pthread_self()};
    pthread_getcpuclockid(clock.thread, &clock.cpu);
    return clock;
}

int64_t work_clock_read(struct work_clock clock)
{
    return options.compute == COMPUTE_COUNTED ? 1 + instructions_of(clock.thread) : real_nanoseconds(clock.cpu);
}

double work_seconds(double ticks)
{
    return ticks / (options.compute == COMPUTE_COUNTED ? options.instruction_rate : NANOSECONDS);
}

static void take_checkpoint(void)
{
    checkpoint.cpu = real_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    checkpoint.wall = real_nanoseconds(CLOCK_MONOTONIC);
}

/* Whether its length is all that the engine needs to know of a burst, and nothing else acts for the rank meanwhile. */
static bool is_plain(const struct rank *rank)
{
    return rank->is_timed && !rank->diversion && !rank->is_watched && !rank->background_count &&
           !cores_vary_in_pace(rank->host);
}

void burst_offer(struct rank *rank)
{
    if (workers_are_on && rank->guard_depth == 0 && rank->is_measured && is_plain(rank)) {
        rank->burst_date = engine_now;
        baton_offer(rank);
    }
}

void burst_begin(struct rank *rank)
{
    if (UNLIKELY(rank->region))
        region_resume(rank->region);
    bool is_counted = options.compute == COMPUTE_COUNTED;
    if (is_counted)
        rank->burst_start_count = instructions_of(pthread_self());
    rank->burst_start = 1;
    burst_offer(rank);
    if (is_counted && !rank->is_watched)
        return;
    rank->burst_start = real_nanoseconds(CLOCK_MONOTONIC);
    if (rank->burst_start - checkpoint.wall > CHECKPOINT_LIFE_NS) {
        take_checkpoint();
        rank->burst_start = checkpoint.wall;
    }
}

static int64_t real_burst_nanoseconds(const struct rank *rank)
{
    int64_t now = real_nanoseconds(CLOCK_MONOTONIC), length = GREATER(now - rank->burst_start - clock_nanoseconds, 0);
    /* One that waits for its own threads is not idle. */
    if (length <= LONG_BURST_NS || rank->region || rank->has_used_threads)
        return length;
    int64_t wall = now - checkpoint.wall, cpu = checkpoint.cpu;
    take_checkpoint();
    int64_t off_cpu = wall - (checkpoint.cpu - cpu);
    return length - LESSER(GREATER(off_cpu, 0), length);
}

/* Returns the date up to which the rank has computed, and leaves it owing nothing. */
static double take_end_date(struct rank *rank, double start)
{
    double date = start + GREATER(rank->owed_seconds, options.timing_precision);
    rank->owed_seconds = 0;
    return date;
}

void burst_schedule_end(struct rank *rank, double seconds)
{
    rank_owe_burst(rank, seconds);
    event_schedule_in_order(&rank->main.resume, take_end_date(rank, rank->burst_date), rank->id);
}

/* A counted burst that could have gone away ends just as if it had. */
static void charge_in_order(struct rank *rank, double seconds)
{
    rank_owe_burst(rank, seconds);
    if (seconds < options.cpu_threshold || seconds == 0)
        return;
    double date = take_end_date(rank, engine_now);
    if (!engine_skip_to(date)) {
        event_schedule_in_order(&rank->main.resume, date, rank->id);
        task_block();
    }
}

void burst_end(struct rank *rank)
{
    bool is_counted = options.compute == COMPUTE_COUNTED;
    int64_t length = is_counted && !rank->is_watched ? 0 : real_burst_nanoseconds(rank);
    rank->burst_start = 0;
    if (UNLIKELY(rank->is_watched)) {
        rank->watched_nanoseconds += length;
        if (!rank_is_charged(rank))
            return;
    }
    if (is_counted)
        length = instructions_of(pthread_self()) - rank->burst_start_count;
    double seconds = work_seconds(UNLIKELY(rank->region) ? region_take_ticks(rank->region) : (double)length);
    if (rank->away_burst && !baton_reclaim())
        baton_await(seconds);
    else if (is_counted && guards_are_on && is_plain(rank))
        charge_in_order(rank, seconds);
    else if (UNLIKELY(rank->diversion))
        *rank->diversion += seconds;
    else if (rank->is_timed)
        rank_owe_burst(rank, seconds);
    else
        rank->untimed_seconds += seconds;
}

void burst_watch(struct rank *rank, bool on)
{
    rank->is_watched = on;
    rank->is_measured = on || rank_is_charged(rank);
    if (on)
        rank->watched_nanoseconds = 0;
}

void burst_divert(double *seconds)
{
    if (!rank_is_in_program())
        return;
    program_suspend(running_rank);
    running_rank->diversion = seconds;
    program_resume(running_rank);
}

void rank_owe_burst(struct rank *rank, double seconds)
{
    rank->burst_seconds += seconds;
    if (rank->burst_seconds >= options.cpu_threshold) {
        rank_owe_flops(rank, rank->burst_seconds * options.host_speed);
        rank->burst_seconds = 0;
    }
}

void rank_owe_flops(struct rank *rank, double flops)
{
    rank->spent_flops += flops;
    rank->total_flops += flops;
    if (cores_vary_in_pace(rank->host))
        rank->owed_flops += flops;
    else
        rank->owed_seconds += flops / rank->host->speed;
}

void rank_pay(struct rank *rank)
{
    double seconds = rank->owed_seconds, flops = rank->owed_flops;
    rank->owed_seconds = rank->owed_flops = 0;
    task_sleep(seconds);
    if (flops > 0) {
        cores_execute(rank->host, flops, &running_task->resume);
        task_block();
    }
}

double rank_date(const struct rank *rank)
{
    return engine_now + rank->owed_seconds + rank->owed_flops / rank->host->speed;
}

double rank_date_in_thread(const struct rank *rank)
{
    static THREAD_LOCAL double last_date;
    static THREAD_LOCAL int64_t last_work;
    int64_t work = options.measure_compute ? work_clock_read(work_clock_of_this_thread()) : 0;
    double since = last_work ? work_seconds((double)(work - last_work)) * options.host_speed / rank->host->speed : 0;
    last_work = work;
    last_date = GREATER(rank_date(rank), last_date + since + options.wtime_seconds);
    return last_date;
}

double rank_read_clock(struct rank *rank)
{
    /* How long its work takes depends on others, or it has run far ahead of them. */
    if (rank->owed_flops > 0 || rank->owed_seconds > MOST_OWED_SECONDS)
        rank_pay(rank);
    double date = rank_date(rank);
    rank->clock_readings++;
    if (rank->is_timed)
        rank_owe_seconds(rank, options.wtime_seconds);
    else
        rank->untimed_seconds += options.wtime_seconds;
    return date;
}
