/* Message patterns that several collectives are built from. See Thakur, Rabenseifner and Gropp, IJHPCA 19(1), 2005. */
#include "mpi/collective/algorithms.h"

struct butterfly butterfly_begin(struct schedule *plan, int64_t bytes, bool keeps_even)
{
    int size = power_of_two_below(plan->size), extra = plan->size - size;
    struct butterfly butterfly = {size, extra, plan->rank - extra, keeps_even};
    if (plan->rank >= 2 * extra)
        return butterfly;
    bool is_kept = plan->rank % 2 != keeps_even;
    butterfly.rank = is_kept ? plan->rank / 2 : -1;
    if (is_kept)
        schedule_receive(plan, plan->rank ^ 1);
    else
        schedule_send(plan, bytes, plan->rank ^ 1);
    return butterfly;
}

void butterfly_end(struct schedule *plan, const struct butterfly *butterfly, int64_t bytes)
{
    if (butterfly->rank < 0)
        schedule_receive(plan, plan->rank ^ 1);
    else if (butterfly->rank < butterfly->extra)
        schedule_send(plan, bytes, plan->rank ^ 1);
}

int butterfly_peer(const struct butterfly *butterfly, int rank)
{
    return rank < butterfly->extra ? 2 * rank + !butterfly->keeps_even : rank + butterfly->extra;
}

int64_t halving_bytes(const struct butterfly *butterfly, const struct halving *held)
{
    return (held->count - 1) * held->piece_bytes +
           (held->first + held->count == butterfly->size ? held->last_piece_bytes : held->piece_bytes);
}

struct halving halving_scatter(struct schedule *plan, const struct butterfly *butterfly, struct buffer vector)
{
    int64_t piece_bytes = vector.count / butterfly->size * vector.type->size;
    struct halving held = {piece_bytes, buffer_bytes(vector) - (butterfly->size - 1) * piece_bytes, 0, butterfly->size};
    for (int distance = 1; distance < butterfly->size; distance *= 2) {
        held.count /= 2;
        struct halving given = held;
        (butterfly->rank & distance ? &held : &given)->first += held.count;
        int peer = butterfly_peer(butterfly, butterfly->rank ^ distance);
        schedule_exchange(plan, halving_bytes(butterfly, &given), peer, peer);
    }
    return held;
}

void halving_undo(struct halving *held)
{
    held->count *= 2;
    held->first -= held->first % held->count;
}

static int64_t subtree_bytes(const struct schedule *plan, const struct blocks *blocks, int first, int width,
                             bool is_own)
{
    int64_t inside = blocks_bytes(blocks, first, LESSER(width, plan->size - first), plan->size);
    return is_own ? inside : blocks_bytes(blocks, 0, plan->size, plan->size) - inside;
}

/* Where a partner is missing, the `served` ranks that had one pass on what they got, down a binomial tree. */
void doubling_pattern(struct schedule *plan, const struct blocks *blocks, int root, bool sends_own)
{
    int node = schedule_peer(plan, -root);
    for (int width = 1; width < plan->size; width *= 2) {
        int own_first = node & -width, served = plan->size - own_first - width;
        if ((node ^ width) < plan->size) {
            int peer = schedule_peer(plan, (node ^ width) - node);
            schedule_exchange(plan, subtree_bytes(plan, blocks, own_first, width, sends_own), peer, peer);
        }
        for (int step = width / 2; step && !(node & width) && served > 0 && served < width; step /= 2) {
            int other = node ^ step, end = (node & -2 * step) + served;
            if (other > node && node < end && other >= end)
                schedule_send(plan, subtree_bytes(plan, blocks, own_first + width, width, sends_own),
                              schedule_peer(plan, step));
            else if (other < node && other < end && node >= end)
                schedule_receive(plan, schedule_peer(plan, -step));
        }
    }
}

void ring_pattern(struct schedule *plan, const struct blocks *blocks, int first)
{
    for (int step = 0; step < plan->size - 1; step++)
        schedule_exchange(plan, blocks_bytes(blocks, (first + plan->size - step) % plan->size, 1, plan->size),
                          schedule_peer(plan, 1), schedule_peer(plan, -1));
}

void direct_pattern(struct schedule *plan, const struct blocks *blocks, bool sends_own, bool by_pairs)
{
    by_pairs &= is_power_of_two(plan->size);
    for (int step = 1; step < plan->size; step++) {
        int to = by_pairs ? plan->rank ^ step : schedule_peer(plan, step);
        schedule_exchange(plan, blocks_bytes(blocks, sends_own ? plan->rank : to, 1, plan->size), to,
                          by_pairs ? to : schedule_peer(plan, -step));
    }
}

void scatter_binomial_pattern(struct schedule *plan, int64_t block_bytes, int64_t total_bytes, int root)
{
    struct tree tree = tree_knomial(plan, root, 2);
    if (tree.parent >= 0)
        schedule_receive(plan, tree.parent);
    for (int i = tree.child_count; i-- > 0;) {
        int64_t before = (schedule_peer(plan, -root) + ((int64_t)1 << i)) * block_bytes;
        schedule_send(plan, GREATER(LESSER(block_bytes << i, total_bytes - before), 0), tree.children[i]);
    }
}
