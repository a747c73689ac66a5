#include "base/heap.h"

#include "base/pool.h"

static void put(struct heap_entry *entries, size_t position, struct heap_entry entry)
{
    entries[position] = entry;
    entry.node->position = (uint32_t)position;
}

/* Equal keys stop the walk, which makes the many ties of a regular program cost O(1). */
static void sift(struct heap *heap, size_t position, struct heap_entry entry)
{
    struct heap_entry *entries = heap->entries;
    size_t count = heap->count;
    for (; position > 1 && entries[position / 2].key > entry.key; position /= 2)
        put(entries, position, entries[position / 2]);
    for (size_t child = 2 * position; child <= count; position = child, child *= 2) {
        child += child < count && entries[child + 1].key < entries[child].key;
        if (entries[child].key >= entry.key)
            break;
        put(entries, position, entries[child]);
    }
    put(entries, position, entry);
}

void heap_set(struct heap *heap, struct heap_node *node, double key)
{
    if (!node->position) {
        if (heap->count + 1 >= heap->capacity)
            heap->entries = pool_grow(heap->entries, &heap->capacity, sizeof *heap->entries);
        node->position = ++heap->count;
    }
    sift(heap, node->position, (struct heap_entry){key, node});
}

void heap_remove(struct heap *heap, struct heap_node *node)
{
    size_t position = node->position;
    struct heap_entry last = heap->entries[heap->count--];
    node->position = 0;
    if (position <= heap->count)
        sift(heap, position, last);
}

void heap_destroy(struct heap *heap)
{
    if (heap->capacity)
        pool_free(heap->entries, heap->capacity * sizeof *heap->entries);
}
