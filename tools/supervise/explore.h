/* --explore: runs the command under one seed after another. */
#pragma once

#include "supervise/run.h"

/* Returns the first run that fails, or else the last. `roles` is as in common/supervision.h. */
struct run explore(struct child child, const char *roles);
