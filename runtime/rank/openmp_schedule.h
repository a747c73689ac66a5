/*
 * Which thread takes which iterations of a dynamic or guided loop is a race, and the threads' counts would follow it.
 * When work is counted such loops are dealt out statically, which is one of the race's outcomes.
 */
#pragma once

#include "rank/module.h"

/* `handle` is the OpenMP library's, for dlsym(). */
void schedules_adopt(void *handle);
extern const struct replacement schedule_replacements[];

/* Whether GNU's call of that name must give way to its static twin. If so, `*chunk` becomes the twin's. */
bool schedule_becomes_static(const char *call, long *chunk);
