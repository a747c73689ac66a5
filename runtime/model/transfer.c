#include "model/transfer.h"

#include "base/pool.h"
#include "model/infiniband.h"
#include "model/passage.h"
#include "platform/profile.h"

#include <math.h>

struct transfer {
    struct varying varying;
    struct host *from, *to;
    double latency_factor;
    double departure;   /* when its latency is over; negative until its first plan */
    double first_limit; /* the top rate of its links when it was sent; 0 until they have one */
    struct infiniband_flow infiniband;
    struct event *arrival;
};

struct survey {
    const struct transfer *transfer;
    double until;
    bool is_blocked;
};

static struct reading read_profile(struct survey *survey, struct profile *profile, double initial)
{
    struct reading reading = profile_read(profile, engine_horizon(), initial);
    survey->until = LESSER(survey->until, reading.until);
    return reading;
}

static COLD void fail(const struct transfer *transfer, const char *subject, const char *name, const char *trouble,
                      struct reading cause)
{
    fatal_error(STATUS_PLATFORM_FAILURE, "platform-failure", cause.place,
                "%s '%s' %s at %.9g s, so a message from host '%s' to host '%s' fails at %.9g s", subject, name,
                trouble, cause.since, host_name(transfer->from), host_name(transfer->to), engine_now);
}

/* A link takes the values of its profiles only when a message looks at it. */
static void update_link(struct link *link, void *context)
{
    struct survey *survey = context;
    struct reading state = read_profile(survey, link->profiles->state, 1);
    if (state.value == 0)
        fail(survey->transfer, "link", link_name(link), "went off", state);
    link->latency = read_profile(survey, link->profiles->latency, link->latency).value;
    struct reading bandwidth = read_profile(survey, link->profiles->bandwidth, link->bandwidth);
    if (bandwidth.value > 0) {
        link->bandwidth = bandwidth.value;
        if (link->resource)
            resource_set_capacity(link->resource, link->bandwidth);
    } else if (varying_is_stuck(&survey->transfer->varying, bandwidth.until)) {
        fail(survey->transfer, "link", link_name(link), "lost all its bandwidth for good", bandwidth);
    } else {
        survey->is_blocked = true;
    }
}

static void check_host(struct survey *survey, struct host *host)
{
    struct reading state = read_profile(survey, host->state_profile, 1);
    if (state.value == 0)
        fail(survey->transfer, "host", host_name(host), "went off", state);
}

/* As in SimGrid, a window keeps a message to the bandwidth that it found at first, though its links may get faster. */
static double top_rate(const struct transfer *transfer, double latency)
{
    double window_rate = options.tcp_gamma > 0 && latency > 0 ? options.tcp_gamma / (2 * latency) : INFINITY;
    if (transfer->infiniband.pair)
        return fmin(transfer->first_limit, window_rate) / transfer->infiniband.slowdown;
    return options.tcp_gamma > 0 ? transfer->first_limit : INFINITY;
}

static struct course plan_transfer(struct varying *varying)
{
    struct transfer *transfer = CONTAINER_OF(varying, struct transfer, varying);
    struct survey survey = {transfer, INFINITY, false};
    check_host(&survey, transfer->from);
    check_host(&survey, transfer->to);
    struct passage passage = passage_find(transfer->from, transfer->to, update_link, &survey);
    if (transfer->departure < 0)
        transfer->departure = engine_now + passage.latency * transfer->latency_factor;
    if (transfer->first_limit == 0 && !survey.is_blocked)
        transfer->first_limit = passage.narrowest;
    if (transfer->departure >= engine_horizon())
        return (struct course){.until = fmin(survey.until, transfer->departure)};
    if (survey.is_blocked)
        return (struct course){.until = survey.until};
    passage.path.cap = fmin(passage.path.cap, top_rate(transfer, passage.latency));
    path_finish(&passage.path);
    return (struct course){passage.path, true, survey.until};
}

static void finish_transfer(struct varying *varying)
{
    struct transfer *transfer = CONTAINER_OF(varying, struct transfer, varying);
    if (transfer->infiniband.pair)
        infiniband_remove(&transfer->infiniband);
    event_post(transfer->arrival);
    pool_free(transfer, sizeof *transfer);
}

void transfer_start(struct host *from, struct host *to, double latency_factor, double amount, struct event *arrival)
{
    static const struct varying_class methods = {plan_transfer, finish_transfer};
    struct transfer *transfer = pool_allocate(sizeof *transfer);
    *transfer = (struct transfer){
        .from = from, .to = to, .latency_factor = latency_factor, .departure = -1, .arrival = arrival};
    if (options.network_model == NETWORK_IB && from != to)
        infiniband_add(&transfer->infiniband, &transfer->varying, from, to);
    varying_start(&transfer->varying, &methods, amount);
}
