/* A rank as a process: its exit, its process id and its host's name. */
#include "base/text.h"
#include "rank/loader.h"
#include "rank/rank.h"
#include "rank/real.h"

#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

EXPORT void exit(int status)
{
    if (running_rank)
        rank_exit(status, true);
    REAL(exit)(status);
    unreachable();
}

EXPORT void _exit(int status)
{
    /* The child of a vfork() shares our memory, so only its process id tells it apart. */
    if (running_task && REAL(getpid)() == simulator_pid)
        rank_exit(status, false);
    process_stop(status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

EXPORT int __cxa_atexit(void (*function)(void *), void *argument, void *module_handle);
CALLED_EARLY EXPORT int __cxa_atexit(void (*function)(void *), void *argument, void *module_handle)
{
    /* The handle is null in an executable that is not position-independent. */
    if (!running_rank || (module_handle && !loader_is_private_code(module_handle)))
        return REAL(__cxa_atexit)(function, argument, module_handle);
    rank_add_exit_handler((struct exit_handler){.function = function, .argument = argument, .module = module_handle});
    return 0;
}

EXPORT int on_exit(void (*func)(int, void *), void *arg)
{
    if (!loader_is_private_code((void *)func))
        return REAL(on_exit)(func, arg);
    rank_add_exit_handler((struct exit_handler){.status_function = func, .argument = arg, .module = (void *)func});
    return 0;
}

/* Rank 0 has the real id. The others have ids above any that Linux gives, and unlike those of a run beside this one. */
static pid_t pid_of_rank(int id)
{
    enum { ABOVE_REAL_PIDS = 1 << 22, SPREAD = 1 << 30 };
    return id ? ABOVE_REAL_PIDS + (pid_t)((hash_mix(simulator_pid) >> 32) % SPREAD) + id : simulator_pid;
}

EXPORT pid_t getpid(void)
{
    return running_rank && !process_is_forked ? pid_of_rank(running_rank->id) : REAL(getpid)();
}

EXPORT int kill(pid_t pid, int sig)
{
    bool is_rank = simulator_pid && pid >= pid_of_rank(1) && pid < pid_of_rank(1) + rank_count() - 1;
    return REAL(kill)(is_rank ? simulator_pid : pid, sig);
}

EXPORT int gethostname(char *name, size_t len)
{
    if (!running_rank)
        return REAL(gethostname)(name, len);
    if ((size_t)snprintf(name, len, "%s", host_name(running_rank->host)) < len)
        return 0;
    errno = ENAMETOOLONG;
    return -1;
}

EXPORT int uname(struct utsname *name)
{
    int result = REAL(uname)(name);
    if (result == 0 && running_rank)
        snprintf(name->nodename, sizeof name->nodename, "%s", host_name(running_rank->host));
    return result;
}

/* A program that looks up the name that it was given means this machine. */
static const char *real_host(const char *name)
{
    return name && running_rank && text_equal(name, host_name(running_rank->host)) ? "localhost" : name;
}

EXPORT struct hostent *gethostbyname(const char *name)
{
    return REAL(gethostbyname)(real_host(name));
}

EXPORT int getaddrinfo(const char *restrict name, const char *restrict service, const struct addrinfo *restrict req,
                       struct addrinfo **restrict pai)
{
    return REAL(getaddrinfo)(real_host(name), service, req, pai);
}
