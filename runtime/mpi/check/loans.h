/* Buffers that the program has lent to an operation, and so must neither change, free, nor lend again for writing. */
#pragma once

#include "mpi/buffer.h"
#include "mpi/request.h"

enum loan {
    LOAN_READ = 0,
    LOAN_WRITTEN = 1,
    LOAN_WATCHED = 2, /* the program runs meanwhile, and only loans_refresh() follows a change by the operation */
};

/* For the running rank. `terms` is a sum of the above. With a null list, it only looks for an overlap. */
void loan_begin(struct use **loans, struct buffer data, int terms);
/* Looks for changes to those that are written. Any rank may be running. */
void loans_inspect_written(const struct use *loans);
bool loans_have_written(const struct use *loans);
void loans_refresh(struct use *loans);
/* `inspects` is false if nobody can tell when the operation ends. */
void loans_end(struct use **loans, bool inspects);
/* The program frees that block. */
void loans_note_free(const void *block, size_t bytes);
