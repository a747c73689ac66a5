/*
 * The critical path: the chain of computation and messages that leads to the end of the last rank.
 *
 * Each rank holds the chain that explains its own date. A rank that has waited for a message takes over the chain of
 * that message. Chains share their beginnings, and what no rank or message holds any more is freed.
 */
#pragma once

#include "observe/profile.h"

/* Before the rank's stopwatch turns, at each end of a call. `site` is that of the call. */
void critical_path_extend(const struct rank *rank, struct call_site *site);
/* The running rank starts a transfer, whose chain this returns. */
struct leg *critical_path_depart(void);
/* The transfer ends, for one or two ranks. */
void critical_path_arrive(struct leg *chain, const struct rank *first, const struct rank *second);
/* Gives each call site its share, and writes the path into the results. */
void critical_path_write(void);
