/* Functions that MPI 3.0 removed, which SimGrid and MPICH still have. The others are only new names in the table. */
#include "api/api.h"

int api_type_bound(struct call *call, int bound, MPI_Datatype datatype, MPI_Aint *displacement)
{
    struct datatype *type;
    if (!arg_type(call, datatype, &type))
        return call->error;
    int64_t value = (bound == BOUND_EXTENT ? 0 : type->lb) + (bound == BOUND_LOWER ? 0 : type->extent);
    return result_set(call, (struct result){displacement, sizeof *displacement}, value);
}
