/* The C library's own versions of the functions that the runtime replaces. */
#pragma once

#include "base/base.h"

#include <dlfcn.h>
#include <time.h>

#define REAL(function)                                                                                                 \
    (__extension__({                                                                                                   \
        static typeof(function) *found;                                                                                \
        if (UNLIKELY(!found))                                                                                          \
            found = (typeof(function) *)dlsym(RTLD_NEXT, #function);                                                   \
        found;                                                                                                         \
    }))

/* For a function that ThreadSanitizer calls before it can follow any code. */
#define CALLED_EARLY __attribute__((no_sanitize("thread")))

/* Null without AddressSanitizer. */
[[gnu::weak, gnu::visibility("default")]] void __asan_init(void);

enum { NANOSECONDS = 1000000000 };

/* Allocators read the clock, so this must work without dlsym(), which allocates. It is faster once the run starts. */
extern int (*real_clock_gettime)(clockid_t clock, struct timespec *time);

static inline int64_t real_nanoseconds(clockid_t clock)
{
    struct timespec time;
    real_clock_gettime(clock, &time);
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}
