/* A <cluster>: identical hosts whose names, links and routes follow from their index, and exist only once used. */
#pragma once

#include "platform/zone.h"

enum { MOST_CLUSTER_HOSTS = 1 << 28, MOST_DIMENSIONS = 16 };

enum sharing_policy { POLICY_SHARED, POLICY_SPLITDUPLEX, POLICY_FATPIPE };
enum direction { DIRECTION_UP, DIRECTION_DOWN };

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
};

void cluster_set_radicals(struct cluster *cluster, const char *text, struct place place);
void cluster_set_topology(struct cluster *cluster, const char *name, const char *parameters, struct place place);

struct host *cluster_host(struct cluster *cluster, int64_t index);
char *cluster_host_name(const struct cluster *cluster, int64_t index);
/* -1 if no host of the cluster has this name. */
int64_t cluster_index_of(const struct cluster *cluster, const char *name, bool any_case);
/* A name that both clusters have, or null. Only names with the same prefix and suffix are compared. */
const char *cluster_common_name(const struct cluster *a, const struct cluster *b);

/* False for a host's route to itself if the cluster has no loopback. */
bool cluster_route(struct cluster *cluster, const struct point *from, const struct point *to, struct route *route);

/* For topologies. A `family`, below 32, and a number within it identify a cable or a node. */
void cluster_add_cable(struct cluster *cluster, int family, int64_t number, enum direction direction, int64_t width,
                       struct route *route);
void cluster_add_limiter(struct cluster *cluster, int family, int64_t number, struct route *route);

const struct topology *topology_named(const char *name);
