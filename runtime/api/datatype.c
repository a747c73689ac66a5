/* The datatype constructors. Each lists the parts of the type, and records its arguments for decoding. */
#include "api/api.h"
#include "mpi/attribute.h"

#include <stdckdint.h>

/* The large-count constructors record every count and address as a large count. */
static void record_count(struct call *call, struct recipe *recipe, int64_t count)
{
    if (call->is_large)
        VECTOR_PUSH(&recipe->large_counts, count);
    else
        VECTOR_PUSH(&recipe->integers, (int)count);
}

static void record_distance(struct call *call, struct recipe *recipe, int64_t distance, bool is_in_bytes)
{
    if (is_in_bytes && !call->is_large)
        VECTOR_PUSH(&recipe->addresses, distance);
    else
        record_count(call, recipe, distance);
}

static void record_counts(struct call *call, struct recipe *recipe, struct numbers counts, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        record_count(call, recipe, numbers_at(counts, i));
}

static void record_integers(struct recipe *recipe, const int *integers, int length)
{
    for (int i = 0; i < length; i++)
        VECTOR_PUSH(&recipe->integers, integers[i]);
}

/* Gives the type its handle, and returns its recipe, which begins with `old` if there is one. Null on overflow. */
static struct recipe *publish(struct call *call, struct datatype *type, int combiner, struct datatype *old,
                              MPI_Datatype *handle)
{
    if (!CHECK(call, type, MPI_ERR_VALUE_TOO_LARGE, "the size or extent of the datatype does not fit in 64 bits"))
        return nullptr;
    *handle = type->object.handle = handle_create(HANDLE_DATATYPE, type);
    type->handle_count = 1;
    type->recipe.combiner = combiner;
    if (old)
        VECTOR_PUSH(&type->recipe.types, datatype_retain(old));
    return &type->recipe;
}

static bool arg_scaled(struct call *call, int64_t distance, int64_t unit, int64_t *bytes)
{
    return CHECK(call, !ckd_mul(bytes, distance, unit), MPI_ERR_VALUE_TOO_LARGE,
                 "the displacement %" PRId64 " does not fit in 64 bits as bytes", distance);
}

int api_type_contiguous(struct call *call, MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *old;
    if (!arg_count(call, count) || !arg_type(call, oldtype, &old) || !ARG_POINTER(call, newtype))
        return call->error;
    struct recipe *recipe =
        publish(call, datatype_of_part((struct part){0, 1, 0, count, old}), MPI_COMBINER_CONTIGUOUS, old, newtype);
    if (recipe)
        record_count(call, recipe, count);
    return call->error;
}

int api_type_vector(struct call *call, int combiner, MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                    MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct part part = {.repeats = count, .length = blocklength};
    bool is_in_bytes = combiner == MPI_COMBINER_HVECTOR;
    if (!arg_count(call, count) || !arg_size(call, blocklength, "the block length") ||
        !arg_type(call, oldtype, &part.type) || !ARG_POINTER(call, newtype) ||
        !arg_scaled(call, stride, is_in_bytes ? 1 : part.type->extent, &part.stride))
        return call->error;
    struct recipe *recipe = publish(call, datatype_of_part(part), combiner, part.type, newtype);
    if (recipe) {
        record_count(call, recipe, count);
        record_count(call, recipe, blocklength);
        record_distance(call, recipe, stride, is_in_bytes);
    }
    return call->error;
}

/* The arguments of the indexed and struct constructors. */
struct block_list {
    int combiner;
    MPI_Count count, length;
    struct numbers lengths; /* with no width if all have `length` */
    struct numbers displacements;
    const MPI_Datatype *types; /* a struct's */
    struct datatype *old;      /* any other's */
};

static bool is_in_bytes(const struct block_list *list)
{
    return list->combiner != MPI_COMBINER_INDEXED && list->combiner != MPI_COMBINER_INDEXED_BLOCK;
}

static bool arg_part(struct call *call, const struct block_list *list, int64_t index, struct part *part)
{
    *part = (struct part){.repeats = 1,
                          .length = list->lengths.width ? numbers_at(list->lengths, index) : list->length,
                          .type = list->old};
    return arg_size(call, part->length, "a block length") &&
           (list->old || arg_type(call, list->types[index], &part->type)) &&
           arg_scaled(call, numbers_at(list->displacements, index), is_in_bytes(list) ? 1 : part->type->extent,
                      &part->offset);
}

static int create_from_blocks(struct call *call, const struct block_list *list, MPI_Datatype *newtype)
{
    if (!arg_count(call, list->count) || !ARG_POINTER(call, newtype) ||
        (list->count && !arg_pointer(call, list->displacements.values, "the array of displacements")) ||
        (list->count && list->lengths.width && !arg_pointer(call, list->lengths.values, "the array of block lengths")))
        return call->error;
    struct part *parts = NEW_ARRAY(struct part, list->count);
    for (int64_t i = 0; i < list->count; i++) {
        if (!arg_part(call, list, i, &parts[i])) {
            free(parts);
            return call->error;
        }
    }
    struct datatype *type = datatype_create(parts, list->count);
    struct recipe *recipe = publish(call, type, list->combiner, list->old, newtype);
    if (!recipe)
        return call->error;
    if (!list->old && !type->has_explicit_ub)
        type->extent = (int64_t)round_up(type->extent, type->alignment); /* as the compiler pads a struct */
    record_count(call, recipe, list->count);
    if (list->lengths.width)
        record_counts(call, recipe, list->lengths, list->count);
    else
        record_count(call, recipe, list->length);
    for (int64_t i = 0; i < list->count; i++) {
        record_distance(call, recipe, numbers_at(list->displacements, i), is_in_bytes(list));
        if (!list->old)
            VECTOR_PUSH(&recipe->types, datatype_retain(type->parts[i].type));
    }
    return MPI_SUCCESS;
}

int api_type_indexed(struct call *call, int combiner, MPI_Count count, struct numbers lengths,
                     struct numbers displacements, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct block_list list = {combiner, count, .lengths = lengths, .displacements = displacements};
    return arg_type(call, oldtype, &list.old) ? create_from_blocks(call, &list, newtype) : call->error;
}

int api_type_create_indexed_block(struct call *call, int combiner, MPI_Count count, MPI_Count blocklength,
                                  struct numbers displacements, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct block_list list = {combiner, count, blocklength, .displacements = displacements};
    return arg_type(call, oldtype, &list.old) ? create_from_blocks(call, &list, newtype) : call->error;
}

int api_type_create_struct(struct call *call, MPI_Count count, struct numbers lengths, struct numbers displacements,
                           const MPI_Datatype *types, MPI_Datatype *newtype)
{
    struct block_list list = {MPI_COMBINER_STRUCT, count, .lengths = lengths, .displacements = displacements,
                              .types = types};
    return ARG_ARRAY(call, types, count) ? create_from_blocks(call, &list, newtype) : call->error;
}

/* What is taken from one dimension of an array: `repeats` runs of `length`, then one shorter run of `tail`. */
struct selection {
    int64_t size, start, length, repeats, stride, tail;
};

/* Takes over the reference to `inner`, which may be null after an overflow. */
static struct datatype *select_along(struct datatype *inner, struct selection taken)
{
    int64_t extent;
    struct datatype *type = nullptr;
    if (inner && !ckd_mul(&extent, taken.size, inner->extent)) {
        int64_t unit = inner->extent;
        struct part parts[] = {{taken.start * unit, taken.repeats, taken.stride * unit, taken.length, inner},
                               {(taken.start + taken.repeats * taken.stride) * unit, 1, 0, taken.tail, inner}};
        type = datatype_create(memory_duplicate(parts, sizeof parts), COUNT_OF(parts));
        if (type)
            datatype_resize(type, 0, extent);
    }
    datatype_release(inner);
    return type;
}

static struct datatype *select_from_array(struct datatype *old, struct selection *selections, int count, int order)
{
    struct datatype *type = datatype_retain(old);
    for (int i = 0; i < count; i++)
        type = select_along(type, selections[order == MPI_ORDER_C ? count - 1 - i : i]);
    free(selections);
    return type;
}

static bool arg_array_shape(struct call *call, int ndims, struct numbers sizes, int order)
{
    if (!CHECK(call, ndims > 0, MPI_ERR_DIMS, "an array cannot have %d dimensions", ndims) ||
        !arg_pointer(call, sizes.values, "the array of sizes"))
        return false;
    for (int i = 0; i < ndims; i++)
        if (!arg_size(call, numbers_at(sizes, i), "a dimension's size"))
            return false;
    return CHECK(call, order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN, MPI_ERR_ARG, "%d is no storage order",
                 order);
}

int api_type_create_subarray(struct call *call, int ndims, struct numbers sizes, struct numbers subsizes,
                             struct numbers starts, int order, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *old;
    if (!arg_array_shape(call, ndims, sizes, order) || !arg_pointer(call, subsizes.values, "the array of subsizes") ||
        !arg_pointer(call, starts.values, "the array of starts") || !arg_type(call, oldtype, &old) ||
        !ARG_POINTER(call, newtype))
        return call->error;
    struct selection *selections = NEW_ARRAY(struct selection, ndims);
    for (int i = 0; i < ndims; i++) {
        struct selection taken = selections[i] =
            (struct selection){numbers_at(sizes, i), numbers_at(starts, i), numbers_at(subsizes, i), .repeats = 1};
        if (taken.start < 0 || taken.length < 0 || taken.length > taken.size - taken.start) {
            free(selections);
            return call_fail(call, MPI_ERR_ARG,
                             "in dimension %d, %" PRId64 " elements from %" PRId64 " do not fit in %" PRId64, i,
                             taken.length, taken.start, taken.size);
        }
    }
    struct recipe *recipe =
        publish(call, select_from_array(old, selections, ndims, order), MPI_COMBINER_SUBARRAY, old, newtype);
    if (recipe) {
        record_integers(recipe, &ndims, 1);
        record_counts(call, recipe, sizes, ndims);
        record_counts(call, recipe, subsizes, ndims);
        record_counts(call, recipe, starts, ndims);
        record_integers(recipe, &order, 1);
    }
    return call->error;
}

/* A block distribution is a cyclic one whose blocks are large enough to go round once. */
static bool arg_distribution(struct call *call, int64_t size, int distribution, int argument, int processes,
                             int position, struct selection *taken)
{
    bool is_default = argument == MPI_DISTRIBUTE_DFLT_DARG, is_cyclic = distribution == MPI_DISTRIBUTE_CYCLIC;
    if (distribution == MPI_DISTRIBUTE_NONE) {
        *taken = (struct selection){size, 0, size, .repeats = 1};
        return CHECK(call, processes == 1, MPI_ERR_ARG, "a dimension that is not distributed has %d processes",
                     processes);
    }
    int64_t block = !is_default ? argument : is_cyclic ? 1 : GREATER((size + processes - 1) / processes, 1);
    if (!CHECK(call, is_cyclic || distribution == MPI_DISTRIBUTE_BLOCK, MPI_ERR_ARG, "%d is no distribution",
               distribution) ||
        !CHECK(call, block > 0 && (is_cyclic || block * processes >= size), MPI_ERR_ARG,
               "blocks of %" PRId64 " do not cover %" PRId64 " elements", block, size))
        return false;
    int64_t start = LESSER(position * block, size), stride = block * processes, remaining = size - start;
    int64_t repeats = remaining / stride + (remaining % stride >= block);
    *taken = (struct selection){size, start, block, repeats, stride, GREATER(remaining - repeats * stride, 0)};
    return true;
}

int api_type_create_darray(struct call *call, int size, int rank, int ndims, struct numbers gsizes, const int *distribs,
                           const int *dargs, const int *psizes, int order, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *old;
    if (!arg_rank(call, rank, size) || !arg_array_shape(call, ndims, gsizes, order) || !ARG_POINTER(call, distribs) ||
        !ARG_POINTER(call, dargs) || !ARG_POINTER(call, psizes) || !arg_type(call, oldtype, &old) ||
        !ARG_POINTER(call, newtype))
        return call->error;
    struct selection *selections = NEW_ARRAY(struct selection, ndims);
    for (int i = 0, later = size; i < ndims; i++) {
        bool divides = psizes[i] > 0 && later % psizes[i] == 0 && (i < ndims - 1 || later == psizes[i]);
        later /= divides ? psizes[i] : 1;
        if (!CHECK(call, divides, MPI_ERR_ARG, "the process grid does not have %d processes", size) ||
            !arg_distribution(call, numbers_at(gsizes, i), distribs[i], dargs[i], psizes[i], rank / later % psizes[i],
                              &selections[i])) {
            free(selections);
            return call->error;
        }
    }
    struct recipe *recipe =
        publish(call, select_from_array(old, selections, ndims, order), MPI_COMBINER_DARRAY, old, newtype);
    if (recipe) {
        record_integers(recipe, (int[]){size, rank, ndims}, 3);
        record_counts(call, recipe, gsizes, ndims);
        record_integers(recipe, distribs, ndims);
        record_integers(recipe, dargs, ndims);
        record_integers(recipe, psizes, ndims);
        record_integers(recipe, &order, 1);
    }
    return call->error;
}

int api_type_create_resized(struct call *call, MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent,
                            MPI_Datatype *newtype)
{
    struct datatype *old;
    if (!arg_type(call, oldtype, &old) || !ARG_POINTER(call, newtype))
        return call->error;
    struct datatype *type = datatype_of_part((struct part){0, 1, 0, 1, old});
    struct recipe *recipe = publish(call, type, MPI_COMBINER_RESIZED, old, newtype);
    if (recipe) {
        datatype_resize(type, lb, extent);
        record_distance(call, recipe, lb, true);
        record_distance(call, recipe, extent, true);
    }
    return call->error;
}

int api_type_dup(struct call *call, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *old;
    struct object *object;
    if (!arg_type(call, oldtype, &old) || !arg_object(call, (struct reference){HANDLE_DATATYPE, oldtype}, &object) ||
        !ARG_POINTER(call, newtype))
        return call->error;
    struct datatype *type = datatype_of_part((struct part){0, 1, 0, 1, old});
    if (!publish(call, type, MPI_COMBINER_DUP, old, newtype))
        return call->error;
    if (old->is_committed)
        datatype_commit(type);
    int error = attributes_copy(object, &type->object);
    if (error != MPI_SUCCESS) {
        datatype_release(type);
        *newtype = MPI_DATATYPE_NULL;
    }
    return call_pass_on(call, error);
}

int api_type_commit(struct call *call, MPI_Datatype *datatype)
{
    struct datatype *type;
    if (!ARG_POINTER(call, datatype) || !arg_type(call, *datatype, &type))
        return call->error;
    datatype_commit(type);
    return MPI_SUCCESS;
}

int api_type_free(struct call *call, MPI_Datatype *datatype)
{
    struct datatype *type;
    if (!ARG_POINTER(call, datatype) || !arg_type(call, *datatype, &type) ||
        (!type->handle_count && !refuse_handle(call, HANDLE_DATATYPE, *datatype)))
        return call->error;
    int error = type->handle_count == 1 ? attributes_delete_all(&type->object) : MPI_SUCCESS;
    if (error != MPI_SUCCESS)
        return call_pass_on(call, error);
    type->handle_count--;
    datatype_release(type);
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}
