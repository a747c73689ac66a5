#include "smpireport/series.h"

#include "base/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

typedef int ordering(const void *a, const void *b);

static int by_value(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static int by_ranks(const void *a, const void *b)
{
    return by_value(&((const struct sample *)a)->ranks, &((const struct sample *)b)->ranks);
}

static int by_subject(const void *a, const void *b)
{
    const struct sample *first = a, *second = b;
    int order = strverscmp(first->program, second->program);
    return order ? order : strverscmp(first->platform, second->platform);
}

static int by_variant(const void *a, const void *b)
{
    const struct sample *first = a, *second = b;
    int order = strverscmp(first->arguments, second->arguments);
    return order ? order : strverscmp(first->settings, second->settings);
}

/* How many samples from the first on are equal to it. */
static size_t count_alike(const struct sample *samples, size_t count, ordering *order)
{
    size_t alike = 1;
    while (alike < count && order(samples, samples + alike) == 0)
        alike++;
    return alike;
}

static struct point point_of(const struct sample *repeats, size_t count)
{
    struct point point = {.ranks = repeats->ranks, .runs = (double)count};
    g_autofree double *values = g_new(double, count);
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        size_t known = 0;
        for (size_t i = 0; i < count; i++)
            if (!isnan(repeats[i].seconds[measure]))
                values[known++] = repeats[i].seconds[measure];
        qsort(values, known, sizeof *values, by_value);
        point.seconds[measure] = known ? values[(known - 1) / 2] / 2 + values[known / 2] / 2 : NAN;
        if (measure == MEASURE_TIME && known) {
            point.least_seconds = values[0];
            point.most_seconds = values[known - 1];
        }
    }
    return point;
}

static void find_ratios(struct point *point, const struct point *smallest, bool is_weak)
{
    double before = smallest->seconds[MEASURE_TIME], now = point->seconds[MEASURE_TIME];
    double gain = before > 0 && now > 0 ? before / now : NAN, scale = point->ranks / smallest->ranks;
    point->speed_up = is_weak ? gain * scale : gain;
    point->efficiency = point->speed_up / scale;
}

static struct series series_of(struct sample *samples, size_t count, bool is_weak)
{
    struct series series = {.platform = samples->platform,
                            .is_command_varied = count_alike(samples, count, by_variant) < count};
    series.command = series.is_command_varied ? g_strdup(samples->program) : sample_command(samples);
    series.name = text_format("%s on %s", series.command, series.platform);
    qsort(samples, count, sizeof *samples, by_ranks);
    for (size_t at = 0, alike; at < count; at += alike) {
        alike = count_alike(samples + at, count - at, by_ranks);
        VECTOR_PUSH(&series.points, point_of(samples + at, alike));
    }
    VECTOR_EACH (point, &series.points)
        find_ratios(point, series.points.items, is_weak);
    return series;
}

/* Arguments that only follow the ranks, such as a grid or a size, belong to one curve. Two sets for the same number
   of ranks are two experiments, and no repeats. */
static bool has_rival_variants(struct sample *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, by_ranks);
    for (size_t i = 1; i < count; i++)
        if (by_ranks(samples + i - 1, samples + i) == 0 && by_variant(samples + i - 1, samples + i) != 0)
            return true;
    return false;
}

static void add_subject(series_list *list, struct sample *samples, size_t count, bool is_weak)
{
    bool is_split = has_rival_variants(samples, count);
    qsort(samples, count, sizeof *samples, by_variant);
    for (size_t at = 0, alike; at < count; at += alike) {
        alike = is_split ? count_alike(samples + at, count - at, by_variant) : count;
        VECTOR_PUSH(list, series_of(samples + at, alike, is_weak));
    }
}

series_list series_gather(const struct sample *samples, size_t count, bool is_weak)
{
    g_autofree struct sample *passed = g_new(struct sample, count);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (samples[i].has_passed)
            passed[total++] = samples[i];
    qsort(passed, total, sizeof *passed, by_subject);
    series_list list = {};
    for (size_t at = 0, alike; at < total; at += alike) {
        alike = count_alike(passed + at, total - at, by_subject);
        add_subject(&list, passed + at, alike, is_weak);
    }
    return list;
}
