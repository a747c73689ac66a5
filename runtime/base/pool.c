#include "base/pool.h"

#include "base/prefault.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_CHUNK = 128 << 10, HUGE_PAGE = 2 << 20, LARGEST_CHUNK = 256 << 20, LOOKAHEAD = 4 << 20 };

void *pool_free_lists[POOL_LARGEST / POOL_GRAIN + 1];

static char *unused;
static size_t faulted_bytes; /* what `unused_bytes` will be when the pages asked for are used up */
static size_t unused_bytes, chunk_bytes = HUGE_PAGE;

/* The first chunk is small and keeps small pages, so that a small run does not wait for a huge page to be cleared. */
static void add_chunk(size_t least_bytes)
{
    bool is_first = !unused && least_bytes < FIRST_CHUNK;
    chunk_bytes = LESSER(2 * chunk_bytes, (size_t)LARGEST_CHUNK);
    unused_bytes = is_first ? FIRST_CHUNK : GREATER(chunk_bytes, round_up(least_bytes, HUGE_PAGE));
    unused = memory_reserve(unused_bytes, HUGE_PAGE, "the runtime");
    if (!is_first)
        madvise(unused, unused_bytes, MADV_HUGEPAGE);
    faulted_bytes = unused_bytes;
    memory_show_to_leak_checker(unused, unused_bytes);
}

void *pool_carve(size_t bytes)
{
    if (POOL_LARGEST == 0)
        return memset(aligned_alloc(CACHE_LINE, round_up(bytes, CACHE_LINE)), 0, bytes);
    bytes = round_up(bytes, POOL_GRAIN);
    size_t padding = bytes % CACHE_LINE ? 0 : unused_bytes % CACHE_LINE;
    unused += padding;
    unused_bytes -= padding;
    if (bytes > unused_bytes)
        add_chunk(bytes);
    if (UNLIKELY(unused_bytes - bytes < faulted_bytes + LOOKAHEAD) && faulted_bytes) {
        size_t more = LESSER(round_up(faulted_bytes + LOOKAHEAD - (unused_bytes - bytes), HUGE_PAGE), faulted_bytes);
        prefault(unused + unused_bytes - faulted_bytes, more, 0, 1);
        faulted_bytes -= more;
    }
    void *block = unused;
    unused += bytes;
    unused_bytes -= bytes;
    return block;
}

void *pool_grow(void *items, uint32_t *capacity, size_t item_bytes)
{
    size_t old_bytes = *capacity * item_bytes;
    *capacity = *capacity ? 2 * *capacity : 2;
    void *grown = pool_allocate(*capacity * item_bytes);
    if (old_bytes) {
        memcpy(grown, items, old_bytes);
        pool_free(items, old_bytes);
    }
    return grown;
}
