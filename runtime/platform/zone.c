/* What a zone holds. */
#include "platform/zone.h"

const char *const routing_names[] = {"Full",    "Floyd",   "Dijkstra", "DijkstraCache",
                                     "Cluster", "Vivaldi", "None",     nullptr};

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
    return around != nullptr;
}

struct node *zone_node(struct zone *zone, struct point *member)
{
    struct node *node = map_get(&zone->nodes, member->id);
    if (!node) {
        node = NEW(struct node);
        node->point = member;
        node->order = (uint32_t)zone->nodes.count;
        map_put(&zone->nodes, member->id, node);
    }
    return node;
}

/*
 * The two arcs between a pair of members share an entry, at the member with the lower id. Each takes half of the
 * value, which holds 1 + the arc, so that 0 is none. A small map for each member stays in the cache while a file lists
 * that member's routes.
 */
static int half_of(const struct point *from, const struct point *to)
{
    return from->id > to->id ? 32 : 0;
}

arc zone_find_arc(const struct zone *zone, const struct point *from, const struct point *to)
{
    const struct node *node = map_get(&zone->nodes, LESSER(from->id, to->id));
    uint64_t both = node ? (uintptr_t)map_get(&node->edges, GREATER(from->id, to->id)) : 0;
    return (arc)(both >> half_of(from, to)) - 1;
}

static bool index_route(struct zone *zone, const struct edge *edge, uint64_t forward)
{
    struct point *from = edge->ends[0], *to = edge->ends[1];
    struct node *first = zone_node(zone, from), *second = zone_node(zone, to);
    struct map *edges = from->id < to->id ? &first->edges : &second->edges;
    uint64_t key = GREATER(from->id, to->id), both = (uintptr_t)map_get(edges, key);
    if (edge->is_symmetrical ? both : (arc)(both >> half_of(from, to)))
        return false;
    both |= (forward + 1) << half_of(from, to);
    if (edge->is_symmetrical)
        both |= (forward + 2) << half_of(edge->ends[1], edge->ends[0]);
    map_put(edges, key, (void *)(uintptr_t)both);
    return true;
}

static bool index_bypass(struct zone *zone, const struct edge *edge, size_t index)
{
    uint64_t pair = map_pair(edge->ends[0]->id, edge->ends[1]->id);
    if (map_get(&zone->bypasses, pair))
        return false;
    map_put(&zone->bypasses, pair, (void *)(index + 1));
    return true;
}

bool zone_add_edge(struct zone *zone, struct edge edge)
{
    size_t index = zone->edges.count;
    edge.first_cable = (uint32_t)zone->cables.count;
    edge.is_symmetrical &= edge.ends[0] != edge.ends[1];
    if (!(edge.is_bypass ? index_bypass(zone, &edge, index) : index_route(zone, &edge, 2 * index)))
        return false;
    VECTOR_PUSH(&zone->edges, edge);
    return true;
}

void zone_add_cable(struct zone *zone, struct cable cable)
{
    if (zone->cables.count == INT32_MAX)
        fatal_at(zone->place, "the routes of a zone may list at most %d links in all", INT32_MAX);
    VECTOR_PUSH(&zone->cables, cable);
    zone->edges.items[zone->edges.count - 1].cable_count++;
}

void edge_add_links(const struct zone *zone, const struct edge *edge, bool backward, struct route *route)
{
    const struct cable *cables = zone->cables.items + edge->first_cable;
    for (uint32_t i = 0; i < edge->cable_count; i++)
        route_add(route, cables[backward ? edge->cable_count - 1 - i : i].halves[backward]);
}
