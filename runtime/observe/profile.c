#include "observe/profile.h"

#include "base/results.h"

struct call_site {
    struct origin origin;
    int64_t count;
    double seconds, compute_seconds; /* in the calls, and in the computation that led up to them */
};

struct stopwatch {
    struct call_site *site;
    double since;
};

static struct map by_origin;
static VECTOR(struct call_site *) sites;
static VECTOR(struct stopwatch) stopwatches; /* by rank */

static struct call_site *site_of(struct origin origin)
{
    uint64_t key = (uintptr_t)origin.site ^ hash_mix((uintptr_t)origin.call);
    struct call_site *site = map_get(&by_origin, key);
    if (!site) {
        site = memory_duplicate(&(struct call_site){.origin = origin}, sizeof *site);
        map_put(&by_origin, key, site);
        VECTOR_PUSH(&sites, site);
    }
    return site;
}

static void begin(struct rank *rank, struct origin origin)
{
    while (stopwatches.count <= (size_t)rank->id)
        VECTOR_PUSH(&stopwatches, (struct stopwatch){.since = engine_now});
    struct stopwatch *stopwatch = &stopwatches.items[rank->id];
    struct call_site *site = site_of(origin);
    site->count++;
    site->compute_seconds += engine_now - stopwatch->since;
    *stopwatch = (struct stopwatch){site, engine_now};
}

void profile_enter(struct rank *rank)
{
    begin(rank, rank->process->origin);
}

void profile_leave(struct rank *rank)
{
    struct stopwatch *stopwatch = &stopwatches.items[rank->id];
    stopwatch->site->seconds += engine_now - stopwatch->since;
    stopwatch->since = engine_now;
}

void profile_exit(struct rank *rank)
{
    begin(rank, (struct origin){"exit", NULL});
}

void profile_write(void)
{
    VECTOR_EACH (each, &sites) {
        const struct call_site *site = *each;
        struct frame frame = symbols_find(site->origin.site);
        result_begin("calls");
        result_text("call", site->origin.call);
        result_text("function", frame.function);
        result_text("file", frame.place.file);
        if (frame.place.line)
            result_integer("line", frame.place.line);
        result_integer("count", site->count);
        result_number("seconds", site->seconds);
        result_number("compute_seconds", site->compute_seconds);
        result_end();
    }
}
