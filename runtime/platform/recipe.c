#include "platform/recipe.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { DEFAULT_RADIX = 64, MOST_CORES = 1 << 20, MOST_TORUS_ASPECT = 4 };

struct recipe_kind {
    const char *names, *topology, *own_keys;
    /* Returns topo_parameters, for at least `recipe->nodes` hosts. */
    char *(*parameters)(struct recipe *recipe, struct place place);
};

static int64_t divided_up(int64_t amount, int64_t parts)
{
    return (amount + parts - 1) / parts;
}

static char *appended(char *list, int64_t number)
{
    char *longer = list ? text_format("%s,%" PRId64, list, number) : text_format("%" PRId64, number);
    free(list);
    return longer;
}

/*
 * A switch below the top gives `taper` times as many ports to its children as to its parents, at the first level, and
 * as many at the others. The top has no parents, so all its ports lead down.
 */
static char *fat_tree_parameters(struct recipe *recipe, struct place place)
{
    int64_t radix = recipe->radix ? recipe->radix : DEFAULT_RADIX, taper = GREATER(recipe->taper, 1);
    if (radix < 4 || taper >= radix)
        fatal_at(place, "a switch needs a radix of at least 4, and above the taper");
    char *children = nullptr, *parents = nullptr;
    int levels = 0;
    for (int64_t left = recipe->nodes, ports_up = 1; left > 1 || !levels; levels++) {
        int64_t up = radix / (levels ? 2 : taper + 1), down = left <= radix ? left : levels ? up : up * taper;
        children = appended(children, down);
        parents = appended(parents, ports_up);
        left = divided_up(left, down);
        ports_up = up;
    }
    char *widths = nullptr;
    for (int level = 0; level < levels; level++)
        widths = appended(widths, 1);
    char *text = text_format("%d;%s;%s;%s", levels, children, parents, widths);
    free(children);
    free(parents);
    free(widths);
    return text;
}

/* Three dimensions: the most even that hold exactly the nodes, or else nearly a cube with some to spare. */
static char *torus_parameters(struct recipe *recipe, struct place place UNUSED)
{
    if (recipe->dimensions) {
        for (char *cross; (cross = strpbrk(recipe->dimensions, "xX"));)
            *cross = ',';
        return text_copy(recipe->dimensions);
    }
    int64_t nodes = recipe->nodes, side = (int64_t)ceil(cbrt((double)nodes) - 1e-9);
    int64_t second = (int64_t)ceil(sqrt((double)divided_up(nodes, side)));
    int64_t best[] = {side, second, divided_up(nodes, side * second)}, aspect = MOST_TORUS_ASPECT + 1;
    for (int64_t z = 1; z <= side; z++)
        for (int64_t y = z; nodes % z == 0 && y * y * z <= nodes; y++)
            if (nodes / z % y == 0 && divided_up(nodes / z / y, z) < aspect) {
                aspect = divided_up(nodes / z / y, z);
                memcpy(best, (int64_t[]){nodes / z / y, y, z}, sizeof best);
            }
    return text_format("%" PRId64 ",%" PRId64 ",%" PRId64, best[0], best[1], best[2]);
}

/* Balanced: a group has twice as many routers as a router has hosts, and a router as much width to other groups. */
static char *dragonfly_parameters(struct recipe *recipe, struct place place UNUSED)
{
    int64_t hosts = (int64_t)ceil(cbrt((double)recipe->nodes / 4) - 1e-9), routers = 2 * hosts;
    return text_format("%" PRId64 ",%" PRId64 ";1,1;%" PRId64 ",1;%" PRId64, divided_up(recipe->nodes, routers * hosts),
                       hosts, routers, hosts);
}

const struct recipe_kind *recipe_kind(const char *text)
{
    static const struct recipe_kind kinds[] = {
        {"flat", nullptr, "", nullptr},
        {"fattree fat-tree fat_tree", "FAT_TREE", "radix taper", fat_tree_parameters},
        {"torus", "TORUS", "dims", torus_parameters},
        {"dragonfly", "DRAGONFLY", "", dragonfly_parameters}};
    char name[16] = "";
    for (size_t i = 0; i < sizeof name - 1 && text[i] && text[i] != ':'; i++)
        name[i] = (char)tolower((unsigned char)text[i]);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_is_among(name, kinds[i].names))
            return &kinds[i];
    return nullptr;
}

static void read_setting(struct recipe *recipe, const char *key, const char *value, struct place place)
{
    const struct {
        const char *key;
        int64_t *count, most;
        double *quantity;
        enum unit unit;
    } keys[] = {{"nodes", &recipe->nodes, .most = MOST_CLUSTER_HOSTS},
                {"cores", &recipe->cores, .most = MOST_CORES},
                {"radix", &recipe->radix, .most = MOST_CORES},
                {"taper", &recipe->taper, .most = MOST_CORES},
                {"speed", .quantity = &recipe->speed, UNIT_FLOPS},
                {"bw", .quantity = &recipe->bandwidth, UNIT_BYTES_PER_SECOND},
                {"lat", .quantity = &recipe->latency, UNIT_SECONDS}};
    if (!text_is_among(key, "nodes cores speed bw lat") && !text_is_among(key, recipe->kind->own_keys))
        fatal_at(place, "unknown key '%s'; the keys are: nodes cores speed bw lat %s", key, recipe->kind->own_keys);
    if (text_equal(key, "dims"))
        recipe->dimensions = text_copy(value);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        int64_t *count = keys[i].count;
        if (!text_equal(key, keys[i].key))
            continue;
        if (count && (!text_to_integer(value, count) || *count < 1 || *count > keys[i].most))
            fatal_at(place, "bad value '%s' for '%s': expected a whole number from 1 to %" PRId64, value, key,
                     keys[i].most);
        if (!count && (!quantity_parse(value, keys[i].unit, keys[i].quantity) ||
                       (*keys[i].quantity == 0 && keys[i].unit != UNIT_SECONDS)))
            fatal_at(place, "bad value '%s' for '%s': expected %s", value, key, quantity_hint(keys[i].unit));
    }
}

void recipe_read(struct recipe *recipe, struct place place)
{
    recipe->kind = recipe_kind(place.file);
    char *copy = text_copy(place.file), *rest = copy;
    strsep(&rest, ":");
    for (char *value; (value = text_next_field(&rest, ","));) {
        char *key = strsep(&value, "=");
        if (*key && !value)
            fatal_at(place, "bad setting '%s': expected KEY=VALUE", key);
        if (value)
            read_setting(recipe, text_trim(key), text_trim(value), place);
    }
    free(copy);
    if (!recipe->nodes && !recipe->dimensions)
        recipe->nodes =
            GREATER(divided_up(options.ranks, options.ranks_per_host ? options.ranks_per_host : recipe->cores), 1);
}

static void number_hosts(struct cluster *cluster, int64_t count, struct place place)
{
    char *radicals = text_format("0-%" PRId64, count - 1);
    cluster_set_radicals(cluster, radicals, place);
    free(radicals);
}

void recipe_shape(struct recipe *recipe, struct cluster *cluster, struct place place)
{
    if (recipe->kind && recipe->kind->parameters) {
        char *parameters = recipe->kind->parameters(recipe, place);
        cluster->topology = topology_named(recipe->kind->topology);
        int64_t room = cluster->topology->configure(cluster, parameters, place);
        if (recipe->nodes > room)
            fatal_at(place, "the dimensions hold %" PRId64 " nodes, not %" PRId64, room, recipe->nodes);
        recipe->nodes = recipe->nodes ? recipe->nodes : room;
        free(parameters);
        free(recipe->dimensions);
    }
    number_hosts(cluster, recipe->nodes, place);
}
