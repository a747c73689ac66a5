/*
 * Making communicators. Ranks find their common context at a meeting; the messages are those that a real library
 * would need, and only give the time. Each function returns null for a rank that is left out.
 */
#pragma once

#include "mpi/collective/collectives.h"

/* A key that every member gets for the communicator's next collective. */
uint64_t comm_next_key(struct comm *comm);
/* How often the running rank has asked with this key. It tells apart the calls that only some members make. */
uint64_t next_count(uint64_t key);
/* The key with that count mixed in. */
uint64_t counted_key(uint64_t key);

/* Over the groups, which must contain the running rank. It sends no message. */
struct comm *comm_meet(uint64_t key, struct group *first, struct group *second, const struct comm *parent);
/* The time that the members of a new communicator take to agree on it. */
collective_function comm_agreement;
struct comm *comm_agree(struct comm *comm);

/* Without its attributes, and before its agreement. */
struct comm *comm_clone(struct comm *comm);
/* An intracommunicator of `count` members of the context, from `first` on and wrapping round. It sends no message. */
struct comm *comm_take_members(struct comm *comm, int first, int count);
/* A colour of MPI_UNDEFINED leaves the rank out. An untimed split sends its messages in no time. */
struct comm *comm_split(struct comm *comm, int colour, int key, bool is_timed);
/* The leader tells its group of a context that the group is part of. It passes on its error code too. */
struct comm *comm_announce(struct comm *local, int leader, struct context *context, int *error);
