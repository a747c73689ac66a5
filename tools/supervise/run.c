#include "supervise/run.h"

#include "base/options.h"
#include "base/text.h"
#include "supervise/records.h"

#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* A run goes on after a rank's failure or a check's finding, so its errors may be of several kinds. */
static const char *kind_behind(const json_t *facts, int status)
{
    g_autofree char *status_words = text_format(" status %d", status);
    const char *last = "exit", *first_finding = nullptr;
    bool is_from_rank = false;
    SUMMARY_EACH (message, facts, "messages") {
        if (!summary_says(message, "severity", "error"))
            continue;
        last = summary_text(message, "kind");
        if (text_equal(last, "exit"))
            is_from_rank |= text_ends_with(summary_text(message, "text"), status_words);
        else if (!first_finding && !text_equal(last, "failure"))
            first_finding = last;
    }
    if (text_is_among(last, "abort crash deadlock mpi-error max-time bad-input"))
        return last;
    if (is_from_rank)
        return "exit";
    if (status == STATUS_CHECK && first_finding)
        return first_finding;
    return status > SIGNAL_STATUS && text_equal(last, "failure") ? "crash" : last;
}

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT ||
           number == SIGTRAP;
}

/* The signal that ended the run, or 0. */
static int fatal_signal(const struct ending *ending)
{
    if (ending->interruption)
        return ending->interruption;
    return !ending->is_late && WIFSIGNALED(ending->wait_status) ? WTERMSIG(ending->wait_status) : 0;
}

struct run run_perform(struct child child)
{
    child.results = records_open();
    struct run run = {.facts = json_object(), .ending = child_run(&child)};
    records_take(child.results, run.facts);
    int number = fatal_signal(&run.ending);
    if (number) {
        run.status = SIGNAL_STATUS + number;
        run.outcome = is_fault(number) ? "crash" : "killed";
    } else if (run.ending.is_late) {
        run.status = STATUS_TIMEOUT;
        run.outcome = "timeout";
    } else {
        run.status = WEXITSTATUS(run.ending.wait_status);
        run.outcome = run.status ? kind_behind(run.facts, run.status) : "passed";
    }
    return run;
}

void run_explain(const struct run *run)
{
    int number = fatal_signal(&run->ending);
    if (number)
        report_error(run->outcome, (struct place){}, "the run was ended by signal %d (%s)", number, strsignal(number));
    else if (run->ending.is_late)
        report_error(run->outcome, (struct place){}, "the run took more than %g s of real time (--timeout)",
                     options.timeout_seconds);
}
