#include "mpi/collective/schedule.h"

#include "mpi/counters.h"
#include "mpi/meeting.h"
#include "mpi/roll_call.h"
#include "mpi/traffic.h"

int64_t blocks_bytes(const struct blocks *blocks, int first, int count, int size)
{
    if (!blocks->counts.values)
        return count * buffer_bytes(blocks->first);
    int64_t bytes = 0;
    for (int i = 0, at = first; i < count; i++, at = at + 1 == size ? 0 : at + 1)
        bytes += numbers_at(blocks->counts, at) * (blocks->types ? blocks->types[at] : blocks->first.type)->size;
    return bytes;
}

struct schedule schedule_begin(struct comm *comm, struct request *round)
{
    roll_attend_once(comm);
    uint32_t sequence = comm->collective_count++;
    request_init(round);
    counter_add_to_comm(comm, COUNTER_COLLECTIVES, 1);
    /* Odd tags are for instant steps. */
    return (struct schedule){round,
                             comm->context,
                             comm->rank,
                             comm->local.size,
                             comm->local.first,
                             nullptr,
                             comm->local.first + comm->rank,
                             (int)(sequence << 1 & INT32_MAX),
                             meeting_key(comm->context->key, sequence),
                             comm,
                             comm->algorithms};
}

static int member_of(const struct schedule *plan, int peer)
{
    return plan->first + (plan->members ? plan->members[peer] : peer);
}

uint64_t schedule_next_key(struct schedule *plan)
{
    plan->key = hash_mix(plan->key + 1);
    return meeting_key(plan->key, map_pair(member_of(plan, 0), plan->size));
}

struct schedule schedule_team(struct schedule *plan, const int *members, int size, int rank)
{
    uint64_t key = schedule_next_key(plan);
    struct schedule team = *plan;
    team.members = members;
    team.size = size;
    team.rank = rank;
    team.key = key;
    return team;
}

struct schedule schedule_remote(const struct schedule *plan)
{
    struct schedule remote = *plan;
    remote.first = plan->comm->remote.first;
    remote.size = plan->comm->remote.size;
    return remote;
}

struct schedule schedule_everyone(struct schedule *plan)
{
    struct schedule everyone = *plan;
    everyone.first = 0;
    everyone.rank = plan->own_member;
    everyone.size = plan->context->size;
    everyone.key = meeting_key(plan->key, 0);
    return everyone;
}

void schedule_send_data(struct schedule *plan, struct buffer data, int64_t timed_bytes, int to,
                        enum posting_style style)
{
    bool is_instant = style == POST_INSTANT;
    int member = member_of(plan, to);
    struct rank *receiver = context_member(plan->context, member);
    if (!is_instant)
        message_pay_send_cost(receiver, SEND_STANDARD, style == POST_BLOCKING, timed_bytes);
    message_send(plan->round, &(struct send){&plan->context->mailboxes[PLANE_COLLECTIVE][member],
                                             receiver,
                                             {plan->own_member, plan->tag + is_instant},
                                             is_instant ? SEND_INSTANT : SEND_STANDARD,
                                             timed_bytes,
                                             data,
                                             false});
    if (style == POST_BLOCKING)
        schedule_wait(plan);
}

void schedule_receive_data(struct schedule *plan, struct buffer data, int from, enum posting_style style)
{
    message_receive(plan->round, &plan->context->mailboxes[PLANE_COLLECTIVE][plan->own_member],
                    (struct envelope){member_of(plan, from), plan->tag + (style == POST_INSTANT)}, data);
    if (style == POST_BLOCKING)
        schedule_wait(plan);
}

void schedule_wait(struct schedule *plan)
{
    request_wait(plan->round);
}

void schedule_note_error(struct schedule *plan, int error)
{
    if (error != MPI_SUCCESS)
        plan->round->outcome.error = error;
}

void schedule_copy(struct schedule *plan, struct buffer to, struct buffer from)
{
    schedule_note_error(plan, buffer_copy(to, from));
}

void schedule_pay_own_block(struct buffer to, struct buffer from)
{
    bool is_in_place = to.address && to.address == from.address;
    if (UNLIKELY(options.own_block_costs.count) && !is_in_place)
        traffic_pay(cost_seconds(&options.own_block_costs, buffer_bytes(from)));
}

void schedule_post_send(struct schedule *plan, int64_t bytes, int to)
{
    schedule_send_data(plan, buffer_of_bytes(nullptr, 0), bytes, to, POST_NONBLOCKING);
}

void schedule_post_receive(struct schedule *plan, int from)
{
    schedule_receive_data(plan, buffer_of_bytes(nullptr, 0), from, POST_NONBLOCKING);
}

void schedule_send(struct schedule *plan, int64_t bytes, int to)
{
    schedule_send_data(plan, buffer_of_bytes(nullptr, 0), bytes, to, POST_BLOCKING);
}

void schedule_receive(struct schedule *plan, int from)
{
    schedule_receive_data(plan, buffer_of_bytes(nullptr, 0), from, POST_BLOCKING);
}

void schedule_exchange(struct schedule *plan, int64_t bytes, int to, int from)
{
    schedule_post_send(plan, bytes, to);
    schedule_receive(plan, from);
}
