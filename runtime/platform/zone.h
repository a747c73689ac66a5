/* How a platform is put together. For the platform layer only. */
#pragma once

#include "base/map.h"
#include "platform/platform.h"

enum { DEEPEST_ZONE = 256 };

enum routing {
    ROUTING_FULL,
    ROUTING_FLOYD,
    ROUTING_DIJKSTRA,
    ROUTING_DIJKSTRA_CACHE,
    ROUTING_CLUSTER,
    ROUTING_VIVALDI,
    ROUTING_NONE
};
/* In the same order, and then null. */
extern const char *const routing_names[];

enum direction { DIRECTION_UP, DIRECTION_DOWN };

/* A link as a file names it: what is crossed in each direction. Only a split one has two different halves. */
struct cable {
    struct link *halves[2];
};

/* A declared route or bypass. Between sub-zones it runs from gateway to gateway. */
struct edge {
    struct point *ends[2], *gateways[2];
    uint32_t first_cable, cable_count; /* among the zone's; a symmetrical edge comes back over the DOWN halves */
    bool is_symmetrical, is_bypass;
};

/* An edge in one direction: twice its index, plus 1 if it is taken backward. */
typedef uint32_t arc;
#define NO_ARC UINT32_MAX

/* What a zone knows of a member that a route or a link was declared for. */
struct node {
    struct point *point;
    uint32_t order;     /* of first mention */
    struct map edges;   /* by the id of the other end, if that is no lower; see zone_find_arc() */
    struct cable spoke; /* in a star */
};

struct zone {
    struct point point;
    int depth;
    struct place place;
    enum routing routing;
    struct cluster *cluster; /* computes the routes instead, if there is one */

    VECTOR(struct point *) members;
    VECTOR(struct cluster *) cabinets;
    VECTOR(struct link *) links;
    VECTOR(struct edge) edges;
    VECTOR(struct cable) cables;
    struct map nodes;       /* by point id */
    struct map bypasses;    /* by the pair of point ids: 1 + the index of the edge */
    struct map coordinates; /* by point id: x, y and height, in milliseconds */
    struct link *backbone;
    struct graph *graph; /* once a shortest path is asked for */
};

/* Names to things, with lookup in any letter case. All zeroes is empty. */
struct names {
    struct map by_hash;
};

/* False if the name is taken. The name must outlive the table. */
bool names_add(struct names *names, const char *name, void *value);
void *names_find(const struct names *names, const char *name, bool any_case);
void names_clear(struct names *names);

/* Hashes a name letter by letter, starting from 0, whatever their case. */
static inline uint64_t name_hash_step(uint64_t hash, char letter)
{
    return (hash + (unsigned char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter)) * 0x100000001b3U;
}

uint64_t name_hash(const char *name);

/* Starts an empty platform and returns its outermost zone. */
struct zone *platform_begin(const char *path);
/* Makes the checks that need the whole platform. */
void platform_end(void);
struct zone *platform_root(void);
/* A name that is taken ends the run. */
void platform_add_point(struct point *point, enum point_kind kind, struct zone *zone, const char *name,
                        struct place place);
void platform_add_host(struct host *host, struct zone *zone, const char *name, struct place place);
/* The zone becomes the cluster, whose hosts come into being when they are first asked for. */
void platform_add_cluster(struct zone *zone, struct cluster *cluster, struct place place);
/* Likewise, but the hosts join the other members of a star. */
void platform_add_cabinet(struct zone *zone, struct cluster *cabinet, struct place place);
struct point *platform_find_point(const char *name);
/* False if the name is taken. It must outlive the platform. */
bool platform_add_cable(const char *name, struct cable cable);
/* Finds the links of flat clusters and cabinets too. Both halves are null if there is none. */
struct cable platform_find_cable(const char *name);
uint32_t platform_new_id(void);
const char *point_name(struct point *point);

struct zone *zone_create(struct zone *parent, const char *name, struct place place);
bool zone_contains(const struct zone *zone, const struct point *point);
/* Makes the node if there is none yet. */
struct node *zone_node(struct zone *zone, struct point *member);
/* False if the pair has a route already. The cables added next are its own. */
bool zone_add_edge(struct zone *zone, struct edge edge);
void zone_add_cable(struct zone *zone, struct cable cable);
arc zone_find_arc(const struct zone *zone, const struct point *from, const struct point *to);
void edge_add_links(const struct zone *zone, const struct edge *edge, bool backward, struct route *route);

static inline bool zone_is_star(const struct zone *zone)
{
    return !zone->cluster && (zone->routing == ROUTING_CLUSTER || zone->routing == ROUTING_VIVALDI);
}

/* Adds the links from a member to the centre, or back. */
void star_add_spoke(const struct zone *zone, struct point *member, enum direction direction, struct route *route);
/* Between two members of a Cluster or Vivaldi zone. */
void star_add_links(const struct zone *zone, struct point *from, struct point *to, struct route *route);

typedef VECTOR(arc) arc_list;
/* The shortest path between two different members, last arc first. False if there is none. */
bool graph_find_path(struct zone *zone, const struct point *from, const struct point *to, arc_list *path);

static inline void route_add(struct route *route, struct link *link)
{
    VECTOR_PUSH(&route->links, link);
}
