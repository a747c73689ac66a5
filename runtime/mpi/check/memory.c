#include "mpi/check/memory.h"

#include "base/map.h"
#include "base/text.h"
#include "mpi/check/finding.h"
#include "mpi/check/notes.h"
#include "mpi/process.h"
#include "rank/fold/marks.h"
#include "rank/fold/sites.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { WALK_STEPS = 4096, FITS_KEPT = 1 << 16 };

/* Visits a datatype's first blocks of predefined elements, until `accepts` refuses one. */
struct walk {
    bool (*accepts)(struct walk *walk, const struct datatype *scalar, int64_t offset, int64_t count);
    int steps;
    int64_t end; /* of the bytes that matter, which start at 0; 0 if all do */
    const struct c_type *c_type;
    const struct datatype *refused;
    int64_t at;
};

static bool walk_blocks(struct walk *walk, const struct datatype *type, int64_t offset, int64_t count)
{
    if (!type->size || !count)
        return true;
    if (!type->part_count) {
        walk->refused = type;
        return walk->accepts(walk, type, offset, count);
    }
    for (int64_t element = 0; element < count; element++)
        for (const struct part *part = type->parts; part < type->parts + type->part_count; part++)
            for (int64_t i = 0; i < part->repeats; i++) {
                if (++walk->steps > WALK_STEPS)
                    return true;
                int64_t start = offset + element * type->extent + part->offset + i * part->stride;
                if (!walk_blocks(walk, part->type, start, part->length))
                    return false;
            }
    return true;
}

static bool fits_c_type(struct walk *walk, const struct datatype *scalar, int64_t offset, int64_t count)
{
    if (walk->end && (offset < 0 || offset >= walk->end))
        return true;
    if (walk->end)
        count = LESSER(count, (walk->end - offset + scalar->size - 1) / scalar->size);
    struct c_run values = c_run_of_scalars(offset, scalar->family, scalar->number, scalar->size, count);
    return c_type_holds(walk->c_type, values, &walk->at);
}

static bool stays_on_one_side(struct walk *walk, const struct datatype *scalar, int64_t offset, int64_t count)
{
    return offset < 0 || offset >= walk->end || offset + count * scalar->size <= walk->end;
}

/* Whether its displacements may be differences of addresses, which lead to other members or variables. */
static bool may_roam(const struct datatype *type)
{
    for (;; type = type->recipe.types.items[0]) {
        int combiner = type->recipe.combiner;
        if (combiner == MPI_COMBINER_STRUCT || combiner == MPI_COMBINER_HINDEXED ||
            combiner == MPI_COMBINER_HINDEXED_BLOCK ||
            (combiner == MPI_COMBINER_HVECTOR && type->part_count && type->parts->repeats == 2))
            return true;
        if (!type->recipe.types.count)
            return false;
    }
}

/* Each of its blocks has a type of its own, and a displacement in bytes. */
static bool is_alltoallw(void)
{
    return strstr(running_process()->origin.call, "lltoallw");
}

static bool only_first_object_is_known(const struct c_pointer *pointer, const struct datatype *type)
{
    bool is_scalar = pointer->type.run_count == 1;
    return pointer->is_to_member || is_alltoallw() ||
           (may_roam(type) && (is_scalar || type->true_lb < 0 || type->true_ub > pointer->type.size));
}

static const char *name_of(const struct datatype *type)
{
    return type->object.name && *type->object.name ? type->object.name : "a derived datatype";
}

static void check_type(const struct c_pointer *pointer, int64_t offset, struct buffer part)
{
    static struct map known_fits;
    uint64_t key = 0;
    if (part.type->part_count) {
        key = hash_mix(hash_mix(hash_mix((uintptr_t)pointer) + (uintptr_t)part.type->object.handle) + offset);
        if ((intptr_t)map_get(&known_fits, key) >= LESSER(part.count, WALK_STEPS))
            return;
    }
    struct walk walk = {.accepts = fits_c_type, .c_type = &pointer->type};
    walk.end = only_first_object_is_known(pointer, part.type) ? pointer->type.size : 0;
    if (!walk_blocks(&walk, part.type, offset, part.count)) {
        char *text = c_pointer_explain_misfit(pointer, name_of(walk.refused), walk.refused->size, walk.at);
        bool is_inside = walk.refused != part.type;
        finding(CHECK_TYPES, running_rank, running_process()->origin, "%s%s%s%s", is_inside ? "in " : "",
                is_inside ? name_of(part.type) : "", is_inside ? ", " : "", text);
        free(text);
    } else if (key) {
        if (known_fits.count == FITS_KEPT)
            map_clear(&known_fits);
        map_put(&known_fits, key, (void *)(intptr_t)part.count);
    }
}

static bool is_mapped(struct range range)
{
    uintptr_t page = range.start - range.start % memory_page_size();
    int saved_errno = errno;
    bool is_so = msync((void *)page, range.end - page, MS_ASYNC) == 0 || errno != ENOMEM;
    errno = saved_errno;
    return is_so;
}

/* The variable or the block that a buffer must stay in. */
struct home {
    struct range range;
    const char *variable;
    struct tracked_block block;
};

static bool find_home(struct note note, uintptr_t given, uintptr_t first_byte, struct home *home)
{
    if (note.pointer && note.variable.end > note.variable.start) {
        *home = (struct home){.range = note.variable, .variable = note.pointer->variable};
        return true;
    }
    struct tracked_block block = sites_block_at(first_byte);
    if (!block.site && first_byte < given && !is_mapped((struct range){first_byte, first_byte + 1}))
        block = sites_block_at(given);
    if (!block.site && given < first_byte) { /* the part of one rank in a collective may be the first not to fit */
        block = sites_block_at(given);
        block.site = block.range.end == first_byte ? block.site : nullptr;
    }
    *home = (struct home){.range = block.range, .block = block};
    return block.site;
}

static bool encloses(struct range outer, struct range inner)
{
    return inner.start >= outer.start && inner.end <= outer.end;
}

static void report_overrun(const struct home *home, struct range reach, const char *what)
{
    const struct site *site = home->block.site;
    if (site && !sites_block_is_unchanged(home->block))
        return;
    finding(CHECK_BOUNDS, running_rank, running_process()->origin,
            "%s takes bytes %" PRId64 " to %" PRId64 " of %s%s%s, which has %zu", what,
            (int64_t)(reach.start - home->range.start), (int64_t)(reach.end - 1 - home->range.start),
            site ? "the block allocated at " : "'", site ? site->name : home->variable, site ? "" : "'",
            (size_t)(home->range.end - home->range.start));
    findings_stop();
}

static struct range reach_of(struct buffer part, int64_t count)
{
    int64_t last = (int64_t)((uint64_t)(count - 1) * (uint64_t)part.type->extent);
    uintptr_t address = (uintptr_t)part.address;
    return (struct range){address + part.type->true_lb + LESSER(last, 0),
                          address + part.type->true_ub + GREATER(last, 0)};
}

/* Whatever lies outside may be in another variable, unless a single block of elements runs over the end. */
static bool may_lie_elsewhere(const struct home *home, struct buffer part)
{
    if (!(may_roam(part.type) || is_alltoallw()) || encloses(home->range, reach_of(part, 1)))
        return false;
    struct range reach = reach_of(part, 1);
    if (!is_mapped((struct range){reach.start, reach.start + 1}) ||
        !is_mapped((struct range){reach.end - 1, reach.end}))
        return false;
    struct walk walk = {.accepts = stays_on_one_side, .end = (int64_t)(home->range.end - home->range.start)};
    return walk_blocks(&walk, part.type, (int64_t)((uintptr_t)part.address - home->range.start), 1);
}

static void check_bounds(struct note note, const void *given, struct buffer part)
{
    struct range reach = reach_of(part, part.count);
    struct home home;
    if (!find_home(note, (uintptr_t)given, reach.start, &home) || encloses(home.range, reach) ||
        may_lie_elsewhere(&home, part))
        return;
    char what[256];
    snprintf(what, sizeof what, "a buffer of %" PRId64 " of %s", part.count, name_of(part.type));
    report_overrun(&home, reach, what);
}

static bool is_folded(const void *start)
{
    bool is_so = is_hollow(start);
    if (!is_so && marks_exist())
        marks_run(start, 1, &is_so);
    return is_so;
}

void memory_check_buffer(const void *given, struct buffer part)
{
    if ((uintptr_t)given <= (uintptr_t)MPI_IN_PLACE || buffer_bytes(part) <= 0 || is_hollow(given) ||
        is_folded(address_add(part.address, part.type->true_lb)))
        return;
    struct note note = notes_find(given, running_process()->origin.call);
    if (check_is_on(CHECK_TYPES) && note.pointer && note.pointer->type.run_count)
        check_type(note.pointer, (int64_t)((uintptr_t)part.address - (uintptr_t)given), part);
    if (check_is_on(CHECK_BOUNDS))
        check_bounds(note, given, part);
}

void memory_check_region(const void *start, int64_t bytes)
{
    if (!check_is_on(CHECK_BOUNDS) || bytes <= 0 || is_folded(start))
        return;
    struct origin origin = running_process()->origin;
    struct range range = {(uintptr_t)start, (uintptr_t)start + bytes};
    struct home home;
    if (find_home(notes_find(start, origin.call), range.start, range.start, &home) && !encloses(home.range, range))
        report_overrun(&home, range, "the window");
    if (start && is_mapped(range))
        return;
    finding(CHECK_BOUNDS, running_rank, origin, "the window's %" PRId64 " bytes %s", bytes,
            start ? "are not all in the program's memory" : "are at a null pointer");
    findings_stop();
}

void memory_forget_notes(void)
{
    notes_forget();
}
