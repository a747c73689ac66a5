#include "mpi/check/epochs.h"

#include "mpi/check/finding.h"
#include "mpi/check/loans.h"
#include "mpi/check/overlap.h"
#include "mpi/process.h"

static struct traffic *traffic_to(struct window *window, int target)
{
    struct access *access = window_access(window, target);
    return access ? &access->traffic : &window->traffic;
}

struct use **epochs_loans(struct window *window, int target)
{
    return &traffic_to(window, target)->all.loans;
}

static bool writes(enum touch touch)
{
    return touch == TOUCH_PUT || touch == TOUCH_ATOMIC;
}

static void look_for_conflict(const struct window *window, int target, struct buffer data, enum touch touch)
{
    for (enum touch kind = 0; kind < TOUCH_COUNT; kind++) {
        if ((!writes(kind) && !writes(touch)) || (kind >= TOUCH_ATOMIC && touch >= TOUCH_ATOMIC))
            continue;
        const struct use *other = uses_find(window_exposure(window, target)->touched[kind], data, &window->fence_count);
        if (other && finding(CHECK_RMA, running_rank, running_process()->origin,
                             "it conflicts with an %s of rank %d to the same bytes of rank %d, which is not complete",
                             other->origin.call, other->user->id, data.rank->id))
            report_note(origin_place(other->origin, nullptr), "rank %d called %s here", other->user->id,
                        other->origin.call);
    }
}

void epochs_note_access(struct window *window, int target, struct buffer data, enum touch touch, bool is_pending)
{
    if (!check_is_on(CHECK_RMA))
        return;
    struct traffic *traffic = traffic_to(window, target);
    struct exposure *exposure = window_exposure(window, target);
    if (traffic == &window->traffic && !window->started)
        window->fenced_access = running_process()->origin;
    else if (window->follows_fence)
        window->passive_access = running_process()->origin;
    if (running_rank->command->is_replay || !buffer_is_real(data))
        return;
    look_for_conflict(window, target, data, touch);
    /* Those of other origins conflict with it until the target ends its exposure. */
    struct use **list = window->started ? &exposure->touches : writes(touch) ? &traffic->writes : &traffic->reads;
    if (is_pending)
        use_begin(&exposure->touched[touch], list, data)->mark = window->fence_count;
}

static void end_all(struct use **list)
{
    while (*list)
        use_end(list);
}

static void complete(struct traffic *traffic, bool is_local)
{
    loans_end(&traffic->all.loans, true);
    end_all(&traffic->reads);
    if (!is_local)
        end_all(&traffic->writes);
}

void epochs_complete(struct window *window, int target, bool is_local)
{
    complete(target == ALL_TARGETS ? &window->traffic : traffic_to(window, target), is_local);
    for (size_t i = 0; target == ALL_TARGETS && i < window->accesses.capacity; i++)
        if (window->accesses.entries[i].value)
            complete(&((struct access *)window->accesses.entries[i].value)->traffic, is_local);
}

static void blame_access(struct origin access, const char *cause)
{
    if (access.call && finding(CHECK_RMA, running_rank, running_process()->origin, "%s", cause))
        report_note(origin_place(access, nullptr), "%s was called here", access.call);
}

void epochs_before_fence(struct window *window, int assertions)
{
    if (assertions & MPI_MODE_NOPRECEDE)
        blame_access(window->fenced_access, "it asserts MPI_MODE_NOPRECEDE, but its epoch has an operation");
    else if (running_process()->call_count == window->last_call + 1)
        blame_access(window->passive_access, "the fence epoch that it closes has a lock's epoch inside it");
    window->fenced_access = window->passive_access = (struct origin){};
    window->follows_fence = false;
}

void epochs_before_access(struct window *window)
{
    blame_access(window->fenced_access, "it opens an epoch inside a fence epoch that has an operation pending");
    window->fenced_access = (struct origin){};
    window->follows_fence = window->is_fenced && running_process()->call_count == window->last_call + 1;
}

void epochs_end_exposure(struct window *window)
{
    end_all(&window_exposure(window, window->comm->rank)->touches);
}

void epochs_after_create(struct window *window)
{
    struct region memory = window_exposure(window, window->comm->rank)->memory;
    struct buffer data = buffer_of_bytes(memory.start, memory.bytes);
    if (window->flavor == MPI_WIN_FLAVOR_CREATE && buffer_is_real(data))
        use_begin(&process_extras()->exposed, &window->memory, data);
}

void epochs_before_free(struct window *window)
{
    blame_access(window->fenced_access, "an operation on the window has not been completed by a closing fence");
    window->fenced_access = window->passive_access = (struct origin){};
    end_all(&window->memory);
}

void epochs_note_free(const void *block, size_t bytes)
{
    struct interval *span =
        intervals_find(process_extras()->exposed, (uintptr_t)block, (uintptr_t)block + bytes, nullptr, nullptr);
    if (span && span->start >= (uintptr_t)block)
        finding(CHECK_RMA, running_rank, CONTAINER_OF(span, struct use, span)->origin,
                "the window's memory was freed, or went out of scope, before MPI_Win_free");
}
