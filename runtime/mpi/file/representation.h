/* Data representations: how the values in memory are kept in a file. */
#pragma once

#include "mpi/buffer.h"

struct representation {
    struct representation *next;
    const char *name;
    bool is_native;
    /* For one of the program's own. A null conversion keeps the bytes as they are. */
    MPI_Datarep_extent_function *extent;
    void (*read)(void), (*write)(void);
    bool has_large_counts;
    void *state;
};

/* Both are for the running rank. Null if there is none of that name. */
const struct representation *representation_find(const char *name);
void representation_register(struct representation representation);

/* The type as it lies in a file, committed, for datatype_release(). Null if that cannot be found. */
struct datatype *representation_type(const struct representation *representation, struct datatype *type);
/* Between the running rank's data and its bytes in the file. Returns an MPI error class. */
int representation_convert(const struct representation *representation, struct buffer data, struct buffer stored,
                           bool is_write);
