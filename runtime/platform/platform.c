/* The register of a platform's hosts, routers, zones and links. */
#include "base/text.h"
#include "platform/cluster.h"

/* Consecutive host numbers: one declared host, or a whole cluster. */
struct host_run {
    int64_t first;
    struct host *host;
    struct cluster *cluster;
};

static struct platform {
    struct zone *root;
    struct names points, cables;
    struct cluster_index clusters;
    VECTOR(struct host_run) runs;
    int64_t host_count;
    struct platform *replaced; /* kept, since a model may still point into it */
} platform;

uint32_t platform_new_id(void)
{
    static uint32_t last_id;
    return ++last_id;
}

struct zone *platform_begin(const char *path)
{
    struct platform *replaced = platform.root ? memory_duplicate(&platform, sizeof platform) : nullptr;
    platform = (struct platform){.root = NEW(struct zone), .replaced = replaced};
    platform.root->point = (struct point){.name = "platform", .kind = POINT_ZONE};
    platform.root->place.file = path;
    return platform.root;
}

/* A cluster may have taken a name that was declared before it. */
static void check_names(const struct zone *zone)
{
    VECTOR_EACH (member, &zone->members) {
        const struct host *twin = cluster_index_find(&platform.clusters, (*member)->name, false);
        if (twin)
            fatal_at(twin->cluster->place, "the name '%s' is declared twice", (*member)->name);
        if ((*member)->kind == POINT_ZONE)
            check_names(CONTAINER_OF(*member, struct zone, point));
    }
}

void platform_end(void)
{
    check_names(platform.root);
}

struct zone *platform_root(void)
{
    return platform.root;
}

static struct point *find_point(const char *name, bool any_case)
{
    struct point *point = names_find(&platform.points, name, any_case);
    struct host *host = point ? nullptr : cluster_index_find(&platform.clusters, name, any_case);
    return host ? &host->point : point;
}

struct point *platform_find_point(const char *name)
{
    return find_point(name, false);
}

struct host *platform_find_host(const char *name)
{
    struct point *point = find_point(name, false);
    if (!point)
        point = find_point(name, true);
    return point && point->kind == POINT_HOST ? CONTAINER_OF(point, struct host, point) : nullptr;
}

void platform_add_point(struct point *point, enum point_kind kind, struct zone *zone, const char *name,
                        struct place place)
{
    *point = (struct point){zone, text_copy(name), platform_new_id(), kind};
    if (cluster_index_find(&platform.clusters, name, false) || !names_add(&platform.points, point->name, point))
        fatal_at(place, "the name '%s' is declared twice", name);
    VECTOR_PUSH(&zone->members, point);
}

void platform_add_host(struct host *host, struct zone *zone, const char *name, struct place place)
{
    platform_add_point(&host->point, POINT_HOST, zone, name, place);
    VECTOR_PUSH(&platform.runs, (struct host_run){platform.host_count++, host, nullptr});
}

static void add_hosts(struct zone *zone, struct cluster *cluster, struct place place)
{
    cluster->place = place;
    cluster->model.point.zone = zone;
    cluster->model.cluster = cluster;
    cluster_index_add(&platform.clusters, cluster);
    VECTOR_PUSH(&platform.runs, (struct host_run){platform.host_count, nullptr, cluster});
    platform.host_count += cluster->host_count;
}

void platform_add_cluster(struct zone *zone, struct cluster *cluster, struct place place)
{
    add_hosts(zone, cluster, place);
    zone->cluster = cluster;
    zone->routing = ROUTING_CLUSTER;
    if (cluster->backbone.bandwidth == 0)
        return;
    cluster->backbone.name = text_format("%s_backbone", zone->point.name);
    if (!platform_add_cable(cluster->backbone.name, (struct cable){{&cluster->backbone, &cluster->backbone}}))
        fatal_at(place, "the link '%s' is declared twice", cluster->backbone.name);
}

void platform_add_cabinet(struct zone *zone, struct cluster *cabinet, struct place place)
{
    add_hosts(zone, cabinet, place);
    cabinet->is_cabinet = true;
    VECTOR_PUSH(&zone->cabinets, cabinet);
}

bool platform_add_cable(const char *name, struct cable cable)
{
    return names_add(&platform.cables, name, memory_duplicate(&cable, sizeof cable));
}

struct cable platform_find_cable(const char *name)
{
    const struct cable *cable = names_find(&platform.cables, name, false);
    return cable ? *cable : cluster_find_cable(name);
}

int64_t platform_host_count(void)
{
    return platform.host_count;
}

struct host *platform_host(int64_t number)
{
    size_t low = 0, high = platform.runs.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(platform.runs.items[middle].first <= number ? &low : &high) = middle;
    }
    struct host_run *run = &platform.runs.items[low];
    return run->host ? run->host : cluster_host(run->cluster, number - run->first);
}

const char *host_name(struct host *host)
{
    if (!host->point.name)
        host->point.name = cluster_host_name(host->cluster, host->index);
    return host->point.name;
}

const char *point_name(struct point *point)
{
    return point->kind == POINT_HOST ? host_name(CONTAINER_OF(point, struct host, point)) : point->name;
}
