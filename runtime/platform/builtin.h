/* The platform used when none is given: a flat cluster that has as many nodes as the job needs. */
#pragma once

#include "platform/platform.h"

enum { BUILTIN_CORES = 64 };

/* Replaces the platform, and sets the options that go with it unless the user has. */
void builtin_load(void);
/* A hostfile may call the nodes what it likes: each new name takes the next node. */
struct host *builtin_host_named(const char *name);
