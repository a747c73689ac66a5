/* The envelope of an MPI call: it charges the computation before the call, and runs the error handler after it. */
#pragma once

#include "mpi/process.h"
#include "rank/compute.h"
#include "rank/thread.h"

enum call_scope { CALL_COMMUNICATES, CALL_LOCAL, CALL_ANYTIME };
enum call_form { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT };

struct call {
    const char *name;
    enum call_form form;
    bool is_large, is_from_thread;
    bool resumes_program; /* false for a local call, and for one made from a callback */
    int error;
    MPI_Request *request;
    MPI_Info info;
    struct object *subject;        /* whose error handler applies */
    struct errhandler *errhandler; /* the subject's when the call failed, since it may be freed before the call ends */
    void *subject_handle;
};

void call_enter_unusually(struct call *call, enum call_scope scope);
void call_raise(struct call *call, int error);

static inline void call_suspend_program(struct call *call, struct rank *rank)
{
    call->resumes_program = true;
    rank->process->call_name = call->name;
    rank->process->call_count++;
    program_suspend(rank);
    rank_settle(rank);
}

static inline __attribute__((always_inline)) void call_enter(struct call *call, enum call_scope scope)
{
    struct rank *rank = running_rank;
    if (UNLIKELY(!running_task || rank->process->state != WORLD_ACTIVE))
        call_enter_unusually(call, scope);
    else if (scope == CALL_COMMUNICATES && !rank->in_runtime)
        call_suspend_program(call, rank);
}

static inline int call_leave(struct call *call, int error)
{
    if (call->resumes_program)
        program_resume(running_rank);
    if (UNLIKELY(error != MPI_SUCCESS))
        call_raise(call, error);
    if (UNLIKELY(call->is_from_thread))
        thread_resign();
    return error;
}

/* Records the error and what caused it, and returns the error. Whoever detects an error calls this. */
COLD int call_fail(struct call *call, int error, const char *format, ...) PRINTF_LIKE(3);
/* For a code from an operation or a callback, which may be MPI_SUCCESS. */
int call_pass_on(struct call *call, int error);
/* The standard's name for a predefined class, and its meaning; null for any other. */
const char *error_class_name(int error);
const char *error_class_text(int error);
/* The file and line of the sampled loop that the running rank is in. */
const char *sampling_place(void);
