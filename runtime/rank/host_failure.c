#include "rank/host_failure.h"

#include "base/map.h"
#include "platform/profile.h"

#include <math.h>

enum { RANKS_SHOWN = 8 };

struct watch {
    struct host *host;
    VECTOR(struct rank *) ranks;
    struct event first_look;
    struct alarm next_look;
    bool is_on;
};

static struct map watches;

static void fail(const struct watch *watch, struct reading state)
{
    char ids[RANKS_SHOWN * 16 + 32] = "";
    int count = 0, length = 0;
    VECTOR_EACH (rank, &watch->ranks)
        if (!(*rank)->has_exited && count++ < RANKS_SHOWN)
            length += snprintf(ids + length, sizeof ids - length, "%s%d", length ? ", " : "", (*rank)->id);
    if (count > RANKS_SHOWN)
        snprintf(ids + length, sizeof ids - length, " and %d more", count - RANKS_SHOWN);
    fatal_error(STATUS_PLATFORM_FAILURE, "platform-failure", state.place,
                "host '%s' went off at %.9g s, which ends rank%s %s", host_name(watch->host), state.since,
                count == 1 ? "" : "s", ids);
}

static void look(struct watch *watch)
{
    while (watch->ranks.count && watch->ranks.items[watch->ranks.count - 1]->has_exited)
        watch->ranks.count--;
    watch->is_on = watch->ranks.count > 0;
    if (!watch->is_on)
        return;
    struct reading state = profile_read(watch->host->state_profile, engine_horizon(), 1);
    if (state.value == 0)
        fail(watch, state);
    if (state.until < INFINITY)
        alarm_set(&watch->next_look, state.until);
}

static void look_first(struct event *event)
{
    look(CONTAINER_OF(event, struct watch, first_look));
}

static void look_again(struct alarm *alarm)
{
    look(CONTAINER_OF(alarm, struct watch, next_look));
}

void host_failure_watch(struct rank *rank)
{
    struct watch *watch = map_get(&watches, rank->host->point.id);
    if (!watch) {
        watch = NEW(struct watch);
        *watch = (struct watch){rank->host, .first_look.fire = look_first, .next_look.fire = look_again};
        map_put(&watches, rank->host->point.id, watch);
    }
    VECTOR_PUSH(&watch->ranks, rank);
    if (!watch->is_on)
        event_post(&watch->first_look);
    watch->is_on = true;
}
