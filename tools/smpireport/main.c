/* smpireport: turns the summaries of smpirun --json into a scaling study, or compares two of them. */
#include "base/text.h"
#include "smpireport/reports.h"
#include "supervise/destination.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static gboolean is_weak, is_comparison, wants_version;
static char *csv_name, *html_name, **paths;

static const GOptionEntry flags[] = {
    {"weak", 0, 0, G_OPTION_ARG_NONE, &is_weak, "the work grows with the ranks", nullptr},
    {"compare", 0, 0, G_OPTION_ARG_NONE, &is_comparison, "compare two runs, whatever their ranks", nullptr},
    {"csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_name, "also write the figures as CSV", "FILE"},
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &html_name, "also write a page, with plots", "FILE"},
    {"version", 0, 0, G_OPTION_ARG_NONE, &wants_version, "print the version", nullptr},
    {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&paths, nullptr, "SUMMARY.json..."},
    {},
};

static void parse_arguments(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_autoptr(GError) error = nullptr;
    g_option_context_set_summary(context, "Shows speed-up and efficiency from the summaries of smpirun --json.\n"
                                          "Two summaries with the same number of ranks are compared.");
    g_option_context_add_main_entries(context, flags, nullptr);
    if (!g_option_context_parse(context, &argc, &argv, &error))
        fatal(STATUS_BAD_INPUT, "%s; see smpireport --help", error->message);
    if (wants_version)
        exit(puts("Rankfold " RANKFOLD_VERSION) < 0);
    if (!paths)
        fatal(STATUS_BAD_INPUT, "name the summaries that smpirun --json wrote; see smpireport --help");
    if (is_comparison && g_strv_length(paths) != 2)
        fatal(STATUS_BAD_INPUT, "--compare takes two summaries, not %u", g_strv_length(paths));
    if (is_comparison && is_weak)
        fatal(STATUS_BAD_INPUT, "--weak cannot go with --compare");
}

static struct destination prepare_output(const char *flag, const char *name)
{
    if (!name)
        return (struct destination){};
    if (!*name)
        fatal(STATUS_BAD_INPUT, "the value of %s is empty", flag);
    /* `--csv *.json` would lose the first summary. */
    if (text_ends_with(name, ".json"))
        fatal(STATUS_BAD_INPUT, "%s takes the file to write, and '%s' is named like a summary", flag, name);
    struct destination destination = destination_prepare(name);
    for (char **path = paths; *path; path++)
        if (destination_replaces(&destination, *path))
            fatal(STATUS_BAD_INPUT, "%s would replace the summary '%s'", flag, *path);
    return destination;
}

static void warn_of_mixed_modes(struct document *document, const struct sample *samples, size_t count)
{
    const struct sample *first = nullptr;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        if (!sample->has_passed || !*sample->compute)
            continue;
        first = first ? first : sample;
        if (!text_equal(first->compute, sample->compute)) {
            document_warn(document, "the compute modes are mixed: '%s' has --compute=%s, and '%s' has --compute=%s",
                          first->path, first->compute, sample->path, sample->compute);
            return;
        }
    }
}

static struct document compose(void)
{
    size_t count = g_strv_length(paths);
    struct sample *samples = g_new(struct sample, count);
    for (size_t i = 0; i < count; i++)
        samples[i] = sample_read(paths[i], count == 2);
    bool compares = count == 2 && (is_comparison || samples[0].ranks == samples[1].ranks);
    struct document document = document_create(compares ? "Comparison" : is_weak ? "Weak scaling" : "Strong scaling");
    warn_of_mixed_modes(&document, samples, count);
    if (compares)
        comparison_write(&document, &samples[0], &samples[1]);
    else
        scaling_write(&document, samples, count, is_weak);
    document_finish(&document);
    g_free(samples);
    return document;
}

int main(int argc, char **argv)
{
    report_program = "smpireport";
    setlocale(LC_CTYPE, ""); /* and no more, since numbers are written with a point */
    parse_arguments(argc, argv);
    struct destination csv = prepare_output("--csv", csv_name), html = prepare_output("--html", html_name);
    if (destination_replaces(&csv, html_name))
        fatal(STATUS_BAD_INPUT, "--csv and --html name the same file");
    struct document document = compose();

    /* The files come first, since a reader such as `head` may end the process. */
    bool is_written = !csv.name || destination_write(&csv, document.csv->str);
    is_written &= !html.name || destination_write(&html, document.html->str);
    bool is_output_taken =
        (csv.name && csv.descriptor == STDOUT_FILENO) || (html.name && html.descriptor == STDOUT_FILENO);
    if (!is_output_taken && !write_all(STDOUT_FILENO, document.text->str, document.text->len))
        fatal(STATUS_FAILURE, "cannot write to standard output: %s", strerror(errno));
    return is_written ? 0 : STATUS_FAILURE;
}
