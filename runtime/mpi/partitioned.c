#include "mpi/partitioned.h"

#include "base/pool.h"
#include "mpi/comm_build.h"
#include "mpi/meeting.h"
#include "mpi/process.h"
#include "mpi/traffic.h"

#include <string.h>

struct channel {
    struct channel_end *sender, *receiver;
    const struct rank *destination;
    struct envelope envelope;
    int references;
    struct buffer staging; /* the packed message, since the two ends may cut it in different places */
};

struct parcel {
    struct event arrival;
    struct channel *channel;
    int partition;
};

static int64_t partition_bytes(const struct channel_end *end)
{
    return buffer_bytes(end->first_partition);
}

static struct buffer partition_at(const struct channel_end *end, int64_t partition)
{
    return buffer_slice(end->first_partition, partition * end->first_partition.count, end->first_partition.count);
}

static struct buffer staged(const struct channel_end *end, int64_t partition)
{
    return buffer_slice(end->channel->staging, partition * partition_bytes(end), partition_bytes(end));
}

static void take_in(struct channel_end *receiver, int64_t start, int64_t end)
{
    int64_t each = partition_bytes(receiver);
    for (int64_t partition = start / each; partition * each < end; partition++) {
        receiver->progress[partition] += LESSER(end, (partition + 1) * each) - GREATER(start, partition * each);
        if (receiver->progress[partition] == each)
            buffer_copy(partition_at(receiver, partition), staged(receiver, partition));
    }
}

static void parcel_arrive(struct event *arrival)
{
    struct parcel parcel = *CONTAINER_OF(arrival, struct parcel, arrival);
    pool_free(arrival, sizeof parcel);
    struct channel_end *sender = parcel.channel->sender, *receiver = parcel.channel->receiver;
    int64_t each = partition_bytes(sender), total = each * sender->partitions;
    bool sizes_agree = total == partition_bytes(receiver) * receiver->partitions;
    if (sizes_agree && each)
        take_in(receiver, parcel.partition * each, (parcel.partition + 1) * each);
    receiver->arrival_date = engine_now;
    process_notify(receiver->request->owner->process);
    if (--sender->outstanding > 0)
        return;
    receiver->outstanding = 0;
    receiver->request->outcome = (struct outcome){parcel.channel->envelope.source, parcel.channel->envelope.tag,
                                                  sizes_agree ? MPI_SUCCESS : MPI_ERR_TRUNCATE, .bytes = total};
    request_end_operation(receiver->request, 0);
    request_end_operation(sender->request, 0);
}

static void parcel_send(struct channel *channel, int partition)
{
    struct parcel *parcel = pool_allocate(sizeof *parcel);
    *parcel = (struct parcel){{.fire = parcel_arrive}, channel, partition};
    traffic_send((struct passenger){channel->sender->request->owner, channel->receiver->request->owner,
                                    partition_bytes(channel->sender), true, false},
                 &parcel->arrival);
}

void partition_ready(struct channel_end *sender, int partition)
{
    struct channel *channel = sender->channel;
    if (channel) {
        buffer_copy(staged(sender, partition), partition_at(sender, partition));
        message_pay_send_cost(channel->destination, SEND_STANDARD, false, partition_bytes(sender));
    }
    sender->progress[partition] = true;
    if (channel && channel->receiver && channel->receiver->outstanding)
        parcel_send(channel, partition);
}

bool partition_has_arrived(const struct channel_end *receiver, int partition)
{
    return !receiver->outstanding ||
           (partition_bytes(receiver) && receiver->progress[partition] == partition_bytes(receiver));
}

static int start(struct request *request)
{
    struct channel_end *end = request->state;
    memset(end->progress, 0, end->partitions * sizeof *end->progress);
    if (!end->channel)
        return MPI_SUCCESS;
    request->pending++;
    end->outstanding = end->partitions;
    const struct channel_end *sender = end->channel->sender;
    for (int partition = 0; !end->is_sender && sender && sender->outstanding && partition < sender->partitions;
         partition++)
        if (sender->progress[partition])
            parcel_send(end->channel, partition);
    return MPI_SUCCESS;
}

static int destroy(struct request *request)
{
    struct channel_end *end = request->state;
    struct channel *channel = end->channel;
    if (channel)
        *(end->is_sender ? &channel->sender : &channel->receiver) = nullptr;
    if (channel && --channel->references == 0) {
        if (channel->staging.type)
            buffer_free(channel->staging);
        free(channel);
    }
    datatype_release(end->first_partition.type);
    free(end->progress);
    free(end);
    return MPI_SUCCESS;
}

static const struct request_class partitioned = {.start = start, .destroy = destroy};

/* The n-th send with an envelope pairs with the n-th receive. */
static void connect_end(struct channel_end *end, const struct comm *comm, int peer, int tag)
{
    int own = comm->local.first + comm->rank, other = comm->remote.first + peer;
    uint64_t key =
        meeting_key(meeting_key(comm->context->key, end->is_sender ? map_pair(own, other) : map_pair(other, own)), tag);
    void **slot = meeting_attend(meeting_key(key, next_count(meeting_key(key, end->is_sender))), 2);
    if (!*slot) {
        struct channel channel = {.destination = context_member(comm->context, end->is_sender ? other : own),
                                  .envelope = {end->is_sender ? comm->rank : peer, tag},
                                  .references = 2};
        *slot = memory_duplicate(&channel, sizeof channel);
    }
    end->channel = *slot;
    *(end->is_sender ? &end->channel->sender : &end->channel->receiver) = end;
    if (end->is_sender)
        end->channel->staging = buffer_allocate_like(buffer_of_bytes(nullptr, partition_bytes(end) * end->partitions));
}

struct request *partitioned_create(struct comm *comm, bool is_sender, int peer, int tag, int partitions,
                                   struct buffer first_partition)
{
    struct channel_end *end = NEW(struct channel_end);
    *end = (struct channel_end){nullptr,         request_create(comm, &partitioned, end), is_sender, partitions,
                                first_partition, NEW_ARRAY(int64_t, partitions),          0,         0};
    datatype_retain(first_partition.type);
    if (peer != MPI_PROC_NULL)
        connect_end(end, comm, peer, tag);
    return end->request;
}

struct channel_end *partitioned_end(const struct request *request)
{
    return request->class == &partitioned ? request->state : nullptr;
}
