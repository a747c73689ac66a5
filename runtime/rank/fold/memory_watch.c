#include "rank/fold/memory_watch.h"

#include "base/text.h"
#include "rank/crash.h"
#include "rank/fold/sites.h"
#include "rank/rank.h"
#include "rank/real.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* The margin is more than a program can touch in one period. */
enum { PERIOD_NS = 20000000, MARGIN_BYTES = 384 << 20, SMALL_RUN_BYTES = 64 << 20, SITES_SHOWN = 5 };

static timer_t timer;
static bool is_watching;

/* This runs in a signal handler, so it uses no stream and no heap. Returns "" on failure. */
static const char *read_small_file(const char *path)
{
    static char text[4096];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : pread(descriptor, text, sizeof text - 1, 0);
    text[GREATER(length, 0)] = '\0';
    if (descriptor >= 0)
        close(descriptor);
    return text;
}

static double bytes_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? 1024 * (double)strtoull(found + strlen(label), nullptr, 10) : 0;
}

static double limit_in(const char *path)
{
    double limit = (double)strtoull(read_small_file(path), nullptr, 10);
    return limit > 0 ? limit : INFINITY;
}

/* That of a container, or of the nearest control group that has one. */
static double control_group_limit(void)
{
    static const char root[] = "/sys/fs/cgroup", name[] = "/memory.max";
    char path[1024];
    const char *own = strstr(read_small_file("/proc/self/cgroup"), "0::/");
    own = own ? own + strlen("0::") : "";
    snprintf(path, sizeof path - sizeof name, "%s%.*s", root, (int)strcspn(own, "\n"), own);
    double limit = limit_in("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    for (char *end = path + strlen(path); end && end >= path + strlen(root); end = memrchr(path, '/', end - path)) {
        memcpy(end, name, sizeof name);
        limit = fmin(limit, limit_in(path));
    }
    return limit;
}

static double margin_of(double bytes)
{
    return fmin(MARGIN_BYTES, bytes / 8);
}

/* Returns null while there is room. */
static const char *exhausted_limit(double used)
{
    static double group_limit;
    if (options.memory_limit > 0)
        return used > options.memory_limit ? "smpi/memory-limit" : nullptr;
    if (used < SMALL_RUN_BYTES)
        return nullptr;
    group_limit = group_limit > 0 ? group_limit : control_group_limit();
    if (used > group_limit - margin_of(group_limit))
        return "the limit of its container";
    const char *machine = read_small_file("/proc/meminfo");
    double total = bytes_after(machine, "MemTotal:");
    double available = bytes_after(machine, "MemAvailable:") + bytes_after(machine, "SwapFree:");
    /* A small run on a full machine is not the one that Linux would kill. */
    return available < margin_of(total) && used > total / 4 ? "all that this machine has free" : nullptr;
}

static void advise(void)
{
    sites_report(SITES_SHOWN);
    sites_report_unused();
}

static void check(int number UNUSED)
{
    int saved_errno = errno;
    /* A page of the folded block counts once for each mapping in the process's own figure for shared memory. */
    const char *own = read_small_file("/proc/self/status");
    double used = bytes_after(own, "RssAnon:") + bytes_after(own, "VmPTE:");
    const char *limit = exhausted_limit(used);
    char size[SIZE_TEXT_BYTES];
    if (limit) {
        crash_allow_time_to_flush();
        memory_fail("out of memory: %d ranks use %s, which is %s", rank_count(), size_text(size, used), limit);
    }
    errno = saved_errno;
}

/* A timer on CPU time interrupts no system call. Debuggers pass this signal on in silence, and programs seldom use it.
 */
void memory_watch_start(void)
{
    memory_advise = advise;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, ._sigev_un._tid = gettid()};
    sigaction(SIGURG, &(struct sigaction){.sa_handler = check, .sa_flags = SA_RESTART | SA_ONSTACK}, nullptr);
    is_watching = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
    if (is_watching)
        timer_settime(timer, 0, &(struct itimerspec){{0, PERIOD_NS}, {0, PERIOD_NS}}, nullptr);
}

void memory_watch_stop(void)
{
    if (is_watching)
        timer_delete(timer);
}

void memory_watch_note_refusal(const char *site, size_t bytes)
{
    static bool has_warned;
    char size[SIZE_TEXT_BYTES];
    if (has_warned)
        return;
    has_warned = true;
    report("warning: rank %d cannot allocate %s at %s, for lack of memory or address space; --share folds a site",
           running_rank->id, size_text(size, (double)bytes), site);
    advise();
}
