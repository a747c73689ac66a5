/* Free lists for the objects that come and go with every message. The caller remembers each block's size. */
#pragma once

#include "base/memory.h"

enum { POOL_GRAIN = 32 };
#ifdef __SANITIZE_ADDRESS__
enum { POOL_LARGEST = 0 }; /* the sanitizer watches malloc, not our lists */
#else
enum { POOL_LARGEST = 8192 };
#endif

extern void *pool_free_lists[POOL_LARGEST / POOL_GRAIN + 1];

/*
 * Zeroed memory that is never given back, aligned to a cache line if its size is. It lies in huge pages, so it suits
 * what is touched at every context switch.
 */
void *pool_carve(size_t bytes);
/* Doubles an array from pool_allocate(), or starts one if `*capacity` is 0, and returns where it now is. */
COLD void *pool_grow(void *items, uint32_t *capacity, size_t item_bytes);

static inline void **pool_list(size_t bytes)
{
    return &pool_free_lists[(bytes + POOL_GRAIN - 1) / POOL_GRAIN];
}

/* `bytes` is positive. The block is not cleared. */
static inline void *pool_allocate(size_t bytes)
{
    if (bytes > POOL_LARGEST)
        return memory_allocate(bytes);
    void **list = pool_list(bytes);
    void *block = *list;
    if (UNLIKELY(!block))
        return pool_carve(bytes);
    *list = *(void **)block;
    return block;
}

static inline void pool_free(void *block, size_t bytes)
{
    if (bytes > POOL_LARGEST) {
        free(block);
        return;
    }
    void **list = pool_list(bytes);
    *(void **)block = *list;
    *list = block;
}
