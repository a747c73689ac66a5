/* The report on two runs: what they were, their totals and parts, and the call sites that changed most. */
#include "smpireport/reports.h"
#include "supervise/growth.h"

#include <math.h>

enum { SITES_SHOWN = 10 };

/* A smaller change would be shown as 0. */
static constexpr double least_seconds = 0.5e-9;

#define CHANGE_HEADINGS "before (s),after (s),change (s),change"

static void add_run(struct table *table, const char *role, const struct sample *sample)
{
    g_autofree char *command = sample_command(sample);
    table_add_text(table, role);
    table_add_text(table, sample->path);
    table_add_number(table, AS_COUNT, sample->ranks);
    table_add_text(table, sample->outcome);
    table_add_text(table, sample->platform);
    table_add_text(table, command);
}

static void add_change(struct table *table, const char *name, double before, double after)
{
    table_add_text(table, name);
    table_add_number(table, AS_SECONDS, before);
    table_add_number(table, AS_SECONDS, after);
    table_add_number(table, AS_SIGNED_SECONDS, after - before);
    table_add_number(table, AS_SIGNED_PERCENT, after == before ? 0 : (after - before) / before);
}

static void add_site(struct table *table, const struct growth *site)
{
    struct place place = summary_place(site->row);
    g_autofree char *name = growth_name(site);
    g_autofree char *marked = g_strconcat(name,
                                          !site->was_there  ? " (new)"
                                          : !site->is_there ? " (gone)"
                                                            : "",
                                          nullptr);
    g_autofree char *where = place.file ? g_strdup_printf("%s:%ld", place.file, place.line) : g_strdup("");
    add_change(table, marked, site->before, site->now);
    table_add_text(table, where);
}

static int most_changed_first(const void *a, const void *b)
{
    double first = fabs(growth_seconds(*(struct growth *const *)a));
    double second = fabs(growth_seconds(*(struct growth *const *)b));
    return (first < second) - (first > second);
}

/* The CSV gets every site that changed. */
static void show_sites(struct document *document, struct table *exported, const json_t *before, const json_t *after)
{
    g_autoptr(GPtrArray) sites = growth_of_sites(before, after);
    g_ptr_array_sort(sites, most_changed_first);
    struct table table = table_create("site," CHANGE_HEADINGS ",place");
    for (size_t i = 0; i < sites->len && fabs(growth_seconds(sites->pdata[i])) > least_seconds; i++) {
        add_site(exported, sites->pdata[i]);
        if (i < SITES_SHOWN)
            add_site(&table, sites->pdata[i]);
    }
    document_show(document, table.cells->len ? "Call sites that changed most, per rank" : "No call site changed",
                  &table);
}

void comparison_write(struct document *document, const struct sample *before, const struct sample *after)
{
    static const char *const names[MEASURE_COUNT] = {"time", "compute", "transfer", "wait"};
    bool have_passed = before->has_passed && after->has_passed;
    if (!have_passed)
        document_warn(document, "a run that failed has no times to compare");
    struct table runs = table_create("run,file,ranks,outcome,platform,program");
    add_run(&runs, "before", before);
    add_run(&runs, "after", after);
    document_show(document, "Runs", &runs);

    struct table totals = table_create("what," CHANGE_HEADINGS);
    struct table exported = table_create("what,before_seconds,after_seconds,change_seconds,relative_change,place");
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        add_change(&totals, names[measure], before->seconds[measure], after->seconds[measure]);
        add_change(&exported, names[measure], before->seconds[measure], after->seconds[measure]);
        table_add_text(&exported, "");
    }
    document_show(document, "The total, and its parts per rank", &totals);
    if (have_passed && json_object_get(before->summary, "calls") && json_object_get(after->summary, "calls"))
        show_sites(document, &exported, before->summary, after->summary);
    document_export(document, &exported);
}
