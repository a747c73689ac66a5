/* What the C++ library keeps once for a process, kept once for each rank: exceptions and the standard streams. */
#pragma once

#include "rank/rank.h"

extern bool cxx_is_used;

void cxx_state_switch(struct rank *from, struct rank *to);
