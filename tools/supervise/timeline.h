/* --timeline and -trace: gives the run a file for its moments, and then writes those in either format. */
#pragma once

#include "base/base.h"

/* Before the run. Ends the process if the options are bad. */
void timeline_prepare(void);
/* After it, however it ended. `command` is smpirun's. Reports a failure. */
bool timeline_write(char **command);
