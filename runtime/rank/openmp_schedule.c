#include "rank/openmp_schedule.h"

#include "base/options.h"

#include <dlfcn.h>
#include <string.h>

bool schedule_becomes_static(const char *call, long *chunk)
{
    if (options.compute != COMPUTE_COUNTED || !(strstr(call, "dynamic") || strstr(call, "guided")))
        return false;
    if (*chunk == 1 && strstr(call, "guided"))
        *chunk = 0; /* one block for each thread, since a guided loop has few chunks */
    return true;
}

/* Up to seven words. A caller that passed fewer has its own frame where the last is read. */
typedef bool gnu_call(long, long, long, long, long, long, long);

/*
 * X(call, twin, place of the chunk size among its words). The `runtime` way to get the next chunk serves a loop
 * however it was started.
 */
#define GNU_LOOP(X, family, schedule, chunk)                                                                           \
    X(family##_##schedule##_start, family##_static_start, chunk) X(family##_##schedule##_next, family##_runtime_next, 6)
#define GNU_FAMILY(X, family, chunk)                                                                                   \
    GNU_LOOP(X, family, dynamic, chunk)                                                                                \
    GNU_LOOP(X, family, guided, chunk)                                                                                 \
    GNU_LOOP(X, family, nonmonotonic_dynamic, chunk)                                                                   \
    GNU_LOOP(X, family, nonmonotonic_guided, chunk)                                                                    \
    GNU_LOOP(X, family##_ordered, dynamic, chunk)                                                                      \
    GNU_LOOP(X, family##_ordered, guided, chunk)
#define GNU_CALLS(X) GNU_FAMILY(X, GOMP_loop, 3) GNU_FAMILY(X, GOMP_loop_ull, 4)

struct twins {
    gnu_call *real, *fixed;
};

static bool call_gnu(const char *name, struct twins twins, int chunk, long words[7])
{
    gnu_call *call = schedule_becomes_static(name, &words[chunk]) ? twins.fixed : twins.real;
    return call(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
}

#define DEFINE_GNU_CALL(name, twin, chunk)                                                                             \
    static struct twins twins_of_##name;                                                                               \
    static bool name(long a, long b, long c, long d, long e, long f, long g)                                           \
    {                                                                                                                  \
        return call_gnu(#name, twins_of_##name, chunk, (long[]){a, b, c, d, e, f, g});                                 \
    }
GNU_CALLS(DEFINE_GNU_CALL)

/* LLVM has one call for each type of index, and numbers the schedules. */
typedef void llvm_call(void *place, int thread, int schedule, long first, long last, long step, long chunk);

static int llvm_schedule(int schedule, int chunk)
{
    enum { CHUNKED = 33, BLOCKS = 34, DYNAMIC = 35, GUIDED = 36, AUTOMATIC = 38, ORDERED = 32, MODIFIERS = 3 << 29 };
    int kind = schedule & ~MODIFIERS, ordered = kind > 2 * ORDERED ? ORDERED : 0;
    kind -= ordered;
    if (options.compute != COMPUTE_COUNTED || (kind != DYNAMIC && kind != GUIDED && kind != AUTOMATIC))
        return schedule;
    return ordered + (kind != DYNAMIC && chunk == 1 ? BLOCKS : CHUNKED);
}

#define LLVM_CALLS(X) X(4) X(4u) X(8) X(8u)
#define DEFINE_LLVM_CALL(type)                                                                                         \
    static llvm_call *real_dispatch_##type;                                                                            \
    static void dispatch_##type(void *place, int thread, int schedule, long first, long last, long step, long chunk)   \
    {                                                                                                                  \
        real_dispatch_##type(place, thread, llvm_schedule(schedule, (int)chunk), first, last, step, chunk);            \
    }
LLVM_CALLS(DEFINE_LLVM_CALL)

#define REPLACE_GNU_CALL(name, twin, chunk) REPLACEMENT(#name, name, twins_of_##name.real),
#define REPLACE_LLVM_CALL(type) REPLACEMENT("__kmpc_dispatch_init_" #type, dispatch_##type, real_dispatch_##type),
#define LIST_TWIN(name, twin, chunk) REPLACEMENT(#twin, nullptr, twins_of_##name.fixed),

const struct replacement schedule_replacements[] = {GNU_CALLS(REPLACE_GNU_CALL) LLVM_CALLS(REPLACE_LLVM_CALL){}};

static void find_originals(const struct replacement *replacements, void *handle)
{
    for (; replacements->name; replacements++)
        if (!*replacements->original)
            *replacements->original = dlsym(handle, replacements->name);
}

void schedules_adopt(void *handle)
{
    static const struct replacement twins[] = {GNU_CALLS(LIST_TWIN){}};
    find_originals(schedule_replacements, handle);
    find_originals(twins, handle);
}
