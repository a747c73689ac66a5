/*
 * Matching, and the three send protocols.
 *
 * A payload is copied at the moment of the match, straight from the sender's buffer to the receiver's; the flow on the
 * network only gives the time. A send that completes before its match lends its buffer until the program is told so,
 * and only then is the payload copied aside.
 */
#pragma once

#include "mpi/buffer.h"
#include "mpi/origin.h"
#include "mpi/queue.h"
#include "mpi/request.h"

struct mailbox {
    struct queue sends, receives;
};

enum send_mode {
    SEND_STANDARD,
    SEND_SYNCHRONOUS,
    SEND_BUFFERED,
    SEND_READY,   /* for the API, which posts it as a standard one */
    SEND_INSTANT, /* data only: it takes no time */
};

struct send {
    struct mailbox *mailbox;
    struct rank *receiver;
    struct envelope envelope;
    enum send_mode mode;
    int64_t timed_bytes; /* what the network carries, whatever the data's size */
    struct buffer data;
    bool awaits_match; /* however small it is */
};

/* A send or a receive that waits for its match. */
struct posting {
    struct buffer data;
    struct request *request; /* null for a send that has been forgotten by its sender */
    struct list in_request;
    struct rank *sender, *receiver;
    struct transit *transit; /* of a send that left at once */
    int64_t timed_bytes;
    double date;
    enum send_mode mode : 8;
    bool is_send, holds_sender, owns_data, is_probed;
    bool awaits_match; /* it holds its sender until then, and no longer */
    struct origin origin;
    struct queue_entry entry;
};

void mailbox_init(struct mailbox *mailbox);
void mailbox_destroy(struct mailbox *mailbox);

/* The send of a smaller message does not wait for its receive. */
int64_t message_detached_threshold(const struct rank *from, const struct rank *to);
/* Charges what a send costs its caller before it is posted. */
void message_pay_send_cost(const struct rank *to, enum send_mode mode, bool is_blocking, int64_t bytes);
void message_send(struct request *request, const struct send *send);
void message_receive(struct request *request, struct mailbox *mailbox, struct envelope wanted, struct buffer data);

/* The send that such a receive would match, or null. */
struct posting *message_peek(struct mailbox *mailbox, struct envelope wanted);
struct outcome message_outcome(const struct posting *send);
/* Takes a send out of matching, for message_accept() to receive it later. */
void message_reserve(struct posting *send);
void message_accept(struct request *request, struct posting *send, struct buffer data);

/* Withdraws the request's unmatched sends and receives. Returns whether there were any. */
bool messages_cancel(struct request *request);
void messages_copy_aside(struct request *request);

/* After this the request's sends no longer read the program's buffers, unless they still hold their sender. */
static inline void messages_return_buffers(struct request *request)
{
    if (!list_is_empty(&request->postings))
        messages_copy_aside(request);
}

double cost_seconds(const struct size_table *costs, int64_t bytes);
/* What `rank` pays: by the table for messages within a host, or else its host's, or else the option's. */
double overhead_seconds(const struct rank *rank, const struct rank *peer, enum overhead kind, int64_t bytes);
