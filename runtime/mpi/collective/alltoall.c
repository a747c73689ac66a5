/* The algorithms give the time, and serve the vector forms too. Each block is copied once, from sender to receiver. */
#include "mpi/collective/algorithms.h"

static int64_t bytes_for(const struct operands *operands, int peer)
{
    return blocks_bytes(&operands->send, peer, 1, INT32_MAX);
}

static void flat(struct schedule *plan, const struct operands *operands)
{
    for (int peer = 0; peer < plan->size; peer++)
        if (peer != plan->rank)
            schedule_post_receive(plan, peer);
    for (int peer = 0; peer < plan->size; peer++)
        if (peer != plan->rank)
            schedule_post_send(plan, bytes_for(operands, peer), peer);
    schedule_wait(plan);
}

/* Posts the receives from the ranks `first` to `end` ahead and the sends to those as far behind, then waits. */
static void exchange_batch(struct schedule *plan, const struct operands *operands, int first, int end)
{
    for (int distance = first; distance < end; distance++)
        schedule_post_receive(plan, schedule_peer(plan, distance));
    for (int distance = first; distance < end; distance++)
        schedule_post_send(plan, bytes_for(operands, schedule_peer(plan, -distance)), schedule_peer(plan, -distance));
    schedule_wait(plan);
}

static void linear(struct schedule *plan, const struct operands *operands)
{
    exchange_batch(plan, operands, 1, plan->size);
}

static void batches_from(struct schedule *plan, const struct operands *operands, int nearest)
{
    enum { BATCH = 4 };
    for (int first = 0; first < plan->size; first += BATCH)
        exchange_batch(plan, operands, GREATER(first, nearest), LESSER(first + BATCH, plan->size));
}

static void batches(struct schedule *plan, const struct operands *operands)
{
    batches_from(plan, operands, 1);
}

/* The message to itself stands for the copy of its own block, unless that has a cost already. */
static void batches_with_self(struct schedule *plan, const struct operands *operands)
{
    batches_from(plan, operands, options.own_block_costs.count ? 1 : 0);
}

/* Bruck's: in round d go the blocks whose distance has bit d. */
static void bruck(struct schedule *plan, const struct operands *operands)
{
    for (int bit = 1; bit < plan->size; bit *= 2) {
        int64_t blocks = (int64_t)(plan->size / (2 * bit)) * bit + GREATER(plan->size % (2 * bit) - bit, 0);
        schedule_exchange(plan, blocks * bytes_for(operands, 0), schedule_peer(plan, bit), schedule_peer(plan, -bit));
    }
}

static void shifts(struct schedule *plan, const struct operands *operands)
{
    direct_pattern(plan, &operands->send, false, false);
}

static void pairs(struct schedule *plan, const struct operands *operands)
{
    direct_pattern(plan, &operands->send, false, true);
}

static void mpich(struct schedule *plan, const struct operands *operands)
{
    int64_t bytes = bytes_for(operands, 0);
    (bytes < 256 && plan->size >= 8 ? bruck : bytes < 32768 ? batches_with_self : shifts)(plan, operands);
}

static void ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_ALLTOALL, plan->size, bytes_for(operands, 0), true)(plan, operands);
}

static void ompi_vector(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_ALLTOALLV, plan->size, 0, true)(plan, operands);
}

const struct algorithm alltoall_algorithms[] = {
    {"default", ompi},
    {"mpich", mpich},
    {"ompi", ompi},
    {"basic_linear", linear},
    {"bruck", bruck},
    {"pair", pairs},
    {"ring", shifts},
    {"mvapich2_scatter_dest", batches_with_self},
    {},
};

const struct algorithm alltoallv_algorithms[] = {
    {"default", flat}, {"mpich", batches}, {"ompi", ompi_vector},       {"bruck", batches},
    {"pair", pairs},   {"ring", shifts},   {"ompi_basic_linear", flat}, {},
};

static void move_pair(const struct attendee *attendees, int a, int b)
{
    const struct operands *x = &attendees[a].operands, *y = &attendees[b].operands;
    struct buffer from_a = x->is_in_place && a != b ? buffer_pack(blocks_at(&x->send, b)) : blocks_at(&x->send, b);
    if (a != b)
        schedule_copy(attendees[a].plan, blocks_at(&x->receive, b), blocks_at(&y->send, a));
    schedule_copy(attendees[b].plan, blocks_at(&y->receive, a), from_a);
    if (x->is_in_place && a != b)
        buffer_free(from_a);
}

/* A transposition, in tiles so that small blocks are read and written a cache line at a time. */
static void move_blocks(const struct attendee *attendees, int count, const struct operands *own UNUSED)
{
    enum { TILE = 16 };
    for (int row = 0; row < count; row += TILE)
        for (int b = row; b < count; b++)
            for (int a = row; a < row + TILE && a <= b; a++)
                move_pair(attendees, a, b);
}

static void transpose(struct schedule *plan, const struct operands *operands, collective_function *pattern)
{
    schedule_pay_own_block(blocks_at(&operands->receive, plan->rank), blocks_at(&operands->send, plan->rank));
    assemble(plan, operands, move_blocks, pattern);
}

void collective_alltoall(struct schedule *plan, const struct operands *operands)
{
    transpose(plan, operands, chosen_algorithm(plan, COLLECTIVE_ALLTOALL));
}

void collective_alltoallv(struct schedule *plan, const struct operands *operands)
{
    transpose(plan, operands, chosen_algorithm(plan, COLLECTIVE_ALLTOALLV));
}

void collective_alltoallw(struct schedule *plan, const struct operands *operands)
{
    transpose(plan, operands, flat);
}
