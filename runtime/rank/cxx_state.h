/* What the C++ library keeps once for a process, kept once for each rank: exceptions and the standard streams. */
#pragma once

#include "rank/module.h"
#include "rank/rank.h"

extern bool cxx_is_used;

void cxx_state_switch(struct rank *from, struct rank *to);
/* For a rank that may go on in another thread. */
void cxx_state_leave_thread(struct rank *rank);

/* Inline code changes a stream with no call, so ranks that run at once need their own. For each shifted module. */
void cxx_separate_streams(const struct module *module);
/* Before its constructors. */
void cxx_start_rank(struct rank *rank);
