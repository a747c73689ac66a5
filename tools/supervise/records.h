/* Turns the records of base/results.h into a summary. */
#pragma once

#include "supervise/summary.h"

/* An empty file in memory, for records. */
int records_open(void);
/* Adds the file's whole records to the summary, and closes it. */
void records_take(int descriptor, json_t *summary);
