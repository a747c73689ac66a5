#include "observe/profile.h"

#include "base/results.h"
#include "base/text.h"

enum { MOST_ROWS = 1024 };

const char *const activity_names[ACTIVITY_COUNT] = {"compute", "transfer", "wait"};
void (*profile_on_stretch)(const struct rank *, enum activity, double, const struct call_site *);

static struct map by_origin;
static VECTOR(struct call_site *) sites;
static VECTOR(struct stopwatch) stopwatches;

struct call_site *profile_site(struct origin origin)
{
    uint64_t key = (uintptr_t)origin.site ^ hash_mix((uintptr_t)origin.call);
    struct call_site *site = map_get(&by_origin, key);
    if (!site) {
        site = NEW(struct call_site);
        *site =
            (struct call_site){origin, (int)sites.count, .is_for_files = text_starts_with(origin.call, "MPI_File_")};
        map_put(&by_origin, key, site);
        VECTOR_PUSH(&sites, site);
    }
    return site;
}

struct stopwatch *stopwatch_of(const struct rank *rank)
{
    while (UNLIKELY(stopwatches.count <= (size_t)rank->id))
        VECTOR_PUSH(&stopwatches, (struct stopwatch){.since = rank_by_id((int)stopwatches.count)->start_date});
    return &stopwatches.items[rank->id];
}

static void turn_to(const struct rank *rank, struct stopwatch *stopwatch, enum activity next)
{
    double seconds = engine_now - stopwatch->since;
    if (seconds > 0) {
        stopwatch->seconds[stopwatch->activity] += seconds;
        stopwatch->site->seconds[stopwatch->activity] += seconds;
        if (profile_on_stretch)
            profile_on_stretch(rank, stopwatch->activity, stopwatch->since, stopwatch->site);
    }
    stopwatch->since = engine_now;
    stopwatch->activity = next;
}

static enum activity activity_in_call(const struct stopwatch *stopwatch)
{
    return stopwatch->transfers || stopwatch->site->is_for_files ? ACTIVITY_TRANSFER : ACTIVITY_WAIT;
}

void profile_enter(const struct rank *rank, struct call_site *site)
{
    struct stopwatch *stopwatch = stopwatch_of(rank);
    stopwatch->site = site;
    stopwatch->site->count++;
    turn_to(rank, stopwatch, activity_in_call(stopwatch));
}

void profile_leave(const struct rank *rank)
{
    turn_to(rank, stopwatch_of(rank), ACTIVITY_COMPUTE);
}

void profile_count_transfer(const struct rank *rank, int change)
{
    struct stopwatch *stopwatch = stopwatch_of(rank);
    stopwatch->transfers += change;
    if (stopwatch->activity != ACTIVITY_COMPUTE && stopwatch->activity != activity_in_call(stopwatch))
        turn_to(rank, stopwatch, activity_in_call(stopwatch));
}

void profile_stop(void)
{
    for (int id = 0; id < rank_count(); id++) {
        const struct rank *rank = rank_by_id(id);
        if (!rank->has_exited && stopwatch_of(rank)->activity == ACTIVITY_COMPUTE)
            profile_enter(rank, profile_site((struct origin){"stop", nullptr}));
        if (!rank->has_exited)
            profile_leave(rank);
    }
}

static void write_parts(const char *prefix, const double seconds[ACTIVITY_COUNT], double divisor)
{
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++) {
        char key[64];
        snprintf(key, sizeof key, "%s%s_seconds", prefix, activity_names[activity]);
        result_number(key, seconds[activity] / divisor);
    }
}

static void write_origin(struct origin origin)
{
    struct frame frame = symbols_find(origin.site);
    result_text("call", origin.call);
    result_text("function", frame.function);
    result_text("file", frame.place.file);
    if (frame.place.line)
        result_integer("line", frame.place.line);
}

static void write_sites(void)
{
    VECTOR_EACH (each, &sites) {
        const struct call_site *site = *each;
        result_begin("calls");
        write_origin(site->origin);
        result_integer("count", site->count);
        result_integer("bytes", site->bytes);
        result_number("seconds", site->seconds[ACTIVITY_TRANSFER] + site->seconds[ACTIVITY_WAIT]);
        write_parts("", site->seconds, 1);
        if (options_ask_for_analysis())
            write_parts("critical_", site->critical_seconds, 1);
        result_end();
    }
}

/* The mean over some ranks, into the open record. */
static void write_mean(int first, int count, const char *prefix)
{
    double sums[ACTIVITY_COUNT] = {};
    for (int id = first; id < first + count; id++)
        for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
            sums[activity] += stopwatch_of(rank_by_id(id))->seconds[activity];
    write_parts(prefix, sums, count);
}

/* What the numbers of sites stand for, since the supervisor merges and sorts the calls. */
static void write_site_names(void)
{
    VECTOR_EACH (site, &sites) {
        result_begin("sites");
        write_origin((*site)->origin);
        result_end();
    }
}

static void write_ranks(void)
{
    int each = (rank_count() + MOST_ROWS - 1) / MOST_ROWS;
    for (int first = 0; first < rank_count(); first += each) {
        int count = LESSER(each, rank_count() - first);
        double seconds = 0;
        for (int id = first; id < first + count; id++)
            seconds += stopwatch_of(rank_by_id(id))->since - rank_by_id(id)->start_date;
        result_begin("rank_times");
        result_integer("rank", first);
        result_integer("ranks", count);
        result_number("seconds", seconds / count);
        write_mean(first, count, "");
        result_end();
    }
}

void profile_write(void)
{
    struct rank *busiest = rank_by_id(0);
    stopwatch_of(rank_by_id(rank_count() - 1));
    for (int id = 1; id < rank_count(); id++)
        if (stopwatches.items[id].seconds[ACTIVITY_COMPUTE] > stopwatch_of(busiest)->seconds[ACTIVITY_COMPUTE])
            busiest = rank_by_id(id);
    result_begin("");
    write_mean(0, rank_count(), "mean_");
    result_integer("busiest_rank", busiest->id);
    result_text("busiest_host", host_name(busiest->host));
    result_number("busiest_compute_seconds", stopwatch_of(busiest)->seconds[ACTIVITY_COMPUTE]);
    result_end();
    if (options_ask_for_analysis())
        write_ranks();
    if (options.report_path)
        write_site_names();
    write_sites();
}
