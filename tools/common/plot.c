#include "common/plot.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 800, LEFT = 84, RIGHT = 764, TOP = 44, BOTTOM = 424, LEGEND_TOP = 492, LEGEND_ROW = 20 };
enum { LONGEST_NAME_IN_COLUMN = 44, MOST_STEPS = 8 };

/* Okabe and Ito's, which colour-blind readers tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

/* An axis laid out. Its coordinates are values, or their logarithms to `base`. */
struct scale {
    const struct plot_axis *axis;
    double base, low, high, step;
    double first_pixel, last_pixel;
};

static bool can_show(const struct plot_axis *axis, double value)
{
    return isfinite(value) && (!axis->is_logarithmic || value > 0);
}

static bool is_shown(const struct plot *plot, struct plot_point point)
{
    return can_show(&plot->x, point.x) && can_show(&plot->y, point.y);
}

static double coordinate(const struct scale *scale, double value)
{
    return scale->axis->is_logarithmic ? log2(value) / log2(scale->base) : value;
}

static double pixel_at(const struct scale *scale, double coordinate)
{
    double part = (coordinate - scale->low) / (scale->high - scale->low);
    return scale->first_pixel + part * (scale->last_pixel - scale->first_pixel);
}

/* The least of 1, 2 and 5 times a power of ten. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static struct scale scale_for(const struct plot *plot, const struct plot_axis *axis, double first, double last)
{
    struct scale scale = {axis, axis->unit == PLOT_BYTES || axis->unit == PLOT_COUNT ? 2 : 10, .first_pixel = first,
                          .last_pixel = last};
    double low = axis->is_logarithmic ? INFINITY : 0, high = -low;
    for (const struct plot_series *series = plot->series; series < plot->series + plot->count; series++)
        for (const struct plot_point *point = series->points; point < series->points + series->count; point++)
            if (is_shown(plot, *point)) {
                double at = coordinate(&scale, axis == &plot->x ? point->x : point->y);
                low = fmin(low, at);
                high = fmax(high, at);
            }
    if (low > high)
        low = high = 0;
    if (low == high)
        high = low + 1;
    double least_step = (high - low) / MOST_STEPS;
    scale.step = axis->is_logarithmic ? ceil(least_step) : round_step(least_step);
    scale.low = floor(low / scale.step) * scale.step;
    scale.high = ceil(high / scale.step) * scale.step;
    return scale;
}

static char *tick_label(const struct scale *scale, double coordinate)
{
    static const char *const bytes[] = {"B", "KiB", "MiB", "GiB", "TiB"}, *const seconds[] = {"s", "ms", "µs", "ns"};
    double value = scale->axis->is_logarithmic ? pow(scale->base, coordinate) : coordinate;
    size_t unit = 0;
    if (scale->axis->unit == PLOT_NUMBER || value == 0)
        return g_strdup_printf("%g", value + 0.0);
    if (scale->axis->unit == PLOT_COUNT)
        return g_strdup_printf("%.9g", value);
    if (scale->axis->unit == PLOT_BYTES) {
        for (; fabs(value) >= 1024 && unit + 1 < G_N_ELEMENTS(bytes); unit++)
            value /= 1024;
        return g_strdup_printf("%.4g %s", value, bytes[unit]);
    }
    for (; fabs(value) < 0.9999 && unit + 1 < G_N_ELEMENTS(seconds); unit++)
        value *= 1000;
    return g_strdup_printf("%g %s", value, seconds[unit]);
}

static void append_text(GString *svg, double x, double y, const char *attributes, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    /* XML has no way to write most control characters. */
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append_printf(svg, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes, escaped);
}

static void append_ticks(GString *svg, const struct scale *scale, bool is_horizontal)
{
    for (long i = 0; i <= lround((scale->high - scale->low) / scale->step); i++) {
        double at = scale->low + (double)i * scale->step, pixel = pixel_at(scale, at);
        g_autofree char *label = tick_label(scale, at);
        if (is_horizontal) {
            g_string_append_printf(svg, "<path d=\"M%.1f %dV%d\" stroke=\"#ddd\"/>\n", pixel, TOP, BOTTOM);
            append_text(svg, pixel, BOTTOM + 18, "text-anchor=\"middle\"", label);
        } else {
            g_string_append_printf(svg, "<path d=\"M%d %.1fH%d\" stroke=\"#ddd\"/>\n", LEFT, pixel, RIGHT);
            append_text(svg, LEFT - 8, pixel + 4, "text-anchor=\"end\"", label);
        }
    }
}

/* The points are in pixels. */
static void append_marks(GString *svg, const struct plot_series *series, const struct plot_point *points, size_t count)
{
    const char *colour = colours[(size_t)series->colour % G_N_ELEMENTS(colours)];
    bool has_line = series->style & (PLOT_LINE | PLOT_DASHES);
    if (has_line) {
        g_string_append_printf(svg, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\"%s points=\"", colour,
                               series->style & PLOT_DASHES ? " stroke-dasharray=\"6 4\"" : "");
        for (size_t i = 0; i < count; i++)
            g_string_append_printf(svg, "%.1f,%.1f ", points[i].x, points[i].y);
        g_string_append(svg, "\"/>\n");
    }
    if (series->style & PLOT_DOTS) {
        g_string_append_printf(svg, "<g fill=\"%s\" fill-opacity=\"%g\">\n", colour, has_line ? 1 : 0.35);
        for (size_t i = 0; i < count; i++)
            g_string_append_printf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.8\"/>\n", points[i].x, points[i].y);
        g_string_append(svg, "</g>\n");
    }
}

static size_t legend_columns(const struct plot *plot)
{
    for (const struct plot_series *series = plot->series; series < plot->series + plot->count; series++)
        if (series->name && strlen(series->name) > LONGEST_NAME_IN_COLUMN)
            return 1;
    return 2;
}

static void append_series(GString *svg, const struct plot *plot, size_t index, const struct scale *x,
                          const struct scale *y)
{
    const struct plot_series *series = &plot->series[index];
    struct plot_point *pixels = g_new(struct plot_point, series->count);
    size_t count = 0;
    for (const struct plot_point *point = series->points; point < series->points + series->count; point++)
        if (is_shown(plot, *point))
            pixels[count++] =
                (struct plot_point){pixel_at(x, coordinate(x, point->x)), pixel_at(y, coordinate(y, point->y))};
    append_marks(svg, series, pixels, count);
    g_free(pixels);

    size_t columns = legend_columns(plot), row = index / columns, column = index % columns;
    double left = LEFT + (double)column * (RIGHT - LEFT) / (double)columns, top = LEGEND_TOP + (double)row * LEGEND_ROW;
    append_marks(svg, series, (struct plot_point[]){{left, top - 4}, {left + 13, top - 4}, {left + 26, top - 4}}, 3);
    append_text(svg, left + 36, top, "text-anchor=\"start\"", series->name);
}

void plot_append_svg(GString *svg, const struct plot *plot)
{
    struct scale x = scale_for(plot, &plot->x, LEFT, RIGHT), y = scale_for(plot, &plot->y, BOTTOM, TOP);
    size_t columns = legend_columns(plot), height = LEGEND_TOP + (plot->count + columns - 1) / columns * LEGEND_ROW;
    g_string_append_printf(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" "
        "role=\"img\" font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
        WIDTH, height, WIDTH, height);
    append_text(svg, LEFT, TOP - 18, "font-size=\"16\" font-weight=\"bold\"", plot->title);
    append_ticks(svg, &x, true);
    append_ticks(svg, &y, false);
    g_string_append_printf(svg, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#222\"/>\n", LEFT, TOP, BOTTOM, RIGHT);
    append_text(svg, (LEFT + RIGHT) / 2.0, BOTTOM + 42, "text-anchor=\"middle\"", plot->x.label);
    append_text(svg, -(TOP + BOTTOM) / 2.0, 20, "text-anchor=\"middle\" transform=\"rotate(-90)\"", plot->y.label);
    for (size_t i = 0; i < plot->count; i++)
        append_series(svg, plot, i, &x, &y);
    g_string_append(svg, "</svg>\n");
}
