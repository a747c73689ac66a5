/* One run of smpirun, and the verdict on it. */
#pragma once

#include "supervise/child.h"
#include "supervise/summary.h"

enum { SIGNAL_STATUS = 128 };

struct run {
    json_t *facts; /* what it recorded, in the shape of a summary */
    struct ending ending;
    int status;
    const char *outcome;
};

struct run run_perform(struct child child);
/* Reports an end that the run could not report itself. */
void run_explain(const struct run *run);
