#include "model/varying.h"

#include "base/memory.h"

#include <math.h>

/* A profile may repeat a rate of 0 for ever. No file within the limit of size has this many other changes. */
enum { LONGEST_STANDSTILL = 1 << 24 };

static void plan_stale_flows(struct event *event);

static struct event planning = {.fire = plan_stale_flows};
/* Null stands for one that has ended since. */
static VECTOR(struct varying *) stale;

static void follow_plan(struct varying *varying)
{
    struct course course = varying->methods->plan(varying);
    varying->stale_position = 0;
    varying->standstill = course.moves ? 0 : varying->standstill + 1;
    varying->penalty = course.path.penalty;
    varying->flow = course.moves ? flow_start_now(&course.path, varying->amount, &varying->end) : nullptr;
    if (course.until < INFINITY)
        timer_set(&varying->change, course.until);
    else
        timer_cancel(&varying->change);
}

static void plan_stale_flows(struct event *event UNUSED)
{
    VECTOR_EACH (varying, &stale)
        if (*varying && (*varying)->flow)
            (*varying)->amount = flow_stop((*varying)->flow) / (*varying)->penalty;
    VECTOR_EACH (varying, &stale)
        if (*varying)
            follow_plan(*varying);
    stale.count = 0;
}

void varying_plan_again(struct varying *varying)
{
    if (varying->stale_position)
        return;
    if (!stale.count)
        event_defer(&planning);
    VECTOR_PUSH(&stale, varying);
    varying->stale_position = (uint32_t)stale.count;
}

static void meet_change(struct timer *change)
{
    varying_plan_again(CONTAINER_OF(change, struct varying, change));
}

static void finish(struct event *end)
{
    struct varying *varying = CONTAINER_OF(end, struct varying, end);
    if (varying->stale_position)
        stale.items[varying->stale_position - 1] = nullptr;
    timer_cancel(&varying->change);
    varying->methods->finish(varying);
}

void varying_start(struct varying *varying, const struct varying_class *methods, double amount)
{
    *varying = (struct varying){.methods = methods, .amount = amount, .change.fire = meet_change, .end.fire = finish};
    varying_plan_again(varying);
}

bool varying_is_stuck(const struct varying *varying, double until)
{
    return until == INFINITY || varying->standstill >= LONGEST_STANDSTILL;
}
