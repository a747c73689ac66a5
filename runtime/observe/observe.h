/* Whatever listens to the call envelope, and what the run tells its supervisor. */
#pragma once

#include "rank/rank.h"

/* Once the ranks exist. With no listener asked for, the envelope calls nothing here. */
void observe_start(void);
void observe_exit(struct rank *rank);
/* At the end of the run, whether or not it failed. */
void observe_finish(void);
