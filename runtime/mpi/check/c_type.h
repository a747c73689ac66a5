/* What smpicc knows about a pointer that is passed as a buffer. The rewriter writes it down, and the runtime reads it.
 */
#pragma once

#include "mpi/scalars.h"

/* The letters are those of the written form. */
enum c_kind {
    C_SIGNED = 's',
    C_UNSIGNED = 'u',
    C_EITHER = 'e', /* an integer whose sign the program did not choose */
    C_FLOATING = 'f',
    C_POINTER = 'p',
    C_ANYTHING = 'a',
};

/* `count` values of `size` bytes each, with no gaps. */
struct c_run {
    int64_t offset;
    enum c_kind kind;
    int64_t size, count;
};

enum { C_RUN_LIMIT = 64 };

/* It repeats every `size` bytes, as in an array. With no runs, it may hold anything. */
struct c_type {
    int64_t size;
    int run_count;
    struct c_run *runs; /* in order; what they leave out is padding */
};

struct c_pointer {
    const char *call, *type_name;
    const char *variable; /* that it certainly points into; empty if there is none */
    bool is_to_member;    /* so what follows the first object may have other types */
    struct c_type type;
};

/* The text needs no escapes in a string literal, if the names need none. */
char *c_pointer_write(const struct c_pointer *pointer);
/* The result is one block, for free(). */
struct c_pointer *c_pointer_read(const char *text);

/* What `count` elements of a predefined datatype ask of the memory at `offset`. */
struct c_run c_run_of_scalars(int64_t offset, enum family family, enum number number, int64_t size, int64_t count);
/* If they do not fit, sets `at` to the offset of the first value that does not. */
bool c_type_holds(const struct c_type *type, struct c_run values, int64_t *at);
/* A sentence about such a value, for free(). */
char *c_pointer_explain_misfit(const struct c_pointer *pointer, const char *datatype, int64_t size, int64_t at);
