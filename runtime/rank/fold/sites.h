/* Allocation sites: which are folded, and how much memory each holds. */
#pragma once

#include "rank/module.h"

struct site {
    struct site *next;
    const char *name; /* FILE:LINE, or MODULE+0xOFFSET for a call that the rewriter did not tag */
    bool is_chosen;   /* by --share or a pragma */
    bool has_folded;
    size_t bytes, peak_bytes, blocks, peak_blocks;
};

/* Allocations smaller than this, at a site with no pragma, need no attention. */
extern size_t sites_smallest_watched;
extern size_t sites_counted_blocks;

void sites_init(int rank_count);
/* The tag is what the rewriter passes: see SITE_FOLD_MARK. Without one, the site is named after `caller`. */
struct site *site_find(const char *tag, const void *caller);
struct site *site_at(const char *file, int line);

void site_count(struct site *site, const void *block, size_t bytes);
/* Does nothing if the block was not counted. */
void site_discount(const void *block);

/*
 * Under --check, all of the ranks' blocks that are not folded are tracked. This is called before one is freed or moved,
 * and when a local variable that has been in a window goes out of scope.
 */
extern void (*sites_on_free)(const void *block, size_t bytes);

struct tracked_block {
    struct range range;
    const struct site *site; /* null if there is no such block */
    size_t usable_bytes;
};

struct tracked_block sites_block_at(uintptr_t address);
/* A system library may resize a block unseen, as getline() does. Ask before blaming the program. */
bool sites_block_is_unchanged(struct tracked_block block);

/* Lists those that held the most memory, each with the flag that folds it. It allocates nothing. */
void sites_report(int most);
/* As the table "allocations" of the results. */
void sites_write(void);
/* Warns of each --share that no allocation matched. */
void sites_report_unused(void);
