#include "supervise/child.h"

#include "base/options.h"
#include "base/results.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 2, LONGEST_WAIT_SECONDS = 3600 };

static sigset_t awaited, inherited_mask;

void child_hold_signals(void)
{
    static const int forwarded[] = {SIGTERM, SIGINT, SIGHUP};
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++) {
        struct sigaction action;
        if (sigaction(forwarded[i], nullptr, &action) == 0 && action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&awaited, forwarded[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&awaited, SIGCHLD);
    sigset_t held = awaited;
    sigaddset(&held, SIGPIPE); /* a closed pipe must not cost the files */
    sigprocmask(SIG_BLOCK, &held, &inherited_mask);
}

int child_release_signals(void)
{
    int found = 0;
    for (int number; (number = sigtimedwait(&awaited, nullptr, &(struct timespec){})) > 0;)
        if (number != SIGCHLD)
            found = number;
    sigprocmask(SIG_UNBLOCK, &awaited, nullptr);
    return found;
}

pid_t child_fork(void)
{
    pid_t parent = getpid(), pid = fork();
    if (pid < 0)
        fatal(STATUS_FAILURE, "cannot start a process: %s", strerror(errno));
    if (pid > 0)
        return pid;
    report_conclude = nullptr;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(STATUS_FAILURE);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    return 0;
}

[[noreturn]] static void become(const struct child *child)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        dup2(child->streams[stream], stream);
    fcntl(child->results, F_SETFD, 0);
    setenv(RESULTS_VARIABLE, text_format("%d", child->results), 1);
    execv(child->path, child->words);
    fatal(STATUS_FAILURE, "cannot run '%s': %s", child->path, strerror(errno));
}

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void await_signal(pid_t pid, double seconds, struct ending *ending)
{
    double whole, fraction = modf(fmin(fmax(seconds, 0), LONGEST_WAIT_SECONDS), &whole);
    siginfo_t info;
    int number = sigtimedwait(&awaited, &info, &(struct timespec){(time_t)whole, (long)(fraction * 1e9)});
    if (number < 0 || number == SIGCHLD)
        return;
    ending->interruption = number;
    if (number != SIGINT || info.si_code != SI_KERNEL) /* a terminal has told the child too */
        kill(pid, number);
}

static struct ending await_end(pid_t pid)
{
    struct ending ending = {};
    struct rusage usage = {};
    double deadline = options.timeout_seconds ? now() + options.timeout_seconds : INFINITY;
    while (wait4(pid, &ending.wait_status, WNOHANG, &usage) == 0) {
        if (now() >= deadline) {
            kill(pid, ending.is_late ? SIGKILL : SIGXCPU);
            deadline = ending.is_late ? INFINITY : now() + GRACE_SECONDS;
            ending.is_late = true;
        }
        await_signal(pid, deadline - now(), &ending);
    }
    ending.peak_bytes = (int64_t)usage.ru_maxrss << 10;
    return ending;
}

/* The numbers of this process's children, separated by blanks. */
static char *list_children(void)
{
    size_t length;
    char *list = text_read_file("/proc/thread-self/children", 1 << 20, &length);
    return list ? list : text_copy("");
}

/* A script or a wrapper that is stopped leaves the simulation behind, and it becomes a child of this process. */
static void kill_orphans(const char *spared)
{
    for (bool has_killed = true; has_killed;) {
        g_autofree char *list = list_children();
        has_killed = false;
        for (char *rest = list, *word; (word = text_next_field(&rest, " "));) {
            pid_t pid = (pid_t)strtol(word, nullptr, 10);
            if (pid > 0 && !text_is_among(word, spared) && waitpid(pid, nullptr, WNOHANG) == 0 &&
                kill(pid, SIGKILL) == 0)
                has_killed |= waitpid(pid, nullptr, 0) == pid;
        }
    }
}

struct ending child_run(const struct child *child)
{
    g_autofree char *earlier = list_children(); /* such as a shell's >(tee log) */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = child_fork();
    if (pid == 0)
        become(child);
    struct ending ending = await_end(pid);
    if (ending.is_late || ending.interruption)
        kill_orphans(earlier);
    return ending;
}
