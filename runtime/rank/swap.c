#include "rank/swap.h"

#include "rank/real.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <valgrind/valgrind.h>

/* Below the first size copying is faster than moving page tables. From the second, whole tables move at once. */
enum { REMAP_BYTES = 128 << 10, PAGE_TABLE_SPAN = 2 << 20 };

struct area {
    struct range live;
    uintptr_t parked;
    uintptr_t *const *shifts;
    const struct rank *owner; /* whose contents are live */
    bool is_remapped;
};

bool swap_is_used;
static VECTOR(struct area) areas;
/* For share/rankfold/ranks_gdb.py, which knows the first five words of each. */
EXPORT const uintptr_t __rankfold_debug_swaps[] = {(uintptr_t)&areas, sizeof(struct area)};

static void add_area(struct area area, uintptr_t start, uintptr_t end, bool is_remapped)
{
    area.parked += start - area.live.start;
    area.live = (struct range){start, end};
    area.is_remapped = is_remapped;
    if (start < end)
        VECTOR_PUSH(&areas, area);
    swap_is_used = areas.count > 0;
}

size_t swap_add(struct range live, uintptr_t parked, uintptr_t *const *shifts, bool may_remap)
{
    struct area whole = {live, parked, shifts, nullptr, false};
    size_t page = memory_page_size(), bytes = live.end - live.start;
    if (!may_remap || bytes < REMAP_BYTES || RUNNING_ON_VALGRIND) {
        add_area(whole, live.start, live.end, false);
        return 1;
    }
    add_area(whole, live.start, round_up(live.start, page), false);
    add_area(whole, round_up(live.start, page), round_down(live.end, page), true);
    add_area(whole, round_down(live.end, page), live.end, false);
    return bytes >= (size_t)2 * PAGE_TABLE_SPAN ? PAGE_TABLE_SPAN : page;
}

static char *parked_at(const struct area *area, const struct rank *rank)
{
    return (char *)(area->parked + (*area->shifts)[rank->id]);
}

static void move(const struct area *area, void *to, void *from)
{
    size_t bytes = area->live.end - area->live.start;
    if (!area->is_remapped && UNLIKELY(__asan_init)) /* its memcpy() would report the red zones between variables */
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
    else if (!area->is_remapped)
        memcpy(to, from, bytes);
    else if (mremap(from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, to) == MAP_FAILED)
        fatal(STATUS_FAILURE,
              "cannot swap %zu KiB of global variables: %s; compile all the code with smpicc to avoid swapping",
              bytes >> 10, strerror(errno));
}

static void park(struct area *area)
{
    if (area->owner)
        move(area, parked_at(area, area->owner), (void *)area->live.start);
    area->owner = nullptr;
}

void swap_out(void)
{
    VECTOR_EACH (area, &areas)
        park(area);
}

void swap_to(const struct rank *rank)
{
    VECTOR_EACH (area, &areas) {
        if (area->owner == rank)
            continue;
        park(area);
        move(area, (void *)area->live.start, parked_at(area, rank));
        area->owner = rank;
    }
}

char *swap_locate(const struct rank *rank, const void *pointer)
{
    VECTOR_EACH (area, &areas)
        if (range_holds(area->live, (uintptr_t)pointer) && area->owner != rank)
            return parked_at(area, rank) + ((uintptr_t)pointer - area->live.start);
    return (char *)pointer;
}
