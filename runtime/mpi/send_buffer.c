#include "mpi/send_buffer.h"

#include "mpi/process.h"

struct lease {
    struct send_buffer *buffer;
    int64_t bytes;
};

struct send_buffer *send_buffer_for(const struct comm *comm)
{
    if (comm->object.send_buffer)
        return comm->object.send_buffer;
    return comm->session && comm->session->send_buffer ? comm->session->send_buffer : process_extras()->send_buffer;
}

static int end_lease(struct request *request)
{
    struct lease *lease = request->state;
    struct send_buffer *buffer = lease->buffer;
    buffer->used -= lease->bytes;
    free(lease);
    while (!buffer->used && buffer->flushes.count)
        request_end_operation(buffer->flushes.items[--buffer->flushes.count], 0);
    return MPI_SUCCESS;
}

bool send_buffer_has_room(const struct send_buffer *buffer, int64_t bytes)
{
    return buffer->address == MPI_BUFFER_AUTOMATIC || buffer->used + bytes <= buffer->size;
}

MPI_Request send_buffer_send(struct send_buffer *buffer, struct comm *comm, const struct send *send)
{
    static const struct request_class leased = {.destroy = end_lease};
    struct lease lease = {buffer, send->timed_bytes};
    buffer->used += lease.bytes;
    struct request *request = request_create(comm, &leased, memory_duplicate(&lease, sizeof lease));
    MPI_Request handle = request->handle = handle_create(HANDLE_REQUEST, request);
    message_send(request, send);
    request_abandon(request);
    return handle;
}

void send_buffer_flush(struct send_buffer *buffer, struct request *request)
{
    if (buffer && buffer->used) {
        request->pending++;
        VECTOR_PUSH(&buffer->flushes, request);
    }
}

void send_buffer_drain(struct send_buffer *buffer)
{
    struct request emptied;
    request_init(&emptied);
    send_buffer_flush(buffer, &emptied);
    request_wait(&emptied);
}

void send_buffer_detach(struct send_buffer **buffer)
{
    if (!*buffer)
        return;
    send_buffer_drain(*buffer);
    free((void *)(*buffer)->flushes.items);
    free(*buffer);
    *buffer = nullptr;
}
