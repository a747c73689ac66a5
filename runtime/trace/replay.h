/* Replay: each rank makes the MPI calls that its lines stand for, on buffers that have no memory. */
#pragma once

#include "base/list.h"
#include "trace/load.h"

/* Loads the traces of the run, if it has any, and tells each part of the launch how many ranks it has. */
void replay_prepare(void);

/* The rest is for this folder. */

/* A handle that the trace has a name for. */
struct held {
    void *handle;
    uint64_t key;
    struct held *next_alike, *last_alike; /* with the same key, oldest first */
    struct list in_order;                 /* if it is a request that `waitall` completes */
    void *arrays;                         /* which its operation still reads */
    bool is_awaited;
};

struct replayer {
    struct trace *trace;
    int rank, size;
    struct place place;
    VECTOR(double) fields;
    const char *usage; /* of the current action */

    struct map held;
    struct list requests;
    VECTOR(struct held *) awaited;
    void *arrays;              /* of the current action: a chain of blocks, each starting with the next */
    struct datatype *filetype; /* for the next view, or null */
    int default_type;
    double init_date;
    bool has_initialized, has_finalized;
};

[[noreturn]] void replay_refuse(const struct replayer *replayer, size_t field);

/* A field that must be there, and a whole number within the limits. */
static inline int64_t replay_integer(const struct replayer *replayer, size_t field, int64_t lowest, int64_t highest)
{
    double number = field < replayer->fields.count ? replayer->fields.items[field] : 0;
    if (UNLIKELY(field >= replayer->fields.count || number < (double)lowest || number > (double)highest))
        replay_refuse(replayer, field);
    return (int64_t)number;
}

#define LARGEST_FIELD ((int64_t)1 << 47)

/* A different one for each parameter of a call. */
void *replay_buffer(int position);
/* As many as any call reads. */
const void *replay_zeroes(void);
/* For the numbers that type_number() and op_number() give. */
MPI_Datatype replay_type(int64_t number);
MPI_Op replay_op(enum trace_op op);
/* Room for 64-bit entries, until the action or its request ends. */
void *replay_array(struct replayer *replayer, size_t count);

static inline uint64_t key_of_id(int64_t id)
{
    return (uint64_t)1 << 63 | (uint32_t)id;
}

/* Takes the action's arrays. */
struct held *replay_hold(struct replayer *replayer, uint64_t key, void *handle, bool is_awaitable);
/* For the oldest of its key. */
void replay_release(struct replayer *replayer, struct held *held);
/* Waits for those in `awaited`, and releases them unless they are persistent. */
void replay_wait(struct replayer *replayer);
void replay_wait_for_all(struct replayer *replayer);
void replay_init(struct replayer *replayer);

void simgrid_replay(struct replayer *replayer, int action);
void replay_filetype(struct replayer *replayer);
void native_replay(struct replayer *replayer, struct signature *signature);
