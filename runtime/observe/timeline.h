/* Streams what the ranks do to the supervisor, in constant memory. See moment.h. */
#pragma once

#include "mpi/traffic.h"
#include "observe/profile.h"

/* Returns whether a timeline is wanted. Only then are the rest called. */
bool timeline_start(void);
void timeline_enter(const struct rank *rank, const struct call_site *site);
void timeline_leave(const struct rank *rank);
void timeline_exit(const struct rank *rank);
/* Returns the message's ticket, which is never 0. */
uint32_t timeline_send(const struct passenger *passenger, int tag);
/* Messages that are not the program's own are shown only on request. */
void timeline_deliver(uint32_t ticket, bool is_programs);

/* Where a message's moments lie. There are none unless the use of links is shown. */
struct loads {
    uint32_t first;
    int count;
};

struct loads timeline_load_links(const struct passenger *passenger);
void timeline_unload_links(struct loads loads);

void timeline_finish(double end);
