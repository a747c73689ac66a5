#include "rank/swap.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* Below the first size copying is faster than moving page tables. From the second, whole tables move at once. */
enum { REMAP_BYTES = 128 << 10, PAGE_TABLE_SPAN = 2 << 20 };

struct region {
    struct range live;
    uintptr_t parked;
    uintptr_t *const *shifts;
    bool is_remapped;
    const struct rank *owner; /* whose contents are live */
};

bool swap_is_used;
static VECTOR(struct region) regions;

static void add_region(struct region region, uintptr_t start, uintptr_t end, bool is_remapped)
{
    region.parked += start - region.live.start;
    region.live = (struct range){start, end};
    region.is_remapped = is_remapped;
    if (start < end)
        VECTOR_PUSH(&regions, region);
    swap_is_used = regions.count > 0;
}

size_t swap_add(struct range live, uintptr_t parked, uintptr_t *const *shifts, bool may_remap)
{
    struct region whole = {live, parked, shifts, false, NULL};
    size_t page = memory_page_size(), bytes = live.end - live.start;
    if (!may_remap || bytes < REMAP_BYTES) {
        add_region(whole, live.start, live.end, false);
        return 1;
    }
    add_region(whole, live.start, round_up(live.start, page), false);
    add_region(whole, round_up(live.start, page), round_down(live.end, page), true);
    add_region(whole, round_down(live.end, page), live.end, false);
    return bytes >= (size_t)2 * PAGE_TABLE_SPAN ? PAGE_TABLE_SPAN : page;
}

static char *parked_at(const struct region *region, const struct rank *rank)
{
    return (char *)(region->parked + (*region->shifts)[rank->id]);
}

static void move(const struct region *region, void *to, void *from)
{
    size_t bytes = region->live.end - region->live.start;
    if (!region->is_remapped)
        memcpy(to, from, bytes);
    else if (mremap(from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, to) == MAP_FAILED)
        fatal(STATUS_FAILURE,
              "cannot swap %zu KiB of global variables: %s; compile all the code with smpicc to avoid swapping",
              bytes >> 10, strerror(errno));
}

static void park(struct region *region)
{
    if (region->owner)
        move(region, parked_at(region, region->owner), (void *)region->live.start);
    region->owner = NULL;
}

void swap_out(void)
{
    VECTOR_EACH (region, &regions)
        park(region);
}

void swap_to(const struct rank *rank)
{
    VECTOR_EACH (region, &regions) {
        if (region->owner == rank)
            continue;
        park(region);
        move(region, (void *)region->live.start, parked_at(region, rank));
        region->owner = rank;
    }
}

char *swap_locate(const struct rank *rank, const void *pointer)
{
    VECTOR_EACH (region, &regions)
        if (range_holds(region->live, (uintptr_t)pointer) && region->owner != rank)
            return parked_at(region, rank) + ((uintptr_t)pointer - region->live.start);
    return (char *)pointer;
}
