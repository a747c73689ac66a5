#include "rank/thread.h"

#include "base/list.h"
#include "rank/loader.h"
#include "rank/real.h"
#include "rank/storage.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 50, PATIENT_ATTEMPTS = 20 };

struct threads {
    pthread_mutex_t turn; /* held by the deputy */
    sem_t to_main, to_deputy;
    bool is_wanted, must_block;
    pthread_mutex_t lock; /* of the list */
    struct list all;
};

struct thread {
    struct list in_rank;
    pthread_t handle;
    void *(*function)(void *);
    void *argument;
    struct rank *rank;
    bool is_openmp, must_pause, is_paused;
    int sightings_in_kernel;
    uint64_t asleep_after; /* for one of OpenMP's: the count of regions when it was last seen asleep in the pool */
    sem_t resumed;
};

THREAD_LOCAL bool thread_is_deputy;
static THREAD_LOCAL struct thread *self; /* null in the first thread */
static pthread_t first_thread;

static int interruption(void)
{
    return SIGRTMAX - 3;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

/* Inside the C library or the runtime a thread may hold a lock that other ranks need. */
static bool is_in_program(const ucontext_t *context)
{
    const struct module *module = loader_module_at((void *)context->uc_mcontext.gregs[REG_RIP]);
    return module && module != loader_module_at(&first_thread) && module != loader_module_at((void *)sem_post) &&
           !module->is_tool;
}

static bool is_in_kernel(const ucontext_t *context)
{
    static const unsigned char system_call[] = {0x0f, 0x05};
    const unsigned char *instruction = (const unsigned char *)context->uc_mcontext.gregs[REG_RIP];
    return loader_module_at(instruction) &&
           (memcmp(instruction, system_call, sizeof system_call) == 0 ||
            memcmp(instruction - sizeof system_call, system_call, sizeof system_call) == 0);
}

static void serve_deputy(const ucontext_t *context)
{
    struct rank *rank = running_rank;
    if (!running_task || rank->in_runtime || !rank->threads || !(is_in_program(context) || is_in_kernel(context)) ||
        !__atomic_exchange_n(&rank->threads->is_wanted, false, __ATOMIC_ACQ_REL))
        return;
    for (;; task_block()) {
        sem_post(&rank->threads->to_deputy);
        await(&rank->threads->to_main);
        if (!rank->threads->must_block)
            break;
    }
    sem_post(&rank->threads->to_deputy);
}

/* Sleeps end with EINTR, and conditions and semaphores use this operation. None holds a lock of the library's. */
static bool is_plainly_idle(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RAX] == -EINTR ||
           (registers[REG_RAX] == SYS_futex && (registers[REG_RSI] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET);
}

static bool is_between_regions(const struct thread *thread)
{
    return thread->is_openmp && !thread->rank->region && !thread->rank->thread_count;
}

/* A system call with a lock held, such as printf()'s, is short. One that lasts waits for the program. */
static void pause_if_asked(const ucontext_t *context)
{
    if (!__atomic_load_n(&self->must_pause, __ATOMIC_ACQUIRE) || self->is_paused)
        return;
    bool is_waiting = is_in_kernel(context);
    if (is_between_regions(self) && is_waiting && (is_in_program(context) || is_plainly_idle(context))) {
        __atomic_store_n(&self->asleep_after, self->rank->region_count, __ATOMIC_RELEASE);
        return;
    }
    self->sightings_in_kernel = is_waiting ? self->sightings_in_kernel + 1 : 0;
    if (!is_in_program(context) && !(is_waiting && is_plainly_idle(context)) &&
        self->sightings_in_kernel < PATIENT_ATTEMPTS)
        return;
    self->sightings_in_kernel = 0;
    __atomic_store_n(&self->is_paused, true, __ATOMIC_RELEASE);
    await(&self->resumed);
}

static void on_interruption(int number UNUSED, siginfo_t *info UNUSED, void *context)
{
    int saved_errno = errno;
    if (self)
        pause_if_asked(context);
    else if (pthread_equal(pthread_self(), first_thread))
        serve_deputy(context);
    errno = saved_errno;
}

/* Returns how many have yet to pause. One that sleeps until the next region need not. */
static int ask_to_pause(struct rank *rank)
{
    int running = 0;
    pthread_mutex_lock(&rank->threads->lock);
    LIST_EACH (node, &rank->threads->all) {
        struct thread *thread = CONTAINER_OF(node, struct thread, in_rank);
        if (__atomic_load_n(&thread->is_paused, __ATOMIC_ACQUIRE) ||
            (is_between_regions(thread) &&
             __atomic_load_n(&thread->asleep_after, __ATOMIC_ACQUIRE) == rank->region_count))
            continue;
        __atomic_store_n(&thread->must_pause, true, __ATOMIC_RELEASE);
        pthread_kill(thread->handle, interruption());
        running++;
    }
    pthread_mutex_unlock(&rank->threads->lock);
    return running;
}

void threads_pause(struct rank *rank)
{
    while (storage_swaps_modules() && ask_to_pause(rank) > 0)
        REAL(usleep)(RETRY_MICROSECONDS);
}

void threads_resume(struct rank *rank)
{
    pthread_mutex_lock(&rank->threads->lock);
    LIST_EACH (node, &rank->threads->all) {
        struct thread *thread = CONTAINER_OF(node, struct thread, in_rank);
        thread->must_pause = false;
        if (__atomic_exchange_n(&thread->is_paused, false, __ATOMIC_ACQ_REL))
            sem_post(&thread->resumed);
    }
    pthread_mutex_unlock(&rank->threads->lock);
}

void thread_become_deputy(void)
{
    struct threads *threads = running_rank->threads;
    pthread_mutex_lock(&threads->turn);
    __atomic_store_n(&threads->is_wanted, true, __ATOMIC_RELEASE);
    for (int attempt = 0; __atomic_load_n(&threads->is_wanted, __ATOMIC_ACQUIRE); attempt++) {
        pthread_kill(first_thread, interruption());
        REAL(usleep)(RETRY_MICROSECONDS << LESSER(attempt / 16, 8));
    }
    await(&threads->to_deputy);
    running_task = &running_rank->main;
    thread_is_deputy = true;
}

static void ask_main(bool must_block)
{
    running_rank->threads->must_block = must_block;
    sem_post(&running_rank->threads->to_main);
    await(&running_rank->threads->to_deputy);
}

void thread_block_main_task(void)
{
    ask_main(true);
}

void thread_resign(void)
{
    thread_is_deputy = false;
    running_task = nullptr;
    ask_main(false);
    pthread_mutex_unlock(&running_rank->threads->turn);
}

static void thread_ends(void *argument)
{
    struct thread *thread = argument;
    self = nullptr;
    pthread_mutex_lock(&thread->rank->threads->lock);
    list_remove(&thread->in_rank);
    thread->rank->thread_count -= !thread->is_openmp;
    pthread_mutex_unlock(&thread->rank->threads->lock);
    free(thread);
}

static void *thread_main(void *argument)
{
    struct thread *thread = argument;
    running_rank = thread->rank;
    storage_enter_thread(thread->rank);
    self = thread;
    sigset_t interruptions; /* its creator may have blocked every signal */
    sigemptyset(&interruptions);
    sigaddset(&interruptions, interruption());
    pthread_sigmask(SIG_UNBLOCK, &interruptions, nullptr);
    void *result;
    pthread_cleanup_push(thread_ends, thread);
    result = thread->function(thread->argument);
    pthread_cleanup_pop(true);
    return result;
}

/* A rank's first thread is made by its main task. */
static void prepare(struct rank *rank)
{
    struct threads *threads = rank->threads = NEW(struct threads);
    pthread_mutex_init(&threads->turn, nullptr);
    pthread_mutex_init(&threads->lock, nullptr);
    sem_init(&threads->to_main, 0, 0);
    sem_init(&threads->to_deputy, 0, 0);
    list_init(&threads->all);
    first_thread = pthread_self();
    /* The handler switches to other ranks, which may be interrupted in their turn. */
    struct sigaction action = {.sa_sigaction = on_interruption, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER};
    sigaction(interruption(), &action, nullptr);
}

EXPORT int pthread_create(pthread_t *restrict newthread, const pthread_attr_t *restrict attr,
                          void *(*start_routine)(void *), void *restrict arg)
{
    struct rank *rank = running_rank;
    if (!rank)
        return REAL(pthread_create)(newthread, attr, start_routine, arg);
    if (!rank->threads)
        prepare(rank);
    struct thread *thread = NEW(struct thread);
    *thread = (struct thread){.function = start_routine,
                              .argument = arg,
                              .rank = rank,
                              .asleep_after = UINT64_MAX,
                              .is_openmp = loader_is_openmp_code((void *)start_routine)};
    sem_init(&thread->resumed, 0, 0);
    pthread_mutex_lock(&rank->threads->lock);
    int error = REAL(pthread_create)(newthread, attr, thread_main, thread);
    if (error) {
        free(thread);
    } else {
        thread->handle = *newthread;
        list_append(&rank->threads->all, &thread->in_rank);
        rank->thread_count += !thread->is_openmp;
        rank->has_used_threads |= !thread->is_openmp;
    }
    pthread_mutex_unlock(&rank->threads->lock);
    return error;
}

void thread_start_own(void *(*function)(void *))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    /* It is never detached: AddressSanitizer would object to a thread that it had not seen created. */
    REAL(pthread_create)(&thread, nullptr, function, nullptr);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}
