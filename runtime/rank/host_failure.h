/* Ends the run when a host's state profile turns it off under ranks that have not exited. */
#pragma once

#include "rank/rank.h"

/* For a new rank on a host with such a profile, before its task starts. */
void host_failure_watch(struct rank *rank);
