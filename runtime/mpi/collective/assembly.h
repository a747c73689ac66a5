/*
 * Moves the data of a collective in which nobody can finish before everybody has begun. The last rank to arrive does
 * all the copying and reducing, each byte once, in the order of operations that the algorithm would have used.
 */
#pragma once

#include "mpi/collective/schedule.h"

struct attendee {
    struct operands operands; /* whose arrays can be read from here */
    struct schedule *plan;
};

/* `own` is the one that runs it, whose operator and datatypes are the ones to use. */
typedef void assembly_function(const struct attendee *attendees, int count, const struct operands *own);

/* Moves the data with `move`, and takes the time of `pattern`. */
void assemble(struct schedule *plan, const struct operands *operands, assembly_function *move,
              collective_function *pattern);

/* In which order a reduction combines the ranks' vectors. Only the first two keep the order of the ranks. */
enum fold_order {
    FOLD_BUTTERFLY, /* pairs of the first ranks, down to a power of two; then neighbours, and neighbours of pairs... */
    FOLD_BINOMIAL,  /* the same without the first step */
    FOLD_HALVING,   /* like the butterfly, but the farthest ranks first */
    FOLD_RING,      /* one by one from the block's owner + 1, round to the owner */
    FOLD_PAIRWISE,  /* one by one from the owner downwards */
};

struct fold {
    const struct attendee *attendees;
    int count;
    const struct operands *own;
    enum fold_order order;
};

enum { TO_EVERYONE = -1 };

/* Reduces a block of the send buffers into the receive buffer of attendee `to`, from element `to_offset`. */
void fold_block(const struct fold *fold, int owner, int64_t first, int64_t count, int to, int64_t to_offset);
