/* Memory that every rank sees at the same address: its contents are exchanged when another rank runs. */
#pragma once

#include "rank/module.h"
#include "rank/rank.h"

extern bool swap_is_used;

/*
 * While rank r does not run, its contents of `live` wait at `parked` + (*shifts)[r]. Returns what the shifts must be
 * multiples of.
 */
size_t swap_add(struct range live, uintptr_t parked, uintptr_t *const *shifts, bool may_remap);
void swap_to(const struct rank *rank);
/* Parks the contents of the rank that ran last. */
void swap_out(void);

char *swap_locate(const struct rank *rank, const void *pointer);

/* Where the byte that `rank` sees at `pointer` is now. Every access to another rank's memory goes through here. */
static inline char *rank_address(const struct rank *rank, const void *pointer)
{
    return UNLIKELY(swap_is_used) ? swap_locate(rank, pointer) : (char *)pointer;
}
