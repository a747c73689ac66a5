/*
 * Most of what the C library, the compilers' libraries and the runtime hold belongs to the rank that has the baton. So
 * each import of the program that may touch it is replaced by a *guard*, which holds the baton for the call.
 */
#pragma once

#include "rank/rank.h"

/* Whether they are in place. */
extern bool guards_are_on;

/* Returns null, or why it cannot be done. */
const char *guards_install(void);

void guard_begin_unusually(void);
void guard_end_unusually(void);

/* For the runtime's entry points. They nest. */
static inline void guard_begin(void)
{
    if (UNLIKELY(guards_are_on))
        guard_begin_unusually();
}

static inline void guard_end(void)
{
    if (UNLIKELY(guards_are_on))
        guard_end_unusually();
}
