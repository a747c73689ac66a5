#include "mpi/comm_build.h"

#include "mpi/meeting.h"
#include "mpi/process.h"
#include "mpi/roll_call.h"
#include "mpi/topology.h"

enum { CONTEXT_ID_BYTES = 4, SPLIT_MESSAGE_BYTES = 8 };

uint64_t comm_next_key(struct comm *comm)
{
    roll_attend_once(comm);
    return meeting_key(~comm->context->key, comm->collective_count++);
}

uint64_t next_count(uint64_t key)
{
    struct map *counts = &process_extras()->meeting_counts;
    uintptr_t count = (uintptr_t)map_get(counts, key) + 1;
    map_put(counts, key, (void *)count);
    return count;
}

uint64_t counted_key(uint64_t key)
{
    return meeting_key(key, next_count(key));
}

struct comm *comm_meet(uint64_t key, struct group *first, struct group *second, const struct comm *parent)
{
    struct context *context = context_meet(key, first, second);
    return comm_create(context, context_own_member(context), parent);
}

void comm_agreement(struct schedule *plan, const struct operands *operands UNUSED)
{
    struct schedule everyone = schedule_everyone(plan);
    bcast_pattern(&everyone, CONTEXT_ID_BYTES, 0);
}

struct comm *comm_agree(struct comm *comm)
{
    if (comm)
        collective_run(comm, comm_agreement, &(struct operands){});
    return comm;
}

struct comm *comm_clone(struct comm *comm)
{
    struct context *context = context_meet(comm_next_key(comm), comm->context->groups[0], comm->context->groups[1]);
    if (!context->topology)
        context->topology = topology_retain(comm->context->topology);
    struct comm *clone = comm_create(context, comm->local.first + comm->rank, comm);
    clone->distributed_graph = topology_retain(comm->distributed_graph);
    return clone;
}

struct comm *comm_take_members(struct comm *comm, int first, int count)
{
    const struct context *parent = comm->context;
    uint64_t key = comm_next_key(comm);
    int position = (comm->local.first + comm->rank + parent->size - first) % parent->size;
    if (position >= count)
        return nullptr;
    void **slot = meeting_attend(key, count);
    if (!*slot) {
        int *ids = NEW_ARRAY(int, count);
        for (int i = 0; i < count; i++)
            ids[i] = context_member(parent, (first + i) % parent->size)->id;
        struct group *group = group_create(ids, count);
        *slot = context_create(group, nullptr);
        group_release(group);
        free(ids);
    }
    return comm_create(*slot, position, comm);
}

struct wish {
    int colour, side, key, member;
};

struct seat {
    struct context *context;
    int member;
};

static int by_wish(const void *a, const void *b)
{
    const struct wish *x = a, *y = b;
    if (x->colour != y->colour)
        return x->colour < y->colour ? -1 : 1;
    if (x->side != y->side)
        return x->side - y->side;
    return x->key != y->key ? (x->key < y->key ? -1 : 1) : x->member - y->member;
}

/* Makes the context of one colour. An intercommunicator needs members on both sides. */
static void seat_colour(const struct context *parent, const struct wish *wishes, int count, int *ids,
                        struct seat *seats)
{
    int first_size = 0;
    for (int i = 0; i < count; i++) {
        ids[i] = context_member(parent, wishes[i].member)->id;
        first_size += wishes[i].side == 0;
    }
    if (wishes->colour == MPI_UNDEFINED || (parent->groups[1] && (first_size == 0 || first_size == count)))
        return;
    struct group *first = group_create(ids, first_size),
                 *second = parent->groups[1] ? group_create(ids + first_size, count - first_size) : nullptr;
    struct context *context = context_create(first, second);
    group_release(first);
    group_release(second);
    for (int i = 0; i < count; i++)
        seats[wishes[i].member] = (struct seat){context, i};
}

static struct seat seat_everyone(struct schedule *plan, struct wish own, enum posting_style style)
{
    struct wish *wishes = NEW_ARRAY(struct wish, plan->size);
    struct seat *seats = NEW_ARRAY(struct seat, plan->size);
    int *ids = NEW_ARRAY(int, plan->size);
    wishes[0] = own;
    for (int member = 1; member < plan->size; member++)
        schedule_receive_data(plan, buffer_of_bytes(&wishes[member], sizeof *wishes), member, style);
    schedule_wait(plan);
    qsort(wishes, plan->size, sizeof *wishes, by_wish);
    for (int first = 0, end = 0; first < plan->size; first = end) {
        while (end < plan->size && wishes[end].colour == wishes[first].colour)
            end++;
        seat_colour(plan->context, wishes + first, end - first, ids, seats);
    }
    for (int member = 1; member < plan->size; member++)
        schedule_send_data(plan, buffer_of_bytes(&seats[member], sizeof *seats), SPLIT_MESSAGE_BYTES, member, style);
    schedule_wait(plan);
    struct seat seat = seats[0];
    free(wishes);
    free(seats);
    free(ids);
    return seat;
}

struct comm *comm_split(struct comm *comm, int colour, int key, bool is_timed)
{
    struct request round;
    struct schedule local = schedule_begin(comm, &round), plan = schedule_everyone(&local);
    enum posting_style style = is_timed ? POST_NONBLOCKING : POST_INSTANT;
    struct wish wish = {colour, comm->local.first > 0, key, plan.rank};
    struct seat seat = {};
    if (plan.rank == 0) {
        seat = seat_everyone(&plan, wish, style);
    } else {
        schedule_send_data(&plan, buffer_of_bytes(&wish, sizeof wish), SPLIT_MESSAGE_BYTES, 0, style);
        schedule_receive_data(&plan, buffer_of_bytes(&seat, sizeof seat), 0, style);
        schedule_wait(&plan);
    }
    struct comm *part = seat.context ? comm_create(seat.context, seat.member, comm) : nullptr;
    return is_timed ? comm_agree(part) : part;
}

struct comm *comm_announce(struct comm *local, int leader, struct context *context, int *error)
{
    struct {
        struct context *context;
        int error;
    } news = {context, *error};
    collective_run(local, collective_bcast,
                   &(struct operands){.send.first = buffer_of_bytes(&news, sizeof news), .root = leader});
    *error = news.error;
    return news.context ? comm_create(news.context, context_own_member(news.context), local) : nullptr;
}
