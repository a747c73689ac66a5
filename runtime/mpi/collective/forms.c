/* The blocking, nonblocking and persistent ways to run a collective. */
#include "mpi/collective/schedule.h"
#include "mpi/meeting.h"
#include "mpi/process.h"

struct background {
    struct task task;
    struct event ending;
    struct request round, *request;
    struct schedule plan;
    collective_function *function;
    struct operands operands;
};

int collective_run(struct comm *comm, collective_function *function, const struct operands *operands)
{
    struct request round;
    struct schedule plan = schedule_begin(comm, &round);
    function(&plan, operands);
    return round.outcome.error;
}

static void each_type(const struct blocks *blocks, bool retain)
{
    for (int i = -1; i < blocks->type_count; i++) {
        struct datatype *type = i < 0 ? blocks->first.type : blocks->types[i];
        if (type && retain)
            datatype_retain(type);
        else
            datatype_release(type);
    }
}

/* An event of its own, since the request may go with its completion, and the task with it. */
static void complete(struct event *ending)
{
    struct background *background = CONTAINER_OF(ending, struct background, ending);
    background->request->owner->background_count--;
    background->request->outcome.error = background->round.outcome.error;
    request_end_operation(background->request, 0);
}

static void run(struct task *task)
{
    struct background *background = CONTAINER_OF(task, struct background, task);
    /* Persistent collectives start in any order, so each keeps its tag, and its runs follow one another on it. */
    background->plan.key = meeting_key(background->plan.key, UINT32_MAX);
    struct schedule plan = background->plan;
    request_init(&background->round);
    background->function(&plan, &background->operands);
    event_post(&background->ending);
    task_exit();
}

static int start(struct request *request)
{
    struct background *background = request->state;
    request->pending++;
    request->owner->background_count++;
    task_start(&background->task, request->owner, run);
    return MPI_SUCCESS;
}

static int destroy(struct request *request)
{
    struct background *background = request->state;
    each_type(&background->operands.send, false);
    each_type(&background->operands.receive, false);
    free((void *)background->operands.send.types);
    free((void *)background->operands.receive.types);
    free(background);
    return MPI_SUCCESS;
}

struct request *collective_request(struct comm *comm, collective_function *function, const struct operands *operands,
                                   bool is_persistent)
{
    static const struct request_class once = {.destroy = destroy}, persistent = {.start = start, .destroy = destroy};
    struct background *background = NEW(struct background);
    background->ending.fire = complete;
    background->plan = schedule_begin(comm, &background->round);
    background->function = function;
    background->operands = *operands;
    each_type(&operands->send, true);
    each_type(&operands->receive, true);
    background->request = request_create(comm, is_persistent ? &persistent : &once, background);
    if (!is_persistent)
        start(background->request);
    return background->request;
}
