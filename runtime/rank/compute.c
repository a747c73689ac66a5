#include "rank/compute.h"

#include "model/cores.h"
#include "rank/openmp.h"
#include "rank/real.h"

/*
 * The monotonic clock is 20 times cheaper to read than the thread's CPU clock, but runs on while another process has
 * the core. So a long burst is corrected by the time spent off the CPU since a recent checkpoint of both clocks.
 */
enum { LONG_BURST_NS = 20000, CHECKPOINT_LIFE_NS = 200000 };
/* A rank that only watches the clock still lets the others run this often. */
static const double MOST_OWED_SECONDS = 1e-4;

static THREAD_LOCAL struct {
    int64_t wall, cpu;
} checkpoint;

void compute_init(void)
{
    if (!option_is_given(&options.host_speed))
        options.host_speed = rank_by_id(0)->host->speed;
    if (options.cpu_threshold < 0 || options.compute == COMPUTE_NONE)
        options.measure_compute = false;
}

static void take_checkpoint(void)
{
    checkpoint.cpu = real_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    checkpoint.wall = real_nanoseconds(CLOCK_MONOTONIC);
}

void burst_begin(struct rank *rank)
{
    if (UNLIKELY(rank->region))
        region_resume(rank->region);
    rank->burst_start = real_nanoseconds(CLOCK_MONOTONIC);
    if (rank->burst_start - checkpoint.wall > CHECKPOINT_LIFE_NS) {
        take_checkpoint();
        rank->burst_start = checkpoint.wall;
    }
}

void burst_end(struct rank *rank)
{
    int64_t now = real_nanoseconds(CLOCK_MONOTONIC), length = now - rank->burst_start;
    rank->burst_start = 0;
    if (UNLIKELY(rank->region)) {
        length = region_take_nanoseconds(rank->region);
    } else if (length > LONG_BURST_NS && !rank->has_used_threads) { /* one that waits for its own threads is not idle */
        int64_t wall = now - checkpoint.wall, cpu = checkpoint.cpu;
        take_checkpoint();
        int64_t off_cpu = wall - (checkpoint.cpu - cpu);
        length -= LESSER(GREATER(off_cpu, 0), length);
    }
    if (UNLIKELY(rank->diversion))
        *rank->diversion += (double)length / NANOSECONDS;
    else if (rank->is_timed)
        rank_owe_burst(rank, (double)length / NANOSECONDS);
    else
        rank->untimed_seconds += (double)length / NANOSECONDS;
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
    if (cores_are_contended(rank->host))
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
    static THREAD_LOCAL int64_t last_cpu;
    int64_t cpu = options.measure_compute ? real_nanoseconds(CLOCK_THREAD_CPUTIME_ID) : 0;
    double since = last_cpu ? (double)(cpu - last_cpu) / NANOSECONDS * options.host_speed / rank->host->speed : 0;
    last_cpu = cpu;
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
