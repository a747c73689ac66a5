/* The envelope of an MPI call: it charges the computation before the call, and runs the error handler after it. */
#pragma once

#include "mpi/process.h"
#include "rank/compute.h"
#include "rank/parallel/guard.h"
#include "rank/thread.h"

enum call_scope { CALL_COMMUNICATES, CALL_LOCAL, CALL_ANYTIME };
enum call_form { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT };

struct call {
    const char *name;
    const void *return_address;
    enum call_form form;
    bool is_large, is_from_thread, is_guarded;
    bool resumes_program; /* false for a local call, and for one made from a callback */
    int error;
    MPI_Request *request;
    MPI_Info info;
    struct object *subject;        /* whose error handler applies */
    struct errhandler *errhandler; /* the subject's when the call failed, since it may be freed before the call ends */
    void *subject_handle;
};

/* If there is one, it hears of each call that communicates: once the computation before it is paid, and at its end. */
struct listener {
    void (*enter)(struct rank *rank);
    void (*leave)(struct rank *rank);
};

extern const struct listener *listener;
/* Where the program called a Fortran entry point, or a call that an observer forwards. */
extern THREAD_LOCAL const void *call_outer_site;

void call_enter_unusually(struct call *call, enum call_scope scope);
void call_raise(struct call *call, int error);

static inline struct origin call_origin(const struct call *call)
{
    return (struct origin){call->name, is_runtime_code(call->return_address) ? call_outer_site : call->return_address};
}

/* Other ranks may have run since the call began, so this is the one that was kept, unless it is a callback's. */
static inline struct origin call_own_origin(const struct call *call)
{
    return call->resumes_program ? running_process()->origin : call_origin(call);
}

static inline void call_begin(struct call *call, enum call_scope scope, struct rank *rank)
{
    if (rank->in_runtime)
        return;
    struct origin origin = call_origin(call);
    if (scope != CALL_COMMUNICATES) {
        call->is_guarded = true;
        guard_begin();
        rank->process->origin = origin;
        return;
    }
    call->resumes_program = true;
    program_suspend(rank);
    rank->process->origin = origin;
    rank->process->call_count++;
    rank_settle(rank);
    if (UNLIKELY(listener))
        listener->enter(rank);
}

[[gnu::always_inline]] static inline void call_enter(struct call *call, enum call_scope scope)
{
    struct rank *rank = running_rank;
    if (UNLIKELY(!running_task || rank->process->state != WORLD_ACTIVE))
        call_enter_unusually(call, scope);
    else
        call_begin(call, scope, rank);
}

static inline int call_leave(struct call *call, int error)
{
    if (UNLIKELY(error != MPI_SUCCESS) && !call->is_guarded) {
        call->is_guarded = true;
        guard_begin();
    }
    if (call->resumes_program) {
        if (UNLIKELY(listener))
            listener->leave(running_rank);
        program_resume(running_rank);
    }
    if (UNLIKELY(error != MPI_SUCCESS))
        call_raise(call, error);
    if (call->is_guarded)
        guard_end();
    if (UNLIKELY(call->is_from_thread))
        thread_resign();
    return error;
}

/* Records the error and what caused it, and returns the error. Whoever detects an error calls this. */
COLD int call_fail(struct call *call, int error, const char *format, ...) PRINTF_LIKE(3);
/* For a code from an operation or a callback, which may be MPI_SUCCESS. */
int call_pass_on(struct call *call, int error);
/* The line of the call, for a failure in it. */
struct place call_place(const struct call *call);
/* The standard's name for a predefined class, and its meaning; null for any other. */
const char *error_class_name(int error);
const char *error_class_text(int error);
/* The file and line of the sampled loop that the running rank is in. */
const char *sampling_place(void);
