/* What MPI_T's performance variables read. Nothing is counted for a rank until it asks for one. */
#pragma once

#include "mpi/process.h"

enum counter {
    /* Of a communicator. */
    COUNTER_MESSAGES_SENT,
    COUNTER_BYTES_SENT,
    COUNTER_MESSAGES_RECEIVED,
    COUNTER_BYTES_RECEIVED,
    COUNTER_COLLECTIVES,
    /* Of a rank. */
    COUNTER_TRANSFERS_OUT,
    COUNTER_BYTES_OUT,
    COUNTER_TRANSFERS_IN,
    COUNTER_BYTES_IN,
    COUNTER_UNEXPECTED,
    COUNTER_RENDEZVOUS,
    COUNTER_WAIT_SECONDS,
    COUNTER_LATE_SENDER_SECONDS,
    COUNTER_CONTENTION_SECONDS,
    COUNTER_STORAGE_SECONDS,
    COUNTER_FILE_ACCESSES,
    COUNTER_BYTES_READ,
    COUNTER_BYTES_WRITTEN,
    COUNTER_COUNT
};

struct counters {
    double values[COUNTER_COUNT];
    double late_since; /* the start of the rank's wait, or the end of the part of it that is put down to late senders */
    void (*on_queue_change)(struct process *process);
};

/* Whether any rank counts. It spares the others a look at memory that may be cold. */
extern bool counters_are_kept;

static inline struct counters *counters_of(const struct rank *rank)
{
    return UNLIKELY(counters_are_kept) ? rank->process->counters : nullptr;
}

static inline void counter_add(const struct rank *rank, enum counter counter, double amount)
{
    struct counters *counters = counters_of(rank);
    if (counters)
        counters->values[counter] += amount;
}

/* The communicator may be null. */
static inline void counter_add_to_comm(const struct comm *comm, enum counter counter, double amount)
{
    if (UNLIKELY(counters_are_kept) && comm && comm->counters)
        comm->counters->values[counter] += amount;
}

static inline void counters_note_queue_change(const struct rank *rank)
{
    struct counters *counters = counters_of(rank);
    if (counters)
        counters->on_queue_change(rank->process);
}

/* A send has come for a receive that was posted before it. */
void counters_note_late_sender(const struct request *receiver);
