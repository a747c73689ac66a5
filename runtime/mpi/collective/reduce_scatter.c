/* The send buffer is the whole vector. The receive blocks have counts, or are equal, but have no displacements. */
#include "mpi/collective/algorithms.h"

static int64_t count_of(const struct operands *operands, int rank)
{
    return operands->receive.counts.values ? numbers_at(operands->receive.counts, rank) : operands->receive.first.count;
}

static bool counts_are_equal(const struct schedule *plan, const struct operands *operands)
{
    for (int rank = 1; operands->receive.counts.values && rank < plan->size; rank++)
        if (count_of(operands, rank) != count_of(operands, 0))
            return false;
    return true;
}

/* In increasing order, so that a result in place only overwrites what has been read. */
static void fold_blocks(const struct fold *fold)
{
    int64_t first = 0;
    for (int rank = 0; rank < fold->count; first += count_of(fold->own, rank++)) {
        if (fold->attendees[rank].operands.receive.first.count == count_of(fold->own, rank))
            fold_block(fold, rank, first, count_of(fold->own, rank), rank, 0);
        else
            schedule_note_error(fold->attendees[rank].plan, MPI_ERR_TRUNCATE);
    }
}

static void fold_butterfly(const struct attendee *attendees, int count, const struct operands *own)
{
    fold_blocks(&(struct fold){attendees, count, own, FOLD_BUTTERFLY});
}

static void fold_binomial(const struct attendee *attendees, int count, const struct operands *own)
{
    fold_blocks(&(struct fold){attendees, count, own, FOLD_BINOMIAL});
}

static void fold_halving(const struct attendee *attendees, int count, const struct operands *own)
{
    fold_blocks(&(struct fold){attendees, count, own, FOLD_HALVING});
}

static void fold_ring(const struct attendee *attendees, int count, const struct operands *own)
{
    fold_blocks(&(struct fold){attendees, count, own, FOLD_RING});
}

static void fold_pairwise(const struct attendee *attendees, int count, const struct operands *own)
{
    fold_blocks(&(struct fold){attendees, count, own, FOLD_PAIRWISE});
}

static void pairwise_exchanges(struct schedule *plan, const struct operands *operands)
{
    direct_pattern(plan, &operands->receive, false, false);
}

static void pairwise(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_pairwise, pairwise_exchanges);
}

static void ring_exchanges(struct schedule *plan, const struct operands *operands)
{
    ring_pattern(plan, &operands->receive, schedule_peer(plan, -1));
}

static void ring(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_ring, ring_exchanges);
}

static void doubling_exchanges(struct schedule *plan, const struct operands *operands)
{
    doubling_pattern(plan, &operands->receive, 0, false);
}

static void doubling(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_binomial, doubling_exchanges);
}

/* The blocks of the ranks that `count` members of a butterfly stand for. */
static int64_t members_bytes(const struct schedule *plan, const struct operands *operands,
                             const struct butterfly *butterfly, int first, int count)
{
    int start = first + LESSER(first, butterfly->extra), end = first + count + LESSER(first + count, butterfly->extra);
    return received_bytes(plan, operands, start, end - start);
}

/* Cost: log2 P latency + n / bandwidth. */
static void halving_exchanges(struct schedule *plan, const struct operands *operands)
{
    struct butterfly butterfly = butterfly_begin(plan, sent_bytes(operands), false);
    for (int distance = butterfly.size / 2; butterfly.rank >= 0 && distance; distance /= 2) {
        int other = butterfly.rank ^ distance, peer = butterfly_peer(&butterfly, other);
        schedule_exchange(plan, members_bytes(plan, operands, &butterfly, other & -distance, distance), peer, peer);
    }
    butterfly_end(plan, &butterfly, received_bytes(plan, operands, plan->rank & ~1, 1));
}

static void halving(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_halving, halving_exchanges);
}

/* Returns the member whose blocks it is left with. */
static int halve_nearest_first(struct schedule *plan, const struct operands *operands,
                               const struct butterfly *butterfly)
{
    int first = 0;
    for (int distance = 1, count = butterfly->size / 2; count; distance *= 2, count /= 2) {
        bool keeps_upper = butterfly->rank & distance;
        int peer = butterfly_peer(butterfly, butterfly->rank ^ distance);
        schedule_exchange(plan, members_bytes(plan, operands, butterfly, keeps_upper ? first : first + count, count),
                          peer, peer);
        first += keeps_upper ? count : 0;
    }
    return first;
}

/* Nearest partners first, which keeps the order but leaves the blocks bit-reversed. */
static void butterfly_exchanges(struct schedule *plan, const struct operands *operands)
{
    struct butterfly butterfly = butterfly_begin(plan, sent_bytes(operands), false);
    if (butterfly.rank < 0) {
        int holder = 0;
        for (int bit = 1; bit < butterfly.size; bit *= 2)
            holder = 2 * holder + !!(plan->rank / 2 & bit);
        schedule_receive(plan, butterfly_peer(&butterfly, holder));
        return;
    }
    int held = halve_nearest_first(plan, operands, &butterfly), peer = butterfly_peer(&butterfly, held);
    if (held < butterfly.extra)
        schedule_send(plan, received_bytes(plan, operands, peer - 1, 1), peer - 1);
    if (peer != plan->rank)
        schedule_exchange(plan, received_bytes(plan, operands, peer, 1), peer, peer);
}

static void butterfly(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_butterfly, butterfly_exchanges);
}

/* The same with the blocks permuted beforehand, so that no last exchange is needed. */
static void permuted_exchanges(struct schedule *plan, const struct operands *operands)
{
    struct butterfly butterfly = butterfly_begin(plan, sent_bytes(operands), false);
    if (butterfly.rank >= 0)
        halve_nearest_first(plan, operands, &butterfly);
    butterfly_end(plan, &butterfly, received_bytes(plan, operands, plan->rank & ~1, 1));
}

static void permuted(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_butterfly, permuted_exchanges);
}

static void mpich(struct schedule *plan, const struct operands *operands)
{
    if (operands->op.is_commutative)
        (operands->send.first.count > 524288 ? pairwise : doubling)(plan, operands);
    else
        (is_power_of_two(plan->size) && counts_are_equal(plan, operands) ? permuted : doubling)(plan, operands);
}

void scatter_reduced(struct schedule *plan, const struct operands *operands, struct buffer vector)
{
    struct operands scatter = {.send = operands->receive, .receive.first = operands->receive.first};
    int64_t *starts = plan->rank == 0 ? NEW_ARRAY(int64_t, plan->size) : nullptr;
    for (int rank = 1; starts && rank < plan->size; rank++)
        starts[rank] = starts[rank - 1] + count_of(operands, rank - 1);
    scatter.send.first = buffer_slice(vector, 0, count_of(operands, 0));
    scatter.send.displacements = (struct numbers){starts, sizeof *starts};
    collective_scatterv(plan, &scatter);
    free(starts);
}

static void naive(struct schedule *plan, const struct operands *operands)
{
    if (!counts_are_equal(plan, operands)) {
        mpich(plan, operands);
        return;
    }
    struct operands reduce = {.send = operands->send, .op = operands->op};
    reduce.receive.first = plan->rank == 0 ? buffer_allocate_like(operands->send.first) : operands->send.first;
    reduce_flat(plan, &reduce);
    scatter_reduced(plan, operands, reduce.receive.first);
    if (plan->rank == 0)
        buffer_free(reduce.receive.first);
}

static void ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_REDUCE_SCATTER, plan->size, sent_bytes(operands), operands->op.is_commutative)(plan,
                                                                                                          operands);
}

const struct algorithm reduce_scatter_algorithms[] = {
    {"default", naive},
    {"mpich", mpich},
    {"ompi", ompi},
    {"mpich_noncomm", permuted},
    {"mpich_pair", pairwise},
    {"mpich_rdb", doubling},
    {"ompi_basic_recursivehalving", halving},
    {"ompi_butterfly", butterfly},
    {"ompi_ring", ring},
    {},
};

void collective_reduce_scatter(struct schedule *plan, const struct operands *operands)
{
    chosen_algorithm(plan, COLLECTIVE_REDUCE_SCATTER)(plan, operands);
}
