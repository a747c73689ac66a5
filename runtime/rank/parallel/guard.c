#include "rank/parallel/guard.h"

#include "base/map.h"
#include "base/text.h"
#include "rank/compute.h"
#include "rank/cxx_state.h"
#include "rank/loader.h"
#include "rank/parallel/guard_stubs.h"
#include "rank/parallel/safety.h"
#include "rank/parallel/workers.h"
#include "rank/storage.h"

#include <string.h>

enum { USUAL_ARGUMENT_BYTES = 96, ADDRESS_BITS = 48 };

struct guarded {
    void *function;
    size_t argument_bytes; /* that may be on the stack; a multiple of 16 */
};

extern const char guard_stubs[GUARD_COUNT][GUARD_STUB_BYTES];

bool guards_are_on;

static struct guarded guarded[GUARD_COUNT];
static struct map stubs; /* by function, so that pointers to one stay equal */
static bool is_full;

[[gnu::used]] void guard_end_unusually(void)
{
    struct rank *rank = running_rank;
    if (running_task && --rank->guard_depth == 0 && !rank->in_runtime)
        burst_offer(rank);
}

/* Counted, it ends the burst even if that is not away, so that the call is made at the same date either way. */
void guard_begin_unusually(void)
{
    struct rank *rank = running_rank;
    if (!running_task || rank->guard_depth++ > 0 || rank->in_runtime)
        return;
    if (options.compute == COMPUTE_COUNTED || !baton_reclaim()) {
        program_suspend(rank);
        program_resume(rank);
    }
}

struct guarded guard_enter(int number, const char *arguments);

[[gnu::used]] struct guarded guard_enter(int number, const char *arguments)
{
    guard_begin_unusually();
    struct guarded call = guarded[number];
    size_t room = running_task ? (size_t)(running_task->stack.bottom + stack_bytes - arguments) : SIZE_MAX;
    call.argument_bytes = LESSER(call.argument_bytes, round_down(room, 16));
    return call;
}

/* Null if the function needs none. */
static void *stub_for(void *function, size_t argument_bytes)
{
    const struct module *provider = loader_module_at(function);
    if (!provider || !module_has_code_at(provider, (uintptr_t)function) || !safety_guards_module(provider))
        return nullptr;
    void *stub = map_get(&stubs, (uintptr_t)function);
    is_full |= !stub && stubs.count == GUARD_COUNT;
    if (!stub && !is_full) {
        guarded[stubs.count] = (struct guarded){function, argument_bytes};
        stub = (void *)guard_stubs[stubs.count];
        map_put(&stubs, (uintptr_t)function, stub);
    }
    return stub;
}

/* A stream's own lock belongs to a thread, which the rank may leave. So the baton is the lock of every stream. */
static int lock_stream(FILE *stream UNUSED)
{
    guard_begin_unusually();
    return 0;
}

static void unlock_stream(FILE *stream UNUSED)
{
    guard_end_unusually();
}

static void *guard_import(const struct module *module, const char *name, void *function, void *context UNUSED)
{
    if (safety_frees_function(name))
        return nullptr;
    if (text_is_among(name, "flockfile ftrylockfile"))
        return (void *)lock_stream;
    if (text_equal(name, "funlockfile"))
        return (void *)unlock_stream;
    if (range_holds(module->whole, (uintptr_t)function)) /* it is not bound yet */
        function = dlsym(RTLD_DEFAULT, name);
    bool takes_any_number = strstr(name, "printf") || strstr(name, "scanf") ||
                            text_starts_with_any(name, "err warn exec syslog __syslog _gfortran_");
    return stub_for(function, takes_any_number ? GUARD_ARGUMENT_BYTES : USUAL_ARGUMENT_BYTES);
}

/* For what dlsym() has found: the rank's own copy of a variable, or a function behind its guard. */
EXPORT void *__rankfold_own_copy(void *address);
EXPORT void *__rankfold_own_copy(void *address)
{
    guard_begin();
    void *stub = guards_are_on ? stub_for(address, GUARD_ARGUMENT_BYTES) : nullptr;
    guard_end();
    return stub ? stub : (uintptr_t)address >> ADDRESS_BITS ? address : storage_own_copy(address);
}

const char *guards_install(void)
{
    guards_are_on = true;
    for (size_t i = 0; loader_module(i); i++) {
        const struct module *module = loader_module(i);
        if (!module->storage || module->companion)
            continue;
        module_each_import(module, guard_import, nullptr);
        if (cxx_is_used)
            cxx_separate_streams(module);
    }
    dlerror();
    return is_full ? "it calls too many different functions of the system's libraries" : nullptr;
}
