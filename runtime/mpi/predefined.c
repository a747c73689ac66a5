/* The predefined datatypes, as gcc and gfortran lay them out on x86-64. All ranks share them. */
#include "mpi/datatype.h"

struct datatype *predefined_types[PREDEFINED_TYPE_COUNT];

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
    struct datatype *marker = datatype_create(nullptr, 0);
    marker->has_explicit_lb = handle == MPI_LB;
    marker->has_explicit_ub = handle == MPI_UB;
    datatype_commit(marker);
    publish(marker, handle, name, FAMILY_OTHER, NUMBER_NONE);
}

void datatypes_init(void)
{
    publish_marker(NAMED(MPI_LB));
    publish_marker(NAMED(MPI_UB));
    struct datatype *types = NEW_ARRAY(struct datatype, scalar_count);
    for (size_t i = 0; i < scalar_count; i++) {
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
