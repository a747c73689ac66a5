/* Runs smpirun as a child, judges the run by the gates, and writes the reports however it ends. */
#include "base/options.h"
#include "base/results.h"
#include "base/text.h"
#include "common/supervision.h"
#include "supervise/analysis.h"
#include "supervise/baseline.h"
#include "supervise/destination.h"
#include "supervise/explore.h"
#include "supervise/junit.h"
#include "supervise/page.h"
#include "supervise/records.h"
#include "supervise/timeline.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

static struct output {
    char *const *path;
    char *(*format)(const json_t *summary);
    bool may_renew_baseline;
    struct destination destination;
} outputs[] = {
    {.path = &options.json_path, .format = summary_to_json, .may_renew_baseline = true},
    {.path = &options.junit_path, .format = junit_format},
    {.path = &options.report_path, .format = page_format},
};

static char **words;
static int own_records;
static int64_t started_microseconds;

static const char *flag_of(const void *field)
{
    return text_base_name(option_name(field));
}

static void prepare_output(struct output *output)
{
    struct destination destination = destination_prepare(*output->path);
    if (!output->may_renew_baseline && destination_replaces(&destination, options.baseline_path))
        fatal(STATUS_BAD_INPUT, "--%s would replace the baseline '%s'", flag_of(output->path), destination.name);
    for (const struct output *other = outputs; other < output; other++)
        if (destination_replaces(&destination, *other->path))
            fatal(STATUS_BAD_INPUT, "--%s and --%s name the same file", flag_of(other->path), flag_of(output->path));
    output->destination = destination;
}

static void check_options(void)
{
    /* A variable that a script forgot to set must not turn a gate off. */
    char *const *const texts[] = {&options.json_path, &options.junit_path, &options.baseline_path, &options.tolerance,
                                  &options.report_path};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (option_is_given(texts[i]) && !*texts[i])
            fatal(STATUS_BAD_INPUT, "the value of --%s is empty", flag_of(texts[i]));
    if (options.tolerance && !options.baseline_path)
        fatal(STATUS_BAD_INPUT, "--tolerance needs --baseline");
    if (options.explored_runs && (options.baseline_path || options.max_seconds))
        fatal(STATUS_BAD_INPUT, "--explore cannot go with --%s, since its delays change the simulated time",
              options.baseline_path ? "baseline" : "max-time");
}

static json_t *summarize(const struct run *run)
{
    json_t *summary = summary_create(), *command = summary_table(summary, "command");
    for (char **word = words; *word; word++)
        json_array_append_new(command, summary_string(*word));
    double seconds = (double)(g_get_monotonic_time() - started_microseconds) / G_USEC_PER_SEC;
    json_object_update_new(summary,
                           json_pack("{ss si sf sI}", "outcome", run->outcome, "exit_status", run->status,
                                     "real_seconds", seconds, "peak_memory_bytes", (json_int_t)run->ending.peak_bytes));
    json_object_update_missing(summary, run->facts);
    results_close();
    records_take(own_records, summary);
    analysis_find_causes(summary);
    return summary;
}

/* Returns the exit status. */
static int write_outputs(const struct run *run)
{
    report_conclude = nullptr;
    json_auto_t *summary = summarize(run);
    if (options.analyze)
        analysis_print(summary);
    bool is_written = true;
    for (const struct output *output = outputs; output < outputs + COUNT_OF(outputs); output++) {
        const struct destination *destination = &output->destination;
        if (run->status && destination_replaces(destination, options.baseline_path)) {
            report("'%s' is the baseline, so this failed run is not written to it", destination->name);
        } else if (destination->name) {
            g_autofree char *text = output->format(summary);
            is_written &= destination_write(destination, text);
        }
    }
    return run->status || is_written ? run->status : STATUS_FAILURE;
}

static void conclude_refusal(void)
{
    write_outputs(&(struct run){.status = STATUS_BAD_INPUT, .outcome = "bad-input"});
}

static void conclude_failure(void)
{
    write_outputs(&(struct run){.status = STATUS_FAILURE, .outcome = "failure"});
}

static void prepare(void)
{
    own_records = records_open();
    results_send_to(own_records);
    report_conclude = conclude_refusal;
    for (struct output *output = outputs; output < outputs + COUNT_OF(outputs); output++)
        if (*output->path)
            prepare_output(output);
    check_options();
    timeline_prepare();
    if (options.baseline_path)
        baseline_load();
    report_conclude = conclude_failure;
}

static struct run run_once(struct child child)
{
    struct run run = run_perform(child);
    run_explain(&run);
    if (options.baseline_path && !run.status)
        baseline_judge(&run);
    return run;
}

int main(int argc, char **argv)
{
    started_microseconds = g_get_monotonic_time();
    options_reset();
    if (!options_import() || argc <= SUPERVISOR_WORDS_AT)
        fatal(STATUS_BAD_INPUT, "only smpirun starts this program");
    words = argv + SUPERVISOR_WORDS_AT;
    prepare();

    child_hold_signals();
    struct child child = {
        .path = argv[SUPERVISOR_PATH_AT], .words = words, .streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}};
    struct run run = options.explored_runs ? explore(child, argv[SUPERVISOR_ROLES_AT]) : run_once(child);
    int late_signal = child_release_signals(); /* writing to a pipe may wait for ever */
    int status = write_outputs(&run);
    if (!timeline_write(words) && !status)
        status = STATUS_FAILURE;
    if (run.ending.interruption || late_signal) /* a shell stops its script only if the program dies of the signal */
        raise(run.ending.interruption ? run.ending.interruption : late_signal);
    return status;
}
