/* A message whose rate may change on the way, or which may fail: one that meets a profile, or any under the IB model.
 */
#pragma once

#include "engine/engine.h"
#include "platform/platform.h"

void transfer_start(struct host *from, struct host *to, double latency_factor, double amount, struct event *arrival);
