/* The overheads are fitted first, and the flow to what they leave of the one-way time, so that it absorbs their
   errors. */
#include "smpicalibrate/model.h"

#include "smpicalibrate/curve.h"

#include <math.h>

enum { ENVELOPE_BYTES = 16, USUAL_THRESHOLD = 65536 };
/* Real sends and receives overlap and simulated ones do not, so they are shrunk to this share of the one-way time. */
static constexpr double MOST_OVERHEAD = 0.9;

enum cost { COST_SEND, COST_ISEND, COST_RECEIVE, COST_COPY, COST_FLOW };

struct sizes {
    const struct timing *items;
    size_t count;
};

static struct sizes sizes_in(struct sizes sizes, double from, double below)
{
    for (; sizes.count && sizes.items[0].bytes < from; sizes.count--)
        sizes.items++;
    while (sizes.count && sizes.items[sizes.count - 1].bytes >= below)
        sizes.count--;
    return sizes;
}

/* A send that waits takes much longer than one that is only started. */
static bool send_waits(const struct timing *timing)
{
    return timing->send > 2 * timing->isend && timing->send > timing->round_trip / 20;
}

/* If the data leaves only once it is asked for, a late receive takes all of the trip but the send. */
static bool data_waits(const struct timing *timing)
{
    double one_way = timing->round_trip / 2, rest = one_way - timing->send;
    return fabs(timing->late_receive - rest) < 0.1 * rest || timing->late_receive > one_way;
}

/* The size from which `holds` is true, such that the fewest sizes disagree. `otherwise` if that is beyond them. */
static double find_threshold(struct sizes sizes, bool (*holds)(const struct timing *), double otherwise)
{
    size_t best = sizes.count;
    long votes = 0, most_votes = 0;
    for (size_t i = sizes.count; i-- > 0;) {
        votes += holds(&sizes.items[i]) ? 1 : -1;
        if (votes > most_votes) {
            most_votes = votes;
            best = i;
        }
    }
    if (best == sizes.count)
        return otherwise;
    return best ? boundary_between(sizes.items[best - 1].bytes, sizes.items[best].bytes) + 1 : 0;
}

static double overhead_seconds(const struct model *model, double bytes)
{
    return bytes < model->detached_below ? curve_value(model->send, bytes) + curve_value(model->receive, bytes) : 0;
}

static struct point point_of(const struct model *model, enum cost cost, const struct timing *timing)
{
    double bytes = timing->bytes, one_way = timing->round_trip / 2;
    if (cost == COST_FLOW)
        return (struct point){bytes + ENVELOPE_BYTES, fmax(one_way - overhead_seconds(model, bytes), one_way / 100),
                              one_way};
    if (cost == COST_COPY)
        return (struct point){bytes, timing->copy, timing->copy + one_way / 10};
    bool is_detached = bytes < model->detached_below;
    double send = is_detached ? timing->send : 0, isend = isnan(timing->isend) ? send : timing->isend;
    double receive = bytes < model->eager_below && !isnan(timing->late_receive) ? timing->late_receive : 0;
    double seconds = cost == COST_SEND ? send : cost == COST_ISEND ? isend : receive;
    if (send + receive > MOST_OVERHEAD * one_way)
        seconds *= MOST_OVERHEAD * one_way / (send + receive);
    return (struct point){bytes, seconds, seconds + one_way / 10};
}

/* Half of the best time for a byte. A flatter piece would fit a ping-pong, but let its flows cross a full link. */
static double least_flow_per_byte(const struct model *model, struct sizes sizes)
{
    double least = INFINITY;
    for (size_t i = 0; i < sizes.count; i++) {
        struct point point = point_of(model, COST_FLOW, &sizes.items[i]);
        least = fmin(least, point.seconds / point.bytes);
    }
    return least / 2;
}

/* Over the sizes of one protocol. */
static void extend(GArray *curve, const struct model *model, enum cost cost, struct sizes sizes, double from,
                   double below)
{
    double least_per_byte = cost == COST_FLOW ? least_flow_per_byte(model, sizes) : 0;
    sizes = sizes_in(sizes, from, below);
    g_autofree struct point *points = g_new(struct point, sizes.count);
    for (size_t i = 0; i < sizes.count; i++)
        points[i] = point_of(model, cost, &sizes.items[i]);
    double boundary = curve->len ? from - 1 + (cost == COST_FLOW ? ENVELOPE_BYTES : 0) : 0;
    /* A first row holds at its boundary too, and no two rows may have the same. */
    if (curve->len && boundary == 0 && sizes.count)
        g_array_set_size(curve, 0);
    curve_extend(curve, (struct span){boundary, least_per_byte, isinf(below)}, points, sizes.count);
}

static GArray *curve_create(void)
{
    return g_array_new(false, false, sizeof(struct piece));
}

static void add_piece(GArray *curve, struct piece piece)
{
    g_array_append_val(curve, piece);
}

static GArray *fit_overhead(const struct model *model, enum cost cost, struct sizes sizes, double from, double below)
{
    GArray *curve = curve_create();
    extend(curve, model, cost, sizes, 0, from);
    extend(curve, model, cost, sizes, from, below);
    if (!curve->len)
        add_piece(curve, (struct piece){});
    return curve;
}

static void fit_flow(struct model *model, struct sizes sizes)
{
    model->flow = curve_create();
    extend(model->flow, model, COST_FLOW, sizes, 0, model->detached_below);
    extend(model->flow, model, COST_FLOW, sizes, model->detached_below, INFINITY);
    double largest = sizes.items[sizes.count - 1].bytes + ENVELOPE_BYTES;
    model->latency = curve_value(model->flow, sizes.items[0].bytes + ENVELOPE_BYTES);
    model->bandwidth = largest / curve_value(model->flow, largest);
}

struct model model_fit(const GArray *array, double waits_from)
{
    struct sizes sizes = {(const struct timing *)array->data, array->len};
    struct model model = {.detached_below = waits_from};
    double beyond = fmax(sizes.items[sizes.count - 1].bytes + 1, USUAL_THRESHOLD);
    if (isnan(waits_from))
        model.detached_below = find_threshold(sizes, send_waits, isnan(sizes.items->isend) ? USUAL_THRESHOLD : beyond);
    model.eager_below = find_threshold(sizes_in(sizes, 0, model.detached_below), data_waits, model.detached_below);
    model.send = fit_overhead(&model, COST_SEND, sizes, model.eager_below, model.detached_below);
    model.receive = fit_overhead(&model, COST_RECEIVE, sizes, model.eager_below, model.detached_below);
    model.isend = fit_overhead(&model, COST_ISEND, sizes, model.detached_below, INFINITY);
    model.copy = isnan(sizes.items->copy) ? nullptr : fit_overhead(&model, COST_COPY, sizes, 0, INFINITY);
    fit_flow(&model, sizes);
    return model;
}

struct model model_guess(double latency, double bandwidth)
{
    struct model model = {USUAL_THRESHOLD, USUAL_THRESHOLD, .latency = latency, .bandwidth = bandwidth};
    model.send = fit_overhead(&model, COST_SEND, (struct sizes){}, 0, 0);
    model.isend = g_array_copy(model.send);
    model.receive = g_array_copy(model.send);
    model.flow = curve_create();
    add_piece(model.flow, (struct piece){0, latency, 1 / bandwidth});
    return model;
}

double model_round_trip(const struct model *model, double bytes)
{
    return 2 * (overhead_seconds(model, bytes) + curve_value(model->flow, bytes + ENVELOPE_BYTES));
}

void model_clear(struct model *model)
{
    g_array_unref(model->send);
    g_array_unref(model->isend);
    g_array_unref(model->receive);
    g_clear_pointer(&model->copy, g_array_unref);
    g_array_unref(model->flow);
}
