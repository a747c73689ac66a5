/* Parallel regions, whose CPU time is spread over the cores that the rank has. */
#pragma once

#include "rank/rank.h"

/* For a rank that is in a region: what each of its cores has computed since the last call, as work clocks tick. */
double region_take_ticks(struct region *region);
/* The region's first thread is back from serving other ranks. */
void region_resume(struct region *region);
