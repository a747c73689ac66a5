/* What `smpirun --check` finds. A finding fails the run but lets it go on, and each call site has each kind once. */
#pragma once

#include "mpi/origin.h"

/* In the order of their names in finding.c. */
enum check {
    CHECK_SIGNATURES,
    CHECK_TYPES,
    CHECK_BOUNDS,
    CHECK_IN_FLIGHT,
    CHECK_RMA,
    CHECK_LEAKS,
    CHECK_MESSAGES,
    CHECK_BUFFERING,
    CHECK_COUNT
};

/* A bit for each; 0 without --check. */
extern unsigned checks_on;

static inline bool check_is_on(enum check check)
{
    return UNLIKELY(checks_on >> check & 1);
}

void checks_init(void);
/* "FILE:LINE: error: rank R: CALL: ... [KIND]". Returns whether it was printed, and so whether notes should follow. */
bool finding(enum check check, const struct rank *rank, struct origin origin, const char *format, ...) PRINTF_LIKE(4);
/* For one after which going on would corrupt memory. */
[[noreturn]] void findings_stop(void);
/* Sums them up, if there were any, and returns whether there were. */
bool findings_conclude(void);
