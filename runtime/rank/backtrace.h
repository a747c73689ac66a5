/* The frames of the program on the running stack. Nothing here allocates. */
#pragma once

#include "base/report.h"

#include <ucontext.h>

enum { DEEPEST_BACKTRACE = 64 };

struct backtrace {
    const void *addresses[DEEPEST_BACKTRACE]; /* return addresses, innermost first */
    int count;
};

/* Of the code that a signal has interrupted. It stops where the stack is damaged. */
void backtrace_take(struct backtrace *backtrace, ucontext_t *context);
/* The innermost line of the program's own, rather than of a system library. */
struct place backtrace_place(const struct backtrace *backtrace);
/* As notes. */
void backtrace_report(const struct backtrace *backtrace);
