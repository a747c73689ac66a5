/* What the two files of collective calls share. */
#pragma once

#include "api/api.h"
#include "mpi/collective/collectives.h"

/* In an intracommunicator the root is a leaf too. In the root's group of an intercommunicator the others are neither.
 */
struct rooted {
    struct comm *comm;
    bool is_root, is_leaf;
};

bool arg_rooted(struct call *call, MPI_Comm handle, int root, struct rooted *rooted);
/* By the call's form: runs it to the end, starts it, or keeps it for MPI_Start(). */
int collective_submit(struct call *call, struct comm *comm, collective_function *function, struct operands *operands);
