/* Allocation that ends the run with a message when memory runs out, and growing arrays. */
#pragma once

#include "base/base.h"

#include <stdlib.h>

#define ALLOCATOR __attribute__((returns_nonnull, warn_unused_result))

ALLOCATOR void *memory_allocate(size_t bytes);
ALLOCATOR void *memory_zeroed(size_t count, size_t size);
ALLOCATOR void *memory_resize(void *block, size_t count, size_t size);
ALLOCATOR void *memory_duplicate(const void *block, size_t bytes);
/* Zeroed address space that costs memory only where it is touched. `purpose` is for the error message. */
ALLOCATOR char *memory_reserve(size_t bytes, size_t alignment, const char *purpose);

/* The same, aligned to a page, or null. */
char *memory_try_reserve(size_t bytes);

/* Ends the run with the message, and then with what `memory_advise` has to say, if it is set. */
[[noreturn]] void memory_fail(const char *format, ...) PRINTF_LIKE(1);
extern void (*memory_advise)(void);

size_t memory_page_size(void);
/* Tells LeakSanitizer, if it is there, that what reserved memory points at is no leak. */
void memory_show_to_leak_checker(const void *start, size_t bytes);

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(count, sizeof(type)))

/* An array that grows; all zeroes is an empty one. */
#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        typeof(type) *items;                                                                                           \
        size_t count, capacity;                                                                                        \
    }

#define VECTOR_PUSH(vector, ...)                                                                                       \
    do {                                                                                                               \
        if (UNLIKELY((vector)->count == (vector)->capacity)) {                                                         \
            (vector)->capacity = (vector)->capacity ? 2 * (vector)->capacity : 2;                                      \
            (vector)->items =                                                                                          \
                (typeof((vector)->items))memory_resize((vector)->items, (vector)->capacity, sizeof *(vector)->items);  \
        }                                                                                                              \
        (vector)->items[(vector)->count] = (__VA_ARGS__);                                                              \
        (vector)->count++;                                                                                             \
    } while (0)

/* `item` points at each element in turn. The vector must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable
#define VECTOR_EACH(item, vector)                                                                                      \
    for (typeof((vector)->items + 0) item = (vector)->items; (item) && (item) < (vector)->items + (vector)->count;     \
         (item)++)
// NOLINTEND(bugprone-macro-parentheses)
