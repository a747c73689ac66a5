/* Starting, cancelling and freeing requests; generalised requests; statuses. */
#include "api/api.h"
#include "mpi/check/leaks.h"
#include "mpi/check/loans.h"

#include <string.h>

static bool arg_request_at(struct call *call, const MPI_Request *handle, struct request **request)
{
    if (!arg_pointer(call, (const void *)handle, "request") || !arg_request(call, *handle, request))
        return false;
    call->subject = (*request)->comm ? &(*request)->comm->object : nullptr;
    return true;
}

int api_start(struct call *call, MPI_Request *handle)
{
    struct request *request;
    if (!arg_request_at(call, handle, &request) ||
        !CHECK(call, request->class->start, MPI_ERR_REQUEST, "the request is not persistent") ||
        !CHECK(call, !request->is_active, MPI_ERR_REQUEST, "the request is active already"))
        return call->error;
    int error = request->class->start(request);
    request->is_active = error == MPI_SUCCESS;
    return call_pass_on(call, error);
}

int api_startall(struct call *call, int count, MPI_Request *array_of_requests)
{
    if (!arg_count(call, count) || !ARG_ARRAY(call, array_of_requests, count))
        return call->error;
    for (int i = 0; i < count; i++)
        if (api_start(call, &array_of_requests[i]) != MPI_SUCCESS)
            return call->error;
    return MPI_SUCCESS;
}

int api_cancel(struct call *call, MPI_Request *handle)
{
    struct request *request;
    if (!arg_request_at(call, handle, &request) ||
        !CHECK(call, request->class->cancel, MPI_ERR_REQUEST, "this kind of request cannot be cancelled"))
        return call->error;
    return request->is_active ? call_pass_on(call, request->class->cancel(request)) : MPI_SUCCESS;
}

int api_request_free(struct call *call, MPI_Request *handle)
{
    struct request *request;
    if (!arg_request_at(call, handle, &request))
        return call->error;
    if (UNLIKELY(request->loans) && request->pending && loans_have_written(request->loans))
        leaks_note_freed_receive(request);
    *handle = MPI_REQUEST_NULL;
    call->subject = nullptr;
    return call_pass_on(call, request_abandon(request));
}

struct generalised {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *extra_state;
};

static int query_generalised(struct request *request, MPI_Status *status)
{
    const struct generalised *own = request->state;
    return own->query ? own->query(own->extra_state, status) : MPI_SUCCESS;
}

static int cancel_generalised(struct request *request)
{
    const struct generalised *own = request->state;
    return own->cancel ? own->cancel(own->extra_state, !request->pending) : MPI_SUCCESS;
}

static int destroy_generalised(struct request *request)
{
    struct generalised *own = request->state;
    int error = own->free ? own->free(own->extra_state) : MPI_SUCCESS;
    free(own);
    return error;
}

static const struct request_class generalised = {
    .cancel = cancel_generalised, .query = query_generalised, .destroy = destroy_generalised};

int api_grequest_start(struct call *call, MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                       MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request)
{
    if (!ARG_POINTER(call, request))
        return call->error;
    struct generalised own = {query_fn, free_fn, cancel_fn, extra_state};
    struct request *started = request_create(nullptr, &generalised, memory_duplicate(&own, sizeof own));
    started->pending = 1;
    return request_publish(started, request);
}

int api_grequest_complete(struct call *call, MPI_Request handle)
{
    struct request *request = handle_object(handle, HANDLE_REQUEST); /* the program may have freed it */
    if (!CHECK(call, request && request->class == &generalised && request->pending, MPI_ERR_REQUEST,
               "this is no generalised request that is still pending"))
        return call->error;
    request_end_operation(request, 0);
    return MPI_SUCCESS;
}

/* The hidden part of a status: a 64-bit count of bytes, then this. */
enum { CANCELLED_FIELD = 2 };

static void set_bytes(MPI_Status *status, int64_t bytes)
{
    memcpy(status->MPI_internal, &bytes, sizeof bytes);
}

static int64_t get_bytes(const MPI_Status *status)
{
    int64_t bytes;
    memcpy(&bytes, status->MPI_internal, sizeof bytes);
    return bytes;
}

void status_fill(MPI_Status *status, struct outcome outcome)
{
    status->MPI_SOURCE = outcome.source;
    status->MPI_TAG = outcome.tag;
    status->MPI_internal[CANCELLED_FIELD] = outcome.is_cancelled;
    set_bytes(status, outcome.bytes);
}

int fail_truncated(struct call *call, struct outcome outcome)
{
    return call_fail(call, MPI_ERR_TRUNCATE,
                     "the message from rank %d with tag %d is longer than the buffer of %" PRId64 " bytes",
                     outcome.source, outcome.tag, outcome.bytes);
}

int api_get_count(struct call *call, const MPI_Status *status, MPI_Datatype datatype, struct result count)
{
    struct datatype *type;
    if (!ARG_POINTER(call, status) || !arg_type(call, datatype, &type))
        return call->error;
    int64_t bytes = get_bytes(status);
    return result_set(call, count,
                      bytes == 0                              ? 0
                      : type->size && bytes % type->size == 0 ? bytes / type->size
                                                              : MPI_UNDEFINED);
}

int api_get_elements(struct call *call, const MPI_Status *status, MPI_Datatype datatype, struct result count)
{
    struct datatype *type;
    if (!ARG_POINTER(call, status) || !arg_type(call, datatype, &type))
        return call->error;
    int64_t elements = datatype_elements_in(type, get_bytes(status));
    return result_set(call, count, elements < 0 ? MPI_UNDEFINED : elements);
}

int api_status_set_elements(struct call *call, MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    struct datatype *type;
    if (!ARG_POINTER(call, status) || !arg_type(call, datatype, &type) || !arg_count(call, count))
        return call->error;
    set_bytes(status, datatype_bytes_of(type, count));
    return MPI_SUCCESS;
}

int api_test_cancelled(struct call *call, const MPI_Status *status, int *flag)
{
    return ARG_POINTER(call, status) ? RETURN_INT(call, flag, status->MPI_internal[CANCELLED_FIELD]) : call->error;
}

int api_status_set_cancelled(struct call *call, MPI_Status *status, int flag)
{
    return ARG_POINTER(call, status) ? RETURN_INT(call, &status->MPI_internal[CANCELLED_FIELD], flag != 0)
                                     : call->error;
}

static int *public_field(MPI_Status *status, int field)
{
    return field == MPI_F_SOURCE ? &status->MPI_SOURCE : field == MPI_F_TAG ? &status->MPI_TAG : &status->MPI_ERROR;
}

int api_status_get(struct call *call, int field, const MPI_Status *status, int *value)
{
    return ARG_POINTER(call, status) ? RETURN_INT(call, value, *public_field((MPI_Status *)status, field))
                                     : call->error;
}

int api_status_set(struct call *call, int field, MPI_Status *status, int value)
{
    return ARG_POINTER(call, status) ? RETURN_INT(call, public_field(status, field), value) : call->error;
}
