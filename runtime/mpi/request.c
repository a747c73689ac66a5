#include "mpi/request.h"

#include "base/pool.h"
#include "mpi/check/loans.h"
#include "mpi/counters.h"
#include "mpi/message.h"
#include "mpi/traffic.h"

struct waiter {
    struct task *task;
    int needed;
};

struct request *request_create(struct comm *comm, const struct request_class *class, void *state)
{
    static const struct request_class plain = {};
    struct request *request = pool_allocate(sizeof *request);
    request_init(request);
    request->class = class ? class : &plain;
    request->is_active = !request->class->start;
    request->comm = comm ? comm_retain(comm) : nullptr;
    request->state = state;
    return request;
}

static int destroy(struct request *request)
{
    int error = request->class->destroy ? request->class->destroy(request) : MPI_SUCCESS;
    if (request->handle)
        handle_destroy(request->handle);
    comm_release(request->comm);
    pool_free(request, sizeof *request);
    return error;
}

int request_abandon(struct request *request)
{
    messages_return_buffers(request);
    if (UNLIKELY(request->loans))
        loans_end(&request->loans, false);
    request->is_abandoned = true;
    return request->pending ? MPI_SUCCESS : destroy(request);
}

void request_end_operation(struct request *request, double receive_cost)
{
    if (UNLIKELY(receive_cost > 0)) {
        request->costs.total += receive_cost;
        request->costs.earliest_end = GREATER(request->costs.earliest_end, engine_now) + receive_cost;
    }
    if (--request->pending > 0)
        return;
    request->end_date = engine_now;
    if (request->waiter) {
        if (--request->waiter->needed == 0)
            task_wake(request->waiter->task);
        request->waiter = nullptr;
    } else if (request->is_abandoned) {
        destroy(request);
    } else {
        process_notify(request->owner->process);
    }
}

static void set_waiter(struct request *const *requests, int count, struct waiter *waiter)
{
    for (int i = 0; i < count; i++)
        if (requests[i] && requests[i]->pending)
            requests[i]->waiter = waiter;
}

static void block_program(struct request *const *requests, int count)
{
    struct process *process = running_process();
    double start = engine_now;
    process->awaited = requests;
    process->awaited_count = count;
    if (counters_of(running_rank))
        process->counters->late_since = start;
    task_block();
    process->awaited_count = 0;
    counter_add(running_rank, COUNTER_WAIT_SECONDS, engine_now - start);
}

void requests_await(struct request *const *requests, int count, int needed)
{
    if (needed == 0)
        return;
    struct waiter waiter = {running_task, needed};
    set_waiter(requests, count, &waiter);
    if (running_task == &running_rank->main)
        block_program(requests, count);
    else
        task_block();
    if (count > needed)
        set_waiter(requests, count, nullptr);
}

static int by_readiness(const void *a, const void *b)
{
    const struct receive_costs *x = a, *y = b;
    double difference = (x->earliest_end - x->total) - (y->earliest_end - y->total);
    return (difference > 0) - (difference < 0);
}

static COLD void pay_receive_costs(struct request *const *requests, int count, double wait_start)
{
    struct receive_costs *costs = NEW_ARRAY(struct receive_costs, count);
    for (int i = 0; i < count; i++) {
        if (requests[i]) {
            costs[i] = requests[i]->costs;
            requests[i]->costs = (struct receive_costs){};
        }
    }
    qsort(costs, count, sizeof *costs, by_readiness);
    double end = wait_start;
    for (int i = 0; i < count; i++)
        end = GREATER(end + costs[i].total, costs[i].earliest_end);
    free(costs);
    traffic_pay(end - engine_now);
}

void requests_conclude(struct request *const *requests, int count, double wait_start)
{
    bool has_costs = false;
    for (int i = 0; i < count; i++) {
        if (requests[i]) {
            messages_return_buffers(requests[i]);
            has_costs |= requests[i]->costs.total > 0;
        }
    }
    if (UNLIKELY(has_costs))
        pay_receive_costs(requests, count, wait_start);
}

void request_wait(struct request *request)
{
    double start = engine_now;
    requests_await(&request, 1, request->pending > 0);
    requests_conclude(&request, 1, start);
}
