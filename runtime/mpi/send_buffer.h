/*
 * The buffer that a program attaches for buffered sends. Payloads are copied to the runtime's own memory, so only its
 * size matters: a message takes room for as long as a standard send of it would block.
 */
#pragma once

#include "mpi/comm.h"

struct send_buffer {
    void *address;
    int64_t size, used;
    VECTOR(struct request *) flushes; /* that wait for it to empty */
};

/* That of the communicator, else of its session, else of the process. May be null. */
struct send_buffer *send_buffer_for(const struct comm *comm);
bool send_buffer_has_room(const struct send_buffer *buffer, int64_t bytes);
/* Returns a handle for cancelling the send, which goes stale when the message has left. */
MPI_Request send_buffer_send(struct send_buffer *buffer, struct comm *comm, const struct send *send);
/* Adds to the request an operation that ends when the buffer is empty. */
void send_buffer_flush(struct send_buffer *buffer, struct request *request);
/* These wait until the buffer, if there is one, is empty. The second then frees it. */
void send_buffer_drain(struct send_buffer *buffer);
void send_buffer_detach(struct send_buffer **buffer);
