#include "platform/cluster.h"

#include "base/pool.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

static int by_first(const void *a, const void *b)
{
    int64_t x = ((const struct radical *)a)->first, y = ((const struct radical *)b)->first;
    return (x > y) - (x < y);
}

void cluster_set_radicals(struct cluster *cluster, const char *text, struct place place)
{
    char *copy = text_copy(text), *rest = copy;
    for (char *range; (range = text_next_field(&rest, ","));) {
        struct radical radical = {.index = cluster->host_count};
        const char *first = text_next_field(&range, "-");
        if (!text_to_integer(first, &radical.first) || !text_to_integer(range ? range : first, &radical.last) ||
            radical.last < radical.first)
            fatal_at(place, "bad radical '%s': expected numbers and rising ranges, such as 0-7,16", text);
        if (radical.last - radical.first >= MOST_CLUSTER_HOSTS - cluster->host_count)
            fatal_at(place, "a cluster may have at most %d hosts", MOST_CLUSTER_HOSTS);
        cluster->host_count += radical.last - radical.first + 1;
        VECTOR_PUSH(&cluster->radicals, radical);
    }
    free(copy);
    struct radical *sorted = memory_duplicate(cluster->radicals.items, cluster->radicals.count * sizeof *sorted);
    qsort(sorted, cluster->radicals.count, sizeof *sorted, by_first);
    for (size_t i = 1; i < cluster->radicals.count; i++)
        if (sorted[i].first <= sorted[i - 1].last)
            fatal_at(place, "bad radical '%s': it lists %" PRId64 " twice", text, sorted[i].first);
    cluster->sorted_radicals = sorted;
}

void cluster_set_topology(struct cluster *cluster, const char *name, const char *parameters, struct place place)
{
    if (strcasecmp(name, "FLAT") == 0)
        return;
    cluster->topology = topology_named(name);
    if (!cluster->topology)
        fatal_at(place, "unknown topology '%s': expected FLAT, TORUS, FAT_TREE or DRAGONFLY", name);
    char *copy = text_copy(parameters);
    int64_t needed = cluster->topology->configure(cluster, copy, place);
    free(copy);
    if (needed > cluster->host_count)
        fatal_at(place, "the topology has %" PRId64 " hosts but the radical lists %" PRId64, needed,
                 cluster->host_count);
    cluster->host_count = needed;
}

struct host *cluster_host(struct cluster *cluster, int64_t index)
{
    struct host *host = map_get(&cluster->hosts, index);
    if (!host) {
        host = pool_allocate(sizeof *host);
        *host = cluster->model;
        host->point.id = platform_new_id();
        host->index = index;
        map_put(&cluster->hosts, index, host);
    }
    return host;
}

static int holds_index(const void *key, const void *item)
{
    const struct radical *radical = item;
    int64_t offset = *(const int64_t *)key - radical->index;
    return offset < 0 ? -1 : offset > radical->last - radical->first;
}

static int holds_number(const void *key, const void *item)
{
    const struct radical *radical = item;
    int64_t number = *(const int64_t *)key;
    return number < radical->first ? -1 : number > radical->last;
}

int64_t cluster_host_number(const struct cluster *cluster, int64_t index)
{
    const struct radical *radical =
        bsearch(&index, cluster->radicals.items, cluster->radicals.count, sizeof *radical, holds_index);
    return radical->first + (index - radical->index);
}

char *cluster_host_name(const struct cluster *cluster, int64_t index)
{
    return text_format("%s%" PRId64 "%s", cluster->prefix, cluster_host_number(cluster, index), cluster->suffix);
}

int64_t cluster_index_of(const struct cluster *cluster, const char *name, bool any_case)
{
    int (*compare)(const char *, const char *, size_t) = any_case ? strncasecmp : strncmp;
    size_t length = strlen(name), head = strlen(cluster->prefix), tail = strlen(cluster->suffix);
    if (length <= head + tail || length - head - tail > MOST_RADICAL_DIGITS ||
        compare(name, cluster->prefix, head) != 0 || compare(name + length - tail, cluster->suffix, tail) != 0)
        return -1;
    int64_t number = 0;
    for (size_t i = head; i < length - tail; i++) {
        if (name[i] < '0' || name[i] > '9' || (i > head && number == 0))
            return -1;
        number = 10 * number + (name[i] - '0');
    }
    const struct radical *radical =
        bsearch(&number, cluster->sorted_radicals, cluster->radicals.count, sizeof *radical, holds_number);
    int64_t index = radical ? radical->index + (number - radical->first) : -1;
    return index < cluster->host_count ? index : -1;
}

static struct link *link_of(struct cluster *cluster, int family, int64_t number, enum link_role role, int64_t width)
{
    uint64_t key = (uint64_t)number << 7 | (uint64_t)family << 2 | role;
    struct cluster_link *link = map_get(&cluster->links, key);
    if (!link) {
        const struct link *model = role == ROLE_LIMITER    ? &cluster->limiter
                                   : role == ROLE_LOOPBACK ? &cluster->loopback
                                                           : &cluster->link;
        link = pool_allocate(sizeof *link);
        *link = (struct cluster_link){*model, cluster, {role, (uint64_t)family, (uint64_t)number}};
        link->link.bandwidth *= (double)width;
        map_put(&cluster->links, key, link);
    }
    return &link->link;
}

static enum link_role role_of(const struct cluster *cluster, enum direction direction)
{
    return cluster->policy == POLICY_SPLITDUPLEX ? (enum link_role)direction : ROLE_UP;
}

void cluster_add_cable(struct cluster *cluster, int family, int64_t number, enum direction direction, int64_t width,
                       struct route *route)
{
    route_add(route, link_of(cluster, family, number, role_of(cluster, direction), width));
}

void cluster_add_limiter(struct cluster *cluster, int family, int64_t number, struct route *route)
{
    if (cluster->limiter.bandwidth > 0)
        route_add(route, link_of(cluster, family, number, ROLE_LIMITER, 1));
}

struct link *cluster_host_link(struct cluster *cluster, int64_t index, enum link_role role)
{
    bool exists = role == ROLE_LIMITER    ? cluster->limiter.bandwidth > 0
                  : role == ROLE_LOOPBACK ? cluster->loopback.bandwidth > 0
                                          : cluster->policy == POLICY_SPLITDUPLEX;
    return exists ? link_of(cluster, 0, index, role, 1) : nullptr;
}

struct cable cluster_host_cable(struct cluster *cluster, int64_t index)
{
    return (struct cable){
        {link_of(cluster, 0, index, ROLE_UP, 1), link_of(cluster, 0, index, role_of(cluster, DIRECTION_DOWN), 1)}};
}

/* -1 for the cluster's router. */
static int64_t index_of_point(const struct point *point)
{
    return point->kind == POINT_HOST ? CONTAINER_OF(point, const struct host, point)->index : -1;
}

static void flat_route(struct cluster *cluster, int64_t from, int64_t to, struct route *route)
{
    if (from >= 0) {
        cluster_add_limiter(cluster, 0, from, route);
        cluster_add_cable(cluster, 0, from, DIRECTION_UP, 1, route);
    }
    if (cluster->backbone.bandwidth > 0)
        route_add(route, &cluster->backbone);
    if (to >= 0) {
        cluster_add_cable(cluster, 0, to, DIRECTION_DOWN, 1, route);
        cluster_add_limiter(cluster, 0, to, route);
    }
}

bool cluster_route(struct cluster *cluster, const struct point *from, const struct point *to, struct route *route)
{
    if (from != to)
        (cluster->topology ? cluster->topology->route : flat_route)(cluster, index_of_point(from), index_of_point(to),
                                                                    route);
    else if (cluster->loopback.bandwidth > 0)
        route_add(route, link_of(cluster, 0, index_of_point(from), ROLE_LOOPBACK, 1));
    else
        return false;
    return true;
}
