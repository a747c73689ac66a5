/* Trees over a team, built on ranks counted from the root. */
#include "mpi/collective/algorithms.h"

static int from_root(const struct schedule *plan, int root)
{
    return schedule_peer(plan, -root);
}

static void add_child(struct tree *tree, const struct schedule *plan, int root, int64_t child)
{
    if (child < plan->size)
        tree->children[tree->child_count++] =
            (int)(child + root < plan->size ? child + root : child + root - plan->size);
}

static void begin_tree(struct tree *tree, const struct schedule *plan, int root, int64_t parent)
{
    tree->parent = plan->rank == root ? -1 : (int)((parent + root) % plan->size);
    tree->child_count = 0;
}

struct tree tree_knomial(const struct schedule *plan, int root, int radix)
{
    int node = from_root(plan, root), digit_bits = __builtin_ctz(radix);
    /* The place of the node's lowest digit that is not zero. */
    int64_t place = node ? (int64_t)1 << __builtin_ctz(node) / digit_bits * digit_bits : plan->size;
    struct tree tree;
    begin_tree(&tree, plan, root, node & ~(place * radix - 1));
    for (int64_t lower = 1; lower < place; lower *= radix)
        for (int digit = 1; digit < radix; digit++)
            add_child(&tree, plan, root, node + digit * lower);
    return tree;
}

struct tree tree_heap(const struct schedule *plan, int root)
{
    int64_t node = from_root(plan, root);
    struct tree tree;
    begin_tree(&tree, plan, root, (node - 1) / 2);
    add_child(&tree, plan, root, 2 * node + 1);
    add_child(&tree, plan, root, 2 * node + 2);
    return tree;
}

struct tree tree_binary(const struct schedule *plan, int root)
{
    int64_t node = from_root(plan, root), width = power_of_two_below((int)node + 1);
    struct tree tree;
    begin_tree(&tree, plan, root, node - (node + 1 < width + width / 2 ? width / 2 : width));
    add_child(&tree, plan, root, node + width);
    add_child(&tree, plan, root, node + 2 * width);
    return tree;
}

struct tree tree_chains(const struct schedule *plan, int root, int chain_count)
{
    int node = from_root(plan, root), others = plan->size - 1;
    chain_count = GREATER(LESSER(LESSER(chain_count, MOST_CHILDREN / 2), others), 1);
    int length = others / chain_count, longer = others % chain_count;
    struct tree tree;
    begin_tree(&tree, plan, root, node - 1);
    bool is_last = node == others || node == 0;
    for (int chain = 0; chain < chain_count; chain++) {
        int head = 1 + chain * length + LESSER(chain, longer);
        if (node == 0)
            add_child(&tree, plan, root, head);
        if (node == head)
            tree.parent = root;
        is_last |= node + 1 == head;
    }
    if (!is_last)
        add_child(&tree, plan, root, node + 1);
    return tree;
}

struct tree tree_in_order(const struct schedule *plan)
{
    struct tree tree = {.parent = -1};
    /* The subtree of `node` is [first, node]. Its lower child's subtree takes the larger half of the others. */
    int first = 0, node = plan->size - 1, lower = plan->size / 2 - 1;
    while (node != plan->rank) {
        tree.parent = node;
        first = plan->rank > lower ? lower + 1 : first;
        node = plan->rank > lower ? node - 1 : lower;
        lower = first + (node - first + 1) / 2 - 1;
    }
    if (node > first)
        add_child(&tree, plan, 0, lower);
    if (node - 1 > lower)
        add_child(&tree, plan, 0, node - 1);
    return tree;
}
