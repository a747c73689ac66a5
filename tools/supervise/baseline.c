#include "supervise/baseline.h"

#include "base/options.h"
#include "base/text.h"
#include "supervise/growth.h"

#include <glib.h>

enum { DEFAULT_PERCENT = 2, MUCH_FASTER_PERCENT = 10, GROWTHS_SHOWN = 5 };

static json_t *baseline;
static double tolerance_percent = DEFAULT_PERCENT;

static double parse_percent(const char *text)
{
    double percent;
    g_autofree char *copy = text_copy(text);
    char *unit = (char *)text_scan_number(text_trim(copy), &percent);
    if (!unit || percent < 0 || !(text_equal(text_trim(unit), "%") || (!*unit && percent == 0)))
        fatal(STATUS_BAD_INPUT, "bad value '%s' for --tolerance: expected a percentage with its sign, such as 2%%",
              text);
    return percent;
}

void baseline_load(void)
{
    struct place place = {options.baseline_path, 0};
    if (options.tolerance)
        tolerance_percent = parse_percent(options.tolerance);
    baseline = summary_read(place.file);
    if (!summary_says(baseline, "outcome", "passed"))
        fatal_at(place, "a run that failed (%s) cannot be a baseline", summary_text(baseline, "outcome"));
    growth_check_summary(baseline, place);
    if (!text_is_among(summary_text(baseline, "compute"), "measured counted none"))
        fatal_at(place, "\"compute\" is not measured, counted or none");
    if (!json_is_boolean(json_object_get(baseline, "check")))
        fatal_at(place, "\"check\" is not true or false");
}

/* Why the two times cannot be compared, or null. */
static char *find_mismatch(const json_t *facts)
{
    if (!json_object_get(facts, "simulated_seconds"))
        return text_copy("this run gave no simulated time");
    if (summary_number(facts, "ranks") != summary_number(baseline, "ranks"))
        return text_format("it has %.0f ranks, and this run has %.0f", summary_number(baseline, "ranks"),
                           summary_number(facts, "ranks"));
    if (!summary_says(facts, "compute", summary_text(baseline, "compute")))
        return text_format("it has --compute=%s, and this run has --compute=%s", summary_text(baseline, "compute"),
                           summary_text(facts, "compute"));
    bool was_checked = json_is_true(json_object_get(baseline, "check"));
    if (was_checked != json_is_true(json_object_get(facts, "check")))
        return text_format("only %s has --check, under which no message is buffered", was_checked ? "it" : "this run");
    return nullptr;
}

static void report_site(const struct growth *site)
{
    g_autofree char *name = growth_name(site);
    g_autofree char *change =
        site->was_there ? text_format("grew from %.9f s to", site->before) : text_copy("is new, and takes");
    report_note(summary_place(site->row), "%s %s %.9f s per rank", name, change, site->now);
}

/* What grew by under a hundredth of what grew most is left out. */
static void report_growth(const json_t *facts)
{
    g_autoptr(GPtrArray) sites = growth_of_sites(baseline, facts);
    for (unsigned i = 0; i < sites->len && i < GROWTHS_SHOWN; i++)
        if (growth_seconds(sites->pdata[i]) > 0 &&
            growth_seconds(sites->pdata[i]) >= growth_seconds(sites->pdata[0]) / 100)
            report_site(sites->pdata[i]);
}

static void compare(struct run *run)
{
    double now = summary_number(run->facts, "simulated_seconds");
    double before = summary_number(baseline, "simulated_seconds");
    double percent = now == before ? 0 : 100 * (now - before) / before;
    json_object_set_new(run->facts, "baseline_seconds", json_real(before));
    json_object_set_new(run->facts, "tolerance_percent", json_real(tolerance_percent));
    if (percent > tolerance_percent + 100 * SUMMARY_ROUNDING) {
        run->status = STATUS_BASELINE;
        run->outcome = "baseline";
        g_autofree char *amount = before > 0 ? text_format("%.4g%% ", percent) : text_copy("");
        report_error(run->outcome, (struct place){},
                     "the simulated time, %.9f s, is %sabove the baseline's %.9f s; the tolerance is %g%%", now, amount,
                     before, tolerance_percent);
        report_growth(run->facts);
    } else if (-percent > GREATER(tolerance_percent, MUCH_FASTER_PERCENT)) {
        report_note((struct place){},
                    "the run is %.4g%% faster than the baseline's %.9f s; renew '%s' to keep the gain", -percent,
                    before, options.baseline_path);
    } else {
        report("within the tolerance of %g%%: %+.2f%% from the baseline's %.9f s", tolerance_percent,
               ABS(percent) < 100 * SUMMARY_ROUNDING ? 0 : percent, before);
    }
}

void baseline_judge(struct run *run)
{
    g_autofree char *mismatch = find_mismatch(run->facts);
    if (mismatch) {
        run->status = STATUS_BAD_INPUT;
        run->outcome = "bad-input";
        report_error(run->outcome, (struct place){}, "cannot compare with the baseline '%s': %s", options.baseline_path,
                     mismatch);
        return;
    }
    if (summary_says(run->facts, "compute", "measured"))
        report("warning: measured computation is noisy; for a steady gate, build with smpicc --smpi-count or run with "
               "--compute=none");
    compare(run);
}
