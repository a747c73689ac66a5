/*
 * One-sided communication. An operation takes effect in the target's memory within the call, which makes every one of
 * them atomic and ordered; its flow gives the time at which it completes.
 */
#pragma once

#include "mpi/collective/collectives.h"

struct region {
    char *start;
    int64_t bytes;
};

/* How an operation accesses its target. */
enum touch { TOUCH_GET, TOUCH_PUT, TOUCH_ATOMIC, TOUCH_ATOMIC_READ, TOUCH_COUNT };

/* What one member exposes. */
struct exposure {
    struct region memory;
    int64_t unit;
    void *attached; /* a search tree of regions */
    int empty_attachments, shared_locks;
    bool is_locked_exclusively;
    struct request *incoming; /* counts the transfers to it, while it has posted */

    /* For check/epochs.c: the accesses to it that are not complete, and those of them that MPI_Win_wait completes. */
    struct interval *touched[TOUCH_COUNT];
    struct use *touches;
};

struct window_common {
    int references;
    int exclusive_locks, locks_on_all;
    struct list lock_queue;
    char *shared_memory;
    struct exposure members[];
};

/* Transfers in flight. Only those that fetch keep the origin's buffer busy. */
struct traffic {
    struct request all, fetches;
    struct use *reads, *writes; /* for check/epochs.c */
};

/* What a rank holds of one target in a passive epoch. */
struct access {
    int lock; /* MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE, or 0 under a lock on all */
    bool is_unchecked;
    struct traffic traffic;
};

struct window {
    struct object object;
    struct comm *comm; /* its own */
    struct window_common *common;
    int flavor, model, unit; /* the program reads these through attributes */
    MPI_Aint size;

    bool is_fenced, has_lock_on_all, is_lock_on_all_unchecked;
    struct map accesses; /* by target */
    struct group *started, *posted;
    struct request exposure_end;
    struct traffic traffic;

    /* For check/epochs.c. */
    uint64_t fence_count, last_call;             /* the second is that of its latest fence or unlock */
    struct origin fenced_access, passive_access; /* since the last fence */
    bool follows_fence;                          /* its lock does, with no call between them */
    struct use *memory;
};

/* Collective. For the flavors that allocate, `memory.start` is ignored. */
struct window *window_create(struct comm *comm, int flavor, struct region memory, int64_t unit);
void window_free(struct window *window);

static inline struct exposure *window_exposure(const struct window *window, int rank)
{
    return &window->common->members[rank];
}

/* False if it overlaps another. */
bool exposure_attach(struct exposure *exposure, struct region region);
/* False if no region starts there. */
bool exposure_detach(struct exposure *exposure, const void *start);

/* Sets the target's buffer from its displacement. Returns false if it is not within the window. */
bool window_locate(const struct window *window, int target, int64_t displacement, struct buffer *buffer);
bool window_may_access(const struct window *window, int target);

/* Starts the flow of one operation. `request`, if there is one, counts it too. */
void window_transfer(struct window *window, int target, int64_t bytes, bool is_fetch, struct request *request);

void window_fence(struct window *window, int assertions);
void window_post(struct window *window, struct group *origins);
void window_start(struct window *window, struct group *targets);
void window_complete(struct window *window);
/* Ends the exposure epoch, once `exposure_end` is complete. */
void window_end_exposure(struct window *window);

enum { ALL_TARGETS = -1 };

void traffic_init(struct traffic *traffic);
/* Null outside a passive epoch on that target. */
struct access *window_access(struct window *window, int target);
void window_lock(struct window *window, int target, int kind, bool is_unchecked);
void window_unlock(struct window *window, int target);
void window_flush(struct window *window, int target, bool is_local);
