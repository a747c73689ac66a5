/* Computation: m computations on a host of c cores each run at speed * min(1, c / m), times its profile. */
#pragma once

#include "engine/engine.h"
#include "platform/platform.h"

/* If not, a computation takes flops / speed whatever the others do, and needs no call to cores_execute(). */
static inline bool cores_vary_in_pace(const struct host *host)
{
    return host->rank_count > host->cores || host->speed_profile;
}

void cores_execute(struct host *host, double flops, struct event *done);
