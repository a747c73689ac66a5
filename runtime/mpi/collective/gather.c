/* Gather and scatter. The data goes straight between the root and each rank, in no time unless the algorithm is flat.
 */
#include "mpi/collective/algorithms.h"

static void copy_own_block(struct schedule *plan, struct buffer to, struct buffer from)
{
    schedule_copy(plan, to, from);
    schedule_pay_own_block(to, from);
}

void gather_directly(struct schedule *plan, const struct operands *operands, bool is_root, enum posting_style style)
{
    if (!is_root)
        schedule_send_data(plan, operands->send.first, sent_bytes(operands), operands->root, style);
    for (int peer = 0; is_root && peer < plan->size; peer++) {
        if (peer == operands->root)
            copy_own_block(plan, blocks_at(&operands->receive, peer), operands->send.first);
        else
            schedule_receive_data(plan, blocks_at(&operands->receive, peer), peer, style);
    }
}

void scatter_directly(struct schedule *plan, const struct operands *operands, bool is_root, enum posting_style style)
{
    if (!is_root)
        schedule_receive_data(plan, operands->receive.first, operands->root, style);
    for (int peer = 0; is_root && peer < plan->size; peer++) {
        struct buffer block = blocks_at(&operands->send, peer);
        if (peer == operands->root)
            copy_own_block(plan, operands->receive.first, block);
        else
            schedule_send_data(plan, block, buffer_bytes(block), peer, style);
    }
}

static void move_instantly(struct schedule *plan, const struct operands *operands, bool is_gather,
                           collective_function *pattern)
{
    struct request data;
    struct schedule instant = *plan;
    request_init(instant.round = &data);
    (is_gather ? gather_directly : scatter_directly)(&instant, operands, plan->rank == operands->root, POST_INSTANT);
    pattern(plan, operands);
    schedule_wait(&instant);
    schedule_note_error(plan, data.outcome.error);
}

void collective_gatherv(struct schedule *plan, const struct operands *operands)
{
    gather_directly(plan, operands, plan->rank == operands->root, POST_NONBLOCKING);
    schedule_wait(plan);
}

static void gather_one_by_one(struct schedule *plan, const struct operands *operands)
{
    gather_directly(plan, operands, plan->rank == operands->root, POST_BLOCKING);
}

static int subtree_size(const struct schedule *plan, int rank, int root)
{
    int node = (rank - root + plan->size) % plan->size;
    return LESSER(node & -node, plan->size - node);
}

static void gather_binomial_pattern(struct schedule *plan, const struct operands *operands)
{
    struct tree tree = tree_knomial(plan, operands->root, 2);
    for (int i = 0; i < tree.child_count; i++)
        schedule_receive(plan, tree.children[i]);
    if (tree.parent >= 0)
        schedule_send(plan, subtree_size(plan, plan->rank, operands->root) * sent_bytes(operands), tree.parent);
}

static void gather_binomial(struct schedule *plan, const struct operands *operands)
{
    move_instantly(plan, operands, true, gather_binomial_pattern);
}

/* The root calls on each rank in turn, and moves on once the first segment of its block is in. */
static void gather_on_call_pattern(struct schedule *plan, const struct operands *operands)
{
    if (plan->rank != operands->root) {
        int64_t bytes = sent_bytes(operands), head = LESSER(bytes, bytes > 92160 ? 32768 : 1024);
        schedule_receive(plan, operands->root);
        schedule_send(plan, head, operands->root);
        schedule_send(plan, bytes - head, operands->root);
        return;
    }
    struct request head;
    struct schedule calling = *plan;
    request_init(calling.round = &head);
    for (int peer = 0; peer < plan->size; peer++) {
        if (peer == plan->rank)
            continue;
        schedule_post_receive(&calling, peer);
        schedule_post_receive(plan, peer);
        schedule_send(&calling, 0, peer);
    }
    schedule_wait(plan);
}

static void gather_on_call(struct schedule *plan, const struct operands *operands)
{
    move_instantly(plan, operands, true, gather_on_call_pattern);
}

static void gather_ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_GATHER, plan->size, sent_bytes(operands), true)(plan, operands);
}

const struct algorithm gather_algorithms[] = {
    {"default", collective_gatherv},
    {"mpich", gather_binomial},
    {"ompi", gather_ompi},
    {"ompi_basic_linear", gather_one_by_one},
    {"ompi_binomial", gather_binomial},
    {"ompi_linear_sync", gather_on_call},
    {},
};

void collective_gather(struct schedule *plan, const struct operands *operands)
{
    chosen_algorithm(plan, COLLECTIVE_GATHER)(plan, operands);
}

void collective_scatterv(struct schedule *plan, const struct operands *operands)
{
    scatter_directly(plan, operands, plan->rank == operands->root, POST_NONBLOCKING);
    schedule_wait(plan);
}

static void scatter_one_by_one(struct schedule *plan, const struct operands *operands)
{
    scatter_directly(plan, operands, plan->rank == operands->root, POST_BLOCKING);
}

/* The nearest child is served first. */
static void scatter_down_tree(struct schedule *plan, const struct operands *operands)
{
    int64_t bytes = buffer_bytes(operands->receive.first);
    struct tree tree = tree_knomial(plan, operands->root, 2);
    if (tree.parent >= 0)
        schedule_receive(plan, tree.parent);
    for (int i = 0; i < tree.child_count; i++)
        schedule_send(plan, subtree_size(plan, tree.children[i], operands->root) * bytes, tree.children[i]);
}

static void scatter_binomial(struct schedule *plan, const struct operands *operands)
{
    move_instantly(plan, operands, false, scatter_down_tree);
}

static void scatter_ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_SCATTER, plan->size, buffer_bytes(operands->receive.first), true)(plan, operands);
}

const struct algorithm scatter_algorithms[] = {
    {"default", collective_scatterv},
    {"mpich", scatter_binomial},
    {"ompi", scatter_ompi},
    {"ompi_basic_linear", scatter_one_by_one},
    {"ompi_binomial", scatter_binomial},
    {"ompi_linear_nb", collective_scatterv},
    {},
};

void collective_scatter(struct schedule *plan, const struct operands *operands)
{
    chosen_algorithm(plan, COLLECTIVE_SCATTER)(plan, operands);
}
