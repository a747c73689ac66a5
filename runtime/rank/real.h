/* The C library's own versions of the functions that the runtime replaces. */
#pragma once

#include "base/base.h"

#include <dlfcn.h>
#include <time.h>

#define REAL(function)                                                                                                 \
    (__extension__({                                                                                                   \
        static __typeof__(function) *found;                                                                            \
        if (UNLIKELY(!found))                                                                                          \
            found = (__typeof__(function) *)dlsym(RTLD_NEXT, #function);                                               \
        found;                                                                                                         \
    }))

enum { NANOSECONDS = 1000000000 };

static inline int64_t real_nanoseconds(clockid_t clock)
{
    struct timespec time;
    REAL(clock_gettime)(clock, &time);
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}
