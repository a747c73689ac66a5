/* Sets of buffers, searched for one that shares a byte with another. */
#pragma once

#include "base/intervals.h"
#include "mpi/buffer.h"
#include "mpi/origin.h"

/* A buffer that an operation has not finished with. */
struct use {
    struct interval span;
    struct interval **set;
    struct use *next; /* of those that end together */
    struct buffer data;
    struct origin origin;
    const struct rank *user;
    uint64_t mark; /* a digest of its contents, or its epoch */
    bool is_written, is_watched, is_whole;
};

/* False for one that is empty or folded, which can come to no harm. */
bool buffer_is_real(struct buffer data);
/* By the running rank's present call. */
struct use *use_begin(struct interval **set, struct use **list, struct buffer data);
/* Ends the first of the list. */
void use_end(struct use **list);
/* One that overlaps `data`, and has that mark unless `mark` is null. Among interleaved buffers it gives up early. */
const struct use *uses_find(struct interval *set, struct buffer data, const uint64_t *mark);

/* Visits the runs of contiguous bytes in order, while `visit` returns true. */
void buffer_each_run(struct buffer data, bool (*visit)(const char *start, int64_t bytes, void *context), void *context);
