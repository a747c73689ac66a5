/* A <cluster>: identical hosts whose names, links and routes follow from their index, and exist only once used. */
#pragma once

#include "platform/zone.h"

enum { MOST_CLUSTER_HOSTS = 1 << 28, MOST_DIMENSIONS = 16, MOST_RADICAL_DIGITS = 18 };

enum sharing_policy { POLICY_SHARED, POLICY_SPLITDUPLEX, POLICY_FATPIPE };
enum link_role { ROLE_UP = DIRECTION_UP, ROLE_DOWN = DIRECTION_DOWN, ROLE_LIMITER, ROLE_LOOPBACK };

/* A `family`, below 32, and a number within it identify a cable or a node. */
struct link_key {
    uint64_t role : 2, family : 5, number : 57;
};

struct cluster_link {
    struct link link;
    struct cluster *cluster;
    struct link_key key;
};

/* Host numbers first to last, of which the first has the given index. */
struct radical {
    int64_t first, last, index;
};

struct cluster;

struct topology {
    const char *name;
    /* Reads topo_parameters into `shape` and returns the number of hosts. */
    int64_t (*configure)(struct cluster *cluster, char *parameters, struct place place);
    /* Between two different hosts, given by index. */
    void (*route)(struct cluster *cluster, int64_t from, int64_t to, struct route *route);
    char *(*name_link)(const struct cluster *cluster, const char *id, struct link_key key, const char *ending);
};

struct cluster {
    const char *prefix, *suffix;
    VECTOR(struct radical) radicals;
    struct radical *sorted_radicals;
    int64_t host_count;
    struct host model; /* what every host starts as */

    const struct topology *topology; /* null for a flat cluster */
    struct {
        int count;
        int64_t sizes[MOST_DIMENSIONS], parents[MOST_DIMENSIONS], widths[MOST_DIMENSIONS];
    } shape;

    struct link link; /* what every cable starts as */
    enum sharing_policy policy;
    struct link backbone, limiter, loopback; /* each exists if it has a bandwidth */

    struct map hosts, links;
    VECTOR(const char *) link_names; /* those made so far */
    struct place place;
    bool is_cabinet;
};

void cluster_set_radicals(struct cluster *cluster, const char *text, struct place place);
void cluster_set_topology(struct cluster *cluster, const char *name, const char *parameters, struct place place);

struct host *cluster_host(struct cluster *cluster, int64_t index);
/* The number in its name. */
int64_t cluster_host_number(const struct cluster *cluster, int64_t index);
char *cluster_host_name(const struct cluster *cluster, int64_t index);
/* -1 if no host of the cluster has this name. */
int64_t cluster_index_of(const struct cluster *cluster, const char *name, bool any_case);

/* For a flat cluster or a cabinet. Null if the host has no such link. */
struct link *cluster_host_link(struct cluster *cluster, int64_t index, enum link_role role);
struct cable cluster_host_cable(struct cluster *cluster, int64_t index);
/* The same by name, in any cluster or cabinet. */
struct cable cluster_find_cable(const char *name);

/* The hosts of any number of clusters, by name. All zeroes is empty. */
struct cluster_index {
    struct map prefixes, families;
};

/* Ends the run if a cluster with the same prefix and suffix has one of its numbers. */
void cluster_index_add(struct cluster_index *index, struct cluster *cluster);
struct host *cluster_index_find(const struct cluster_index *index, const char *name, bool any_case);

/* False for a host's route to itself if the cluster has no loopback. */
bool cluster_route(struct cluster *cluster, const struct point *from, const struct point *to, struct route *route);

/* For topologies. */
void cluster_add_cable(struct cluster *cluster, int family, int64_t number, enum direction direction, int64_t width,
                       struct route *route);
void cluster_add_limiter(struct cluster *cluster, int family, int64_t number, struct route *route);

const struct topology *topology_named(const char *name);
