/* Runs a process, holds it to --timeout, and passes it the signals that would end this one. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

enum { STREAM_COUNT = 3 };

struct child {
    const char *path;
    char **words;
    int streams[STREAM_COUNT]; /* its standard input, output and error */
    int results;
};

struct ending {
    int wait_status;
    int interruption; /* the signal that this process got meanwhile, or 0 */
    bool is_late;
    int64_t peak_bytes;
};

/* From here on, signals wait for child_run(). */
void child_hold_signals(void);
/* Drops those that are waiting, and returns one of them or 0. */
int child_release_signals(void);

/* Like fork(), but the new process dies with this one. */
pid_t child_fork(void);
struct ending child_run(const struct child *child);
