/* --baseline: compares a run with the summary of an earlier one. */
#pragma once

#include "supervise/run.h"

/* Ends the process if the file or the tolerance is bad. */
void baseline_load(void);
/* For a run that has passed so far. */
void baseline_judge(struct run *run);
