/* Clocks and sleeps, in simulated time. */
#include "rank/compute.h"
#include "rank/loader.h"
#include "rank/parallel/guard.h"
#include "rank/real.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)

static constexpr double YIELD_SECONDS = 1e-6;
static constexpr double LONGEST_REAL_SLEEP = 1e-3;

static int ask_kernel_for_time(clockid_t clock, struct timespec *time)
{
    return (int)syscall(SYS_clock_gettime, clock, time);
}

int (*real_clock_gettime)(clockid_t clock, struct timespec *time) = ask_kernel_for_time;

static bool is_simulated(void)
{
    return running_rank && !process_is_forked;
}

/* Only a rank's main thread, in the program's own code, can make simulated time pass. */
static bool can_pass_time(void)
{
    return is_simulated() && rank_is_in_program();
}

/* They may hold locks, and what they do for themselves must not move MPI's clock. */
static bool is_underneath_program(const void *caller)
{
    return loader_is_tool_code(caller) || loader_is_openmp_code(caller);
}

static int64_t elapsed_nanoseconds(const void *caller)
{
    struct rank *rank = running_rank;

    /* It may hold a lock, and so must not be made to wait for the baton. */
    if (guards_are_on && is_underneath_program(caller))
        return llround(rank->burst_date * NANOSECONDS);
    bool is_in_program = can_pass_time();
    if (is_in_program)
        program_suspend(rank);
    bool is_charged = is_in_program && !is_underneath_program(caller);
    double date = is_charged ? rank_read_clock(rank) : running_task ? rank_date(rank) : rank_date_in_thread(rank);
    if (is_in_program) {
        rank->untimed_seconds += is_charged ? 0 : options.wtime_seconds;
        program_resume(rank);
    }
    return llround((date + rank->untimed_seconds) * NANOSECONDS);
}

/* Unless computation is measured a run must repeat exactly, so its calendar starts at the Unix epoch and not today. */
static int64_t origin_nanoseconds(clockid_t clock)
{
    static int64_t today;
    if (options.compute != COMPUTE_MEASURED ||
        (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE && clock != CLOCK_TAI))
        return 0;
    if (!today)
        today = real_nanoseconds(CLOCK_REALTIME);
    return today;
}

static int64_t read_clock(clockid_t clock, const void *caller)
{
    return is_simulated() ? origin_nanoseconds(clock) + elapsed_nanoseconds(caller) : real_nanoseconds(clock);
}

static struct timespec to_timespec(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
}

static struct timeval to_timeval(int64_t nanoseconds)
{
    return (struct timeval){nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS / 1000};
}

static double to_seconds(const struct timespec *time)
{
    return (double)time->tv_sec + (double)time->tv_nsec / NANOSECONDS;
}

EXPORT int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if (!is_simulated() || clock_id > CLOCK_TAI)
        return real_clock_gettime(clock_id, tp);
    *tp = to_timespec(read_clock(clock_id, CALLER));
    return 0;
}

EXPORT int gettimeofday(struct timeval *restrict tv, void *restrict tz)
{
    if (tz)
        *(struct timezone *)tz = (struct timezone){};
    *tv = to_timeval(read_clock(CLOCK_REALTIME, CALLER));
    return 0;
}

EXPORT int timespec_get(struct timespec *ts, int base)
{
    if (base != TIME_UTC)
        return 0;
    *ts = to_timespec(read_clock(CLOCK_REALTIME, CALLER));
    return base;
}

EXPORT time_t time(time_t *timer)
{
    time_t seconds = read_clock(CLOCK_REALTIME, CALLER) / NANOSECONDS;
    if (timer)
        *timer = seconds;
    return seconds;
}

/* A real MPI process spins while it waits, so its CPU time is its elapsed time. */
EXPORT clock_t clock(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID, CALLER) / (NANOSECONDS / CLOCKS_PER_SEC);
}

EXPORT clock_t times(struct tms *buffer)
{
    if (!is_simulated())
        return REAL(times)(buffer);
    clock_t ticks = read_clock(CLOCK_MONOTONIC, CALLER) / (NANOSECONDS / sysconf(_SC_CLK_TCK));
    if (buffer)
        *buffer = (struct tms){.tms_utime = ticks};
    return ticks;
}

EXPORT int getrusage(__rusage_who_t who, struct rusage *usage)
{
    int result = REAL(getrusage)(who, usage);
    if (result == 0 && who != RUSAGE_CHILDREN && is_simulated()) {
        usage->ru_utime = to_timeval(read_clock(CLOCK_MONOTONIC, CALLER));
        usage->ru_stime = (struct timeval){};
    }
    return result;
}

static bool has_busy_threads(const struct rank *rank)
{
    return rank->thread_count || (rank->region && rank->threads);
}

void (*rank_on_sleep)(const struct rank *, bool);

static int sleep_for(double seconds)
{
    struct rank *rank = running_rank;
    /* It may be waiting for its own threads, which run in real time. */
    int64_t real_start = has_busy_threads(rank) ? real_nanoseconds(CLOCK_MONOTONIC) : 0;
    if (real_start)
        REAL(usleep)((useconds_t)(fmin(fmax(seconds, 0), LONGEST_REAL_SLEEP) * 1e6));
    if (real_start && rank->burst_start)
        rank->burst_start += real_nanoseconds(CLOCK_MONOTONIC) - GREATER(real_start, rank->burst_start);
    program_suspend(rank);
    rank_settle(rank);
    rank->spent_seconds += fmax(seconds, 0);
    if (rank_on_sleep)
        rank_on_sleep(rank, true);
    task_sleep(seconds);
    if (rank_on_sleep)
        rank_on_sleep(rank, false);
    program_resume(rank);
    return 0;
}

static bool is_valid(const struct timespec *time)
{
    return time && time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < NANOSECONDS;
}

static double seconds_until(clockid_t clock, const struct timespec *deadline, const void *caller)
{
    struct timespec now = to_timespec(read_clock(clock, caller));
    return to_seconds(&(struct timespec){deadline->tv_sec - now.tv_sec, deadline->tv_nsec - now.tv_nsec});
}

/* The real date that is as far ahead as `deadline` is on the simulated clock. */
static struct timespec real_deadline(clockid_t clock, const struct timespec *deadline, double *seconds)
{
    *seconds = is_simulated() && is_valid(deadline) ? fmin(fmax(seconds_until(clock, deadline, nullptr), 0), 1e9) : -1;
    return *seconds < 0 ? *deadline : to_timespec(real_nanoseconds(clock) + llround(*seconds * NANOSECONDS));
}

EXPORT unsigned sleep(unsigned seconds)
{
    return can_pass_time() ? (unsigned)sleep_for(seconds) : REAL(sleep)(seconds);
}

EXPORT int usleep(useconds_t useconds)
{
    return can_pass_time() ? sleep_for(useconds / 1e6) : REAL(usleep)(useconds);
}

EXPORT int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
    return can_pass_time() && is_valid(requested_time) ? sleep_for(to_seconds(requested_time))
                                                       : REAL(nanosleep)(requested_time, remaining);
}

EXPORT int clock_nanosleep(clockid_t clock_id, int flags, const struct timespec *req, struct timespec *rem)
{
    bool is_absolute = flags & TIMER_ABSTIME;
    if (can_pass_time() && is_valid(req))
        return sleep_for(is_absolute ? seconds_until(clock_id, req, CALLER) : to_seconds(req));
    double seconds;
    struct timespec limit = is_absolute ? real_deadline(clock_id, req, &seconds) : *req;
    return REAL(clock_nanosleep)(clock_id, flags, &limit, rem);
}

/* With no descriptors, these two are the portable ways to sleep. */
EXPORT int select(int nfds, fd_set *restrict readfds, fd_set *restrict writefds, fd_set *restrict exceptfds,
                  struct timeval *restrict timeout)
{
    if (!can_pass_time() || !timeout || (nfds > 0 && (readfds || writefds || exceptfds)))
        return REAL(select)(nfds, readfds, writefds, exceptfds, timeout);
    sleep_for((double)timeout->tv_sec + (double)timeout->tv_usec / 1e6);
    *timeout = (struct timeval){};
    return 0;
}

EXPORT int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    return can_pass_time() && nfds == 0 && timeout >= 0 ? sleep_for(timeout / 1e3) : REAL(poll)(fds, nfds, timeout);
}

/* The program waits for something that only another rank can do. */
EXPORT int sched_yield(void)
{
    if (can_pass_time() && !has_busy_threads(running_rank) && !is_underneath_program(CALLER))
        return sleep_for(YIELD_SECONDS);
    return REAL(sched_yield)();
}

/* Waits for other threads are real, but their deadlines come from the simulated clock, which a timeout must move. */
static void account_for_wait(bool timed_out, double seconds)
{
    if (timed_out && seconds > 0 && can_pass_time()) {
        rank_owe_seconds(running_rank, seconds);
        program_resume(running_rank);
    }
}

EXPORT int pthread_cond_clockwait(pthread_cond_t *restrict cond, pthread_mutex_t *restrict mutex, clockid_t clock_id,
                                  const struct timespec *restrict abstime)
{
    double seconds;
    struct timespec limit = real_deadline(clock_id, abstime, &seconds);
    int result = REAL(pthread_cond_clockwait)(cond, mutex, clock_id, &limit);
    account_for_wait(result == ETIMEDOUT, seconds);
    return result;
}

EXPORT int pthread_cond_timedwait(pthread_cond_t *restrict cond, pthread_mutex_t *restrict mutex,
                                  const struct timespec *restrict abstime)
{
    enum { GLIBC_MONOTONIC_BIT = 2 }; /* no call reads a condition's clock back */
    return pthread_cond_clockwait(
        cond, mutex, cond->__data.__wrefs & GLIBC_MONOTONIC_BIT ? CLOCK_MONOTONIC : CLOCK_REALTIME, abstime);
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *restrict mutex, const struct timespec *restrict abstime)
{
    double seconds;
    struct timespec limit = real_deadline(CLOCK_REALTIME, abstime, &seconds);
    int result = REAL(pthread_mutex_timedlock)(mutex, &limit);
    account_for_wait(result == ETIMEDOUT, seconds);
    return result;
}

EXPORT int sem_timedwait(sem_t *restrict sem, const struct timespec *restrict abstime)
{
    double seconds;
    struct timespec limit = real_deadline(CLOCK_REALTIME, abstime, &seconds);
    int result = REAL(sem_timedwait)(sem, &limit);
    account_for_wait(result != 0 && errno == ETIMEDOUT, seconds);
    return result;
}
