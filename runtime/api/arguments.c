#include "api/api.h"

#include "api/file.h"
#include "mpi/check/typemap.h"
#include "mpi/window.h"

#include <stdckdint.h>
#include <stdio.h>
#include <string.h>

bool refuse_handle(struct call *call, enum handle_kind kind, const void *handle)
{
    static const struct {
        const char *noun, *null_name;
        const void *null;
        int error;
    } kinds[] = {
        [HANDLE_COMM] = {"communicator", "MPI_COMM_NULL", MPI_COMM_NULL, MPI_ERR_COMM},
        [HANDLE_GROUP] = {"group", "MPI_GROUP_NULL", MPI_GROUP_NULL, MPI_ERR_GROUP},
        [HANDLE_DATATYPE] = {"datatype", "MPI_DATATYPE_NULL", MPI_DATATYPE_NULL, MPI_ERR_TYPE},
        [HANDLE_OP] = {"operator", "MPI_OP_NULL", MPI_OP_NULL, MPI_ERR_OP},
        [HANDLE_REQUEST] = {"request", "MPI_REQUEST_NULL", MPI_REQUEST_NULL, MPI_ERR_REQUEST},
        [HANDLE_MESSAGE] = {"message", "MPI_MESSAGE_NULL", MPI_MESSAGE_NULL, MPI_ERR_REQUEST},
        [HANDLE_WIN] = {"window", "MPI_WIN_NULL", MPI_WIN_NULL, MPI_ERR_WIN},
        [HANDLE_INFO] = {"info object", "MPI_INFO_NULL", MPI_INFO_NULL, MPI_ERR_INFO},
        [HANDLE_ERRHANDLER] = {"error handler", "MPI_ERRHANDLER_NULL", MPI_ERRHANDLER_NULL, MPI_ERR_ERRHANDLER},
        [HANDLE_SESSION] = {"session", "MPI_SESSION_NULL", MPI_SESSION_NULL, MPI_ERR_SESSION},
        [HANDLE_FILE] = {"file", "MPI_FILE_NULL", MPI_FILE_NULL, MPI_ERR_FILE},
    };
    if (handle == kinds[kind].null)
        call_fail(call, kinds[kind].error, "the %s is %s", kinds[kind].noun, kinds[kind].null_name);
    else
        call_fail(call, kinds[kind].error, "the %s %p is not valid here: it is predefined, freed or was never made",
                  kinds[kind].noun, handle);
    return false;
}

static void note_subject(struct call *call, struct object *object)
{
    if (!call->subject)
        call->subject = object;
}

bool arg_other_comm(struct call *call, MPI_Comm handle, struct comm **comm)
{
    bool is_predefined = handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF;
    if (!CHECK(call, !is_predefined || running_process()->state == WORLD_ACTIVE, MPI_ERR_COMM,
               "a predefined communicator needs MPI_Init"))
        return false;
    *comm = process_find_comm(handle);
    if (!*comm || (*comm)->is_freed)
        return refuse_handle(call, HANDLE_COMM, handle);
    note_subject(call, &(*comm)->object);
    return true;
}

bool arg_intracomm(struct call *call, MPI_Comm handle, struct comm **comm)
{
    return arg_comm(call, handle, comm) &&
           CHECK(call, !comm_is_inter(*comm), MPI_ERR_COMM, "an intercommunicator is not allowed here");
}

bool arg_intercomm(struct call *call, MPI_Comm handle, struct comm **comm)
{
    return arg_comm(call, handle, comm) &&
           CHECK(call, comm_is_inter(*comm), MPI_ERR_COMM, "this needs an intercommunicator");
}

bool arg_committed_type(struct call *call, MPI_Datatype handle, struct datatype **type)
{
    return arg_type(call, handle, type) &&
           CHECK(call, (*type)->is_committed, MPI_ERR_TYPE, "the datatype is not committed");
}

bool arg_buffer(struct call *call, const void *address, MPI_Count count, MPI_Datatype handle, struct buffer *buffer)
{
    /* Programs pass MPI_DATATYPE_NULL for nothing, and other libraries let them. */
    if (UNLIKELY(count == 0 && handle == MPI_DATATYPE_NULL))
        handle = MPI_BYTE;
    struct datatype *type;
    int64_t bytes;
    if (!arg_count(call, count) || !arg_committed_type(call, handle, &type) ||
        !CHECK(call, !ckd_mul(&bytes, count, type->size), MPI_ERR_COUNT, "the count %" PRId64 " is too large", count))
        return false;
    *buffer = (struct buffer){(char *)address, count, type, running_rank};
    if (LIKELY((uintptr_t)address > (uintptr_t)MPI_IN_PLACE) || bytes == 0)
        return true;
    return CHECK(call, address != MPI_IN_PLACE, MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed here") &&
           CHECK(call, type->true_lb != 0, MPI_ERR_BUFFER, "the buffer is a null pointer");
}

bool arg_op(struct call *call, MPI_Op handle, const struct datatype *type, bool is_one_sided, struct op *op)
{
    const struct op *found = op_find(handle);
    if (!found)
        return refuse_handle(call, HANDLE_OP, handle);
    *op = *found;
    op->type = type->object.handle;

    return CHECK(call, is_one_sided || op->code < OP_REPLACE, MPI_ERR_OP,
                 "MPI_REPLACE and MPI_NO_OP are for one-sided calls only") &&
           CHECK(call, !is_one_sided || op->code != OP_USER, MPI_ERR_OP,
                 "one-sided calls take predefined operators only") &&
           CHECK(call, op_applies_to(op, type), MPI_ERR_OP, "the operator is not defined for %s", typemap_name(type));
}

bool arg_group(struct call *call, MPI_Group handle, struct group_handle *group)
{
    static struct group_handle empty;
    if (!empty.group)
        empty.group = group_range(0, 1, 0);
    const struct group_handle *found = handle == MPI_GROUP_EMPTY ? &empty : handle_object(handle, HANDLE_GROUP);
    if (!found)
        return refuse_handle(call, HANDLE_GROUP, handle);
    *group = *found;
    return true;
}

bool arg_hints(struct call *call, MPI_Info handle, struct info **info)
{
    if (handle == MPI_INFO_ENV && !process_extras()->environment)
        process_extras()->environment =
            environment_info(running_rank->command->argument_count, running_rank->command->arguments);
    *info = handle == MPI_INFO_ENV ? process_extras()->environment : handle_object(handle, HANDLE_INFO);
    return *info || handle == MPI_INFO_NULL || refuse_handle(call, HANDLE_INFO, handle);
}

bool arg_errhandler(struct call *call, MPI_Errhandler handle, enum handle_kind kind, struct errhandler **errhandler)
{
    *errhandler = errhandler_find(handle);
    if (!*errhandler)
        return refuse_handle(call, HANDLE_ERRHANDLER, handle);
    return CHECK(call, !(*errhandler)->function || (*errhandler)->kind == kind, MPI_ERR_ERRHANDLER,
                 "the error handler is for another kind of object");
}

bool arg_given_errhandler(struct call *call, MPI_Errhandler handle, struct object *stand_in)
{
    stand_in->errhandler = initial_errhandler();
    if (handle != MPI_ERRHANDLER_NULL && !arg_errhandler(call, handle, stand_in->kind, &stand_in->errhandler))
        return false;
    call->subject = stand_in;
    return true;
}

/* All ranks share the predefined datatypes, but not the names and attributes that they give them. */
static struct object *own_type_object(struct datatype *type)
{
    if (!type->is_predefined)
        return &type->object;
    struct map *objects = &process_extras()->type_objects;
    struct object *object = map_get(objects, (uintptr_t)type->object.handle);
    if (!object) {
        object = NEW(struct object);
        *object = (struct object){.handle = type->object.handle, .kind = HANDLE_DATATYPE};
        object_set_name(object, type->object.name ? type->object.name : "");
        map_put(objects, (uintptr_t)object->handle, object);
    }
    return object;
}

bool arg_object(struct call *call, struct reference reference, struct object **object)
{
    struct comm *comm;
    struct datatype *type;
    if (reference.kind == HANDLE_FILE)
        return arg_file_object(call, reference.handle, object);
    if (reference.kind == HANDLE_COMM) {
        *object = arg_comm(call, reference.handle, &comm) ? &comm->object : nullptr;
    } else if (reference.kind == HANDLE_DATATYPE) {
        *object = arg_type(call, reference.handle, &type) ? own_type_object(type) : nullptr;
    } else {
        static_assert(offsetof(struct window, object) == 0, "a window starts with its object, as a session is one");
        *object = handle_object(reference.handle, reference.kind);
        if (!*object)
            return refuse_handle(call, reference.kind, reference.handle);
        note_subject(call, *object);
    }
    return *object != nullptr;
}

bool arg_request(struct call *call, MPI_Request handle, struct request **request)
{
    *request = handle_object(handle, HANDLE_REQUEST);
    return (*request && !(*request)->is_abandoned) || (refuse_handle(call, HANDLE_REQUEST, handle), false);
}

bool arg_form(struct call *call)
{
    struct info *hints;
    return call->form == FORM_BLOCKING || (arg_pointer(call, (void *)call->request, "request") &&
                                           (!call->info || arg_hints(call, call->info, &hints)));
}

int request_publish(struct request *request, MPI_Request *handle)
{
    *handle = request->handle = handle_create(HANDLE_REQUEST, request);
    return MPI_SUCCESS;
}

int group_publish(struct group *group, struct object *session, MPI_Group *handle)
{
    struct group_handle held = {group, session};
    *handle = group->size ? handle_create(HANDLE_GROUP, memory_duplicate(&held, sizeof held)) : MPI_GROUP_EMPTY;
    if (!group->size)
        group_release(group);
    return MPI_SUCCESS;
}

int info_publish(struct info *info, MPI_Info *handle)
{
    *handle = handle_create(HANDLE_INFO, info);
    return MPI_SUCCESS;
}

MPI_Datatype datatype_hand_out(struct datatype *type)
{
    type->handle_count += !type->is_predefined;
    return datatype_retain(type)->object.handle;
}

int result_set(struct call *call, struct result result, int64_t value)
{
    if (!arg_pointer(call, result.place, "the place for the result"))
        return call->error;
    if (result.width == sizeof(int))
        *(int *)result.place = value > INT32_MAX ? MPI_UNDEFINED : (int)value;
    else
        *(int64_t *)result.place = value;
    return MPI_SUCCESS;
}

int text_return(struct call *call, const char *text, char *place, size_t room, int *length)
{
    if (!arg_pointer(call, place, "the place for the text") || !arg_pointer(call, length, "resultlen"))
        return call->error;
    size_t whole = snprintf(place, room, "%s", text);
    *length = (int)LESSER(whole, room - 1);
    return MPI_SUCCESS;
}

int text_return_sized(struct call *call, const char *text, char *place, int *size)
{
    if (!arg_pointer(call, size, "the length") || (*size > 0 && text_return(call, text, place, *size, &(int){})))
        return call->error;
    *size = (int)strlen(text) + 1;
    return MPI_SUCCESS;
}
