/*
 * After Vienne, "Prédiction de performances d'applications de calcul haute performance sur réseau Infiniband", 2010.
 *
 * When a flow starts or ends, slowdowns are worked out again for the hosts that a chain of flows joins to its source.
 * SimGrid's times show that rule: a flow that the end of another leaves cut off from that source keeps its slowdown.
 */
#include "model/infiniband.h"

#include "base/map.h"
#include "base/pool.h"
#include "base/text.h"

struct adapter {
    struct list outgoing, incoming; /* of pairs */
    int outgoing_flows, incoming_flows, senders;
    bool is_reached;
};

/* It lasts as long as it has flows. */
struct host_pair {
    struct adapter *source, *destination;
    struct list in_source, in_destination, flows;
    int flow_count;
    double slowdown; /* of all its flows; 0 if one has yet to be told */
    uint64_t key;
};

static void update_slowdowns(struct event *event);

static double incoming_factor, outgoing_factor, crowding_factor;
static struct map adapters, pairs;
static struct event updating = {.fire = update_slowdowns};
static VECTOR(struct adapter *) reached;

void infiniband_init(void)
{
    double *const factors[] = {&incoming_factor, &outgoing_factor, &crowding_factor};
    char *copy = text_copy(options.infiniband_factors ? options.infiniband_factors : ""), *rest = copy;
    bool is_valid = true;
    for (size_t i = 0; i < COUNT_OF(factors) && is_valid; i++)
        is_valid = rest && text_to_number(text_next_field(&rest, ";"), factors[i]) && *factors[i] > 0;
    is_valid &= !rest || !*text_trim(rest);
    free(copy);
    if (!is_valid)
        fatal_at(option_place(&options.infiniband_factors),
                 "bad value '%s' for option 'smpi/IB-penalty-factors': expected three positive numbers, as Be;Bs;ys",
                 options.infiniband_factors ? options.infiniband_factors : "");
}

static void reach(struct adapter *adapter)
{
    if (adapter->is_reached)
        return;
    if (!reached.count)
        event_defer(&updating);
    adapter->is_reached = true;
    VECTOR_PUSH(&reached, adapter);
}

static double outgoing_slowdown(struct adapter *source)
{
    if (source->outgoing_flows == 1)
        return 1;
    double slowdown = source->outgoing_flows * outgoing_factor;
    LIST_EACH (node, &source->outgoing)
        if (CONTAINER_OF(node, struct host_pair, in_source)->destination->incoming_flows > 2)
            return slowdown * crowding_factor;
    return slowdown;
}

static void update_pair(struct host_pair *pair, double outgoing)
{
    const struct adapter *destination = pair->destination;
    double incoming = destination->incoming_flows == 1 ? 1 : incoming_factor * pair->flow_count * destination->senders;
    double slowdown = GREATER(incoming, outgoing);
    if (slowdown == pair->slowdown)
        return;
    pair->slowdown = slowdown;
    LIST_EACH (node, &pair->flows) {
        struct infiniband_flow *flow = CONTAINER_OF(node, struct infiniband_flow, in_pair);
        flow->slowdown = slowdown;
        varying_plan_again(flow->varying);
    }
}

static void update_slowdowns(struct event *event UNUSED)
{
    for (size_t i = 0; i < reached.count; i++) {
        struct adapter *adapter = reached.items[i];
        double outgoing = outgoing_slowdown(adapter);
        LIST_EACH (node, &adapter->outgoing) {
            struct host_pair *pair = CONTAINER_OF(node, struct host_pair, in_source);
            update_pair(pair, outgoing);
            reach(pair->destination);
        }
        LIST_EACH (node, &adapter->incoming)
            reach(CONTAINER_OF(node, struct host_pair, in_destination)->source);
    }
    VECTOR_EACH (adapter, &reached)
        (*adapter)->is_reached = false;
    reached.count = 0;
}

static struct adapter *adapter_of(const struct host *host)
{
    struct adapter *adapter = map_get(&adapters, host->point.id);
    if (!adapter) {
        adapter = NEW(struct adapter);
        list_init(&adapter->outgoing);
        list_init(&adapter->incoming);
        map_put(&adapters, host->point.id, adapter);
    }
    return adapter;
}

static struct host_pair *pair_of(const struct host *from, const struct host *to)
{
    uint64_t key = map_pair(from->point.id, to->point.id);
    struct host_pair *pair = map_get(&pairs, key);
    if (pair)
        return pair;
    pair = pool_allocate(sizeof *pair);
    *pair = (struct host_pair){adapter_of(from), adapter_of(to), .key = key};
    list_init(&pair->flows);
    list_append(&pair->source->outgoing, &pair->in_source);
    list_append(&pair->destination->incoming, &pair->in_destination);
    pair->destination->senders++;
    map_put(&pairs, key, pair);
    return pair;
}

static void count_flow(struct host_pair *pair, int change)
{
    pair->flow_count += change;
    pair->source->outgoing_flows += change;
    pair->destination->incoming_flows += change;
    reach(pair->source);
}

void infiniband_add(struct infiniband_flow *flow, struct varying *varying, struct host *from, struct host *to)
{
    *flow = (struct infiniband_flow){varying, 1, .pair = pair_of(from, to)};
    list_append(&flow->pair->flows, &flow->in_pair);
    flow->pair->slowdown = 0;
    count_flow(flow->pair, 1);
}

void infiniband_remove(struct infiniband_flow *flow)
{
    struct host_pair *pair = flow->pair;
    list_remove(&flow->in_pair);
    count_flow(pair, -1);
    if (pair->flow_count)
        return;
    list_remove(&pair->in_source);
    list_remove(&pair->in_destination);
    pair->destination->senders--;
    map_remove(&pairs, pair->key);
    pool_free(pair, sizeof *pair);
}
