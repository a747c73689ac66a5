/* Takes over the start of the process, so that an ordinary main() runs once for each rank. */
#include "api/api.h"
#include "base/text.h"
#include "model/network.h"
#include "mpi/check/finding.h"
#include "mpi/collective/collectives.h"
#include "observe/observe.h"
#include "rank/launch.h"
#include "rank/loader.h"
#include "rank/program.h"
#include "rank/real.h"
#include "trace/record.h"
#include "trace/replay.h"

enum { WAITERS_SHOWN = 10 };

EXPORT int __libc_start_main(main_function *main, int argc, char **argv, main_function *init, callback fini,
                             callback rtld_fini, void *stack_end);

static main_function *program_main;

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
    observe_start();
}

static void on_rank_exit(struct rank *rank, int status)
{
    observe_exit(rank);
    static bool has_warned;
    if (rank->process->state == WORLD_ACTIVE && status == 0 && !has_warned) {
        has_warned = true;
        report("warning: rank %d exited without calling MPI_Finalize", rank->id);
    }
}

static const char *describe_posting(const struct process *process, const struct posting *posting)
{
    struct envelope envelope = posting->entry.envelope;
    if (process->is_in_collective)
        return "";
    const char *tag = envelope.tag == MPI_ANY_TAG ? "any tag" : text_format("tag %d", envelope.tag);
    if (posting->is_send)
        return text_format(" for rank %d to receive (%s)", posting->receiver->id, tag);
    return envelope.source == MPI_ANY_SOURCE ? text_format(" for a message from any rank (%s)", tag)
                                             : text_format(" for a message from rank %d (%s)", envelope.source, tag);
}

static const char *describe_wait(const struct process *process)
{
    for (int i = 0; i < process->awaited_count; i++) {
        const struct request *request = process->awaited[i];
        if (request && request->pending && !list_is_empty(&request->postings))
            return describe_posting(process, CONTAINER_OF(request->postings.next, struct posting, in_request));
    }
    return "";
}

static const char *describe_place(const struct place *place)
{
    return place ? text_format("%s:%ld: ", place->file, place->line) : "";
}

static void on_deadlock(void)
{
    int waiting = 0, exited = 0, first_exited = 0;
    for (int id = 0; id < rank_count(); id++) {
        const struct rank *rank = rank_by_id(id);
        if (rank->has_exited && !exited++)
            first_exited = id;
        if (!rank->has_exited && waiting++ < WAITERS_SHOWN)
            report("  %srank %d waits in %s%s", describe_place(rank->process->place), id, rank->process->origin.call,
                   describe_wait(rank->process));
    }
    if (waiting > WAITERS_SHOWN)
        report("  and %d more", waiting - WAITERS_SHOWN);
    if (exited)
        report("  rank %d%s exited", first_exited, exited > 1 ? text_format(" and %d more have", exited - 1) : " has");
}

static int simulate(int argc, char **argv, char **environment UNUSED)
{
    static const struct rank_hooks hooks = {on_start, on_rank_exit, on_deadlock};
    static struct command command;
    command = (struct command){.argument_count = argc,
                               .arguments = argv,
                               .main = program_main,
                               .executable = loader_module_at((void *)program_main)};
    replay_prepare();
    int status = ranks_run(&command, &hooks, loader_read_options());
    if (findings_conclude() && !status)
        status = STATUS_CHECK;
    status = record_finish(status);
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
