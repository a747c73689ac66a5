/* Sizes, bounds and decoding of datatypes, addresses, and the predefined types that are found by their properties. */
#include "api/api.h"

#include <string.h>

int api_type_size(struct call *call, MPI_Datatype datatype, struct result size)
{
    struct datatype *type;
    return arg_type(call, datatype, &type) ? result_set(call, size, type->size) : call->error;
}

int api_type_get_extent(struct call *call, MPI_Datatype datatype, struct result lb, struct result extent)
{
    struct datatype *type;
    return !arg_type(call, datatype, &type) || result_set(call, lb, type->lb) ? call->error
                                                                              : result_set(call, extent, type->extent);
}

int api_type_get_true_extent(struct call *call, MPI_Datatype datatype, struct result true_lb, struct result true_extent)
{
    struct datatype *type;
    return !arg_type(call, datatype, &type) || result_set(call, true_lb, type->true_lb)
               ? call->error
               : result_set(call, true_extent, type->true_ub - type->true_lb);
}

static bool arg_recipe(struct call *call, MPI_Datatype datatype, const struct recipe **recipe)
{
    struct datatype *type;
    if (!arg_type(call, datatype, &type))
        return false;
    *recipe = &type->recipe;
    return CHECK(call, call->is_large || !type->recipe.large_counts.count, MPI_ERR_TYPE,
                 "a large-count constructor made the datatype, so it needs %s_c", call->name);
}

int api_type_get_envelope(struct call *call, MPI_Datatype datatype, struct result integers, struct result addresses,
                          struct result large_counts, struct result datatypes, int *combiner)
{
    const struct recipe *recipe;
    if (!arg_recipe(call, datatype, &recipe) || result_set(call, integers, (int64_t)recipe->integers.count) ||
        result_set(call, addresses, (int64_t)recipe->addresses.count) ||
        (call->is_large && result_set(call, large_counts, (int64_t)recipe->large_counts.count)) ||
        result_set(call, datatypes, (int64_t)recipe->types.count))
        return call->error;
    return RETURN_INT(call, combiner, recipe->combiner);
}

static bool return_array(struct call *call, void *array, MPI_Count room, const void *items, size_t count,
                         size_t item_bytes)
{
    if (!CHECK(call, room >= (MPI_Count)count, MPI_ERR_ARG, "an array has room for %" PRId64 " of %zu entries", room,
               count) ||
        !ARG_ARRAY(call, array, (MPI_Count)count))
        return false;
    if (count)
        memcpy(array, items, count * item_bytes);
    return true;
}

int api_type_get_contents(struct call *call, MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                          MPI_Count max_large_counts, MPI_Count max_datatypes, int *integers, MPI_Aint *addresses,
                          MPI_Count *large_counts, MPI_Datatype *datatypes)
{
    const struct recipe *recipe;
    if (!arg_recipe(call, datatype, &recipe) ||
        !CHECK(call, recipe->combiner != MPI_COMBINER_NAMED, MPI_ERR_TYPE, "a named datatype has no contents") ||
        !return_array(call, integers, max_integers, recipe->integers.items, recipe->integers.count, sizeof *integers) ||
        !return_array(call, addresses, max_addresses, recipe->addresses.items, recipe->addresses.count,
                      sizeof *addresses) ||
        !return_array(call, large_counts, max_large_counts, recipe->large_counts.items, recipe->large_counts.count,
                      sizeof *large_counts) ||
        !return_array(call, (void *)datatypes, max_datatypes, (const void *)recipe->types.items, recipe->types.count,
                      0))
        return call->error;
    for (size_t i = 0; i < recipe->types.count; i++)
        datatypes[i] = datatype_hand_out(recipe->types.items[i]);
    return MPI_SUCCESS;
}

int api_type_get_value_index(struct call *call, MPI_Datatype value_type, MPI_Datatype index_type,
                             MPI_Datatype *pair_type)
{
    struct datatype *value, *index;
    if (!arg_type(call, value_type, &value) || !arg_type(call, index_type, &index) || !ARG_POINTER(call, pair_type))
        return call->error;
    *pair_type = MPI_DATATYPE_NULL;
    for (int i = 0; i < PREDEFINED_TYPE_COUNT; i++) {
        const struct datatype *pair = predefined_types[i];
        if (pair && pair->family == FAMILY_PAIR && pair->parts[0].type == value && pair->parts[1].type == index)
            *pair_type = pair->object.handle;
    }
    return MPI_SUCCESS;
}

int api_type_match_size(struct call *call, int typeclass, int size, MPI_Datatype *datatype)
{
    static const MPI_Datatype sized[][5] = {{MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16},
                                            {MPI_REAL4, MPI_REAL8, MPI_REAL16},
                                            {MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32}};
    if (!CHECK(call, typeclass >= MPI_TYPECLASS_INTEGER && typeclass <= MPI_TYPECLASS_COMPLEX, MPI_ERR_ARG,
               "%d is no type class", typeclass) ||
        !ARG_POINTER(call, datatype))
        return call->error;
    for (size_t i = 0; i < COUNT_OF(*sized); i++) {
        *datatype = sized[typeclass - MPI_TYPECLASS_INTEGER][i];
        if (*datatype && datatype_find(*datatype)->size == size)
            return MPI_SUCCESS;
    }
    return call_fail(call, MPI_ERR_ARG, "no datatype of that class has %d bytes", size);
}

/* The same arguments always give the same handle, which is never freed. */
static int fortran_type(struct call *call, int combiner, MPI_Datatype like, const int *arguments, int count,
                        MPI_Datatype *newtype)
{
    if (!CHECK(call, like, MPI_ERR_ARG, "no Fortran type has that precision and range") || !ARG_POINTER(call, newtype))
        return call->error;
    uint64_t key = hash_mix(map_pair(arguments[0], arguments[count - 1])) + combiner;
    struct datatype *type = map_get(&process_extras()->fortran_types, key);
    if (!type) {
        type = memory_duplicate(datatype_find(like), sizeof *type);
        type->object = (struct object){.handle = handle_create(HANDLE_DATATYPE, type), .kind = HANDLE_DATATYPE};
        type->recipe.combiner = combiner;
        for (int i = 0; i < count; i++)
            VECTOR_PUSH(&type->recipe.integers, arguments[i]);
        map_put(&process_extras()->fortran_types, key, type);
    }
    *newtype = type->object.handle;
    return MPI_SUCCESS;
}

int api_type_create_f90_integer(struct call *call, int r, MPI_Datatype *newtype)
{
    MPI_Datatype like = r <= 2    ? MPI_INTEGER1
                        : r <= 4  ? MPI_INTEGER2
                        : r <= 9  ? MPI_INTEGER4
                        : r <= 18 ? MPI_INTEGER8
                        : r <= 38 ? MPI_INTEGER16
                                  : nullptr;
    return fortran_type(call, MPI_COMBINER_F90_INTEGER, like, &r, 1, newtype);
}

int api_type_create_f90_real(struct call *call, int combiner, int p, int r, MPI_Datatype *newtype)
{
    static const struct {
        int precision, range;
        MPI_Datatype real, complex;
    } kinds[] = {{6, 37, MPI_REAL4, MPI_COMPLEX8},
                 {15, 307, MPI_REAL8, MPI_COMPLEX16},
                 {18, 4931, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX},
                 {33, 4931, MPI_REAL16, MPI_COMPLEX32}};
    MPI_Datatype like = nullptr;
    for (size_t i = 0; i < COUNT_OF(kinds) && !like; i++)
        if (p <= kinds[i].precision && r <= kinds[i].range)
            like = combiner == MPI_COMBINER_F90_REAL ? kinds[i].real : kinds[i].complex;
    return fortran_type(call, combiner, p == MPI_UNDEFINED && r == MPI_UNDEFINED ? nullptr : like, (int[]){p, r}, 2,
                        newtype);
}

int api_get_address(struct call *call, const void *location, MPI_Aint *address)
{
    return result_set(call, (struct result){address, sizeof *address}, (MPI_Aint)location);
}

MPI_Aint api_aint_add(MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

MPI_Aint api_aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
