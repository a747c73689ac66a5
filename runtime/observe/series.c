#include "observe/series.h"

#include "base/memory.h"
#include "base/results.h"

#include <math.h>
#include <string.h>

static constexpr double FIRST_WIDTH = 0x1p-30;

double series_width(int count, double end)
{
    double width = FIRST_WIDTH;
    while (width * count <= end)
        width *= 2;
    return width;
}

static COLD void reach(struct series *series, double end)
{
    double width = series_width(series->count, end);
    if (!series->spans)
        series->spans = NEW_ARRAY(struct span, series->count);
    int shift = series->width > 0 ? LESSER(ilogb(width / series->width), 30) : 0;
    for (int i = 1; i < series->count && shift > 0; i++) {
        struct span span = series->spans[i];
        series->spans[i] = (struct span){};
        series->spans[i >> shift].steps += span.steps;
        series->spans[i >> shift].moments += span.moments;
    }
    series->width = GREATER(series->width, width);
}

static void step(struct series *series, double date, double height)
{
    struct span *span = &series->spans[(int)(date / series->width)];
    span->steps += height;
    span->moments += height * date;
}

void series_add(struct series *series, double start, double end, double height)
{
    if (UNLIKELY(end >= series->width * series->count))
        reach(series, end);
    step(series, start, height);
    step(series, end, -height);
}

void series_write(const char *key, struct series *series, double end, double full)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    reach(series, end);
    int count = LESSER((int)ceil(end / series->width), series->count);
    char *text = NEW_ARRAY(char, count + 1);
    double level = 0;
    for (int i = 0; i < count; i++) {
        double start = i * series->width, stop = fmin(start + series->width, end);
        double area = level * (stop - start) + series->spans[i].steps * stop - series->spans[i].moments;
        level += series->spans[i].steps;
        text[i] = digits[(int)fmin(fmax(area / (stop - start) / full, 0) * 63 + 0.5, 63)];
    }
    result_text(key, text);
    free(text);
}
