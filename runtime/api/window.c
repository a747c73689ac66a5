/* Making windows, and synchronising on them. */
#include "api/window.h"

#include "mpi/attribute.h"
#include "mpi/check/memory.h"

bool arg_window(struct call *call, MPI_Win handle, struct window **window)
{
    struct object *object;
    if (!arg_object(call, (struct reference){HANDLE_WIN, handle}, &object))
        return false;
    *window = CONTAINER_OF(object, struct window, object);
    return true;
}

static int create(struct call *call, int flavor, struct region memory, MPI_Aint unit, MPI_Info info, MPI_Comm handle,
                  void *baseptr, MPI_Win *win)
{
    struct comm *comm;
    struct info *hints;
    if (!arg_intracomm(call, handle, &comm) ||
        !CHECK(call, memory.bytes >= 0, MPI_ERR_SIZE, "the size %" PRId64 " is negative", memory.bytes) ||
        !CHECK(call, unit > 0, MPI_ERR_DISP, "the displacement unit %" PRIdPTR " is not positive", unit) ||
        !arg_hints(call, info, &hints) || !ARG_POINTER(call, baseptr) || !ARG_POINTER(call, win))
        return call->error;
    if (options.check && flavor == MPI_WIN_FLAVOR_CREATE)
        memory_check_region(memory.start, memory.bytes);
    struct window *window = window_create(comm, flavor, memory, unit);
    object_take_hints(&window->object, hints);
    *(void **)baseptr = window_exposure(window, comm->rank)->memory.start;
    *win = window->object.handle;
    return MPI_SUCCESS;
}

int api_win_create(struct call *call, void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *win)
{
    return create(call, MPI_WIN_FLAVOR_CREATE, (struct region){base, size}, disp_unit, info, comm, (void *)&base, win);
}

int api_win_allocate(struct call *call, int flavor, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
                     void *baseptr, MPI_Win *win)
{
    return create(call, flavor, (struct region){nullptr, size}, disp_unit, info, comm, baseptr, win);
}

int api_win_create_dynamic(struct call *call, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    void *base;
    return create(call, MPI_WIN_FLAVOR_DYNAMIC, (struct region){MPI_BOTTOM, 0}, 1, info, comm, (void *)&base, win);
}

static bool is_passive(const struct window *window)
{
    return window->has_lock_on_all || window->accesses.count;
}

static bool check_no_access(struct call *call, const struct window *window)
{
    return CHECK(call, !is_passive(window) && !window->started, MPI_ERR_RMA_SYNC, "an access epoch is still open");
}

static bool check_no_exposure(struct call *call, const struct window *window)
{
    return CHECK(call, !window->posted, MPI_ERR_RMA_SYNC, "an exposure epoch is still open");
}

int api_win_free(struct call *call, MPI_Win *win)
{
    struct window *window;
    if (!ARG_POINTER(call, win) || !arg_window(call, *win, &window) || !check_no_access(call, window) ||
        !check_no_exposure(call, window) || call_pass_on(call, attributes_delete_all(&window->object)))
        return call->error;
    window_free(window);
    *win = MPI_WIN_NULL;
    return MPI_SUCCESS;
}

static bool arg_dynamic_window(struct call *call, MPI_Win handle, struct exposure **own)
{
    struct window *window;
    if (!arg_window(call, handle, &window))
        return false;
    *own = window_exposure(window, window->comm->rank);
    return CHECK(call, window->flavor == MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_RMA_FLAVOR, "the window is not dynamic");
}

int api_win_attach(struct call *call, MPI_Win win, void *base, MPI_Aint size)
{
    struct exposure *own;
    if (!arg_dynamic_window(call, win, &own) ||
        !CHECK(call, size >= 0, MPI_ERR_SIZE, "the size %" PRIdPTR " is negative", size))
        return call->error;
    if (options.check)
        memory_check_region(base, size);
    return exposure_attach(own, (struct region){base, size})
               ? MPI_SUCCESS
               : call_fail(call, MPI_ERR_RMA_ATTACH, "the memory at %p overlaps some that is attached", base);
}

int api_win_detach(struct call *call, MPI_Win win, const void *base)
{
    struct exposure *own;
    if (!arg_dynamic_window(call, win, &own))
        return call->error;
    return exposure_detach(own, base) ? MPI_SUCCESS : call_fail(call, MPI_ERR_ARG, "no memory is attached at %p", base);
}

int api_win_shared_query(struct call *call, MPI_Win win, int rank, MPI_Aint *size, struct result disp_unit,
                         void *baseptr)
{
    struct window *window;
    if (!arg_window(call, win, &window) ||
        !CHECK(call, window->flavor != MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_RMA_FLAVOR, "the window is dynamic") ||
        (rank != MPI_PROC_NULL && !arg_rank(call, rank, window->comm->local.size)) || !ARG_POINTER(call, size) ||
        !ARG_POINTER(call, baseptr))
        return call->error;
    for (int first = 0; rank == MPI_PROC_NULL; first++)
        if (window_exposure(window, first)->memory.bytes || first == window->comm->local.size - 1)
            rank = first;
    const struct exposure *exposure = window_exposure(window, rank);
    bool is_reachable = window->flavor == MPI_WIN_FLAVOR_SHARED || rank == window->comm->rank;
    *size = is_reachable ? exposure->memory.bytes : 0;
    *(void **)baseptr = *size ? exposure->memory.start : nullptr;
    return result_set(call, disp_unit, exposure->unit);
}

int api_win_get_group(struct call *call, MPI_Win win, MPI_Group *group)
{
    struct window *window;
    return arg_window(call, win, &window) && ARG_POINTER(call, group)
               ? group_publish(group_retain(window->comm->local.group), window->comm->session, group)
               : call->error;
}

static bool arg_assertions(struct call *call, int assertions, int allowed)
{
    return CHECK(call, !(assertions & ~allowed), MPI_ERR_ASSERT, "the assertion %d is not allowed here", assertions);
}

int api_win_fence(struct call *call, int assertions, MPI_Win win)
{
    struct window *window;
    if (!arg_window(call, win, &window) ||
        !arg_assertions(call, assertions,
                        MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED) ||
        !check_no_access(call, window) || !check_no_exposure(call, window))
        return call->error;
    window_fence(window, assertions);
    return MPI_SUCCESS;
}

static bool arg_partners(struct call *call, const struct window *window, MPI_Group handle,
                         struct group_handle *partners)
{
    return arg_group(call, handle, partners) && CHECK(call, group_includes(window->comm->local.group, partners->group),
                                                      MPI_ERR_GROUP, "the group has ranks that are not in the window");
}

int api_win_post(struct call *call, MPI_Group group, int assertions, MPI_Win win)
{
    struct window *window;
    struct group_handle origins;
    if (!arg_window(call, win, &window) || !arg_partners(call, window, group, &origins) ||
        !arg_assertions(call, assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT) ||
        !check_no_exposure(call, window))
        return call->error;
    window_post(window, origins.group);
    return MPI_SUCCESS;
}

int api_win_start(struct call *call, MPI_Group group, int assertions, MPI_Win win)
{
    struct window *window;
    struct group_handle targets;
    if (!arg_window(call, win, &window) || !arg_partners(call, window, group, &targets) ||
        !arg_assertions(call, assertions, MPI_MODE_NOCHECK) || !check_no_access(call, window))
        return call->error;
    window_start(window, targets.group);
    return MPI_SUCCESS;
}

int api_win_complete(struct call *call, MPI_Win win)
{
    struct window *window;
    if (!arg_window(call, win, &window) ||
        !CHECK(call, window->started, MPI_ERR_RMA_SYNC, "MPI_Win_start has not been called"))
        return call->error;
    window_complete(window);
    return MPI_SUCCESS;
}

static bool arg_posted_window(struct call *call, MPI_Win win, struct window **window)
{
    return arg_window(call, win, window) &&
           CHECK(call, (*window)->posted, MPI_ERR_RMA_SYNC, "MPI_Win_post has not been called");
}

int api_win_wait(struct call *call, MPI_Win win)
{
    struct window *window;
    if (!arg_posted_window(call, win, &window))
        return call->error;
    window_end_exposure(window);
    return MPI_SUCCESS;
}

static bool exposure_is_over(void *window)
{
    return !((struct window *)window)->exposure_end.pending;
}

int api_win_test(struct call *call, MPI_Win win, int *flag)
{
    struct window *window;
    if (!arg_posted_window(call, win, &window) || !ARG_POINTER(call, flag))
        return call->error;
    *flag = process_poll(POLL_TEST, exposure_is_over, window);
    running_process()->found_date = window->exposure_end.end_date;
    if (*flag)
        window_end_exposure(window);
    return MPI_SUCCESS;
}

int api_win_lock(struct call *call, int lock_type, int rank, int assertions, MPI_Win win)
{
    struct window *window;
    if (!arg_window(call, win, &window) ||
        !CHECK(call, lock_type == MPI_LOCK_SHARED || lock_type == MPI_LOCK_EXCLUSIVE, MPI_ERR_LOCKTYPE,
               "%d is no lock type", lock_type) ||
        !arg_assertions(call, assertions, MPI_MODE_NOCHECK) || rank == MPI_PROC_NULL ||
        !arg_rank(call, rank, window->comm->local.size) ||
        !CHECK(call, !window->started && !window_access(window, rank), MPI_ERR_RMA_SYNC,
               "an access epoch to rank %d is open already", rank))
        return call->error;
    window_lock(window, rank, lock_type, assertions);
    return MPI_SUCCESS;
}

int api_win_lock_all(struct call *call, int assertions, MPI_Win win)
{
    struct window *window;
    if (!arg_window(call, win, &window) || !arg_assertions(call, assertions, MPI_MODE_NOCHECK) ||
        !check_no_access(call, window))
        return call->error;
    window_lock(window, ALL_TARGETS, MPI_LOCK_SHARED, assertions);
    return MPI_SUCCESS;
}

/* False with no error for MPI_PROC_NULL, for which there is nothing to do. */
static bool arg_locked_target(struct call *call, MPI_Win win, int rank, struct window **window)
{
    return arg_window(call, win, window) && rank != MPI_PROC_NULL &&
           arg_rank(call, rank, (*window)->comm->local.size) &&
           CHECK(call, window_access(*window, rank), MPI_ERR_RMA_SYNC, "rank %d is not locked", rank);
}

int api_win_unlock(struct call *call, int rank, MPI_Win win)
{
    struct window *window;
    if (arg_locked_target(call, win, rank, &window) &&
        CHECK(call, !window->has_lock_on_all, MPI_ERR_RMA_SYNC, "the lock is MPI_Win_lock_all's"))
        window_unlock(window, rank);
    return call->error;
}

int api_win_unlock_all(struct call *call, MPI_Win win)
{
    struct window *window;
    if (arg_window(call, win, &window) &&
        CHECK(call, window->has_lock_on_all, MPI_ERR_RMA_SYNC, "MPI_Win_lock_all has not been called"))
        window_unlock(window, ALL_TARGETS);
    return call->error;
}

int api_win_flush(struct call *call, int is_local, int rank, MPI_Win win)
{
    struct window *window;
    if (arg_locked_target(call, win, rank, &window))
        window_flush(window, rank, is_local);
    return call->error;
}

int api_win_flush_all(struct call *call, int is_local, MPI_Win win)
{
    struct window *window;
    if (arg_window(call, win, &window) && CHECK(call, is_passive(window), MPI_ERR_RMA_SYNC, "no rank is locked"))
        window_flush(window, ALL_TARGETS, is_local);
    return call->error;
}

/* Memory is always in step, but a program that calls this in a loop waits for another rank's store. */
int api_win_sync(struct call *call, MPI_Win win)
{
    struct window *window;
    if (arg_window(call, win, &window))
        process_yield_if_spinning();
    return call->error;
}
