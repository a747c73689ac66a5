/* Sessions and their process sets. A session is a bare object, kept for good since communicators may still name it. */
#include "api/api.h"
#include "base/text.h"
#include "mpi/send_buffer.h"

#include <string.h>

static const char *const process_sets[] = {"mpi://WORLD", "mpi://SELF"};

static bool arg_session(struct call *call, MPI_Session handle, struct object **session)
{
    return arg_object(call, (struct reference){HANDLE_SESSION, handle}, session);
}

int api_session_init(struct call *call, MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    struct object unborn = {.handle = MPI_SESSION_NULL, .kind = HANDLE_SESSION};
    struct info *hints;
    if (!arg_given_errhandler(call, errhandler, &unborn) || !arg_hints(call, info, &hints) ||
        !ARG_POINTER(call, session))
        return call->error;
    struct object *made = NEW(struct object);
    *made = (struct object){.handle = handle_create(HANDLE_SESSION, made), .kind = HANDLE_SESSION};
    object_set_errhandler(made, unborn.errhandler);
    const char *level = info_get(hints, "thread_level");
    if (level && text_is_among(level, "MPI_THREAD_SINGLE MPI_THREAD_FUNNELED"))
        object_take_hints(made, hints);
    running_process()->session_count++;
    call_enter(call, CALL_COMMUNICATES); /* ends the burst that does not count yet */
    running_rank->is_timed = true;
    *session = made->handle;
    return MPI_SUCCESS;
}

int api_session_finalize(struct call *call, MPI_Session *session)
{
    struct object *object;
    if (!ARG_POINTER(call, session) || !arg_session(call, *session, &object))
        return call->error;
    send_buffer_detach(&object->send_buffer);
    object_clear(object);
    handle_destroy(*session);
    *session = MPI_SESSION_NULL;
    struct process *process = running_process();
    running_rank->is_timed = --process->session_count > 0 || process->state == WORLD_ACTIVE;
    return MPI_SUCCESS;
}

int api_session_get_num_psets(struct call *call, MPI_Session session, MPI_Info info, int *npset_names)
{
    struct object *object;
    struct info *hints;
    return arg_session(call, session, &object) && arg_hints(call, info, &hints)
               ? RETURN_INT(call, npset_names, COUNT_OF(process_sets))
               : call->error;
}

int api_session_get_nth_pset(struct call *call, MPI_Session session, MPI_Info info, int n, int *pset_len,
                             char *pset_name)
{
    int count = 0;
    if (api_session_get_num_psets(call, session, info, &count) ||
        !CHECK(call, n >= 0 && n < count, MPI_ERR_ARG, "there is no process set %d among %d", n, count))
        return call->error;
    return text_return_sized(call, process_sets[n], pset_name, pset_len);
}

/* The group is a new reference. */
static bool arg_process_set(struct call *call, const char *pset_name, struct group **group)
{
    if (!ARG_POINTER(call, pset_name))
        return false;
    *group = strcasecmp(pset_name, process_sets[0]) == 0   ? group_retain(running_process()->job->world->groups[0])
             : strcasecmp(pset_name, process_sets[1]) == 0 ? group_range(running_rank->id, 1, 1)
                                                           : nullptr;
    return CHECK(call, *group, MPI_ERR_ARG, "there is no process set '%s'", pset_name);
}

int api_session_get_pset_info(struct call *call, MPI_Session session, const char *pset_name, MPI_Info *info)
{
    struct object *object;
    struct group *group;
    if (!arg_session(call, session, &object) || !ARG_POINTER(call, info) || !arg_process_set(call, pset_name, &group))
        return call->error;
    struct info *made = NEW(struct info);
    char *size = text_format("%d", group->size);
    info_set(made, "mpi_size", size);
    free(size);
    group_release(group);
    return info_publish(made, info);
}

int api_group_from_session_pset(struct call *call, MPI_Session session, const char *pset_name, MPI_Group *newgroup)
{
    struct object *object;
    struct group *group;
    return arg_session(call, session, &object) && ARG_POINTER(call, newgroup) &&
                   arg_process_set(call, pset_name, &group)
               ? group_publish(group, object, newgroup)
               : call->error;
}
