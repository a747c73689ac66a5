/* Turns a run's moments into states that follow one another on each rank, and tells them to a format in date order. */
#pragma once

#include "observe/moment.h"
#include "supervise/pen.h"

#include <glib.h>

struct story {
    char **command;
    struct moment *moments, *end;
    int rank_count, site_count;
};

enum state_kind { STATE_NONE, STATE_COMPUTING, STATE_SLEEPING, STATE_CALL };

struct state {
    enum state_kind kind;
    int rank, host;
    double start;
    const struct moment *call; /* with the bytes that it sent, or else that arrived during it */
};

struct host_facts {
    const char *name;
    double speed;
    int cores;
};

struct link_facts {
    const char *name;
    double bandwidth, latency;
};

/* Hosts and links are numbered from 0 in the order of their first use. Any member from `begin_state` on may be null. */
struct teller {
    void (*start)(const struct story *story);
    void (*add_host)(int host, const struct host_facts *facts, double date);
    void (*add_rank)(int rank, int host, double date);
    void (*add_site)(int site, const char *call, const char *file, int line);
    void (*end_state)(const struct state *state, double date);
    /* At the send, and again at the delivery. Messages are numbered from 1. */
    void (*message)(const struct moment *send, int64_t number, const struct state *side, bool is_delivered,
                    double date);
    void (*finish)(const struct story *story, double date);
    void (*begin_state)(const struct state *state);
    void (*end_rank)(int rank, double date);
    void (*add_link)(int link, const struct link_facts *facts, double date);
    /* By so many bytes a second. */
    void (*load_link)(int link, int64_t change, double date);
};

extern const struct teller trace_events_teller, paje_teller;
/* Checks the options and reads the comments, before the run. */
void paje_prepare(void);

/* False with errno set. A stream that was cut short ends at its last whole moment. */
bool story_open(struct story *story, int descriptor);
void story_tell(struct story *story, const struct teller *teller);
