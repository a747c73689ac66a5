/* Routes in a torus, a fat tree and a dragonfly, computed from the indices of the hosts. */
#include "base/text.h"
#include "platform/cluster.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_PARAMETER = 1 << 20 };

/* Reads one ';'-separated field of positive numbers and returns how many it has, or 0 if it is bad. */
static int read_numbers(char **rest, int64_t numbers[MOST_DIMENSIONS])
{
    char *list = text_next_field(rest, ";");
    int count = 0;
    for (char *field; (field = text_next_field(&list, ",")); count++)
        if (count == MOST_DIMENSIONS || !text_to_integer(field, &numbers[count]) || numbers[count] < 1 ||
            numbers[count] > LARGEST_PARAMETER)
            return 0;
    return count;
}

static void require_form(bool valid, const char *form, struct place place)
{
    if (!valid)
        fatal_at(place, "bad topo_parameters: expected %s, with numbers from 1 to %d and at most %d in a list", form,
                 LARGEST_PARAMETER, MOST_DIMENSIONS);
}

static int64_t product(const int64_t *numbers, int count, struct place place)
{
    int64_t result = 1;
    for (int i = 0; i < count; i++) {
        result *= numbers[i];
        if (result > MOST_CLUSTER_HOSTS)
            fatal_at(place, "a level of the topology has more than %d nodes", MOST_CLUSTER_HOSTS);
    }
    return result;
}

static int64_t torus_configure(struct cluster *cluster, char *parameters, struct place place)
{
    cluster->shape.count = read_numbers(&parameters, cluster->shape.sizes);
    require_form(cluster->shape.count && !parameters, "the size of each dimension, such as 4,4,2", place);
    return product(cluster->shape.sizes, cluster->shape.count, place);
}

/* Dimension by dimension, the shorter way round. Each host owns the cable to its next neighbour. */
static void torus_route(struct cluster *cluster, int64_t from, int64_t to, struct route *route)
{
    int64_t node = from, stride = 1;
    cluster_add_limiter(cluster, 0, node, route);
    for (int dimension = 0; dimension < cluster->shape.count; dimension++) {
        int64_t size = cluster->shape.sizes[dimension], half = size / 2;
        int64_t at = node / stride % size, target = to / stride % size;
        bool forward = (at < target && target <= at + half) || (at > half && target <= (at + half) % size);
        while (at != target) {
            int64_t next_at = (at + (forward ? 1 : size - 1)) % size;
            int64_t next = node + (next_at - at) * stride;
            cluster_add_cable(cluster, dimension, forward ? node : next, forward ? DIRECTION_UP : DIRECTION_DOWN, 1,
                              route);
            cluster_add_limiter(cluster, 0, next, route);
            node = next;
            at = next_at;
        }
        stride *= size;
    }
}

static char *torus_name_link(const struct cluster *cluster, const char *id, struct link_key key, const char *ending)
{
    int64_t node = (int64_t)key.number, stride = 1, size = cluster->shape.sizes[key.family];
    if (key.role == ROLE_LIMITER)
        return text_format("%s_node_%" PRId64 "%s", id, node, ending);
    for (int dimension = 0; dimension < (int)key.family; dimension++)
        stride *= cluster->shape.sizes[dimension];
    int64_t next = node / stride % size == size - 1 ? node - (size - 1) * stride : node + stride;
    return text_format("%s_link_from_%" PRId64 "_to_%" PRId64 "%s", id, node, next, ending);
}

static int64_t fat_tree_configure(struct cluster *cluster, char *parameters, struct place place)
{
    int64_t levels[MOST_DIMENSIONS], widest[MOST_DIMENSIONS];
    bool valid = read_numbers(&parameters, levels) == 1 &&
                 read_numbers(&parameters, cluster->shape.sizes) == levels[0] &&
                 read_numbers(&parameters, cluster->shape.parents) == levels[0] &&
                 read_numbers(&parameters, cluster->shape.widths) == levels[0] && !parameters;
    require_form(valid, "levels;children;parents;parallel links, such as 2;4,4;1,2;1,2", place);
    cluster->shape.count = (int)levels[0];
    memcpy(widest, cluster->shape.sizes, sizeof widest);
    for (int level = 0; level < cluster->shape.count; level++) {
        widest[level] = cluster->shape.parents[level];
        product(widest, cluster->shape.count, place);
    }
    return product(cluster->shape.sizes, cluster->shape.count, place);
}

/*
 * A node of level l is (subtree, column): it is above the hosts whose index / hosts_below[l] is `subtree`, and is one
 * of the columns[l] such nodes. A cable is numbered by its lower node and that node's port.
 */
static void fat_tree_route(struct cluster *cluster, int64_t from, int64_t to, struct route *route)
{
    const int64_t *children = cluster->shape.sizes, *parents = cluster->shape.parents, *widths = cluster->shape.widths;
    int64_t hosts_below = 1, columns = 1, column = 0;
    int level = 0;
    for (; from / hosts_below != to / hosts_below; level++) {
        int64_t node = from / hosts_below * columns + column;
        int64_t ports = parents[level] * widths[level], port = to / columns % ports;
        cluster_add_limiter(cluster, level, node, route);
        cluster_add_cable(cluster, level, node * ports + port, DIRECTION_UP, 1, route);
        column += port % parents[level] * columns;
        columns *= parents[level];
        hosts_below *= children[level];
    }
    cluster_add_limiter(cluster, level, to / hosts_below * columns + column, route);
    while (level-- > 0) {
        hosts_below /= children[level];
        columns /= parents[level];
        int64_t port = column / columns + from % widths[level] * parents[level];
        column %= columns;
        int64_t node = to / hosts_below * columns + column;
        cluster_add_cable(cluster, level, node * parents[level] * widths[level] + port, DIRECTION_DOWN, 1, route);
        cluster_add_limiter(cluster, level, node, route);
    }
}

static char *fat_tree_name_link(const struct cluster *cluster, const char *id, struct link_key key, const char *ending)
{
    int level = (int)key.family;
    int64_t number = (int64_t)key.number;
    if (key.role == ROLE_LIMITER)
        return text_format("%s_level_%d_node_%" PRId64 "%s", id, level, number, ending);
    int64_t ports = cluster->shape.parents[level] * cluster->shape.widths[level];
    return text_format("%s_level_%d_node_%" PRId64 "_port_%" PRId64 "%s", id, level, number / ports, number % ports,
                       ending);
}

/* The coordinates of a dragonfly's host. The first three also name the cables along which they change. */
enum { GROUP, CHASSIS, ROUTER, NODE, DRAGONFLY_COORDINATES };

static int64_t dragonfly_configure(struct cluster *cluster, char *parameters, struct place place)
{
    for (int axis = 0; axis < DRAGONFLY_COORDINATES; axis++) {
        int64_t numbers[MOST_DIMENSIONS] = {};
        bool valid = read_numbers(&parameters, numbers) == (axis == NODE ? 1 : 2) && (axis < NODE || !parameters);
        require_form(valid, "groups,links;chassis,links;routers,links;hosts, such as 3,4;4,3;5,1;2", place);
        cluster->shape.sizes[axis] = numbers[0];
        cluster->shape.widths[axis] = numbers[1];
    }
    if (cluster->shape.sizes[GROUP] > cluster->shape.sizes[ROUTER])
        fatal_at(place, "a dragonfly needs at least as many routers in a chassis as it has groups");
    return product(cluster->shape.sizes, DRAGONFLY_COORDINATES, place);
}

static int64_t router_number(const struct cluster *cluster, const int64_t at[])
{
    return (at[GROUP] * cluster->shape.sizes[CHASSIS] + at[CHASSIS]) * cluster->shape.sizes[ROUTER] + at[ROUTER];
}

/* Crosses one cable, unless the coordinate is right already. Router g' of group g leads to router g of group g'. */
static void dragonfly_move(struct cluster *cluster, int64_t at[], int axis, int64_t target, struct route *route)
{
    if (at[axis] == target)
        return;
    int64_t left = router_number(cluster, at);
    if (axis == GROUP)
        at[ROUTER] = at[GROUP];
    at[axis] = target;
    int64_t entered = router_number(cluster, at);
    cluster_add_cable(cluster, axis, LESSER(left, entered) * MOST_CLUSTER_HOSTS + GREATER(left, entered),
                      left < entered ? DIRECTION_UP : DIRECTION_DOWN, cluster->shape.widths[axis], route);
    cluster_add_limiter(cluster, ROUTER, entered, route);
}

static void dragonfly_locate(const struct cluster *cluster, int64_t host, int64_t at[])
{
    for (int axis = NODE; axis >= GROUP; axis--) {
        at[axis] = host % cluster->shape.sizes[axis];
        host /= cluster->shape.sizes[axis];
    }
}

static void dragonfly_route(struct cluster *cluster, int64_t from, int64_t to, struct route *route)
{
    int64_t at[DRAGONFLY_COORDINATES], goal[DRAGONFLY_COORDINATES];
    dragonfly_locate(cluster, from, at);
    dragonfly_locate(cluster, to, goal);
    cluster_add_limiter(cluster, NODE, from, route);
    cluster_add_cable(cluster, NODE, from, DIRECTION_UP, 1, route);
    cluster_add_limiter(cluster, ROUTER, router_number(cluster, at), route);
    if (at[GROUP] != goal[GROUP]) {
        dragonfly_move(cluster, at, ROUTER, goal[GROUP], route);
        dragonfly_move(cluster, at, CHASSIS, 0, route);
        dragonfly_move(cluster, at, GROUP, goal[GROUP], route);
    }
    dragonfly_move(cluster, at, ROUTER, goal[ROUTER], route);
    dragonfly_move(cluster, at, CHASSIS, goal[CHASSIS], route);
    cluster_add_cable(cluster, NODE, to, DIRECTION_DOWN, 1, route);
    cluster_add_limiter(cluster, NODE, to, route);
}

static char *dragonfly_name_link(const struct cluster *cluster UNUSED, const char *id, struct link_key key,
                                 const char *ending)
{
    static const char *const colours[] = {[GROUP] = "blue", [CHASSIS] = "black", [ROUTER] = "green"};
    int64_t number = (int64_t)key.number;
    if (key.role == ROLE_LIMITER)
        return text_format("%s_%s_%" PRId64 "%s", id, key.family == NODE ? "node" : "router", number, ending);
    if (key.family == NODE)
        return text_format("%s_local_%" PRId64 "%s", id, number, ending);
    return text_format("%s_%s_from_%" PRId64 "_to_%" PRId64 "%s", id, colours[key.family], number / MOST_CLUSTER_HOSTS,
                       number % MOST_CLUSTER_HOSTS, ending);
}

const struct topology *topology_named(const char *name)
{
    static const struct topology topologies[] = {
        {"TORUS", torus_configure, torus_route, torus_name_link},
        {"FAT_TREE", fat_tree_configure, fat_tree_route, fat_tree_name_link},
        {"DRAGONFLY", dragonfly_configure, dragonfly_route, dragonfly_name_link},
    };
    for (size_t i = 0; i < COUNT_OF(topologies); i++)
        if (strcasecmp(name, topologies[i].name) == 0)
            return &topologies[i];
    return nullptr;
}
