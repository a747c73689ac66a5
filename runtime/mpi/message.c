#include "mpi/message.h"

#include "base/pool.h"

#include "mpi/check/finding.h"
#include "mpi/check/loans.h"
#include "mpi/check/typemap.h"
#include "mpi/counters.h"
#include "mpi/traffic.h"

/* Real libraries copy a short message in the call, and programs that reuse its variable too early rely on that. */
enum { LONGEST_COPIED_AT_ONCE = 256 };

const struct traffic_listener *traffic_listener;
const struct post_listener *post_listener;

/* A message on the network. */
struct transit {
    struct event arrival;
    struct request *sender, *receiver; /* those that wait for it */
    double receive_cost;
    bool has_arrived, is_awaited_by_posting;
    uint32_t ticket;           /* from the post_listener, once it is matched */
    struct counters *counters; /* the sender's, until it arrives */
    double due_date;           /* on an idle network */
};

double cost_seconds(const struct size_table *costs, int64_t bytes)
{
    if (LIKELY(!costs->count))
        return 0;
    /* The first row also holds for sizes at or below its boundary. */
    return size_table_value(costs, (double)bytes, costs->rows[0].constant + costs->rows[0].per_byte * (double)bytes);
}

double overhead_seconds(const struct rank *rank, const struct rank *peer, enum overhead kind, int64_t bytes)
{
    const struct size_table *own = rank->host->overheads;
    const struct size_table *table = own && own[kind].count ? &own[kind] : &options.overheads[kind];
    if (UNLIKELY(options.loopback_overheads[kind].count) && rank->host == peer->host)
        table = &options.loopback_overheads[kind];
    return cost_seconds(table, bytes);
}

int64_t message_detached_threshold(const struct rank *from, const struct rank *to)
{
    return UNLIKELY(options.loopback_detached_threshold >= 0) && from->host == to->host
               ? options.loopback_detached_threshold
               : from->process->options->detached_threshold;
}

static int64_t eager_threshold(const struct rank *from, const struct rank *to)
{
    return UNLIKELY(options.loopback_eager_threshold >= 0) && from->host == to->host
               ? options.loopback_eager_threshold
               : from->process->options->eager_threshold;
}

void message_pay_send_cost(const struct rank *to, enum send_mode mode, bool is_blocking, int64_t bytes)
{
    if (!is_blocking || mode != SEND_STANDARD || bytes < message_detached_threshold(running_rank, to))
        traffic_pay(overhead_seconds(running_rank, to, is_blocking ? OVERHEAD_SEND : OVERHEAD_ISEND, bytes));
}

static void transit_arrive(struct event *arrival)
{
    struct transit *transit = CONTAINER_OF(arrival, struct transit, arrival);
    /* Requests are mostly on the ranks' stacks, which miss the cache and the TLB. */
    if (arrival->next && arrival->next->fire == transit_arrive)
        __builtin_prefetch(CONTAINER_OF(arrival->next, struct transit, arrival)->receiver);
    if (UNLIKELY(transit->counters) && engine_now > transit->due_date + options.timing_precision)
        transit->counters->values[COUNTER_CONTENTION_SECONDS] += engine_now - transit->due_date;
    if (transit->is_awaited_by_posting) {
        transit->counters = nullptr;
        transit->has_arrived = true;
        arrival->next = nullptr;
        return;
    }
    if (UNLIKELY(transit->ticket) && transit->receiver) /* only the program's receives have a communicator */
        post_listener->deliver(transit->ticket, transit->receiver->comm != nullptr);
    if (transit->sender)
        request_end_operation(transit->sender, 0);
    if (transit->receiver)
        request_end_operation(transit->receiver, transit->receive_cost);
    pool_free(transit, sizeof *transit);
}

static COLD void count_transit(struct transit *transit, const struct rank *from, const struct rank *to, int64_t bytes)
{
    counter_add(from, COUNTER_TRANSFERS_OUT, 1);
    counter_add(from, COUNTER_BYTES_OUT, (double)bytes);
    counter_add(to, COUNTER_TRANSFERS_IN, 1);
    counter_add(to, COUNTER_BYTES_IN, (double)bytes);
    transit->counters = counters_of(from);
    transit->due_date = engine_now + network_seconds_alone(from->host, to->host, bytes);
}

static struct transit *transit_start(const struct rank *from, const struct rank *to, enum send_mode mode, int64_t bytes,
                                     bool holds_sender)
{
    struct transit *transit = pool_allocate(sizeof *transit);
    *transit = (struct transit){.arrival.fire = transit_arrive, .has_arrived = mode == SEND_INSTANT};
    if (mode == SEND_INSTANT)
        return transit;
    double cost = overhead_seconds(to, from, OVERHEAD_RECEIVE, bytes);
    if (cost != 0 && (mode == SEND_BUFFERED || (mode == SEND_STANDARD && bytes < message_detached_threshold(from, to))))
        transit->receive_cost = cost;
    if (UNLIKELY(counters_are_kept))
        count_transit(transit, from, to, bytes);
    traffic_send((struct passenger){from, to, bytes, holds_sender, true}, &transit->arrival);
    return transit;
}

/* Either may be null. */
static void transit_attach(struct transit *transit, struct request *sender, struct request *receiver)
{
    transit->sender = sender;
    transit->receiver = receiver;
    transit->is_awaited_by_posting = false;
    if (transit->has_arrived)
        transit_arrive(&transit->arrival);
}

/* Before a message of the program's is delivered. */
static COLD void check_match(const struct request *receiver, struct buffer to, struct origin receive,
                             const struct rank *sender, struct buffer from, struct origin send)
{

    loans_inspect_written(receiver->loans);
    if (!typemaps_agree(to.type, from.type, LESSER(buffer_bytes(to), buffer_bytes(from))) &&
        finding(CHECK_SIGNATURES, receiver->owner, receive, "type mismatch: it receives %s, but rank %d sent %s",
                typemap_name(to.type), sender->id, typemap_name(from.type)))
        report_note(origin_place(send, nullptr), "rank %d called %s here", sender->id, send.call);
}

static void deliver(struct request *receiver, struct buffer to, struct envelope envelope, struct buffer from)
{
    if (buffer_copy(to, from) != MPI_SUCCESS)
        receiver->outcome.error = MPI_ERR_TRUNCATE;
    if (UNLIKELY(receiver->loans))
        loans_refresh(receiver->loans);
    receiver->outcome.source = envelope.source;
    receiver->outcome.tag = envelope.tag;
    receiver->outcome.bytes = LESSER(buffer_bytes(to), buffer_bytes(from));
    counter_add_to_comm(receiver->comm, COUNTER_MESSAGES_RECEIVED, 1);
    counter_add_to_comm(receiver->comm, COUNTER_BYTES_RECEIVED, (double)receiver->outcome.bytes);
}

static struct posting *posting_create(struct request *request, struct queue *queue, struct envelope envelope,
                                      struct buffer data)
{
    struct posting *posting = pool_allocate(sizeof *posting);
    posting->data = data;
    posting->request = request;
    posting->transit = nullptr;
    posting->is_send = posting->holds_sender = posting->owns_data = posting->is_probed = posting->awaits_match = false;
    posting->origin = request->owner->process->origin;
    posting->entry.envelope = envelope;
    datatype_retain(data.type);
    list_append(&request->postings, &posting->in_request);
    queue_add(queue, &posting->entry);
    return posting;
}

static void posting_destroy(struct posting *posting)
{
    if (posting->entry.queue)
        queue_remove(&posting->entry);
    if (posting->request)
        list_remove(&posting->in_request);
    if (posting->transit)
        transit_attach(posting->transit, nullptr, nullptr);
    if (posting->owns_data)
        buffer_free(posting->data);
    datatype_release(posting->data.type);
    pool_free(posting, sizeof *posting);
}

static void copy_aside(struct posting *send)
{
    if (send->owns_data || buffer_bytes(send->data) == 0)
        return;
    struct buffer lent = send->data;
    send->data = buffer_set_aside(lent);
    send->owns_data = true;
    datatype_release(lent.type);
}

static COLD uint32_t announce(const struct request *request, const struct send *send, const struct posting *posting)
{
    struct passenger passenger = {request->owner, send->receiver, .bytes = send->timed_bytes};
    return send->mode == SEND_INSTANT ? 0 : post_listener->post(&passenger, send->envelope.tag, posting);
}

void message_send(struct request *request, const struct send *send)
{
    bool is_small =
        send->mode == SEND_INSTANT || send->timed_bytes < message_detached_threshold(request->owner, send->receiver);
    bool holds_sender = send->mode == SEND_SYNCHRONOUS || !is_small;
    request->pending += holds_sender;
    counter_add(request->owner, COUNTER_RENDEZVOUS, holds_sender);

    struct queue_entry *match = queue_find_receive(&send->mailbox->receives, send->envelope);
    if (match) {
        struct posting *receive = CONTAINER_OF(match, struct posting, entry);
        struct request *receiver = receive->request;
        if (UNLIKELY(checks_on) && receiver->comm)
            check_match(receiver, receive->data, receive->origin, request->owner, send->data,
                        request->owner->process->origin);
        deliver(receiver, receive->data, send->envelope, send->data);
        posting_destroy(receive);
        if (UNLIKELY(counters_are_kept))
            counters_note_late_sender(receiver);
        counters_note_queue_change(send->receiver);
        struct transit *transit =
            transit_start(request->owner, send->receiver, send->mode, send->timed_bytes, holds_sender);
        if (UNLIKELY(post_listener))
            transit->ticket = announce(request, send, nullptr);
        transit_attach(transit, holds_sender ? request : nullptr, receiver);
        return;
    }

    struct posting *posting = posting_create(request, &send->mailbox->sends, send->envelope, send->data);
    posting->is_send = true;
    posting->date = engine_now;
    posting->holds_sender = holds_sender;
    posting->sender = request->owner;
    posting->receiver = send->receiver;
    posting->mode = send->mode;
    posting->timed_bytes = send->timed_bytes;
    if (UNLIKELY(post_listener))
        announce(request, send, posting);
    if (UNLIKELY(send->awaits_match) && !holds_sender) {
        posting->awaits_match = posting->holds_sender = true;
        request->pending++;
    }
    if (!posting->holds_sender && send->mode != SEND_INSTANT && buffer_bytes(send->data) <= LONGEST_COPIED_AT_ONCE)
        copy_aside(posting);
    if (!holds_sender && send->timed_bytes < eager_threshold(request->owner, send->receiver)) {
        posting->transit = transit_start(request->owner, send->receiver, send->mode, send->timed_bytes, false);
        posting->transit->is_awaited_by_posting = true;
    }
    counter_add(send->receiver, COUNTER_UNEXPECTED, send->mode != SEND_INSTANT);
    counters_note_queue_change(send->receiver);
    process_notify(send->receiver->process);
}

void message_accept(struct request *request, struct posting *send, struct buffer data)
{
    request->pending++;
    if (UNLIKELY(checks_on) && request->comm)
        check_match(request, data, request->owner->process->origin, send->sender, send->data, send->origin);
    deliver(request, data, send->entry.envelope, send->data);
    struct transit *transit = send->transit ? send->transit
                                            : transit_start(send->sender, send->receiver, send->mode, send->timed_bytes,
                                                            send->holds_sender && !send->awaits_match);
    struct request *sender = send->holds_sender ? send->request : nullptr;
    bool releases_sender = send->awaits_match;
    if (UNLIKELY(post_listener) && send->mode != SEND_INSTANT)
        transit->ticket = post_listener->ticket_of(send);
    send->transit = nullptr;
    posting_destroy(send);
    if (UNLIKELY(releases_sender)) {
        request_end_operation(sender, 0);
        sender = nullptr;
    }
    counters_note_queue_change(request->owner);
    transit_attach(transit, sender, request);
}

struct posting *message_peek(struct mailbox *mailbox, struct envelope wanted)
{
    if (UNLIKELY(options.seed) && wanted.source == MPI_ANY_SOURCE)
        wanted.source = exploration_choose_source(mailbox, wanted.tag);
    struct queue_entry *match = queue_find_send(&mailbox->sends, wanted);
    return match ? CONTAINER_OF(match, struct posting, entry) : nullptr;
}

void message_receive(struct request *request, struct mailbox *mailbox, struct envelope wanted, struct buffer data)
{
    struct posting *send = message_peek(mailbox, wanted);
    if (send) {
        message_accept(request, send, data);
    } else {
        request->pending++;
        posting_create(request, &mailbox->receives, wanted, data);
        counters_note_queue_change(request->owner);
    }
}

struct outcome message_outcome(const struct posting *send)
{
    return (struct outcome){send->entry.envelope.source, send->entry.envelope.tag, .bytes = buffer_bytes(send->data)};
}

void message_reserve(struct posting *send)
{
    queue_remove(&send->entry);
    counters_note_queue_change(send->receiver);
}

bool messages_cancel(struct request *request)
{
    int withdrawn = 0;
    bool found = false;
    LIST_EACH (node, &request->postings) {
        struct posting *posting = CONTAINER_OF(node, struct posting, in_request);
        if (!posting->entry.queue)
            continue; /* a matched probe has claimed it */
        found = true;
        withdrawn += !posting->is_send || posting->holds_sender;
        posting_destroy(posting);
    }
    counters_note_queue_change(request->owner);
    while (withdrawn-- > 0)
        request_end_operation(request, 0);
    return found;
}

void messages_copy_aside(struct request *request)
{
    LIST_EACH (node, &request->postings) {
        struct posting *posting = CONTAINER_OF(node, struct posting, in_request);
        if (!posting->is_send || (posting->holds_sender && posting->mode != SEND_BUFFERED))
            continue;
        copy_aside(posting);
        if (!posting->holds_sender) {
            list_remove(&posting->in_request);
            posting->request = nullptr;
        }
    }
}

void mailbox_init(struct mailbox *mailbox)
{
    queue_init(&mailbox->sends);
    queue_init(&mailbox->receives);
}

/* Every other posting has a request, which keeps the communicator alive. */
void mailbox_destroy(struct mailbox *mailbox)
{
    LIST_EACH (node, &mailbox->sends.entries)
        posting_destroy(CONTAINER_OF(node, struct posting, entry.in_order));
}
