#include "rank/crash.h"

#include "rank/backtrace.h"
#include "rank/output.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { HANDLER_STACK_BYTES = 256 << 10, SIGNAL_STATUS = 128, FLUSH_SECONDS = 5 };

static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGTERM, SIGINT, SIGHUP, SIGXCPU};

static void (*describe)(bool is_orderly);
static struct backtrace backtrace;

void crash_with_overflow(const struct rank *rank)
{
    output_flush_all();
    report_error("crash", backtrace_place(&backtrace),
                 "rank %d overflowed its stack of %zu KiB; raise it with --cfg=contexts/stack-size:%zu", rank->id,
                 stack_bytes >> 10, stack_bytes >> 8);
    backtrace_report(&backtrace);
    process_stop(SIGNAL_STATUS + SIGSEGV);
}

void crash_allow_time_to_flush(void)
{
    signal(SIGALRM, SIG_DFL);
    alarm(FLUSH_SECONDS);
}

static void end_by_timeout(void)
{
    report_error("timeout", (struct place){}, "the real time was up at %.9f s of simulated time", engine_now);
    describe(false);
    if (running_task) {
        report_note((struct place){}, "rank %d was running:", running_rank->id);
        backtrace_report(&backtrace);
    }
    process_stop(STATUS_TIMEOUT);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    crash_allow_time_to_flush();

    const struct rank *rank = running_rank;
    const char *stack_pointer = (const char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
    bool from_outside = number == SIGTERM || number == SIGINT || number == SIGHUP;
    if (rank && !from_outside)
        backtrace_take(&backtrace, context);
    if (number == SIGSEGV && rank && running_task &&
        (stack_guard_holds(running_task->stack, info->si_addr) || stack_pointer < running_task->stack.bottom))
        crash_with_overflow(rank);

    output_flush_all();
    if (number == SIGXCPU)
        end_by_timeout();
    char address[64] = "";
    if (number == SIGSEGV || number == SIGBUS)
        snprintf(address, sizeof address, " at address %p", info->si_addr);
    if (rank && !from_outside)
        report_error("crash", backtrace_place(&backtrace), "rank %d crashed: %s (SIG%s)%s", rank->id,
                     sigdescr_np(number), sigabbrev_np(number), address);
    else
        report_error(from_outside ? "killed" : "crash", (struct place){},
                     "the run ended at %.9f s of simulated time: %s (SIG%s)%s", engine_now, sigdescr_np(number),
                     sigabbrev_np(number), address);
    backtrace_report(&backtrace);
    if (from_outside)
        raise(number); /* a shell stops its script only if the program dies of the signal */
    process_stop(SIGNAL_STATUS + number);
}

void crash_prepare_thread(void)
{
    stack_t stack = {.ss_sp = memory_reserve(HANDLER_STACK_BYTES, 1, "signals"), .ss_size = HANDLER_STACK_BYTES};
    sigaltstack(&stack, nullptr);
}

void crash_handlers_install(void (*describe_ranks)(bool is_orderly))
{
    describe = describe_ranks;
    crash_prepare_thread();
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER},
                     before;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], nullptr, &before) == 0 && before.sa_handler == SIG_DFL) /* a sanitizer's says more */
            sigaction(signals[i], &action, nullptr);
}

void crash_handlers_remove(void)
{
    struct sigaction current;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], nullptr, &current) == 0 && current.sa_sigaction == on_signal)
            signal(signals[i], SIG_DFL);
}
