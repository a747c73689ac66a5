/* Source lines for addresses of code. LLVM's symbolizer is started at the first question. Nothing here allocates. */
#pragma once

#include "base/report.h"

/* Without line tables the place is "MODULE+0xOFFSET". The texts last for the whole run. */
struct frame {
    struct place place;
    const char *function; /* null if it is unknown */
};

/* The call that returns to this address, and then those that it was inlined in. Returns how many, at least 1. */
int symbols_expand(const void *return_address, struct frame *frames, int most);
/* The first of them; all zeroes for a null address. */
struct frame symbols_find(const void *return_address);
/* Starts the symbolizer early, so that it loads beside the run. */
void symbols_prepare(void);
/* Files in the present working directory will be named from there. */
void symbols_init(void);

static inline bool is_runtime_code(const void *address)
{
    extern const char __ehdr_start[] __attribute__((visibility("hidden"))),
        __etext[] __attribute__((visibility("hidden")));
    return (uintptr_t)address - (uintptr_t)__ehdr_start < (uintptr_t)__etext - (uintptr_t)__ehdr_start;
}
