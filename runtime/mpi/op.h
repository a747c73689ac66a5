/* Reduction operators. */
#pragma once

#include "mpi/buffer.h"

enum op_code {
    OP_USER,
    OP_SUM,
    OP_PROD,
    OP_MIN,
    OP_MAX,
    OP_LAND,
    OP_LOR,
    OP_LXOR,
    OP_BAND,
    OP_BOR,
    OP_BXOR,
    OP_MINLOC,
    OP_MAXLOC,
    OP_REPLACE,
    OP_NO_OP
};

/* Small enough to pass by value, so an operation in progress outlives MPI_Op_free(). */
struct op {
    enum op_code code;
    bool is_commutative, takes_large_count;
    MPI_User_function *function;
    MPI_Datatype type; /* the caller's own handle, for the function: a buffer's type may be another rank's */
};

/* Null if the handle is neither predefined nor live. */
const struct op *op_find(MPI_Op handle);
const char *op_name(enum op_code code);
bool op_applies_to(const struct op *op, const struct datatype *type);

/*
 * result = left op right. The three have one type signature, and for a user's operator one layout. `result` is the
 * running rank's memory or the runtime's. It may be `right`, and otherwise overlaps neither.
 */
void op_combine(const struct op *op, struct buffer left, struct buffer right, struct buffer result);
/* target = source op target, for a predefined operator and any rank's memory. */
void op_accumulate(const struct op *op, struct buffer source, struct buffer target);

/* In kernels.c. */
void kernel_apply(enum op_code code, enum number number, const void *left, const void *right, void *result,
                  size_t count);
