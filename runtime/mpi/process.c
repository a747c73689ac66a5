#include "mpi/process.h"

#include "base/pool.h"

struct job *job_create(int first, int count)
{
    struct job *job = NEW(struct job);
    struct group *group = group_range(first, 1, count);
    job->world = context_create(group, nullptr);
    job->world->origin = (struct origin){};
    group_release(group);
    struct process *processes = pool_carve(count * sizeof *processes);
    for (int i = 0; i < count; i++) {
        processes[i].job = job;
        processes[i].options = &options;
        processes[i].application = rank_by_id(first + i)->command->application;
        rank_by_id(first + i)->process = &processes[i];
    }
    return job;
}

void job_assemble(struct job *job)
{
    VECTOR_PUSH(&job->initializing, running_task);
    if (++job->initialized_count == job->world->size) {
        VECTOR_EACH (task, &job->initializing)
            task_wake(*task);
        free((void *)job->initializing.items);
    }
    task_block();
}

struct errhandler *initial_errhandler(void)
{
    return errhandler_find(options.errors_are_fatal ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN);
}

struct comm *process_world(void)
{
    struct process *process = running_process();
    if (UNLIKELY(!process->world)) {
        process->world = comm_create(process->job->world, context_own_member(process->job->world), nullptr);
        process->world->object.handle = MPI_COMM_WORLD;
    }
    return process->world;
}

struct comm *process_self(void)
{
    struct process_extras *extras = process_extras();
    if (!extras->self) {
        struct group *group = group_range(running_rank->id, 1, 1);
        extras->self = comm_create(context_create(group, nullptr), 0, nullptr);
        extras->self->object.handle = MPI_COMM_SELF;
        extras->self->context->origin = (struct origin){};
        group_release(group);
    }
    return extras->self;
}

struct comm *process_find_comm(MPI_Comm handle)
{
    return handle == MPI_COMM_WORLD  ? process_world()
           : handle == MPI_COMM_SELF ? process_self()
                                     : handle_object(handle, HANDLE_COMM);
}

struct process_extras *process_extras(void)
{
    struct process *process = running_process();
    if (!process->extras)
        process->extras = NEW(struct process_extras);
    return process->extras;
}
