/* How much each link has carried. */
#pragma once

#include "platform/platform.h"

/* A message that left at `start` arrives. */
void links_count(struct host *from, struct host *to, int64_t bytes, double start);
/* The busiest, as the table "links" of the results. */
void links_write(double end);
