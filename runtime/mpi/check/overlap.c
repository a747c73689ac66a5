#include "mpi/check/overlap.h"

#include "base/map.h"
#include "base/pool.h"
#include "mpi/meeting.h"
#include "mpi/process.h"
#include "rank/fold/marks.h"

enum { MOST_CANDIDATES = 32, MOST_RUNS = 1 << 14, MOST_REMEMBERED = 1 << 16 };

struct walk {
    bool (*visit)(const char *start, int64_t bytes, void *context);
    void *context;
};

static bool walk_shape(const struct walk *walk, const struct shape *shape, const char *base)
{
    for (int64_t i = 0; i < shape->count; i++) {
        const char *start = address_add(base, shape->offset + i * shape->stride);
        if (!shape->inner && shape->bytes && !walk->visit(start, shape->bytes, walk->context))
            return false;
        for (size_t k = 0; shape->inner && k < shape->inner->count; k++)
            if (!walk_shape(walk, &shape->inner->shapes[k], start))
                return false;
    }
    return true;
}

void buffer_each_run(struct buffer data, bool (*visit)(const char *, int64_t, void *), void *context)
{
    if (data.type->is_dense) {
        visit(address_add(data.address, data.type->true_lb), buffer_bytes(data), context);
        return;
    }
    for (int64_t i = 0; i < data.count; i++)
        if (!walk_shape(&(struct walk){visit, context}, &data.type->shape, buffer_slice(data, i, 1).address))
            return;
}

bool buffer_is_real(struct buffer data)
{
    bool is_folded = false;
    return buffer_bytes(data) > 0 &&
           (!marks_exist() || (!is_hollow(data.address) && buffer_run(data, &is_folded) == data.count && !is_folded));
}

static struct interval span_of(struct buffer data)
{
    char *start;
    size_t bytes = buffer_reach(data, &start);
    return (struct interval){.start = (uintptr_t)start, .end = (uintptr_t)start + bytes};
}

struct use *use_begin(struct interval **set, struct use **list, struct buffer data)
{
    struct use *use = pool_allocate(sizeof *use);
    *use = (struct use){span_of(data), set, *list, data, running_process()->origin, .user = running_rank};
    datatype_retain(data.type);
    intervals_add(set, &use->span);
    return *list = use;
}

void use_end(struct use **list)
{
    struct use *use = *list;
    *list = use->next;
    intervals_remove(use->set, &use->span);
    datatype_release(use->data.type);
    pool_free(use, sizeof *use);
}

typedef VECTOR(struct range) run_list;

static bool collect(const char *start, int64_t bytes, void *context)
{
    run_list *runs = context;
    VECTOR_PUSH(runs, (struct range){(uintptr_t)start, (uintptr_t)start + bytes});
    return runs->count < MOST_RUNS;
}

static int by_start(const void *a, const void *b)
{
    const struct range *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

static void list_runs(struct buffer data, run_list *runs)
{
    runs->count = 0;
    buffer_each_run(data, collect, runs);
    for (size_t i = 1; i < runs->count; i++)
        if (runs->items[i].start < runs->items[i - 1].start) {
            qsort(runs->items, runs->count, sizeof *runs->items, by_start);
            break;
        }
}

static bool runs_meet(struct buffer a, struct buffer b)
{
    static run_list first, second;
    list_runs(a, &first);
    list_runs(b, &second);
    for (size_t i = 0, k = 0; i < first.count && k < second.count;) {
        if (first.items[i].end <= second.items[k].start)
            i++;
        else if (second.items[k].end <= first.items[i].start)
            k++;
        else
            return true;
    }
    return false;
}

static uint64_t key_with(uint64_t key, struct buffer data)
{
    return meeting_key(meeting_key(key, (uintptr_t)data.type->object.handle), data.count);
}

/* The faces of a halo interleave in the same way at every step, so the answer is remembered. */
static bool buffers_meet(struct buffer a, struct buffer b)
{
    static struct map apart;
    if (a.type->is_dense && b.type->is_dense)
        return true;
    uint64_t key = key_with(key_with((uintptr_t)a.address - (uintptr_t)b.address, a), b);
    if (map_get(&apart, key))
        return false;
    if (runs_meet(a, b))
        return true;
    if (apart.count == MOST_REMEMBERED)
        map_clear(&apart);
    map_put(&apart, key, &apart);
    return false;
}

struct search {
    struct buffer data;
    const uint64_t *mark;
    int budget;
};

static bool ends_search(struct interval *span, void *context)
{
    struct search *search = context;
    const struct use *use = CONTAINER_OF(span, struct use, span);
    return --search->budget < 0 ||
           ((!search->mark || use->mark == *search->mark) && buffers_meet(use->data, search->data));
}

const struct use *uses_find(struct interval *set, struct buffer data, const uint64_t *mark)
{
    if (!set)
        return nullptr;
    struct search search = {data, mark, MOST_CANDIDATES};
    struct interval span = span_of(data), *found = intervals_find(set, span.start, span.end, ends_search, &search);
    return found && search.budget >= 0 ? CONTAINER_OF(found, struct use, span) : nullptr;
}
