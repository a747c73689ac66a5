/*
 * Runs the bursts of several ranks at once.
 *
 * One thread at a time has the *baton*: it runs the engine, the runtime and each burst as it comes. During a burst it
 * offers the baton, and an idle thread takes it only if the burst proves long. That burst is then *away*. The engine
 * goes on, but never past the earliest date at which it could end. When it ends, its rank is parked for the engine to
 * collect, and its thread is idle in turn. So short bursts move nowhere, and a rank changes threads only while blocked.
 */
#pragma once

#include "rank/rank.h"

/* Whether bursts are offered. */
extern bool workers_are_on;

/* Decides how many threads run ranks, and starts them. If the engine stops with work left, `on_halt` ends the run. */
void workers_start(void (*on_halt)(void));
/* Into the results: how many did, and if something kept that to one, what. */
void workers_write(void);
/* engine_run(), on whichever thread has the baton. It returns on the first thread. */
void workers_run_engine(void);

/* The running rank's burst has begun at `start_ticks` of the counted clock. */
void baton_offer(struct rank *rank);
/* Returns false if the burst is away. True if nothing was offered. */
bool baton_reclaim(void);
/* Ends a burst that is away, and returns at its end in simulated time, with the baton. */
void baton_await(double burst_seconds);
/* For the engine's side of a switch: if the task has just parked, waits for the baton. */
void workers_after_switch(void);
/* Returns when no burst is away. */
void workers_drain(void);

extern THREAD_LOCAL bool thread_is_parking;
