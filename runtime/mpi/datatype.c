#include "mpi/datatype.h"

#include <stdckdint.h>

typedef __int128 wide;

struct bounds {
    wide low, high;
    bool is_set;
};

/* Takes in [low, high) at each of the part's positions. */
static void bounds_add(struct bounds *bounds, const struct part *part, wide low, wide high)
{
    wide across = (wide)(part->repeats - 1) * part->stride, along = (wide)(part->length - 1) * part->type->extent;
    low += part->offset + LESSER(across, 0) + LESSER(along, 0);
    high += part->offset + GREATER(across, 0) + GREATER(along, 0);
    *bounds = (struct bounds){bounds->is_set ? LESSER(bounds->low, low) : low,
                              bounds->is_set ? GREATER(bounds->high, high) : high, true};
}

static bool bounds_fit(struct bounds bounds)
{
    return bounds.low > INT64_MIN && bounds.high < INT64_MAX && bounds.high - bounds.low < INT64_MAX - 64 &&
           bounds.low - bounds.high < INT64_MAX;
}

/* Bounds set by resizing are sticky: if any part has them, the other parts do not count. */
static bool measure_bounds(struct datatype *type)
{
    struct bounds data = {}, padded = {}, lower = {}, upper = {};
    for (const struct part *part = type->parts; part < type->parts + type->part_count; part++) {
        const struct datatype *old = part->type;
        if (!part->repeats || !part->length)
            continue;
        if (old->size)
            bounds_add(&data, part, old->true_lb, old->true_ub);
        if (old->size || old->has_explicit_lb || old->has_explicit_ub)
            bounds_add(&padded, part, old->lb, (wide)old->lb + old->extent);
        if (old->has_explicit_lb)
            bounds_add(&lower, part, old->lb, old->lb);
        if (old->has_explicit_ub)
            bounds_add(&upper, part, (wide)old->lb + old->extent, (wide)old->lb + old->extent);
    }
    struct bounds outer = {lower.is_set ? lower.low : padded.low, upper.is_set ? upper.high : padded.high, true};
    if (!bounds_fit(data) || !bounds_fit(outer))
        return false;
    type->true_lb = (int64_t)data.low;
    type->true_ub = (int64_t)data.high;
    type->has_explicit_lb = lower.is_set;
    type->has_explicit_ub = upper.is_set;
    type->lb = (int64_t)outer.low;
    type->extent = (int64_t)(outer.high - outer.low);
    return true;
}

static bool measure_contents(struct datatype *type)
{
    bool is_mixed = false;
    for (const struct part *part = type->parts; part < type->parts + type->part_count; part++) {
        const struct datatype *old = part->type;
        int64_t count, size;
        if (ckd_mul(&count, part->repeats, part->length) || ckd_mul(&size, count, old->size) ||
            ckd_add(&type->size, type->size, size))
            return false;
        if (!size)
            continue;
        type->element_count += count * old->element_count;
        type->external_size += count * old->external_size;
        type->alignment = GREATER(type->alignment, old->alignment);
        is_mixed |= !old->basic || (type->basic && type->basic != old->basic);
        type->basic = is_mixed ? nullptr : old->basic;
    }
    return true;
}

struct datatype *datatype_create(struct part *parts, size_t count)
{
    struct datatype *type = NEW(struct datatype);
    *type = (struct datatype){
        .alignment = 1, .parts = parts, .part_count = count, .object = {.kind = HANDLE_DATATYPE, .references = 1}};
    for (size_t i = 0; i < count; i++)
        datatype_retain(parts[i].type);
    if (measure_contents(type) && measure_bounds(type))
        return type;
    datatype_destroy(type);
    return nullptr;
}

struct datatype *datatype_of_part(struct part part)
{
    return datatype_create(memory_duplicate(&part, sizeof part), 1);
}

void datatype_resize(struct datatype *type, int64_t lb, int64_t extent)
{
    type->lb = lb;
    type->extent = extent;
    type->has_explicit_lb = type->has_explicit_ub = true;
}

static void compile(struct datatype *type)
{
    if (type->is_compiled)
        return;
    shape_list shapes = {};
    for (const struct part *part = type->parts; part < type->parts + type->part_count; part++) {
        compile(part->type);
        struct shape block = shape_repeat(part->type->shape, part->length, part->type->extent, &type->layouts);
        struct shape blocks = shape_repeat(block, part->repeats, part->stride, &type->layouts);
        blocks.offset += part->offset;
        shapes_append(&shapes, blocks);
    }
    type->shape = shapes_join(&shapes, &type->layouts);
    type->is_dense = !type->shape.inner && type->shape.count == 1 && type->size == type->extent;
    type->is_compiled = true;
}

void datatype_commit(struct datatype *type)
{
    compile(type);
    type->is_committed = true;
}

void datatype_destroy(struct datatype *type)
{
    for (size_t i = 0; i < type->part_count; i++)
        datatype_release(type->parts[i].type);
    VECTOR_EACH (old, &type->recipe.types)
        datatype_release(*old);
    if (type->object.handle)
        handle_destroy(type->object.handle);
    layouts_destroy(type->layouts);
    object_clear(&type->object);
    free(type->recipe.integers.items);
    free(type->recipe.addresses.items);
    free(type->recipe.large_counts.items);
    free((void *)type->recipe.types.items);
    free(type->parts);
    free(type);
}

/* Converts an amount of data between bytes and elements. */
static int64_t convert(const struct datatype *type, int64_t amount, bool is_bytes)
{
    int64_t each = is_bytes ? type->size : type->element_count, gives = is_bytes ? type->element_count : type->size;
    if (!each)
        return 0;
    int64_t result = amount / each * gives;
    amount %= each;
    for (const struct part *part = type->parts; amount && part < type->parts + type->part_count; part++) {
        int64_t holds = part->repeats * part->length * (is_bytes ? part->type->size : part->type->element_count);
        int64_t more = convert(part->type, LESSER(amount, holds), is_bytes);
        if (more < 0)
            return -1;
        result += more;
        amount -= LESSER(amount, holds);
    }
    return amount ? -1 : result;
}

int64_t datatype_elements_in(const struct datatype *type, int64_t bytes)
{
    return convert(type, bytes, true);
}

int64_t datatype_bytes_of(const struct datatype *type, int64_t elements)
{
    return convert(type, elements, false);
}
