/* Parallel regions, whose CPU time is spread over the cores that the rank has. */
#pragma once

#include "rank/rank.h"

/* For a rank that is in a region: the simulated length of what its threads have computed since the last call. */
int64_t region_take_nanoseconds(struct region *region);
/* The region's first thread is back from serving other ranks. */
void region_resume(struct region *region);
