/*
 * Finds ranks that poll for ever. After many failed polls in a row, over all ranks, each poller's own code is timed for
 * a while. One that does no work between its polls is then blocked until its next event, as if it had called a wait. If
 * none ever comes, that is an ordinary deadlock.
 */
#pragma once

#include "mpi/process.h"

struct suspicion {
    int polls;       /* since the timing began; 0 if it is not going on */
    double since;    /* the date of the first poll of the run that has failed */
    uint64_t streak; /* which run that was */
    uint64_t clock_readings;
};

/* A poll has succeeded, or a poller has made another call. */
void spinning_note_progress(void);
/* For the running rank. Returns whether it was blocked, and has been woken. */
bool spinning_note_failure(struct suspicion *suspicion);
