/* The predefined datatypes, as gcc and gfortran lay them out on x86-64. All ranks share them. */
#include "mpi/datatype.h"

struct datatype *predefined_types[PREDEFINED_TYPE_COUNT];

#define NAMED(handle) handle, #handle

static const struct {
    MPI_Datatype handle;
    const char *name;
    int size, external_size;
    enum family family;
    enum number number;
} scalars[] = {
    /* The standard allows no arithmetic on MPI_CHAR, but every implementation does. */
    {NAMED(MPI_CHAR), 1, 1, FAMILY_INTEGER, NUMBER_I8},
    {NAMED(MPI_SIGNED_CHAR), 1, 1, FAMILY_INTEGER, NUMBER_I8},
    {NAMED(MPI_UNSIGNED_CHAR), 1, 1, FAMILY_INTEGER, NUMBER_U8},
    {NAMED(MPI_SHORT), 2, 2, FAMILY_INTEGER, NUMBER_I16},
    {NAMED(MPI_UNSIGNED_SHORT), 2, 2, FAMILY_INTEGER, NUMBER_U16},
    {NAMED(MPI_INT), 4, 4, FAMILY_INTEGER, NUMBER_I32},
    {NAMED(MPI_UNSIGNED), 4, 4, FAMILY_INTEGER, NUMBER_U32},
    {NAMED(MPI_LONG), 8, 4, FAMILY_INTEGER, NUMBER_I64},
    {NAMED(MPI_UNSIGNED_LONG), 8, 4, FAMILY_INTEGER, NUMBER_U64},
    {NAMED(MPI_LONG_LONG_INT), 8, 8, FAMILY_INTEGER, NUMBER_I64},
    {NAMED(MPI_UNSIGNED_LONG_LONG), 8, 8, FAMILY_INTEGER, NUMBER_U64},
    {NAMED(MPI_INT8_T), 1, 1, FAMILY_INTEGER, NUMBER_I8},
    {NAMED(MPI_UINT8_T), 1, 1, FAMILY_INTEGER, NUMBER_U8},
    {NAMED(MPI_INT16_T), 2, 2, FAMILY_INTEGER, NUMBER_I16},
    {NAMED(MPI_UINT16_T), 2, 2, FAMILY_INTEGER, NUMBER_U16},
    {NAMED(MPI_INT32_T), 4, 4, FAMILY_INTEGER, NUMBER_I32},
    {NAMED(MPI_UINT32_T), 4, 4, FAMILY_INTEGER, NUMBER_U32},
    {NAMED(MPI_INT64_T), 8, 8, FAMILY_INTEGER, NUMBER_I64},
    {NAMED(MPI_UINT64_T), 8, 8, FAMILY_INTEGER, NUMBER_U64},
    {NAMED(MPI_AINT), 8, 8, FAMILY_INTEGER, NUMBER_I64},
    {NAMED(MPI_COUNT), 8, 8, FAMILY_INTEGER, NUMBER_I64},
    {NAMED(MPI_OFFSET), 8, 8, FAMILY_INTEGER, NUMBER_I64},
    {NAMED(MPI_INTEGER), 4, 4, FAMILY_INTEGER, NUMBER_I32},
    {NAMED(MPI_INTEGER1), 1, 1, FAMILY_INTEGER, NUMBER_I8},
    {NAMED(MPI_INTEGER2), 2, 2, FAMILY_INTEGER, NUMBER_I16},
    {NAMED(MPI_INTEGER4), 4, 4, FAMILY_INTEGER, NUMBER_I32},
    {NAMED(MPI_INTEGER8), 8, 8, FAMILY_INTEGER, NUMBER_I64},
    {NAMED(MPI_INTEGER16), 16, 16, FAMILY_INTEGER, NUMBER_I128},

    {NAMED(MPI_FLOAT), 4, 4, FAMILY_REAL, NUMBER_FLOAT},
    {NAMED(MPI_DOUBLE), 8, 8, FAMILY_REAL, NUMBER_DOUBLE},
    {NAMED(MPI_LONG_DOUBLE), 16, 16, FAMILY_REAL, NUMBER_LONG_DOUBLE},
    {NAMED(MPI_REAL), 4, 4, FAMILY_REAL, NUMBER_FLOAT},
    {NAMED(MPI_DOUBLE_PRECISION), 8, 8, FAMILY_REAL, NUMBER_DOUBLE},
    {NAMED(MPI_REAL2), 2, 2, FAMILY_REAL, NUMBER_NONE},
    {NAMED(MPI_REAL4), 4, 4, FAMILY_REAL, NUMBER_FLOAT},
    {NAMED(MPI_REAL8), 8, 8, FAMILY_REAL, NUMBER_DOUBLE},
    {NAMED(MPI_REAL16), 16, 16, FAMILY_REAL, NUMBER_QUAD},

    {NAMED(MPI_C_COMPLEX), 8, 8, FAMILY_COMPLEX, NUMBER_FLOAT_COMPLEX},
    {NAMED(MPI_C_DOUBLE_COMPLEX), 16, 16, FAMILY_COMPLEX, NUMBER_DOUBLE_COMPLEX},
    {NAMED(MPI_C_LONG_DOUBLE_COMPLEX), 32, 32, FAMILY_COMPLEX, NUMBER_LONG_DOUBLE_COMPLEX},
    {NAMED(MPI_CXX_FLOAT_COMPLEX), 8, 8, FAMILY_COMPLEX, NUMBER_FLOAT_COMPLEX},
    {NAMED(MPI_CXX_DOUBLE_COMPLEX), 16, 16, FAMILY_COMPLEX, NUMBER_DOUBLE_COMPLEX},
    {NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX), 32, 32, FAMILY_COMPLEX, NUMBER_LONG_DOUBLE_COMPLEX},
    {NAMED(MPI_COMPLEX), 8, 8, FAMILY_COMPLEX, NUMBER_FLOAT_COMPLEX},
    {NAMED(MPI_DOUBLE_COMPLEX), 16, 16, FAMILY_COMPLEX, NUMBER_DOUBLE_COMPLEX},
    {NAMED(MPI_COMPLEX4), 4, 4, FAMILY_COMPLEX, NUMBER_NONE},
    {NAMED(MPI_COMPLEX8), 8, 8, FAMILY_COMPLEX, NUMBER_FLOAT_COMPLEX},
    {NAMED(MPI_COMPLEX16), 16, 16, FAMILY_COMPLEX, NUMBER_DOUBLE_COMPLEX},
    {NAMED(MPI_COMPLEX32), 32, 32, FAMILY_COMPLEX, NUMBER_QUAD_COMPLEX},

    {NAMED(MPI_C_BOOL), 1, 1, FAMILY_LOGICAL, NUMBER_U8},
    {NAMED(MPI_CXX_BOOL), 1, 1, FAMILY_LOGICAL, NUMBER_U8},
    {NAMED(MPI_LOGICAL), 4, 4, FAMILY_LOGICAL, NUMBER_I32},
    {NAMED(MPI_LOGICAL1), 1, 1, FAMILY_LOGICAL, NUMBER_I8},
    {NAMED(MPI_LOGICAL2), 2, 2, FAMILY_LOGICAL, NUMBER_I16},
    {NAMED(MPI_LOGICAL4), 4, 4, FAMILY_LOGICAL, NUMBER_I32},
    {NAMED(MPI_LOGICAL8), 8, 8, FAMILY_LOGICAL, NUMBER_I64},
    {NAMED(MPI_LOGICAL16), 16, 16, FAMILY_LOGICAL, NUMBER_I128},

    {NAMED(MPI_BYTE), 1, 1, FAMILY_BYTE, NUMBER_U8},
    {NAMED(MPI_PACKED), 1, 1, FAMILY_OTHER, NUMBER_NONE},
    {NAMED(MPI_CHARACTER), 1, 1, FAMILY_OTHER, NUMBER_NONE},
    {NAMED(MPI_WCHAR), 4, 2, FAMILY_OTHER, NUMBER_NONE},
};

static const struct {
    MPI_Datatype handle;
    const char *name;
    MPI_Datatype value, index;
    enum number number;
} pairs[] = {
    {NAMED(MPI_FLOAT_INT), MPI_FLOAT, MPI_INT, NUMBER_FLOAT_INT},
    {NAMED(MPI_DOUBLE_INT), MPI_DOUBLE, MPI_INT, NUMBER_DOUBLE_INT},
    {NAMED(MPI_LONG_INT), MPI_LONG, MPI_INT, NUMBER_LONG_INT},
    {NAMED(MPI_2INT), MPI_INT, MPI_INT, NUMBER_INT_INT},
    {NAMED(MPI_SHORT_INT), MPI_SHORT, MPI_INT, NUMBER_SHORT_INT},
    {NAMED(MPI_LONG_DOUBLE_INT), MPI_LONG_DOUBLE, MPI_INT, NUMBER_LONG_DOUBLE_INT},
    {NAMED(MPI_2REAL), MPI_REAL, MPI_REAL, NUMBER_FLOAT_FLOAT},
    {NAMED(MPI_2DOUBLE_PRECISION), MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, NUMBER_DOUBLE_DOUBLE},
    {NAMED(MPI_2INTEGER), MPI_INTEGER, MPI_INTEGER, NUMBER_INT_INT},
};

static void publish(struct datatype *type, MPI_Datatype handle, const char *name, enum family family,
                    enum number number)
{
    type->is_predefined = type->is_committed = true;
    type->basic = type;
    type->family = family;
    type->number = number;
    type->recipe.combiner = MPI_COMBINER_NAMED;
    type->object = (struct object){.handle = handle, .kind = HANDLE_DATATYPE, .name = (char *)name};
    predefined_types[(uintptr_t)handle - (uintptr_t)MPI_DATATYPE_NULL] = type;
}

static void publish_marker(MPI_Datatype handle, const char *name)
{
    struct datatype *marker = datatype_create(NULL, 0);
    marker->has_explicit_lb = handle == MPI_LB;
    marker->has_explicit_ub = handle == MPI_UB;
    datatype_commit(marker);
    publish(marker, handle, name, FAMILY_OTHER, NUMBER_NONE);
}

void datatypes_init(void)
{
    publish_marker(NAMED(MPI_LB));
    publish_marker(NAMED(MPI_UB));
    struct datatype *types = NEW_ARRAY(struct datatype, COUNT_OF(scalars));
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        int size = scalars[i].size;
        types[i] = (struct datatype){.size = size,
                                     .extent = size,
                                     .true_ub = size,
                                     .is_dense = true,
                                     .is_compiled = true,
                                     .alignment = scalars[i].family == FAMILY_COMPLEX ? size / 2 : size,
                                     .element_count = 1,
                                     .external_size = scalars[i].external_size,
                                     .shape = {.count = 1, .bytes = size}};
        publish(&types[i], scalars[i].handle, scalars[i].name, scalars[i].family, scalars[i].number);
    }
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct datatype *value = datatype_find(pairs[i].value), *index = datatype_find(pairs[i].index);
        struct part parts[] = {{0, 1, 0, 1, value}, {(int64_t)round_up(value->size, index->alignment), 1, 0, 1, index}};
        struct datatype *pair = datatype_create(memory_duplicate(parts, sizeof parts), COUNT_OF(parts));
        pair->extent = (int64_t)round_up(pair->extent, pair->alignment);
        datatype_commit(pair);
        publish(pair, pairs[i].handle, pairs[i].name, FAMILY_PAIR, pairs[i].number);
    }
}
