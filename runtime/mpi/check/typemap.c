/* A signature is hashed as a polynomial, so that of a long or nested type follows from its parts in O(log n) steps. */
#include "mpi/check/typemap.h"

static const struct digest nothing = {0, 1, false};

static struct digest join(struct digest a, struct digest b)
{
    return (struct digest){a.hash * b.power + b.hash, a.power * b.power, a.is_raw || b.is_raw};
}

static struct digest repeat(struct digest once, int64_t count)
{
    struct digest all = nothing;
    for (; count > 0; count >>= 1, once = join(once, once))
        if (count & 1)
            all = join(all, once);
    return all;
}

static struct digest prefix(struct datatype *type, int64_t bytes);

/* Of at most one element. */
static struct digest within(struct datatype *type, int64_t bytes)
{
    if (!type->part_count)
        return (struct digest){hash_mix((int64_t)type->number * 64 + bytes), 0x9e3779b97f4a7c15U,
                               type->object.handle == MPI_BYTE || type->object.handle == MPI_PACKED};
    struct digest all = nothing;
    for (const struct part *part = type->parts; bytes && part < type->parts + type->part_count; part++) {
        int64_t taken = LESSER(bytes, part->repeats * part->length * part->type->size);
        all = join(all, prefix(part->type, taken));
        bytes -= taken;
    }
    return all;
}

static struct digest prefix(struct datatype *type, int64_t bytes)
{
    if (!bytes)
        return nothing;
    if (!type->digest.power)
        type->digest = within(type, type->size);
    struct digest all =
        join(repeat(type->digest, bytes / type->size), bytes % type->size ? within(type, bytes % type->size) : nothing);
    all.is_raw |= type->digest.is_raw;
    return all;
}

uint64_t typemap_digest(struct datatype *type, int64_t bytes)
{
    struct digest digest = prefix(type, bytes);
    return digest.is_raw ? 0 : digest.hash;
}

bool typemaps_agree(struct datatype *a, struct datatype *b, int64_t bytes)
{
    if (a->basic && a->basic == b->basic)
        return true;
    uint64_t x = typemap_digest(a, bytes), y = typemap_digest(b, bytes);
    return !x || !y || x == y;
}

const char *typemap_name(const struct datatype *type)
{
    return type->basic && type->basic->object.name ? type->basic->object.name : "a mix of types";
}
