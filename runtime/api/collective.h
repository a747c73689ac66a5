/* What the files of collective calls share. */
#pragma once

#include "api/api.h"
#include "mpi/collective/collectives.h"

/* In an intracommunicator the root is a leaf too. In the root's group of an intercommunicator the others are neither.
 */
struct rooted {
    struct comm *comm;
    bool is_root, is_leaf;
};

enum { SIDE_SEND, SIDE_RECEIVE, SIDE_COUNT };

/* Which sizes the members must agree on: all that they give, those that they send, those of each pair, or none. */
enum sizes { SIZES_EQUAL, SIZES_EQUAL_SENT, SIZES_PAIRED, SIZES_FREE };

/* How a call uses its operands. A side with no datatype is not used. */
struct usage {
    int blocks[SIDE_COUNT];
    enum sizes sizes;
    bool is_rooted, receives_into_send_side;
    bool is_in_place[SIDE_COUNT]; /* it only names memory of the other side */
};

bool arg_rooted(struct call *call, MPI_Comm handle, int root, struct rooted *rooted);
/* By the call's form: runs it to the end, starts it, or keeps it for MPI_Start(). */
int collective_submit(struct call *call, struct comm *comm, collective_function *function, struct operands *operands,
                      struct usage usage);

void collective_attend(const struct call *call, struct comm *comm, const struct operands *operands,
                       const struct usage *usage);
void collective_check_buffers(const struct call *call, const struct operands *operands, const struct usage *usage,
                              struct use **loans);
