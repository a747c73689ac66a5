#include "base/pool.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, LARGEST_CHUNK = 64 << 20 };

void *pool_free_lists[POOL_LARGEST / POOL_GRAIN + 1];

static char *unused;
static size_t unused_bytes, chunk_bytes;

/* The first chunk keeps small pages, so that a small run does not wait for a huge page to be cleared. */
static void add_chunk(void)
{
    bool first = chunk_bytes == 0;
    chunk_bytes = first ? HUGE_PAGE / 2 : LESSER(2 * chunk_bytes, (size_t)LARGEST_CHUNK);
    unused = memory_reserve(chunk_bytes, HUGE_PAGE, "messages");
    unused_bytes = chunk_bytes;
    if (!first)
        madvise(unused, chunk_bytes, MADV_HUGEPAGE);
}

void *pool_carve(size_t bytes)
{
    bytes = round_up(bytes, POOL_GRAIN);
    size_t padding = bytes % CACHE_LINE ? 0 : unused_bytes % CACHE_LINE;
    unused += padding;
    unused_bytes -= padding;
    if (bytes > unused_bytes)
        add_chunk();
    void *block = unused;
    unused += bytes;
    unused_bytes -= bytes;
    return block;
}
