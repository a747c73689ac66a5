/*
 * The simulated clock and what makes it move.
 *
 * Within an instant, timers fire first, then ready events in the order in which they became ready, then deferred
 * ones. The clock then jumps to the earliest timer; timers within the timing precision of that date fire with it.
 */
#pragma once

#include "base/heap.h"

/* Happens once each time that it is posted or scheduled, and cannot be taken back. */
struct event {
    struct event *next;
    void (*fire)(struct event *event);
};

/* A date that can be moved or cancelled. */
struct timer {
    struct heap_node node;
    void (*fire)(struct timer *timer);
};

/* A timer that is nothing to wait for: it fires only if the clock gets there on the way to something else. */
struct alarm {
    struct timer timer;
    void (*fire)(struct alarm *alarm);
};

extern double engine_now;
/* The clock never passes it. */
extern double engine_limit;

/* Pieces of work that go on outside the engine. Each will end with event_schedule_in_order(), after this instant. */
extern size_t engine_outside_count;
/* Waits until all of them are known to end after `date`, or returns false as soon as one has ended. */
extern bool (*engine_await_outside)(double date);

/* Makes the event ready in this instant. */
void event_post(struct event *event);
/* Events scheduled for one date become ready in the order of the calls. */
void event_schedule(struct event *event, double date);
/* Such events come after the others of their instant, by date and then by `order`, whenever they were scheduled. */
void event_schedule_in_order(struct event *event, double date, int order);
/* Fires the event once nothing else is left to do in this instant. */
void event_defer(struct event *event);

void timer_set(struct timer *timer, double date);
void timer_cancel(struct timer *timer);
/* It must not be set already. */
void alarm_set(struct alarm *alarm, double date);

/* What is due before this date belongs to the present instant. It is always after `engine_now`. */
double engine_horizon(void);
/* Moves the clock to `date` if nothing is due until then, which saves a sleeper two context switches. */
bool engine_skip_to(double date);
/* How many timers are set, with scheduled events and work outside, and without alarms. */
size_t engine_timer_count(void);
/* Returns when nothing is left to happen before the limit. */
void engine_run(void);
