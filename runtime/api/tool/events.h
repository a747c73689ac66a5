/* MPI_T's events. Each is raised in the call that causes it, so its callbacks run as that rank, and none is dropped. */
#pragma once

#include "base/base.h"

enum event_type { EVENT_SEND, EVENT_RECEIVE, EVENT_FILE_READ, EVENT_FILE_WRITE, EVENT_TYPE_COUNT };

struct event_fields {
    int64_t bytes;
    int peer, tag; /* of a message */
};

extern bool events_are_watched;
void event_deliver(enum event_type type, struct event_fields fields);

static inline void event_raise(enum event_type type, struct event_fields fields)
{
    if (UNLIKELY(events_are_watched))
        event_deliver(type, fields);
}
