/* The report on a scaling study: plots, a table for each series, and the runs that failed. */
#include "common/plot.h"
#include "smpireport/reports.h"
#include "smpireport/series.h"

#include <math.h>

/* Each has a colour of its own, which leaves black for the ideal. */
enum { SERIES_PER_PLOT = 6, IDEAL_COLOUR = 6 };

static void add_point(struct table *table, const struct point *point, bool has_range)
{
    table_add_number(table, AS_COUNT, point->ranks);
    table_add_number(table, AS_SECONDS, point->seconds[MEASURE_TIME]);
    table_add_number(table, AS_RATIO, point->speed_up);
    table_add_number(table, AS_PERCENT, point->efficiency);
    for (int part = MEASURE_COMPUTE; part < MEASURE_COUNT; part++)
        table_add_number(table, AS_SECONDS, point->seconds[part]);
    if (has_range) {
        table_add_number(table, AS_COUNT, point->runs);
        table_add_number(table, AS_SECONDS, point->least_seconds);
        table_add_number(table, AS_SECONDS, point->most_seconds);
    }
}

static void show_series(struct document *document, const struct series *series)
{
    bool has_repeats = false;
    VECTOR_EACH (point, &series->points)
        has_repeats |= point->runs > 1;
    g_autofree char *headings = g_strconcat("ranks,time (s),speed-up,efficiency,compute (s),transfer (s),wait (s)",
                                            has_repeats ? ",runs,min (s),max (s)" : "", nullptr);
    struct table table = table_create(headings);
    VECTOR_EACH (point, &series->points)
        add_point(&table, point, has_repeats);
    g_autofree char *title =
        g_strconcat(series->name, series->is_command_varied ? " (the command varies with the ranks)" : "", nullptr);
    document_show(document, title, &table);
}

static int fewest_ranks_first(const void *a, const void *b)
{
    double first = fmax((*(struct sample *const *)a)->ranks, 0), second = fmax((*(struct sample *const *)b)->ranks, 0);
    return (first > second) - (first < second);
}

static void show_failures(struct document *document, const GPtrArray *failures)
{
    struct table table = table_create("ranks,outcome,file");
    for (size_t i = 0; i < failures->len; i++) {
        const struct sample *sample = failures->pdata[i];
        table_add_number(&table, AS_COUNT, sample->ranks);
        table_add_text(&table, sample->outcome);
        table_add_text(&table, sample->path);
    }
    document_show(document, "Failed runs, left out of the ratios", &table);
}

static void export_row(struct table *table, const char *command, const char *platform, const struct point *point,
                       const struct sample *failure)
{
    table_add_text(table, command);
    table_add_text(table, platform);
    add_point(table, point, true);
    table_add_text(table, failure ? failure->outcome : "passed");
    table_add_text(table, failure ? failure->path : "");
}

static void export(struct document *document, const series_list *list, const GPtrArray *failures)
{
    struct table table = table_create("program,platform,ranks,seconds,speedup,efficiency,compute_seconds,"
                                      "transfer_seconds,wait_seconds,runs,min_seconds,max_seconds,outcome,file");
    VECTOR_EACH (series, list)
        VECTOR_EACH (point, &series->points)
            export_row(&table, series->command, series->platform, point, nullptr);
    for (size_t i = 0; i < failures->len; i++) {
        const struct sample *sample = failures->pdata[i];
        g_autofree char *command = sample_command(sample);
        struct point blank = {sample->ranks, 1, NAN, NAN, {NAN, NAN, NAN, NAN}, NAN, NAN};
        export_row(&table, command, sample->platform, &blank, sample);
    }
    document_export(document, &table);
}

static struct plot_series curve_of(const struct series *series, int colour, bool is_efficiency, GPtrArray *owned)
{
    struct plot_point *points = g_new(struct plot_point, series->points.count), *next = points;
    g_ptr_array_add(owned, points);
    VECTOR_EACH (point, &series->points)
        *next++ = (struct plot_point){point->ranks, is_efficiency ? 100 * point->efficiency : point->speed_up};
    return (struct plot_series){series->name, PLOT_LINE | PLOT_DOTS, colour, points, series->points.count};
}

static void draw(GString *html, struct series *const *group, size_t count, bool is_efficiency, bool is_weak)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    struct plot_series curves[SERIES_PER_PLOT + 1];
    double fewest = INFINITY, most = 0;
    bool is_start_shared = true;
    for (size_t i = 0; i < count; i++) {
        curves[i] = curve_of(group[i], (int)i, is_efficiency, owned);
        fewest = fmin(fewest, curves[i].points[0].x);
        most = fmax(most, curves[i].points[curves[i].count - 1].x);
        is_start_shared &= curves[i].points[0].x == curves[0].points[0].x;
    }
    struct plot_point ideal[] = {{fewest, is_efficiency ? 100 : 1}, {most, is_efficiency ? 100 : most / fewest}};
    g_autofree char *from = g_strdup_printf("ideal from %.0f ranks", fewest);
    curves[count] = (struct plot_series){is_efficiency || is_start_shared ? "ideal" : from, PLOT_DASHES, IDEAL_COLOUR,
                                         ideal, COUNT_OF(ideal)};
    struct plot plot = {is_weak ? "Scaled speed-up" : "Speed-up",
                        {"ranks", PLOT_COUNT, true},
                        {"against the smallest run", PLOT_COUNT, true},
                        curves,
                        count + 1};
    if (is_efficiency) {
        plot.title = "Efficiency";
        plot.y = (struct plot_axis){"percent", PLOT_NUMBER, false};
    }
    plot_append_svg(html, &plot);
}

/* One point makes no curve. */
static void draw_all(GString *html, const series_list *list, bool is_weak)
{
    g_autoptr(GPtrArray) curves = g_ptr_array_new();
    VECTOR_EACH (series, list)
        if (series->points.count > 1)
            g_ptr_array_add(curves, series);
    for (size_t at = 0; at < curves->len; at += SERIES_PER_PLOT)
        for (int is_efficiency = 0; is_efficiency < 2; is_efficiency++)
            draw(html, (struct series **)curves->pdata + at, LESSER(curves->len - at, SERIES_PER_PLOT), is_efficiency,
                 is_weak);
}

void scaling_write(struct document *document, const struct sample *samples, size_t count, bool is_weak)
{
    series_list list = series_gather(samples, count, is_weak);
    g_autoptr(GPtrArray) failures = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (!samples[i].has_passed)
            g_ptr_array_add(failures, (void *)&samples[i]);
    g_ptr_array_sort(failures, fewest_ranks_first);
    VECTOR_EACH (series, &list)
        if (series->points.items->seconds[MEASURE_TIME] == 0)
            document_warn(document, "the smallest run of %s takes no time, so there are no ratios", series->name);
    draw_all(document->html, &list, is_weak);
    VECTOR_EACH (series, &list)
        show_series(document, series);
    if (failures->len)
        show_failures(document, failures);
    export(document, &list, failures);
}
