#include "engine/engine.h"

#include "base/options.h"
#include "base/pool.h"

#include <math.h>
#include <string.h>

struct queue {
    struct event *first, *last;
};

/* The events scheduled for one date. Regular programs have thousands, which then share one place in the heap. */
struct batch {
    struct timer timer;
    struct queue events;
    double date;
};

/* They have a heap of their own, so that when they are added cannot change how other timers that tie are ordered. */
struct ordered {
    struct heap_node node;
    struct event *event;
    double date;
    int order;
};

enum { RECENT_BITS = 8 };

double engine_now, engine_limit = INFINITY;

size_t engine_outside_count;
bool (*engine_await_outside)(double date);

static struct heap timers, ordered;
static size_t alarm_count; /* among them */
static struct queue ready, deferred;
/* By a hash of the date. A batch that is pushed out of here still fires; later events only start another. */
static struct batch *recent_batches[1 << RECENT_BITS];

static void queue_join(struct queue *queue, struct event *first, struct event *last)
{
    last->next = nullptr;
    if (queue->first)
        queue->last->next = first;
    else
        queue->first = first;
    queue->last = last;
}

static void queue_fire_first(struct queue *queue)
{
    struct event *event = queue->first;
    queue->first = event->next;
    if (event->next)
        __builtin_prefetch(event->next->next);
    event->fire(event);
}

void event_post(struct event *event)
{
    queue_join(&ready, event, event);
}

void event_defer(struct event *event)
{
    queue_join(&deferred, event, event);
}

static struct batch **recent_slot(double date)
{
    uint64_t bits;
    memcpy(&bits, &date, sizeof bits);
    return &recent_batches[hash_mix(bits) >> (64 - RECENT_BITS)];
}

static void batch_fire(struct timer *timer)
{
    struct batch *batch = CONTAINER_OF(timer, struct batch, timer);
    struct batch **slot = recent_slot(batch->date);
    if (*slot == batch)
        *slot = nullptr;
    queue_join(&ready, batch->events.first, batch->events.last);
    pool_free(batch, sizeof *batch);
}

void event_schedule(struct event *event, double date)
{
    struct batch **slot = recent_slot(date);
    if (!*slot || (*slot)->date != date) {
        *slot = pool_allocate(sizeof **slot);
        **slot = (struct batch){.timer.fire = batch_fire, .date = date};
        timer_set(&(*slot)->timer, date);
    }
    queue_join(&(*slot)->events, event, event);
}

void event_schedule_in_order(struct event *event, double date, int order)
{
    struct ordered *entry = pool_allocate(sizeof *entry);
    *entry = (struct ordered){.event = event, date, order};
    heap_set(&ordered, &entry->node, date);
}

void timer_set(struct timer *timer, double date)
{
    heap_set(&timers, &timer->node, date);
}

void timer_cancel(struct timer *timer)
{
    if (timer->node.position)
        heap_remove(&timers, &timer->node);
}

static void alarm_fire(struct timer *timer)
{
    struct alarm *alarm = CONTAINER_OF(timer, struct alarm, timer);
    alarm_count--;
    alarm->fire(alarm);
}

void alarm_set(struct alarm *alarm, double date)
{
    alarm_count++;
    alarm->timer.fire = alarm_fire;
    timer_set(&alarm->timer, date);
}

static double first_date(const struct heap *heap)
{
    return heap->count ? heap_top(heap).key : INFINITY;
}

bool engine_skip_to(double date)
{
    double horizon = date + options.timing_precision;
    if (ready.first || deferred.first || date > engine_limit || first_date(&timers) <= horizon)
        return false;
    while (UNLIKELY(engine_outside_count) && first_date(&ordered) > horizon && !engine_await_outside(horizon))
        continue;
    if (UNLIKELY(first_date(&ordered) <= horizon))
        return false;
    engine_now = date;
    return true;
}

size_t engine_timer_count(void)
{
    return timers.count - alarm_count + ordered.count + engine_outside_count;
}

double engine_horizon(void)
{
    double horizon = engine_now + options.timing_precision;
    return LIKELY(horizon > engine_now) ? horizon : nextafter(engine_now, INFINITY); /* rounding ate the precision */
}

static int by_order(const void *a, const void *b)
{
    const struct ordered *x = *(struct ordered *const *)a, *y = *(struct ordered *const *)b;
    return x->date != y->date ? (x->date > y->date) - (x->date < y->date) : x->order - y->order;
}

static void post_ordered(double horizon)
{
    static VECTOR(struct ordered *) due;
    for (due.count = 0; first_date(&ordered) < horizon; heap_remove(&ordered, heap_top(&ordered).node))
        VECTOR_PUSH(&due, CONTAINER_OF(heap_top(&ordered).node, struct ordered, node));
    if (due.count > 1)
        qsort((void *)due.items, due.count, sizeof(void *), by_order);
    VECTOR_EACH (entry, &due) {
        event_post((*entry)->event);
        pool_free(*entry, sizeof **entry);
    }
}

/* Returns false if nothing is left to happen before the limit. */
static bool advance(void)
{
    double date = first_date(&timers);
    if (UNLIKELY(ordered.count))
        date = LESSER(date, first_date(&ordered));
    if (UNLIKELY(engine_outside_count) && !engine_await_outside(LESSER(date, engine_limit) + options.timing_precision))
        return true;
    if (engine_timer_count() == 0 || date > engine_limit)
        return false;
    engine_now = GREATER(engine_now, date);
    double horizon = engine_horizon();
    while (first_date(&timers) < horizon) {
        struct heap_node *node = heap_top(&timers).node;
        heap_remove(&timers, node);
        struct timer *timer = CONTAINER_OF(node, struct timer, node);
        timer->fire(timer);
    }
    if (UNLIKELY(ordered.count))
        post_ordered(horizon);
    return true;
}

void engine_run(void)
{
    for (;;) {
        if (ready.first)
            queue_fire_first(&ready);
        else if (deferred.first)
            queue_fire_first(&deferred);
        else if (!advance())
            return;
    }
}
