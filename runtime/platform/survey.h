/* A walk over what a platform declares. */
#pragma once

#include "platform/cluster.h"

/* A declared route or bypass, or the links between a member of a star and its centre, which is a null end. */
struct survey_edge {
    struct point *from, *to;
    struct point *from_gateway, *to_gateway; /* the end itself, unless that is a zone */
    struct route route;                      /* from `from` to `to`; valid during the call */
    bool is_symmetrical, is_bypass;
};

/* Any of these may be null. The hosts and links of a cluster or cabinet are not visited one by one. */
struct surveyor {
    /* Its name is zone->point.name, its parent zone->point.zone, and zone->cluster is null unless it is one. */
    void (*enter_zone)(void *context, struct zone *zone);
    void (*leave_zone)(void *context, struct zone *zone);
    void (*host)(void *context, struct host *host);
    void (*router)(void *context, struct point *router);
    void (*cabinet)(void *context, struct cluster *cabinet);
    /* Each half of a split link counts as one. */
    void (*link)(void *context, struct zone *zone, struct link *link);
    void (*edge)(void *context, struct zone *zone, const struct survey_edge *edge);
};

/*
 * Within a zone: its members in the order declared, sub-zones with all that they hold, then its cabinets, links and
 * edges. The parent of the outermost zones is a nominal one of depth 0, which is not visited.
 */
void platform_survey(const struct surveyor *surveyor, void *context);

/* As a file spells it, such as "Floyd". That of a <cluster> is "Cluster". */
const char *zone_routing_name(const struct zone *zone);
