/* A platform as a graph for Graphviz. Zones are boxes, and a declared link is a small node that its routes pass. */
#include "base/text.h"
#include "survey/parts.h"

#include <errno.h>
#include <glib.h>
#include <glib/gstdio.h>
#include <inttypes.h>

/* Past these, a cluster is one node, and a platform is more than a picture can show. */
enum { MOST_HOSTS_OF_A_CLUSTER = 64, MOST_PARTS = 3000 };

static GString *nodes, *edges;
static int zone_count;
static struct map numbers, drawn_edges;

static size_t number_of(const void *thing)
{
    if (!map_get(&numbers, (uintptr_t)thing))
        map_put(&numbers, (uintptr_t)thing, (void *)(numbers.count + 1));
    return (uintptr_t)map_get(&numbers, (uintptr_t)thing);
}

/* In a label, markup is special and so are escapes such as \N. */
static void add_label(const char *name, const char *detail)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *marked_up = g_markup_escape_text(valid, -1);
    g_autoptr(GString) escaped = g_string_new(marked_up);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_append_printf(nodes, "label=<%s%s%s >", escaped->str, detail ? "<br/>" : "", detail ? detail : "");
}

static void add_node(const void *thing, const char *style, const char *name, const char *detail)
{
    g_string_append_printf(nodes, "n%zu [%s ", number_of(thing), style);
    add_label(name, detail);
    g_string_append(nodes, "]\n");
}

static void add_edge(const void *a, const void *b)
{
    size_t low = MIN(number_of(a), number_of(b)), high = MAX(number_of(a), number_of(b));
    if (low == high || map_get(&drawn_edges, map_pair(low, high)))
        return;
    map_put(&drawn_edges, map_pair(low, high), edges);
    g_string_append_printf(edges, "n%zu -- n%zu\n", low, high);
}

static void add_host(void *context UNUSED, struct host *host)
{
    add_node(&host->point, "shape=box style=filled fillcolor=\"#dbe9f6\"", host_name(host), nullptr);
}

static void add_router(void *context UNUSED, struct point *router)
{
    add_node(router, "shape=diamond", router->name, nullptr);
}

static void add_link(void *context UNUSED, struct zone *zone UNUSED, struct link *link)
{
    char bandwidth[QUANTITY_TEXT_BYTES], latency[QUANTITY_TEXT_BYTES];
    g_autofree char *detail = g_strdup_printf("%s, %s", quantity_text(bandwidth, link->bandwidth, "Bps"),
                                              quantity_text(latency, link->latency, "s"));
    add_node(link, "shape=plain fontsize=9", link_name(link), detail);
}

/* A cluster has no list of switches. They are where its cables meet: sets of the ends that follow one another on a
 * route. */
static struct map merged_ends;

static const void *junction_of(const void *end)
{
    for (const void *next; (next = map_get(&merged_ends, (uintptr_t)end));)
        end = next;
    return end;
}

static void merge(const void *end, const void *kept)
{
    if (junction_of(end) != junction_of(kept))
        map_put(&merged_ends, (uintptr_t)junction_of(end), (void *)junction_of(kept));
}

/* `cables` gets each of the route's. The address of a cable is its tail, and the next address its head. */
static void join_route(struct host *from, struct host *to, GHashTable *cables)
{
    static struct route route;
    platform_route(from, to, &route);
    const void *at = &from->point;
    VECTOR_EACH (link, &route.links) {
        merge(*link, at);
        at = address_add(*link, 1);
        g_hash_table_add(cables, *link);
    }
    merge(at, &to->point);
}

static void add_topology(struct cluster *cluster)
{
    g_autoptr(GHashTable) cables = g_hash_table_new(nullptr, nullptr);
    cluster->policy = POLICY_SPLITDUPLEX; /* only then has each cable one direction */
    for (int64_t from = 0; from < cluster->host_count; from++)
        for (int64_t to = 0; to < cluster->host_count; to++)
            if (from != to)
                join_route(cluster_host(cluster, from), cluster_host(cluster, to), cables);
    for (GList *each = g_hash_table_get_keys(cables); each; each = g_list_delete_link(each, each)) {
        const void *ends[] = {junction_of(each->data), junction_of(address_add(each->data, 1))};
        for (int i = 0; i < 2; i++)
            if (!map_get(&numbers, (uintptr_t)ends[i]))
                add_node(ends[i], "shape=point width=0.15", "", nullptr);
        add_edge(ends[0], ends[1]);
    }
}

static void add_cluster(const void *centre, struct cluster *cluster)
{
    char bandwidth[QUANTITY_TEXT_BYTES];
    g_autofree char *detail = g_strdup_printf("%" PRId64 " hosts at %s", cluster->host_count,
                                              quantity_text(bandwidth, cluster->link.bandwidth, "Bps"));
    bool is_whole = cluster->host_count <= MOST_HOSTS_OF_A_CLUSTER && platform_host_count() <= MOST_PARTS / 10;
    add_node(centre, is_whole && cluster->topology ? "shape=plain" : "shape=box3d",
             cluster->topology ? cluster->topology->name : "FLAT", detail);
    for (int64_t i = 0; is_whole && i < cluster->host_count; i++) {
        add_host(nullptr, cluster_host(cluster, i));
        if (!cluster->topology)
            add_edge(centre, &cluster_host(cluster, i)->point);
    }
    if (is_whole && cluster->topology)
        add_topology(cluster);
}

static void enter_zone(void *context UNUSED, struct zone *zone)
{
    zone_count++;
    g_string_append_printf(nodes, "subgraph cluster_%zu {\n", number_of(&zone->point));
    add_label(zone->point.name, nullptr);
    g_string_append(nodes, "\n");
    if (zone->cluster)
        add_cluster(&zone->point, zone->cluster);
    else if (text_is_among(zone_routing_name(zone), "Cluster Vivaldi"))
        add_node(&zone->point, "shape=point width=0.15", "", nullptr);
}

static void leave_zone(void *context UNUSED, struct zone *zone UNUSED)
{
    g_string_append(nodes, "}\n");
}

static void add_cabinet(void *context UNUSED, struct cluster *cabinet)
{
    add_cluster(cabinet, cabinet);
    add_edge(cabinet, &cabinet->model.point.zone->point);
}

/* The centre of a star is null, and a host of a large cluster is not drawn. */
static const void *end_at(const struct zone *zone, const struct point *point)
{
    return !point ? &zone->point : map_get(&numbers, (uintptr_t)point) ? point : &point->zone->point;
}

static void add_route(void *context UNUSED, struct zone *zone, const struct survey_edge *edge)
{
    const void *at = end_at(zone, edge->from_gateway);
    VECTOR_EACH (link, &edge->route.links) {
        if (!map_get(&numbers, (uintptr_t)*link))
            add_link(nullptr, zone, *link);
        add_edge(at, *link);
        at = *link;
    }
    add_edge(at, end_at(zone, edge->to_gateway));
}

static bool render(const char *source, const char *format, const char *path, GError **error)
{
    g_autofree char *input = g_strconcat(path, ".dot.tmp", nullptr), *output = g_strconcat(path, ".tmp", nullptr);
    g_autofree char *input_path = g_canonicalize_filename(input, nullptr),
                    *format_flag = g_strconcat("-T", format, nullptr);
    g_autofree char *output_flag = g_strconcat("-o", output, nullptr);
    char *words[] = {"dot", format_flag, output_flag, input_path, nullptr};
    int status;
    bool is_made = g_file_set_contents(input, source, -1, error) &&
                   g_spawn_sync(nullptr, words, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr, nullptr,
                                &status, error) &&
                   g_spawn_check_wait_status(status, error);
    if (is_made && g_rename(output, path) != 0)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, g_strerror(errno));
    g_remove(input);
    g_remove(output);
    return !*error;
}

bool draw_platform(const char *path)
{
    const char *dot = strrchr(text_base_name(path), '.');
    g_autofree char *format = g_ascii_strdown(dot ? dot + 1 : "", -1);
    if (!text_is_among(format, "dot gv svg png pdf"))
        fatal(STATUS_BAD_INPUT, "cannot draw '%s': its name must end in .svg, .png, .pdf, .dot or .gv", path);
    nodes = g_string_new("graph platform {\noverlap=false fontname=Helvetica\nnode [fontname=Helvetica "
                         "fontsize=11 height=0.3]\nedge [color=gray40]\n");
    edges = g_string_new("");
    platform_survey(&(struct surveyor){enter_zone, leave_zone, add_host, add_router, add_cabinet, nullptr, add_route},
                    nullptr);
    /* Only the layered layout keeps zones apart. */
    g_string_append_printf(nodes, "%s%s\n}\n", edges->str, zone_count > 1 ? "rankdir=LR" : "layout=neato");
    bool is_source = text_is_among(format, "dot gv");
    if (!is_source && numbers.count + drawn_edges.count > MOST_PARTS)
        fatal(STATUS_BAD_INPUT, "cannot draw '%s': the graph has more than %d parts; a .dot file takes any number",
              path, MOST_PARTS);
    g_autoptr(GError) error = nullptr;
    if (is_source ? g_file_set_contents(path, nodes->str, -1, &error) : render(nodes->str, format, path, &error))
        return true;
    report("error: cannot draw '%s'%s: %s", path,
           error->domain == G_SPAWN_ERROR ? ", for which Graphviz is needed" : "", error->message);
    return false;
}
