#include "rank/thread.h"

#include "rank/loader.h"
#include "rank/real.h"
#include "rank/storage.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 50 };

struct threads {
    pthread_mutex_t turn; /* held by the deputy */
    sem_t to_main, to_deputy;
    bool is_wanted, must_block;
};

struct thread_start {
    void *(*function)(void *);
    void *argument;
    struct rank *rank;
    bool is_pooled;
};

THREAD_LOCAL bool thread_is_deputy;
/* A shared library's thread, such as OpenMP's, works for whichever rank is running. */
static THREAD_LOCAL bool is_pooled;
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

/* Inside the C library or the runtime the thread may hold a lock that other ranks need, unless it is in the kernel. */
static bool may_switch_at(const unsigned char *instruction)
{
    static const unsigned char system_call[] = {0x0f, 0x05};
    const struct module *module = loader_module_at(instruction);
    if (module && module != loader_module_at(&first_thread) && module != loader_module_at((void *)sem_post) &&
        !loader_is_tool_code(instruction))
        return true;
    return module && (memcmp(instruction, system_call, sizeof system_call) == 0 ||
                      memcmp(instruction - sizeof system_call, system_call, sizeof system_call) == 0);
}

static void serve_deputy(int number UNUSED, siginfo_t *info UNUSED, void *context)
{
    struct rank *rank = running_rank;
    if (!running_task || rank->in_runtime || !rank->threads ||
        !may_switch_at((const unsigned char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]) ||
        !__atomic_exchange_n(&rank->threads->is_wanted, false, __ATOMIC_ACQ_REL))
        return;
    int saved_errno = errno;
    for (;; task_block()) {
        sem_post(&rank->threads->to_deputy);
        await(&rank->threads->to_main);
        if (!rank->threads->must_block)
            break;
    }
    sem_post(&rank->threads->to_deputy);
    errno = saved_errno;
}

static void prepare(struct rank *rank)
{
    if (rank->threads)
        return;
    struct threads *threads = NEW(struct threads);
    pthread_mutex_init(&threads->turn, NULL);
    sem_init(&threads->to_main, 0, 0);
    sem_init(&threads->to_deputy, 0, 0);
    rank->threads = threads;
}

static void install_handler(void)
{
    /* The handler switches to other ranks, which may be interrupted in their turn. */
    struct sigaction action = {.sa_sigaction = serve_deputy, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER};
    sigaction(interruption(), &action, NULL);
}

void thread_become_deputy(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static pthread_mutex_t preparing = PTHREAD_MUTEX_INITIALIZER;
    pthread_once(&once, install_handler);
    if (is_pooled)
        running_rank = rank_last_active();
    pthread_mutex_lock(&preparing);
    prepare(running_rank);
    pthread_mutex_unlock(&preparing);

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
    running_task = NULL;
    ask_main(false);
    pthread_mutex_unlock(&running_rank->threads->turn);
}

static void thread_ends(void *rank)
{
    __atomic_fetch_sub(&((struct rank *)rank)->thread_count, 1, __ATOMIC_RELAXED);
}

static void *thread_main(void *argument)
{
    struct thread_start start = *(struct thread_start *)argument;
    free(argument);
    running_rank = start.rank;
    is_pooled = start.is_pooled;
    storage_enter_thread(start.rank);
    void *result;
    pthread_cleanup_push(thread_ends, start.rank);
    result = start.function(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

static bool is_openmp_code(const void *address)
{
    const struct module *module = loader_module_at(address);
    return module && !module->storage && strstr(module_name(module), "omp");
}

EXPORT int pthread_create(pthread_t *restrict newthread, const pthread_attr_t *restrict attr,
                          void *(*start_routine)(void *), void *restrict arg)
{
    if (!running_rank)
        return REAL(pthread_create)(newthread, attr, start_routine, arg);
    if (running_task && !thread_is_deputy)
        first_thread = pthread_self();
    struct thread_start *start = NEW(struct thread_start);
    *start = (struct thread_start){start_routine, arg, running_rank, is_openmp_code((void *)start_routine)};
    running_rank->has_used_threads = true;
    __atomic_fetch_add(&running_rank->thread_count, 1, __ATOMIC_RELAXED);
    int error = REAL(pthread_create)(newthread, attr, thread_main, start);
    if (error) {
        thread_ends(running_rank);
        free(start);
    }
    return error;
}
