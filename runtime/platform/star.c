/* Cluster and Vivaldi zones: every member has its own links to a centre, where there may be a backbone. */
#include "platform/cluster.h"

static struct link *spoke_of(const struct zone *zone, struct point *member, enum direction direction)
{
    struct host *host = member->kind == POINT_HOST ? CONTAINER_OF(member, struct host, point) : nullptr;
    if (host && host->cluster)
        return cluster_host_cable(host->cluster, host->index).halves[direction];
    const struct node *node = map_get(&zone->nodes, member->id);
    return node ? node->spoke.halves[direction] : nullptr;
}

/* Null links are left out, and each of the others is kept once. */
static void add_distinct(struct link *first, struct link *middle, struct link *last, struct route *route)
{
    if (first)
        route_add(route, first);
    if (middle && middle != first && (first || last))
        route_add(route, middle);
    if (last && last != first && last != middle)
        route_add(route, last);
}

void star_add_spoke(const struct zone *zone, struct point *member, enum direction direction, struct route *route)
{
    struct link *spoke = spoke_of(zone, member, direction);
    add_distinct(direction == DIRECTION_UP ? spoke : nullptr, zone->backbone,
                 direction == DIRECTION_UP ? nullptr : spoke, route);
}

void star_add_links(const struct zone *zone, struct point *from, struct point *to, struct route *route)
{
    struct link *up = spoke_of(zone, from, DIRECTION_UP);
    add_distinct(up, zone->backbone, spoke_of(zone, to, DIRECTION_DOWN), route);
}
