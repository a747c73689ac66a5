#include "mpi/file/representation.h"

#include "base/text.h"
#include "mpi/external32.h"
#include "mpi/process.h"

static const struct representation standard[] = {
    {.name = "native", .is_native = true}, {.name = "internal", .is_native = true}, {.name = "external32"}};

const struct representation *representation_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (text_equal(name, standard[i].name))
            return &standard[i];
    const struct representation *found = process_extras()->representations;
    while (found && !text_equal(name, found->name))
        found = found->next;
    return found;
}

void representation_register(struct representation representation)
{
    representation.name = text_copy(representation.name);
    representation.next = process_extras()->representations;
    process_extras()->representations = memory_duplicate(&representation, sizeof representation);
}

/* The distances in a portable type are counted in its old type, and so change with it. Null types change nothing. */
struct scale {
    struct datatype *native, *stored;
};

static int64_t scaled(struct scale scale, int64_t distance)
{
    return scale.native && scale.native->extent ? distance / scale.native->extent * scale.stored->extent : distance;
}

static bool is_portable(int combiner)
{
    return combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_CONTIGUOUS || combiner == MPI_COMBINER_VECTOR ||
           combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK ||
           combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY;
}

static struct datatype *stored_element(const struct representation *representation, struct datatype *type)
{
    MPI_Aint bytes = type->external_size;
    if (!type->size)
        return datatype_retain(type);
    if (representation->extent &&
        (representation->extent(type->object.handle, &bytes, representation->state) != MPI_SUCCESS || bytes <= 0))
        return nullptr;
    return datatype_of_part((struct part){0, 1, 0, bytes, datatype_find(MPI_BYTE)});
}

static struct datatype *stored_type(const struct representation *representation, struct datatype *type,
                                    struct scale scale);

static struct datatype *stored_parts(const struct representation *representation, struct datatype *type,
                                     struct scale scale)
{
    struct part *parts = NEW_ARRAY(struct part, type->part_count + 1);
    size_t count = 0;
    for (; count < type->part_count; count++) {
        struct part part = type->parts[count];
        parts[count] = (struct part){scaled(scale, part.offset), part.repeats, scaled(scale, part.stride), part.length,
                                     stored_type(representation, part.type, scale)};
        if (!parts[count].type)
            break;
    }
    struct datatype *stored = count == type->part_count
                                  ? datatype_create(memory_duplicate(parts, (count + 1) * sizeof *parts), count)
                                  : nullptr;
    for (size_t i = 0; i < count; i++)
        datatype_release(parts[i].type);
    free(parts);
    if (stored && (type->recipe.combiner == MPI_COMBINER_RESIZED || (scale.native && type->has_explicit_ub)))
        datatype_resize(stored, scaled(scale, type->lb), scaled(scale, type->extent));
    return stored;
}

/* A type with no recipe is an inner level of an array, and keeps the scale of the whole. */
static struct datatype *stored_type(const struct representation *representation, struct datatype *type,
                                    struct scale scale)
{
    if (scale.native && type == scale.native)
        return datatype_retain(scale.stored);
    if (type->is_predefined)
        return stored_element(representation, type);
    if (!is_portable(type->recipe.combiner))
        return stored_parts(representation, type, type->recipe.combiner ? (struct scale){} : scale);
    struct datatype *old = type->recipe.types.items[0];
    scale = (struct scale){old, stored_type(representation, old, (struct scale){})};
    struct datatype *stored = scale.stored ? stored_parts(representation, type, scale) : nullptr;
    datatype_release(scale.stored);
    return stored;
}

struct datatype *representation_type(const struct representation *representation, struct datatype *type)
{
    struct datatype *stored =
        representation->is_native ? datatype_retain(type) : stored_type(representation, type, (struct scale){});
    if (stored && stored != type)
        datatype_commit(stored);
    return stored;
}

static bool call_conversion(const struct representation *representation, void (*function)(void), struct buffer data,
                            char *stored)
{
    MPI_Datatype type = data.type->object.handle;
    int64_t count = data.count * data.type->element_count;
    if (representation->has_large_counts)
        return !((MPI_Datarep_conversion_function_c *)function)(data.address, type, count, stored, 0,
                                                                representation->state);
    return count <= INT32_MAX && !((MPI_Datarep_conversion_function *)function)(data.address, type, (int)count, stored,
                                                                                0, representation->state);
}

int representation_convert(const struct representation *representation, struct buffer data, struct buffer stored,
                           bool is_write)
{
    void (*function)(void) = is_write ? representation->write : representation->read;
    if (function)
        return call_conversion(representation, function, data, stored.address) ? MPI_SUCCESS : MPI_ERR_CONVERSION;
    if (!representation->is_native && !representation->extent) {
        external32_convert(data, (unsigned char *)stored.address, is_write);
        return MPI_SUCCESS;
    }
    if (!representation->is_native && buffer_bytes(data) != buffer_bytes(stored))
        return MPI_ERR_CONVERSION;
    return is_write ? buffer_copy(stored, data) : buffer_copy(data, stored);
}
