/* Routing through nested zones. */
#include "platform/cluster.h"

struct zone *zone_create(struct zone *parent, const char *name, struct place place)
{
    if (parent->depth == DEEPEST_ZONE)
        fatal_at(place, "zones are nested more than %d deep", DEEPEST_ZONE);
    struct zone *zone = NEW(struct zone);
    zone->depth = parent->depth + 1;
    zone->place = place;
    platform_add_point(&zone->point, POINT_ZONE, parent, name, place);
    return zone;
}

bool zone_contains(const struct zone *zone, const struct point *point)
{
    const struct zone *around = point->zone;
    while (around && around != zone)
        around = around->point.zone;
    return around != NULL;
}

bool zone_add_route(struct zone *zone, const struct point *from, const struct point *to, struct declared_route *route)
{
    uint64_t pair = map_pair(from->id, to->id);
    if (map_get(&zone->routes, pair))
        return false;
    map_put(&zone->routes, pair, route);
    return true;
}

static struct link *implicit_loopback(void)
{
    static struct link loopback = {.is_fat_pipe = true};
    loopback.bandwidth = options.loopback_bandwidth;
    loopback.latency = options.loopback_latency;
    return &loopback;
}

static void add_route(struct point *from, struct point *to, struct route *route)
{
    /* The members of the lowest common zone that hold the two ends. */
    struct point *source = from, *target = to;
    while (source->zone != target->zone) {
        if (source->zone->depth >= target->zone->depth)
            source = &source->zone->point;
        else
            target = &target->zone->point;
    }
    struct zone *zone = source->zone;
    if (zone->cluster && cluster_route(zone->cluster, from, to, route))
        return;
    const struct declared_route *declared = map_get(&zone->routes, map_pair(source->id, target->id));
    if (!declared && from == to) {
        route_add(route, implicit_loopback());
        return;
    }
    if (!declared)
        fatal_at(zone->place, "zone '%s' has no route from '%s' to '%s'", zone->point.name, point_name(source),
                 point_name(target));
    if (from != declared->from_gateway)
        add_route(from, declared->from_gateway, route);
    VECTOR_EACH (link, &declared->route.links)
        route_add(route, *link);
    if (to != declared->to_gateway)
        add_route(declared->to_gateway, to, route);
}

void platform_route(struct host *from, struct host *to, struct route *route)
{
    route->links.count = 0;
    add_route(&from->point, &to->point, route);
}
