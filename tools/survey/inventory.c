/* What a platform is made of. */
#include "survey/parts.h"

#include <inttypes.h>
#include <math.h>

enum { ZONES_SHOWN = 20 };

static struct {
    int64_t zones, routers, links, routes;
    double cores, flops, slowest, fastest;
} total = {.slowest = INFINITY};

static void count_hosts(const struct host *model, int64_t count)
{
    total.cores += (double)count * model->cores;
    total.flops += (double)count * model->cores * model->speed;
    total.slowest = fmin(total.slowest, model->speed);
    total.fastest = fmax(total.fastest, model->speed);
}

static void print_cluster(struct cluster *cluster)
{
    char first[QUANTITY_TEXT_BYTES], second[QUANTITY_TEXT_BYTES];
    printf("%s cluster of %" PRId64 " hosts, %s to %s; links of %s and %s",
           cluster->topology ? cluster->topology->name : "FLAT", cluster->host_count,
           host_name(cluster_host(cluster, 0)), host_name(cluster_host(cluster, cluster->host_count - 1)),
           quantity_text(first, cluster->link.bandwidth, "Bps"), quantity_text(second, cluster->link.latency, "s"));
    if (cluster->backbone.bandwidth > 0)
        printf("; backbone of %s", quantity_text(first, cluster->backbone.bandwidth, "Bps"));
    for (int i = 0; cluster->topology && i < MOST_DIMENSIONS && cluster->shape.sizes[i]; i++)
        printf("%s%" PRId64, i ? " x " : "; sizes ", cluster->shape.sizes[i]);
    putchar('\n');
}

static void on_zone(void *context UNUSED, struct zone *zone)
{
    if (zone->cluster)
        count_hosts(&zone->cluster->model, zone->cluster->host_count);
    if (++total.zones > ZONES_SHOWN)
        return;
    printf("%*s%s: ", 2 * zone->depth, "", zone->point.name);
    if (zone->cluster)
        print_cluster(zone->cluster);
    else
        printf("%s routing\n", zone_routing_name(zone));
}

static void on_host(void *context UNUSED, struct host *host)
{
    count_hosts(host, 1);
}

static void on_router(void *context UNUSED, struct point *router UNUSED)
{
    total.routers++;
}

static void on_cabinet(void *context UNUSED, struct cluster *cabinet)
{
    count_hosts(&cabinet->model, cabinet->host_count);
}

static void on_link(void *context UNUSED, struct zone *zone UNUSED, struct link *link UNUSED)
{
    total.links++;
}

static void on_edge(void *context UNUSED, struct zone *zone UNUSED, const struct survey_edge *edge UNUSED)
{
    total.routes++;
}

void print_inventory(void)
{
    char slowest[QUANTITY_TEXT_BYTES], fastest[QUANTITY_TEXT_BYTES], all[QUANTITY_TEXT_BYTES];
    printf("Platform %s:\n", options.platform_path ? options.platform_path : "built in, which grows with the job");
    platform_survey(&(struct surveyor){on_zone, nullptr, on_host, on_router, on_cabinet, on_link, on_edge}, nullptr);
    if (total.zones > ZONES_SHOWN)
        printf("  and %" PRId64 " more zones\n", total.zones - ZONES_SHOWN);
    bool is_mixed = total.slowest < total.fastest;
    printf("%" PRId64 " hosts with %.0f cores of %s%s%s, %s in all\n", platform_host_count(), total.cores,
           is_mixed ? quantity_text(slowest, total.slowest, "f") : "", is_mixed ? " to " : "",
           quantity_text(fastest, total.fastest, "f"), quantity_text(all, total.flops, "f"));
    if (total.links)
        printf("Declared: %" PRId64 " links, %" PRId64 " routers, %" PRId64 " routes\n", total.links, total.routers,
               total.routes);
}
