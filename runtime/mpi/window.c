/* Windows, their transfers, and active-target synchronisation. */
#include "mpi/window.h"

#include "base/pool.h"

#include "mpi/check/epochs.h"
#include "mpi/check/finding.h"
#include "mpi/comm_build.h"
#include "mpi/meeting.h"
#include "mpi/process.h"
#include "mpi/traffic.h"

#include <search.h>
#include <stdckdint.h>

enum { ADDRESS_BYTES = 8, TAG_POST = 0, TAG_COMPLETE = 1 };

void traffic_init(struct traffic *traffic)
{
    request_init(&traffic->all);
    request_init(&traffic->fetches);
}

/* The members' parts follow one another. The first member to need the block makes it. */
static void place_shared_memory(struct window_common *common, int count)
{
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += common->members[i].memory.bytes;
    char *next = common->shared_memory = memory_zeroed(1, total);
    for (int i = 0; i < count; next += common->members[i++].memory.bytes)
        common->members[i].memory.start = next;
}

static void exchange_addresses(struct schedule *plan, const struct operands *operands UNUSED)
{
    allgather_pattern(plan, ADDRESS_BYTES);
}

struct window *window_create(struct comm *comm, int flavor, struct region memory, int64_t unit)
{
    int count = comm->local.size;
    void **slot = meeting_attend(comm_next_key(comm), count);
    struct window_common *common = *slot;
    if (!common) {
        common = *slot = memory_zeroed(1, sizeof *common + count * sizeof *common->members);
        common->references = count;
        list_init(&common->lock_queue);
    }
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE)
        memory.start = memory_zeroed(1, memory.bytes);
    common->members[comm->rank] = (struct exposure){.memory = memory, .unit = unit};

    struct window *window = NEW(struct window);
    *window = (struct window){.object = {.kind = HANDLE_WIN, .references = 1},
                              .comm = comm_clone(comm),
                              .common = common,
                              .flavor = flavor,
                              .model = MPI_WIN_UNIFIED,
                              .unit = (int)unit,
                              .size = memory.bytes};
    window->object.handle = handle_create(HANDLE_WIN, window);
    object_set_errhandler(&window->object, initial_errhandler());
    traffic_init(&window->traffic);
    window->traffic.all.comm = window->comm;
    if (check_is_on(CHECK_RMA))
        epochs_after_create(window);
    collective_run(window->comm, exchange_addresses, &(struct operands){});
    if (flavor == MPI_WIN_FLAVOR_SHARED && !common->shared_memory)
        place_shared_memory(common, count);
    return window;
}

/* Each rank sees its own transfers through, so one barrier is enough. */
void window_fence(struct window *window, int assertions)
{
    if (check_is_on(CHECK_RMA))
        epochs_before_fence(window, assertions);
    request_wait(&window->traffic.all);
    collective_run(window->comm, collective_barrier, &(struct operands){});
    if (UNLIKELY(checks_on))
        epochs_complete(window, ALL_TARGETS, false);
    window->fence_count++;
    window->last_call = running_process()->call_count;
    window->is_fenced = !(assertions & MPI_MODE_NOSUCCEED);
}

void window_free(struct window *window)
{
    if (check_is_on(CHECK_RMA))
        epochs_before_free(window);
    window_fence(window, 0);
    struct exposure *own = window_exposure(window, window->comm->rank);
    tdestroy(own->attached, free);
    if (window->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        free(own->memory.start);
    if (--window->common->references == 0) {
        free(window->common->shared_memory);
        free(window->common);
    }
    handle_destroy(window->object.handle);
    object_clear(&window->object);
    comm_release(window->comm);
    map_clear(&window->accesses);
    free(window);
}

static bool region_holds(struct region region, uintptr_t start, uintptr_t end)
{
    return start >= (uintptr_t)region.start && start <= end && end <= (uintptr_t)region.start + region.bytes;
}

/* Regions that overlap are equal, so that an address finds its region. */
static int compare_regions(const void *a, const void *b)
{
    const struct region *x = a, *y = b;
    return (x->start >= address_add(y->start, y->bytes)) - (y->start >= address_add(x->start, x->bytes));
}

static struct region *attached_at(const struct exposure *exposure, uintptr_t address)
{
    struct region **found =
        (struct region **)tfind(&(struct region){(char *)address, 1}, &exposure->attached, compare_regions);
    return found ? *found : nullptr;
}

bool exposure_attach(struct exposure *exposure, struct region region)
{
    if (region.bytes == 0) {
        exposure->empty_attachments++;
        return true;
    }
    if (tfind(&region, &exposure->attached, compare_regions))
        return false;
    return tsearch(memory_duplicate(&region, sizeof region), &exposure->attached, compare_regions) != nullptr;
}

bool exposure_detach(struct exposure *exposure, const void *start)
{
    struct region *region = attached_at(exposure, (uintptr_t)start);
    if (!region || region->start != start) {
        bool has_empty = exposure->empty_attachments > 0;
        exposure->empty_attachments -= has_empty;
        return has_empty;
    }
    tdelete(region, &exposure->attached, compare_regions);
    free(region);
    return true;
}

bool window_locate(const struct window *window, int target, int64_t displacement, struct buffer *buffer)
{
    const struct exposure *exposure = window_exposure(window, target);
    int64_t offset, reach = (buffer->count - 1) * buffer->type->extent;
    if (ckd_mul(&offset, displacement, exposure->unit))
        return false;
    buffer->address = address_add(exposure->memory.start, offset);
    buffer->rank = group_rank_at(window->comm->local.group, target);
    uintptr_t start = (uintptr_t)address_add(buffer->address, buffer->type->true_lb + LESSER(reach, 0));
    uintptr_t end = (uintptr_t)address_add(buffer->address, buffer->type->true_ub + GREATER(reach, 0));
    if (buffer_bytes(*buffer) == 0)
        return true;
    /* In a dynamic window, one datatype may span several regions. */
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return attached_at(exposure, start) && attached_at(exposure, end - 1);
    return region_holds(exposure->memory, start, end);
}

bool window_may_access(const struct window *window, int target)
{
    if (window->started)
        return group_position(window->started, group_id(window->comm->local.group, target)) != MPI_UNDEFINED;
    return window->has_lock_on_all || window->is_fenced || map_get(&window->accesses, target);
}

struct transfer {
    struct event arrival;
    int count;
    double receive_cost; /* for the first request, which is the origin's, if the data comes to it */
    struct request *requests[6];
    struct process *target;
};

static void count_in(struct transfer *transfer, struct request *request)
{
    if (request) {
        request->pending++;
        transfer->requests[transfer->count++] = request;
    }
}

static void transfer_arrive(struct event *arrival)
{
    struct transfer *transfer = CONTAINER_OF(arrival, struct transfer, arrival);
    for (int i = 0; i < transfer->count; i++)
        request_end_operation(transfer->requests[i], i == 0 ? transfer->receive_cost : 0);
    process_notify(transfer->target);
    pool_free(transfer, sizeof *transfer);
}

void window_transfer(struct window *window, int target, int64_t bytes, bool is_fetch, struct request *request)
{
    struct rank *own = running_rank, *peer = group_rank_at(window->comm->local.group, target);
    message_pay_send_cost(peer, SEND_STANDARD, false, bytes);
    struct access *access = window_access(window, target);
    struct transfer *transfer = pool_allocate(sizeof *transfer);
    *transfer = (struct transfer){.arrival.fire = transfer_arrive,
                                  .receive_cost = is_fetch ? overhead_seconds(own, peer, OVERHEAD_RECEIVE, bytes) : 0,
                                  .target = peer->process};
    count_in(transfer, request);
    count_in(transfer, access ? &access->traffic.all : nullptr);
    count_in(transfer, &window->traffic.all);
    count_in(transfer, access && is_fetch ? &access->traffic.fetches : nullptr);
    count_in(transfer, is_fetch ? &window->traffic.fetches : nullptr);
    count_in(transfer, window->started ? window_exposure(window, target)->incoming : nullptr);
    traffic_send((struct passenger){is_fetch ? peer : own, is_fetch ? own : peer, bytes, !is_fetch, false},
                 &transfer->arrival);
}

/* Sends an empty message to each member of the group, or receives one from each. */
static void signal_group(struct window *window, const struct group *group, int tag, bool is_send,
                         struct request *request)
{
    struct buffer nothing = buffer_of_bytes(nullptr, 0);
    for (int i = 0; i < group->size; i++) {
        int peer = group_position(window->comm->local.group, group_id(group, i));
        if (is_send) {
            struct send send = comm_address(window->comm, peer, tag, SEND_STANDARD, nothing);
            message_pay_send_cost(send.receiver, SEND_STANDARD, false, 0);
            message_send(request, &send);
        } else {
            message_receive(request, comm_own_mailbox(window->comm), (struct envelope){peer, tag}, nothing);
        }
    }
}

void window_post(struct window *window, struct group *origins)
{
    window->posted = group_retain(origins);
    window->is_fenced = false;
    request_init(&window->exposure_end);
    window->exposure_end.comm = window->comm;
    window_exposure(window, window->comm->rank)->incoming = &window->exposure_end;
    signal_group(window, origins, TAG_POST, true, &window->exposure_end);
    signal_group(window, origins, TAG_COMPLETE, false, &window->exposure_end);
}

void window_end_exposure(struct window *window)
{
    request_wait(&window->exposure_end);
    epochs_end_exposure(window);
    window_exposure(window, window->comm->rank)->incoming = nullptr;
    group_release(window->posted);
    window->posted = nullptr;
}

void window_start(struct window *window, struct group *targets)
{
    if (check_is_on(CHECK_RMA))
        epochs_before_access(window);
    window->started = group_retain(targets);
    window->is_fenced = false;
    signal_group(window, targets, TAG_POST, false, &window->traffic.all);
    request_wait(&window->traffic.all);
}

void window_complete(struct window *window)
{
    signal_group(window, window->started, TAG_COMPLETE, true, &window->traffic.all);
    request_wait(&window->traffic.all);
    if (UNLIKELY(checks_on))
        epochs_complete(window, ALL_TARGETS, false);
    group_release(window->started);
    window->started = nullptr;
}
