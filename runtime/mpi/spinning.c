#include "mpi/spinning.h"

#include "rank/compute.h"

enum { LEAST_POLLS_PER_RANK = 2000, TIMED_POLLS = 256, LONGEST_IDLE_GAP_NS = 300 };
/* A loop that reads the clock may have a deadline. */
static constexpr double LONGEST_DEADLINE = 3600;

static int64_t failures;
static uint64_t streak = 1;
static int blocked_count;

void spinning_note_progress(void)
{
    failures = 0;
    streak++;
    for (int id = 0; UNLIKELY(blocked_count) && id < rank_count(); id++) {
        struct process *process = rank_by_id(id)->process;
        blocked_count -= process->is_spinning;
        if (process->is_spinning)
            process_notify(process);
        process->is_spinning = false;
    }
}

static COLD bool examine(struct suspicion *suspicion, struct rank *rank)
{
    if (suspicion->polls++ == 0) {
        suspicion->clock_readings = rank->clock_readings;
        burst_watch(rank, true);
    }
    if (suspicion->polls <= TIMED_POLLS)
        return false;
    suspicion->polls = 0;
    bool works =
        rank->watched_nanoseconds > (int64_t)TIMED_POLLS * LONGEST_IDLE_GAP_NS || rank->thread_count ||
        (suspicion->clock_readings != rank->clock_readings && engine_now < suspicion->since + LONGEST_DEADLINE);
    burst_watch(rank, false);
    if (works) {
        failures -= failures / 16; /* the timing may have been unlucky, so it is soon done again */
        return false;
    }
    blocked_count++;
    rank->process->is_spinning = true;
    process_listen();
    blocked_count -= rank->process->is_spinning;
    rank->process->is_spinning = false;
    return true;
}

bool spinning_note_failure(struct suspicion *suspicion)
{
    if (suspicion->streak != streak) {
        if (suspicion->polls)
            burst_watch(running_rank, false);
        *suspicion = (struct suspicion){.since = engine_now, .streak = streak};
    }
    failures++;
    bool is_suspect = failures >= options.poll_limit && options.poll_limit &&
                      failures >= LESSER(options.poll_limit, LEAST_POLLS_PER_RANK) * rank_count();
    return UNLIKELY(is_suspect || suspicion->polls) && examine(suspicion, running_rank);
}
