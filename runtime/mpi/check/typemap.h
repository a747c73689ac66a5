/* Type signatures: the sequence of machine types in a message, whatever its layout. */
#pragma once

#include "mpi/datatype.h"

/* Of the first `bytes` of a sequence of this type. 0 if it has MPI_BYTE or MPI_PACKED in it, which match anything. */
uint64_t typemap_digest(struct datatype *type, int64_t bytes);
bool typemaps_agree(struct datatype *a, struct datatype *b, int64_t bytes);
/* The predefined type that it is made of, for a message. */
const char *typemap_name(const struct datatype *type);
