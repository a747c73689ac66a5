/* Sorts the runs that passed into series, and gives each number of ranks its medians and ratios. */
#pragma once

#include "base/memory.h"
#include "smpireport/sample.h"

struct point {
    double ranks, runs, least_seconds, most_seconds;
    double seconds[MEASURE_COUNT], speed_up, efficiency; /* NAN where unknown */
};

struct series {
    char *command, *name;
    const char *platform;
    bool is_command_varied;
    VECTOR(struct point) points; /* the fewest ranks first */
};

typedef VECTOR(struct series) series_list;

series_list series_gather(const struct sample *samples, size_t count, bool is_weak);
