#include "observe/links.h"

#include "base/map.h"
#include "base/pool.h"
#include "base/results.h"
#include "engine/engine.h"
#include "observe/series.h"

#include <string.h>

enum { LINKS_WRITTEN = 16, SPANS = 256, FIRST_SERIES = 512, MOST_SERIES = 4096, MOST_PAIRS = 1 << 17 };

struct usage {
    const struct link *link;
    double bytes, flow_seconds; /* the second is the sum of its messages' times */
    int64_t messages;
    struct series *rate;
};

static struct map by_link, by_pair; /* the second has lists that end with a null */
static VECTOR(struct usage *) all;
static double highest_load;
static int series_count;

static size_t list_bytes(size_t count)
{
    return (count + 1) * sizeof(struct usage *);
}

static void forget_pairs(void)
{
    for (size_t i = 0; i < by_pair.capacity; i++) {
        struct usage **list = by_pair.entries[i].value;
        size_t count = 0;
        while (list && list[count])
            count++;
        if (list)
            pool_free((void *)list, list_bytes(count));
    }
    map_clear(&by_pair);
}

static COLD struct usage **list_links(struct host *from, struct host *to)
{
    static struct route route;
    platform_route(from, to, &route);
    struct usage **list = (struct usage **)pool_allocate(list_bytes(route.links.count)), **end = list;
    VECTOR_EACH (link, &route.links) {
        *end = map_get(&by_link, (uintptr_t)*link);
        if (!*end) {
            *end = pool_allocate(sizeof **end);
            **end = (struct usage){.link = *link};
            map_put(&by_link, (uintptr_t)*link, *end);
            VECTOR_PUSH(&all, *end);
        }
        end++;
    }
    *end = nullptr;
    return list;
}

/* The time that its bytes take at its full rate. A fat pipe gives that rate to each message, so it holds none up. */
static double load_of(const struct usage *usage)
{
    return usage->link->is_fat_pipe ? 0 : usage->bytes / usage->link->bandwidth;
}

/* Only some links can keep a history: the first that are among the busier, and any that pulls ahead. */
static void consider_for_history(struct usage *usage)
{
    double load = load_of(usage);
    if (load > highest_load * (series_count < FIRST_SERIES ? 0.25 : series_count < MOST_SERIES ? 1 : 1.25)) {
        usage->rate = memory_duplicate(&(struct series){.count = SPANS}, sizeof *usage->rate);
        series_count++;
    }
}

void links_count(struct host *from, struct host *to, int64_t bytes, double start)
{
    uint64_t pair = map_pair(from->point.id, to->point.id);
    struct usage **list = (struct usage **)map_get(&by_pair, pair);
    if (UNLIKELY(!list)) {
        if (by_pair.count == MOST_PAIRS)
            forget_pairs();
        map_put(&by_pair, pair, (void *)(list = list_links(from, to)));
    }
    for (struct usage *usage; (usage = *list); list++) {
        usage->messages++;
        usage->bytes += (double)bytes;
        usage->flow_seconds += engine_now - start;
        if (!usage->rate && options.report_path)
            consider_for_history(usage);
        if (usage->rate && engine_now > start) {
            series_add(usage->rate, start, engine_now, (double)bytes / (engine_now - start));
            highest_load = GREATER(highest_load, load_of(usage));
        }
    }
}

static bool is_busier(const struct usage *a, const struct usage *b)
{
    return load_of(a) != load_of(b) ? load_of(a) > load_of(b) : a->rate && !b->rate;
}

void links_write(double end)
{
    for (size_t shown = 0; shown < LESSER(all.count, LINKS_WRITTEN); shown++) {
        struct usage **best = &all.items[shown];
        for (struct usage **other = best; other < all.items + all.count; other++)
            best = is_busier(*other, *best) ? other : best;
        struct usage *usage = *best;
        *best = all.items[shown];
        all.items[shown] = usage;
        if (load_of(usage) == 0)
            return;
        result_begin("links");
        result_text("name", link_name(usage->link));
        result_number("bandwidth", usage->link->bandwidth);
        result_integer("bytes", (int64_t)usage->bytes);
        result_integer("messages", usage->messages);
        result_number("load_seconds", load_of(usage));
        result_number("message_seconds", usage->flow_seconds);
        if (usage->rate)
            series_write("use", usage->rate, end, usage->link->bandwidth);
        result_number("span_seconds", series_width(SPANS, end));
        result_end();
    }
}
