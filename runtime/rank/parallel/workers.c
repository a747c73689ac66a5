#include "rank/parallel/workers.h"

#include "base/results.h"
#include "base/text.h"
#include "rank/compute.h"
#include "rank/crash.h"
#include "rank/output.h"
#include "rank/parallel/guard.h"
#include "rank/parallel/safety.h"
#include "rank/real.h"

#include <math.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * In nanoseconds. An idle thread looks at the baton once in LONG_BURST, for which a burst must stay on offer to be
 * worth the move. It spins while that has lately paid, and otherwise naps between two looks.
 */
enum { LONG_BURST = 15000, EAGER_SPELL = 5000000, SHORTEST_NAP = 50000, LONGEST_NAP = 2000000 };
enum { MOST_WORKERS = 1024 };
/* The baton is one of these, or else the number of an offer. */
enum { BATON_HELD, BATON_FOR_FIRST_THREAD, FIRST_OFFER };

/* A burst that is on offer, or away. */
struct burst {
    struct rank *rank;
    double start_date, known_date; /* the second is the earliest at which it can end */
    int64_t start_ticks;
    struct work_clock clock;
    double seconds;
    atomic_bool has_ended;
};

bool workers_are_on;
THREAD_LOCAL bool thread_is_parking;

static struct {
    alignas(CACHE_LINE) _Atomic uint64_t state;
    _Atomic int64_t long_at_ticks; /* counted, a burst may go away only once it is sure to take time */
    _Atomic pthread_t holder;
} baton;

static THREAD_LOCAL uint64_t own_offer; /* 0 if there is none */
static THREAD_LOCAL struct work_clock own_clock;
static THREAD_LOCAL bool is_first_thread;

/* These belong to whoever has the baton. */
static struct burst offered;
static uint64_t last_offer = FIRST_OFFER;
static VECTOR(struct burst *) away;
static int64_t away_total;
static int thread_count = 1, most_threads = 1;

static pthread_mutex_t scouting = PTHREAD_MUTEX_INITIALIZER; /* the other idle threads sleep on it */
static const char *obstacle;
static void (*halt)(void);

void baton_offer(struct rank *rank)
{
    offered.rank = rank;
    offered.start_date = engine_now + rank->owed_seconds;
    offered.start_ticks = rank->burst_start_count;
    offered.clock = own_clock;
    if (options.compute == COMPUTE_COUNTED) {
        int64_t ticks = rank->burst_start_count + (int64_t)(options.cpu_threshold * options.instruction_rate) + 2;
        atomic_store_explicit(&baton.long_at_ticks, ticks, memory_order_relaxed);
        atomic_store_explicit(&baton.holder, own_clock.thread, memory_order_relaxed);
    }
    atomic_store_explicit(&baton.state, own_offer = ++last_offer, memory_order_release);
}

bool baton_reclaim(void)
{
    if (!own_offer)
        return true;
    uint64_t expected = own_offer;
    bool is_back = atomic_compare_exchange_strong(&baton.state, &expected, BATON_HELD);
    own_offer = is_back ? 0 : own_offer;
    return is_back;
}

static void pause_for(int64_t nanoseconds)
{
    for (int64_t end = real_nanoseconds(CLOCK_MONOTONIC) + nanoseconds; real_nanoseconds(CLOCK_MONOTONIC) < end;)
        __builtin_ia32_pause();
}

static void nap(int64_t nanoseconds)
{
    syscall(SYS_nanosleep, &(struct timespec){0, nanoseconds}, nullptr);
}

[[noreturn]] static void sleep_for_ever(void)
{
    for (;;)
        pause();
}

static bool try_to_take(void)
{
    uint64_t offer = atomic_load_explicit(&baton.state, memory_order_acquire);
    if (offer == BATON_FOR_FIRST_THREAD)
        return is_first_thread && atomic_compare_exchange_strong(&baton.state, &offer, BATON_HELD);
    pause_for(LONG_BURST);
    if (offer == BATON_HELD)
        return false;
    struct work_clock holder = {.thread = atomic_load_explicit(&baton.holder, memory_order_relaxed)};
    if (options.compute == COMPUTE_COUNTED &&
        work_clock_read(holder) <= atomic_load_explicit(&baton.long_at_ticks, memory_order_relaxed))
        return false;
    return atomic_load_explicit(&baton.state, memory_order_relaxed) == offer &&
           atomic_compare_exchange_strong(&baton.state, &offer, BATON_HELD);
}

static void *work(void *argument);

/* Through a sanitizer, if there is one, which must know the threads that run ranks. */
static bool start_worker(void)
{
    typeof(pthread_create) *create = (typeof(pthread_create) *)dlsym(RTLD_DEFAULT, "pthread_create");
    pthread_t thread;
    return create(&thread, nullptr, work, nullptr) == 0 && pthread_detach(thread) == 0;
}

static void send_away(void)
{
    struct rank *rank = offered.rank;
    struct burst *burst = rank->away_burst;
    burst->rank = rank;
    burst->start_date = burst->known_date = offered.start_date;
    burst->clock = offered.clock;
    /* The part of a measured burst that is already over is left out, since the thread may not have been running. */
    burst->start_ticks = options.compute == COMPUTE_COUNTED ? offered.start_ticks + 1 : work_clock_read(offered.clock);
    VECTOR_PUSH(&away, burst);
    engine_outside_count++;
    away_total++;
    running_rank = rank;
    output_collect();
    running_rank = nullptr;
    if (thread_count < most_threads && away.count + 1 == (size_t)thread_count)
        thread_count += start_worker();
}

static void wait_for_baton(bool is_eager)
{
    pthread_mutex_lock(&scouting);
    int64_t eager_until = is_eager ? real_nanoseconds(CLOCK_MONOTONIC) + EAGER_SPELL : 0, nap_length = SHORTEST_NAP;
    bool is_handed_over = false;
    while (!is_handed_over && !try_to_take()) {
        is_handed_over = atomic_load(&baton.state) == BATON_FOR_FIRST_THREAD && !is_first_thread;
        if (real_nanoseconds(CLOCK_MONOTONIC) < eager_until) {
            syscall(SYS_sched_yield);
        } else {
            nap(nap_length);
            nap_length = LESSER(nap_length + nap_length / 4, LONGEST_NAP);
        }
    }
    pthread_mutex_unlock(&scouting);
    if (is_handed_over)
        sleep_for_ever();
    if (workers_are_on)
        send_away();
}

static void *work(void *argument UNUSED)
{
    own_clock = work_clock_of_this_thread();
    crash_prepare_thread();
    wait_for_baton(true);
    engine_run();
    halt();
    workers_are_on = false;
    atomic_store(&baton.state, BATON_FOR_FIRST_THREAD);
    sleep_for_ever();
}

void baton_await(double burst_seconds)
{
    running_rank->away_burst->seconds = burst_seconds;
    own_offer = 0;
    thread_is_parking = true;
    task_block();
}

void workers_after_switch(void)
{
    struct rank *rank = running_rank;
    thread_is_parking = false;
    rank_leave_thread();
    atomic_store_explicit(&rank->away_burst->has_ended, true, memory_order_release);
    wait_for_baton(true);
}

static bool collect(void)
{
    for (size_t i = 0; i < away.count; i++) {
        struct burst *burst = away.items[i];
        if (!atomic_load_explicit(&burst->has_ended, memory_order_acquire))
            continue;
        atomic_store_explicit(&burst->has_ended, false, memory_order_relaxed);
        away.items[i] = away.items[--away.count];
        engine_outside_count--;
        burst_schedule_end(burst->rank, burst->seconds);
        return true;
    }
    return false;
}

/* Returns the real seconds that it must still run to be known to end after `date`, or 0. */
static double shortfall(struct burst *burst, double date)
{
    /* Slightly less than the truth, so that rounding cannot make it more. */
    double pace = options.host_speed / burst->rank->host->speed * (1 - 1e-9);
    if (burst->known_date > date)
        return 0;
    double known_date =
        burst->start_date + work_seconds((double)(work_clock_read(burst->clock) - burst->start_ticks)) * pace;

    if (!atomic_load_explicit(&burst->has_ended, memory_order_acquire)) /* else its thread may be in another burst */
        burst->known_date = known_date;
    return burst->known_date > date ? 0 : fmax((date - burst->known_date) / pace, 1e-9);
}

static bool await_outside(double date)
{
    for (int64_t since = 0, next_look = 0;; __builtin_ia32_pause()) {
        if (collect())
            return false;
        int64_t now = next_look ? real_nanoseconds(CLOCK_MONOTONIC) : 0;
        if (now < next_look)
            continue;
        double seconds = 0;
        VECTOR_EACH (burst, &away)
            seconds = fmax(seconds, shortfall(*burst, date));
        if (seconds == 0)
            return true;
        now = real_nanoseconds(CLOCK_MONOTONIC);
        since = since ? since : now;
        next_look = now + (int64_t)fmin(seconds * NANOSECONDS, SHORTEST_NAP);
        if (now - since > EAGER_SPELL)
            nap((int64_t)fmin(fmin(seconds * NANOSECONDS, (double)(now - since) / 64), LONGEST_NAP));
        else if (now - since > SHORTEST_NAP)
            syscall(SYS_sched_yield);
    }
}

void workers_drain(void)
{
    while (away.count)
        await_outside(INFINITY);
}

/* A container may be allowed less time than its cores would give. */
static int available_cores(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    size_t length;
    char *text = text_read_file("/sys/fs/cgroup/cpu.max", BUFSIZ, &length);
    double quota, period;
    const char *rest = text ? text_scan_number(text, &quota) : nullptr;
    if (rest && text_to_number(rest, &period) && period > 0)
        cores = (int)fmin(cores, ceil(quota / period));
    free(text);
    return GREATER(cores, 1);
}

void workers_start(void (*on_halt)(void))
{
    halt = on_halt;
    is_first_thread = true;
    int wanted = rank_count() == 1 ? 1 : (int)LESSER(options.jobs ? options.jobs : available_cores(), MOST_WORKERS);
    /* Counted, a run is cut at the same places whatever the number of threads, and so gives the same result. */
    if (wanted == 1 && options.compute != COMPUTE_COUNTED)
        return;
    obstacle = safety_find_obstacle();
    if (!obstacle)
        obstacle = guards_install();
    if (obstacle || wanted == 1)
        return;
    own_clock = work_clock_of_this_thread();
    struct burst *bursts = NEW_ARRAY(struct burst, rank_count());
    for (int id = 0; id < rank_count(); id++)
        rank_by_id(id)->away_burst = &bursts[id];
    engine_await_outside = await_outside;
    most_threads = LESSER(wanted, rank_count());
    thread_count = 2;
    workers_are_on = true;
    if (!start_worker()) {
        workers_are_on = false;
        most_threads = 1;
    }
}

void workers_write(void)
{
    result_begin("");
    result_integer("jobs", most_threads);
    result_integer("parallel_bursts", away_total);
    result_text("one_job_reason", obstacle);
    result_end();
}

void workers_run_engine(void)
{
    engine_run();
    halt();
    workers_are_on = false;
}
