/* Waiting for, testing and inspecting any, all or some of a list of requests. */
#include "api/api.h"
#include "mpi/check/loans.h"

enum manner { WAIT, TEST, INSPECT /* tests, but leaves the requests as they are */ };
enum { SHORT_LIST = 32 };

struct list_of_requests {
    MPI_Request *handles;
    struct request **active; /* null for the others */
    int count, active_count;
    int needed; /* how many must be complete */
    struct request *short_list[SHORT_LIST];
};

static const struct outcome empty = {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};

static int close_list(struct list_of_requests *list, int error)
{
    if (list->active != list->short_list)
        free((void *)list->active);
    return error;
}

static bool arg_requests(struct call *call, int count, const MPI_Request *requests, struct list_of_requests *list)
{
    if (!arg_count(call, count) || !ARG_ARRAY(call, requests, count))
        return false;
    list->handles = (MPI_Request *)requests;
    list->active = count <= SHORT_LIST ? list->short_list : (struct request **)memory_allocate(count * sizeof(void *));
    list->count = count;
    list->active_count = 0;
    for (int i = 0; i < count; i++) {
        struct request *request = nullptr;
        if (requests[i] != MPI_REQUEST_NULL && !arg_request(call, requests[i], &request)) {
            close_list(list, MPI_SUCCESS);
            return false;
        }
        list->active[i] = request && request->is_active ? request : nullptr;
        list->active_count += list->active[i] != nullptr;
    }
    return true;
}

static int missing_count(const struct list_of_requests *list)
{
    int missing = list->needed;
    for (int i = 0; i < list->count && missing; i++)
        missing -= list->active[i] && !list->active[i]->pending;
    return missing;
}

static bool has_enough(void *list)
{
    return missing_count(list) == 0;
}

static bool poll_list(struct list_of_requests *list)
{
    const struct sought sought = {.requests = list->active, .count = list->count};
    running_process()->sought = &sought;
    bool succeeded = process_poll(POLL_TEST, has_enough, list);
    running_process()->sought = nullptr;
    return succeeded;
}

/* If `needed` requests are complete, drops the others from the list, keeping at most `most`, and returns true. */
static bool gather_complete(struct list_of_requests *list, enum manner manner, int needed, int most)
{
    double start = engine_now;
    list->needed = LESSER(needed, list->active_count);
    if (manner == WAIT)
        requests_await(list->active, list->count, missing_count(list));
    else if (list->needed && !poll_list(list))
        return false;
    for (int i = 0; needed < list->active_count && i < list->count; i++)
        if (list->active[i] && (list->active[i]->pending || most-- <= 0))
            list->active[i] = nullptr;
    requests_conclude(list->active, list->count, manner == WAIT ? start : engine_now);
    return true;
}

static COLD void blame(struct call *call, const struct request *request, int error)
{
    call->subject = request->comm ? &request->comm->object : nullptr;
    if (error == MPI_ERR_TRUNCATE && request->outcome.source >= 0)
        fail_truncated(call, request->outcome);
    else
        call_pass_on(call, error);
}

/* Reports on one complete request, and returns its error code. */
static int finish(struct call *call, struct list_of_requests *list, int index, enum manner manner, MPI_Status *status)
{
    struct request *request = index == MPI_UNDEFINED ? nullptr : list->active[index];
    if (status)
        status_fill(status, request ? request->outcome : empty);
    if (!request) {
        if (status)
            status->MPI_ERROR = MPI_SUCCESS;
        return MPI_SUCCESS;
    }
    if (UNLIKELY(request->loans))
        loans_end(&request->loans, true);
    if (UNLIKELY(observer))
        observer->completion(request);
    int error = request->class->query ? request->class->query(request, status ? status : &(MPI_Status){})
                                      : request->outcome.error;
    if (UNLIKELY(error))
        blame(call, request, error);
    if (manner == INSPECT)
        return error;
    if (request->class->start) {
        request->is_active = false;
        request->outcome = empty;
        return error;
    }
    list->handles[index] = MPI_REQUEST_NULL;
    int free_error = request_abandon(request);
    return error ? error : free_error;
}

static int complete_any(struct call *call, enum manner manner, int count, const MPI_Request *requests, int *index,
                        int *flag, MPI_Status *status)
{
    struct list_of_requests list;
    if (!ARG_POINTER(call, index) || !ARG_POINTER(call, flag) || !arg_requests(call, count, requests, &list))
        return call->error;
    *index = MPI_UNDEFINED;
    *flag = gather_complete(&list, manner, 1, 1);
    for (int i = 0; *flag && i < count && *index == MPI_UNDEFINED; i++)
        if (list.active[i])
            *index = i;
    return close_list(&list, *flag ? finish(call, &list, *index, manner, status) : MPI_SUCCESS);
}

/* Finishes the request that has the `position`-th status. Error fields are written only once something has failed. */
static void finish_among(struct call *call, struct list_of_requests *list, int index, enum manner manner,
                         MPI_Status *statuses, int position, int *result)
{
    int error = finish(call, list, index, manner, statuses ? &statuses[position] : nullptr);
    for (int i = 0; error && !*result && statuses && i < position; i++)
        statuses[i].MPI_ERROR = MPI_SUCCESS;
    if (error)
        *result = MPI_ERR_IN_STATUS;
    if (*result && statuses)
        statuses[position].MPI_ERROR = error;
}

static int complete_all(struct call *call, enum manner manner, int count, const MPI_Request *requests, int *flag,
                        MPI_Status *statuses)
{
    struct list_of_requests list;
    if (!ARG_POINTER(call, flag) || !arg_requests(call, count, requests, &list))
        return call->error;
    int result = MPI_SUCCESS;
    *flag = gather_complete(&list, manner, count, count);
    for (int i = 0; *flag && i < count; i++)
        finish_among(call, &list, i, manner, statuses, i, &result);
    return close_list(&list, result);
}

static int complete_some(struct call *call, enum manner manner, int count, const MPI_Request *requests, int *outcount,
                         int *indices, MPI_Status *statuses)
{
    struct list_of_requests list;
    if (!ARG_POINTER(call, outcount) || !ARG_ARRAY(call, indices, count) || !arg_requests(call, count, requests, &list))
        return call->error;
    int result = MPI_SUCCESS, done = 0;
    bool has_some = gather_complete(&list, manner, 1, count);
    for (int i = 0; has_some && i < count; i++) {
        if (list.active[i]) {
            indices[done] = i;
            finish_among(call, &list, i, manner, statuses, done++, &result);
        }
    }
    *outcount = list.active_count ? done : MPI_UNDEFINED;
    return close_list(&list, result);
}

int api_wait(struct call *call, MPI_Request *request, MPI_Status *status)
{
    return complete_any(call, WAIT, 1, request, &(int){}, &(int){}, status);
}

int api_test(struct call *call, MPI_Request *request, int *flag, MPI_Status *status)
{
    return complete_any(call, TEST, 1, request, &(int){}, flag, status);
}

int api_request_get_status(struct call *call, MPI_Request request, int *flag, MPI_Status *status)
{
    return complete_any(call, INSPECT, 1, &request, &(int){}, flag, status);
}

int api_waitany(struct call *call, int count, MPI_Request *array_of_requests, int *index, MPI_Status *status)
{
    return complete_any(call, WAIT, count, array_of_requests, index, &(int){}, status);
}

int api_testany(struct call *call, int count, MPI_Request *array_of_requests, int *index, int *flag, MPI_Status *status)
{
    return complete_any(call, TEST, count, array_of_requests, index, flag, status);
}

int api_request_get_status_any(struct call *call, int count, const MPI_Request *array_of_requests, int *index,
                               int *flag, MPI_Status *status)
{
    return complete_any(call, INSPECT, count, array_of_requests, index, flag, status);
}

int api_waitall(struct call *call, int count, MPI_Request *array_of_requests, MPI_Status *array_of_statuses)
{
    return complete_all(call, WAIT, count, array_of_requests, &(int){}, array_of_statuses);
}

int api_testall(struct call *call, int count, MPI_Request *array_of_requests, int *flag, MPI_Status *array_of_statuses)
{
    return complete_all(call, TEST, count, array_of_requests, flag, array_of_statuses);
}

int api_request_get_status_all(struct call *call, int count, const MPI_Request *array_of_requests, int *flag,
                               MPI_Status *array_of_statuses)
{
    return complete_all(call, INSPECT, count, array_of_requests, flag, array_of_statuses);
}

int api_waitsome(struct call *call, int incount, MPI_Request *array_of_requests, int *outcount, int *array_of_indices,
                 MPI_Status *array_of_statuses)
{
    return complete_some(call, WAIT, incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

int api_testsome(struct call *call, int incount, MPI_Request *array_of_requests, int *outcount, int *array_of_indices,
                 MPI_Status *array_of_statuses)
{
    return complete_some(call, TEST, incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

int api_request_get_status_some(struct call *call, int incount, const MPI_Request *array_of_requests, int *outcount,
                                int *array_of_indices, MPI_Status *array_of_statuses)
{
    return complete_some(call, INSPECT, incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}
