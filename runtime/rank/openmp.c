/*
 * The OpenMP library, GNU's or LLVM's, is private, so each rank has its own settings and its own pool of real threads.
 * The calls that start a region are replaced, to learn which threads work for it and when.
 */
#include "rank/openmp.h"

#include "rank/companion.h"
#include "rank/compute.h"
#include "rank/openmp_schedule.h"
#include "rank/real.h"

#include <stdarg.h>

/* Past this, a rank's default team has fewer threads than cores, and stands for them all. */
enum { MOST_THREADS_IN_ALL = 4096 };

/* A thread is timed from the start of the body to its end: waking and sleeping are slow here, and quick on a core of
 * its own. */
struct member {
    struct member *next;
    struct work_clock clock;
    int64_t counted_until; /* 0 once it has left the body */
};

struct region {
    void *body;
    struct member *members, first;
    int64_t ticks;          /* counted and not yet taken */
    int64_t advanced_ticks; /* charged on account */
    int team_size;
    int width; /* the cores that it runs on */
    bool has_ended;
};

static void (*set_thread_count)(int);
static int (*team_size)(void);
static THREAD_LOCAL struct member self;
static bool program_has_tasks;

static int rank_cores(void)
{
    return GREATER(running_rank->host->cores / running_rank->host->rank_count, 1);
}

static int default_team_size(void)
{
    return LESSER(rank_cores(), GREATER(MOST_THREADS_IN_ALL / rank_count(), 1));
}

static int width_of_team(int size)
{
    return size >= rank_cores() || (size == default_team_size() && !getenv("OMP_NUM_THREADS")) ? rank_cores() : size;
}

/* Returns what it adds to the region. The member's own thread and the one that calls MPI may do this at once. */
static int64_t count_member(struct region *region, struct member *member, bool is_leaving)
{
    for (int64_t since = __atomic_load_n(&member->counted_until, __ATOMIC_ACQUIRE); since;) {
        int64_t now = work_clock_read(member->clock);
        if (__atomic_compare_exchange_n(&member->counted_until, &since, is_leaving ? 0 : now, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
            __atomic_fetch_add(&region->ticks, now - since, __ATOMIC_RELAXED);
            return now - since;
        }
    }
    return 0;
}

double region_take_ticks(struct region *region)
{
    /* How far the others have got is a matter of chance, so until the end the first thread stands for each of them. */
    if (options.compute == COMPUTE_COUNTED && !region->has_ended) {
        int64_t estimate = count_member(region, &region->first, false) * region->team_size;
        region->advanced_ticks += estimate;
        return (double)estimate / region->width;
    }
    for (struct member *member = __atomic_load_n(&region->members, __ATOMIC_ACQUIRE); member; member = member->next)
        count_member(region, member, false);
    int64_t ticks = __atomic_exchange_n(&region->ticks, 0, __ATOMIC_RELAXED) - region->advanced_ticks;
    return (double)GREATER(ticks, 0) / region->width;
}

void region_resume(struct region *region)
{
    if (region->first.counted_until)
        region->first.counted_until = work_clock_read(region->first.clock);
}

/* Each thread of the team calls these two around the body. */
static struct member *join_region(struct region *region)
{
    if (!options.measure_compute)
        return nullptr;
    struct member *member = running_task ? &region->first : &self;
    if (running_task) {
        region->team_size = team_size();
        region->width = width_of_team(region->team_size);
    }
    member->clock = work_clock_of_this_thread();
    member->counted_until = work_clock_read(member->clock);
    member->next = __atomic_load_n(&region->members, __ATOMIC_RELAXED);
    while (
        !__atomic_compare_exchange_n(&region->members, &member->next, member, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return member;
}

/* Tasks may still run in the barrier after the body. */
static void end_body(struct region *region, struct member *member)
{
    if (member && !program_has_tasks)
        count_member(region, member, true);
}

/* Returns false for a region inside another or in a thread of the program's own, which is timed with that one. */
static bool enter_region(struct region *region, void *body)
{
    struct rank *rank = running_rank;
    if (!running_task || rank->region || rank->in_runtime || process_is_forked)
        return false;
    *region = (struct region){body, .width = 1};
    program_suspend(rank);
    rank->region = region;
    rank->region_count++;
    program_resume(rank);
    return true;
}

static void leave_region(void)
{
    struct rank *rank = running_rank;
    rank->region->has_ended = true;
    program_suspend(rank);
    rank->region = nullptr;
    program_resume(rank);
}

/* GNU's calls take the body, its data and up to six more words. */
typedef uintptr_t gnu_start(void (*body)(void *), void *data, uintptr_t, long, long, long, long, uintptr_t);

static gnu_start *static_loop_start;

static void run_gnu_body(void *data)
{
    struct region *region = running_rank->region;
    struct member *member = join_region(region);
    ((void (*)(void *))region->body)(data);
    end_body(region, member);
}

#define GNU_STARTS(X)                                                                                                  \
    X(GOMP_parallel)                                                                                                   \
    X(GOMP_parallel_reductions)                                                                                        \
    X(GOMP_parallel_sections)                                                                                          \
    X(GOMP_parallel_loop_static)                                                                                       \
    X(GOMP_parallel_loop_dynamic)                                                                                      \
    X(GOMP_parallel_loop_guided)                                                                                       \
    X(GOMP_parallel_loop_runtime)                                                                                      \
    X(GOMP_parallel_loop_nonmonotonic_dynamic)                                                                         \
    X(GOMP_parallel_loop_nonmonotonic_guided)                                                                          \
    X(GOMP_parallel_loop_nonmonotonic_runtime)                                                                         \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

static uintptr_t start_gnu_region(gnu_start *start, void (*body)(void *), void *data, const long words[6])
{
    struct region region;
    bool is_entered = enter_region(&region, (void *)body);
    uintptr_t result =
        start(is_entered ? run_gnu_body : body, data, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (is_entered)
        leave_region();
    return result;
}

/* A caller that passed fewer words has its own frame where the last two are read. */
#define DEFINE_GNU_START(name)                                                                                         \
    static gnu_start *real_##name;                                                                                     \
    static uintptr_t name(void (*body)(void *), void *data, long a, long b, long c, long d, long e, long f)            \
    {                                                                                                                  \
        gnu_start *start = schedule_becomes_static(#name, &e) ? static_loop_start : real_##name;                       \
        return start_gnu_region(start, body, data, (const long[]){a, b, c, d, e, f});                                  \
    }
GNU_STARTS(DEFINE_GNU_START)

/* LLVM's call takes any number of words, and passes each thread's two ids and then those words to the body. */
struct llvm_call {
    void *body;
    int count;
    void **words;
    bool is_entered;
};

static void (*llvm_start)(void *place, int count, void *body, ...);
static int (*llvm_invoke)(void *body, int global_id, int team_id, int count, void **words, void **frame);

static void run_llvm_body(const int *global_id, const int *team_id, const struct llvm_call *call)
{
    void *frame;
    struct member *member = call->is_entered ? join_region(running_rank->region) : nullptr;
    llvm_invoke(call->body, *global_id, *team_id, call->count, call->words, &frame);
    if (member)
        end_body(running_rank->region, member);
}

static void start_llvm_region(void *place, int count, void *body, ...)
{
    void *words[count + 1];
    va_list given;
    va_start(given, body);
    for (int i = 0; i < count; i++)
        words[i] = va_arg(given, void *);
    va_end(given);
    struct region region;
    struct llvm_call call = {body, count, words, enter_region(&region, body)};
    llvm_start(place, 1, (void *)run_llvm_body, &call);
    if (call.is_entered)
        leave_region();
}

/* Threads outnumber the real cores, so they must neither spin nor be bound to one. */
static void adopt(void *handle)
{
    static const char *const settings[][2] = {{"OMP_WAIT_POLICY", "passive"},
                                              {"GOMP_SPINCOUNT", "0"},
                                              {"KMP_BLOCKTIME", "0"},

                                              {"KMP_AFFINITY", "disabled"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], true);
    unsetenv("OMP_PROC_BIND");
    unsetenv("OMP_PLACES");
    unsetenv("GOMP_CPU_AFFINITY");
    set_thread_count = (void (*)(int))dlsym(handle, "omp_set_num_threads");
    team_size = (int (*)(void))dlsym(handle, "omp_get_num_threads");
    llvm_invoke = (typeof(llvm_invoke))dlsym(handle, "__kmp_invoke_microtask");
    static_loop_start = (gnu_start *)dlsym(handle, "GOMP_parallel_loop_static");
    schedules_adopt(handle);
}

static void inspect(const struct module *module)
{
    program_has_tasks |= module_imports(module, "GOMP_task") || module_imports(module, "__kmpc_omp_task");
    module_replace_imports(module, schedule_replacements);
}

static void start_rank(void)
{
    if (!getenv("OMP_NUM_THREADS"))
        set_thread_count(default_team_size());
}

#define REPLACE_GNU_START(name) REPLACEMENT(#name, name, real_##name),

const struct companion openmp_companion = {
    "libgomp. libomp. libiomp5.",
    true,
    adopt,
    inspect,
    start_rank,
    (const struct replacement[]){GNU_STARTS(REPLACE_GNU_START)
                                     REPLACEMENT("__kmpc_fork_call", start_llvm_region, llvm_start),
                                 {.name = "omp_get_num_procs", .function = (void *)rank_cores},
                                 {.name = "omp_get_num_procs_", .function = (void *)rank_cores},
                                 {}}};
