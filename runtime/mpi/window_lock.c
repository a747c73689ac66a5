/* Passive-target synchronisation. Locks are granted in the order asked for, and take no messages. */
#include "mpi/check/epochs.h"
#include "mpi/check/finding.h"
#include "mpi/process.h"
#include "mpi/window.h"

struct lock_wish {
    struct list in_queue;
    int target, kind;
    struct task *task;
};

static bool try_lock(struct window_common *common, int target, int kind)
{
    if (target == ALL_TARGETS) {
        common->locks_on_all += !common->exclusive_locks;
        return !common->exclusive_locks;
    }
    struct exposure *exposure = &common->members[target];
    bool is_exclusive = kind == MPI_LOCK_EXCLUSIVE;
    if (exposure->is_locked_exclusively || (is_exclusive && (exposure->shared_locks || common->locks_on_all)))
        return false;
    exposure->is_locked_exclusively = is_exclusive;
    exposure->shared_locks += !is_exclusive;
    common->exclusive_locks += is_exclusive;
    return true;
}

static void give_back(struct window_common *common, int target, int kind)
{
    if (target == ALL_TARGETS) {
        common->locks_on_all--;
    } else if (kind == MPI_LOCK_EXCLUSIVE) {
        common->members[target].is_locked_exclusively = false;
        common->exclusive_locks--;
    } else {
        common->members[target].shared_locks--;
    }
    LIST_EACH (node, &common->lock_queue) {
        struct lock_wish *wish = CONTAINER_OF(node, struct lock_wish, in_queue);
        if (!try_lock(common, wish->target, wish->kind))
            continue;
        list_remove(node);
        task_wake(wish->task);
        if (wish->target == target && wish->kind == MPI_LOCK_EXCLUSIVE)
            break; /* nothing else has become free */
    }
}

/* A shared lock lets an earlier exclusive wish go first, or readers that keep coming back would starve it. */
static bool is_wanted_exclusively(const struct window_common *common, int target)
{
    LIST_EACH (node, &common->lock_queue) {
        const struct lock_wish *wish = CONTAINER_OF(node, struct lock_wish, in_queue);
        if (wish->target == target && wish->kind == MPI_LOCK_EXCLUSIVE)
            return !common->locks_on_all;
    }
    return false;
}

static struct access *add_access(struct window *window, int target, int kind, bool is_unchecked)
{
    struct access *access = NEW(struct access);
    access->lock = kind;
    access->is_unchecked = is_unchecked;
    traffic_init(&access->traffic);
    map_put(&window->accesses, target, access);
    return access;
}

struct access *window_access(struct window *window, int target)
{
    struct access *access = map_get(&window->accesses, target);
    return access || !window->has_lock_on_all ? access : add_access(window, target, 0, true);
}

void window_lock(struct window *window, int target, int kind, bool is_unchecked)
{
    if (check_is_on(CHECK_RMA))
        epochs_before_access(window);
    process_yield_if_spinning();
    if (!is_unchecked && (is_wanted_exclusively(window->common, target) || !try_lock(window->common, target, kind))) {
        struct lock_wish wish = {.target = target, .kind = kind, .task = running_task};
        list_append(&window->common->lock_queue, &wish.in_queue);
        task_block();
    }
    window->is_fenced = false;
    if (target == ALL_TARGETS) {
        window->has_lock_on_all = true;
        window->is_lock_on_all_unchecked = is_unchecked;
    } else {
        add_access(window, target, kind, is_unchecked);
    }
}

void window_flush(struct window *window, int target, bool is_local)
{
    struct traffic *traffic = target == ALL_TARGETS ? &window->traffic : &window_access(window, target)->traffic;
    struct request *awaited = is_local ? &traffic->fetches : &traffic->all;
    if (!awaited->pending)
        process_yield_if_spinning();
    request_wait(awaited);
    if (UNLIKELY(checks_on))
        epochs_complete(window, target, is_local);
}

void window_unlock(struct window *window, int target)
{
    window_flush(window, target, false);
    window->last_call = running_process()->call_count;
    if (target == ALL_TARGETS) {
        for (size_t i = 0; i < window->accesses.capacity; i++)
            free(window->accesses.entries[i].value);
        map_clear(&window->accesses);
        window->has_lock_on_all = false;
        if (!window->is_lock_on_all_unchecked)
            give_back(window->common, ALL_TARGETS, MPI_LOCK_SHARED);
        return;
    }
    struct access *access = window_access(window, target);
    if (!access->is_unchecked)
        give_back(window->common, target, access->lock);
    map_remove(&window->accesses, target);
    free(access);
}
