#include "supervise/baseline.h"

#include "base/options.h"
#include "base/text.h"

#include <glib.h>

enum { DEFAULT_PERCENT = 2, MUCH_FASTER_PERCENT = 10, GROWTHS_SHOWN = 5 };

/* A summary's numbers are rounded, and a run must pass against its own. */
static const double rounding = 1e-12;

/* Of one call in one function. Lines move between versions, so they play no part in matching. */
struct site {
    const json_t *row; /* the longest of this run's */
    double now, before;
    bool is_computation, was_there;
};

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
    const json_t *seconds = json_object_get(baseline, "simulated_seconds");
    if (!json_is_number(seconds) || json_number_value(seconds) < 0)
        fatal_at(place, "\"simulated_seconds\" is not a number from 0 up");
    if (summary_number(baseline, "ranks") < 1)
        fatal_at(place, "\"ranks\" is not a number from 1 up");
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
    return NULL;
}

static double seconds_of(const json_t *row, bool is_computation)
{
    return summary_number(row, is_computation ? "compute_seconds" : "seconds");
}

static char *function_key(const json_t *row)
{
    return text_format("%s\n%s", summary_text(row, "call"), summary_text(row, "function"));
}

static void add_sites(GPtrArray *sites, const json_t *facts, bool is_computation)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    SUMMARY_EACH (row, facts, "calls") {
        g_autofree char *key = function_key(row);
        struct site *site = g_hash_table_lookup(by_key, key);
        if (!site) {
            site = memory_duplicate(&(struct site){.row = row, .is_computation = is_computation}, sizeof *site);
            g_hash_table_insert(by_key, g_steal_pointer(&key), site);
            g_ptr_array_add(sites, site);
        }
        site->now += seconds_of(row, is_computation);
        if (seconds_of(row, is_computation) > seconds_of(site->row, is_computation))
            site->row = row;
    }
    SUMMARY_EACH (row, baseline, "calls") {
        g_autofree char *key = function_key(row);
        struct site *site = g_hash_table_lookup(by_key, key);
        if (site) {
            site->before += seconds_of(row, is_computation);
            site->was_there = true;
        }
    }
}

static double growth(const struct site *site)
{
    return site->now - site->before;
}

static int most_grown_first(const void *a, const void *b)
{
    double first = growth(*(struct site *const *)a), second = growth(*(struct site *const *)b);
    return (first < second) - (first > second);
}

static void report_site(const struct site *site, double ranks)
{
    const char *function = summary_text(site->row, "function");
    g_autofree char *change =
        site->was_there ? text_format("grew from %.9f s to", site->before / ranks) : text_copy("is new, and takes");
    report_note(summary_place(site->row), "%s%s%s%s %s %.9f s per rank",
                site->is_computation ? "computation before " : "", summary_text(site->row, "call"),
                *function ? " in " : "", function, change, site->now / ranks);
}

/* What grew by under a hundredth of what grew most is left out. */
static void report_growth(const json_t *facts)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new_with_free_func(free);
    add_sites(sites, facts, false);
    add_sites(sites, facts, true);
    g_ptr_array_sort(sites, most_grown_first);
    for (unsigned i = 0; i < sites->len && i < GROWTHS_SHOWN; i++) {
        const struct site *site = sites->pdata[i];
        if (growth(site) > site->before * rounding && growth(site) >= growth(sites->pdata[0]) / 100)
            report_site(site, summary_number(facts, "ranks"));
    }
}

static void compare(struct run *run)
{
    double now = summary_number(run->facts, "simulated_seconds");
    double before = summary_number(baseline, "simulated_seconds");
    double percent = now == before ? 0 : 100 * (now - before) / before;
    json_object_set_new(run->facts, "baseline_seconds", json_real(before));
    json_object_set_new(run->facts, "tolerance_percent", json_real(tolerance_percent));
    if (percent > tolerance_percent + 100 * rounding) {
        run->status = STATUS_BASELINE;
        run->outcome = "baseline";
        g_autofree char *amount = before > 0 ? text_format("%.4g%% ", percent) : text_copy("");
        report_error(run->outcome, (struct place){0},
                     "the simulated time, %.9f s, is %sabove the baseline's %.9f s; the tolerance is %g%%", now, amount,
                     before, tolerance_percent);
        report_growth(run->facts);
    } else if (-percent > GREATER(tolerance_percent, MUCH_FASTER_PERCENT)) {
        report_note((struct place){0},
                    "the run is %.4g%% faster than the baseline's %.9f s; renew '%s' to keep the gain", -percent,
                    before, options.baseline_path);
    } else {
        report("within the tolerance of %g%%: %+.2f%% from the baseline's %.9f s", tolerance_percent,
               ABS(percent) < 100 * rounding ? 0 : percent, before);
    }
}

void baseline_judge(struct run *run)
{
    g_autofree char *mismatch = find_mismatch(run->facts);
    if (mismatch) {
        run->status = STATUS_BAD_INPUT;
        run->outcome = "bad-input";
        report_error(run->outcome, (struct place){0}, "cannot compare with the baseline '%s': %s",
                     options.baseline_path, mismatch);
        return;
    }
    if (summary_says(run->facts, "compute", "measured"))
        report("warning: measured computation is noisy; for a steady gate, build with smpicc --smpi-count or run with "
               "--compute=none");
    compare(run);
}
