/* What a message meets between two hosts, with the links as they are now. */
#pragma once

#include "model/sharing.h"
#include "platform/platform.h"

struct passage {
    double latency;
    double narrowest; /* the least bandwidth on the way there */
    struct path path; /* for path_finish(); its steps last until the next passage is found */
    bool has_profile;
};

typedef void link_visitor(struct link *link, void *context);

/* `visit`, unless it is null, sees each link that has a profile, either way, before the link is read. */
struct passage passage_find(struct host *from, struct host *to, link_visitor *visit, void *context);
