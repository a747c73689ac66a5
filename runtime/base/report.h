/* Messages from Rankfold to the user. They go to standard error, one line each. */
#pragma once

#include "base/base.h"

/* Exit statuses of Rankfold's own. A rank's status, an MPI_Abort code or a signal is passed on instead. */
enum exit_status { STATUS_FAILURE = 1, STATUS_BAD_INPUT = 2, STATUS_DEADLOCK = 3, STATUS_MPI_ERROR = 4 };

/* A place in a user's file. Line 0 stands for the whole file, and a null file for the command line. */
struct place {
    const char *file;
    long line;
};

/* The name that starts each message. */
extern const char *report_program;
/* Called before each message, so that output still held in buffers comes first. */
extern void (*report_prepare)(bool fatal);

void report(const char *format, ...) PRINTF_LIKE(1);
__attribute__((noreturn)) void fatal(int status, const char *format, ...) PRINTF_LIKE(2);
__attribute__((noreturn)) void fatal_at(struct place place, const char *format, ...) PRINTF_LIKE(2);

/* Ends the process at once, without the exit handlers of the program. */
__attribute__((noreturn)) void process_stop(int status);

/* The low byte of the program's code, which is all that a parent sees, unless that would pass for success. */
static inline int failing_status(int code)
{
    return code & 0xff ? code & 0xff : STATUS_FAILURE;
}
