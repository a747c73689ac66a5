/* The calls of smpi/smpi.h that charge computation by hand, and those that fold memory. */
#include "api/api.h"
#include "base/text.h"
#include "rank/fold/allocation.h"

#include <search.h>
#include <string.h>

static struct rank *calling_rank(const char *name)
{
    if (!running_rank)
        fatal(STATUS_MPI_ERROR, "%s was called outside any rank", name);
    return running_rank;
}

EXPORT void smpi_execute_flops(double flops)
{
    if (!running_rank || !(flops > 0))
        return;
    bool was_in_program = rank_is_in_program();
    if (was_in_program)
        program_suspend(running_rank);
    rank_owe_flops(running_rank, flops);
    if (was_in_program) {
        rank_settle(running_rank);
        program_resume(running_rank);
    }
}

EXPORT void smpi_execute_flops_benched(double flops)
{
    smpi_execute_flops(flops);
}

EXPORT void smpi_execute(double seconds)
{
    smpi_execute_flops(seconds * options.host_speed);
}

EXPORT void smpi_execute_benched(double seconds)
{
    smpi_execute_flops(running_rank ? seconds * running_rank->host->speed : 0);
}

EXPORT void smpi_bench_end(void)
{
    static double discarded;
    burst_divert(&discarded);
}

EXPORT void smpi_bench_begin(void)
{
    burst_divert(nullptr);
}

EXPORT void *smpi_process_get_user_data(void)
{
    calling_rank(__func__);
    return process_extras()->user_data;
}

EXPORT void smpi_process_set_user_data(void *data)
{
    calling_rank(__func__);
    process_extras()->user_data = data;
}

EXPORT void *smpi_shared_malloc(size_t size, const char *file, int line)
{
    calling_rank(__func__);
    return allocation_shared(site_at(file, line), size, nullptr, 0);
}

/* Returns null, or what is wrong with the block. */
static const char *fault_of(struct range block, const struct range *previous, size_t size)
{
    if (block.start >= block.end)
        return "is empty, or ends before it starts";
    if (block.end > size)
        return text_format("passes the end of the allocation, which has %zu bytes", size);
    if (!previous || block.start >= previous->end)
        return nullptr;
    return text_format("%s the one before, [%zu, %zu)",
                       block.end <= previous->start ? "is out of order with" : "overlaps", (size_t)previous->start,
                       (size_t)previous->end);
}

static void *allocate_partial(struct site *site, size_t size, const size_t *offsets, int count)
{
    int id = calling_rank("SMPI_PARTIAL_SHARED_MALLOC")->id;
    if (count < 0 || (count && !offsets))
        fatal(STATUS_MPI_ERROR, "%s: rank %d: SMPI_PARTIAL_SHARED_MALLOC was given %d blocks at %p", site->name, id,
              count, (const void *)offsets);
    struct range *blocks = NEW_ARRAY(struct range, count);
    for (int i = 0; i < count; i++, offsets += 2) {
        blocks[i] = (struct range){offsets[0], offsets[1]};
        const char *fault = fault_of(blocks[i], i ? &blocks[i - 1] : nullptr, size);
        if (fault)
            fatal(STATUS_MPI_ERROR, "%s: rank %d: shared block %d, [%zu, %zu), %s", site->name, id, i, offsets[0],
                  offsets[1], fault);
    }
    void *allocated = allocation_shared(site, size, blocks, count);
    free(blocks);
    return allocated;
}

EXPORT void *smpi_shared_malloc_partial_at(size_t size, const size_t *offsets, int count, const char *file, int line)
{
    return allocate_partial(site_at(file, line), size, offsets, count);
}

EXPORT void *smpi_shared_malloc_partial(size_t size, const size_t *offsets, int count)
{
    return allocate_partial(site_find(nullptr, __builtin_return_address(0)), size, offsets, count);
}

EXPORT void smpi_shared_free(void *block)
{
    allocation_free(block);
}

struct shared_call {
    char *function, *key;
    void *result;
};

static void *shared_calls;

static int compare_calls(const void *a, const void *b)
{
    const struct shared_call *x = a, *y = b;
    int order = strcmp(x->function, y->function);
    return order ? order : strcmp(x->key, y->key);
}

static struct shared_call *find_call(const char *function, const char *key)
{
    struct shared_call wanted = {(char *)function, (char *)key, nullptr};
    struct shared_call **found = (struct shared_call **)tfind(&wanted, &shared_calls, compare_calls);
    return found ? *found : nullptr;
}

EXPORT int smpi_shared_known_call(const char *function, const char *key)
{
    return find_call(function, key) != nullptr;
}

EXPORT void *smpi_shared_get_call(const char *function, const char *key)
{
    return find_call(function, key) ? find_call(function, key)->result : nullptr;
}

/* If the function let other ranks run, several have called it, and the first result stands. */
EXPORT void *smpi_shared_set_call(const char *function, const char *key, void *result)
{
    if (!find_call(function, key)) {
        struct shared_call call = {text_copy(function), text_copy(key), result};
        tsearch(memory_duplicate(&call, sizeof call), &shared_calls, compare_calls);
    }
    return smpi_shared_get_call(function, key);
}
