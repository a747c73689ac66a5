/* A set of address ranges, which may overlap. Each operation takes O(log n) time, besides the ranges that it visits. */
#pragma once

#include "base/base.h"

/* Part of its owner, who sets [start, end). A set is a pointer to its root, and null when it is empty. */
struct interval {
    uintptr_t start, end;
    uintptr_t last_end; /* in its subtree */
    struct interval *children[2];
};

void intervals_add(struct interval **set, struct interval *interval);
void intervals_remove(struct interval **set, struct interval *interval);
/* The lowest that overlaps [start, end) and that `accept` takes, or null. A null function takes any. */
struct interval *intervals_find(struct interval *set, uintptr_t start, uintptr_t end,
                                bool (*accept)(struct interval *interval, void *context), void *context);
