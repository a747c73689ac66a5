/* Avoids streams and the heap, because a crash is reported through here too. */
#include "base/report.h"

#include "base/results.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LONGEST_TEXT = 3072 };

const char *report_program = "smpirun";
void (*report_prepare)(bool fatal);
void (*report_conclude)(void);

static void prepare(bool is_fatal)
{
    if (report_prepare)
        report_prepare(is_fatal);
}

/* A line with no severity is no diagnostic, and is not recorded. */
static void emit(const char *severity, const char *kind, struct place place, const char *text)
{
    static char opening[LONGEST_TEXT];
    char line[24] = "";
    if (place.file && place.line)
        snprintf(line, sizeof line, ":%ld", place.line);
    snprintf(opening, sizeof opening, "%s%s: %s%s", place.file ? place.file : report_program, line,
             severity ? severity : "", severity ? ": " : "");
    struct iovec parts[] = {{opening, strlen(opening)}, {(char *)text, strlen(text)}, {"\n", 1}};
    syscall(SYS_writev, STDERR_FILENO, parts, COUNT_OF(parts));
    if (!severity)
        return;
    result_begin("messages");
    result_text("severity", severity);
    result_text("kind", kind);
    result_text("file", place.file);
    if (place.file && place.line)
        result_integer("line", place.line);
    result_text("text", text);
    result_end();
    results_flush();
}

void report(const char *format, ...)
{
    static char text[LONGEST_TEXT];
    prepare(false);
    FORMAT_ARGUMENTS(text, format);
    if (text_starts_with(text, "error: "))
        emit("error", "failure", (struct place){}, text + strlen("error: "));
    else if (text_starts_with(text, "warning: "))
        emit("warning", nullptr, (struct place){}, text + strlen("warning: "));
    else
        emit(nullptr, nullptr, (struct place){}, text);
}

void report_error(const char *kind, struct place place, const char *format, ...)
{
    static char text[LONGEST_TEXT];
    prepare(false);
    FORMAT_ARGUMENTS(text, format);
    emit("error", kind, place, text);
}

void report_note(struct place place, const char *format, ...)
{
    static char text[LONGEST_TEXT];
    FORMAT_ARGUMENTS(text, format);
    emit("note", nullptr, place, text);
}

void fatal_error(int status, const char *kind, struct place place, const char *format, ...)
{
    static char text[LONGEST_TEXT];
    prepare(true);
    FORMAT_ARGUMENTS(text, format);
    emit("error", kind, place, text);
    process_stop(status);
}

void fatal(int status, const char *format, ...)
{
    static char text[LONGEST_TEXT];
    FORMAT_ARGUMENTS(text, format);
    const char *kind = status == STATUS_BAD_INPUT ? "bad-input" : status == STATUS_MPI_ERROR ? "mpi-error" : "failure";
    fatal_error(status, kind, (struct place){}, "%s", text);
}

void fatal_at(struct place place, const char *format, ...)
{
    static char cause[LONGEST_TEXT];
    FORMAT_ARGUMENTS(cause, format);
    if (!place.file)
        fatal(STATUS_BAD_INPUT, "%s", cause);
    if (!place.line)
        fatal(STATUS_BAD_INPUT, "%s: %s", place.file, cause);
    fatal(STATUS_BAD_INPUT, "%s:%ld: %s", place.file, place.line, cause);
}

void process_stop(int status)
{
    void (*conclude)(void) = report_conclude;
    report_conclude = nullptr;
    if (conclude)
        conclude();
    /* Inside a simulation, _exit() ends one rank only. */
    for (;;)
        syscall(SYS_exit_group, status);
}
