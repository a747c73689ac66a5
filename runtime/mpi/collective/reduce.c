/*
 * A partial result goes up a tree by reference: the last segment's message hands over the buffer that holds it, and
 * the parent reduces into that buffer. So only leaves copy.
 */
#include "mpi/collective/algorithms.h"

/* A rank's vector reduced with those of some others. */
struct partial {
    struct buffer buffer;
    bool is_owned;
};

static void partial_free(struct partial partial)
{
    if (partial.is_owned) {
        buffer_free(partial.buffer);
        datatype_release(partial.buffer.type);
    }
}

static struct partial owned(struct partial partial)
{
    if (partial.is_owned)
        return partial;
    struct buffer copy = buffer_allocate_like(partial.buffer);
    buffer_copy(copy, partial.buffer);
    datatype_retain(copy.type);
    return (struct partial){copy, true};
}

/* Takes both, and returns left op right. */
static struct partial combine(struct schedule *plan, const struct operands *operands, struct partial left,
                              struct partial right)
{
    if (!left.buffer.type || !right.buffer.type || buffer_bytes(left.buffer) != buffer_bytes(right.buffer)) {
        schedule_note_error(plan, MPI_ERR_TRUNCATE);
        partial_free(left.buffer.type ? right : left);
        return left.buffer.type ? left : right;
    }
    right = owned(right);
    op_combine(&operands->op, left.buffer, right.buffer, right.buffer);
    partial_free(left);
    return right;
}

static void hand_over(struct schedule *plan, struct partial partial, int64_t timed_bytes, int to,
                      enum posting_style style)
{
    partial = owned(partial);
    schedule_send_data(plan, buffer_of_bytes(&partial, sizeof partial), timed_bytes, to, style);
    schedule_wait(plan);
}

static void take_over(struct schedule *plan, struct partial *partial, int from, enum posting_style style)
{
    *partial = (struct partial){};
    schedule_receive_data(plan, buffer_of_bytes(partial, sizeof *partial), from, style);
}

/* The whole result is at `holder`, and is wanted at the root. */
static void deliver(struct schedule *plan, const struct operands *operands, struct partial result, int holder)
{
    if (plan->rank == holder && holder != operands->root)
        hand_over(plan, result, sent_bytes(operands), operands->root, POST_BLOCKING);
    if (plan->rank != operands->root)
        return;
    if (holder != operands->root)
        take_over(plan, &result, holder, POST_BLOCKING);
    if (result.buffer.type)
        schedule_copy(plan, operands->receive.first, result.buffer);
    partial_free(result);
}

struct climb {
    struct tree tree;
    int64_t segment_bytes; /* 0 for one segment */
    int window;            /* receives posted at a time: 1, 2, or all for 0 */
    bool children_come_first;
};

/* Returns the whole result at the tree's root. */
static struct partial climb(struct schedule *plan, const struct operands *operands, const struct climb *how)
{
    const struct tree *tree = &how->tree;
    int64_t bytes = sent_bytes(operands), step = how->segment_bytes ? how->segment_bytes : GREATER(bytes, 1);
    int64_t segments = GREATER(divide_up(bytes, step), 1), receives = segments * tree->child_count;
    int64_t window = how->window ? how->window : receives, posted = 0;
    struct partial from_children[tree->child_count + 1], sum = {operands->send.first, false};
    struct request arrivals[2];
    struct schedule receiving = *plan;
    request_init(&arrivals[0]);
    request_init(&arrivals[1]);
    for (int64_t segment = 0, done = 0; segment < segments; segment++) {
        for (int child = 0; child < tree->child_count; child++, done++) {
            for (; posted < LESSER(done + window, receives); posted++) {
                int from = (int)(posted % tree->child_count);
                receiving.round = &arrivals[posted % 2];
                take_over(&receiving, &from_children[from], tree->children[from], POST_NONBLOCKING);
            }
            request_wait(&arrivals[done % 2]);
        }
        if (tree->parent >= 0 && segment < segments - 1)
            schedule_send(plan, step, tree->parent);
    }
    for (int i = 0; i < tree->child_count; i++)
        sum = how->children_come_first ? combine(plan, operands, from_children[tree->child_count - 1 - i], sum)
                                       : combine(plan, operands, sum, from_children[i]);
    if (tree->parent < 0)
        return sum;
    hand_over(plan, sum, bytes - (segments - 1) * step, tree->parent, POST_BLOCKING);
    return (struct partial){};
}

/* Counted from rank 0, a binomial tree keeps the order of the ranks. Cost: ceil(log2 P) (latency + n / bandwidth). */
static void binomial(struct schedule *plan, const struct operands *operands)
{
    int top = operands->op.is_commutative ? operands->root : 0;
    deliver(plan, operands, climb(plan, operands, &(struct climb){tree_knomial(plan, top, 2), .window = 1}), top);
}

static void climb_unordered(struct schedule *plan, const struct operands *operands, const struct climb *how)
{
    if (operands->op.is_commutative)
        deliver(plan, operands, climb(plan, operands, how), operands->root);
    else
        binomial(plan, operands);
}

/* Open MPI's fitted rule cuts a vector of middling size into segments. */
static void ompi_binomial(struct schedule *plan, const struct operands *operands)
{
    double kibibytes = (double)sent_bytes(operands) / 1024;
    bool is_cut = kibibytes >= (plan->size < 8 ? 20 : 2) && plan->size > 0.6016 * kibibytes + 1.3496;
    climb_unordered(plan, operands,
                    &(struct climb){tree_knomial(plan, operands->root, 2), is_cut ? 1024 : 0, .window = 2});
}

static void knomial(struct schedule *plan, const struct operands *operands)
{
    climb_unordered(plan, operands, &(struct climb){tree_knomial(plan, operands->root, 4), .window = 0});
}

static void binary(struct schedule *plan, const struct operands *operands)
{
    climb_unordered(plan, operands, &(struct climb){tree_binary(plan, operands->root), 32 << 10, .window = 2});
}

static void chains(struct schedule *plan, const struct operands *operands)
{
    climb_unordered(plan, operands,
                    &(struct climb){tree_chains(plan, operands->root, plan->size / 2), 64 << 10, .window = 2});
}

/* Open MPI's fitted rule for the size of a segment. */
static void pipeline(struct schedule *plan, const struct operands *operands)
{
    double kibibytes = (double)sent_bytes(operands) / 1024;
    int segment = plan->size > 0.041 * kibibytes + 9.7128 ? 1 : plan->size > 0.0033 * kibibytes + 1.6761 ? 32 : 64;
    climb_unordered(plan, operands, &(struct climb){tree_chains(plan, operands->root, 1), segment << 10, .window = 2});
}

static void in_order(struct schedule *plan, const struct operands *operands)
{
    deliver(plan, operands,
            climb(plan, operands, &(struct climb){tree_in_order(plan), .window = 2, .children_come_first = true}),
            plan->size - 1);
}

/* The root takes every vector, from the last rank down: one by one, or with all receives posted at once. */
static void straight_to_root(struct schedule *plan, const struct operands *operands, enum posting_style style)
{
    struct partial own = {operands->send.first, false};
    if (plan->rank != operands->root) {
        hand_over(plan, own, sent_bytes(operands), operands->root, style);
        return;
    }
    struct partial *partials = NEW_ARRAY(struct partial, plan->size);
    partials[plan->rank] = own;
    for (int peer = plan->size; peer-- > 0;)
        if (peer != plan->rank)
            take_over(plan, &partials[peer], peer, style);
    schedule_wait(plan);
    struct partial sum = partials[plan->size - 1];
    for (int peer = plan->size - 1; peer-- > 0;)
        sum = combine(plan, operands, partials[peer], sum);
    free(partials);
    deliver(plan, operands, sum, plan->rank);
}

static void linear(struct schedule *plan, const struct operands *operands)
{
    straight_to_root(plan, operands, POST_BLOCKING);
}

void reduce_flat(struct schedule *plan, const struct operands *operands)
{
    straight_to_root(plan, operands,
                     operands->op.is_commutative && operands->send.first.type->is_predefined ? POST_NONBLOCKING
                                                                                             : POST_BLOCKING);
}

/* Rabenseifner's: recursive halving, then a binomial gather of the pieces. Cost: about 2 n / bandwidth for any P. */
static void scatter_gather_pattern(struct schedule *plan, const struct operands *operands)
{
    struct butterfly butterfly = butterfly_begin(plan, sent_bytes(operands), operands->root % 2 == 0);
    if (butterfly.rank < 0)
        return;
    struct halving held = halving_scatter(plan, &butterfly, operands->send.first);
    int root = operands->root < 2 * butterfly.extra ? operands->root / 2 : operands->root - butterfly.extra;
    for (int distance = butterfly.size / 2; distance; distance /= 2, halving_undo(&held)) {
        int peer = butterfly_peer(&butterfly, butterfly.rank ^ distance);
        if ((butterfly.rank ^ root) & distance) {
            schedule_send(plan, halving_bytes(&butterfly, &held), peer);
            return;
        }
        schedule_receive(plan, peer);
    }
}

static void fold_to_root(const struct attendee *attendees, int count, const struct operands *own)
{
    if (attendees[own->root].operands.root == own->root)
        fold_block(&(struct fold){attendees, count, own, FOLD_BUTTERFLY}, 0, 0, own->send.first.count, own->root, 0);
}

static void scatter_gather(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, fold_to_root, scatter_gather_pattern);
}

void reduce_mpich_flat(struct schedule *plan, const struct operands *operands)
{
    bool is_small = operands->send.first.count < power_of_two_below(plan->size) || sent_bytes(operands) < 2048;
    (is_small || !operands->op.is_commutative ? binomial : scatter_gather)(plan, operands);
}

/* Within each host, then among the hosts' leaders. */
[[gnu::noinline]] static void by_levels(struct schedule *plan, const struct operands *operands)
{
    struct levels levels = levels_of(plan);
    struct operands step = {.send = operands->send, .op = operands->op};
    struct partial sum = {};
    if (levels.is_leader) {
        sum = (struct partial){buffer_allocate_like(operands->send.first), true};
        datatype_retain(sum.buffer.type);
    }
    step.receive.first = sum.buffer;
    (levels.leaders.size > 1        ? reduce_mpich_flat
     : sent_bytes(operands) <= 2048 ? linear
                                    : knomial)(&levels.host, &step);
    step.send = step.receive;
    step.root = levels.host_of[operands->root];
    if (sum.is_owned) /* by the leaders */
        reduce_mpich_flat(&levels.leaders, &step);
    int holder = levels.leaders.members[step.root];
    if (plan->rank != holder)
        partial_free(sum);
    deliver(plan, operands, sum, holder);
}

/* The frames of a reduction are deep, so the flat one does without that of by_levels(). */
static void two_level(struct schedule *plan, const struct operands *operands)
{
    bool has_levels = operands->op.is_commutative && schedule_is_whole_group(plan) && ranks_share_hosts(plan);
    (has_levels ? by_levels : reduce_mpich_flat)(plan, operands);
}

static void ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_REDUCE, plan->size, sent_bytes(operands), operands->op.is_commutative)(plan, operands);
}

const struct algorithm reduce_algorithms[] = {
    {"default", reduce_flat},
    {"mpich", two_level},
    {"ompi", ompi},
    {"binomial", binomial},
    {"flat_tree", linear},
    {"scatter_gather", scatter_gather},
    {"mvapich2_knomial", knomial},
    {"mvapich2_two_level", two_level},
    {"ompi_basic_linear", linear},
    {"ompi_binary", binary},
    {"ompi_binomial", ompi_binomial},
    {"ompi_chain", chains},
    {"ompi_in_order_binary", in_order},
    {"ompi_pipeline", pipeline},
    {},
};

void collective_reduce(struct schedule *plan, const struct operands *operands)
{
    chosen_algorithm(plan, COLLECTIVE_REDUCE)(plan, operands);
}
