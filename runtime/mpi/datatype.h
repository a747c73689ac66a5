/* Datatypes. Every derived type is a list of parts, whatever constructor made it. */
#pragma once

#include "mpi/layout.h"
#include "mpi/object.h"
#include "mpi/scalars.h"

/* `repeats` blocks, `stride` bytes apart, each of `length` consecutive elements of `type`. */
struct part {
    int64_t offset, repeats, stride, length;
    struct datatype *type;
};

/* The arguments of the constructor, for MPI_Type_get_contents(). */
struct recipe {
    int combiner;
    VECTOR(int) integers;
    VECTOR(MPI_Aint) addresses;
    VECTOR(MPI_Count) large_counts;
    VECTOR(struct datatype *) types;
};

/* Of a type signature; see check/typemap.c. */
struct digest {
    uint64_t hash, power;
    bool is_raw;
};

struct datatype {
    int64_t size, extent;
    int64_t true_lb;
    bool is_dense; /* any number of elements is one run of bytes, from true_lb */
    bool is_predefined, is_committed, has_explicit_lb, has_explicit_ub, is_compiled;
    int alignment;
    int64_t lb, true_ub;
    int64_t element_count, external_size;
    struct datatype *basic; /* the one predefined type that it is made of, or null */
    enum number number;
    enum family family;

    struct shape shape;
    struct layout *layouts;
    struct part *parts;
    size_t part_count;
    struct recipe recipe;
    struct digest digest; /* all zeroes until it is needed */
    struct object object;
    int handle_count; /* MPI_Type_get_contents() hands out more */
};

void datatypes_init(void);

enum { PREDEFINED_TYPE_COUNT = 256 };
extern struct datatype *predefined_types[PREDEFINED_TYPE_COUNT];

/* Null if the handle is neither predefined nor live. */
static inline struct datatype *datatype_find(MPI_Datatype handle)
{
    uintptr_t index = (uintptr_t)handle - (uintptr_t)MPI_DATATYPE_NULL;
    return index < PREDEFINED_TYPE_COUNT ? predefined_types[index]
                                         : (struct datatype *)handle_object(handle, HANDLE_DATATYPE);
}

/* Takes the array of parts. Returns null if the type's size or bounds do not fit in 64 bits. */
struct datatype *datatype_create(struct part *parts, size_t count);
/* The same with a single part. */
struct datatype *datatype_of_part(struct part part);
void datatype_resize(struct datatype *type, int64_t lb, int64_t extent);
void datatype_commit(struct datatype *type);
void datatype_destroy(struct datatype *type);

static inline struct datatype *datatype_retain(struct datatype *type)
{
    type->object.references += !type->is_predefined;
    return type;
}

static inline void datatype_release(struct datatype *type)
{
    if (type && !type->is_predefined && --type->object.references == 0)
        datatype_destroy(type);
}

/* The predefined elements in the first `bytes` of a sequence of this type, or -1 if that ends inside one. */
int64_t datatype_elements_in(const struct datatype *type, int64_t bytes);
/* The inverse. */
int64_t datatype_bytes_of(const struct datatype *type, int64_t elements);
