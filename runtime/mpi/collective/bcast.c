/* The algorithms give the time. Each rank copies the data from the root as it leaves. */
#include "base/pool.h"
#include "mpi/collective/algorithms.h"
#include "mpi/meeting.h"

enum { SEGMENT_BYTES = 8192, ALL_SEGMENTS = INT32_MAX };

/* Cost: ceil(log2 P) (latency + n / bandwidth). */
void bcast_binomial(struct schedule *plan, const struct operands *operands)
{
    struct tree tree = tree_knomial(plan, operands->root, 2);
    if (tree.parent >= 0)
        schedule_receive(plan, tree.parent);
    for (int i = tree.child_count; i-- > 0;)
        schedule_send(plan, sent_bytes(operands), tree.children[i]);
}

static void flat(struct schedule *plan, const struct operands *operands)
{
    if (plan->rank != operands->root)
        schedule_post_receive(plan, operands->root);
    for (int peer = 0; plan->rank == operands->root && peer < plan->size; peer++)
        if (peer != plan->rank)
            schedule_post_send(plan, sent_bytes(operands), peer);
    schedule_wait(plan);
}

/* Radix 4. The children of one level are served together. */
static void knomial(struct schedule *plan, const struct operands *operands)
{
    enum { RADIX = 4 };
    struct tree tree = tree_knomial(plan, operands->root, RADIX);
    if (tree.parent >= 0)
        schedule_receive(plan, tree.parent);
    for (int i = tree.child_count; i-- > 0;) {
        schedule_post_send(plan, sent_bytes(operands), tree.children[i]);
        if (i % (RADIX - 1) == 0)
            schedule_wait(plan);
    }
}

/*
 * Passes segments down a tree, with up to `window` receives posted ahead. With a window of all segments, the sends do
 * not wait for one another either.
 */
static void spread(struct schedule *plan, const struct tree *tree, int64_t bytes, int64_t segment_bytes, int64_t window)
{
    int64_t count = GREATER(divide_up(bytes, segment_bytes), 1), posted = 0, slots = LESSER(window, count);
    struct request *arrivals = pool_allocate(slots * sizeof *arrivals);
    struct schedule receiving = *plan;
    for (int64_t segment = 0; segment < count; segment++) {
        for (; tree->parent >= 0 && posted < LESSER(segment + slots, count); posted++) {
            request_init(receiving.round = &arrivals[posted % slots]);
            schedule_post_receive(&receiving, tree->parent);
        }
        if (tree->parent >= 0)
            request_wait(&arrivals[segment % slots]);
        for (int i = 0; i < tree->child_count; i++)
            schedule_post_send(plan, LESSER(segment_bytes, bytes - segment * segment_bytes), tree->children[i]);
        if (window != ALL_SEGMENTS || segment == count - 1)
            schedule_wait(plan);
    }
    pool_free(arrivals, slots * sizeof *arrivals);
}

static void hand_to_rank_zero(struct schedule *plan, const struct operands *operands)
{
    if (operands->root != 0 && plan->rank == operands->root)
        schedule_send(plan, sent_bytes(operands), 0);
    else if (operands->root != 0 && plan->rank == 0)
        schedule_receive(plan, operands->root);
}

static void stream_from_rank_zero(struct schedule *plan, const struct operands *operands, struct tree tree)
{
    int64_t bytes = sent_bytes(operands), tail = bytes > SEGMENT_BYTES ? bytes % SEGMENT_BYTES : 0;
    hand_to_rank_zero(plan, operands);
    spread(plan, &tree, bytes - tail, SEGMENT_BYTES, ALL_SEGMENTS);
    if (tail)
        bcast_pattern(plan, tail, operands->root);
}

static void streamed_chain(struct schedule *plan, const struct operands *operands)
{
    stream_from_rank_zero(plan, operands, tree_chains(plan, 0, 1));
}

static void streamed_binary(struct schedule *plan, const struct operands *operands)
{
    stream_from_rank_zero(plan, operands, tree_heap(plan, 0));
}

/* Open MPI's fitted rule for the size of a segment. */
static void pipeline(struct schedule *plan, const struct operands *operands)
{
    double bytes = (double)sent_bytes(operands);
    int kibibytes = plan->size < 1.6134e-6 * bytes + 2.1102   ? 128
                    : plan->size < 2.3679e-6 * bytes + 1.1787 ? 64
                    : plan->size < 3.2118e-6 * bytes + 8.7936 ? 16
                                                              : 128;
    struct tree tree = tree_chains(plan, operands->root, 1);
    spread(plan, &tree, sent_bytes(operands), kibibytes << 10, 2);
}

/* Each half of a binary tree gets one half of the data; the halves then swap. */
static void split_binary(struct schedule *plan, const struct operands *operands)
{
    int64_t half = divide_up(sent_bytes(operands), 2),
            segment_bytes = sent_bytes(operands) < 370728 ? 1024 : SEGMENT_BYTES;
    if (half < segment_bytes) {
        flat(plan, operands);
        return;
    }
    struct tree tree = tree_binary(plan, operands->root);
    spread(plan, &tree, half, segment_bytes, 2);
    int node = schedule_peer(plan, -operands->root), last = plan->size - 1;
    int mate = schedule_peer(plan, node % 2 ? 1 : -1);
    if (node == 0 && last % 2)
        schedule_send(plan, half, mate);
    else if (node == last && last % 2)
        schedule_receive(plan, mate);
    else if (node != 0)
        schedule_exchange(plan, half, mate, mate);
}

/* Van de Geijn's: a scatter, then an allgather. Cost: about 2 n / bandwidth for any P. */
static void scatter_then_doubling(struct schedule *plan, const struct operands *operands)
{
    struct blocks pieces = blocks_of_size(divide_up(sent_bytes(operands), plan->size));
    scatter_binomial_pattern(plan, pieces.first.count, sent_bytes(operands), operands->root);
    doubling_pattern(plan, &pieces, operands->root, true);
}

static void scatter_then_ring(struct schedule *plan, const struct operands *operands)
{
    struct blocks pieces = blocks_of_size(divide_up(sent_bytes(operands), plan->size));
    scatter_binomial_pattern(plan, pieces.first.count, sent_bytes(operands), operands->root);
    ring_pattern(plan, &pieces, 0);
}

static void between_hosts_then_within(struct schedule *plan, const struct operands *operands)
{
    if (!schedule_is_whole_group(plan)) {
        bcast_binomial(plan, operands);
        return;
    }
    struct levels levels = levels_of(plan);
    struct operands from_first = {.send = operands->send};
    hand_to_rank_zero(plan, operands);
    if (levels.is_leader)
        bcast_binomial(&levels.leaders, &from_first);
    bcast_binomial(&levels.host, &from_first);
}

void bcast_mpich_flat(struct schedule *plan, const struct operands *operands)
{
    if (sent_bytes(operands) < 12288 || plan->size <= 8)
        bcast_binomial(plan, operands);
    else if (sent_bytes(operands) < 524288 && plan->size % 2 == 0)
        scatter_then_doubling(plan, operands);
    else
        scatter_then_ring(plan, operands);
}

static void mpich(struct schedule *plan, const struct operands *operands)
{
    bool is_uniform = schedule_is_whole_group(plan) && levels_of(plan).is_uniform;
    (is_uniform ? between_hosts_then_within : bcast_mpich_flat)(plan, operands);
}

static void ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_BCAST, plan->size, sent_bytes(operands), true)(plan, operands);
}

const struct algorithm bcast_algorithms[] = {
    {"default", bcast_binomial},
    {"mpich", mpich},
    {"ompi", ompi},
    {"binomial_tree", bcast_binomial},
    {"flattree", flat},
    {"NTSB", streamed_binary},
    {"NTSL", streamed_chain},
    {"SMP_binomial", between_hosts_then_within},
    {"scatter_LR_allgather", scatter_then_ring},
    {"scatter_rdb_allgather", scatter_then_doubling},
    {"mvapich2_knomial_intra_node", knomial},
    {"ompi_pipeline", pipeline},
    {"ompi_split_bintree", split_binary},
    {},
};

void bcast_pattern(struct schedule *plan, int64_t bytes, int root)
{
    chosen_algorithm(plan, COLLECTIVE_BCAST)(plan, &(struct operands){.send = blocks_of_size(bytes), .root = root});
}

struct broadcast {
    struct buffer data; /* the root's buffer, or a copy once the root has left; no type until the root has come */
    bool is_copy;
    int inside;
};

void bcast_with(struct schedule *plan, struct buffer data, int root, collective_function *pattern)
{
    if (plan->size == 1)
        return;
    void **slot = meeting_attend(meeting_key(schedule_next_key(plan), root), plan->size);
    struct broadcast *broadcast = *slot;
    if (!broadcast) {
        broadcast = *slot = pool_allocate(sizeof *broadcast);
        *broadcast = (struct broadcast){.inside = plan->size};
    }
    if (plan->rank == root)
        broadcast->data = data;

    pattern(plan, &(struct operands){.send.first = data, .root = root});

    if (plan->rank != root)
        schedule_note_error(plan, broadcast->data.type ? buffer_copy(data, broadcast->data) : MPI_ERR_ROOT);
    if (--broadcast->inside == 0) {
        if (broadcast->is_copy)
            buffer_free(broadcast->data);
        pool_free(broadcast, sizeof *broadcast);
    } else if (plan->rank == root) {
        *broadcast = (struct broadcast){buffer_pack(data), true, broadcast->inside};
    }
}

void collective_bcast(struct schedule *plan, const struct operands *operands)
{
    bcast_with(plan, operands->send.first, operands->root, chosen_algorithm(plan, COLLECTIVE_BCAST));
}
