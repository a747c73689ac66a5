#include "base/prefault.h"

#include <sched.h>
#include <semaphore.h>

#include <sys/mman.h>

enum { QUEUE_LENGTH = 64 };

static struct request {
    const void *start;
    size_t bytes, stride, count;
} queue[QUEUE_LENGTH];

static sem_t filled, vacant; /* the second stays at 0 if there is no thread */

void *prefault_serve(void *argument UNUSED)
{
    for (unsigned next = 0; sem_wait(&filled) == 0; next++) {
        struct request request = queue[next % QUEUE_LENGTH];
        sem_post(&vacant);
        for (size_t i = 0; i < request.count; i++)
            madvise(address_add(request.start, (int64_t)(i * request.stride)), request.bytes, MADV_POPULATE_WRITE);
    }
    return nullptr;
}

bool prefault_start(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1 && sem_init(&filled, 0, 0) == 0 &&
           sem_init(&vacant, 0, QUEUE_LENGTH) == 0;
}

void prefault(const void *start, size_t bytes, size_t stride, size_t count)
{
    static unsigned next;
    if (sem_trywait(&vacant) != 0)
        return;
    queue[next++ % QUEUE_LENGTH] = (struct request){start, bytes, stride, count};
    sem_post(&filled);
}
