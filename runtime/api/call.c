#include "api/call.h"

#include "api/signature.h"

#include <stdio.h>

const struct observer *observer;
const struct listener *listener;
THREAD_LOCAL bool call_is_forwarded;
THREAD_LOCAL const void *call_outer_site;

static char cause[512]; /* of the latest failure */

struct place call_place(const struct call *call)
{
    return origin_place(call_own_origin(call), running_rank);
}

void call_enter_unusually(struct call *call, enum call_scope scope)
{
    struct rank *rank = running_rank;
    if (!rank)
        fatal(STATUS_MPI_ERROR, "%s was called outside any rank: link the executable itself with smpicc", call->name);
    if (!running_task) {
        thread_become_deputy();
        call->is_from_thread = true;
        rank = running_rank;
    }
    const struct process *process = rank->process;
    if (process->place && scope != CALL_ANYTIME && process->state != WORLD_ACTIVE && !process->session_count)
        fatal_at(*process->place, "the action comes before 'init' or after 'finalize'");
    if (process->state == WORLD_SAMPLING)
        fatal(STATUS_MPI_ERROR, "%s: rank %d: %s was called in the body of a sampled loop, or after a break out of it",
              sampling_place(), rank->id, call->name);
    if (scope != CALL_ANYTIME && process->state != WORLD_ACTIVE && !process->session_count)
        fatal_error(STATUS_MPI_ERROR, "mpi-error", call_place(call), "rank %d: %s was called %s", rank->id, call->name,
                    process->state == WORLD_UNSTARTED ? "before MPI_Init" : "after MPI_Finalize");
    call_begin(call, scope, rank);
}

/* The standard names MPI_COMM_SELF's handler. Until version 4.0 it was MPI_COMM_WORLD's, which programs still set. */
static struct object *default_subject(void)
{
    struct object *self = &process_self()->object;
    return self->errhandler != initial_errhandler() || running_process()->state != WORLD_ACTIVE
               ? self
               : &process_world()->object;
}

static struct errhandler *choose_errhandler(struct call *call)
{
    if (!call->errhandler) {
        const struct object *subject = call->subject ? call->subject : default_subject();
        call->errhandler = errhandler_retain(subject->errhandler);
        call->subject_handle = subject->handle;
    }
    return call->errhandler;
}

int call_fail(struct call *call, int error, const char *format, ...)
{
    FORMAT_ARGUMENTS(cause, format);
    choose_errhandler(call);
    call->error = error;
    return error;
}

int call_pass_on(struct call *call, int error)
{
    if (error == MPI_SUCCESS)
        return error;
    return call_fail(call, error, "%s",
                     error_class_text(error) ? error_class_text(error) : "an error of the program's own");
}

void call_raise(struct call *call, int error)
{
    if (!call->errhandler)
        call_pass_on(call, error);
    struct errhandler *errhandler = choose_errhandler(call);
    if (errhandler->function) {
        errhandler->function((void *)&call->subject_handle, &error);
    } else if (errhandler->handle != MPI_ERRORS_RETURN) {
        if (running_process()->place)
            fatal_at(*running_process()->place, "rank %d: %s", running_rank->id, cause);
        if (error_class_name(error))
            fatal_error(STATUS_MPI_ERROR, "mpi-error", call_place(call), "rank %d: %s: %s (%s)", running_rank->id,
                        call->name, cause, error_class_name(error));
        fatal_error(STATUS_MPI_ERROR, "mpi-error", call_place(call), "rank %d: %s: %s (error code %d)",
                    running_rank->id, call->name, cause, error);
    }
    errhandler_release(errhandler);
}
