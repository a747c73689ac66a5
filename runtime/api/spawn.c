/* Spawning: the children are further ranks of the same simulation, on the next slots. */
#include "api/api.h"
#include "base/text.h"
#include "mpi/comm_build.h"
#include "rank/program.h"

#include <string.h>
#include <unistd.h>

struct given_programs {
    int count;
    char **commands, ***arguments;
    const int *sizes;
    const MPI_Info *infos;
};

static bool arg_program(struct call *call, const char *command, char **arguments, int size, MPI_Info info,
                        struct command *made)
{
    struct info *hints;
    if (!ARG_POINTER(call, command) ||
        !CHECK(call, size > 0 && size <= MOST_RANKS - rank_count(), MPI_ERR_ARG, "%d processes cannot be spawned",
               size) ||
        !arg_hints(call, info, &hints))
        return false;
    const char *directory = info_get(hints, "wdir"), *problem = nullptr;
    made->directory = realpath(directory ? directory : ".", nullptr);
    if (!CHECK(call, made->directory, MPI_ERR_SPAWN, "there is no directory '%s'", directory) ||
        !CHECK(call, program_load(made, command, info_get(hints, "path"), &problem), MPI_ERR_SPAWN,
               "cannot spawn '%s': %s", command, problem))
        return false;
    VECTOR(char *) words = {};
    VECTOR_PUSH(&words, text_copy(command));
    for (; arguments && *arguments; arguments++)
        VECTOR_PUSH(&words, text_copy(*arguments));
    made->argument_count = (int)words.count;
    VECTOR_PUSH(&words, nullptr);
    made->arguments = words.items;
    return true;
}

static void forget_commands(struct command *commands, int count)
{
    for (struct command *command = commands; command < commands + count; command++) {
        for (int i = 0; i < command->argument_count; i++)
            free(command->arguments[i]);
        free((void *)command->arguments);
        free((void *)command->directory);
    }
    free(commands);
}

/* Returns the context between the parents and the children, or null. */
static struct context *start_children(struct call *call, const struct comm *parents, struct given_programs given)
{
    if (!CHECK(call, given.count > 0, MPI_ERR_ARG, "%d programs cannot be spawned", given.count) ||
        !ARG_POINTER(call, given.commands) || !ARG_POINTER(call, given.sizes) || !ARG_POINTER(call, given.infos))
        return nullptr;
    struct command *commands = NEW_ARRAY(struct command, given.count);
    for (int i = 0; i < given.count; i++) {
        commands[i].application = i;
        if (!arg_program(call, given.commands[i], given.arguments ? given.arguments[i] : nullptr, given.sizes[i],
                         given.infos[i], &commands[i])) {
            forget_commands(commands, given.count);
            return nullptr;
        }
    }
    int first = rank_count();
    for (int i = 0; i < given.count; i++)
        ranks_create(given.sizes[i], &commands[i]);
    struct job *job = job_create(first, rank_count() - first);

    job->parent = context_create(parents->local.group, job->world->groups[0]);
    return job->parent;
}

static int spawn(struct call *call, struct given_programs given, int root, MPI_Comm handle, MPI_Comm *intercomm,
                 int *errcodes)
{
    struct comm *comm;
    if (!arg_intracomm(call, handle, &comm) || !arg_root(call, root, comm->local.size) || !ARG_POINTER(call, intercomm))
        return call->error;
    int error = comm_return_announced(call, comm, root,
                                      comm->rank == root ? start_children(call, comm, given) : nullptr, intercomm);
    const struct comm *children = handle_object(*intercomm, HANDLE_COMM);
    int count = children ? children->remote.size : 0;
    for (int i = 0; error == MPI_ERR_SPAWN && comm->rank == root && i < given.count; i++)
        count += given.sizes[i];
    for (int i = 0; errcodes && i < count; i++)
        errcodes[i] = error;
    return error;
}

int api_comm_spawn(struct call *call, const char *command, char **argv, int maxprocs, MPI_Info info, int root,
                   MPI_Comm comm, MPI_Comm *intercomm, int *array_of_errcodes)
{
    return spawn(call, (struct given_programs){1, (char **)&command, &argv, &maxprocs, &info}, root, comm, intercomm,
                 array_of_errcodes);
}

int api_comm_spawn_multiple(struct call *call, int count, char **array_of_commands, char ***array_of_argv,
                            const int *array_of_maxprocs, const MPI_Info *array_of_info, int root, MPI_Comm comm,
                            MPI_Comm *intercomm, int *array_of_errcodes)
{
    return spawn(call,
                 (struct given_programs){count, array_of_commands, array_of_argv, array_of_maxprocs, array_of_info},
                 root, comm, intercomm, array_of_errcodes);
}

int api_comm_get_parent(struct call *call, MPI_Comm *parent)
{
    struct process_extras *extras = process_extras();
    struct context *context = running_process()->job->parent;
    if (!ARG_POINTER(call, parent))
        return call->error;
    if (context && !extras->has_met_parent) {
        extras->has_met_parent = true;
        extras->parent = comm_create(context, context_own_member(context), nullptr);
        comm_publish(extras->parent);
        object_set_name(&extras->parent->object, "MPI_COMM_PARENT");
    }
    *parent = extras->parent ? extras->parent->object.handle : MPI_COMM_NULL;
    return MPI_SUCCESS;
}
