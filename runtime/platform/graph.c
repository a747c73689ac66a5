/*
 * Floyd and Dijkstra zones: the path with the fewest links. Both search from one source when it is first used, and
 * differ only in which of two equally short paths they keep.
 *
 * Floyd-Warshall tries intermediates in the order declared and replaces a path only by a shorter one. So it ends with
 * the shortest path whose latest-declared intermediate is earliest, and the same holds on each side of that node. Of
 * two paths it therefore keeps the one that lacks the latest of the nodes that they do not share, which a search from
 * one source can tell by walking both back to where they part.
 *
 * A leaf, which has one neighbour, lies on no path between others. Searches leave leaves out, so that their cost
 * depends on the number of switches and not of hosts.
 */
#include "base/heap.h"
#include "platform/zone.h"

/* The trees that a zone keeps hold at most this many arcs in all. */
enum { MOST_KEPT_ARCS = 1 << 25 };

struct step {
    uint32_t to, length;
    arc taken;
};

struct vertex {
    const struct point *point;
    struct vertex *neighbour; /* any one */
    bool has_others;
    uint32_t number; /* among the inner ones, in the order of first mention */
    VECTOR(struct step) steps;
    arc *tree; /* for each inner vertex, the last arc of the path from here; null until searched */
};

/* An inner vertex during a search. */
struct visit {
    struct heap_node waiting;
    uint32_t previous, id;
    uint64_t distance;
};

struct graph {
    struct vertex *vertices; /* by the order of their nodes */
    VECTOR(struct vertex *) inner;
    struct visit *visits;
    struct heap frontier;
    size_t kept_arcs;
};

static struct vertex *vertex_of(const struct zone *zone, const struct point *point)
{
    const struct node *node = map_get(&zone->nodes, point->id);
    return node ? &zone->graph->vertices[node->order] : nullptr;
}

static bool is_leaf(const struct vertex *vertex)
{
    return !vertex->has_others && vertex->neighbour && vertex->neighbour->has_others;
}

static bool joins_two(const struct edge *edge)
{
    return !edge->is_bypass && edge->ends[0] != edge->ends[1];
}

static void meet(struct vertex *vertex, const struct point *point, struct vertex *neighbour)
{
    vertex->point = point;
    vertex->has_others |= vertex->neighbour && vertex->neighbour != neighbour;
    vertex->neighbour = neighbour;
}

static void add_steps(const struct zone *zone, const struct edge *edge)
{
    struct vertex *from = vertex_of(zone, edge->ends[0]), *to = vertex_of(zone, edge->ends[1]);
    arc forward = 2 * (arc)(edge - zone->edges.items);
    if (is_leaf(from) || is_leaf(to))
        return;
    VECTOR_PUSH(&from->steps, (struct step){to->number, edge->cable_count, forward});
    if (edge->is_symmetrical)
        VECTOR_PUSH(&to->steps, (struct step){from->number, edge->cable_count, forward + 1});
}

static void build_graph(struct zone *zone)
{
    struct graph *graph = zone->graph = NEW(struct graph);
    graph->vertices = NEW_ARRAY(struct vertex, zone->nodes.count + 1);
    VECTOR_EACH (edge, &zone->edges) {
        if (!joins_two(edge))
            continue;
        struct vertex *from = vertex_of(zone, edge->ends[0]), *to = vertex_of(zone, edge->ends[1]);
        meet(from, edge->ends[0], to);
        meet(to, edge->ends[1], from);
    }
    for (struct vertex *vertex = graph->vertices; vertex < graph->vertices + zone->nodes.count; vertex++) {
        if (!vertex->neighbour || is_leaf(vertex))
            continue;
        vertex->number = (uint32_t)graph->inner.count;
        VECTOR_PUSH(&graph->inner, vertex);
    }
    VECTOR_EACH (edge, &zone->edges)
        if (joins_two(edge))
            add_steps(zone, edge);
    graph->visits = NEW_ARRAY(struct visit, graph->inner.count + 1);
}

/* Whether Floyd-Warshall prefers the path that ends at `a` to the one that ends at `b`. Ids rise as declared. */
static bool floyd_prefers(const struct visit *visits, uint32_t a, uint32_t b)
{
    uint32_t latest_of_a = 0, latest_of_b = 0;
    while (a != b) {
        if (visits[a].distance >= visits[b].distance) {
            latest_of_a = GREATER(latest_of_a, visits[a].id);
            a = visits[a].previous;
        } else {
            latest_of_b = GREATER(latest_of_b, visits[b].id);
            b = visits[b].previous;
        }
    }
    return latest_of_a < latest_of_b;
}

static void settle(const struct zone *zone, uint32_t from, arc *tree)
{
    struct graph *graph = zone->graph;
    VECTOR_EACH (step, &graph->inner.items[from]->steps) {
        struct visit *next = &graph->visits[step->to];
        uint64_t distance = graph->visits[from].distance + step->length;
        if (distance < next->distance)
            heap_set(&graph->frontier, &next->waiting, (double)(distance * graph->inner.count + step->to));
        else if (distance > next->distance || zone->routing != ROUTING_FLOYD ||
                 !floyd_prefers(graph->visits, from, next->previous))
            continue;
        next->distance = distance;
        next->previous = from;
        tree[step->to] = step->taken;
    }
}

static void forget_trees(struct graph *graph)
{
    VECTOR_EACH (vertex, &graph->inner) {
        free((*vertex)->tree);
        (*vertex)->tree = nullptr;
    }
    graph->kept_arcs = 0;
}

static void search_from(const struct zone *zone, struct vertex *source)
{
    struct graph *graph = zone->graph;
    if (graph->kept_arcs > MOST_KEPT_ARCS)
        forget_trees(graph);
    graph->kept_arcs += graph->inner.count;
    source->tree = NEW_ARRAY(arc, graph->inner.count);
    for (size_t i = 0; i < graph->inner.count; i++) {
        graph->visits[i] = (struct visit){.id = graph->inner.items[i]->point->id, .distance = UINT64_MAX};
        source->tree[i] = NO_ARC;
    }
    graph->visits[source->number].distance = 0;
    settle(zone, source->number, source->tree);
    while (graph->frontier.count) {
        struct visit *nearest = CONTAINER_OF(heap_top(&graph->frontier).node, struct visit, waiting);
        heap_remove(&graph->frontier, &nearest->waiting);
        settle(zone, (uint32_t)(nearest - graph->visits), source->tree);
    }
}

static bool add_arc(arc_list *path, arc taken)
{
    VECTOR_PUSH(path, taken);
    return taken != NO_ARC;
}

bool graph_find_path(struct zone *zone, const struct point *from, const struct point *to, arc_list *path)
{
    if (!zone->graph)
        build_graph(zone);
    struct vertex *first = vertex_of(zone, from), *last = vertex_of(zone, to);
    if (!first || !last || !first->neighbour || !last->neighbour)
        return false;
    struct vertex *source = is_leaf(first) ? first->neighbour : first, *at = is_leaf(last) ? last->neighbour : last;
    if (at != last && !add_arc(path, zone_find_arc(zone, at->point, to)))
        return false;
    if (at != source && !source->tree)
        search_from(zone, source);
    while (at != source) {
        arc taken = source->tree[at->number];
        if (!add_arc(path, taken))
            return false;
        at = vertex_of(zone, zone->edges.items[taken / 2].ends[taken % 2]);
    }
    return source == first || add_arc(path, zone_find_arc(zone, from, source->point));
}
