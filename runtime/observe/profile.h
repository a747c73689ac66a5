/* What each rank is doing at each moment, added up by rank and by call site. */
#pragma once

#include "mpi/process.h"

/* In a call, a rank transfers while a message of its own is on the network or it pays an overhead, and else waits. */
enum activity { ACTIVITY_COMPUTE, ACTIVITY_TRANSFER, ACTIVITY_WAIT, ACTIVITY_COUNT };

extern const char *const activity_names[ACTIVITY_COUNT];

struct call_site {
    struct origin origin;
    int number; /* in the order first met */
    int64_t count, bytes;
    double seconds[ACTIVITY_COUNT];          /* the computation is that which led up to the calls */
    double critical_seconds[ACTIVITY_COUNT]; /* of those, on the critical path */
    bool is_for_files;
    /* For critical_path.c. */
    struct leg *merged[ACTIVITY_COUNT];
    uint32_t merged_run[ACTIVITY_COUNT];
};

struct stopwatch {
    struct call_site *site; /* of its latest call */
    double since;
    enum activity activity;
    int transfers;
    double seconds[ACTIVITY_COUNT];
};

/* If set, it gets each stretch of one activity once that is over. */
extern void (*profile_on_stretch)(const struct rank *rank, enum activity activity, double start,
                                  const struct call_site *site);

struct call_site *profile_site(struct origin origin);
/* It is valid until another rank's is first asked for. */
struct stopwatch *stopwatch_of(const struct rank *rank);
/* The running rank has paid for its computation, and begins a call, or its exit. */
void profile_enter(const struct rank *rank, struct call_site *site);
void profile_leave(const struct rank *rank);
/* A transfer that the rank takes part in begins (1) or ends (-1). */
void profile_count_transfer(const struct rank *rank, int change);
/* For a run that is cut short: ends what each rank is doing. */
void profile_stop(void);
/* The totals, and the tables "calls" and "rank_times" of the results. */
void profile_write(void);
