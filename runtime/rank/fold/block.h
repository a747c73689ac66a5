/* The block: one file in memory, which every folded range of every rank maps over and over. */
#pragma once

#include "rank/module.h"

/* A range of n bytes then touches at most n / 256 of the block, about what its page tables take. */
enum { MOST_MAPPINGS_FOR_A_RANGE = 256 };

/* How many more mappings folding may take, of the few that Linux allows a process. */
int64_t block_mappings_left(void);
void block_return_mappings(int64_t count);

/* Maps the block over the whole pages of the range. Returns the mappings that took: at most `most`, and one for the
 * cut. */
int64_t block_fold(struct range range, int64_t most);
/* Like memset(), but in no more time than the block takes. */
void block_clear(void *folded, size_t bytes);
