/* The register of a platform's hosts, routers and zones. */
#include "base/text.h"
#include "platform/cluster.h"

/* Consecutive host numbers: one declared host, or a whole cluster. */
struct host_run {
    int64_t first;
    struct host *host;
    struct cluster *cluster;
};

static struct {
    struct names points;
    VECTOR(struct host_run) runs;
    VECTOR(struct cluster *) clusters;
    int64_t host_count;
} platform;

uint32_t platform_new_id(void)
{
    static uint32_t last_id;
    return ++last_id;
}

struct zone *platform_begin(const char *path)
{
    platform = (__typeof__(platform)){0};
    struct zone *root = NEW(struct zone);
    root->point = (struct point){.name = "platform", .kind = POINT_ZONE};
    root->place.file = path;
    return root;
}

static struct point *find_point(const char *name, bool any_case)
{
    struct point *point = names_find(&platform.points, name, any_case);
    for (size_t i = 0; !point && i < platform.clusters.count; i++) {
        int64_t index = cluster_index_of(platform.clusters.items[i], name, any_case);
        if (index >= 0)
            point = &cluster_host(platform.clusters.items[i], index)->point;
    }
    return point;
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
    return point && point->kind == POINT_HOST ? CONTAINER_OF(point, struct host, point) : NULL;
}

void platform_add_point(struct point *point, enum point_kind kind, struct zone *zone, const char *name,
                        struct place place)
{
    *point = (struct point){zone, text_copy(name), platform_new_id(), kind};
    if (platform_find_point(name) || !names_add(&platform.points, point->name, point))
        fatal_at(place, "the name '%s' is declared twice", name);
}

void platform_add_host(struct host *host, struct zone *zone, const char *name, struct place place)
{
    platform_add_point(&host->point, POINT_HOST, zone, name, place);
    VECTOR_PUSH(&platform.runs, (struct host_run){platform.host_count++, host, NULL});
}

void platform_add_cluster(struct zone *zone, struct cluster *cluster, struct place place)
{
    VECTOR_EACH (run, &platform.runs) {
        const char *twice = NULL;
        if (run->cluster)
            twice = cluster_common_name(run->cluster, cluster);
        else if (cluster_index_of(cluster, run->host->point.name, false) >= 0)
            twice = run->host->point.name;
        if (twice)
            fatal_at(place, "the name '%s' is declared twice", twice);
    }
    zone->cluster = cluster;
    cluster->model.point.zone = zone;
    VECTOR_PUSH(&platform.clusters, cluster);
    VECTOR_PUSH(&platform.runs, (struct host_run){platform.host_count, NULL, cluster});
    platform.host_count += cluster->host_count;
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
        host->point.name = cluster_host_name(host->point.zone->cluster, host->index);
    return host->point.name;
}

const char *point_name(struct point *point)
{
    return point->kind == POINT_HOST ? host_name(CONTAINER_OF(point, struct host, point)) : point->name;
}
