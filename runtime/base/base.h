/* Small macros that every layer uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COLD __attribute__((cold, noinline))
#define UNUSED [[maybe_unused]]
/* The runtime is loaded at start-up, so its thread-local variables need no call to be found. */
#define THREAD_LOCAL thread_local __attribute__((tls_model("initial-exec")))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer) - offsetof(type, member)))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

enum { CACHE_LINE = 64 };

/* `unit` is a power of two. */
static inline uintptr_t round_down(uintptr_t value, uintptr_t unit)
{
    return value & ~(unit - 1);
}

static inline uintptr_t round_up(uintptr_t value, uintptr_t unit)
{
    return round_down(value + unit - 1, unit);
}

/* Defined for a null base too, which MPI_BOTTOM is. */
static inline char *address_add(const void *base, int64_t offset)
{
    return (char *)((uintptr_t)base + (uintptr_t)offset);
}

/* The high bits of the result depend on every bit of the key. */
static inline uint64_t hash_mix(uint64_t key)
{
    key *= 0x9e3779b97f4a7c15U;
    return (key ^ (key >> 32)) * 0xd6e8feb86659fd93U;
}
