/* Every message of a rank's goes onto the network through here, and every overhead is paid here. */
#pragma once

#include "model/network.h"
#include "rank/rank.h"

struct passenger {
    const struct rank *from, *to;
    int64_t bytes;
    bool holds_sender;
    bool is_posted; /* unlike a one-sided transfer or a partition */
};

struct traffic_listener {
    /* Returns an event to stand in for `arrival`, which that must then fire. */
    struct event *(*departure)(const struct passenger *passenger, struct event *arrival);
    /* The rank begins (1) or ends (-1) paying an overhead. */
    void (*overhead)(const struct rank *rank, int change);
};

/* Follows a message from its send, which may be long before it departs, until it is both matched and there. */
struct post_listener {
    /* Returns a ticket other than 0. The posting is null if the message has its match already. */
    uint32_t (*post)(const struct passenger *passenger, int tag, const void *posting);
    uint32_t (*ticket_of)(const void *posting);
    void (*deliver)(uint32_t ticket, bool is_programs);
};

/* Null if nobody listens. */
extern const struct traffic_listener *traffic_listener;
extern const struct post_listener *post_listener;

static inline void traffic_send(struct passenger passenger, struct event *arrival)
{
    if (UNLIKELY(traffic_listener))
        arrival = traffic_listener->departure(&(struct passenger){passenger.from, passenger.to, passenger.bytes,
                                                                  passenger.holds_sender, passenger.is_posted},
                                              arrival);
    network_send(passenger.from->host, passenger.to->host, passenger.bytes, arrival);
}

/* For the running rank. */
static inline void traffic_pay(double seconds)
{
    if (seconds <= 0)
        return;
    if (UNLIKELY(traffic_listener))
        traffic_listener->overhead(running_rank, 1);
    task_sleep(seconds);
    if (UNLIKELY(traffic_listener))
        traffic_listener->overhead(running_rank, -1);
}
