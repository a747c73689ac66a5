/* Which host each rank runs on. With S slots, rank r takes slot r mod S. */
#pragma once

#include "platform/platform.h"

/* Loads the platform and the hostfile that the options name, and returns the number of ranks to start. */
int placement_load(void);
/* The slots, or the ranks started if they are more. */
int placement_universe_size(void);
/* The next ranks take these slots, given as `a,b:4`; or with null, the run's again. */
void placement_choose(const char *hosts);
/* The host of the next rank, which is counted among that host's ranks. */
struct host *placement_next(void);
