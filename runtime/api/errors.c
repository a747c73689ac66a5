/* Error classes, codes, strings and handlers. The code that a call returns is always its class. */
#include "api/api.h"
#include "base/text.h"

#include <string.h>

#define CLASS(name, text) [name] = {#name, text}

static const struct {
    const char *name, *text;
} classes[] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    CLASS(MPI_ERR_COUNT, "invalid count"),
    CLASS(MPI_ERR_TYPE, "invalid datatype"),
    CLASS(MPI_ERR_TAG, "invalid tag"),
    CLASS(MPI_ERR_COMM, "invalid communicator"),
    CLASS(MPI_ERR_RANK, "invalid rank"),
    CLASS(MPI_ERR_REQUEST, "invalid request"),
    CLASS(MPI_ERR_ROOT, "invalid root"),
    CLASS(MPI_ERR_GROUP, "invalid group"),
    CLASS(MPI_ERR_OP, "invalid operator"),
    CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    CLASS(MPI_ERR_ARG, "invalid argument"),
    CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    CLASS(MPI_ERR_TRUNCATE, "message truncated: more data was sent than the receiver has room for"),
    CLASS(MPI_ERR_OTHER, "error of no other class"),
    CLASS(MPI_ERR_INTERN, "internal error"),
    CLASS(MPI_ERR_PENDING, "the request is still pending"),
    CLASS(MPI_ERR_IN_STATUS, "the statuses hold the errors"),
    CLASS(MPI_ERR_ACCESS, "permission denied"),
    CLASS(MPI_ERR_AMODE, "invalid access mode"),
    CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    CLASS(MPI_ERR_BASE, "invalid base address"),
    CLASS(MPI_ERR_CONVERSION, "a data conversion function failed"),
    CLASS(MPI_ERR_DISP, "invalid displacement"),
    CLASS(MPI_ERR_DUP_DATAREP, "the data representation is defined already"),
    CLASS(MPI_ERR_FILE_EXISTS, "the file exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "the file is in use"),
    CLASS(MPI_ERR_FILE, "invalid file handle"),
    CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    CLASS(MPI_ERR_INFO, "invalid info object"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    CLASS(MPI_ERR_NAME, "no such service name"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NOT_SAME, "the ranks disagree on a collective call"),
    CLASS(MPI_ERR_NO_SPACE, "no space left"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    CLASS(MPI_ERR_PORT, "invalid port"),
    CLASS(MPI_ERR_QUOTA, "quota exceeded"),
    CLASS(MPI_ERR_READ_ONLY, "the file is read-only"),
    CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached"),
    CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    CLASS(MPI_ERR_RMA_RANGE, "the target is outside the window"),
    CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    CLASS(MPI_ERR_RMA_SYNC, "wrong synchronisation of one-sided calls"),
    CLASS(MPI_ERR_SERVICE, "invalid service name"),
    CLASS(MPI_ERR_SIZE, "invalid size"),
    CLASS(MPI_ERR_SPAWN, "the processes cannot be spawned"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    CLASS(MPI_ERR_WIN, "invalid window"),
    CLASS(MPI_ERR_RMA_FLAVOR, "wrong flavor of window"),
    CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value is too large to store"),
    CLASS(MPI_ERR_SESSION, "invalid session"),
    CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    CLASS(MPI_ERR_ABI, "the ABI cannot be changed"),
    CLASS(MPI_T_ERR_CANNOT_INIT, "MPI_T cannot be initialized"),
    CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "the item is not accessible now"),
    CLASS(MPI_T_ERR_NOT_INITIALIZED, "MPI_T is not initialized"),
    CLASS(MPI_T_ERR_NOT_SUPPORTED, "MPI_T does not support that"),
    CLASS(MPI_T_ERR_MEMORY, "MPI_T is out of memory"),
    CLASS(MPI_T_ERR_INVALID, "invalid argument to MPI_T"),
    CLASS(MPI_T_ERR_INVALID_INDEX, "invalid index"),
    CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item of an enumeration"),
    CLASS(MPI_T_ERR_INVALID_SESSION, "invalid session of performance variables"),
    CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid MPI_T handle"),
    CLASS(MPI_T_ERR_INVALID_NAME, "nothing has that name"),
    CLASS(MPI_T_ERR_OUT_OF_HANDLES, "no more handles are available"),
    CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "no more sessions are available"),
    CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable can never be set"),
    CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written or reset"),
    CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
};

struct added_error {
    int class; /* 0 once it is removed */
    char *text;
};

/* The program's own classes and codes, numbered on from MPI_ERR_LASTCODE. */
struct error_table {
    VECTOR(struct added_error) added;
    int last_class;
};

const char *error_class_name(int error)
{
    return error >= 0 && (size_t)error < COUNT_OF(classes) ? classes[error].name : nullptr;
}

const char *error_class_text(int error)
{
    return error_class_name(error) ? classes[error].text : nullptr;
}

static struct error_table *own_errors(void)
{
    struct process_extras *extras = process_extras();
    if (!extras->errors) {
        extras->errors = NEW(struct error_table);
        extras->errors->last_class = MPI_ERR_LASTCODE;
    }
    return extras->errors;
}

int *last_error_code(void)
{
    return &own_errors()->last_class;
}

static bool arg_added_error(struct call *call, int code, struct added_error **error)
{
    size_t index = (size_t)code - MPI_ERR_LASTCODE - 1;
    *error = index < own_errors()->added.count ? &own_errors()->added.items[index] : nullptr;
    return CHECK(call, *error && (*error)->class, MPI_ERR_ARG, "%d is no error code that the program has added", code);
}

int api_error_class(struct call *call, int errorcode, int *errorclass)
{
    struct added_error *added;
    if (error_class_name(errorcode))
        return RETURN_INT(call, errorclass, errorcode);
    return arg_added_error(call, errorcode, &added) ? RETURN_INT(call, errorclass, added->class) : call->error;
}

int api_error_string(struct call *call, int errorcode, char *string, int *resultlen)
{
    struct added_error *added;
    if (error_class_text(errorcode))
        return text_return(call, error_class_text(errorcode), string, MPI_MAX_ERROR_STRING, resultlen);
    return arg_added_error(call, errorcode, &added)
               ? text_return(call, added->text ? added->text : "", string, MPI_MAX_ERROR_STRING, resultlen)
               : call->error;
}

static int next_error_code(void)
{
    return MPI_ERR_LASTCODE + 1 + (int)own_errors()->added.count;
}

int api_add_error_class(struct call *call, int *errorclass)
{
    if (RETURN_INT(call, errorclass, next_error_code()))
        return call->error;
    VECTOR_PUSH(&own_errors()->added, (struct added_error){*errorclass, nullptr});
    own_errors()->last_class = *errorclass;
    return MPI_SUCCESS;
}

int api_add_error_code(struct call *call, int errorclass, int *errorcode)
{
    int class = 0;
    if (api_error_class(call, errorclass, &class) ||
        !CHECK(call, class == errorclass && class != MPI_SUCCESS, MPI_ERR_ARG, "%d is no error class", errorclass) ||
        RETURN_INT(call, errorcode, next_error_code()))
        return call->error;
    VECTOR_PUSH(&own_errors()->added, (struct added_error){errorclass, nullptr});
    return MPI_SUCCESS;
}

int api_add_error_string(struct call *call, int errorcode, const char *string)
{
    struct added_error *added;
    if (!arg_added_error(call, errorcode, &added) || !ARG_POINTER(call, string) ||
        !CHECK(call, strlen(string) < MPI_MAX_ERROR_STRING, MPI_ERR_ARG,
               "the string is longer than MPI_MAX_ERROR_STRING"))
        return call->error;
    free(added->text);
    added->text = text_copy(string);
    return MPI_SUCCESS;
}

int api_remove_error_string(struct call *call, int errorcode)
{
    struct added_error *added;
    if (!arg_added_error(call, errorcode, &added) ||
        !CHECK(call, added->text, MPI_ERR_ARG, "error code %d has no string", errorcode))
        return call->error;
    free(added->text);
    added->text = nullptr;
    return MPI_SUCCESS;
}

int api_remove_error(struct call *call, int is_class, int code)
{
    struct added_error *added;
    if (!arg_added_error(call, code, &added) ||
        !CHECK(call, (added->class == code) == is_class, MPI_ERR_ARG, "%d is no error %s", code,
               is_class ? "class" : "code") ||
        !CHECK(call, !added->text, MPI_ERR_ARG, "%d still has a string", code))
        return call->error;
    struct error_table *table = own_errors();
    int last_class = MPI_ERR_LASTCODE;
    VECTOR_EACH (other, &table->added) {
        if (other != added && !CHECK(call, other->class != code, MPI_ERR_ARG, "class %d still has codes", code))
            return call->error;
        if (other != added)
            last_class = GREATER(last_class, other->class);
    }
    added->class = 0;
    table->last_class = last_class;
    while (table->added.count && !table->added.items[table->added.count - 1].class)
        table->added.count--;
    return MPI_SUCCESS;
}

int api_create_errhandler(struct call *call, int kind, callback function, MPI_Errhandler *errhandler)
{
    if (!ARG_POINTER(call, function) || !ARG_POINTER(call, errhandler))
        return call->error;
    *errhandler = errhandler_create((enum handle_kind)kind, (void (*)(void *, int *, ...))function)->handle;
    return MPI_SUCCESS;
}

int api_set_errhandler(struct call *call, struct reference reference, MPI_Errhandler handle)
{
    struct object *object;
    struct errhandler *errhandler;
    if (!arg_object(call, reference, &object) || !arg_errhandler(call, handle, reference.kind, &errhandler))
        return call->error;
    object_set_errhandler(object, errhandler);
    return MPI_SUCCESS;
}

int api_get_errhandler(struct call *call, struct reference reference, MPI_Errhandler *errhandler)
{
    struct object *object;
    if (!arg_object(call, reference, &object) || !ARG_POINTER(call, errhandler))
        return call->error;
    *errhandler = errhandler_retain(object->errhandler)->handle;
    return MPI_SUCCESS;
}

int api_call_errhandler(struct call *call, struct reference reference, int errorcode)
{
    struct object *object;
    if (!arg_object(call, reference, &object))
        return call->error;
    call_raise(call, call_fail(call, errorcode, "the program raised an error"));
    return MPI_SUCCESS;
}

int api_errhandler_free(struct call *call, MPI_Errhandler *errhandler)
{
    if (!ARG_POINTER(call, errhandler))
        return call->error;
    struct errhandler *found = errhandler_find(*errhandler);
    if (!found && !refuse_handle(call, HANDLE_ERRHANDLER, *errhandler))
        return call->error;
    errhandler_release(found);
    *errhandler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}
