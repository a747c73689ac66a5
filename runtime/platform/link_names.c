/* The names of the links of clusters and cabinets, which are made only when they are asked for. */
#include "base/text.h"
#include "platform/cluster.h"

#include <inttypes.h>
#include <string.h>

static const char *const role_endings[] = {"_UP", "_DOWN", "_limiter", "_loopback"};

static char *make_name(const struct cluster_link *link)
{
    const struct cluster *cluster = link->cluster;
    struct link_key key = link->key;
    const char *id = cluster->model.point.zone->point.name;
    const char *ending = key.role == ROLE_UP && cluster->policy != POLICY_SPLITDUPLEX ? "" : role_endings[key.role];
    if (cluster->topology && key.role != ROLE_LOOPBACK)
        return cluster->topology->name_link(cluster, id, key, ending);
    int64_t number = cluster_host_number(cluster, (int64_t)key.number);
    if (cluster->is_cabinet)
        return text_format("link_%s%" PRId64 "%s%s", cluster->prefix, number, cluster->suffix, ending);
    return text_format("%s_link_%" PRId64 "%s", id, number, ending);
}

const char *link_name(const struct link *link)
{
    if (!link->name) {
        struct cluster_link *whole = CONTAINER_OF(link, struct cluster_link, link);
        whole->link.name = make_name(whole);
        VECTOR_PUSH(&whole->cluster->link_names, whole->link.name);
    }
    return link->name;
}

/* `stem` is link_HOST for a cabinet, or ID_link_N for a flat cluster. It is cut up. */
static struct host *host_of_stem(char *stem)
{
    struct point *point = text_starts_with(stem, "link_") ? platform_find_point(stem + strlen("link_")) : nullptr;
    struct host *host = point && point->kind == POINT_HOST ? CONTAINER_OF(point, struct host, point) : nullptr;
    if (host && host->cluster && host->cluster->is_cabinet)
        return host;
    char *number = strrchr(stem, '_');
    if (!number)
        return nullptr;
    *number++ = '\0';
    if (!text_ends_with(stem, "_link"))
        return nullptr;
    stem[strlen(stem) - strlen("_link")] = '\0';
    point = platform_find_point(stem);
    struct cluster *cluster =
        point && point->kind == POINT_ZONE ? CONTAINER_OF(point, struct zone, point)->cluster : nullptr;
    if (!cluster || cluster->topology)
        return nullptr;
    char *name = text_format("%s%s%s", cluster->prefix, number, cluster->suffix);
    int64_t index = cluster_index_of(cluster, name, false);
    free(name);
    return index >= 0 ? cluster_host(cluster, index) : nullptr;
}

struct cable cluster_find_cable(const char *name)
{
    size_t role = 0;
    while (role < COUNT_OF(role_endings) && !text_ends_with(name, role_endings[role]))
        role++;
    bool is_whole = role == COUNT_OF(role_endings);
    char *stem = text_format("%.*s", (int)(strlen(name) - (is_whole ? 0 : strlen(role_endings[role]))), name);
    struct host *host = host_of_stem(stem);
    free(stem);
    if (!host)
        return (struct cable){};
    if (is_whole)
        return cluster_host_cable(host->cluster, host->index);
    struct link *link = cluster_host_link(host->cluster, host->index, (enum link_role)role);
    return (struct cable){{link, link}};
}
