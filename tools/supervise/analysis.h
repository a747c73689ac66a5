/* Says where the time of a run went. */
#pragma once

#include "supervise/summary.h"

/* Adds the table "causes", most likely first, if the summary has an analysis. */
void analysis_find_causes(json_t *summary);
/* One screen, on standard error. */
void analysis_print(const json_t *summary);
