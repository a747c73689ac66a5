/* The call of the program that something comes from. */
#pragma once

#include "rank/rank.h"
#include "rank/symbols.h"

struct origin {
    const char *call;
    const void *site; /* its return address; null in a replay */
};

/* A replay has no code, so there it is the line that `rank` has reached. The rank may be null. */
struct place origin_place(struct origin origin, const struct rank *rank);
/* Whether they are the same function, but for the suffix of a large-count form. */
bool calls_are_alike(const char *a, const char *b);
