/* Adds up the simulated time at each call site, over all ranks. */
#pragma once

#include "mpi/process.h"

/* The running rank has paid for its computation, and begins or ends the call `process->origin`. */
void profile_enter(struct rank *rank);
void profile_leave(struct rank *rank);
/* What it has computed since its last call. */
void profile_exit(struct rank *rank);
/* As the table "calls" of the results. */
void profile_write(void);
