/* One rank's read or write. As with messages, the data moves at once, and the time is taken apart from that. */
#pragma once

#include "mpi/collective/schedule.h"
#include "mpi/file/file.h"

/* What goes to or comes from a peer in the exchange of a collective access. */
struct share {
    int peer;
    int64_t bytes;
};

struct access {
    struct file *file;
    bool is_write, is_ordered, owns_stream;
    struct buffer data;
    struct buffer stream;    /* the bytes as the file has them, in one run */
    int64_t position, bytes; /* in the view; a read is cut at the end of the file */
    struct outcome *outcome; /* for its result */
    int error;

    /* Set by transfer(). */
    int64_t start, end; /* offsets */
    struct storage_work work;
    /* For a collective access. */
    VECTOR(struct share) aggregators, clients;
};

/* Retains the type. It fails only with `error` set, and must be ended all the same. */
struct access *access_begin(struct file *file, struct buffer data, bool is_write);
/* Moves the data of accesses that have one store and one direction. */
void transfer(struct access *const *accesses, int count);

/* Each takes the time of the access that is the operands' detail, and ends it. The second transfers it too. */
collective_function access_alone, access_together;
/* Takes the time of its work, if it has any. */
void access_work(const struct access *access);
/* Hands over what was read, reports the outcome and frees the access. */
void access_end(struct schedule *plan, struct access *access);
