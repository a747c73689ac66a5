#include "base/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

const char *report_program = "smpirun";
void (*report_prepare)(bool fatal);

/* Avoids streams and the heap, because a crash is reported through here too. */
static void emit(const char *prefix, const char *format, va_list arguments)
{
    static char text[4096];
    int length = snprintf(text, sizeof text / 2, "%s: %s", report_program, prefix);
    length = LESSER(length, (int)sizeof text / 2 - 1);
    length += vsnprintf(text + length, sizeof text - length, format, arguments);
    struct iovec parts[] = {{text, LESSER((size_t)length, sizeof text - 1)}, {"\n", 1}};
    syscall(SYS_writev, STDERR_FILENO, parts, COUNT_OF(parts));
}

void report(const char *format, ...)
{
    if (report_prepare)
        report_prepare(false);
    va_list arguments;
    va_start(arguments, format);
    emit("", format, arguments);
    va_end(arguments);
}

void fatal(int status, const char *format, ...)
{
    if (report_prepare)
        report_prepare(true);
    va_list arguments;
    va_start(arguments, format);
    emit("error: ", format, arguments);
    va_end(arguments);
    process_stop(status);
}

void fatal_at(struct place place, const char *format, ...)
{
    char cause[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!place.file)
        fatal(STATUS_BAD_INPUT, "%s", cause);
    if (!place.line)
        fatal(STATUS_BAD_INPUT, "%s: %s", place.file, cause);
    fatal(STATUS_BAD_INPUT, "%s:%ld: %s", place.file, place.line, cause);
}

void process_stop(int status)
{
    /* Inside a simulation, _exit() ends one rank only. */
    for (;;)
        syscall(SYS_exit_group, status);
}
