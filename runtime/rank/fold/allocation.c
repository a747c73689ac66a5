#include "rank/fold/allocation.h"

#include "rank/fold/folding.h"
#include "rank/fold/memory_watch.h"
#include "rank/parallel/guard.h"

#include <errno.h>
#include <malloc.h>
#include <stdckdint.h>

#define CALLER __builtin_return_address(0)

struct wish {
    const char *tag;
    const void *caller;
    size_t bytes, alignment; /* 0 for malloc()'s own */
    bool is_zeroed;
};

static bool is_ordinary(const char *tag, size_t bytes)
{
    return LIKELY(bytes < sites_smallest_watched && !(tag && *tag == SITE_FOLD_MARK)) || !running_rank;
}

static void *finish(struct site *site, void *block, size_t bytes, bool is_folded)
{
    if (is_folded)
        __atomic_store_n(&site->has_folded, true, __ATOMIC_RELAXED);
    if (!block) {
        memory_watch_note_refusal(site->name, bytes);
        errno = ENOMEM;
    } else if (bytes >= sites_smallest_watched) {
        site_count(site, block, bytes);
    }
    return block;
}

static bool may_fold(const struct site *site, size_t bytes)
{
    return options.folding != FOLDING_OFF &&
           (site->is_chosen || (options.fold_threshold && bytes >= (size_t)options.fold_threshold));
}

static COLD void *allocate(struct wish wish)
{
    struct site *site = site_find(wish.tag, wish.caller);
    bool is_folded = may_fold(site, wish.bytes);
    void *block = nullptr;
    if (is_folded) {
        guard_begin();
        block = folding_allocate(GREATER(wish.bytes, wish.alignment), site);
        if (block && wish.is_zeroed)
            folding_zero(block, wish.bytes);
        guard_end();
    } else if (wish.alignment) {
        block = memalign(wish.alignment, wish.bytes);
    } else {
        block = wish.is_zeroed ? calloc(1, wish.bytes) : malloc(wish.bytes);
    }
    return finish(site, block, wish.bytes, is_folded);
}

void *allocation_shared(struct site *site, size_t bytes, const struct range *blocks, size_t count)
{
    bool is_whole = !blocks || (count == 1 && blocks->start == 0 && blocks->end == bytes);
    bool is_folded = options.folding != FOLDING_OFF && (is_whole || count);
    void *block = !is_folded ? malloc(bytes)
                  : is_whole ? folding_allocate(bytes, site)
                             : folding_allocate_partial(bytes, blocks, count);
    return finish(site, block, bytes, is_folded);
}

static void discount(void *block, bool is_folded)
{
    if (UNLIKELY(sites_counted_blocks) && block && (is_folded || malloc_usable_size(block) >= sites_smallest_watched))
        site_discount(block);
}

void allocation_free(void *block)
{
    bool is_folded = folding_owns(block);
    discount(block, is_folded);
    if (is_folded) {
        guard_begin();
        folding_free(block);
        guard_end();
    } else {
        free(block);
    }
}

static void *allocate_plain(const char *tag, const void *caller, size_t bytes)
{
    return is_ordinary(tag, bytes) ? malloc(bytes) : allocate((struct wish){tag, caller, .bytes = bytes});
}

static void *allocate_zeroed(const char *tag, const void *caller, size_t count, size_t size)
{
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || is_ordinary(tag, bytes))
        return calloc(count, size);
    return allocate((struct wish){tag, caller, bytes, .is_zeroed = true});
}

void *allocation_aligned(const char *tag, const void *caller, size_t alignment, size_t bytes)
{
    if (is_ordinary(tag, bytes) || !alignment || (alignment & (alignment - 1)))
        return memalign(alignment, bytes);
    return allocate((struct wish){tag, caller, bytes, alignment, false});
}

static int allocate_aligned_into(const char *tag, const void *caller, void **place, size_t alignment, size_t bytes)
{
    if (is_ordinary(tag, bytes) || alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return posix_memalign(place, alignment, bytes);
    void *block = allocation_aligned(tag, caller, alignment, bytes);
    *place = block ? block : *place;
    return block ? 0 : ENOMEM;
}

/* The threshold does not fold a block that holds values already, but a site that was chosen does. */
static void *reallocate(const char *tag, const void *caller, void *old, size_t bytes)
{
    if (!old)
        return allocate_plain(tag, caller, bytes);
    bool was_folded = folding_owns(old);
    discount(old, was_folded);
    if (!was_folded && (!bytes || is_ordinary(tag, bytes)))
        return realloc(old, bytes); // NOLINT(clang-analyzer-optin.portability.UnixAPI): 0 is the program's choice
    struct site *site = site_find(tag, caller);
    if (!was_folded && !may_fold(site, 0))
        return finish(site, realloc(old, bytes), bytes, false);
    guard_begin();
    void *block = finish(site, was_folded ? folding_resize(old, bytes) : folding_allocate(bytes, site), bytes, true);
    guard_end();
    if (block && !was_folded)
        free(old);
    return block;
}

EXPORT void *__rankfold_malloc(const char *tag, size_t bytes)
{
    return allocate_plain(tag, nullptr, bytes);
}

EXPORT void *__rankfold_calloc(const char *tag, size_t count, size_t size)
{
    return allocate_zeroed(tag, nullptr, count, size);
}

EXPORT void *__rankfold_realloc(const char *tag, void *old, size_t bytes)
{
    return reallocate(tag, nullptr, old, bytes);
}

EXPORT void *__rankfold_memalign(const char *tag, size_t alignment, size_t bytes)
{
    return allocation_aligned(tag, nullptr, alignment, bytes);
}

EXPORT int __rankfold_posix_memalign(const char *tag, void **place, size_t alignment, size_t bytes)
{
    return allocate_aligned_into(tag, nullptr, place, alignment, bytes);
}

static void *untagged_malloc(size_t bytes)
{
    return allocate_plain(nullptr, CALLER, bytes);
}

static void *untagged_calloc(size_t count, size_t size)
{
    return allocate_zeroed(nullptr, CALLER, count, size);
}

static void *untagged_realloc(void *old, size_t bytes)
{
    return reallocate(nullptr, CALLER, old, bytes);
}

static void *untagged_memalign(size_t alignment, size_t bytes)
{
    return allocation_aligned(nullptr, CALLER, alignment, bytes);
}

static int untagged_posix_memalign(void **place, size_t alignment, size_t bytes)
{
    return allocate_aligned_into(nullptr, CALLER, place, alignment, bytes);
}

const struct replacement allocation_replacements[] = {
    {.name = "malloc", .function = (void *)untagged_malloc},
    {.name = "calloc", .function = (void *)untagged_calloc},
    {.name = "realloc", .function = (void *)untagged_realloc},
    {.name = "aligned_alloc", .function = (void *)untagged_memalign},
    {.name = "memalign", .function = (void *)untagged_memalign},
    {.name = "posix_memalign", .function = (void *)untagged_posix_memalign},
    {.name = "free", .function = (void *)allocation_free},
    {},
};
