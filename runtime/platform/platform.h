/* The simulated machine: hosts, links and the routes between them. */
#pragma once

#include "base/options.h"

/* Each may be null. */
struct link_profiles {
    struct profile *bandwidth, *latency, *state;
};

struct link {
    double bandwidth, latency;
    const char *name; /* null for a cluster's link until link_name() is asked */
    bool is_fat_pipe;
    /* For the network model. */
    uint32_t step;
    struct resource *resource;
    struct link_profiles *profiles; /* null if it never changes */
};

enum point_kind { POINT_HOST, POINT_ROUTER, POINT_ZONE };

/* A member of a zone, which a route can start or end at. */
struct point {
    struct zone *zone;
    char *name; /* null for a cluster's host until host_name() is asked */
    uint32_t id;
    enum point_kind kind;
};

struct host {
    struct point point;
    double speed; /* of one core, in flop/s */
    int cores, rank_count;
    struct cluster *cluster;       /* or cabinet; null for a host declared by itself */
    int64_t index;                 /* within its cluster */
    struct size_table *overheads;  /* its own smpi/os, ois and or, or null; an empty one follows the option */
    struct resource *processor;    /* for the model of cores */
    struct mount *mounts;          /* the latest first */
    struct resource *storage_link; /* for the model of storage */
    struct profile *speed_profile, *state_profile;
};

struct route {
    VECTOR(struct link *) links;
    double latency;
};

/* Replaces the platform. Ends the run if the file is bad. */
void platform_load(const char *path);

int64_t platform_host_count(void);
/* Hosts are numbered in the order declared. */
struct host *platform_host(int64_t number);
/* Null if there is none. Letter case matters only where it tells two hosts apart. */
struct host *platform_find_host(const char *name);
const char *host_name(struct host *host);
const char *link_name(const struct link *link);

/* Replaces the links of `route`. Ends the run if the platform has no such route. */
void platform_route(struct host *from, struct host *to, struct route *route);
/* The same, but false if there is no such route. */
bool platform_try_route(struct host *from, struct host *to, struct route *route);
