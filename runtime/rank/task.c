#include "rank/task.h"

#include "rank/crash.h"
#include "rank/huge_pages.h"
#include "rank/output.h"
#include "rank/parallel/workers.h"
#include "rank/progress.h"
#include "rank/thread.h"

#include <errno.h>

/* AddressSanitizer must be told of each change of stack. These are null without it. */
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                                              size_t size);
[[gnu::weak, gnu::visibility("default")]] void
__sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom, size_t *old_size);
[[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(const volatile void *address, size_t size);

/* ThreadSanitizer too, if the runtime itself is built with it. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
static THREAD_LOCAL void *engine_fiber;
#define FOR_THREAD_SANITIZER(...) __VA_ARGS__
#else
#define FOR_THREAD_SANITIZER(...)
#endif

void context_switch(void **saved, void *target);

struct saved_context {
    uint32_t sse_modes, x87_modes;
    uint64_t registers[6];
    void (*return_address)(void);
    void *end_of_backtrace;
};

enum { INITIAL_SSE_MODES = 0x1f80, INITIAL_X87_MODES = 0x37f, PREFETCHED_BYTES = 768 };
/* With more, the frames of a collective would reach a second page of the stack, which costs a fault and 4 KiB a rank.
 */
enum { STACK_COLOURS = 8 };

THREAD_LOCAL struct task *running_task;

/* Each thread runs the engine on its own stack. */
static THREAD_LOCAL void *engine_stack_pointer;
static THREAD_LOCAL const void *engine_stack_bottom;
static THREAD_LOCAL size_t engine_stack_bytes;

static void leave(void **fake_stack, const void *next_bottom, size_t next_bytes)
{
    if (UNLIKELY(__sanitizer_start_switch_fiber))
        __sanitizer_start_switch_fiber(fake_stack, next_bottom, next_bytes);
}

static void arrive(void *fake_stack, const void **left_bottom, size_t *left_bytes)
{
    if (UNLIKELY(__sanitizer_finish_switch_fiber))
        __sanitizer_finish_switch_fiber(fake_stack, left_bottom, left_bytes);
}

/* Out of line, since it may be in another thread than the code before it. */
static COLD void note_engine_stack(void *fake_stack)
{
    arrive(fake_stack, &engine_stack_bottom, &engine_stack_bytes);
}

static void arrive_from_engine(void *fake_stack)
{
    if (UNLIKELY(__sanitizer_finish_switch_fiber))
        note_engine_stack(fake_stack);
}

/* See include/errno.h. */
[[gnu::noinline]] int *__rankfold_errno(void)
{
    __asm__ volatile(""); /* so that no compiler finds it constant */
    return __errno_location();
}

static void task_entry(void)
{
    arrive_from_engine(nullptr);
    running_task->body(running_task);
}

/* The stack is taken only now, so a task that ends before the next one starts hands its stack on. */
static COLD void prepare_stack(struct task *task)
{
    static unsigned colour;
    task->stack = stack_take();
    /* Tops at different offsets in their pages do not compete for the same cache sets. */
    char *top = task->stack.bottom + stack_bytes - (size_t)(colour++ % STACK_COLOURS) * CACHE_LINE;
    struct saved_context *context = (struct saved_context *)top - 1;
    *context = (struct saved_context){INITIAL_SSE_MODES, INITIAL_X87_MODES, .return_address = task_entry};
    task->stack_pointer = context;
    FOR_THREAD_SANITIZER(task->fiber = __tsan_create_fiber(0));
}

static COLD void release_stack(struct stack stack, char *stack_pointer)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(stack_pointer, stack.bottom + stack_bytes - stack_pointer);
    stack_give_back(stack);
}

static struct task exited; /* the remains of a task that has just ended */

/* The frames that a task returns through, from the switch up to its MPI call. */
static void prefetch_stack(const struct task *task)
{
    for (int64_t offset = 0; offset < PREFETCHED_BYTES; offset += CACHE_LINE)
        __builtin_prefetch(address_add(task->stack_pointer, offset));
}

static void task_resume(struct event *event)
{
    struct task *task = CONTAINER_OF(event, struct task, resume);
    if (UNLIKELY(!task->stack_pointer))
        prepare_stack(task);
    if (event->next && event->next->fire == task_resume)
        prefetch_stack(CONTAINER_OF(event->next, struct task, resume));
    rank_activate(task->rank);
    running_task = task;
    errno = task->saved_errno;

    void *fake_stack = nullptr;
    leave(&fake_stack, task->stack.bottom, stack_bytes);
    void *target = task->stack_pointer;
    FOR_THREAD_SANITIZER(engine_fiber = __tsan_get_current_fiber(), __tsan_switch_to_fiber(task->fiber, 0));
    context_switch(&engine_stack_pointer, target);
    arrive(fake_stack, nullptr, nullptr);

    if (UNLIKELY(thread_is_parking))
        workers_after_switch();
    if (UNLIKELY(running_task == &exited)) {
        FOR_THREAD_SANITIZER(__tsan_destroy_fiber(exited.fiber));
        release_stack(exited.stack, exited.stack_pointer);
    }
    running_task = nullptr;
    running_rank = nullptr;
    huge_pages_follow_heap();
    if (UNLIKELY(progress_is_due))
        progress_show();
}

void task_start(struct task *task, struct rank *rank, void (*body)(struct task *task))
{
    *task = (struct task){.resume.fire = task_resume, .rank = rank, .body = body};
    task_wake(task);
}

[[gnu::always_inline]] static inline void switch_to_engine(void **saved)
{
    void *target = engine_stack_pointer;
    FOR_THREAD_SANITIZER(__tsan_switch_to_fiber(engine_fiber, 0));
    context_switch(saved, target);
}

static void before_switch(struct task *task)
{
    task->saved_errno = errno;
    if (LIKELY(!thread_is_parking))
        output_collect();
    if (UNLIKELY(!task->stack.is_guarded) && stack_has_overflowed(task->stack, __builtin_frame_address(0)))
        crash_with_overflow(task->rank);
}

void task_block(void)
{
    if (UNLIKELY(thread_is_deputy)) {
        thread_block_main_task();
        return;
    }
    struct task *task = running_task;
    before_switch(task);
    void *fake_stack = nullptr;
    leave(&fake_stack, engine_stack_bottom, engine_stack_bytes);
    switch_to_engine(&task->stack_pointer);
    arrive_from_engine(fake_stack);
}

void task_exit(void)
{
    before_switch(running_task);
    exited = *running_task;
    running_task = &exited;
    leave(nullptr, engine_stack_bottom, engine_stack_bytes);
    switch_to_engine(&exited.stack_pointer);
    unreachable();
}

void task_sleep(double seconds)
{
    if (seconds <= 0)
        return;
    double date = engine_now + GREATER(seconds, options.timing_precision);
    if (UNLIKELY(progress_is_due) || !engine_skip_to(date)) {
        event_schedule(&running_task->resume, date);
        task_block();
    }
}
