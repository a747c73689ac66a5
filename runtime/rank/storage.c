#include "rank/storage.h"

#include "base/pool.h"
#include "base/text.h"
#include "rank/fold/block.h"
#include "rank/fold/marks.h"
#include "rank/loader.h"
#include "rank/real.h"
#include "rank/swap.h"

#include <asm/hwcap2.h>
#include <string.h>
#include <sys/auxv.h>

enum { ZONE_COUNT = 64 };

EXPORT THREAD_LOCAL uintptr_t __rankfold_shifts[SLOT_COUNT];
EXPORT unsigned char __rankfold_zones[1 << (48 - ZONE_BITS)];
EXPORT unsigned char __rankfold_pages[ZONE_COUNT][PAGES_IN_ZONE];

/* A word that points into a shifted module, and so differs between copies. */
struct pointer {
    uintptr_t site;
    const struct storage *target;
};

/* Bytes that a copy starts with. All others start as zero. */
struct image {
    struct range range;
    const void *bytes;
};

struct storage {
    VECTOR(uintptr_t) shifts; /* by rank */
    int slot;                 /* 0 if swapped */

    struct module *module;
    size_t alignment;
    VECTOR(struct image) images;
    VECTOR(struct pointer) pointers;
    VECTOR(struct range)
    shared; /* imported functions, folded arrays, and variables of the C library that were copied here */
};

static VECTOR(struct storage *) storages;
static int slot_count = 1, zone_count = 1, known_ranks;
static bool has_swapped_module, segment_is_used;

void *__tls_get_addr(const size_t module_and_offset[2]);

static const Elf64_Phdr *tls_header(const struct storage *storage)
{
    return module_header(storage->module, PT_TLS);
}

static char *tls_block(const struct storage *storage)
{
    return __tls_get_addr((size_t[]){storage->module->tls_id, 0});
}

/* A rank's thread-local variables wait just after its copy of the data, at this address plus the shift. */
static uintptr_t parked_tls(const struct storage *storage)
{
    return round_up(storage->module->writable.end, CACHE_LINE);
}

static void add_copies(struct storage *storage, int count)
{
    uintptr_t first = round_down(storage->module->writable.start, storage->alignment);
    size_t tls_bytes = tls_header(storage) ? tls_header(storage)->p_memsz : 0;
    size_t stride = round_up(parked_tls(storage) + tls_bytes - first, storage->alignment);
    if (!count)
        return;
    /* Small copies are touched all over anyway. Large ones may be mostly unused. */
    bool is_pooled = stride <= memory_page_size() && stride <= POOL_LARGEST && storage->alignment == CACHE_LINE;
    char *arena =
        is_pooled
            ? pool_carve(count * stride)
            : memory_reserve(count * stride, storage->alignment,
                             "the ranks' global variables (fewer ranks, or arrays from a folded malloc(), need less)");
    memory_show_to_leak_checker(arena, count * stride);
    for (int i = 0; i < count; i++)
        VECTOR_PUSH(&storage->shifts, (uintptr_t)arena + i * stride - first);
}

void storage_add_ranks(int count)
{
    VECTOR_EACH (storage, &storages)
        add_copies(*storage, count);
    known_ranks += count;
}

static void add_image(struct storage *storage, struct range range)
{
    VECTOR_PUSH(&storage->images, (struct image){range, (const void *)range.start});
}

/* Code that was compiled for an executable finds a library's variable at a fixed place, to which the linker copies it.
 */
static void note_copied_variable(struct relocation relocation, void *context)
{
    struct storage *storage = context;
    if (!relocation.copied_bytes)
        return;
    struct range range = {relocation.site, relocation.site + relocation.copied_bytes};
    VECTOR_EACH (other, &storages) {
        void *library = *other == storage ? nullptr : REAL(dlopen)((*other)->module->path, RTLD_LAZY | RTLD_NOLOAD);
        if (library && loader_module_at(dlsym(library, relocation.name)) == (*other)->module) {
            storage->alignment = (*other)->alignment = 0;
            add_image(storage, range);
            return;
        }
    }
    VECTOR_PUSH(&storage->shared, range);
    if (!text_is_among(relocation.name, STANDARD_STREAMS))
        storage->alignment = 0;
}

static bool take_slot(struct storage *storage)
{
    struct range data = storage->module->writable;
    if (slot_count == SLOT_COUNT || zone_count + (data.end >> ZONE_BITS) - (data.start >> ZONE_BITS) >= ZONE_COUNT)
        return false;
    storage->slot = slot_count++;
    for (uintptr_t page = data.start >> PAGE_BITS; page <= (data.end - 1) >> PAGE_BITS; page++) {
        unsigned char *zone = &__rankfold_zones[page / PAGES_IN_ZONE];
        if (!*zone)
            *zone = (unsigned char)zone_count++;
        __rankfold_pages[*zone][page % PAGES_IN_ZONE] = (unsigned char)storage->slot;
    }
    const struct module_note *note = module_note(storage->module);
    *(unsigned char *)address_add(&note->slot_offset, note->slot_offset) = (unsigned char)storage->slot;
    segment_is_used |= note->uses_segment;
    return true;
}

/* All ranks use a folded array at its own address. One with initial values keeps them, in a single copy. */
static void fold_arrays(struct storage *storage)
{
    const struct folded_note *note = module_find_note(storage->module, FOLDED_NOTE_TYPE);
    if (!note || options.folding == FOLDING_OFF)
        return;
    const uintptr_t *end = (const uintptr_t *)address_add(&note->end_offset, note->end_offset);
    for (const uintptr_t *entry = (const uintptr_t *)address_add(&note->start_offset, note->start_offset); entry < end;
         entry += 2) {
        struct range array = {entry[0], entry[0] + entry[1]};
        if (entry[1] < 1 << PAGE_BITS || !range_holds(storage->module->writable, array.start))
            continue;
        VECTOR_PUSH(&storage->shared, array);
        marks_add((void *)array.start, entry[1]);
        uintptr_t page = array.start >> PAGE_BITS;
        __rankfold_pages[__rankfold_zones[page / PAGES_IN_ZONE]][page % PAGES_IN_ZONE] = 0;
        if (module_starts_as_zero(storage->module, array.start))
            block_fold(array, MOST_MAPPINGS_FOR_A_RANGE);
    }
}

static bool is_shared_variable(const struct storage *storage, uintptr_t address)
{
    VECTOR_EACH (range, &storage->shared)
        if (range_holds(*range, address))
            return true;
    return false;
}

static void note_pointer(struct relocation relocation, void *context)
{
    struct storage *storage = context;
    if (relocation.copied_bytes || !range_holds(storage->module->writable, relocation.site) ||
        is_shared_variable(storage, relocation.site) || text_starts_with_any(relocation.name, TYPE_TABLE_PREFIXES))
        return;
    /* A pointer with no symbol is into its own module, even where it lies past the end. */
    const struct module *holder = relocation.is_own ? storage->module : loader_module_at((void *)relocation.target);
    const struct storage *target = holder ? holder->storage : nullptr;
    if (target && target->slot && relocation.target >= holder->writable.start &&
        !is_shared_variable(target, relocation.target))
        VECTOR_PUSH(&storage->pointers, (struct pointer){relocation.site, target});
}

/* Calls `visit` on the parts of the range that each rank has for itself. */
static void each_private_part(struct storage *storage, struct range range,
                              void (*visit)(struct storage *, struct range))
{
    while (range.start < range.end) {
        struct range hole = {range.end, range.end};
        VECTOR_EACH (shared, &storage->shared)
            if (shared->end > range.start && shared->start < hole.start)
                hole = (struct range){GREATER(shared->start, range.start), shared->end};
        if (range.start < hole.start)
            visit(storage, (struct range){range.start, hole.start});
        range.start = GREATER(hole.end, range.start + 1);
    }
}

static void find_images(struct storage *storage)
{
    const struct module *module = storage->module;
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        struct range segment = module_segment(module, header);
        if (!module->was_constructed)
            segment.end = segment.start + header->p_filesz;
        if (header->p_type == PT_LOAD && range_holds(module->writable, segment.start))
            each_private_part(storage, segment, add_image);
    }
}

static void swap_part(struct storage *storage, struct range part)
{
    size_t alignment = swap_add(part, part.start, &storage->shifts.items, true);
    storage->alignment = GREATER(storage->alignment, alignment);
}

/* The part of `range` from the first to the last word that points into a shifted module. */
static struct range pointers_within(const struct storage *storage, struct range range)
{
    struct range span = {range.end, range.start};
    VECTOR_EACH (pointer, &storage->pointers)
        if (range_holds(range, pointer->site))
            span = (struct range){LESSER(span.start, pointer->site), GREATER(span.end, pointer->site + sizeof(void *))};
    return span;
}

static void start_swapping(struct storage *storage)
{
    const struct module *module = storage->module;
    VECTOR_EACH (image, &storage->images)
        image->bytes = memory_duplicate(image->bytes, image->range.end - image->range.start);
    VECTOR_PUSH(&storage->shared, module_function_table(module));
    /* What is read-only after relocation is the same for all ranks, unless it points into a shifted module. */
    struct range constant = module_protect_relro(module, storage->pointers.count > 0);
    each_private_part(storage, pointers_within(storage, constant), swap_part);
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        struct range segment = module_segment(module, header);
        if (range_holds(constant, segment.start))
            segment.start = constant.end;
        if (header->p_type == PT_LOAD && header->p_flags & PF_W)
            each_private_part(storage, segment, swap_part);
    }
    has_swapped_module = true;
}

static void lay_out(struct storage *storage)
{
    module_each_relocation(storage->module, note_pointer, storage);
    find_images(storage);
    storage->alignment = GREATER(storage->alignment, CACHE_LINE);
    if (!storage->slot)
        start_swapping(storage);
    if (tls_header(storage)) {
        uintptr_t block = (uintptr_t)tls_block(storage);
        swap_add((struct range){block, block + tls_header(storage)->p_memsz}, parked_tls(storage),
                 &storage->shifts.items, false);
    }
    add_copies(storage, known_ranks);
}

static void fill_copy(const struct storage *storage, int id)
{
    uintptr_t shift = storage->shifts.items[id];
    VECTOR_EACH (image, &storage->images)
        memcpy((void *)(image->range.start + shift), image->bytes, image->range.end - image->range.start);
    VECTOR_EACH (pointer, &storage->pointers) {
        uintptr_t word;
        memcpy(&word, (void *)(pointer->site + shift), sizeof word);
        word += pointer->target->shifts.items[id];
        memcpy((void *)(pointer->site + shift), &word, sizeof word);
    }
    const Elf64_Phdr *tls = tls_header(storage);
    if (tls && tls->p_filesz)
        memcpy((void *)(parked_tls(storage) + shift), (void *)(storage->module->base + tls->p_vaddr + shift),
               tls->p_filesz);
}

/* Filtered code is in executables only, and a rank runs one of them. */
static void set_segment(const struct rank *rank)
{
    const struct storage *storage = rank->command->executable->storage;
    __asm__ volatile("wrgsbase %0" : : "r"(storage->slot ? storage->shifts.items[rank->id] : 0));
}

static void set_shifts(const struct rank *rank)
{
    for (size_t i = 0; i < storages.count; i++)
        if (storages.items[i]->slot)
            __rankfold_shifts[storages.items[i]->slot] = storages.items[i]->shifts.items[rank->id];
    if (segment_is_used)
        set_segment(rank);
}

bool storage_swaps_modules(void)
{
    return has_swapped_module;
}

bool storage_is_swapped(const struct module *module)
{
    return !module->storage->slot;
}

void storage_switch(struct rank *rank)
{
    for (; UNLIKELY(rank->module_count < storages.count); rank->module_count++)
        fill_copy(storages.items[rank->module_count], rank->id);
    set_shifts(rank);
    if (UNLIKELY(swap_is_used))
        swap_to(rank);
}

void storage_add_modules(struct module **modules, size_t count, bool swap_all)
{
    size_t first = storages.count;
    for (size_t i = 0; i < count; i++) {
        struct storage *storage = modules[i]->storage = NEW(struct storage);
        const struct module_note *note = module_note(modules[i]);
        storage->module = modules[i];
        bool can_shift =
            note && !modules[i]->was_constructed && (!note->uses_segment || getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE);
        storage->alignment = can_shift && !swap_all ? note->alignment : 0;
        VECTOR_PUSH(&storages, storage);
    }
    if (first == 0)
        module_each_relocation(storages.items[0]->module, note_copied_variable, storages.items[0]);
    for (size_t i = first; i < storages.count; i++)
        if (storages.items[i]->alignment && !take_slot(storages.items[i]))
            storages.items[i]->alignment = 0;
    for (size_t i = first; i < storages.count; i++)
        fold_arrays(storages.items[i]);
    for (size_t i = first; i < storages.count; i++)
        lay_out(storages.items[i]);
    if (count && running_rank)
        storage_switch(running_rank);
}

void storage_reset(const struct module *module)
{
    const struct storage *storage = module->storage;
    size_t bytes =
        parked_tls(storage) + (tls_header(storage) ? tls_header(storage)->p_memsz : 0) - module->writable.start;
    swap_out();
    memset((void *)(module->writable.start + storage->shifts.items[running_rank->id]), 0, bytes);
    fill_copy(storage, running_rank->id);
    storage_switch(running_rank);
}

void storage_enter_thread(struct rank *rank)
{
    set_shifts(rank);
    /* The thread's own variables began as the module's image, whose pointers lack the rank's shifts. */
    VECTOR_EACH (storage, &storages) {
        struct range image = module_segment((*storage)->module, tls_header(*storage));
        if (image.end && (*storage)->slot)
            memcpy(tls_block(*storage), (void *)(image.start + (*storage)->shifts.items[rank->id]),
                   tls_header(*storage)->p_filesz);
    }
}
