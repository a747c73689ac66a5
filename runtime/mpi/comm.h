/* Communicators. Each rank has a small `struct comm`; what grows with the size is in the context that they share. */
#pragma once

#include "mpi/group.h"
#include "mpi/message.h"

enum plane { PLANE_POINT_TO_POINT, PLANE_COLLECTIVE, PLANE_COUNT };

/* Members are numbered through the first group and then, in an intercommunicator, the second. */
struct context {
    struct mailbox *mailboxes[PLANE_COUNT]; /* by member */
    struct group *groups[2];
    int size, references;
    uint64_t key; /* no other context has it */
    struct locality *localities[2];
    struct topology *topology; /* a Cartesian or graph one, which is the same for all members */
    struct roll *rolls;        /* the oldest; see roll_call.h */
    uint32_t *attended;        /* by member: the number of its latest roll */
    struct origin origin;      /* with no call for a world */
    struct list in_all;
};

extern struct list all_contexts;

/* A group as a run of a context's members. */
struct side {
    struct group *group;
    int first, size;
};

/* A collective that has begun keeps its choice, so a change makes a new one. */
struct algorithm_choice {
    struct algorithm_choice *earlier;
    const struct algorithm *chosen[COLLECTIVE_COUNT];
};

struct comm {
    struct context *context;
    int rank;
    struct side local, remote; /* the same unless it is an intercommunicator */
    uint32_t collective_count;
    struct roll *roll;      /* the latest that it has attended */
    uint64_t attended_call; /* in which of its rank's calls that was */
    bool is_freed;          /* by the program: operations in progress keep it alive */
    struct object object;
    struct topology *distributed_graph;
    struct object *session; /* that it derives from, or null */
    struct counters *counters;
    struct algorithm_choice *algorithms; /* null for those of the options */
};

/* The second group may be null. Each member must then call comm_create() once. */
struct context *context_create(struct group *first, struct group *second);
/* For ranks that all know the groups, and a key that they all use for this purpose only. */
struct context *context_meet(uint64_t key, struct group *first, struct group *second);

static inline struct rank *context_member(const struct context *context, int member)
{
    int first_size = context->groups[0]->size;
    return member < first_size ? group_rank_at(context->groups[0], member)
                               : group_rank_at(context->groups[1], member - first_size);
}

/* For the running rank. Inherits the error handler and session of `parent`, if there is one. Has no handle yet. */
struct comm *comm_create(struct context *context, int member, const struct comm *parent);
/* Its number in the context, or MPI_UNDEFINED. */
int context_member_of(const struct context *context, const struct rank *rank);

static inline int context_own_member(const struct context *context)
{
    return context_member_of(context, running_rank);
}

enum { CONTEXT_NAME_BYTES = 512 };

/* For a message. */
const char *context_name(const struct context *context, char text[CONTEXT_NAME_BYTES]);
MPI_Comm comm_publish(struct comm *comm);
void comm_destroy(struct comm *comm);

static inline struct comm *comm_retain(struct comm *comm)
{
    comm->object.references++;
    return comm;
}

static inline void comm_release(struct comm *comm)
{
    if (comm && --comm->object.references == 0)
        comm_destroy(comm);
}

static inline bool comm_is_inter(const struct comm *comm)
{
    return comm->local.first != comm->remote.first;
}

static inline struct mailbox *comm_own_mailbox(const struct comm *comm)
{
    return &comm->context->mailboxes[PLANE_POINT_TO_POINT][comm->local.first + comm->rank];
}

static inline struct send comm_address(const struct comm *comm, int peer, int tag, enum send_mode mode,
                                       struct buffer data)
{
    return (struct send){&comm->context->mailboxes[PLANE_POINT_TO_POINT][comm->remote.first + peer],
                         group_rank_at(comm->remote.group, peer),
                         {comm->rank, tag},
                         mode,
                         buffer_bytes(data),
                         data,
                         false};
}
