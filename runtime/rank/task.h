/* Coroutines. A rank's program is one task; each operation that progresses in the background is another. */
#pragma once

#include "engine/engine.h"
#include "rank/stack.h"

struct task {
    struct event resume; /* firing it runs the task until it next blocks */
    void *stack_pointer;
    struct rank *rank;
    int saved_errno;
    struct stack stack;
    void (*body)(struct task *task);
#ifdef __SANITIZE_THREAD__
    void *fiber;
#endif
};

/* Null in the engine and in the threads that a rank creates. */
extern THREAD_LOCAL struct task *running_task;

/* The task first runs when the caller blocks. Its body ends with task_exit(). */
void task_start(struct task *task, struct rank *rank, void (*body)(struct task *task));
/* From here on the runtime does not touch the task, which its owner may free once the engine runs again. */
[[noreturn]] void task_exit(void);

/* Returns once the running task's `resume` event has been posted or scheduled, and has fired. */
void task_block(void);
void task_sleep(double seconds);

static inline void task_wake(struct task *task)
{
    event_post(&task->resume);
}
