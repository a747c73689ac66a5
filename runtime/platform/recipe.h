/* A machine in one word, such as fattree:nodes=1024,cores=64,bw=200Gbps,lat=1us. */
#pragma once

#include "platform/cluster.h"

struct recipe {
    const struct recipe_kind *kind; /* null for a flat cluster that has no text */
    int64_t nodes, cores, radix, taper;
    double speed, bandwidth, latency;
    char *dimensions;
};

/* Null unless the text starts with the name of one. */
const struct recipe_kind *recipe_kind(const char *text);
/* The text is `place.file`. What it does not set keeps its value. */
void recipe_read(struct recipe *recipe, struct place place);
/* Gives the cluster its hosts and its topology. */
void recipe_shape(struct recipe *recipe, struct cluster *cluster, struct place place);
