#include "model/network.h"

#include "base/map.h"
#include "base/options.h"
#include "base/pool.h"
#include "model/infiniband.h"
#include "model/passage.h"
#include "model/transfer.h"

#include <inttypes.h>
#include <math.h>

enum { ENVELOPE_BYTES = 16, MOST_CONNECTIONS = 1 << 17 };

/* SimGrid's published calibrations. */
static const char smpi_latency_factors[] = "0:2.01467;257:1.95341;732:1.9503;1426:1.61075;3484:1.88101;5776:2.18796;"
                                           "9376:2.59299;15424:3.48845;65472:11.6436";
static const char smpi_bandwidth_factors[] = "0:0.812084;257:0.338112;732:0.341987;1426:0.608902;3484:0.77493;"
                                             "5776:1.08739;9376:0.58729;15424:0.697866;65472:0.940694";
static const struct {
    const char *latency_factors, *bandwidth_factors, *weight_s;
} models[] = {
    [NETWORK_SMPI] = {smpi_latency_factors, smpi_bandwidth_factors, "8775"},
    [NETWORK_CM02] = {"1", "1", "0"},
    [NETWORK_LV08] = {"13.01", "0.97", "20537"},
    [NETWORK_RAW] = {"1", "1", "0"},
    [NETWORK_IB] = {smpi_latency_factors, smpi_bandwidth_factors, "8775"},
    [NETWORK_CONSTANT] = {"13.01", "1", "0"},
};

struct connection {
    double latency;
    bool varies; /* so that its messages go through transfer.h */
    struct path path;
    struct path_step steps[];
};

/* By the pair of hosts. It is emptied when full, which bounds the memory. */
static struct map connections;

static void set_model_default(const void *field, const char *value)
{
    if (!option_is_given(field))
        option_set(option_name(field), value, ORIGIN_DEFAULT, (struct place){});
}

static void settle_loopback_thresholds(void)
{
    if (!option_is_given(&options.loopback_eager_threshold))
        options.loopback_eager_threshold = -1;
    bool has_own = option_is_given(&options.loopback_detached_threshold);
    if (!has_own)
        options.loopback_detached_threshold = -1;
    const int64_t *detached = has_own ? &options.loopback_detached_threshold : &options.detached_threshold;
    if (options.loopback_eager_threshold > *detached)
        fatal_at(option_place(&options.loopback_eager_threshold),
                 "smpi/loopback-async-small-thresh (%" PRId64 ") is above %s (%" PRId64 ")",
                 options.loopback_eager_threshold, option_name(detached), *detached);
}

void network_init(void)
{
    settle_loopback_thresholds();
    set_model_default(&options.latency_factors, models[options.network_model].latency_factors);
    set_model_default(&options.bandwidth_factors, models[options.network_model].bandwidth_factors);
    set_model_default(&options.weight_s, models[options.network_model].weight_s);
    if (options.network_model == NETWORK_IB)
        infiniband_init();
    if (options.network_model == NETWORK_RAW) {
        set_model_default(&options.tcp_gamma, "0");
        set_model_default(&options.crosstraffic, "no");
    }
}

static size_t connection_bytes(size_t step_count)
{
    return sizeof(struct connection) + step_count * sizeof(struct path_step);
}

/* Under Constant there is no route, and the latency factor is the whole time. */
static struct connection *connection_create(struct host *from, struct host *to)
{
    struct passage passage = {.latency = 1, .path = {.penalty = 1, .cap = INFINITY}};
    bool varies = false;
    if (options.network_model != NETWORK_CONSTANT) {
        passage = passage_find(from, to, nullptr, nullptr);
        varies = passage.has_profile || from->state_profile || to->state_profile ||
                 (options.network_model == NETWORK_IB && from != to);
    }
    struct connection *connection = pool_allocate(connection_bytes(passage.path.count));
    *connection = (struct connection){passage.latency, varies, passage.path};
    connection->path.steps = connection->steps;
    for (size_t i = 0; i < passage.path.count; i++)
        connection->steps[i] = passage.path.steps[i];
    path_finish(&connection->path);
    return connection;
}

static void forget_connections(void)
{
    for (size_t i = 0; i < connections.capacity; i++) {
        struct connection *connection = connections.entries[i].value;
        if (connection)
            pool_free(connection, connection_bytes(connection->path.count));
        connections.entries[i].value = nullptr;
    }
    connections.count = 0;
}

static const struct connection *connection_between(struct host *from, struct host *to)
{
    uint64_t pair = map_pair(from->point.id, to->point.id);
    struct connection *connection = map_get(&connections, pair);
    if (UNLIKELY(!connection)) {
        if (connections.count == MOST_CONNECTIONS)
            forget_connections();
        connection = connection_create(from, to);
        map_put(&connections, pair, connection);
    }
    return connection;
}

struct factors {
    int64_t payload_bytes;
    double latency_factor, amount;
    bool is_known;
};

static double factor(const struct size_table *general, const struct size_table *local, bool is_local, double bytes)
{
    return size_table_value(is_local && local->count ? local : general, bytes, 1);
}

/* A program sends a few sizes over and over. */
static const struct factors *factors_for(int64_t payload_bytes, bool is_local)
{
    enum { RECENT_BITS = 5 };
    static struct factors recent[2][1 << RECENT_BITS];
    struct factors *last = &recent[is_local][hash_mix(payload_bytes) >> (64 - RECENT_BITS)];
    if (UNLIKELY(payload_bytes != last->payload_bytes || !last->is_known)) {
        double bytes = (double)payload_bytes + ENVELOPE_BYTES;
        *last = (struct factors){
            payload_bytes, factor(&options.latency_factors, &options.loopback_latency_factors, is_local, bytes),
            bytes / factor(&options.bandwidth_factors, &options.loopback_bandwidth_factors, is_local, bytes), true};
    }
    return last;
}

void network_send(struct host *from, struct host *to, int64_t payload_bytes, struct event *arrival)
{
    const struct connection *connection = connection_between(from, to);
    const struct factors *factors = factors_for(payload_bytes, from == to);
    if (UNLIKELY(connection->varies))
        transfer_start(from, to, factors->latency_factor, factors->amount, arrival);
    else
        flow_start(&connection->path, connection->latency * factors->latency_factor, factors->amount, arrival);
}

double network_seconds_alone(struct host *from, struct host *to, int64_t payload_bytes)
{
    const struct connection *connection = connection_between(from, to);
    const struct factors *factors = factors_for(payload_bytes, from == to);
    return connection->latency * factors->latency_factor +
           factors->amount * connection->path.penalty / connection->path.top_level;
}
