/* Messages from Rankfold to the user. They go to standard error, one line each, and into the results. */
#pragma once

#include "base/base.h"

#include <stdarg.h>

/* Exit statuses of Rankfold's own. A rank's status, an MPI_Abort code or a signal is passed on instead. */
enum exit_status {
    STATUS_FAILURE = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_DEADLOCK = 3,
    STATUS_MPI_ERROR = 4,
    STATUS_CHECK = 5,
    STATUS_MAX_TIME = 6,
    STATUS_BASELINE = 7,
    STATUS_PLATFORM_FAILURE = 8,
    STATUS_TIMEOUT = 124,
};

/* A place in a user's file. Line 0 stands for the whole file, and a null file for the command line. */
struct place {
    const char *file;
    long line;
};

/* The name that starts each message that has no place. */
extern const char *report_program;
/* Called before each message, so that output still held in buffers comes first. */
extern void (*report_prepare)(bool fatal);
/* Called once, by process_stop(). */
extern void (*report_conclude)(void);

/* A text that starts with "error: " or "warning: " is recorded as such. */
void report(const char *format, ...) PRINTF_LIKE(1);
/* "FILE:LINE: error: ...", as compilers write it. `kind` is what docs/ci.md calls such a failure. */
void report_error(const char *kind, struct place place, const char *format, ...) PRINTF_LIKE(3);
/* More about the latest error. */
void report_note(struct place place, const char *format, ...) PRINTF_LIKE(2);

[[noreturn]] void fatal(int status, const char *format, ...) PRINTF_LIKE(2);
/* For bad input. */
[[noreturn]] void fatal_at(struct place place, const char *format, ...) PRINTF_LIKE(2);
/* report_error(), and then process_stop(). */
[[noreturn]] void fatal_error(int status, const char *kind, struct place place, const char *format, ...) PRINTF_LIKE(4);

/* Ends the process at once, without the exit handlers of the program. */
[[noreturn]] void process_stop(int status);

/* The low byte of the program's code, which is all that a parent sees, unless that would pass for success. */
static inline int failing_status(int code)
{
    return code & 0xff ? code & 0xff : STATUS_FAILURE;
}

/* Formats the caller's variable arguments into the array `text`. */
#define FORMAT_ARGUMENTS(text, format)                                                                                 \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        vsnprintf(text, sizeof(text), format, arguments);                                                              \
        va_end(arguments);                                                                                             \
    } while (0)
