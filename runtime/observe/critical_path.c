#include "observe/critical_path.h"

#include "base/pool.h"
#include "base/results.h"

#include <math.h>

/* A long chain is shortened by merging the legs of one site that end within the same part of the run so far. */
enum { FIRST_LIMIT = 1 << 16, PARTS_OF_THE_RUN = 256, MOST_POINTS = 4096 };

struct leg {
    struct leg *before;
    struct call_site *site;
    double seconds, end;
    int references, rank;
    enum activity activity;
    uint32_t run; /* of the shortening that last passed it */
};

struct traveller {
    struct leg *own, *arrived; /* the second is that of the latest transfer to end while it was in a call */
    bool is_on_path;
};

static VECTOR(struct traveller) travellers;
static struct leg *latest; /* the last to be made, which is what woke a rank that no transfer did */
static size_t leg_count, limit = FIRST_LIMIT;

static struct traveller *traveller_of(const struct rank *rank)
{
    while (UNLIKELY(travellers.count <= (size_t)rank->id))
        VECTOR_PUSH(&travellers, (struct traveller){});
    return &travellers.items[rank->id];
}

static double end_of(const struct leg *leg)
{
    return leg ? leg->end : 0;
}

static struct leg *retain(struct leg *leg)
{
    if (leg)
        leg->references++;
    return leg;
}

static void release(struct leg *leg)
{
    for (struct leg *before; leg && --leg->references == 0; leg = before) {
        before = leg->before;
        pool_free(leg, sizeof *leg);
        leg_count--;
    }
}

static void hold(struct leg **holder, struct leg *leg)
{
    retain(leg);
    release(*holder);
    *holder = leg;
}

/* Takes the reference to `before`. */
static struct leg *leg_after(struct leg *before, struct call_site *site, enum activity activity, int rank)
{
    struct leg *leg = pool_allocate(sizeof *leg);
    *leg = (struct leg){before, site, engine_now - end_of(before), engine_now, 1, rank, activity, 0};
    leg_count++;
    return leg;
}

/* Only legs that nothing else leads from can merge, so each such run of them is taken on its own. */
static void shorten(struct leg *leg, uint32_t first_run, uint32_t *run)
{
    double part = engine_now / PARTS_OF_THE_RUN;
    for (struct leg *after = nullptr; leg && leg->run < first_run; leg = after->before) {
        *run += !after || leg->references > 1 || floor(leg->end / part) != floor(after->end / part);
        struct leg **twin = &leg->site->merged[leg->activity];
        if (after && *twin && leg->site->merged_run[leg->activity] == *run) {
            (*twin)->seconds += leg->seconds;
            after->before = retain(leg->before);
            release(leg);
        } else {
            leg->site->merged_run[leg->activity] = leg->run = *run;
            after = *twin = leg;
        }
    }
}

static COLD void shorten_all(void)
{
    static uint32_t run;
    uint32_t first_run = run + 1;
    VECTOR_EACH (traveller, &travellers)
        shorten(traveller->own, first_run, &run);
    limit = 2 * leg_count + FIRST_LIMIT;
}

/* The chain that explains why the rank is where it is, now. The caller gets a reference. */
static struct leg *chain_until_now(const struct rank *rank, struct call_site *site)
{
    const struct traveller *traveller = traveller_of(rank);
    const struct stopwatch *stopwatch = stopwatch_of(rank);
    struct leg *chain = end_of(traveller->arrived) > end_of(traveller->own) ? traveller->arrived : traveller->own;
    if (end_of(chain) >= engine_now)
        return retain(chain);
    bool has_waited = stopwatch->activity == ACTIVITY_WAIT && stopwatch->since < engine_now;
    bool is_just_spawned = !chain && stopwatch->since == engine_now;
    if ((has_waited || is_just_spawned) && end_of(latest) == engine_now)
        return retain(latest);
    enum activity activity =
        stopwatch->activity == ACTIVITY_WAIT && !has_waited ? ACTIVITY_TRANSFER : stopwatch->activity;
    return leg_after(retain(chain), site, activity, rank->id);
}

void critical_path_extend(const struct rank *rank, struct call_site *site)
{
    struct traveller *traveller = traveller_of(rank);
    if (end_of(traveller->own) >= engine_now)
        return;
    struct leg *chain = chain_until_now(rank, site);
    release(traveller->own);
    traveller->own = chain;
    hold(&traveller->arrived, nullptr);
    hold(&latest, chain);
    if (UNLIKELY(leg_count > limit))
        shorten_all();
}

struct leg *critical_path_depart(void)
{
    const struct rank *rank = running_rank;
    struct call_site *site = stopwatch_of(rank)->site;
    /* While the rank computes, it is a nonblocking collective that goes on, from the step that has just ended. */
    if (stopwatch_of(rank)->activity == ACTIVITY_COMPUTE)
        return leg_after(end_of(latest) == engine_now ? retain(latest) : chain_until_now(rank, site), site,
                         ACTIVITY_TRANSFER, rank->id);
    critical_path_extend(rank, site);
    return leg_after(retain(traveller_of(rank)->own), site, ACTIVITY_TRANSFER, rank->id);
}

void critical_path_arrive(struct leg *chain, const struct rank *first, const struct rank *second)
{
    chain->seconds += engine_now - chain->end;
    chain->end = engine_now;
    const struct rank *const ranks[] = {first, second};
    for (int i = 0; i < 2; i++)
        if (ranks[i] && stopwatch_of(ranks[i])->activity != ACTIVITY_COMPUTE)
            hold(&traveller_of(ranks[i])->arrived, chain);
    release(latest);
    latest = chain;
}

void critical_path_write(void)
{
    struct leg *last = nullptr;
    VECTOR_EACH (traveller, &travellers)
        last = end_of(traveller->own) > end_of(last) ? traveller->own : last;
    int64_t ranks = 0;
    double step = end_of(last) / MOST_POINTS, drawn = INFINITY;
    result_begin("");
    for (const struct leg *leg = last; leg; leg = leg->before) {
        leg->site->critical_seconds[leg->activity] += leg->seconds;
        ranks += !travellers.items[leg->rank].is_on_path;
        travellers.items[leg->rank].is_on_path = true;
    }
    result_integer("critical_ranks", ranks);
    result_end();
    for (const struct leg *leg = last; leg && options.report_path; leg = leg->before) {
        if (leg->end > drawn - step && leg->seconds < step)
            continue;
        drawn = leg->end;
        result_begin("critical_legs");
        result_integer("rank", leg->rank);
        result_number("end", leg->end);
        result_number("seconds", leg->seconds);
        result_text("activity", activity_names[leg->activity]);
        result_integer("site", leg->site->number);
        result_end();
    }
}
