/* A request counts the operations that someone may wait for: one message, a round of a collective, a whole task. */
#pragma once

#include "base/list.h"
#include "mpi/handle.h"
#include "rank/rank.h"

struct request;

struct outcome {
    int source, tag, error;
    bool is_cancelled;
    int64_t bytes;
};

/* What a request of the program's does beyond counting. Any member may be null. Each returns an MPI error code. */
struct request_class {
    int (*start)(struct request *request); /* makes it persistent */
    int (*cancel)(struct request *request);
    int (*query)(struct request *request, MPI_Status *status);
    int (*destroy)(struct request *request);
};

/* The costs of receiving, which a rank pays one after another, each once its message has arrived. */
struct receive_costs {
    double total, earliest_end;
};

struct request {
    int pending;
    bool is_active, is_abandoned;
    struct waiter *waiter;
    struct rank *owner;
    struct list postings; /* its sends and receives that have no match yet */
    struct receive_costs costs;
    struct outcome outcome;
    double end_date;

    struct comm *comm; /* may be null */
    struct use *loans; /* see check/loans.h */

    /* For a request that is on the heap. */
    MPI_Request handle; /* null if it has none */
    const struct request_class *class;
    void *state;
};

/* For the running rank. */
static inline void request_init(struct request *request)
{
    *request = (struct request){.owner = running_rank, .outcome = {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG}};
    list_init(&request->postings);
}

/* `comm` may be null. */
struct request *request_create(struct comm *comm, const struct request_class *class, void *state);
/* The request goes now, or else when its operations have ended. Returns the error code of its class. */
int request_abandon(struct request *request);

void request_end_operation(struct request *request, double receive_cost);

/* Blocks until `needed` of the requests that are pending have completed. Null entries are skipped. */
void requests_await(struct request *const *requests, int count, int needed);
/* For complete requests: charges their receive costs, and lets go of the buffers of their sends. */
void requests_conclude(struct request *const *requests, int count, double wait_start);
/* Both of these, for one request. */
void request_wait(struct request *request);
