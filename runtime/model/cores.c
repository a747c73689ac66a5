#include "model/cores.h"

#include "model/sharing.h"

void cores_execute(struct host *host, double flops, struct event *done)
{
    if (!host->processor)
        host->processor = resource_create(host->speed * host->cores);
    struct path_step step = {host->processor, FULL_WEIGHT};
    struct path path = {.penalty = 1, .cap = host->speed, .count = 1, .steps = &step};
    path_finish(&path);
    flow_start(&path, 0, flops, done);
}
