#include "platform/builtin.h"

#include "base/text.h"
#include "platform/recipe.h"

#include <unistd.h>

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
        option_set(settings[i][0], settings[i][1], ORIGIN_PLATFORM, (struct place){});
    if (!option_is_given(&options.eager_threshold))
        options.eager_threshold = LESSER(16385, options.detached_threshold);
}

bool builtin_is_recipe(const char *text)
{
    return recipe_kind(text) && access(text, F_OK) != 0;
}

int builtin_load(const char *text)
{
    struct place place = {text ? text : "the built-in platform", 0};
    struct recipe recipe = {
        .nodes = text ? 0 : MOST_RANKS, .cores = text ? 1 : 64, .speed = 20e9, .bandwidth = 25e9, .latency = 0.6e-6};
    if (text)
        recipe_read(&recipe, place);
    nodes = NEW(struct cluster);
    *nodes = (struct cluster){
        .prefix = "node",
        .suffix = "",
        .model = {.speed = recipe.speed, .cores = (int)recipe.cores},
        .link = {.bandwidth = recipe.bandwidth, .latency = recipe.latency},
        .policy = POLICY_SPLITDUPLEX,
        .loopback = {.bandwidth = options.loopback_bandwidth,
                     .latency = option_is_given(&options.loopback_latency) ? options.loopback_latency : 0.25e-6,
                     .is_fat_pipe = true},
    };
    recipe_shape(&recipe, nodes, place);
    platform_add_cluster(zone_create(platform_begin(place.file), "cluster", place), nodes, place);
    set_options();
    return (int)recipe.cores;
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
