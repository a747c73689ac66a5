/* The programs that a run starts with: `smpirun a : b`, each with its ranks, hosts, directory and environment. */
#pragma once

#include "rank/rank.h"

/* Creates `count` ranks in all. `first` is what the process itself was started as. */
void launch_ranks(int count, const struct command *first);
