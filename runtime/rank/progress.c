#include "rank/progress.h"

#include "rank/output.h"
#include "rank/real.h"
#include "rank/thread.h"

#include <unistd.h>

enum { QUIET_SECONDS = 2, PERIOD_MICROSECONDS = 500000 };

volatile bool progress_is_due;
static int64_t started;

/* A thread, because a timer's signal would interrupt the program's system calls. */
static void *tick(void *argument UNUSED)
{
    for (REAL(sleep)(QUIET_SECONDS);; REAL(usleep)(PERIOD_MICROSECONDS))
        progress_is_due = true;
    return nullptr;
}

void progress_start(void)
{
    if (!isatty(STDERR_FILENO) || !output_files[STREAM_OUTPUT])
        return;
    started = real_nanoseconds(CLOCK_MONOTONIC);
    thread_start_own(tick);
}

void progress_show(void)
{
    progress_is_due = false;
    char line[128];
    snprintf(line, sizeof line, "%s: %.6f s simulated after %.0f s", report_program, engine_now,
             (double)(real_nanoseconds(CLOCK_MONOTONIC) - started) / NANOSECONDS);
    output_show_status(line);
}

void progress_stop(void)
{
    output_show_status("");
}
