/* Computation: m computations on a host of c cores each run at speed * min(1, c / m). */
#pragma once

#include "engine/engine.h"
#include "platform/platform.h"

/* If not, a computation takes flops / speed whatever the others do, and needs no call to cores_execute(). */
static inline bool cores_are_contended(const struct host *host)
{
    return host->rank_count > host->cores;
}

void cores_execute(struct host *host, double flops, struct event *done);
