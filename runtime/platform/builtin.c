#include "platform/builtin.h"

#include "base/text.h"
#include "platform/cluster.h"

static struct cluster *nodes;
static struct names given_names;
static int64_t named_count;

/* SimGrid's factors and window describe TCP over gigabit Ethernet, and would misrepresent this network. */
static void set_options(void)
{
    static const char *const settings[][2] = {{"network/latency-factor", "0:1;16400:3"},
                                              {"network/bandwidth-factor", "0.95"},
                                              {"network/TCP-gamma", "0"},
                                              {"network/crosstraffic", "no"}};
    for (size_t i = 0; i < COUNT_OF(settings) && !option_is_given(&options.network_model); i++)
        option_set(settings[i][0], settings[i][1], ORIGIN_PLATFORM, (struct place){0});
    if (!option_is_given(&options.eager_threshold))
        options.eager_threshold = LESSER(16385, options.detached_threshold);
}

void builtin_load(void)
{
    struct place place = {"the built-in platform", 0};
    nodes = NEW(struct cluster);
    *nodes = (struct cluster){
        .prefix = "node",
        .suffix = "",
        .model = {.speed = 20e9, .cores = BUILTIN_CORES},
        .link = {.bandwidth = 25e9, .latency = 0.6e-6},
        .policy = POLICY_SPLITDUPLEX,
        .loopback = {.bandwidth = options.loopback_bandwidth,
                     .latency = option_is_given(&options.loopback_latency) ? options.loopback_latency : 0.25e-6,
                     .is_fat_pipe = true},
    };
    cluster_set_radicals(nodes, "0-16777215", place);
    platform_add_cluster(zone_create(platform_begin(place.file), "cluster", place), nodes, place);
    set_options();
}

struct host *builtin_host_named(const char *name)
{
    struct host *host = names_find(&given_names, name, true);
    if (!host) {
        host = cluster_host(nodes, named_count++);
        host->point.name = text_copy(name);
        names_add(&given_names, host->point.name, host);
    }
    return host;
}
