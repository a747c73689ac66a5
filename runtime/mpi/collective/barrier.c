#include "mpi/collective/algorithms.h"

/* Everyone reports to rank 0, which then answers. */
static void linear(struct schedule *plan, const struct operands *operands UNUSED)
{
    if (plan->rank != 0) {
        schedule_send(plan, 0, 0);
        schedule_receive(plan, 0);
        return;
    }
    for (int peer = 1; peer < plan->size; peer++)
        schedule_post_receive(plan, peer);
    schedule_wait(plan);
    for (int peer = 1; peer < plan->size; peer++)
        schedule_post_send(plan, 0, peer);
    schedule_wait(plan);
}

/* The dissemination barrier: ceil(log2 P) rounds. */
static void bruck(struct schedule *plan, const struct operands *operands UNUSED)
{
    for (int distance = 1; distance < plan->size; distance *= 2)
        schedule_exchange(plan, 0, schedule_peer(plan, distance), schedule_peer(plan, -distance));
}

/* Ranks past the largest power of two are represented by the first ones. */
static void recursive_doubling(struct schedule *plan, const struct operands *operands UNUSED)
{
    int core = power_of_two_below(plan->size), mate = plan->rank ^ core;
    if (plan->rank >= core) {
        schedule_exchange(plan, 0, mate, mate);
        return;
    }
    if (mate < plan->size)
        schedule_receive(plan, mate);
    for (int distance = 1; distance < core; distance *= 2)
        schedule_exchange(plan, 0, plan->rank ^ distance, plan->rank ^ distance);
    if (mate < plan->size)
        schedule_send(plan, 0, mate);
}

/* Up a binomial tree and down again. */
static void up_and_down(struct schedule *plan, const struct operands *operands UNUSED)
{
    struct tree tree = tree_knomial(plan, 0, 2);
    for (int i = 0; i < tree.child_count; i++)
        schedule_receive(plan, tree.children[i]);
    if (tree.parent >= 0)
        schedule_send(plan, 0, tree.parent);
    scatter_binomial_pattern(plan, 0, 0, 0);
}

static void ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_BARRIER, plan->size, 0, true)(plan, operands);
}

const struct algorithm barrier_algorithms[] = {
    {"default", linear},
    {"mpich", bruck},
    {"ompi", ompi},
    {"ompi_basic_linear", linear},
    {"ompi_bruck", bruck},
    {"ompi_recursivedoubling", recursive_doubling},
    {"ompi_tree", up_and_down},
    {},
};

void collective_barrier(struct schedule *plan, const struct operands *operands)
{
    chosen_algorithm(plan, COLLECTIVE_BARRIER)(plan, operands);
}
