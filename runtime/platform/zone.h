/* How a platform is put together. For the platform layer only. */
#pragma once

#include "base/map.h"
#include "platform/platform.h"

enum { DEEPEST_ZONE = 256 };

/* A route between two members of a zone. Between sub-zones it runs from gateway to gateway. */
struct declared_route {
    struct point *from_gateway, *to_gateway;
    struct route route;
};

struct zone {
    struct point point;
    int depth;
    struct place place;
    struct map routes;       /* by the pair of point ids */
    struct cluster *cluster; /* computes the routes instead, if there is one */
};

/* Names to things, with lookup in any letter case. All zeroes is empty. */
struct names {
    void *tree;
};

/* False if the name is taken. The name must outlive the table. */
bool names_add(struct names *names, const char *name, void *value);
void *names_find(const struct names *names, const char *name, bool any_case);

/* Starts an empty platform and returns its outermost zone. */
struct zone *platform_begin(const char *path);
/* A name that is taken ends the run. */
void platform_add_point(struct point *point, enum point_kind kind, struct zone *zone, const char *name,
                        struct place place);
void platform_add_host(struct host *host, struct zone *zone, const char *name, struct place place);
/* The zone becomes the cluster, whose hosts come into being when they are first asked for. */
void platform_add_cluster(struct zone *zone, struct cluster *cluster, struct place place);
struct point *platform_find_point(const char *name);
uint32_t platform_new_id(void);
const char *point_name(struct point *point);

struct zone *zone_create(struct zone *parent, const char *name, struct place place);
bool zone_contains(const struct zone *zone, const struct point *point);
/* False if the pair has a route already. */
bool zone_add_route(struct zone *zone, const struct point *from, const struct point *to, struct declared_route *route);

static inline void route_add(struct route *route, struct link *link)
{
    VECTOR_PUSH(&route->links, link);
}
