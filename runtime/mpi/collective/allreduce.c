#include "mpi/collective/algorithms.h"

static void fold_butterfly(const struct attendee *attendees, int count, const struct operands *own)
{
    fold_block(&(struct fold){attendees, count, own, FOLD_BUTTERFLY}, 0, 0, own->send.first.count, TO_EVERYONE, 0);
}

/* Cost: log2 P (latency + n / bandwidth). */
static void doubling_exchanges(struct schedule *plan, const struct operands *operands)
{
    struct butterfly butterfly = butterfly_begin(plan, sent_bytes(operands), false);
    for (int distance = 1; butterfly.rank >= 0 && distance < butterfly.size; distance *= 2) {
        int peer = butterfly_peer(&butterfly, butterfly.rank ^ distance);
        schedule_exchange(plan, sent_bytes(operands), peer, peer);
    }
    butterfly_end(plan, &butterfly, sent_bytes(operands));
}

static void doubling(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_butterfly, doubling_exchanges);
}

/* Rabenseifner's: recursive halving, then doubling. Cost: 2 log2 P latency + 2 n / bandwidth. */
static void halving_exchanges(struct schedule *plan, const struct operands *operands)
{
    struct butterfly butterfly = butterfly_begin(plan, sent_bytes(operands), false);
    if (butterfly.rank >= 0) {
        struct halving held = halving_scatter(plan, &butterfly, operands->send.first);
        for (int distance = butterfly.size / 2; distance; distance /= 2, halving_undo(&held)) {
            int peer = butterfly_peer(&butterfly, butterfly.rank ^ distance);
            schedule_exchange(plan, halving_bytes(&butterfly, &held), peer, peer);
        }
    }
    butterfly_end(plan, &butterfly, sent_bytes(operands));
}

static void halving(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_butterfly, halving_exchanges);
}

static void reduce_then_bcast(struct schedule *plan, const struct operands *operands)
{
    collective_reduce(plan, operands);
    bcast_with(plan, operands->receive.first, 0, chosen_algorithm(plan, COLLECTIVE_BCAST));
}

/* The first count % P blocks have one element more. */
static void fold_ring(const struct attendee *attendees, int count, const struct operands *own)
{
    int64_t each = own->send.first.count / count, longer = own->send.first.count % count;
    for (int block = 0; block < count; block++) {
        int64_t first = block * each + LESSER(block, longer);
        fold_block(&(struct fold){attendees, count, own, FOLD_RING}, block, first, each + (block < longer), TO_EVERYONE,
                   first);
    }
}

/* Cost: 2 (P - 1) (latency + n / (P bandwidth)). */
static void ring_exchanges(struct schedule *plan, const struct operands *operands, int64_t phases)
{
    int64_t block_bytes = divide_up(operands->send.first.count, plan->size) * operands->send.first.type->size;
    struct blocks segments = blocks_of_size(divide_up(block_bytes, phases)), blocks = blocks_of_size(block_bytes);
    for (int64_t phase = 0; phase < phases; phase++)
        ring_pattern(plan, &segments, 0);
    ring_pattern(plan, &blocks, 0);
}

static void whole_ring_exchanges(struct schedule *plan, const struct operands *operands)
{
    ring_exchanges(plan, operands, 1);
}

static void ring(struct schedule *plan, const struct operands *operands)
{
    int64_t left_over = operands->send.first.count % plan->size, even = operands->send.first.count - left_over;
    if (!even) {
        reduce_then_bcast(plan, operands);
        return;
    }
    struct operands part = *operands;
    part.send.first.count = part.receive.first.count = even;
    assemble(plan, &part, fold_ring, whole_ring_exchanges);
    part.send.first = buffer_slice(operands->send.first, even, left_over);
    part.receive.first = buffer_slice(operands->receive.first, even, left_over);
    if (left_over)
        collective_allreduce(plan, &part);
}

enum { RING_SEGMENT_BYTES = 1 << 20 };

static void segmented_ring_exchanges(struct schedule *plan, const struct operands *operands)
{
    int64_t round_bytes = (int64_t)plan->size * RING_SEGMENT_BYTES;
    ring_exchanges(plan, operands, (sent_bytes(operands) + round_bytes / 2 - 1) / round_bytes);
}

static void segmented_ring(struct schedule *plan, const struct operands *operands)
{
    if (sent_bytes(operands) < (int64_t)plan->size * RING_SEGMENT_BYTES)
        ring(plan, operands);
    else
        assemble(plan, operands, fold_ring, segmented_ring_exchanges);
}

static void mpich_flat(struct schedule *plan, const struct operands *operands)
{
    bool is_large = sent_bytes(operands) > 2048 && operands->send.first.count >= power_of_two_below(plan->size);
    (is_large && operands->op.is_commutative ? halving : doubling)(plan, operands);
}

/* Within each host, among the hosts' leaders, then back to each host. */
static void two_level(struct schedule *plan, const struct operands *operands)
{
    if (!operands->op.is_commutative || !schedule_is_whole_group(plan)) {
        mpich_flat(plan, operands);
        return;
    }
    struct levels levels = levels_of(plan);
    struct operands among_leaders = *operands;
    if (levels.host.size > 1) {
        mpich_flat(&levels.host, operands);
        among_leaders.send = operands->receive;
    }
    if (levels.is_leader)
        doubling(&levels.leaders, &among_leaders);
    bcast_with(&levels.host, operands->receive.first, 0, chosen_algorithm(plan, COLLECTIVE_BCAST));
}

static void ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_ALLREDUCE, plan->size, sent_bytes(operands), operands->op.is_commutative)(plan, operands);
}

static void naive(struct schedule *plan, const struct operands *operands)
{
    if (!operands->send.first.type->is_predefined) {
        ompi(plan, operands);
        return;
    }
    reduce_flat(plan, operands);
    bcast_with(plan, operands->receive.first, 0, bcast_binomial);
}

const struct algorithm allreduce_algorithms[] = {
    {"default", naive},
    {"mpich", two_level},
    {"ompi", ompi},
    {"lr", ring},
    {"rab_rdb", halving},
    {"rdb", doubling},
    {"redbcast", reduce_then_bcast},
    {"mvapich2_two_level", two_level},
    {"ompi_ring_segmented", segmented_ring},
    {},
};

void collective_allreduce(struct schedule *plan, const struct operands *operands)
{
    chosen_algorithm(plan, COLLECTIVE_ALLREDUCE)(plan, operands);
}
