/* The cost of a message on one kind of route, in the terms of docs/timing.md. */
#pragma once

#include "smpicalibrate/timings.h"

struct model {
    double eager_below, detached_below;
    GArray *send, *isend, *receive; /* curves of the payload's size */
    GArray *copy;                   /* likewise, of a rank's own block; null if it was not measured */
    GArray *flow;                   /* a curve of the size with the envelope */
    double latency, bandwidth;      /* of the route; the factors make up the difference from `flow` */
};

/* `sizes` is an array of struct timing. `waits_from` is NAN if it must be found from them. */
struct model model_fit(const GArray *sizes, double waits_from);
/* For a route that was not measured. */
struct model model_guess(double latency, double bandwidth);
double model_round_trip(const struct model *model, double bytes);
void model_clear(struct model *model);
