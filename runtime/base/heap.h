/* A min-heap whose items know their position, so that any of them can be moved or removed. */
#pragma once

#include "base/base.h"

struct heap_node {
    uint32_t position; /* from 1; 0 when in no heap */
};

struct heap_entry {
    double key;
    struct heap_node *node;
};

/* All zeroes is an empty heap. */
struct heap {
    struct heap_entry *entries; /* entry 0 is unused */
    uint32_t count, capacity;
};

/* Inserts the node, or moves it if it is in the heap already. */
void heap_set(struct heap *heap, struct heap_node *node, double key);
void heap_remove(struct heap *heap, struct heap_node *node);
void heap_destroy(struct heap *heap);

static inline struct heap_entry heap_top(const struct heap *heap)
{
    return heap->entries[1];
}

static inline double heap_key(const struct heap *heap, const struct heap_node *node)
{
    return heap->entries[node->position].key;
}
