/* The time that a message takes between two hosts: a latency phase, then a flow that shares the links of its route. */
#pragma once

#include "engine/engine.h"
#include "platform/platform.h"

/* Fills in the options that the chosen model decides. Call it once they are all read. */
void network_init(void);
void network_send(struct host *from, struct host *to, int64_t payload_bytes, struct event *arrival);
/* What that takes if nothing else is sent, with the links as they were for the first message between these hosts. */
double network_seconds_alone(struct host *from, struct host *to, int64_t payload_bytes);
