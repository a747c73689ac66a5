/*
 * A collective algorithm is written once, as straight-line steps on a schedule. A blocking call runs it on the rank's
 * own task, a nonblocking or persistent one on a task in the background, so steps are made only as they are reached.
 *
 * Most steps carry a size and no data: they give the algorithm its time, while the data moves once, from where it is to
 * where it is wanted (see assembly.h).
 */
#pragma once

#include "mpi/comm.h"
#include "mpi/op.h"

/* A buffer for each peer. Without `counts` all are as long as `first`, and follow it. */
struct blocks {
    struct buffer first;
    struct numbers counts, displacements;
    struct datatype **types; /* if set, the displacements are in bytes */
    int type_count;
};

/* With MPI_IN_PLACE, the missing side names the same memory as the other. */
struct operands {
    struct blocks send, receive;
    struct op op;
    int root;
    bool is_in_place;
    void *detail; /* for a collective of the runtime's own */
};

/* One rank's view of the team that runs a collective: a whole group, or some of it. */
struct schedule {
    struct request *round; /* the steps posted since the last wait */
    struct context *context;
    int rank, size;
    int first;          /* the context's number for the group's first member */
    const int *members; /* the team's positions in the group; null if it is all of it */
    int own_member, tag;
    uint64_t key; /* for meetings; it changes with each one */
    const struct comm *comm;
    const struct algorithm_choice *algorithms;
};

typedef void collective_function(struct schedule *plan, const struct operands *operands);

static inline struct buffer blocks_at(const struct blocks *blocks, int index)
{
    if (!blocks->counts.values)
        return buffer_slice(blocks->first, index * blocks->first.count, blocks->first.count);
    int64_t count = numbers_at(blocks->counts, index), displacement = numbers_at(blocks->displacements, index);
    if (!blocks->types)
        return buffer_slice(blocks->first, displacement, count);
    return (struct buffer){address_add(blocks->first.address, displacement), count, blocks->types[index],
                           blocks->first.rank};
}

/* The size of `count` blocks from `first` on, wrapping round at `size`. */
int64_t blocks_bytes(const struct blocks *blocks, int first, int count, int size);
/* Blocks that have a size and no memory. */
static inline struct blocks blocks_of_size(int64_t bytes)
{
    return (struct blocks){.first = buffer_of_bytes(nullptr, bytes)};
}

/* Begins the communicator's next collective, among its local group. */
struct schedule schedule_begin(struct comm *comm, struct request *round);
struct schedule schedule_team(struct schedule *plan, const int *members, int size, int rank);
/* For an intercommunicator: its peers are the remote group, or the members of both groups. */
struct schedule schedule_remote(const struct schedule *plan);
struct schedule schedule_everyone(struct schedule *plan);
/* A key that every member gets for its next meeting. */
uint64_t schedule_next_key(struct schedule *plan);

static inline bool schedule_is_whole_group(const struct schedule *plan)
{
    return !plan->members && plan->size == plan->comm->local.size;
}

static inline int schedule_peer(const struct schedule *plan, int64_t offset)
{
    int64_t peer = plan->rank + offset;
    return (int)(peer >= plan->size ? peer - plan->size : peer < 0 ? peer + plan->size : peer);
}

enum posting_style {
    POST_NONBLOCKING,
    POST_BLOCKING, /* waits for the whole round */
    POST_INSTANT,  /* data that takes no time, matched apart from the other steps */
};

/* The general steps. */
void schedule_send_data(struct schedule *plan, struct buffer data, int64_t timed_bytes, int to,
                        enum posting_style style);
void schedule_receive_data(struct schedule *plan, struct buffer data, int from, enum posting_style style);
void schedule_wait(struct schedule *plan);
void schedule_note_error(struct schedule *plan, int error);
/* Charges the time of the copy that a rank makes for itself, but does not make it. */
void schedule_pay_own_block(struct buffer to, struct buffer from);
void schedule_copy(struct schedule *plan, struct buffer to, struct buffer from);

/* Steps with no data. */
void schedule_post_send(struct schedule *plan, int64_t bytes, int to);
void schedule_post_receive(struct schedule *plan, int from);
void schedule_send(struct schedule *plan, int64_t bytes, int to);
void schedule_receive(struct schedule *plan, int from);
void schedule_exchange(struct schedule *plan, int64_t bytes, int to, int from);

/* Runs a collective to its end and returns its error code. */
int collective_run(struct comm *comm, collective_function *function, const struct operands *operands);
/* Runs it in the background: at once, or at each MPI_Start(). Takes over the operands' arrays of types. */
struct request *collective_request(struct comm *comm, collective_function *function, const struct operands *operands,
                                   bool is_persistent);

static inline bool is_power_of_two(int number)
{
    return (number & (number - 1)) == 0;
}

static inline int power_of_two_below(int number)
{
    return 1 << (31 - __builtin_clz(number));
}

static inline int64_t divide_up(int64_t amount, int64_t parts)
{
    return (amount + parts - 1) / parts;
}
