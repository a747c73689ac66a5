/* What a study needs of one summary. */
#pragma once

#include "supervise/summary.h"

enum measure { MEASURE_TIME, MEASURE_COMPUTE, MEASURE_TRANSFER, MEASURE_WAIT, MEASURE_COUNT };

struct sample {
    const char *path, *outcome, *compute, *platform;
    const char *program, *arguments, *settings; /* `settings` are the flags that change the time */
    double ranks, seconds[MEASURE_COUNT];       /* NAN where unknown; a failed run has no seconds */
    bool has_passed;
    json_t *summary; /* null unless it was asked for */
};

/* Ends the process if the file is bad. */
struct sample sample_read(const char *path, bool keeps_summary);
/* The settings, the program and its arguments. */
char *sample_command(const struct sample *sample);
