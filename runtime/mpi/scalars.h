/* The predefined datatypes that are one value each. smpicc's rewriter has this table too. */
#pragma once

#include "base/base.h"

#include <mpi.h>

/* The machine type in which a predefined datatype is reduced. */
enum number {
    NUMBER_NONE,
    NUMBER_I8,
    NUMBER_I16,
    NUMBER_I32,
    NUMBER_I64,
    NUMBER_I128,
    NUMBER_U8,
    NUMBER_U16,
    NUMBER_U32,
    NUMBER_U64,
    NUMBER_FLOAT,
    NUMBER_DOUBLE,
    NUMBER_LONG_DOUBLE,
    NUMBER_QUAD,
    NUMBER_FLOAT_COMPLEX,
    NUMBER_DOUBLE_COMPLEX,
    NUMBER_LONG_DOUBLE_COMPLEX,
    NUMBER_QUAD_COMPLEX,
    NUMBER_FLOAT_INT,
    NUMBER_DOUBLE_INT,
    NUMBER_LONG_INT,
    NUMBER_INT_INT,
    NUMBER_SHORT_INT,
    NUMBER_LONG_DOUBLE_INT,
    NUMBER_FLOAT_FLOAT,
    NUMBER_DOUBLE_DOUBLE,
    NUMBER_COUNT
};

/* The standard's groups of predefined types, which say what operators apply. */
enum family {
    FAMILY_NONE,
    FAMILY_INTEGER = 1 << 0,
    FAMILY_REAL = 1 << 1,
    FAMILY_COMPLEX = 1 << 2,
    FAMILY_LOGICAL = 1 << 3,
    FAMILY_BYTE = 1 << 4,
    FAMILY_PAIR = 1 << 5,
    FAMILY_OTHER = 1 << 6,
};

#define NAMED(handle) handle, #handle

struct scalar {
    MPI_Datatype handle;
    const char *name;
    int size, external_size;
    enum family family;
    enum number number;
};

extern const struct scalar scalars[];
extern const size_t scalar_count;
