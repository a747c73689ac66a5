#include "trace/replay.h"

#include "base/pool.h"
#include "base/text.h"
#include "rank/fold/marks.h"
#include "rank/launch.h"

#include <stdio.h>

static VECTOR(struct trace *) traces; /* by part of the launch */

void replay_prepare(void)
{
    launch_parts *parts = launch_read();
    VECTOR_EACH (part, parts) {
        if (!part->trace)
            continue;
        struct trace *trace = trace_load(part->trace, part->ranks);
        trace->start_date = part->start_date;
        options.ranks += (int64_t)trace->ranks.count - part->ranks;
        part->ranks = trace->running = (int)trace->ranks.count;
        VECTOR_PUSH(&traces, trace);
        if (trace->cut_short)
            report("error: %s: the trace of rank %td is cut short", trace->cut_short->path,
                   trace->cut_short - trace->ranks.items);
        /* The number of tests in SimGrid's traces reflects what they cost there. */
        static const char *const polling[][2] = {
            {"smpi/grow-injected-times", "yes"}, {"smpi/test", "1e-4"}, {"smpi/iprobe", "1e-4"}};
        for (size_t i = 0; i < COUNT_OF(polling) && !traces.items[0]->is_ours; i++)
            option_set(polling[i][0], polling[i][1], ORIGIN_DEFAULT, (struct place){});
        marks_allow_hollow();
    }
}

void replay_refuse(const struct replayer *replayer, size_t field)
{
    if (field >= replayer->fields.count)
        fatal_at(replayer->place, "the line ends too soon: expected '%s', with %d ranks", replayer->usage,
                 replayer->size);
    fatal_at(replayer->place, "argument %zu cannot be %.17g: expected '%s', with %d ranks", field + 1,
             replayer->fields.items[field], replayer->usage, replayer->size);
}

void *replay_buffer(int position)
{
    return (void *)(HOLLOW_MEMORY + ((uintptr_t)position << 56));
}

const void *replay_zeroes(void)
{
    static const void *zeroes;
    if (!zeroes)
        zeroes = memory_reserve(MOST_RANKS * sizeof(int64_t), 1, "a replay");
    return zeroes;
}

MPI_Datatype replay_type(int64_t number)
{
    static struct map types;
    struct datatype *type = map_get(&types, number);
    if (UNLIKELY(!type)) {
        type = datatype_of_part((struct part){0, 1, 0, number < 0 ? -number : number, datatype_find(MPI_BYTE)});
        datatype_commit(type);
        type->is_predefined = number > 0; /* some algorithms ask */
        type->object.handle = handle_create(HANDLE_DATATYPE, type);
        map_put(&types, number, type);
    }
    return type->object.handle;
}

MPI_Op replay_op(enum trace_op op)
{
    static struct op ordered = {.code = OP_USER}; /* no element is ever combined, so it needs no function */
    static MPI_Op ops[] = {nullptr, MPI_BOR, MPI_REPLACE, MPI_NO_OP};
    if (!ops[TRACE_OP_ORDERED])
        ops[TRACE_OP_ORDERED] = handle_create(HANDLE_OP, &ordered);
    return ops[op];
}

void *replay_array(struct replayer *replayer, size_t count)
{
    void **block = (void **)memory_zeroed(count + 1, sizeof(int64_t));
    *block = replayer->arrays;
    replayer->arrays = (void *)block;
    return (void *)(block + 1);
}

static void free_arrays(void **arrays)
{
    for (void *block; (block = *arrays); free(block))
        *arrays = *(void **)block;
}

struct held *replay_hold(struct replayer *replayer, uint64_t key, void *handle, bool is_awaitable)
{
    struct held *held = pool_allocate(sizeof *held), *oldest = map_get(&replayer->held, key);
    *held = (struct held){handle, key, .last_alike = held, .arrays = replayer->arrays};
    replayer->arrays = nullptr;
    if (oldest)
        oldest->last_alike = oldest->last_alike->next_alike = held;
    else
        map_put(&replayer->held, key, held);
    list_init(&held->in_order);
    if (is_awaitable)
        list_append(&replayer->requests, &held->in_order);
    return held;
}

void replay_release(struct replayer *replayer, struct held *held)
{
    if (held->next_alike) {
        held->next_alike->last_alike = held->last_alike;
        map_put(&replayer->held, held->key, held->next_alike);
    } else {
        map_remove(&replayer->held, held->key);
    }
    list_remove(&held->in_order);
    free_arrays(&held->arrays);
    pool_free(held, sizeof *held);
}

void replay_wait(struct replayer *replayer)
{
    enum { FEW = 32 };
    size_t count = replayer->awaited.count;
    MPI_Request few[FEW], *handles = count <= FEW ? few : (MPI_Request *)replay_array(replayer, count);
    for (size_t i = 0; i < count; i++)
        handles[i] = replayer->awaited.items[i]->handle;
    PMPI_Waitall((int)count, handles, MPI_STATUSES_IGNORE);
    for (size_t i = 0; i < count; i++) {
        replayer->awaited.items[i]->is_awaited = false;
        if (handles[i] == MPI_REQUEST_NULL)
            replay_release(replayer, replayer->awaited.items[i]);
    }
    replayer->awaited.count = 0;
}

void replay_wait_for_all(struct replayer *replayer)
{
    replayer->awaited.count = 0;
    LIST_EACH (node, &replayer->requests)
        VECTOR_PUSH(&replayer->awaited, CONTAINER_OF(node, struct held, in_order));
    replay_wait(replayer);
}

void replay_init(struct replayer *replayer)
{
    if (!replayer->has_initialized)
        PMPI_Init(nullptr, nullptr);
    replayer->has_initialized = true;
}

static void replay_lines(struct replayer *replayer, struct spool *spool)
{
    for (uint64_t action; (action = spool_take_code(spool));) {
        replayer->place.line += (long)spool_take_code(spool);
        replayer->fields.count = 0;
        for (uint64_t count = spool_take_code(spool); count; count--)
            VECTOR_PUSH(&replayer->fields, spool_take_number(spool));
        if (action < FIRST_NATIVE_ACTION)
            simgrid_replay(replayer, (int)action);
        else
            native_replay(replayer, &signatures[action - FIRST_NATIVE_ACTION]);
        free_arrays(&replayer->arrays);
    }
}

/* The first line is SimGrid's, which scripts look for. */
static void announce_end(const struct replayer *replayer)
{
    double now = rank_date(running_rank), length = now - replayer->init_date;
    fprintf(stderr, "[%s:%d:(%d) %f] [smpi_replay/INFO] Simulation time %f\n", host_name(running_rank->host),
            replayer->rank, running_rank->id + 1, now, length);
    if (traces.count > 1)
        report("%s ran from %.9f s to %.9f s", replayer->trace->name, replayer->trace->start_date, now);
}

/* The main() of libexec/rankfold/replay. */
EXPORT int __rankfold_replay(void)
{
    if (!traces.count)
        fatal(STATUS_BAD_INPUT, "this program is for smpirun -replay");
    struct trace *trace = traces.items[running_rank->command->application];
    int rank = context_own_member(running_process()->job->world);
    struct rank_lines *lines = &trace->ranks.items[rank];
    struct replayer replayer = {trace, rank, (int)trace->ranks.count, {lines->path, 0}, .default_type = SIMGRID_BYTE};
    list_init(&replayer.requests);
    running_process()->place = &replayer.place;

    replayer.init_date = trace->start_date;
    rank_owe_seconds(running_rank, trace->start_date);
    rank_settle(running_rank);
    if (!trace->is_ours)
        replay_init(&replayer);

    replay_lines(&replayer, &lines->spool);

    if (replayer.has_initialized && !replayer.has_finalized && !trace->is_ours)
        replay_wait_for_all(&replayer);
    if (replayer.has_initialized && !replayer.has_finalized)
        PMPI_Finalize();
    rank_settle(running_rank);
    running_process()->place = nullptr;
    for (size_t i = 0; i < replayer.held.capacity; i++)
        while (replayer.held.entries[i].value)
            replay_release(&replayer, replayer.held.entries[i].value);
    map_clear(&replayer.held);
    datatype_release(replayer.filetype);
    free(replayer.fields.items);
    free((void *)replayer.awaited.items);
    if (--trace->running > 0)
        return 0;
    if (trace->cut_short)
        return STATUS_BAD_INPUT;
    announce_end(&replayer);
    return 0;
}
