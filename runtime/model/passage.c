#include "model/passage.h"

#include <math.h>

enum { REVERSE_WEIGHT = 1 };

static struct route route;
static VECTOR(struct path_step) steps;

/* A fat pipe is shared with nobody, so it only caps the rate. */
static void add_link(struct path *path, struct link *link, uint32_t weight)
{
    if (link->is_fat_pipe) {
        path->cap = fmin(path->cap, link->bandwidth * FULL_WEIGHT / weight);
        return;
    }
    if (!link->resource)
        link->resource = resource_create(link->bandwidth);
    if (link->step < steps.count && steps.items[link->step].resource == link->resource) {
        steps.items[link->step].weight += weight;
        return;
    }
    link->step = (uint32_t)steps.count;
    VECTOR_PUSH(&steps, (struct path_step){link->resource, weight});
}

static void add_route(struct passage *passage, uint32_t weight, link_visitor *visit, void *context)
{
    VECTOR_EACH (link, &route.links) {
        if (UNLIKELY((*link)->profiles)) {
            passage->has_profile = true;
            if (visit)
                visit(*link, context);
        }
        add_link(&passage->path, *link, weight);
    }
}

struct passage passage_find(struct host *from, struct host *to, link_visitor *visit, void *context)
{
    struct passage passage = {.narrowest = INFINITY, .path.cap = INFINITY};
    struct path *path = &passage.path;
    steps.count = 0;
    platform_route(from, to, &route);
    add_route(&passage, FULL_WEIGHT, visit, context);
    passage.latency = route.latency;
    VECTOR_EACH (link, &route.links) {
        passage.latency += (*link)->latency;
        passage.narrowest = LESSER(passage.narrowest, (*link)->bandwidth);
        path->penalty += options.weight_s / (*link)->bandwidth;
    }
    path->penalty = path->penalty + passage.latency > 0 ? path->penalty + passage.latency : 1;
    if (passage.latency > 0 && options.tcp_gamma > 0 && route.links.count)
        path->cap = fmin(path->cap, options.tcp_gamma / (2 * passage.latency));
    if (options.crosstraffic) {
        platform_route(to, from, &route);
        add_route(&passage, REVERSE_WEIGHT, visit, context);
    }
    path->count = (uint32_t)steps.count;
    path->steps = steps.items;
    return passage;
}
