/*
 * Incremental progressive filling, with one virtual clock for each bottleneck.
 *
 * A flow is either *pinned* in the *group* of its bottleneck, at the group's level, or *released* while the solver
 * looks for its new level. A change marks the resources that it concerns. At the end of the instant the solver visits
 * them from the lowest level up, so the work follows the reach of the change and not the number of flows.
 *
 * All flows of a group do their work (amount * penalty) at one pace. The group therefore keeps one clock of work done
 * and a heap of the readings at which its flows end: a change of pace touches no flow. A flow that is alone on all its
 * resources has only a timer, until another meets it.
 */
#include "model/sharing.h"

#include "base/options.h"
#include "base/pool.h"

#include <math.h>

/*
 * Moving a level touches every flow of the group. In a crowd the level is left alone until it is 2% off, while the
 * clock's pace makes up the difference, so that a lone bottleneck stays exact.
 */
static constexpr double CROWD_TOLERANCE = 0.02;
static constexpr double ROUNDING = 1e-9;
enum { CROWDED_GROUP = 64, CROWDED_RESOURCE = 256, CROWDED_NETWORK = 16384, FEW_MEMBERS = 32 };
/*
 * So is any network on which exactness has proved dear: the solver has moved this many flows, beyond a few moves for
 * each flow that started. Regular traffic never gets there.
 */
enum { MOST_EXCESS_MOVES = 100000, MOVES_FOR_A_FLOW = 6 };
/* Where both the network and the resource hold many times a crowd, the tolerance grows with the root of that factor. */
enum { MOST_CROWDING = 64 };

struct member {
    struct flow *flow;
    uint32_t weight, hop;
};

struct members {
    struct member *items;
    uint32_t count, capacity;
};

/* A flow's *load* is its use of a resource per unit of level: weight / penalty. */
struct resource {
    double spare; /* capacity less what pinned flows use */
    double released_load;
    double released_demand; /* the most that the released flows could use */
    uint32_t released_count, group_count;
    struct members members;
    double capacity;
    struct heap_node in_agenda;
    bool marked, touched, has_new_release;

    double group_load, level;
    struct members released; /* kept while there is a group; may list flows that have been pinned since */
    double clock, clock_date, pace;
    struct heap endings;
    struct timer timer;
};

struct hop {
    struct resource *resource;
    uint32_t weight, member;
};

struct flow {
    double level;
    double unit_load;            /* of a weight of one twentieth */
    struct resource *bottleneck; /* whose heap holds the flow; null at first */
    double top_level;            /* when it is alone */
    struct heap_node ending;
    uint32_t hop_count;
    bool released, capped;
    double work, start_date;
    struct timer alone; /* set while it shares no resource, and the solver knows nothing of it */
    struct event start, *done;
    struct hop hops[];
};

/* A flow that may join the group being formed. It lowers the group's level only if its own level is higher. */
struct candidate {
    struct flow *flow;
    double level, load;
};

static void solve(struct event *event);

static struct event solving = {.fire = solve};
static bool solve_is_due;
static size_t live_flows;
static int64_t excess_moves;
static struct heap agenda; /* by a lower bound of the level at which the resource needs attention */
static VECTOR(struct resource *) marked, touched;
static VECTOR(struct candidate) candidates;

static void members_destroy(struct members *members)
{
    if (members->capacity)
        pool_free(members->items, members->capacity * sizeof *members->items);
}

static void members_add(struct members *members, struct member member)
{
    if (members->count == members->capacity)
        members->items = pool_grow(members->items, &members->capacity, sizeof *members->items);
    members->items[members->count++] = member;
}

static void request_solve(void)
{
    if (!solve_is_due) {
        solve_is_due = true;
        event_defer(&solving);
    }
}

/* Its place in the agenda must be worked out again. */
static void mark(struct resource *resource)
{
    if (!resource->marked) {
        resource->marked = true;
        VECTOR_PUSH(&marked, resource);
    }
}

/* Brings the clock up to date. The pace and the timer are set again when the solver ends. */
static void touch(struct resource *resource)
{
    if (resource->touched)
        return;
    resource->touched = true;
    resource->clock =
        resource->endings.count ? resource->clock + (engine_now - resource->clock_date) * resource->pace : 0;
    resource->clock_date = engine_now;
    VECTOR_PUSH(&touched, resource);
}

static void release(struct flow *flow)
{
    flow->released = true;
    for (struct hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        struct resource *resource = hop->resource;
        double load = hop->weight * flow->unit_load;
        resource->spare += load * flow->level;
        resource->released_load += load;
        resource->released_demand += load * flow->top_level;
        if (resource->group_count) {
            if (!resource->released_count)
                resource->released.count = 0;
            members_add(&resource->released, (struct member){flow, hop->weight, 0});
        }
        resource->released_count++;
        resource->has_new_release = true;
        mark(resource);
    }
}

/* Takes a pinned flow out of its group, and gives back the part of its level that is above `kept_level`. */
static void unpin(struct flow *flow, double kept_level)
{
    double freed = (flow->level - kept_level) * flow->unit_load;
    for (struct hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        struct resource *resource = hop->resource;
        resource->spare += hop->weight * freed;
        if (resource == flow->bottleneck)
            resource->group_load = --resource->group_count ? resource->group_load - hop->weight * flow->unit_load : 0;
        if (resource->group_count)
            mark(resource);
    }
}

static void end_release(struct flow *flow, const struct resource *bottleneck, double level)
{
    flow->released = false;
    for (struct hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        struct resource *resource = hop->resource;
        double load = hop->weight * flow->unit_load;
        resource->spare -= load * level;
        if (--resource->released_count) {
            resource->released_load -= load;
            resource->released_demand -= load * flow->top_level;
        } else {
            resource->released_load = resource->released_demand = 0; /* exactly, whatever the rounding */
        }
        if (resource->group_count && resource != bottleneck)
            mark(resource);
    }
}

static void pin(struct flow *flow, struct resource *bottleneck, double load, double level)
{
    if (flow->released)
        end_release(flow, bottleneck, level);
    else
        unpin(flow, level);
    excess_moves++;
    flow->level = level;
    bottleneck->group_load += load;
    bottleneck->group_count++;

    struct resource *former = flow->bottleneck;
    if (former == bottleneck)
        return;
    if (former) {
        touch(former);
        flow->work = heap_key(&former->endings, &flow->ending) - former->clock;
        heap_remove(&former->endings, &flow->ending);
    }
    flow->bottleneck = bottleneck;
    heap_set(&bottleneck->endings, &flow->ending, bottleneck->clock + flow->work);
}

static double tolerance_of(const struct resource *resource)
{
    if (UNLIKELY(live_flows > CROWDED_NETWORK)) {
        double crowding = LESSER((double)live_flows / CROWDED_NETWORK, (double)resource->members.count / CROWDED_GROUP);
        return CROWD_TOLERANCE * sqrt(GREATER(LESSER(crowding, MOST_CROWDING), 1));
    }
    bool is_crowded = resource->group_count >= CROWDED_GROUP || resource->members.count >= CROWDED_RESOURCE ||
                      excess_moves > MOST_EXCESS_MOVES;
    return is_crowded ? CROWD_TOLERANCE : ROUNDING;
}

/* -1 or 1 if the level that would just fill the resource is clearly below or above its group's level, else 0. */
static int level_drift(const struct resource *resource)
{
    double excess = resource->spare - resource->released_load * resource->level;
    double margin = tolerance_of(resource) * resource->level * (resource->group_load + resource->released_load);
    return (excess > margin) - (excess < -margin);
}

/* The level at which the group and the released flows would fill the resource, the others staying as they are. */
static double filling_level(const struct resource *resource)
{
    return (resource->spare + resource->group_load * resource->level) /
           (resource->group_load + resource->released_load);
}

static bool can_fill(const struct resource *resource)
{
    return resource->released_demand >= resource->spare - ROUNDING * resource->capacity;
}

static double agenda_key(const struct resource *resource)
{
    if (resource->group_count) {
        int drift = level_drift(resource);
        if (drift < 0)
            return filling_level(resource);
        return drift > 0 || resource->released_count ? resource->level : INFINITY;
    }
    if (resource->released_count)
        return can_fill(resource) ? resource->spare / resource->released_load : INFINITY;
    return resource->spare < -ROUNDING * resource->capacity ? 0 : INFINITY;
}

/* Only a release can lower the key of a resource that is in the agenda. Higher keys are found when it comes up. */
static void update_agenda(void)
{
    for (size_t i = 0; i < marked.count; i++) {
        struct resource *resource = marked.items[i];
        bool listed = resource->in_agenda.position;
        if (resource->group_count)
            touch(resource);
        if (!listed || resource->has_new_release) {
            double key = agenda_key(resource);
            if (key < (listed ? heap_key(&agenda, &resource->in_agenda) : INFINITY))
                heap_set(&agenda, &resource->in_agenda, key);
        }
        resource->marked = resource->has_new_release = false;
    }
    marked.count = 0;
}

/* In a crowd each flow misses the cache, so the loops over many ask for them this far ahead. */
enum { FLOWS_AHEAD = 12, PREFETCHED_FLOW_BYTES = sizeof(struct flow) + 8 * sizeof(struct hop) };

static void prefetch_flow(const struct flow *flow)
{
    for (int offset = 0; offset < PREFETCHED_FLOW_BYTES; offset += CACHE_LINE)
        __builtin_prefetch(address_add(flow, offset));
}

static void release_group(struct resource *resource)
{
    resource->group_count = 0;
    resource->group_load = 0;
    for (uint32_t i = 1; i <= resource->endings.count; i++) {
        if (i + FLOWS_AHEAD <= resource->endings.count)
            prefetch_flow(CONTAINER_OF(resource->endings.entries[i + FLOWS_AHEAD].node, struct flow, ending));
        struct flow *flow = CONTAINER_OF(resource->endings.entries[i].node, struct flow, ending);
        if (!flow->released)
            release(flow);
    }
}

static void join_group(struct resource *resource)
{
    for (uint32_t i = resource->released.count; resource->released_count && i-- > 0;) {
        struct member member = resource->released.items[i];
        if (member.flow->released)
            pin(member.flow, resource, member.weight * member.flow->unit_load, resource->level);
    }
}

/* Finds the level that fills the resource when flows of other groups above it come down to it too. */
static double water_fill(const struct resource *resource)
{
    double own_room = resource->spare + resource->group_load * resource->level;
    double own_load = resource->released_load + resource->group_load;
    double level = own_load > 0 ? own_room / own_load : 0, room = own_room, load = own_load;
    candidates.count = 0;
    for (uint32_t i = 0; i < resource->members.count; i++) {
        if (i + 2 * FLOWS_AHEAD < resource->members.count)
            __builtin_prefetch(resource->members.items[i + 2 * FLOWS_AHEAD].flow);
        struct member member = resource->members.items[i];
        struct flow *flow = member.flow;
        struct candidate candidate = {flow, flow->level, member.weight * flow->unit_load};
        if (flow->released || flow->bottleneck == resource) {
            candidate.level = INFINITY;
        } else if (flow->level > level * (1 + ROUNDING / 10)) {
            room += candidate.load * candidate.level;
            load += candidate.load;
        } else {
            continue;
        }
        VECTOR_PUSH(&candidates, candidate);
    }
    for (size_t before = load > own_load ? 0 : candidates.count; before != candidates.count;) {
        before = candidates.count;
        level = room / load;
        room = own_room;
        load = own_load;
        candidates.count = 0;
        for (size_t i = 0; i < before; i++) {
            struct candidate candidate = candidates.items[i];
            if (candidate.level <= level * (1 + ROUNDING / 10))
                continue;
            candidates.items[candidates.count++] = candidate;
            if (candidate.level < INFINITY) {
                room += candidate.load * candidate.level;
                load += candidate.load;
            }
        }
    }
    return level;
}

static void form_group(struct resource *resource)
{
    double level = water_fill(resource);
    if (resource->group_count && level > resource->level) {
        level = resource->level; /* a group rises only by being released */
    } else if (agenda.count && level > heap_top(&agenda).key + ROUNDING / 10 * fabs(heap_top(&agenda).key)) {
        heap_set(&agenda, &resource->in_agenda, level);
        return;
    }
    touch(resource);
    VECTOR_EACH (candidate, &candidates) {
        if (candidates.items + candidates.count - candidate > FLOWS_AHEAD)
            prefetch_flow(candidate[FLOWS_AHEAD].flow);
        pin(candidate->flow, resource, candidate->load, level);
    }
    resource->level = level;
    if (resource->spare < 0 && resource->spare > -100 * ROUNDING * resource->capacity)
        resource->spare = 0;
}

static void visit_lowest(void)
{
    struct heap_entry top = heap_top(&agenda);
    struct resource *resource = CONTAINER_OF(top.node, struct resource, in_agenda);
    double key = agenda_key(resource);
    if (key < INFINITY && key > top.key + ROUNDING / 1000 * fabs(top.key)) {
        heap_set(&agenda, top.node, key);
        if (heap_top(&agenda).node != top.node)
            return;
    }
    heap_remove(&agenda, top.node);
    if (key == INFINITY)
        return;
    int drift = resource->group_count ? level_drift(resource) : -1;
    if (drift > 0)
        release_group(resource);
    else if (drift == 0)
        join_group(resource);
    else
        form_group(resource);
}

static bool has_room_at(const struct flow *flow, double level)
{
    for (const struct hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++)
        if (hop->resource->spare < hop->resource->released_load * level * (1 - ROUNDING / 1000))
            return false;
    return true;
}

/*
 * If the released flows fill this resource before any other that they cross, it is their bottleneck whatever the
 * agenda holds. That settles most flows of a regular program with no heap at all.
 */
static void try_forming_group_at_once(struct resource *resource)
{
    if (resource->group_count || !resource->released_count || resource->members.count > FEW_MEMBERS ||
        !can_fill(resource))
        return;
    double level = resource->spare / resource->released_load;
    const struct member *first = resource->members.items, *end = first + resource->members.count;
    for (const struct member *member = first; member < end; member++)
        if (member->flow->released ? !has_room_at(member->flow, level)
                                   : member->flow->level > level * (1 + ROUNDING / 10))
            return;
    if (level <= 0)
        return;
    touch(resource);
    for (const struct member *member = first; member < end; member++)
        if (member->flow->released)
            pin(member->flow, resource, member->weight * member->flow->unit_load, level);
    resource->level = level;
}

static double ending_date(const struct resource *resource)
{
    return resource->clock_date + (heap_top(&resource->endings).key - resource->clock) / resource->pace;
}

/*
 * The group takes up what its lagging level leaves. But where the tolerance is wide, the other flows here are taking up
 * their own bottlenecks' slack too, so it gets only its part.
 */
static double pace_of(const struct resource *resource)
{
    if (UNLIKELY(live_flows > CROWDED_NETWORK) && tolerance_of(resource) > CROWD_TOLERANCE)
        return resource->level * resource->capacity / (resource->capacity - resource->spare);
    return resource->level + resource->spare / resource->group_load;
}

static void settle_levels(void)
{
    for (size_t i = 0; i < marked.count; i++)
        try_forming_group_at_once(marked.items[i]);
    for (update_agenda(); agenda.count; update_agenda())
        visit_lowest();
    VECTOR_EACH (item, &touched) {
        struct resource *resource = *item;
        resource->touched = false;
        if (resource->group_count) {
            resource->pace = pace_of(resource);
            timer_set(&resource->timer, ending_date(resource));
        } else {
            timer_cancel(&resource->timer);
        }
    }
    touched.count = 0;
}

static void solve(struct event *event UNUSED)
{
    excess_moves = LESSER(GREATER(excess_moves, 0), (int64_t)2 * MOST_EXCESS_MOVES);
    settle_levels();
    solve_is_due = false;
}

/* A flow's cap is a resource that it has to itself. Spent ones are reused: the solver's lists may still name them. */
static VECTOR(struct resource *) spent_caps;

static struct resource *cap_create(double cap)
{
    if (!spent_caps.count)
        return resource_create(cap);
    struct resource *resource = spent_caps.items[--spent_caps.count];
    resource->capacity = resource->spare = cap;
    return resource;
}

static size_t flow_bytes(uint32_t hop_count)
{
    return sizeof(struct flow) + hop_count * sizeof(struct hop);
}

static void flow_destroy(struct flow *flow)
{
    for (struct hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        struct members *members = &hop->resource->members;
        if (hop->member != --members->count) {
            struct member last = members->items[members->count];
            members->items[hop->member] = last;
            last.flow->hops[last.hop].member = hop->member;
        } else if (!members->count) {
            hop->resource->spare = hop->resource->capacity;
        }
    }
    if (flow->capped)
        VECTOR_PUSH(&spent_caps, flow->hops[flow->hop_count - 1].resource);
    live_flows--;
    pool_free(flow, flow_bytes(flow->hop_count));
}

static void flow_end(struct flow *flow)
{
    event_post(flow->done);
    flow_destroy(flow);
}

static void end_due_flows(struct timer *timer)
{
    struct resource *resource = CONTAINER_OF(timer, struct resource, timer);
    request_solve();
    touch(resource);
    do {
        struct heap_node *node = heap_top(&resource->endings).node;
        heap_remove(&resource->endings, node);
        unpin(CONTAINER_OF(node, struct flow, ending), 0);
        flow_end(CONTAINER_OF(node, struct flow, ending));
    } while (resource->endings.count && ending_date(resource) < engine_now + options.timing_precision);
}

static void end_alone(struct timer *timer)
{
    flow_end(CONTAINER_OF(timer, struct flow, alone));
}

/* Where flows meet, the others that start in the same instant will too, so they go straight to the solver. */
static double last_meeting_date = -1;

static void hand_to_solver(struct flow *flow)
{
    flow->work -= (engine_now - flow->start_date) * flow->top_level;
    timer_cancel(&flow->alone);
    release(flow);
}

static void flow_begin(struct event *start)
{
    struct flow *flow = CONTAINER_OF(start, struct flow, start);
    if (start->next && start->next->fire == flow_begin) {
        const struct flow *next = CONTAINER_OF(start->next, struct flow, start);
        for (uint32_t i = 0; i < next->hop_count; i++)
            __builtin_prefetch(next->hops[i].resource);
    }
    for (uint32_t i = 0; i < flow->hop_count; i++) {
        struct hop *hop = &flow->hops[i];
        struct members *members = &hop->resource->members;
        hop->member = members->count;
        if (members->count)
            last_meeting_date = engine_now;
        if (members->count == 1 && members->items->flow->alone.node.position)
            hand_to_solver(members->items->flow);
        members_add(members, (struct member){flow, hop->weight, i});
    }
    live_flows++;
    excess_moves -= MOVES_FOR_A_FLOW;
    if (last_meeting_date == engine_now) {
        release(flow);
        request_solve();
    } else {
        flow->start_date = engine_now;
        flow->alone.fire = end_alone;
        timer_set(&flow->alone, engine_now + flow->work / flow->top_level);
    }
}

static inline struct flow *flow_create(const struct path *path, double amount, struct event *done)
{
    bool capped = path->cap < INFINITY;
    struct flow *flow = pool_allocate(flow_bytes(path->count + capped));
    *flow = (struct flow){.unit_load = path->unit_load,
                          .top_level = path->top_level,
                          .hop_count = path->count + capped,
                          .capped = capped,
                          .work = amount * path->penalty,
                          .start.fire = flow_begin,
                          .done = done};
    for (uint32_t i = 0; i < path->count; i++)
        flow->hops[i] = (struct hop){path->steps[i].resource, path->steps[i].weight, 0};
    if (capped)
        flow->hops[path->count] = (struct hop){cap_create(path->cap), FULL_WEIGHT, 0};
    return flow;
}

void flow_start(const struct path *path, double delay, double amount, struct event *done)
{
    if (!path->count) {
        event_schedule(done, engine_now + delay + amount / path->cap);
        return;
    }
    struct flow *flow = flow_create(path, amount, done);
    if (delay > 0)
        event_schedule(&flow->start, engine_now + delay);
    else
        event_post(&flow->start);
}

struct flow *flow_start_now(const struct path *path, double amount, struct event *done)
{
    if (!path->count && path->cap == INFINITY) {
        event_post(done);
        return nullptr;
    }
    struct flow *flow = flow_create(path, amount, done);
    flow_begin(&flow->start);
    return flow;
}

double flow_stop(struct flow *flow)
{
    if (flow->released)
        settle_levels();
    struct resource *bottleneck = flow->bottleneck;
    double work;
    if (bottleneck) {
        request_solve();
        touch(bottleneck);
        work = heap_key(&bottleneck->endings, &flow->ending) - bottleneck->clock;
        heap_remove(&bottleneck->endings, &flow->ending);
        unpin(flow, 0);
    } else {
        work = flow->work - (engine_now - flow->start_date) * flow->top_level;
        timer_cancel(&flow->alone);
    }
    flow_destroy(flow);
    return fmax(work, 0);
}

void path_finish(struct path *path)
{
    double rate = INFINITY;
    for (uint32_t i = 0; i < path->count; i++)
        rate = fmin(rate, path->steps[i].resource->capacity / ((double)path->steps[i].weight / FULL_WEIGHT));
    path->top_level = fmin(rate, path->cap) * path->penalty;
    path->unit_load = 1 / (FULL_WEIGHT * path->penalty);
    if (rate <= path->cap)
        path->cap = INFINITY; /* the resources enforce it */
}

struct resource *resource_create(double capacity)
{
    struct resource *resource = pool_allocate(sizeof *resource);
    *resource = (struct resource){.spare = capacity, .capacity = capacity, .timer.fire = end_due_flows};
    return resource;
}

void resource_set_capacity(struct resource *resource, double capacity)
{
    if (capacity != resource->capacity)
        resource->capacity = resource->spare = capacity;
}

void resource_destroy(struct resource *resource)
{
    members_destroy(&resource->members);
    members_destroy(&resource->released);
    heap_destroy(&resource->endings);
    pool_free(resource, sizeof *resource);
}
