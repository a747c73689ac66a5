/* Builds a platform from the tags of SimGrid's XML format, versions 3 to 4.1. */
#include "base/text.h"
#include "platform/disk.h"
#include "platform/tags.h"

/* The ids of the properties of the <config> or <disk> being read. Of two that are equal, the first wins. */
static struct names property_ids;
static word_list copied_ids;
static bool has_noticed_storage;

static void open_platform(struct element *element)
{
    double version;
    const char *text = element_text(element, "version", "4.1");
    if (!text_to_number(text, &version) || version < 3 || version > 4.1)
        fatal_at(element->place, "platform version '%s' is not supported: expected 3, 4 or 4.1", text);
    disks_begin();
    element->object = platform_begin(element->place.file);
}

static void close_platform(struct element *element)
{
    if (!platform_host_count())
        fatal_at(element->place, "the platform has no host");
    platform_end();
    disks_end();
    connect_traces();
}

static bool is_first_of_its_id(const char *id)
{
    if (names_find(&property_ids, id, false))
        return false;
    char *copy = text_copy(id);
    VECTOR_PUSH(&copied_ids, copy);
    return names_add(&property_ids, copy, copy);
}

static void forget_properties(struct element *element UNUSED)
{
    names_clear(&property_ids);
    while (copied_ids.count)
        free(copied_ids.items[--copied_ids.count]);
}

static void open_property(struct element *element)
{
    const struct element *owner = element->parent;
    const char *name = element_text(element, "id", nullptr);
    char *copy = text_copy(element_text(element, "value", nullptr)), *value = text_trim(copy);
    if (element_is(owner, "config") && is_first_of_its_id(name))
        option_set(name, value, ORIGIN_PLATFORM, element->place);
    else if (element_is(owner, "host") || element_is(owner, "cluster"))
        set_host_property(owner->object, name, value, element->place);
    else if (element_is(owner, "disk") && text_equal(name, "mount") && is_first_of_its_id(name))
        disk_mount_at(owner->object, value);
    free(copy);
}

static void open_old_storage(struct element *element)
{
    if (!has_noticed_storage)
        report("%s:%ld: <%s> and the other old storage tags are ignored; files take their time from <disk>",
               element->place.file, element->place.line, element_name(element));
    has_noticed_storage = true;
}

static void refuse_include(struct element *element)
{
    fatal_at(element->place, "<include> is not supported: put the text of that file in its place");
}

static void refuse_virtual_machine(struct element *element)
{
    fatal_at(element->place, "virtual machines are not supported");
}

/* The commonest come first. */
static const struct tag tags[] = {
    {"link_ctn", "route zoneRoute bypassRoute bypassZoneRoute", "id direction", open_route_link, nullptr},
    {"route", "zone", "src dst symmetrical", open_route, close_route},
    {"link", "zone", "id bandwidth latency sharing_policy bandwidth_file latency_file state_file state", open_link,
     nullptr},
    {"host", "zone",
     "id speed core pstate coordinates speed_file state_file power availability availability_file state", open_host,
     nullptr},
    {"zoneRoute ASroute", "zone", "src dst gw_src gw_dst symmetrical", open_route, close_route},
    {"router", "zone", "id coordinates", open_router, nullptr},
    {"host_link", "zone", "id up down", open_host_link, nullptr},
    {"peer", "zone", "id speed bw_in bw_out lat coordinates speed_file state_file power availability_file", open_peer,
     nullptr},
    {"cluster", "platform zone",
     "id prefix suffix radical speed core bw lat sharing_policy bb_bw bb_lat bb_sharing_policy limiter_link "
     "loopback_bw loopback_lat router_id topology topo_parameters power availability_file state_file",
     open_cluster, nullptr},
    {"cabinet", "zone", "id prefix suffix radical speed bw lat power", open_cabinet, nullptr},
    {"backbone", "zone", "id bandwidth latency", open_backbone, nullptr},
    {"bypassRoute", "zone", "src dst", open_bypass, close_route},
    {"bypassZoneRoute bypassASroute", "zone", "src dst gw_src gw_dst", open_bypass, close_route},
    {"prop", "config zone cluster host link disk", "id value", open_property, nullptr},
    {"disk", "host", "id read_bw write_bw", open_disk, forget_properties},
    {"zone AS", "platform zone", "id routing", open_zone, nullptr},
    {"trace", "platform zone", "id file periodicity", open_trace, close_trace},
    {"trace_connect", "platform zone", "trace element kind", open_trace_connect, nullptr},
    {"config", "platform", "id", nullptr, forget_properties},
    {"platform", "", "version", open_platform, close_platform},

    /* These serve SimGrid's other interfaces, and mean nothing to an MPI program. */
    {"actor process random gpu", "platform zone", nullptr, nullptr, nullptr},
    {"storage storage_type mount mstorage", "platform zone host", nullptr, open_old_storage, nullptr},
    {"include", "platform zone", nullptr, refuse_include, nullptr},
    {"vm", "platform zone host", nullptr, refuse_virtual_machine, nullptr},
};

void platform_load(const char *path)
{
    xml_read(text_copy(path), tags, COUNT_OF(tags));
}
