/* The platform file. */
#pragma once

#include "smpicalibrate/model.h"

struct cluster {
    int nodes, cores;
    double speed;
    struct model models[PLACEMENTS];
    bool is_measured[PLACEMENTS];
    double test, iprobe, wtime; /* NAN leaves the simulator's default */
};

char *cluster_to_xml(const struct cluster *cluster);
