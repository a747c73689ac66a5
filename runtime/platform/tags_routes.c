/* The tags that join hosts, routers and zones. */
#include "platform/tags.h"

static struct point *read_point(const struct element *element, const char *attribute)
{
    const char *name = element_text(element, attribute, nullptr);
    struct point *point = platform_find_point(name);
    if (!point)
        fatal_at(element->place, "%s names '%s', which is no host, router or zone declared above", attribute, name);
    return point;
}

static struct cable read_cable(const struct element *element, const char *attribute)
{
    const char *name = element_text(element, attribute, nullptr);
    struct cable cable = platform_find_cable(name);
    if (!cable.halves[0])
        fatal_at(element->place, "no link '%s' is declared above", name);
    return cable;
}

static void require_member(const struct element *element, struct point *point)
{
    const struct zone *zone = element->parent->object;
    if (point->zone != zone)
        fatal_at(element->place, "'%s' is not a direct member of zone '%s'", point_name(point), zone->point.name);
}

/* Where the links of a route begin or end. */
static struct point *read_gateway(const struct element *element, const char *attribute, struct point *end)
{
    if (end->kind != POINT_ZONE)
        return end;
    if (element_is(element, "route") || element_is(element, "bypassRoute"))
        fatal_at(element->place, "'%s' is a zone, so this needs a <%s>", end->name,
                 element_is(element, "route") ? "zoneRoute" : "bypassZoneRoute");
    struct point *gateway = read_point(element, attribute);
    if (gateway->kind == POINT_ZONE || !zone_contains(CONTAINER_OF(end, struct zone, point), gateway))
        fatal_at(element->place, "the gateway '%s' is no host or router inside '%s'", point_name(gateway), end->name);
    return gateway;
}

static struct edge read_edge(const struct element *element)
{
    struct point *from = read_point(element, "src"), *to = read_point(element, "dst");
    struct point *first = read_gateway(element, "gw_src", from), *last = read_gateway(element, "gw_dst", to);
    return (struct edge){.ends = {from, to}, .gateways = {first, last}};
}

void open_route(struct element *element)
{
    static const char *const answers[] = {"YES", "NO", nullptr};
    struct zone *zone = element->object = element->parent->object;
    struct edge edge = read_edge(element);
    require_member(element, edge.ends[0]);
    require_member(element, edge.ends[1]);
    if (edge.ends[0] != edge.ends[1] && (zone_is_star(zone) || zone->routing == ROUTING_NONE))
        fatal_at(element->place, "zone '%s' takes no routes, since its routing is %s", zone->point.name,
                 routing_names[zone->routing]);
    edge.is_symmetrical = element_choice(element, "symmetrical", answers, "YES") == 0;
    if (!zone_add_edge(zone, edge))
        fatal_at(element->place,
                 "the route from '%s' to '%s' is declared twice (a route goes both ways unless symmetrical=\"NO\")",
                 point_name(edge.ends[0]), point_name(edge.ends[1]));
}

void open_bypass(struct element *element)
{
    struct zone *zone = element->object = element->parent->object;
    struct edge edge = read_edge(element);
    for (size_t i = 0; i < COUNT_OF(edge.ends); i++) {
        if (edge.ends[i]->kind != POINT_ZONE)
            require_member(element, edge.ends[i]);
        if (!zone_contains(zone, edge.ends[i]))
            fatal_at(element->place, "'%s' is not inside zone '%s'", edge.ends[i]->name, zone->point.name);
    }
    edge.is_bypass = true;
    if (!zone_add_edge(zone, edge))
        fatal_at(element->place, "the bypass from '%s' to '%s' is declared twice", point_name(edge.ends[0]),
                 point_name(edge.ends[1]));
}

void open_route_link(struct element *element)
{
    static const char *const directions[] = {"NONE", "UP", "DOWN", nullptr};
    struct cable cable = read_cable(element, "id");
    int direction = element_choice(element, "direction", directions, "NONE") - 1;
    if (direction < 0 && cable.halves[0] != cable.halves[1])
        fatal_at(element->place, "the link '%s' is SPLITDUPLEX, so it needs direction=\"UP\" or \"DOWN\"",
                 element_text(element, "id", nullptr));
    bool down = direction == DIRECTION_DOWN;
    zone_add_cable(element->parent->object, (struct cable){{cable.halves[down], cable.halves[!down]}});
}

void close_route(struct element *element)
{
    const struct zone *zone = element->object;
    const struct edge *edge = &zone->edges.items[zone->edges.count - 1];
    if (!edge->cable_count)
        fatal_at(element->place, "the route from '%s' to '%s' has no link", point_name(edge->ends[0]),
                 point_name(edge->ends[1]));
}

struct zone *star_around(const struct element *element)
{
    struct zone *zone = element->parent->object;
    if (!zone_is_star(zone))
        fatal_at(element->place, "<%s> belongs in a zone whose routing is Cluster or Vivaldi", element_name(element));
    return zone;
}

void open_host_link(struct element *element)
{
    struct zone *zone = star_around(element);
    struct point *member = read_point(element, "id");
    require_member(element, member);
    struct cable *spoke = &zone_node(zone, member)->spoke;
    if (spoke->halves[0] || (member->kind == POINT_HOST && CONTAINER_OF(member, struct host, point)->cluster))
        fatal_at(element->place, "'%s' has its links already", point_name(member));
    spoke->halves[DIRECTION_UP] = read_cable(element, "up").halves[DIRECTION_UP];
    spoke->halves[DIRECTION_DOWN] = read_cable(element, "down").halves[DIRECTION_DOWN];
}
