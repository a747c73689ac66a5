#include "rank/rank.h"

#include "base/pool.h"
#include "base/results.h"
#include "platform/placement.h"
#include "rank/compute.h"
#include "rank/crash.h"
#include "rank/cxx_state.h"
#include "rank/fold/memory_watch.h"
#include "rank/fold/sites.h"
#include "rank/host_failure.h"
#include "rank/huge_pages.h"
#include "rank/launch.h"
#include "rank/libc_state.h"
#include "rank/loader.h"
#include "rank/output.h"
#include "rank/parallel/guard.h"
#include "rank/parallel/workers.h"
#include "rank/progress.h"
#include "rank/real.h"
#include "rank/storage.h"
#include "rank/symbols.h"
#include "rank/thread.h"

#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FAILURES_SHOWN = 5, SITES_SHOWN = 10 };

THREAD_LOCAL struct rank *running_rank;
bool process_is_forked;
int simulator_pid;

static VECTOR(struct rank *) ranks;
/* Whose state the process has, and whose this thread has. */
static struct rank *active;
static THREAD_LOCAL struct rank *active_here;
static const struct rank_hooks *hooks;
static int live_count, failure_count, first_failure;
static double last_exit_date;

int rank_count(void)
{
    return (int)ranks.count;
}

struct rank *rank_by_id(int id)
{
    return ranks.items[id];
}

[[gnu::nonnull]] void rank_activate(struct rank *rank)
{
    running_rank = rank;
    if (rank == active_here)
        return;
    if (active && UNLIKELY(active->threads))
        threads_pause(active);
    if (rank != active)
        libc_state_switch(active, rank);
    if (UNLIKELY(rank->libc || (active_here && active_here->libc)))
        libc_keys_switch(active_here, rank);
    if (cxx_is_used)
        cxx_state_switch(active_here, rank);
    storage_switch(rank);
    if (UNLIKELY(rank->threads))
        threads_resume(rank);
    active = active_here = rank;
}

void rank_leave_thread(void)
{
    libc_keys_switch(active_here, nullptr);
    if (cxx_is_used)
        cxx_state_leave_thread(active_here);
    running_rank = active_here = nullptr;
    running_task = nullptr;
}

/* For share/rankfold/ranks_gdb.py. */
EXPORT const uintptr_t __rankfold_debug_ranks[] = {(uintptr_t)&ranks, (uintptr_t)&active, offsetof(struct rank, id),
                                                   offsetof(struct rank, main.stack_pointer),
                                                   offsetof(struct rank, has_exited)};

/* getopt() and strtok() write to the arguments, so each rank has its own. */
static char **copy_arguments(const struct command *command)
{
    size_t table_bytes = (command->argument_count + 1) * sizeof(char *), bytes = table_bytes;
    for (int i = 0; i < command->argument_count; i++)
        bytes += strlen(command->arguments[i]) + 1;
    char **copy = memory_allocate(bytes), *text = (char *)copy + table_bytes;
    for (int i = 0; i < command->argument_count; i++) {
        copy[i] = text;
        text = stpcpy(text, command->arguments[i]) + 1;
    }
    copy[command->argument_count] = nullptr;
    return copy;
}

static void rank_main(struct task *task)
{
    const struct command *command = task->rank->command;
    char **arguments = task->rank->arguments = copy_arguments(command);
    if (command->directory && chdir(command->directory) != 0)
        fatal(STATUS_FAILURE, "rank %d cannot enter the directory '%s'", task->rank->id, command->directory);
    for (char **setting = command->environment; setting && *setting; setting++)
        putenv(*setting);
    task->rank->is_measured = rank_is_charged(task->rank);
    if (cxx_is_used)
        cxx_start_rank(task->rank);
    program_resume(task->rank);
    loader_construct_program(command->argument_count, arguments);
    rank_exit(command->main(command->argument_count, arguments, environ), true);
}

void ranks_create(int count, const struct command *command)
{
    struct rank *created = pool_carve(count * sizeof *created);
    stacks_reserve(count);
    for (struct rank *rank = created; rank < created + count; rank++) {
        rank->id = rank_count();
        rank->host = placement_next();
        rank->command = command;
        rank->start_date = engine_now;
        rank->in_runtime = true;
        VECTOR_PUSH(&ranks, rank);
        if (rank->host->state_profile)
            host_failure_watch(rank);
        task_start(&rank->main, rank, rank_main);
        if (options.show_map)
            report("[rank %d] -> %s", rank->id, host_name(rank->host));
    }
    if (rank_count() > 1 || options.tag_output)
        output_separate_ranks();
    live_count += count;
    storage_add_ranks(count);
}

void rank_add_exit_handler(struct exit_handler handler)
{
    handler.next = running_rank->exit_handlers;
    running_rank->exit_handlers = memory_duplicate(&handler, sizeof handler);
}

void rank_run_exit_handlers(int status, uintptr_t start, uintptr_t end)
{
    for (struct exit_handler **link = &running_rank->exit_handlers; *link;) {
        struct exit_handler handler = **link;
        if ((uintptr_t)handler.module < start || (uintptr_t)handler.module >= end) {
            link = &(*link)->next;
            continue;
        }
        free(*link);
        *link = handler.next;
        if (handler.function)
            handler.function(handler.argument);
        else
            handler.status_function(status, handler.argument);
        link = &running_rank->exit_handlers; /* it may have added more */
    }
}

static void record_failure(const struct rank *rank, int status)
{
    if (!failure_count++)
        first_failure = status;
    if (failure_count <= FAILURES_SHOWN)
        report_error("exit", (struct place){}, "rank %d exited with status %d", rank->id, status);
}

void rank_exit(int status, bool run_handlers)
{
    struct rank *rank = running_rank;
    guard_begin();
    if (run_handlers) {
        rank_run_exit_handlers(status, 0, UINTPTR_MAX);
        if (!rank->is_exiting) {
            rank->is_exiting = true;
            loader_destruct_all();
        }
    }
    if (process_is_forked)
        REAL(exit)(status);
    if (running_task != &rank->main || thread_is_deputy) /* its other threads cannot be stopped */
        fatal(failing_status(status), "rank %d exited with status %d outside its main thread", rank->id, status);
    if (!rank->in_runtime)
        program_suspend(rank);
    rank_settle(rank);
    output_close(rank);
    if (status & 0xff)
        record_failure(rank, status & 0xff);
    hooks->on_exit(rank, status & 0xff);
    rank->has_exited = true;
    live_count--;
    last_exit_date = engine_now;
    task_exit();
}

static void report_other_failures(void)
{
    if (failure_count > FAILURES_SHOWN)
        report_note((struct place){}, "%d more ranks exited with a non-zero status", failure_count - FAILURES_SHOWN);
}

double ranks_end_date(void)
{
    return live_count ? engine_now : last_exit_date;
}

bool ranks_have_failed(void)
{
    return failure_count > 0;
}

void ranks_fail_deadlocked(void)
{
    report_other_failures();
    if (failure_count)
        fatal(first_failure, "stopped %d rank%s left waiting after that", live_count, live_count == 1 ? "" : "s");
    output_flush_all();

    hooks->on_deadlock();
    process_stop(STATUS_DEADLOCK);
}

static void fail_over_time(void)
{
    engine_now = engine_limit;
    output_flush_all();
    report_error("max-time", (struct place){},
                 "the simulated time passed --max-time, %g s, with %d of %d ranks still running", engine_limit,
                 live_count, rank_count());
    hooks->on_stop(true);
    process_stop(STATUS_MAX_TIME);
}

static void fail_if_unfinished(void)
{
    progress_stop();
    memory_watch_stop();
    if (options.show_allocations)
        sites_report(SITES_SHOWN);
    sites_report_unused();
    if (live_count && engine_timer_count() && !failure_count)
        fail_over_time();
    if (live_count)
        ranks_fail_deadlocked();
}

/* error() and errx() call the C library's exit() directly, which ends every rank. */
static void report_early_end(int status, void *argument UNUSED)
{
    if (running_rank && !process_is_forked)
        fatal(failing_status(status), "rank %d ended the whole run from inside the C library, with status %d",
              running_rank->id, status);
}

static void become_child(void)
{
    process_is_forked = true;
    results_close();
    workers_are_on = false;
    if (running_rank)
        running_rank->burst_start = running_rank->is_measured = false;
    output_after_fork();
    crash_handlers_remove();
}

/* The ranks share one table of descriptors, so together they need far more than one process does. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void announce_end(int64_t started)
{
    if (options.show_timing)
        report("simulated time %.9f s, real time %.3f s", last_exit_date,
               (double)(real_nanoseconds(CLOCK_MONOTONIC) - started) / 1e9);
    else
        report("simulated time %.9f s", last_exit_date);
}

int ranks_run(const struct command *command, const struct rank_hooks *rank_hooks, bool announce)
{
    real_clock_gettime = REAL(clock_gettime);
    int64_t started = real_nanoseconds(CLOCK_MONOTONIC);
    simulator_pid = getpid();
    hooks = rank_hooks;
    symbols_init();
    int count = placement_load();
    raise_descriptor_limit();
    huge_pages_init(count);
    output_init();
    sites_init(count);
    loader_start();
    stacks_init(count, loader_wants_executable_stack());
    crash_handlers_install(hooks->on_stop);
    memory_watch_start();
    pthread_atfork(output_flush, nullptr, become_child);
    if (count > 1)
        REAL(on_exit)(report_early_end, nullptr);
    launch_ranks(count, command);
    compute_init();
    workers_start(fail_if_unfinished);
    hooks->on_start(count);
    if (announce)
        progress_start();

    if (option_is_given(&options.max_seconds))
        engine_limit = options.max_seconds;
    workers_run_engine();
    report_other_failures();
    int status = failure_count ? first_failure : hooks->on_end();
    bool written = output_finish();
    if (announce)
        announce_end(started);
    return status || written ? status : STATUS_FAILURE;
}
