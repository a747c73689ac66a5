/*
 * Weighted max-min sharing of resources (links, cores) among flows.
 *
 * A flow of penalty p and rate x loads each resource on its path by weight * x. Its *level* is x * p. All levels rise
 * together from 0; a flow stops rising when it reaches its cap or when one of its resources is full.
 */
#pragma once

#include "engine/engine.h"

/* Weights are whole twentieths, since the only fraction is the 5% that a flow puts on its reverse route. */
enum { FULL_WEIGHT = 20 };

struct flow;
struct resource;

struct path_step {
    struct resource *resource;
    uint32_t weight;
};

/* What flows between the same two points have in common. A resource stands in it once. */
struct path {
    double penalty;
    double cap;                  /* on the rate; may be infinite if there are steps */
    double top_level, unit_load; /* set by path_finish() */
    uint32_t count;
    struct path_step *steps;
};

struct resource *resource_create(double capacity);
/* A new capacity is only for a resource with no flow on it. */
void resource_set_capacity(struct resource *resource, double capacity);
void resource_destroy(struct resource *resource);

void path_finish(struct path *path);

/* After `delay` seconds, moves `amount` along the path, then posts `done`. The path need not outlive the call. */
void flow_start(const struct path *path, double delay, double amount, struct event *done);
/* The same with no delay, for a flow that may be stopped. Null if nothing limits its rate, so that it is done. */
struct flow *flow_start_now(const struct path *path, double amount, struct event *done);
/* Removes a flow whose `done` has not been posted. Returns the amount that is left, times the penalty. */
double flow_stop(struct flow *flow);
