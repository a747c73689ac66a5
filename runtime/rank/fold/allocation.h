/*
 * The program's malloc() and its kin. The rewriter calls them with a tag that names the site; in other code of a
 * private module they replace the imports. All but large or chosen blocks go straight to the C library.
 */
#pragma once

#include "rank/fold/sites.h"
#include "rank/module.h"

extern const struct replacement allocation_replacements[];

/* Folded, as far as smpi/shared-malloc allows. With no blocks, all of it is shared. */
void *allocation_shared(struct site *site, size_t bytes, const struct range *blocks, size_t count);
/* Returns null on failure. The tag may be null. */
void *allocation_aligned(const char *tag, const void *caller, size_t alignment, size_t bytes);
void allocation_free(void *block);
