/* Prefix reductions. SimGrid sends every vector to every higher rank; past a point that is too many messages. */
#include "mpi/collective/algorithms.h"

enum { MOST_FLAT_RANKS = 256 };

/* Sets `prefix` to the reduction over the lower ranks, of which there may be none. */
static void flat(struct schedule *plan, const struct operands *operands, struct buffer prefix)
{
    struct buffer own = operands->send.first, *lower = NEW_ARRAY(struct buffer, plan->rank);
    for (int peer = 0; peer < plan->rank; peer++) {
        lower[peer] = peer == plan->rank - 1 ? prefix : buffer_allocate_like(own);
        schedule_receive_data(plan, lower[peer], peer, POST_NONBLOCKING);
    }
    for (int peer = plan->rank + 1; peer < plan->size; peer++)
        schedule_send_data(plan, own, buffer_bytes(own), peer, POST_NONBLOCKING);
    schedule_wait(plan);
    for (int peer = 1; peer < plan->rank; peer++) {
        op_combine(&operands->op, lower[peer - 1], lower[peer], lower[peer]);
        buffer_free(lower[peer - 1]);
    }
    free(lower);
}

/* Hillis and Steele's: after round d, a rank has reduced the 2^d ranks up to itself. */
static void doubling(struct schedule *plan, const struct operands *operands, struct buffer prefix)
{
    struct buffer inclusive = buffer_allocate_like(prefix), received = buffer_allocate_like(prefix);
    buffer_copy(inclusive, operands->send.first);
    for (int distance = 1; distance < plan->size; distance *= 2) {
        if (plan->rank + distance < plan->size)
            schedule_send_data(plan, inclusive, buffer_bytes(inclusive), plan->rank + distance, POST_NONBLOCKING);
        if (plan->rank >= distance)
            schedule_receive_data(plan, received, plan->rank - distance, POST_NONBLOCKING);
        schedule_wait(plan);
        if (plan->rank < distance)
            continue;
        op_combine(&operands->op, received, inclusive, inclusive);
        if (distance == 1)
            buffer_copy(prefix, received);
        else
            op_combine(&operands->op, received, prefix, prefix);
    }
    buffer_free(inclusive);
    buffer_free(received);
}

static void scan(struct schedule *plan, const struct operands *operands, bool is_inclusive)
{
    struct buffer prefix = buffer_allocate_like(operands->send.first);
    (plan->size <= MOST_FLAT_RANKS ? flat : doubling)(plan, operands, prefix);
    if (plan->rank > 0 && is_inclusive)
        op_combine(&operands->op, prefix, operands->send.first, operands->receive.first);
    else if (plan->rank > 0 || is_inclusive)
        buffer_copy(operands->receive.first, is_inclusive ? operands->send.first : prefix);
    buffer_free(prefix);
}

void collective_scan(struct schedule *plan, const struct operands *operands)
{
    scan(plan, operands, true);
}

void collective_exscan(struct schedule *plan, const struct operands *operands)
{
    scan(plan, operands, false);
}
