#include "platform/placement.h"

#include "base/text.h"
#include "platform/builtin.h"

#include <errno.h>
#include <string.h>

enum { LARGEST_HOSTFILE = 1 << 28 };

struct slots {
    struct host *host;
    int64_t count;
};

struct slot_list {
    VECTOR(struct slots) lines; /* if there are none, the platform's hosts in turn */
    size_t next_line;
    int64_t next_slot; /* within that line, or among all slots */
    int64_t total;
};

static struct slot_list whole_run, one_program, *chosen = &whole_run;
static int universe_size;

static int64_t parse_count(const char *text, struct place place)
{
    int64_t count;
    if (!text_to_integer(text, &count) || count < 1 || count > MOST_RANKS)
        fatal_at(place, "bad number of slots '%s': expected 1 to %d", text, MOST_RANKS);
    return count;
}

/* "name", SimGrid's and MPICH's "name:4", or Open MPI's "name slots=4". */
static struct slots parse_line(char *line, struct place place)
{
    struct host *whole = options.platform_path ? platform_find_host(line) : nullptr;
    if (whole)
        return (struct slots){whole, 1};

    char *settings = strchr(line, '=');
    while (settings && settings > line && strchr(" \t=", *settings))
        settings--;
    while (settings && settings > line && !strchr(" \t", *settings))
        settings--;
    if (settings == line)
        fatal_at(place, "expected a host's name before '%s'", line);
    if (settings)
        *settings++ = '\0';

    int64_t count = 0, most = 1;
    char *colon = strrchr(line, ':');
    if (colon) {
        *colon = '\0';
        count = parse_count(colon + 1, place);
    }
    while (settings && *settings) {
        const char *key = text_next_field(&settings, "=");
        if (!settings)
            fatal_at(place, "unexpected '%s': expected a setting such as slots=4", key);
        settings = text_trim(settings);
        const char *value = text_next_field(&settings, " \t");
        if (strcasecmp(key, "slots") == 0 || strcasecmp(key, "cpu") == 0 || strcasecmp(key, "count") == 0)
            count = parse_count(value, place);
        else if (strcasecmp(key, "max_slots") == 0 || strcasecmp(key, "max-slots") == 0)
            most = parse_count(value, place);
        else if (!text_is_among(key, "ifhn binding user username port"))
            fatal_at(place, "unknown setting '%s': expected slots or max_slots", key);
    }

    const char *name = text_trim(line);
    if (!options.platform_path && (!*name || strpbrk(name, " \t,;")))
        fatal_at(place, "bad host name '%s': expected one host a line, as name, name:4 or name slots=4", name);
    struct host *host = options.platform_path ? platform_find_host(name) : builtin_host_named(name);
    if (!host)
        fatal_at(place, "unknown host '%s': %s has hosts such as '%s'", name, options.platform_path,
                 host_name(platform_host(0)));
    return (struct slots){host, count ? count : most};
}

static void add_line(struct slot_list *list, char *line, struct place place)
{
    struct slots slots = parse_line(line, place);
    /* A platform's own setting is only the default for hosts that no list gives. */
    if (options.ranks_per_host && !option_place(&options.ranks_per_host).file)
        slots.count = options.ranks_per_host;
    VECTOR_PUSH(&list->lines, slots);
    list->total += slots.count;
}

static void read_hosts(struct slot_list *list, const char *hosts)
{
    char *text = text_copy(hosts), *rest = text;
    for (char *line; (line = text_next_field(&rest, ","));)
        add_line(list, line, (struct place){});
    free(text);
}

static void read_hostfile(const char *path)
{
    struct place place = {path, 0};
    size_t length;
    char *text = text_read_file(path, LARGEST_HOSTFILE, &length), *rest = text;
    if (!text && errno == EFBIG)
        fatal_at(place, "a hostfile may have at most %d MiB", LARGEST_HOSTFILE >> 20);
    if (!text)
        fatal_at(place, "cannot read the hostfile: %s", strerror(errno));
    if (strlen(text) != length)
        fatal_at(place, "the hostfile has null bytes, as UTF-16 has; save it as UTF-8");
    if (text_starts_with(rest, "\xEF\xBB\xBF"))
        rest += 3;

    while (rest) {
        bool crlf = text_starts_with(rest + strcspn(rest, "\r\n"), "\r\n");
        char *line = strsep(&rest, "\r\n");
        if (crlf)
            rest++;
        place.line++;
        line = text_next_field(&line, "#");
        if (*line)
            add_line(&whole_run, line, place);
    }
    free(text);
    if (!whole_run.total)
        fatal_at((struct place){path, 0}, "the hostfile names no host");
}

static int default_slots = 1;

/* Where no list gives them. */
static int64_t slots_per_host(void)
{
    return options.ranks_per_host ? options.ranks_per_host : default_slots;
}

int placement_load(void)
{
    if (options.ranks_per_host > MOST_RANKS)
        fatal_at(option_place(&options.ranks_per_host), "a host may have at most %d slots", MOST_RANKS);

    if (options.platform_path && !builtin_is_recipe(options.platform_path))
        platform_load(options.platform_path);
    else
        default_slots = builtin_load(options.platform_path);
    int64_t slots =
        options.platform_path ? slots_per_host() * platform_host_count() : GREATER(options.ranks_per_host, 1);
    if (options.hosts)
        read_hosts(&whole_run, options.hosts);
    else if (options.hostfile_path)
        read_hostfile(options.hostfile_path);
    slots = whole_run.total ? whole_run.total : slots;
    int64_t ranks = options.ranks ? options.ranks : slots;
    if (ranks > MOST_RANKS)
        fatal(STATUS_BAD_INPUT, "%lld ranks are too many: the limit is %d", (long long)ranks, MOST_RANKS);
    if (!options.platform_path && !whole_run.total)
        slots = (ranks / default_slots + 1) * default_slots; /* it grows, so there is always room to spawn */
    universe_size = (int)LESSER(GREATER(slots, ranks), MOST_RANKS);
    return (int)ranks;
}

int placement_universe_size(void)
{
    return universe_size;
}

void placement_choose(const char *hosts)
{
    free(one_program.lines.items);
    one_program = (struct slot_list){};
    if (hosts)
        read_hosts(&one_program, hosts);
    chosen = hosts ? &one_program : &whole_run;
}

static struct host *next_host(struct slot_list *list)
{
    if (!list->lines.count)
        return platform_host(list->next_slot++ / slots_per_host() % platform_host_count());
    struct slots slots = list->lines.items[list->next_line];
    if (++list->next_slot == slots.count) {
        list->next_slot = 0;
        list->next_line = (list->next_line + 1) % list->lines.count;
    }
    return slots.host;
}

struct host *placement_next(void)
{
    struct host *host = next_host(chosen);
    host->rank_count++;
    return host;
}
