/* Routing through nested zones: the lowest zone that holds both ends decides, and the zones within it do the rest. */
#include "base/text.h"
#include "platform/cluster.h"

#include <math.h>

/* Why the latest search failed. */
static struct {
    const struct zone *zone;
    struct point *from, *to;
    const char *reason;
} failure;

static struct link *implicit_loopback(void)
{
    static struct link loopback = {.is_fat_pipe = true, .name = "__loopback__"};
    loopback.bandwidth = options.loopback_bandwidth;
    loopback.latency = options.loopback_latency;
    return &loopback;
}

static bool add_route(struct point *from, struct point *to, struct route *route);

static bool add_leg(struct point *from, struct point *to, struct route *route)
{
    return from == to || add_route(from, to, route);
}

/* Goes from `*at` to where the arc begins, and then along it. */
static bool follow_arc(const struct zone *zone, arc taken, struct point **at, struct route *route)
{
    const struct edge *edge = &zone->edges.items[taken / 2];
    bool backward = taken % 2;
    if (!add_leg(*at, edge->gateways[backward], route))
        return false;
    edge_add_links(zone, edge, backward, route);
    *at = edge->gateways[!backward];
    return true;
}

static arc bypass_between(const struct zone *zone, const struct point *from, const struct point *to)
{
    uintptr_t found = from && to ? (uintptr_t)map_get(&zone->bypasses, map_pair(from->id, to->id)) : 0;
    return found ? 2 * (arc)(found - 1) : NO_ARC;
}

/* The zone that is `steps` above the point's own, or null if that is not inside `top`. */
static const struct point *zone_above(const struct point *point, int steps, const struct zone *top)
{
    if (point->zone->depth - steps <= top->depth)
        return nullptr;
    for (; steps >= 0; steps--)
        point = &point->zone->point;
    return point;
}

/* The innermost pair of zones wins. */
static arc find_bypass(const struct zone *zone, const struct point *from, const struct point *to)
{
    arc found = bypass_between(zone, from, to);
    int levels = GREATER(from->zone->depth, to->zone->depth) - zone->depth;
    for (int outer = 0; outer < levels; outer++) {
        for (int inner = 0; inner <= outer && found == NO_ARC; inner++) {
            found = bypass_between(zone, zone_above(from, inner, zone), zone_above(to, outer, zone));
            if (found == NO_ARC)
                found = bypass_between(zone, zone_above(from, outer, zone), zone_above(to, inner, zone));
        }
    }
    return found;
}

/* Two ends of a route, and the members of `zone` that are them or hold them. */
struct crossing {
    struct zone *zone;
    struct point *from, *to, *source, *target;
};

static bool fail_crossing(const struct crossing *crossing, const char *reason)
{
    failure = (typeof(failure)){crossing->zone, crossing->source, crossing->target, reason};
    return false;
}

static bool cross_graph(const struct crossing *crossing, struct route *route)
{
    arc_list path = {};
    struct point *at = crossing->from;
    bool found =
        graph_find_path(crossing->zone, crossing->source, crossing->target, &path) || fail_crossing(crossing, "");
    while (found && path.count)
        found = follow_arc(crossing->zone, path.items[--path.count], &at, route);
    free(path.items);
    return found && add_leg(at, crossing->to, route);
}

static struct point *star_gateway(struct point *member)
{
    if (member->kind != POINT_ZONE)
        return member;
    char *name = text_format("router_%s", member->name);
    struct point *router = platform_find_point(name);
    free(name);
    bool fits = router && router->kind != POINT_ZONE && zone_contains(CONTAINER_OF(member, struct zone, point), router);
    return fits ? router : nullptr;
}

static const double *coordinates_of(const struct point *point)
{
    return map_get(&point->zone->coordinates, point->id);
}

static bool cross_star(const struct crossing *crossing, struct route *route)
{
    struct point *first = star_gateway(crossing->source), *last = star_gateway(crossing->target);
    if (!first || !last)
        return fail_crossing(crossing, ": a zone Z inside it needs a gateway named router_Z");
    if (crossing->zone->routing == ROUTING_VIVALDI) {
        const double *a = coordinates_of(first), *b = coordinates_of(last);
        if (!a || !b)
            return fail_crossing(crossing, ": Vivaldi routing needs the coordinates of both");
        route->latency += (hypot(a[0] - b[0], a[1] - b[1]) + fabs(a[2]) + fabs(b[2])) / 1000;
    }
    if (!add_leg(crossing->from, first, route))
        return false;
    star_add_links(crossing->zone, crossing->source, crossing->target, route);
    return add_leg(last, crossing->to, route);
}

static struct crossing crossing_between(struct point *from, struct point *to)
{
    struct point *source = from, *target = to;
    while (source->zone != target->zone) {
        if (source->zone->depth >= target->zone->depth)
            source = &source->zone->point;
        else
            target = &target->zone->point;
    }
    return (struct crossing){source->zone, from, to, source, target};
}

static bool add_route(struct point *from, struct point *to, struct route *route)
{
    struct crossing crossing = crossing_between(from, to);
    struct zone *zone = crossing.zone;
    if (zone->cluster && cluster_route(zone->cluster, from, to, route))
        return true;
    arc direct = zone->bypasses.count ? find_bypass(zone, from, to) : NO_ARC;
    if (direct == NO_ARC && (zone->routing == ROUTING_FULL || from == to))
        direct = zone_find_arc(zone, crossing.source, crossing.target);
    if (direct != NO_ARC)
        return follow_arc(zone, direct, &from, route) && add_leg(from, to, route);
    if (from == to) {
        route_add(route, implicit_loopback());
        return true;
    }
    if (zone->routing == ROUTING_FULL || zone->routing == ROUTING_NONE)
        return fail_crossing(&crossing, zone->routing == ROUTING_NONE ? ": its routing is None" : "");
    return zone_is_star(zone) ? cross_star(&crossing, route) : cross_graph(&crossing, route);
}

bool platform_try_route(struct host *from, struct host *to, struct route *route)
{
    route->links.count = 0;
    route->latency = 0;
    if (!add_route(&from->point, &to->point, route))
        return false;
    if (route->links.count || route->latency > 0)
        return true;
    struct crossing crossing = crossing_between(&from->point, &to->point);
    return fail_crossing(&crossing, ": neither a link nor a distance lies between them");
}

void platform_route(struct host *from, struct host *to, struct route *route)
{
    if (!platform_try_route(from, to, route))
        fatal_at(failure.zone->place, "zone '%s' has no route from '%s' to '%s'%s", failure.zone->point.name,
                 point_name(failure.from), point_name(failure.to), failure.reason);
}
