/*
 * Holds each collective call against what the other members called at the same point. The first to arrive opens a
 * *roll* and the others compare themselves with it, which takes no message and no search.
 */
#pragma once

#include "mpi/comm.h"

/* Sums over pairs of members. What one sends is added and what the other expects is taken away, so all must be 0. */
struct balance {
    uint64_t bytes, by_sender, by_receiver, mixed_bytes, mixed_types;
    bool has_raw_types;
};

/* What a member says of its call. */
struct answer {
    int root, op;           /* a member's number and an `enum op_code`; -1 where it has none */
    struct buffer units[2]; /* each that has a type must be like all others */
    struct balance balance;
    bool may_differ_in_size; /* the program handles errors itself, and will get MPI_ERR_TRUNCATE */
};

void balance_add(struct balance *balance, int sender, int receiver, struct buffer data, bool is_sent);

/* For the running rank. Ends the run if the call does not match, except in a replay: traces need not agree. The answer
 * may be null. */
void roll_attend(struct comm *comm, struct origin origin, const struct answer *answer);
/* Attends with the name of the present call alone, unless that call has attended already. */
void roll_attend_once(struct comm *comm);
/* Keeps the request pending until every member has reached the communicator's latest collective. */
void roll_await(const struct comm *comm, struct request *request);

/* The oldest collective that this member has reached and another has not: returns that one, or else null. */
struct rank *roll_find_absent(const struct comm *comm);
/* Ends the run if some members made a collective call that others never did. */
void rolls_check_complete(const struct context *context);
void rolls_destroy(struct context *context);
