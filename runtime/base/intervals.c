/* A treap: ordered by start, and a heap by a hash of each node's own address, which keeps it balanced. */
#include "base/intervals.h"

static uint64_t priority(const struct interval *interval)
{
    return hash_mix((uintptr_t)interval);
}

static int side_for(const struct interval *node, const struct interval *interval)
{
    return interval->start != node->start ? interval->start > node->start : (uintptr_t)interval > (uintptr_t)node;
}

static struct interval *refreshed(struct interval *node)
{
    node->last_end = node->end;
    for (int side = 0; side < 2; side++)
        if (node->children[side])
            node->last_end = GREATER(node->last_end, node->children[side]->last_end);
    return node;
}

void intervals_add(struct interval **set, struct interval *interval)
{
    struct interval *node = *set;
    if (!node) {
        interval->children[0] = interval->children[1] = nullptr;
        *set = refreshed(interval);
        return;
    }
    int side = side_for(node, interval);
    node->last_end = GREATER(node->last_end, interval->end);
    intervals_add(&node->children[side], interval);
    if (node->children[side] == interval && priority(interval) > priority(node)) {
        node->children[side] = interval->children[!side];
        interval->children[!side] = refreshed(node);
        *set = refreshed(interval);
    }
}

static struct interval *join(struct interval *low, struct interval *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->children[1] = join(low->children[1], high);
        return refreshed(low);
    }
    high->children[0] = join(low, high->children[0]);
    return refreshed(high);
}

void intervals_remove(struct interval **set, struct interval *interval)
{
    struct interval *node = *set;
    if (node == interval) {
        *set = join(node->children[0], node->children[1]);
        return;
    }
    intervals_remove(&node->children[side_for(node, interval)], interval);
    refreshed(node);
}

struct interval *intervals_find(struct interval *set, uintptr_t start, uintptr_t end,
                                bool (*accept)(struct interval *interval, void *context), void *context)
{
    for (struct interval *node = set; node && node->last_end > start; node = node->children[1]) {
        struct interval *found = intervals_find(node->children[0], start, end, accept, context);
        if (found || node->start >= end)
            return found;
        if (node->end > start && (!accept || accept(node, context)))
            return node;
    }
    return nullptr;
}
