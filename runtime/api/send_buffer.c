/* Attaching, flushing and detaching the buffers of buffered sends. */
#include "mpi/send_buffer.h"

#include "api/api.h"

/* A reference with no kind stands for the process. */
static bool arg_buffer_owner(struct call *call, struct reference owner, struct send_buffer ***slot)
{
    struct object *object;
    if (owner.kind != HANDLE_FREE && !arg_object(call, owner, &object))
        return false;
    *slot = owner.kind == HANDLE_FREE ? &process_extras()->send_buffer : &object->send_buffer;
    return true;
}

int api_attach_buffer(struct call *call, struct reference owner, void *buffer, MPI_Count size)
{
    struct send_buffer **slot, attached = {.address = buffer, .size = buffer == MPI_BUFFER_AUTOMATIC ? 0 : size};
    if (!arg_buffer_owner(call, owner, &slot) || !arg_size(call, attached.size, "the size") ||
        !CHECK(call, !*slot, MPI_ERR_BUFFER, "a buffer is attached already"))
        return call->error;
    *slot = memory_duplicate(&attached, sizeof attached);
    return MPI_SUCCESS;
}

int api_detach_buffer(struct call *call, struct reference owner, void *buffer_addr, struct result size)
{
    struct send_buffer **slot;
    if (!arg_buffer_owner(call, owner, &slot) || !ARG_POINTER(call, buffer_addr) ||
        result_set(call, size, *slot ? (*slot)->size : 0))
        return call->error;
    *(void **)buffer_addr = *slot ? (*slot)->address : nullptr;
    send_buffer_detach(slot);
    return MPI_SUCCESS;
}

int api_flush_buffer(struct call *call, struct reference owner)
{
    struct send_buffer **slot;
    if (!arg_buffer_owner(call, owner, &slot))
        return call->error;
    send_buffer_drain(*slot);
    return MPI_SUCCESS;
}

int api_iflush_buffer(struct call *call, struct reference owner, MPI_Request *request)
{
    struct send_buffer **slot;
    if (!arg_buffer_owner(call, owner, &slot) || !ARG_POINTER(call, request))
        return call->error;
    struct request *emptied = request_create(nullptr, nullptr, nullptr);
    send_buffer_flush(*slot, emptied);
    return request_publish(emptied, request);
}

int api_buffer_attach(struct call *call, void *buffer, MPI_Count size)
{
    return api_attach_buffer(call, (struct reference){}, buffer, size);
}

int api_buffer_detach(struct call *call, void *buffer_addr, struct result size)
{
    return api_detach_buffer(call, (struct reference){}, buffer_addr, size);
}

int api_buffer_flush(struct call *call)
{
    return api_flush_buffer(call, (struct reference){});
}

int api_buffer_iflush(struct call *call, MPI_Request *request)
{
    return api_iflush_buffer(call, (struct reference){}, request);
}
