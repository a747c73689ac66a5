#include "base/memory.h"

#include "base/report.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void (*memory_advise)(void);

void memory_fail(const char *format, ...)
{
    char cause[512];
    FORMAT_ARGUMENTS(cause, format);
    if (report_prepare)
        report_prepare(true);
    report("error: %s", cause);
    if (memory_advise)
        memory_advise();
    process_stop(STATUS_FAILURE);
}

static void *checked(void *block, size_t count, size_t size)
{
    if (!block)
        memory_fail("out of memory while allocating %.0f bytes", (double)count * (double)size);
    return block;
}

void *memory_allocate(size_t bytes)
{
    return checked(malloc(GREATER(bytes, 1)), 1, bytes);
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(GREATER(count, 1), GREATER(size, 1)), count, size);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, GREATER(count, 1), size), count, size);
}

void *memory_duplicate(const void *block, size_t bytes)
{
    void *copy = memory_allocate(bytes);
    return bytes ? memcpy(copy, block, bytes) : copy;
}

char *memory_try_reserve(size_t bytes)
{
    void *start =
        mmap(nullptr, GREATER(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? nullptr : start;
}

char *memory_reserve(size_t bytes, size_t alignment, const char *purpose)
{
    char *start = memory_try_reserve(bytes + (alignment > memory_page_size() ? alignment : 0));
    if (!start)
        memory_fail("cannot reserve %zu MiB of address space for %s: %s", bytes >> 20, purpose, strerror(errno));
    return (char *)round_up((uintptr_t)start, alignment);
}

size_t memory_page_size(void)
{
    return (size_t)getpagesize();
}

[[gnu::weak, gnu::visibility("default")]] void __lsan_register_root_region(const void *start, size_t bytes);

void memory_show_to_leak_checker(const void *start, size_t bytes)
{
    if (__lsan_register_root_region)
        __lsan_register_root_region(start, bytes);
}
