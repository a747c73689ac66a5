/* Ordered sets of ranks. They never change, and equal ones are stored once, so a group costs a rank O(1). */
#pragma once

#include "base/map.h"
#include "rank/rank.h"

struct group {
    int size, references;
    int first, stride; /* the ids, if they are evenly spaced */
    int *ids;          /* otherwise */
    uint64_t hash;     /* of the ids */
    struct map positions;
};

/* Each of these returns a new reference. */
struct group *group_range(int first, int stride, int size);
struct group *group_create(const int *ids, int size);
struct group *group_retain(struct group *group);
void group_release(struct group *group);

static inline int group_id(const struct group *group, int position)
{
    return group->ids ? group->ids[position] : group->first + position * group->stride;
}

static inline struct rank *group_rank_at(const struct group *group, int position)
{
    return rank_by_id(group_id(group, position));
}

/* MPI_UNDEFINED if the rank with that id is no member. */
int group_position(struct group *group, int id);
/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int group_compare(struct group *a, struct group *b);
bool group_includes(struct group *whole, struct group *part);

/*
 * Ranks mostly derive the same groups, one after another, and each derivation takes time that grows with the group. So
 * the last few are kept. `other` may be null.
 */
struct derivation {
    int operation;
    struct group *source, *other;
    const int *numbers;
    size_t count;
};

/* Returns a new reference, or null. */
struct group *group_recall(struct derivation derivation);
/* Returns `result`. */
struct group *group_remember(struct derivation derivation, struct group *result);
