/*
 * The cost of tests and probes. A failed one costs what it does on a real machine. A rank that does nothing else naps
 * for longer and longer, but wakes at its next event, so a long wait takes few polls and ends on time.
 */
#include "mpi/process.h"
#include "mpi/spinning.h"
#include "rank/progress.h"

#include <math.h>

static constexpr double LONGEST_NAP = 1e-3;
static constexpr double LONGEST_EXPLORING_NAP = 1;
/* A nap is this part of the time spent polling so far, which bounds the error of a loop that gives up by itself. */
static constexpr double NAP_FRACTION = 1.0 / 256;
/* Several naps, up to this part, are taken as one, and the polls that they stand for then need no switch. */
static constexpr double MERGED_FRACTION = 1.0 / 32;
enum { FREE_SPINS = 64, POLLS_AFTER_FAILURE = 100000 };

struct polling {
    struct timer alarm;
    struct process *process;
    double streak_start, last_end;
    uint64_t last_call, last_clock_reading;
    int failures[POLL_KIND_COUNT]; /* in a row, for SimGrid's rule */
    int spins, prepaid_polls;
    struct suspicion suspicion;
};

static size_t nap_count;

static void end_nap(struct timer *alarm)
{
    struct process *process = CONTAINER_OF(alarm, struct polling, alarm)->process;
    nap_count--;
    task_wake(process->listener);
    process->listener = nullptr;
}

void process_wake_listener(struct process *process)
{
    struct polling *polling = process->polling;
    if (polling && polling->alarm.node.position) {
        timer_cancel(&polling->alarm);
        polling->streak_start = engine_now;
        polling->prepaid_polls = 0;
        nap_count--;
    }
    task_wake(process->listener);
    process->listener = nullptr;
}

void process_listen(void)
{
    running_process()->listener = running_task;
    task_block();
}

static struct polling *own_polling(void)
{
    struct process *process = running_process();
    if (!process->polling) {
        process->polling = NEW(struct polling);
        *process->polling = (struct polling){.alarm.fire = end_nap, .process = process, .streak_start = engine_now};
    }
    return process->polling;
}

static void nap(struct polling *polling, double cost, bool may_merge)
{
    /* They may be waiting for the rank that failed, and a real launcher would have stopped them. */
    static int polls_after_failure;
    if (ranks_have_failed() && ++polls_after_failure > POLLS_AFTER_FAILURE)
        ranks_fail_deadlocked();
    /* If only pollers have timers, longer naps would bring no event closer, unless this one watches the clock. */
    bool watches_clock = polling->last_clock_reading != running_rank->clock_readings;
    bool is_idle = engine_timer_count() == nap_count && !watches_clock;
    polling->last_clock_reading = running_rank->clock_readings;

    double seconds = cost;
    if (options.seed) /* its delays are long, and its times do not matter */
        seconds = fmax(fmin(engine_now - polling->streak_start, is_idle ? 0 : LONGEST_EXPLORING_NAP), cost);
    else if (!is_idle)
        seconds = fmax(fmin((engine_now - polling->streak_start) * NAP_FRACTION, LONGEST_NAP), cost);
    seconds = GREATER(seconds, options.timing_precision);
    double merged =
        may_merge && !watches_clock && !is_idle ? (engine_now - polling->streak_start) * MERGED_FRACTION : 0;
    polling->prepaid_polls = (int)LESSER(GREATER(merged / seconds - 1, 0), MERGED_FRACTION / NAP_FRACTION);
    double date = engine_now + seconds * (polling->prepaid_polls + 1);
    if (progress_is_due || !engine_skip_to(date)) {
        nap_count++;
        timer_set(&polling->alarm, date);
        process_listen();
    }
}

static void begin_poll(struct polling *polling)
{
    if (polling->process->call_count > polling->last_call + 1 || engine_now > polling->last_end + POLL_LONGEST_GAP) {
        polling->streak_start = engine_now;
        polling->prepaid_polls = 0;
    }
}

static void end_poll(struct polling *polling)
{
    polling->last_call = polling->process->call_count;
    polling->last_end = engine_now;
}

/* SimGrid's rule, for a user who asks for it: every poll sleeps first, and longer after each failure. */
static bool poll_as_simgrid(int *failures, double seconds, bool (*check)(void *), void *context)
{
    task_sleep(GREATER(seconds * (*failures + 1), options.timing_precision));
    bool succeeded = check(context);
    *failures = succeeded ? 0 : *failures + 1;
    return succeeded;
}

bool process_poll(enum poll_kind kind, bool (*check)(void *), void *context)
{
    double cost =
        kind == POLL_TEST ? running_process()->options->test_seconds : running_process()->options->iprobe_seconds;
    struct polling *polling = own_polling();
    if (polling->process->call_count > polling->last_call + 1)
        spinning_note_progress();
    begin_poll(polling);
    bool succeeded =
        options.grow_poll_times ? poll_as_simgrid(&polling->failures[kind], cost, check, context) : check(context);
    if (!succeeded && spinning_note_failure(&polling->suspicion)) {
        succeeded = check(context);
    } else if (!succeeded && polling->prepaid_polls) {
        polling->prepaid_polls--;
    } else if (!succeeded && !options.grow_poll_times) {
        nap(polling, cost, true);
        succeeded = check(context);
    }
    if (succeeded)
        spinning_note_progress();
    end_poll(polling);
    return succeeded;
}

void process_yield_if_spinning(void)
{
    struct polling *polling = own_polling();
    polling->spins =
        engine_now <= polling->last_end + (options.measure_compute ? POLL_LONGEST_GAP : 0) ? polling->spins + 1 : 0;
    if (polling->spins > FREE_SPINS)
        nap(polling, running_process()->options->test_seconds, false);
    else
        polling->streak_start = engine_now;
    end_poll(polling);
}
