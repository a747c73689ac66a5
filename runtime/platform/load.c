/* Builds a platform from the tags of SimGrid's XML format. */
#include "base/text.h"
#include "platform/cluster.h"
#include "platform/disk.h"
#include "platform/xml.h"

#include <string.h>

static void open_platform(struct element *element)
{
    double version;
    const char *text = element_text(element, "version", "4.1");
    if (!text_to_number(text, &version) || version < 4 || version > 4.1)
        fatal_at(element->place, "platform version '%s' is not supported: expected 4 or 4.1", text);
    disks_begin();
    element->object = platform_begin(element->place.file);
}

static void close_platform(struct element *element)
{
    if (!platform_host_count())
        fatal_at(element->place, "the platform has no host");
    platform_end();
    disks_end();
}

static void open_zone(struct element *element)
{
    struct zone *zone = zone_create(element->parent->object, element_text(element, "id", NULL), element->place);
    zone->routing = (enum routing)element_choice(element, "routing", routing_names, NULL);
    element->object = zone;
}

static void refuse_profiles(const struct element *element)
{
    for (const char **attribute = element->attributes; *attribute; attribute += 2)
        if (text_ends_with(*attribute, "_file") && *attribute[1])
            fatal_at(element->place, "profiles such as %s are not supported", *attribute);
}

/* The speed may be a list, from which pstate picks. */
static void read_processor(const struct element *element, struct host *host)
{
    char *speeds = text_copy(element_text(element, "speed", NULL)), *rest = speeds, *speed = NULL;
    int pstate = element_integer(element, "pstate", 0, "0");
    for (int i = 0; i <= pstate; i++) {
        speed = text_next_field(&rest, ",");
        if (!speed)
            fatal_at(element->place, "pstate %d is past the end of the list of speeds", pstate);
    }
    if (!speed || !quantity_parse(speed, UNIT_FLOPS, &host->speed) || host->speed == 0)
        fatal_at(element->place, "bad speed '%s': expected %s", element_text(element, "speed", NULL),
                 quantity_hint(UNIT_FLOPS));
    free(speeds);
    host->cores = element_integer(element, "core", 1, "1");
}

static void open_host(struct element *element)
{
    struct host *host = NEW(struct host);
    refuse_profiles(element);
    read_processor(element, host);
    platform_add_host(host, element->parent->object, element_text(element, "id", NULL), element->place);
    element->object = host;
}

static void open_disk(struct element *element)
{
    element->object = disk_declare(element->parent->object, element_text(element, "id", "/"),
                                   element_quantity(element, "read_bw", UNIT_BYTES_PER_SECOND, NULL),
                                   element_quantity(element, "write_bw", UNIT_BYTES_PER_SECOND, NULL));
}

static void open_router(struct element *element)
{
    platform_add_point(NEW(struct point), POINT_ROUTER, element->parent->object, element_text(element, "id", NULL),
                       element->place);
}

static enum sharing_policy read_policy(const struct element *element, const char *name, const char *otherwise)
{
    static const char *const policies[] = {"SHARED", "SPLITDUPLEX", "FATPIPE", "FULLDUPLEX", NULL};
    int policy = element_choice(element, name, policies, otherwise);
    return policy > POLICY_FATPIPE ? POLICY_SPLITDUPLEX : (enum sharing_policy)policy;
}

static void declare_cable(const char *name, struct link *up, struct link *down, struct place place)
{
    if (!platform_add_cable(name, (struct cable){{up, down}}))
        fatal_at(place, "the link '%s' is declared twice", name);
}

static void open_link(struct element *element)
{
    refuse_profiles(element);
    const char *name = element_text(element, "id", NULL);
    enum sharing_policy policy = read_policy(element, "sharing_policy", "SHARED");
    struct link *up = NEW(struct link), *down = up;
    up->bandwidth = element_quantity(element, "bandwidth", UNIT_BYTES_PER_SECOND, NULL);
    up->latency = element_quantity(element, "latency", UNIT_SECONDS, "0");
    up->is_fat_pipe = policy == POLICY_FATPIPE;
    if (policy == POLICY_SPLITDUPLEX) {
        down = memory_duplicate(up, sizeof *up);
        up->name = text_format("%s_UP", name);
        down->name = text_format("%s_DOWN", name);
        declare_cable(up->name, up, up, element->place);
        declare_cable(down->name, down, down, element->place);
    } else {
        up->name = text_copy(name);
    }
    declare_cable(text_copy(name), up, down, element->place);
    struct zone *zone = element->parent->object;
    VECTOR_PUSH(&zone->links, up);
    if (down != up)
        VECTOR_PUSH(&zone->links, down);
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
    static const char *const backbone_policies[] = {"SHARED", "FATPIPE", NULL};
    cluster->policy = read_policy(element, "sharing_policy", "SPLITDUPLEX");
    cluster->link.bandwidth = element_quantity(element, "bw", UNIT_BYTES_PER_SECOND, NULL);
    cluster->link.latency = element_quantity(element, "lat", UNIT_SECONDS, NULL);
    cluster->link.is_fat_pipe = cluster->policy == POLICY_FATPIPE;
    cluster->backbone = read_optional_link(element, "bb_bw", "bb_lat");
    cluster->backbone.is_fat_pipe = element_choice(element, "bb_sharing_policy", backbone_policies, "SHARED");
    cluster->loopback = read_optional_link(element, "loopback_bw", "loopback_lat");
    cluster->loopback.is_fat_pipe = true;
    cluster->limiter.bandwidth = element_quantity(element, "limiter_link", UNIT_BYTES_PER_SECOND, "0");
}

static void open_cluster(struct element *element)
{
    const char *name = element_text(element, "id", NULL);
    struct zone *zone = zone_create(element->parent->object, name, element->place);
    struct cluster *cluster = NEW(struct cluster);
    refuse_profiles(element);
    cluster->prefix = text_copy(element_text(element, "prefix", ""));
    cluster->suffix = text_copy(element_text(element, "suffix", ""));
    cluster_set_radicals(cluster, element_text(element, "radical", NULL), element->place);
    cluster_set_topology(cluster, element_text(element, "topology", "FLAT"),
                         element_text(element, "topo_parameters", ""), element->place);
    read_processor(element, &cluster->model);
    read_cluster_links(element, cluster);
    platform_add_cluster(zone, cluster, element->place);
    if (!cluster->topology) {
        char *router = text_format("%s%s_router%s", cluster->prefix, name, cluster->suffix);
        platform_add_point(NEW(struct point), POINT_ROUTER, zone, element_text(element, "router_id", router),
                           element->place);
        free(router);
    }
    element->object = &cluster->model;
}

static void set_host_property(struct host *host, const char *name, const char *value, struct place place)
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

static void open_property(struct element *element)
{
    const char *name = element_text(element, "id", NULL);
    char *value = text_copy(element_text(element, "value", NULL));
    if (element_is(element->parent, "config"))
        option_set(name, text_trim(value), ORIGIN_PLATFORM, element->place);
    else if (element_is(element->parent, "host") || element_is(element->parent, "cluster"))
        set_host_property(element->parent->object, name, text_trim(value), element->place);
    else if (element_is(element->parent, "disk") && text_equal(name, "mount"))
        disk_mount_at(element->parent->object, text_trim(value));
    free(value);
}

static struct point *read_point(const struct element *element, const char *attribute)
{
    const char *name = element_text(element, attribute, NULL);
    struct point *point = platform_find_point(name);
    if (!point)
        fatal_at(element->place, "%s names '%s', which is no host, router or zone declared above", attribute, name);
    return point;
}

/* Reads one end of a route and returns where its links begin. */
static struct point *read_end(const struct element *element, const char *attribute, const char *gateway_attribute,
                              struct point **end)
{
    struct zone *zone = element->parent->object;
    *end = read_point(element, attribute);
    if ((*end)->zone != zone)
        fatal_at(element->place, "'%s' is not a direct member of zone '%s'", point_name(*end), zone->point.name);
    if ((*end)->kind != POINT_ZONE)
        return *end;
    if (element_is(element, "route"))
        fatal_at(element->place, "'%s' is a zone, so this needs a <zoneRoute>", point_name(*end));
    struct point *gateway = read_point(element, gateway_attribute);
    if (gateway->kind == POINT_ZONE || !zone_contains(CONTAINER_OF(*end, struct zone, point), gateway))
        fatal_at(element->place, "the gateway '%s' is no host or router inside '%s'", point_name(gateway),
                 point_name(*end));
    return gateway;
}

static void open_route(struct element *element)
{
    static const char *const answers[] = {"NO", "YES", NULL};
    struct edge edge = {.is_symmetrical = element_choice(element, "symmetrical", answers, "YES")};
    edge.gateways[0] = read_end(element, "src", "gw_src", &edge.ends[0]);
    edge.gateways[1] = read_end(element, "dst", "gw_dst", &edge.ends[1]);
    element->object = element->parent->object;
    if (!zone_add_edge(element->object, edge))
        fatal_at(element->place,
                 "the route from '%s' to '%s' is declared twice (a route goes both ways unless symmetrical=\"NO\")",
                 point_name(edge.ends[0]), point_name(edge.ends[1]));
}

static void open_route_link(struct element *element)
{
    static const char *const directions[] = {"UP", "DOWN", "NONE", NULL};
    const char *name = element_text(element, "id", NULL);
    struct cable cable = platform_find_cable(name);
    if (!cable.halves[0])
        fatal_at(element->place, "no link '%s' is declared above", name);
    int direction = element_choice(element, "direction", directions, "NONE");
    if (direction > DIRECTION_DOWN && cable.halves[0] != cable.halves[1])
        fatal_at(element->place, "the link '%s' is SPLITDUPLEX, so it needs direction=\"UP\" or \"DOWN\"", name);
    bool down = direction == DIRECTION_DOWN;
    zone_add_cable(element->parent->object, (struct cable){{cable.halves[down], cable.halves[!down]}});
}

static void close_route(struct element *element)
{
    const struct zone *zone = element->object;
    const struct edge *edge = &zone->edges.items[zone->edges.count - 1];
    if (!edge->cable_count)
        fatal_at(element->place, "the route from '%s' to '%s' has no link", point_name(edge->ends[0]),
                 point_name(edge->ends[1]));
}

static const struct tag tags[] = {
    {"link_ctn", "route zoneRoute", "id direction", open_route_link, NULL},
    {"route", "zone", "src dst symmetrical", open_route, close_route},
    {"zoneRoute ASroute", "zone", "src dst gw_src gw_dst symmetrical", open_route, close_route},
    {"link", "zone", "id bandwidth latency sharing_policy bandwidth_file latency_file state_file", open_link, NULL},
    {"host", "zone", "id speed core pstate coordinates speed_file availability_file state_file", open_host, NULL},
    {"router", "zone", "id coordinates", open_router, NULL},
    {"cluster", "platform zone",
     "id prefix suffix radical speed core bw lat sharing_policy bb_bw bb_lat bb_sharing_policy limiter_link "
     "loopback_bw loopback_lat router_id topology topo_parameters",
     open_cluster, NULL},
    {"prop", "config zone cluster host link disk", "id value", open_property, NULL},
    {"disk", "host", "id read_bw write_bw", open_disk, NULL},
    {"zone AS", "platform zone", "id routing", open_zone, NULL},
    {"config", "platform", "id", NULL, NULL},
    {"platform", "", "version", open_platform, close_platform},
};

void platform_load(const char *path)
{
    xml_read(text_copy(path), tags, COUNT_OF(tags),
             "bypassRoute bypassZoneRoute bypassASroute backbone host_link cabinet peer trace trace_connect include "
             "storage storage_type mount actor process argument");
}
