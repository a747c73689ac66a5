/* The IB model: flows that leave or enter one host slow each other down, whatever the links could carry. */
#pragma once

#include "base/list.h"
#include "model/varying.h"
#include "platform/platform.h"

struct infiniband_flow {
    struct varying *varying; /* planned again whenever `slowdown` changes */
    double slowdown;         /* divides its top rate */
    struct host_pair *pair;
    struct list in_pair;
};

/* Reads smpi/IB-penalty-factors. */
void infiniband_init(void);
void infiniband_add(struct infiniband_flow *flow, struct varying *varying, struct host *from, struct host *to);
void infiniband_remove(struct infiniband_flow *flow);
