/*
 * Folded allocations. Each starts on a page, so other pointers are told apart at once.
 *
 * One that is folded whole takes a slot of its size class, and all ranks take the same slots in the same order. So a
 * million ranks need the mappings, the page tables and the page faults of one. One with private bytes has a range of
 * its own, in which the whole pages of its shared blocks are folded.
 */
#pragma once

#include "rank/module.h"

enum { FOLDED_ALIGNMENT = 4096 };

/* For the running rank. Each returns null if there is no room. `site` tells `local` buffers apart. */
void *folding_allocate(size_t bytes, const void *site);
/* The shared blocks are sorted, apart, and offsets from the start. */
void *folding_allocate_partial(size_t bytes, const struct range *shared, size_t count);

bool folding_lookup(const void *pointer);

static inline bool folding_owns(const void *pointer)
{
    return UNLIKELY((uintptr_t)pointer % FOLDED_ALIGNMENT == 0) && folding_lookup(pointer);
}

/* For a pointer that it owns. Resizing keeps the private bytes that still fit. */
void folding_free(void *pointer);
void *folding_resize(void *pointer, size_t bytes);
void folding_zero(void *pointer, size_t bytes);

struct rank;

/* The folded or the private bytes of the folded allocations that the rank holds. */
int64_t folding_held_bytes(const struct rank *rank, bool are_folded);
