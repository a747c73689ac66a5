/*
 * Flows whose path changes under them. At each change such a flow leaves the solver, and what is left of it starts
 * again. All the flows that a change concerns leave before any is planned, so a plan may set a resource's capacity.
 */
#pragma once

#include "model/sharing.h"

struct varying;

struct course {
    struct path path; /* it need last only until the next plan */
    bool moves;       /* if not, the path means nothing */
    double until;     /* when to plan again; may be infinite */
};

struct varying_class {
    struct course (*plan)(struct varying *varying);
    /* Tells whoever waits, and frees the flow. */
    void (*finish)(struct varying *varying);
};

struct varying {
    const struct varying_class *methods;
    struct flow *flow; /* null while it does not move */
    double amount;     /* left when it was last planned */
    double penalty;
    struct timer change;
    struct event end;
    uint32_t standstill;     /* plans in a row under which it has not moved */
    uint32_t stale_position; /* from 1, among those to be planned in this instant */
};

/* The first plan is made at the end of this instant. */
void varying_start(struct varying *varying, const struct varying_class *methods, double amount);
/* For a change that its plan did not foresee. */
void varying_plan_again(struct varying *varying);
/* For a plan that finds a rate of 0 until that date: whether to give up, since the rate seems never to rise. */
bool varying_is_stuck(const struct varying *varying, double until);
