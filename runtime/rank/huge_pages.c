#include "rank/huge_pages.h"

#include "base/memory.h"
#include "base/prefault.h"
#include "rank/thread.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FEWEST_RANKS = 256,
    BYTES_FOR_A_RANK = 128 << 10,
    MOST_BYTES = 256 << 20,
    GROWTH_BYTES = 16 << 20,
    /* Any mallopt() stops glibc from adapting this threshold, so it gets the value that it would adapt up to. */
    MMAP_THRESHOLD = 32 << 20,
};

extern void *__curbrk; /* what sbrk(0) returns, with no call */

static uintptr_t advised_end, limit; /* the second is 0 when there is nothing more to do */

void huge_pages_init(int rank_count)
{
    if (rank_count < FEWEST_RANKS)
        return;
    if (prefault_start())
        thread_start_own(prefault_serve);
    advised_end = round_up((uintptr_t)sbrk(0), memory_page_size());
    limit = advised_end + LESSER((size_t)rank_count * BYTES_FOR_A_RANK, (size_t)MOST_BYTES);
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, 2 * MMAP_THRESHOLD);
    mallopt(M_TOP_PAD, GROWTH_BYTES);
}

void huge_pages_follow_heap(void)
{
    uintptr_t end = limit ? (uintptr_t)__curbrk : 0;
    if (end <= advised_end)
        return;
    madvise((void *)advised_end, LESSER(end, limit) - advised_end, MADV_HUGEPAGE);
    static bool has_grown; /* most heaps never use up their first growth */
    if (has_grown)
        prefault((void *)advised_end, LESSER(end, limit) - advised_end, 0, 1);
    has_grown = true;
    advised_end = round_up(end, memory_page_size());
    if (end >= limit) {
        limit = 0;
        mallopt(M_TOP_PAD, 0); /* calloc() then clears no page that the program may never touch */
    }
}
