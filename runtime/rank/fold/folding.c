#include "rank/fold/folding.h"

#include "base/map.h"
#include "rank/fold/block.h"
#include "rank/fold/marks.h"
#include "rank/rank.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGEST_CLASS = 46, SMALLEST_SLAB = 1 << 20, LARGEST_ALIGNMENT = 1 << 30 };

enum kind { KIND_SLOT, KIND_PARTIAL, KIND_LOCAL };

struct allocation {
    enum kind kind;
    char *start;
    size_t bytes;
    int64_t mappings;     /* partial */
    struct range *shared; /* partial */
    size_t count;         /* partial: of those; local: of its users */
    const void *site;     /* local */
};

/* The slots of one class that a rank has taken. */
struct slot_use {
    int class;
    size_t taken;
    VECTOR(char *) returned;
};

struct slot_uses {
    VECTOR(struct slot_use) classes;
    int64_t folded_bytes, private_bytes; /* in all its folded allocations */
};

static VECTOR(char *) slots[LARGEST_CLASS + 1];
static struct map by_start, local_by_site;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct allocation *record(struct allocation allocation)
{
    struct allocation *recorded = memory_duplicate(&allocation, sizeof allocation);
    map_put(&by_start, (uintptr_t)allocation.start, recorded);
    return recorded;
}

static struct allocation *find(const void *pointer)
{
    pthread_mutex_lock(&lock);
    struct allocation *found = map_get(&by_start, (uintptr_t)pointer);
    pthread_mutex_unlock(&lock);
    return found;
}

bool folding_lookup(const void *pointer)
{
    return by_start.count && find(pointer);
}

/* Doubles the slots of a class. */
static bool add_slots(int class)
{
    size_t each = (size_t)1 << class, bytes = GREATER(slots[class].count * each, GREATER(each, (size_t)SMALLEST_SLAB));
    size_t alignment = LESSER(each, (size_t)LARGEST_ALIGNMENT);
    char *slab = memory_try_reserve(bytes + alignment);
    if (!slab)
        return false;
    slab = (char *)round_up((uintptr_t)slab, alignment);
    int64_t most = GREATER(LESSER(block_mappings_left() / 8, MOST_MAPPINGS_FOR_A_RANGE), 1);
    block_fold((struct range){(uintptr_t)slab, (uintptr_t)slab + bytes}, most);
    marks_add(slab, bytes);
    for (char *slot = slab; slot < slab + bytes; slot += each)
        VECTOR_PUSH(&slots[class], record((struct allocation){KIND_SLOT, slot, .bytes = each})->start);
    return true;
}

static int class_of(size_t bytes)
{
    return 64 - __builtin_clzll(GREATER(bytes, (size_t)FOLDED_ALIGNMENT) - 1);
}

static struct slot_uses *own_uses(void)
{
    if (!running_rank->slots)
        running_rank->slots = NEW(struct slot_uses);
    return running_rank->slots;
}

static void count_held(const struct allocation *allocation, int sign)
{
    size_t folded = allocation->kind == KIND_PARTIAL ? 0 : allocation->bytes;
    for (size_t i = 0; allocation->kind == KIND_PARTIAL && i < allocation->count; i++)
        folded += allocation->shared[i].end - allocation->shared[i].start;
    own_uses()->folded_bytes += sign * (int64_t)folded;
    own_uses()->private_bytes += sign * (int64_t)(allocation->bytes - folded);
}

int64_t folding_held_bytes(const struct rank *rank, bool are_folded)
{
    return !rank->slots ? 0 : are_folded ? rank->slots->folded_bytes : rank->slots->private_bytes;
}

static struct slot_use *own_slots(int class)
{
    struct slot_uses *uses = own_uses();
    VECTOR_EACH (use, &uses->classes)
        if (use->class == class)
            return use;
    VECTOR_PUSH(&uses->classes, (struct slot_use){.class = class});
    return own_slots(class);
}

static void *take_slot(int class)
{
    struct slot_use *use = own_slots(class);
    if (use->returned.count)
        return use->returned.items[--use->returned.count];
    return use->taken < slots[class].count || add_slots(class) ? slots[class].items[use->taken++] : nullptr;
}

static uint64_t local_key(const void *site, size_t bytes)
{
    return (uintptr_t)site << 6 | class_of(bytes);
}

static void *take_local(size_t bytes, const void *site)
{
    struct allocation *buffer = map_get(&local_by_site, local_key(site, bytes));
    size_t room = (size_t)1 << class_of(bytes);
    char *start = buffer ? buffer->start : memory_try_reserve(room);
    if (start && !buffer) {
        buffer = record((struct allocation){KIND_LOCAL, start, room, .site = site});
        map_put(&local_by_site, local_key(site, bytes), buffer);
        marks_add(start, room);
    }
    if (buffer)
        buffer->count++;
    return start;
}

void *folding_allocate(size_t bytes, const void *site)
{
    if (class_of(bytes) > LARGEST_CLASS)
        return nullptr;
    pthread_mutex_lock(&lock);
    void *start = options.folding == FOLDING_LOCAL ? take_local(bytes, site) : take_slot(class_of(bytes));
    if (start)
        count_held(find(start), 1);
    pthread_mutex_unlock(&lock);
    return start;
}

static size_t whole_page_bytes(struct range range)
{
    uintptr_t first = round_up(range.start, memory_page_size()), end = round_down(range.end, memory_page_size());
    return first < end ? end - first : 0;
}

static int by_falling_size(const void *a, const void *b)
{
    size_t x = whole_page_bytes(*(const struct range *)a), y = whole_page_bytes(*(const struct range *)b);
    return (x < y) - (x > y);
}

static void warn_of_mappings(void)
{
    static bool has_warned;
    if (!has_warned)
        report("warning: Linux allows too few mappings to fold every partly shared allocation, so the smallest shared "
               "blocks take memory where they are touched; fold whole allocations, or raise vm.max_map_count");
    has_warned = true;
}

/* Every rank is likely to ask for the same, so one gets a part of what is left, for its largest blocks first. */
static int64_t fold_pages(const struct allocation *partial, size_t total)
{
    int64_t left = block_mappings_left(), quota = GREATER(left / (2 * (int64_t)rank_count()), LESSER(left, 2)),
            used = 0;
    struct range *blocks = memory_duplicate(partial->shared, partial->count * sizeof *blocks);
    qsort(blocks, partial->count, sizeof *blocks, by_falling_size);
    for (const struct range *block = blocks; block < blocks + partial->count && whole_page_bytes(*block); block++) {
        if (used + 2 > quota) {
            warn_of_mappings();
            break;
        }
        double share = (double)whole_page_bytes(*block) / (double)total;
        int64_t most = (int64_t)(share * (double)LESSER(quota / 2, MOST_MAPPINGS_FOR_A_RANGE));
        uintptr_t start = (uintptr_t)partial->start;
        used += block_fold((struct range){start + block->start, start + block->end}, GREATER(most, 1));
    }
    free(blocks);
    return used;
}

void *folding_allocate_partial(size_t bytes, const struct range *shared, size_t count)
{
    size_t foldable = 0;
    for (size_t i = 0; i < count; i++)
        foldable += whole_page_bytes(shared[i]);
    char *start = memory_try_reserve(bytes);
    if (!start)
        return nullptr;
    pthread_mutex_lock(&lock);
    struct allocation *partial = record((struct allocation){
        KIND_PARTIAL, start, bytes, .shared = memory_duplicate(shared, count * sizeof *shared), .count = count});
    partial->mappings = fold_pages(partial, foldable);
    count_held(partial, 1);
    for (size_t i = 0; i < count; i++)
        marks_add(start + shared[i].start, shared[i].end - shared[i].start);
    pthread_mutex_unlock(&lock);
    return start;
}

static void release(struct allocation *allocation)
{
    if (allocation->kind == KIND_LOCAL)
        map_remove(&local_by_site, local_key(allocation->site, allocation->bytes));
    map_remove(&by_start, (uintptr_t)allocation->start);
    marks_remove(allocation->start, allocation->bytes);
    munmap(allocation->start, GREATER(allocation->bytes, 1));
    block_return_mappings(allocation->mappings);
    free(allocation->shared);
    free(allocation);
}

void folding_free(void *pointer)
{
    pthread_mutex_lock(&lock);
    struct allocation *allocation = find(pointer);
    count_held(allocation, -1);
    if (allocation->kind == KIND_SLOT)
        VECTOR_PUSH(&own_slots(class_of(allocation->bytes))->returned, pointer);
    else if (allocation->kind == KIND_PARTIAL || --allocation->count == 0)
        release(allocation);
    pthread_mutex_unlock(&lock);
}

/* What it grows by is as its last byte was. */
static void *resize_partial(const struct allocation *old, size_t bytes)
{
    struct range *shared = memory_duplicate(old->shared, old->count * sizeof *shared);
    size_t count = 0;
    for (; count < old->count && shared[count].start < bytes; count++)
        shared[count].end = shared[count].end == old->bytes ? bytes : LESSER(shared[count].end, bytes);
    char *resized = folding_allocate_partial(bytes, shared, count);
    if (resized)
        marks_copy(resized, old->start, LESSER(bytes, old->bytes), false);
    free(shared);
    return resized;
}

void *folding_resize(void *pointer, size_t bytes)
{
    const struct allocation *old = find(pointer);
    void *resized = old->kind == KIND_PARTIAL ? resize_partial(old, bytes) : folding_allocate(bytes, old->site);
    if (resized)
        folding_free(pointer);
    return resized;
}

void folding_zero(void *pointer, size_t bytes)
{
    pthread_mutex_lock(&lock);
    const struct allocation *allocation = find(pointer);
    if (allocation->kind == KIND_LOCAL)
        madvise(pointer, allocation->bytes, MADV_DONTNEED);
    else
        block_clear(pointer, bytes);
    pthread_mutex_unlock(&lock);
}
