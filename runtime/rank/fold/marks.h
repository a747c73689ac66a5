/*
 * The set of folded bytes, whose values mean nothing: no transfer reads or writes them. Besides the ranks' folded
 * memory it holds the parts of the runtime's own buffers that stand for such bytes.
 */
#pragma once

#include "rank/module.h"

/* Spans all the marks there have been. */
extern struct range marks_bounds;

static inline bool marks_exist(void)
{
    return UNLIKELY(marks_bounds.end != 0);
}

/* Addresses around this one are folded and have no memory at all. A replay's buffers are there. */
#define HOLLOW_MEMORY ((uintptr_t)1 << 63)

static inline bool is_hollow(const void *address)
{
    return UNLIKELY((uintptr_t)address >= HOLLOW_MEMORY / 2);
}

void marks_allow_hollow(void);
void marks_add(const void *start, size_t bytes);
void marks_remove(const void *start, size_t bytes);
/* The length of the run at `start`, up to `limit`, whose bytes are all folded or all not. Takes O(log n) time. */
size_t marks_run(const void *start, size_t limit, bool *is_folded);

/*
 * Copies the bytes that are folded on neither side. If `takes_marks`, the destination is the runtime's own, and
 * becomes folded exactly where the source is.
 */
void marks_copy(char *to, const char *from, size_t bytes, bool takes_marks);
