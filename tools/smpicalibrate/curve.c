/* Dynamic programming finds the pieces with the least weighted squared error, given a price for each piece. Points
   that stray lose weight, and the search is repeated. */
#include "smpicalibrate/curve.h"

#include <math.h>

enum { LEAST_POINTS = 3, PASSES = 4, NEIGHBOURS = 2 };
/* Differences under this share of a time are not worth a piece. */
static constexpr double LEAST_NOISE = 0.005;

struct sums {
    double w, x, y, xx, xy, yy;
};

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(double *values, size_t count, double part)
{
    qsort(values, count, sizeof *values, compare_numbers);
    double at = part * (double)(count - 1);
    return (values[(size_t)floor(at)] + values[(size_t)ceil(at)]) / 2;
}

double boundary_between(double below, double above)
{
    return fmax(below, fmin(floor(sqrt(below * above)), above - 1));
}

double curve_value(const GArray *curve, double bytes)
{
    guint i = curve->len - 1;
    while (i > 0 && g_array_index(curve, struct piece, i).boundary >= bytes)
        i--;
    const struct piece *piece = &g_array_index(curve, struct piece, i);
    return piece->constant + piece->per_byte * bytes;
}

static void sums_add(struct sums *sums, const struct point *point, double weight)
{
    double w = weight / (point->scale * point->scale), x = point->bytes, y = point->seconds;
    *sums = (struct sums){sums->w + w,          sums->x + w * x,      sums->y + w * y,
                          sums->xx + w * x * x, sums->xy + w * x * y, sums->yy + w * y * y};
}

/* Returns the squared error. */
static double fit_line(const struct sums *sums, double least_per_byte, struct piece *line)
{
    double spread = sums->w * sums->xx - sums->x * sums->x;
    line->per_byte = spread > 1e-12 * sums->w * sums->xx ? (sums->w * sums->xy - sums->x * sums->y) / spread : 0;
    line->per_byte = fmax(line->per_byte, least_per_byte);
    line->constant = (sums->y - line->per_byte * sums->x) / sums->w;
    if (line->constant < 0)
        *line = (struct piece){.per_byte = sums->xy / sums->xx};
    double a = line->constant, b = line->per_byte;
    return sums->yy - 2 * (a * sums->y + b * sums->xy) + a * a * sums->w + 2 * a * b * sums->x + b * b * sums->xx;
}

/* The relative scatter, from how far each point is from the line through its neighbours. */
static double estimate_noise(const struct point *points, size_t count)
{
    if (count < 3)
        return LEAST_NOISE;
    g_autofree double *gaps = g_new(double, count - 2);
    for (size_t i = 0; i < count - 2; i++) {
        const struct point *a = &points[i], *b = a + 1, *c = a + 2;
        double expected = a->seconds + (c->seconds - a->seconds) * (b->bytes - a->bytes) / (c->bytes - a->bytes);
        gaps[i] = fabs(b->seconds - expected) / b->scale;
    }
    return fmax(1.2 * quantile(gaps, count - 2, 0.5), LEAST_NOISE);
}

/* Cauchy's. A point that is far too slow must not be excused by its own large scale. */
static double weight_of(const struct point *point, double expected, double noise)
{
    double strays = (point->seconds - expected) / fmin(point->scale, point->scale - point->seconds + expected + 1e-12);
    return fmax(1 / (1 + pow(strays / (3 * noise), 2)), 1e-9);
}

/* A running median keeps a step and drops a spike. */
static double median_around(const struct point *points, size_t count, size_t index)
{
    double values[2 * NEIGHBOURS + 1];
    size_t reach = MIN(NEIGHBOURS, MIN(index, count - 1 - index));
    for (size_t i = 0; i <= 2 * reach; i++)
        values[i] = points[index - reach + i].seconds;
    return quantile(values, 2 * reach + 1, 0.5);
}

/* The slope of an endless piece must rest on more than a few close sizes. */
static bool may_be_piece(struct span span, const struct point *points, size_t count, size_t first, size_t end)
{
    if (first == 0 && end == count)
        return true;
    bool is_endless = span.is_endless && end == count;
    return end - first >= LEAST_POINTS && (!is_endless || points[end - 1].bytes >= 1.5 * points[first].bytes);
}

static void find_pieces(GArray *pieces, const struct point *points, const double *weights, size_t count, double price,
                        struct span span)
{
    /* The best way to fit the points from each one on. */
    struct choice {
        double cost;
        size_t end;
        struct piece line;
    };
    g_autofree struct choice *best = g_new0(struct choice, count + 1);
    for (size_t first = count; first-- > 0;) {
        struct sums sums = {};
        best[first] = (struct choice){.cost = INFINITY, .end = count};
        for (size_t end = first + 1; end <= count; end++) {
            struct choice choice = {.end = end};
            sums_add(&sums, &points[end - 1], weights[end - 1]);
            choice.cost = fit_line(&sums, span.least_per_byte, &choice.line) + price + best[end].cost;
            if (choice.cost < best[first].cost && may_be_piece(span, points, count, first, end))
                best[first] = choice;
        }
    }
    g_array_set_size(pieces, 0);
    for (size_t first = 0; first < count; first = best[first].end) {
        best[first].line.boundary =
            first ? boundary_between(points[first - 1].bytes, points[first].bytes) : span.boundary;
        g_array_append_val(pieces, best[first].line);
    }
}

void curve_extend(GArray *curve, struct span span, const struct point *points, size_t count)
{
    if (!count)
        return;
    /* The price is that of the Bayesian information criterion, for a slope, a constant and a boundary. */
    double noise = estimate_noise(points, count), price = 3 * log((double)count + 1) * noise * noise;
    g_autofree double *weights = g_new(double, count);
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(struct piece));
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t i = 0; i < count; i++)
            weights[i] = weight_of(
                &points[i], pass ? curve_value(pieces, points[i].bytes) : median_around(points, count, i), noise);
        find_pieces(pieces, points, weights, count, price, span);
    }
    g_array_append_vals(curve, pieces->data, pieces->len);
}
