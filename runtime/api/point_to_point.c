/* Sends, receives and probes. */
#include "api/api.h"
#include "api/tool/events.h"
#include "base/pool.h"
#include "mpi/check/finding.h"
#include "mpi/check/loans.h"
#include "mpi/check/memory.h"
#include "mpi/counters.h"
#include "mpi/send_buffer.h"

static const struct outcome from_nobody = {.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG};

/* A send, a receive or both. A side that is absent, or whose peer is MPI_PROC_NULL, has no datatype. */
struct exchange {
    struct comm *comm;
    struct send send;
    struct envelope wanted;
    struct buffer received;
    struct posting *claimed; /* by a matched probe; it stands for `wanted` */
    bool owns_sent_data, is_ready;
    MPI_Request buffered; /* the latest buffered send that outlives its request */
};

static bool arg_peer(struct call *call, const struct comm *comm, int peer)
{
    return peer == MPI_PROC_NULL || arg_rank(call, peer, comm->remote.size);
}

static bool arg_wanted(struct call *call, const struct comm *comm, int source, int tag)
{
    return (source == MPI_ANY_SOURCE || arg_peer(call, comm, source)) && (tag == MPI_ANY_TAG || arg_tag(call, tag));
}

static bool arg_send(struct call *call, struct exchange *exchange, enum send_mode mode, const void *address,
                     MPI_Count count, MPI_Datatype type, int destination, int tag)
{
    struct buffer data;
    if (!arg_buffer(call, address, count, type, &data) || !arg_peer(call, exchange->comm, destination) ||
        !arg_tag(call, tag))
        return false;
    if (destination != MPI_PROC_NULL)
        exchange->send = comm_address(exchange->comm, destination, tag, mode, data);
    return true;
}

static bool arg_receive(struct call *call, struct exchange *exchange, void *address, MPI_Count count, MPI_Datatype type,
                        int source, int tag)
{
    if (!arg_buffer(call, address, count, type, &exchange->received) || !arg_wanted(call, exchange->comm, source, tag))
        return false;
    exchange->wanted = (struct envelope){source, tag};
    if (source == MPI_PROC_NULL)
        exchange->received.type = nullptr;
    return true;
}

static int post_buffered(struct request *request, struct exchange *exchange)
{
    struct send_buffer *buffer = send_buffer_for(exchange->comm);
    if (!buffer || !send_buffer_has_room(buffer, exchange->send.timed_bytes))
        return MPI_ERR_BUFFER;
    if (exchange->send.timed_bytes < message_detached_threshold(running_rank, exchange->send.receiver))
        message_send(request, &exchange->send);
    else
        exchange->buffered = send_buffer_send(buffer, exchange->comm, &exchange->send);
    return MPI_SUCCESS;
}

static COLD void tell_tools(const struct exchange *exchange)
{
    const struct send *send = &exchange->send;
    struct envelope wanted = exchange->claimed ? exchange->claimed->entry.envelope : exchange->wanted;
    if (send->data.type) {
        int peer = group_position(exchange->comm->remote.group, send->receiver->id);
        counter_add_to_comm(exchange->comm, COUNTER_MESSAGES_SENT, 1);
        counter_add_to_comm(exchange->comm, COUNTER_BYTES_SENT, (double)send->timed_bytes);
        event_raise(EVENT_SEND, (struct event_fields){send->timed_bytes, peer, send->envelope.tag});
    }
    if (exchange->received.type)
        event_raise(EVENT_RECEIVE, (struct event_fields){buffer_bytes(exchange->received), wanted.source, wanted.tag});
}

static COLD void check_posting(struct request *request, struct exchange *exchange)
{
    struct send *send = &exchange->send;
    int watch = request->class ? LOAN_WATCHED : 0; /* a blocking call's request has no class */
    send->awaits_match = send->mode == SEND_STANDARD && check_is_on(CHECK_BUFFERING);
    if (send->data.type && !exchange->owns_sent_data)
        loan_begin(&request->loans, send->data, LOAN_READ | watch);
    if (exchange->received.type)
        loan_begin(&request->loans, exchange->received, LOAN_WRITTEN | watch);
    if (send->data.type && exchange->is_ready && !queue_find_receive(&send->mailbox->receives, send->envelope))
        finding(CHECK_MESSAGES, running_rank, running_process()->origin,
                "rank %d has not yet posted the receive that a ready send needs", send->receiver->id);
}

static COLD void check_memory(const struct exchange *exchange)
{
    if (exchange->send.data.type)
        memory_check_buffer(exchange->send.data.address, exchange->send.data);
    if (exchange->received.type)
        memory_check_buffer(exchange->received.address, exchange->received);
}

static int post(struct request *request, struct exchange *exchange, bool pays_as_blocking)
{
    const struct send *send = &exchange->send;
    if (UNLIKELY(options.seed) && exchange->wanted.source == MPI_ANY_SOURCE)
        exploration_delay(DELAY_WILDCARD);
    if (UNLIKELY(checks_on))
        check_posting(request, exchange);
    if (UNLIKELY(counters_are_kept | events_are_watched))
        tell_tools(exchange);
    if (send->data.type) {
        if (send->mode != SEND_INSTANT)
            message_pay_send_cost(send->receiver, send->mode, pays_as_blocking && !exchange->received.type,
                                  send->timed_bytes);
        if (send->mode == SEND_BUFFERED)
            return post_buffered(request, exchange);
        message_send(request, send);
    }
    if (exchange->claimed)
        message_accept(request, exchange->claimed, exchange->received);
    else if (exchange->received.type)
        message_receive(request, comm_own_mailbox(exchange->comm), exchange->wanted, exchange->received);
    else if (exchange->wanted.source == MPI_PROC_NULL)
        request->outcome = from_nobody;
    return MPI_SUCCESS;
}

static int start_kept(struct request *request)
{
    return post(request, request->state, true);
}

static int cancel_messages(struct request *request)
{
    const struct exchange *kept = request->state;
    struct request *buffered = kept ? handle_object(kept->buffered, HANDLE_REQUEST) : nullptr;
    request->outcome.is_cancelled |= messages_cancel(buffered ? buffered : request);
    return MPI_SUCCESS;
}

static void release_sent_data(struct exchange *exchange)
{
    if (exchange->owns_sent_data)
        buffer_free(exchange->send.data);
}

static int destroy_kept(struct request *request)
{
    struct exchange *kept = request->state;
    release_sent_data(kept);
    datatype_release(kept->send.data.type);
    datatype_release(kept->received.type);
    pool_free(kept, sizeof *kept);
    return MPI_SUCCESS;
}

static struct exchange *keep(const struct exchange *exchange)
{
    struct exchange *kept = pool_allocate(sizeof *kept);
    *kept = *exchange;
    if (kept->send.data.type)
        datatype_retain(kept->send.data.type);
    if (kept->received.type)
        datatype_retain(kept->received.type);
    return kept;
}

static COLD int explain(struct call *call, const struct exchange *exchange, int error, struct outcome outcome)
{
    if (error == MPI_ERR_BUFFER)
        return call_fail(call, error, "no attached buffer has room for %" PRId64 " more bytes",
                         exchange->send.timed_bytes);
    return fail_truncated(call, outcome);
}

static int run_blocking(struct call *call, struct exchange *exchange, MPI_Status *status)
{
    struct request request;
    request_init(&request);
    request.comm = exchange->comm;
    int error = post(&request, exchange, true);
    request_wait(&request);
    if (UNLIKELY(request.loans))
        loans_end(&request.loans, false);
    release_sent_data(exchange);
    if (status)
        status_fill(status, request.outcome);
    error = error ? error : request.outcome.error;
    return UNLIKELY(error) ? explain(call, exchange, error, request.outcome) : MPI_SUCCESS;
}

static int submit(struct call *call, struct exchange *exchange, MPI_Status *status)
{
    static const struct request_class simple = {.cancel = cancel_messages},
                                      kept = {.cancel = cancel_messages, .destroy = destroy_kept},
                                      persistent = {
                                          .start = start_kept, .cancel = cancel_messages, .destroy = destroy_kept};
    if (UNLIKELY(checks_on) && !exchange->owns_sent_data)
        check_memory(exchange);
    if (call->form == FORM_BLOCKING)
        return run_blocking(call, exchange, status);
    if (call->form == FORM_PERSISTENT)
        return request_publish(request_create(exchange->comm, &persistent, keep(exchange)), call->request);
    bool is_kept = exchange->owns_sent_data || exchange->send.mode == SEND_BUFFERED;
    struct request *request =
        request_create(exchange->comm, is_kept ? &kept : &simple, is_kept ? keep(exchange) : nullptr);
    int error = post(request, is_kept ? request->state : exchange, false);
    if (LIKELY(error == MPI_SUCCESS))
        return request_publish(request, call->request);
    request_abandon(request);
    return explain(call, exchange, error, from_nobody);
}

int api_send(struct call *call, int mode, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
             MPI_Comm comm)
{
    struct exchange exchange = {.is_ready = mode == SEND_READY};
    if (!arg_comm(call, comm, &exchange.comm) || !arg_form(call) ||
        !arg_send(call, &exchange, exchange.is_ready ? SEND_STANDARD : (enum send_mode)mode, buf, count, datatype, dest,
                  tag))
        return call->error;
    return submit(call, &exchange, nullptr);
}

int api_recv(struct call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    struct exchange exchange = {};
    if (!arg_comm(call, comm, &exchange.comm) || !arg_form(call) ||
        !arg_receive(call, &exchange, buf, count, datatype, source, tag))
        return call->error;
    return submit(call, &exchange, status);
}

static int submit_both(struct call *call, struct exchange *exchange, MPI_Status *status)
{
    if (exchange->send.receiver == running_rank && exchange->wanted.source == exchange->comm->rank)
        exchange->send.mode = SEND_INSTANT; /* a copy */
    return submit(call, exchange, status);
}

int api_sendrecv(struct call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
                 int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    struct exchange exchange = {};
    if (!arg_comm(call, comm, &exchange.comm) || !arg_form(call) ||
        !arg_send(call, &exchange, SEND_STANDARD, sendbuf, sendcount, sendtype, dest, sendtag) ||
        !arg_receive(call, &exchange, recvbuf, recvcount, recvtype, source, recvtag))
        return call->error;
    return submit_both(call, &exchange, status);
}

int api_sendrecv_replace(struct call *call, void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag,
                         int source, int recvtag, MPI_Comm comm, MPI_Status *status)
{
    struct exchange exchange = {};
    if (!arg_comm(call, comm, &exchange.comm) || !arg_form(call) ||
        !arg_send(call, &exchange, SEND_STANDARD, buf, count, datatype, dest, sendtag) ||
        !arg_receive(call, &exchange, buf, count, datatype, source, recvtag))
        return call->error;
    exchange.owns_sent_data = exchange.send.data.type && exchange.received.type;
    if (UNLIKELY(checks_on))
        check_memory(&exchange);
    if (exchange.owns_sent_data)
        exchange.send.data = buffer_set_aside(exchange.send.data);
    return submit_both(call, &exchange, status);
}

struct probe {
    struct comm *comm;
    struct envelope wanted;
    struct posting *found;
};

static bool look(void *context)
{
    struct probe *probe = context;
    probe->found = message_peek(comm_own_mailbox(probe->comm), probe->wanted);
    if (probe->found) {
        running_process()->found_date = probe->found->date;
        probe->found->is_probed = true;
    }
    return probe->found;
}

/* Blocks unless there is a `flag`, and claims the message if there is a `message`. */
static int probe(struct call *call, int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                 MPI_Status *status)
{
    struct probe probe = {.wanted = {source, tag}};
    if (!arg_comm(call, comm, &probe.comm) || !arg_wanted(call, probe.comm, source, tag))
        return call->error;
    if (UNLIKELY(options.seed) && source == MPI_ANY_SOURCE)
        exploration_delay(DELAY_WILDCARD);
    const struct sought sought = {probe.comm, probe.wanted, nullptr, 0};
    running_process()->sought = &sought;
    if (flag)
        *flag = source == MPI_PROC_NULL || process_poll(POLL_PROBE, look, &probe);
    while (!flag && source != MPI_PROC_NULL &&
           !(options.grow_poll_times ? process_poll(POLL_PROBE, look, &probe) : look(&probe)))
        if (!options.grow_poll_times)
            process_listen();
    running_process()->sought = nullptr;
    if (status && (probe.found || source == MPI_PROC_NULL))
        status_fill(status, probe.found ? message_outcome(probe.found) : from_nobody);
    if (message && probe.found) {
        message_reserve(probe.found);
        comm_retain(probe.comm);
        *message = handle_create(HANDLE_MESSAGE, memory_duplicate(&probe, sizeof probe));
    } else if (message) {
        *message = source == MPI_PROC_NULL ? MPI_MESSAGE_NO_PROC : MPI_MESSAGE_NULL;
    }
    return MPI_SUCCESS;
}

int api_probe(struct call *call, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return probe(call, source, tag, comm, nullptr, nullptr, status);
}

int api_iprobe(struct call *call, int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    return ARG_POINTER(call, flag) ? probe(call, source, tag, comm, flag, nullptr, status) : call->error;
}

int api_mprobe(struct call *call, int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    return ARG_POINTER(call, message) ? probe(call, source, tag, comm, nullptr, message, status) : call->error;
}

int api_improbe(struct call *call, int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                MPI_Status *status)
{
    return ARG_POINTER(call, flag) && ARG_POINTER(call, message) ? probe(call, source, tag, comm, flag, message, status)
                                                                 : call->error;
}

int api_mrecv(struct call *call, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
              MPI_Status *status)
{
    struct exchange exchange = {.wanted.source = MPI_PROC_NULL};
    struct buffer data;
    if (!ARG_POINTER(call, message))
        return call->error;
    struct probe *probe = handle_object(*message, HANDLE_MESSAGE);
    call->subject = probe ? &probe->comm->object : nullptr;
    if ((!probe && *message != MPI_MESSAGE_NO_PROC && !refuse_handle(call, HANDLE_MESSAGE, *message)) ||
        !arg_form(call) || !arg_buffer(call, buf, count, datatype, &data))
        return call->error;
    if (probe) {
        exchange = (struct exchange){.comm = probe->comm, .received = data, .claimed = probe->found};
        handle_destroy(*message);
        free(probe);
    }
    *message = MPI_MESSAGE_NULL;
    int error = submit(call, &exchange, status);
    comm_release(exchange.comm);
    return error;
}
