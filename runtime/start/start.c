/* Takes over the start of the process, so that an ordinary main() runs once for each rank. */
#include "api/api.h"

#include "model/network.h"
#include "mpi/check/epochs.h"
#include "mpi/check/finding.h"
#include "mpi/check/leaks.h"
#include "mpi/check/loans.h"
#include "mpi/collective/collectives.h"
#include "mpi/roll_call.h"
#include "observe/deadlock.h"
#include "observe/observe.h"
#include "rank/fold/sites.h"
#include "rank/launch.h"
#include "rank/loader.h"
#include "rank/program.h"
#include "rank/real.h"
#include "trace/record.h"
#include "trace/replay.h"

EXPORT int __libc_start_main(main_function *main, int argc, char **argv, main_function *init, callback fini,
                             callback rtld_fini, void *stack_end);

static main_function *program_main;
static bool has_missed_finalize;

static void on_free(const void *block, size_t bytes)
{
    if (running_task && running_process()->extras) {
        loans_note_free(block, bytes);
        epochs_note_free(block, bytes);
    }
}

static void on_start(int count)
{
    if (options.eager_threshold > options.detached_threshold)
        fatal_at(option_place(&options.eager_threshold),
                 "smpi/async-small-thresh (%" PRId64 ") is above smpi/send-is-detached-thresh (%" PRId64 ")",
                 options.eager_threshold, options.detached_threshold);
    network_init();
    datatypes_init();
    collectives_init();
    /* Programs share a world, and each trace has its own. */
    int first = 0;
    VECTOR_EACH (part, launch_read())
        if (part->trace) {
            job_create(first, (int)part->ranks);
            first += (int)part->ranks;
        }
    if (!first)
        job_create(0, count);
    record_start();
    checks_init();
    sites_on_free = on_free;
    observe_start();
}

static void on_rank_exit(struct rank *rank, int status)
{
    const struct process *process = rank->process;
    observe_exit(rank);
    if (process->state == WORLD_ACTIVE && status == 0 && !has_missed_finalize) {
        has_missed_finalize = true;
        report_error("finalize", origin_place(process->origin, rank),
                     "rank %d exited without calling MPI_Finalize; its last call was this %s", rank->id,
                     process->origin.call);
    }
}

static int on_end(void)
{
    if (has_missed_finalize)
        return STATUS_MPI_ERROR;
    LIST_EACH (node, &all_contexts) {
        rolls_check_complete(CONTAINER_OF(node, struct context, in_all));
        if (check_is_on(CHECK_MESSAGES))
            leaks_find_messages(CONTAINER_OF(node, struct context, in_all));
    }
    leaks_find_handles();
    return findings_conclude() ? STATUS_CHECK : 0;
}

static int simulate(int argc, char **argv, char **environment UNUSED)
{
    static const struct rank_hooks hooks = {on_start, on_rank_exit, deadlock_report, positions_report, on_end};
    static struct command command;
    command = (struct command){.argument_count = argc,
                               .arguments = argv,
                               .main = program_main,
                               .executable = loader_module_at((void *)program_main)};
    replay_prepare();
    int status = record_finish(ranks_run(&command, &hooks, loader_read_options()));
    observe_finish();
    return status;
}

EXPORT int __libc_start_main(main_function *main, int argc, char **argv, main_function *init, callback fini,
                             callback rtld_fini, void *stack_end)
{
    program_announce_main(main);
    program_main = main;
    loader_take_constructors();
    return REAL(__libc_start_main)(simulate, argc, argv, init, fini, rtld_fini, stack_end);
}
