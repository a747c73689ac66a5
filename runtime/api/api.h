/*
 * What the chapters of the standard share. Each api_* function checks its arguments and calls the layers below.
 * An arg_* function validates one argument and resolves it; if it returns false, `call->error` is set.
 */
#pragma once

#include "api/call.h"
#include "api/signature.h"
#include "mpi/op.h"

#include <inttypes.h>

typedef void (*callback)(void);

/* The handle of something that has a `struct object`. */
struct reference {
    enum handle_kind kind;
    void *handle;
};

/* Where a count is returned, in whichever width the call had. */
struct result {
    void *place;
    int width;
};

/* For the `with` column of the table. */
enum { AMONG_ALL, AMONG_NEIGHBOURS };
enum { BOUND_LOWER, BOUND_UPPER, BOUND_EXTENT };
enum { SET_UNION, SET_INTERSECTION, SET_DIFFERENCE };
enum { FILE_READ = 0, FILE_WRITE = 1, FILE_ALL = 2, FILE_AT = 4, FILE_SHARED = 8, FILE_SPLIT = 16 };
enum { CATALOGUE_CONTROLS, CATALOGUE_PERFORMANCE, CATALOGUE_EVENTS, CATALOGUE_CATEGORIES, CATALOGUE_COUNT };
enum { READING_START, READING_STOP, READING_RESET };

#include "api_functions.h"

enum { LARGEST_TAG = INT32_MAX };
/* The one kind of hardware resource that a platform has. */
#define HOST_RESOURCE "rankfold://host"

/* A group as the program holds it. */
struct group_handle {
    struct group *group;
    struct object *session;
};

/* `is_valid`, or else the failure. */
#define CHECK(call, is_valid, ...) (LIKELY(is_valid) || (call_fail(call, __VA_ARGS__), false))

static inline bool arg_pointer(struct call *call, const void *pointer, const char *name)
{
    return CHECK(call, pointer, MPI_ERR_ARG, "%s is a null pointer", name);
}

#define ARG_POINTER(call, pointer) arg_pointer(call, (const void *)(pointer), #pointer)
/* For an array, which may be null if it is empty. */
#define ARG_ARRAY(call, pointer, count) ((count) <= 0 || ARG_POINTER(call, pointer))

static inline int return_int(struct call *call, int *place, int value, const char *name)
{
    if (!arg_pointer(call, place, name))
        return call->error;
    *place = value;
    return MPI_SUCCESS;
}

/* Stores a result, and gives the call's error code. */
#define RETURN_INT(call, place, value) return_int(call, place, value, #place)

static inline bool arg_count(struct call *call, int64_t count)
{
    return CHECK(call, count >= 0, MPI_ERR_COUNT, "the count %" PRId64 " is negative", count);
}

static inline bool arg_size(struct call *call, int64_t size, const char *name)
{
    return CHECK(call, size >= 0, MPI_ERR_ARG, "%s is %" PRId64 ", which is negative", name, size);
}

static inline bool arg_rank(struct call *call, int rank, int size)
{
    return CHECK(call, rank >= 0 && rank < size, MPI_ERR_RANK, "there is no rank %d among %d", rank, size);
}

static inline bool arg_root(struct call *call, int root, int size)
{
    return CHECK(call, root >= 0 && root < size, MPI_ERR_ROOT, "there is no root %d among %d ranks", root, size);
}

static inline bool arg_tag(struct call *call, int tag)
{
    return CHECK(call, tag >= 0, MPI_ERR_TAG, "the tag %d is negative", tag);
}

/* Always false. */
COLD bool refuse_handle(struct call *call, enum handle_kind kind, const void *handle);
bool arg_other_comm(struct call *call, MPI_Comm handle, struct comm **comm);

/* The first object that a call resolves is the one whose error handler applies. */
static inline bool arg_comm(struct call *call, MPI_Comm handle, struct comm **comm)
{
    struct process *process = running_process();
    if (handle != MPI_COMM_WORLD || process->state != WORLD_ACTIVE || call->subject)
        return arg_other_comm(call, handle, comm);
    *comm = process->world;
    call->subject = &process->world->object;
    return true;
}

bool arg_intracomm(struct call *call, MPI_Comm handle, struct comm **comm);
bool arg_intercomm(struct call *call, MPI_Comm handle, struct comm **comm);

static inline bool arg_type(struct call *call, MPI_Datatype handle, struct datatype **type)
{
    *type = datatype_find(handle);
    return LIKELY(*type) || (refuse_handle(call, HANDLE_DATATYPE, handle), false);
}

bool arg_committed_type(struct call *call, MPI_Datatype handle, struct datatype **type);
bool arg_buffer(struct call *call, const void *address, MPI_Count count, MPI_Datatype handle, struct buffer *buffer);
/* For a reduction of that type. MPI_REPLACE and MPI_NO_OP are for one-sided calls, which take no user's operator. */
bool arg_op(struct call *call, MPI_Op handle, const struct datatype *type, bool is_one_sided, struct op *op);
bool arg_group(struct call *call, MPI_Group handle, struct group_handle *group);
/* The hints of a call: null for MPI_INFO_NULL. */
bool arg_hints(struct call *call, MPI_Info handle, struct info **info);
bool arg_errhandler(struct call *call, MPI_Errhandler handle, enum handle_kind kind, struct errhandler **errhandler);
/* For a call that has no object yet: the handler that it was given applies, through `stand_in`. */
bool arg_given_errhandler(struct call *call, MPI_Errhandler handle, struct object *stand_in);
bool arg_object(struct call *call, struct reference reference, struct object **object);
bool arg_request(struct call *call, MPI_Request handle, struct request **request);
/* Checks what a nonblocking or persistent form adds. */
bool arg_form(struct call *call);

/* Each gives the program a handle. The group's takes over the caller's reference. */
int request_publish(struct request *request, MPI_Request *handle);
int group_publish(struct group *group, struct object *session, MPI_Group *handle);
int info_publish(struct info *info, MPI_Info *handle);
MPI_Datatype datatype_hand_out(struct datatype *type);

/* Stores MPI_UNDEFINED if the value does not fit. */
int result_set(struct call *call, struct result result, int64_t value);
/* Copies as much as fits in `room` bytes, with the null byte, and gives the length copied. */
int text_return(struct call *call, const char *text, char *place, size_t room, int *length);
/* `*size` is the room, which may be 0, and then the room that the whole text needs. */
int text_return_sized(struct call *call, const char *text, char *place, int *size);

void status_fill(MPI_Status *status, struct outcome outcome);
COLD int fail_truncated(struct call *call, struct outcome outcome);
/* Records the hints that this kind of object knows. */
void object_take_hints(struct object *object, const struct info *hints);
struct info *environment_info(int argument_count, char **arguments);
/* The value of MPI_LASTUSEDCODE, which stays up to date. */
int *last_error_code(void);
/* Collective. The leader has a context that its group is part of, or else has failed, and then all fail. */
int comm_return_announced(struct call *call, struct comm *local, int leader, struct context *context,
                          MPI_Comm *newcomm);
bool tool_is_initialized(void);
