/* The tags that declare zones, hosts, routers, links and clusters. */
#include "base/text.h"
#include "platform/cluster.h"
#include "platform/disk.h"
#include "platform/tags.h"

#include <string.h>

static void refuse_wifi(const struct element *element, const char *attribute)
{
    if (strcasecmp(element_text(element, attribute, ""), "wifi") == 0)
        fatal_at(element->place, "wifi is not supported");
}

void open_zone(struct element *element)
{
    refuse_wifi(element, "routing");
    struct zone *zone = zone_create(element->parent->object, element_text(element, "id", nullptr), element->place);
    zone->routing = (enum routing)element_choice(element, "routing", routing_names, nullptr);
    element->object = zone;
}

/* The speed may be a list, from which pstate picks. */
static void read_processor(const struct element *element, struct host *host)
{
    const char *list = element_text(element, element_spelling(element, "speed", "power"), nullptr);
    char *speeds = text_copy(list), *rest = speeds, *speed = nullptr;
    int pstate = element_integer(element, "pstate", 0, "0");
    for (int i = 0; i <= pstate; i++) {
        speed = text_next_field(&rest, ",");
        if (!speed)
            fatal_at(element->place, "pstate %d is past the end of the list of speeds", pstate);
    }
    if (!speed || !quantity_parse(speed, UNIT_FLOPS, &host->speed) || host->speed == 0)
        fatal_at(element->place, "bad speed '%s': expected %s", list, quantity_hint(UNIT_FLOPS));
    free(speeds);
    host->speed *= element_quantity(element, "availability", UNIT_NONE, "1"); /* version 3 */
    if (host->speed == 0)
        fatal_at(element->place, "the availability must be above 0");
    host->cores = element_integer(element, "core", 1, "1");
}

static void read_coordinates(const struct element *element, struct point *point)
{
    const char *text = element_text(element, "coordinates", ""), *rest = text;
    if (!*text)
        return;
    double *coordinates = NEW_ARRAY(double, 3);
    map_put(&point->zone->coordinates, point->id, coordinates);
    for (int i = 0; rest && i < 3; i++)
        rest = text_scan_number(rest + strspn(rest, " "), &coordinates[i]);
    if (!rest || rest[strspn(rest, " ")])
        fatal_at(element->place, "bad coordinates '%s': expected three numbers, such as 25.5 9.4 1.4", text);
}

void open_host(struct element *element)
{
    struct host *host = element->object = NEW(struct host);
    read_processor(element, host);
    platform_add_host(host, element->parent->object, element_text(element, "id", nullptr), element->place);
    read_coordinates(element, &host->point);
    read_host_profiles(element, host);
}

void open_disk(struct element *element)
{
    element->object = disk_declare(element->parent->object, element_text(element, "id", "/"),
                                   element_quantity(element, "read_bw", UNIT_BYTES_PER_SECOND, nullptr),
                                   element_quantity(element, "write_bw", UNIT_BYTES_PER_SECOND, nullptr));
}

void open_router(struct element *element)
{
    struct point *router = NEW(struct point);
    platform_add_point(router, POINT_ROUTER, element->parent->object, element_text(element, "id", nullptr),
                       element->place);
    read_coordinates(element, router);
}

static enum sharing_policy read_policy(const struct element *element, const char *name, const char *otherwise)
{
    static const char *const policies[] = {"SHARED", "SPLITDUPLEX", "FATPIPE", "FULLDUPLEX", nullptr};
    refuse_wifi(element, name);
    int policy = element_choice(element, name, policies, otherwise);
    return policy > POLICY_FATPIPE ? POLICY_SPLITDUPLEX : (enum sharing_policy)policy;
}

static void name_cable(const struct element *element, const char *name, struct cable cable)
{
    if (!platform_add_cable(name, cable))
        fatal_at(element->place, "the link '%s' is declared twice", name);
}

static struct link *declare_link(const struct element *element, const char *name, struct link model)
{
    struct zone *zone = element->parent->object;
    model.name = name;
    struct link *link = memory_duplicate(&model, sizeof model);
    name_cable(element, name, (struct cable){{link, link}});
    VECTOR_PUSH(&zone->links, link);
    return link;
}

static struct cable declare_cable(const struct element *element)
{
    char *name = text_copy(element_text(element, "id", nullptr));
    enum sharing_policy policy = read_policy(element, "sharing_policy", "SHARED");
    struct link model = {.bandwidth = element_quantity(element, "bandwidth", UNIT_BYTES_PER_SECOND, nullptr),
                         .latency = element_quantity(element, "latency", UNIT_SECONDS, "0"),
                         .is_fat_pipe = policy == POLICY_FATPIPE};
    if (policy != POLICY_SPLITDUPLEX) {
        struct link *link = declare_link(element, name, model);
        return (struct cable){{link, link}};
    }
    struct link *up = declare_link(element, text_format("%s_UP", name), model);
    struct cable cable = {{up, declare_link(element, text_format("%s_DOWN", name), model)}};
    name_cable(element, name, cable);
    return cable;
}

void open_link(struct element *element)
{
    read_link_profiles(element, declare_cable(element));
}

void open_backbone(struct element *element)
{
    struct zone *zone = star_around(element);
    if (zone->backbone)
        fatal_at(element->place, "zone '%s' has a backbone already", zone->point.name);
    zone->backbone = declare_cable(element).halves[0];
}

void open_peer(struct element *element)
{
    struct zone *zone = star_around(element);
    open_host(element);
    struct point *peer = &((struct host *)element->object)->point;
    struct link out = {.bandwidth = element_quantity(element, "bw_out", UNIT_BYTES_PER_SECOND, nullptr)};
    struct link in = {.bandwidth = element_quantity(element, "bw_in", UNIT_BYTES_PER_SECOND, nullptr)};
    struct cable *spoke = &zone_node(zone, peer)->spoke;
    spoke->halves[DIRECTION_UP] = declare_link(element, text_format("link_%s_UP", peer->name), out);
    spoke->halves[DIRECTION_DOWN] = declare_link(element, text_format("link_%s_DOWN", peer->name), in);
}

/* A cluster's backbone or loopback, which exists if either number is positive. */
static struct link read_optional_link(const struct element *element, const char *bandwidth, const char *latency)
{
    struct link link = {.bandwidth = element_quantity(element, bandwidth, UNIT_BYTES_PER_SECOND, "0"),
                        .latency = element_quantity(element, latency, UNIT_SECONDS, "0")};
    if (link.latency > 0 && link.bandwidth == 0)
        fatal_at(element->place, "%s needs %s too", latency, bandwidth);
    return link;
}

static void read_cluster_links(const struct element *element, struct cluster *cluster)
{
    static const char *const backbone_policies[] = {"SHARED", "FATPIPE", nullptr};
    cluster->policy = read_policy(element, "sharing_policy", "SPLITDUPLEX");
    cluster->link.bandwidth = element_quantity(element, "bw", UNIT_BYTES_PER_SECOND, nullptr);
    cluster->link.latency = element_quantity(element, "lat", UNIT_SECONDS, nullptr);
    cluster->link.is_fat_pipe = cluster->policy == POLICY_FATPIPE;
    cluster->backbone = read_optional_link(element, "bb_bw", "bb_lat");
    cluster->backbone.is_fat_pipe = element_choice(element, "bb_sharing_policy", backbone_policies, "SHARED");
    cluster->loopback = read_optional_link(element, "loopback_bw", "loopback_lat");
    cluster->loopback.is_fat_pipe = true;
    cluster->limiter.bandwidth = element_quantity(element, "limiter_link", UNIT_BYTES_PER_SECOND, "0");
}

static struct cluster *read_cluster(const struct element *element)
{
    for (const char **attribute = element->attributes; *attribute; attribute += 2)
        if (text_ends_with(*attribute, "_file") && *attribute[1])
            fatal_at(element->place, "a cluster cannot have a %s: give its hosts profiles with <trace_connect>",
                     *attribute);
    struct cluster *cluster = NEW(struct cluster);
    cluster->prefix = text_copy(element_text(element, "prefix", ""));
    cluster->suffix = text_copy(element_text(element, "suffix", ""));
    cluster_set_radicals(cluster, element_text(element, "radical", nullptr), element->place);
    cluster_set_topology(cluster, element_text(element, "topology", "FLAT"),
                         element_text(element, "topo_parameters", ""), element->place);
    read_processor(element, &cluster->model);
    read_cluster_links(element, cluster);
    return cluster;
}

void open_cabinet(struct element *element)
{
    platform_add_cabinet(star_around(element), read_cluster(element), element->place);
}

void open_cluster(struct element *element)
{
    const char *name = element_text(element, "id", nullptr);
    struct zone *zone = zone_create(element->parent->object, name, element->place);
    struct cluster *cluster = read_cluster(element);
    platform_add_cluster(zone, cluster, element->place);
    if (!cluster->topology) {
        char *router = text_format("%s%s_router%s", cluster->prefix, name, cluster->suffix);
        platform_add_point(NEW(struct point), POINT_ROUTER, zone, element_text(element, "router_id", router),
                           element->place);
        free(router);
    }
    element->object = &cluster->model;
}

void set_host_property(struct host *host, const char *name, const char *value, struct place place)
{
    if (text_equal(name, "remote_disk"))
        disk_mount_remote(host, value, place);
    for (int kind = 0; kind < OVERHEAD_COUNT; kind++) {
        if (!text_equal(name, option_name(&options.overheads[kind])))
            continue;
        if (!host->overheads)
            host->overheads = NEW_ARRAY(struct size_table, OVERHEAD_COUNT);
        struct size_table *table = &host->overheads[kind];
        if (!table->count && !size_table_parse(value, table))
            fatal_at(place, "bad value '%s' for '%s': expected size:seconds:seconds per byte;...", value, name);
    }
}
