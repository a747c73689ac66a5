/* What the files of algorithms share. */
#pragma once

#include "mpi/collective/assembly.h"
#include "mpi/collective/collectives.h"

/* Each list has the selectors "default", "mpich" and "ompi" among its names, and ends with a null name. */
struct algorithm {
    const char *name;
    collective_function *run;
};

extern const struct algorithm allgather_algorithms[], allgatherv_algorithms[], allreduce_algorithms[],
    alltoall_algorithms[], alltoallv_algorithms[], barrier_algorithms[], bcast_algorithms[], gather_algorithms[],
    reduce_algorithms[], reduce_scatter_algorithms[], scatter_algorithms[];

extern struct algorithm_choice default_algorithms;

static inline collective_function *chosen_algorithm(const struct schedule *plan, enum collective collective)
{
    return (plan->algorithms ? plan->algorithms : &default_algorithms)->chosen[collective]->run;
}

/* What the `ompi` table has for this many ranks and bytes. */
collective_function *ompi_choice(enum collective collective, int ranks, int64_t bytes, bool is_commutative);

static inline int64_t sent_bytes(const struct operands *operands)
{
    return buffer_bytes(operands->send.first);
}

/* Of `count` receive blocks from `first` on. */
static inline int64_t received_bytes(const struct schedule *plan, const struct operands *operands, int first, int count)
{
    return blocks_bytes(&operands->receive, first, count, plan->size);
}

/* A rank's place in a tree. Children are in the order of their subtrees' ranks. */
enum { MOST_CHILDREN = 64 };
struct tree {
    int parent; /* -1 at the root */
    int child_count, children[MOST_CHILDREN];
};

/* Radix 2 is the binomial tree. */
struct tree tree_knomial(const struct schedule *plan, int root, int radix);
/* Node q has the children 2q + 1 and 2q + 2. */
struct tree tree_heap(const struct schedule *plan, int root);
/* Node q of level l has the children q + 2^l and q + 2^(l+1). */
struct tree tree_binary(const struct schedule *plan, int root);
struct tree tree_chains(const struct schedule *plan, int root, int chain_count);
/* Rooted at the last rank; each node comes after all ranks of its subtree. */
struct tree tree_in_order(const struct schedule *plan);

/* The ranks of one host, and the lowest rank of each host. A rank that is no leader is not in the second team. */
struct levels {
    struct schedule host, leaders;
    bool is_leader, is_uniform;
    const int *host_of; /* by rank: the position of its host among the leaders */
};

/* For both, the plan must be for a whole group. */
bool ranks_share_hosts(const struct schedule *plan);
struct levels levels_of(struct schedule *plan);

/* The largest power of two of ranks; each of the first `extra` stands for a pair. */
struct butterfly {
    int size, extra;
    int rank; /* -1 for the one of a pair that sits out */
    bool keeps_even;
};

/* The one that sits out sends `bytes` to its mate, and at the end receives `bytes` back. */
struct butterfly butterfly_begin(struct schedule *plan, int64_t bytes, bool keeps_even);
void butterfly_end(struct schedule *plan, const struct butterfly *butterfly, int64_t bytes);
int butterfly_peer(const struct butterfly *butterfly, int rank);

/* Partners 1, 2, 4... apart exchange halves of what they hold, until each has one piece of the vector. */
struct halving {
    int64_t piece_bytes, last_piece_bytes;
    int first, count; /* the pieces held */
};

struct halving halving_scatter(struct schedule *plan, const struct butterfly *butterfly, struct buffer vector);
int64_t halving_bytes(const struct butterfly *butterfly, const struct halving *held);
/* Takes in the pieces of the partner of the step being undone. */
void halving_undo(struct halving *held);

/* Recursive doubling for any number of ranks. Each sends its subtree's blocks, or else all the other blocks. */
void doubling_pattern(struct schedule *plan, const struct blocks *blocks, int root, bool sends_own);
/* Each rank passes a block to the next, P - 1 times, starting with block `first` and going down. */
void ring_pattern(struct schedule *plan, const struct blocks *blocks, int first);
/*
 * P - 1 exchanges, with the rank 1, 2, 3... ahead, or with rank XOR 1, 2, 3... if `by_pairs` and P allows. Each sends
 * the peer's block, or else the rank's own.
 */
void direct_pattern(struct schedule *plan, const struct blocks *blocks, bool sends_own, bool by_pairs);
void scatter_binomial_pattern(struct schedule *plan, int64_t block_bytes, int64_t total_bytes, int root);

/* With real data. */
void gather_directly(struct schedule *plan, const struct operands *operands, bool is_root, enum posting_style style);
void scatter_directly(struct schedule *plan, const struct operands *operands, bool is_root, enum posting_style style);
void bcast_with(struct schedule *plan, struct buffer data, int root, collective_function *pattern);
collective_function bcast_binomial, bcast_mpich_flat, reduce_flat, reduce_mpich_flat;
/* Sends each rank its block of the reduced vector, which rank 0 holds. */
void scatter_reduced(struct schedule *plan, const struct operands *operands, struct buffer vector);
