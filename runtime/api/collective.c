/* The collectives that move data. Which arguments matter depends on the root, MPI_IN_PLACE and the communicator. */
#include "api/collective.h"

#include "mpi/check/finding.h"
#include "mpi/check/loans.h"
#include "mpi/roll_call.h"
#include "mpi/topology.h"

/* A buffer with a block for each peer, as any of the calls gives it. */
struct given_blocks {
    const void *address;
    MPI_Count count;
    MPI_Datatype type;
    bool is_vector;
    struct numbers counts, displacements;
    bool has_types;
    const MPI_Datatype *types;
};

static struct given_blocks equal_blocks(const void *address, MPI_Count count, MPI_Datatype type)
{
    return (struct given_blocks){.address = address, .count = count, .type = type};
}

static struct given_blocks varying_blocks(const void *address, struct numbers counts, struct numbers displacements,
                                          MPI_Datatype type)
{
    return (struct given_blocks){
        .address = address, .type = type, .is_vector = true, .counts = counts, .displacements = displacements};
}

static struct given_blocks typed_blocks(const void *address, struct numbers counts, struct numbers displacements,
                                        const MPI_Datatype *types)
{
    return (struct given_blocks){address, 0, MPI_BYTE, true, counts, displacements, true, types};
}

static bool arg_block_types(struct call *call, struct given_blocks given, int peers, struct blocks *blocks)
{
    blocks->types = (struct datatype **)memory_zeroed(peers, sizeof(void *));
    blocks->type_count = peers;
    for (int i = 0; i < peers; i++)
        if (!arg_committed_type(call, numbers_at(given.counts, i) ? given.types[i] : MPI_BYTE, &blocks->types[i]))
            return false;
    return true;
}

static bool arg_blocks(struct call *call, struct given_blocks given, int peers, struct blocks *blocks)
{
    if (!given.is_vector)
        return arg_buffer(call, given.address, peers ? given.count : LESSER(given.count, 0), given.type,
                          &blocks->first);
    if (peers && (!arg_pointer(call, given.counts.values, "the array of counts") ||
                  !arg_pointer(call, given.displacements.values, "the array of displacements") ||
                  (given.has_types && !arg_pointer(call, (const void *)given.types, "the array of datatypes"))))
        return false;
    bool starts_at_address = false;
    for (int i = 0; i < peers; i++) {
        if (!arg_count(call, numbers_at(given.counts, i)))
            return false;
        starts_at_address |= numbers_at(given.counts, i) && (given.address || numbers_at(given.displacements, i) == 0);
    }
    blocks->counts = given.counts;
    blocks->displacements = given.displacements;
    return arg_buffer(call, given.address, starts_at_address && !given.has_types, given.type, &blocks->first) &&
           (!given.has_types || arg_block_types(call, given, peers, blocks));
}

static int drop_types(struct operands *operands, int error)
{
    free((void *)operands->send.types);
    free((void *)operands->receive.types);
    return error;
}

/* MPI lets any collective wait for all members, so a correct program does not mind. */
static COLD int run_checked(const struct call *call, struct comm *comm, collective_function *function,
                            const struct operands *operands, const struct usage *usage)
{
    struct request members;
    request_init(&members);
    collective_check_buffers(call, operands, usage, &members.loans);
    if (check_is_on(CHECK_BUFFERING))
        roll_await(comm, &members);
    int error = collective_run(comm, function, operands);
    running_process()->awaits_members = true;
    request_wait(&members);
    running_process()->awaits_members = false;
    loans_end(&members.loans, false);
    return error;
}

int collective_submit(struct call *call, struct comm *comm, collective_function *function, struct operands *operands,
                      struct usage usage)
{
    if (!arg_form(call))
        return drop_types(operands, call->error);
    collective_attend(call, comm, operands, &usage);
    if (call->form == FORM_BLOCKING)
        return drop_types(operands,
                          call_pass_on(call, UNLIKELY(checks_on) ? run_checked(call, comm, function, operands, &usage)
                                                                 : collective_run(comm, function, operands)));
    struct request *request = collective_request(comm, function, operands, call->form == FORM_PERSISTENT);
    if (UNLIKELY(checks_on))
        collective_check_buffers(call, operands, &usage, &request->loans);
    if (check_is_on(CHECK_BUFFERING) && call->form == FORM_NONBLOCKING)
        roll_await(comm, request);
    return request_publish(request, call->request);
}

bool arg_rooted(struct call *call, MPI_Comm handle, int root, struct rooted *rooted)
{
    if (!arg_comm(call, handle, &rooted->comm))
        return false;
    bool is_inter = comm_is_inter(rooted->comm);
    rooted->is_root = root == (is_inter ? MPI_ROOT : rooted->comm->rank);
    rooted->is_leaf = root >= 0;
    return (is_inter && (root == MPI_ROOT || root == MPI_PROC_NULL)) || arg_root(call, root, rooted->comm->remote.size);
}

int api_barrier(struct call *call, MPI_Comm handle)
{
    struct comm *comm;
    if (!arg_comm(call, handle, &comm))
        return call->error;
    return collective_submit(call, comm, comm_is_inter(comm) ? inter_barrier : collective_barrier, &(struct operands){},
                             (struct usage){});
}

int api_bcast(struct call *call, void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    struct rooted at;
    struct operands operands = {.root = root};
    if (!arg_rooted(call, comm, root, &at) ||
        ((at.is_root || at.is_leaf) && !arg_buffer(call, buffer, count, datatype, &operands.send.first)))
        return call->error;
    return collective_submit(call, at.comm, comm_is_inter(at.comm) ? inter_bcast : collective_bcast, &operands,
                             (struct usage){{1}, .is_rooted = true, .receives_into_send_side = !at.is_root});
}

static int gather_or_scatter(struct call *call, bool is_gather, struct given_blocks own, struct given_blocks all,
                             int root, MPI_Comm comm)
{
    static collective_function *const functions[2][3] = {{collective_scatter, collective_scatterv, inter_scatter},
                                                         {collective_gather, collective_gatherv, inter_gather}};
    struct rooted at;
    struct operands operands = {.root = root};
    struct blocks *own_block = is_gather ? &operands.send : &operands.receive,
                  *all_blocks = is_gather ? &operands.receive : &operands.send;
    if (!arg_rooted(call, comm, root, &at) || (at.is_root && !arg_blocks(call, all, at.comm->remote.size, all_blocks)))
        return call->error;
    struct usage usage = {{1, 1}, all.is_vector ? SIZES_PAIRED : SIZES_EQUAL, .is_rooted = true};
    usage.blocks[is_gather ? SIDE_RECEIVE : SIDE_SEND] = at.comm->remote.size;
    bool is_in_place = at.is_root && at.is_leaf && own.address == MPI_IN_PLACE;
    usage.is_in_place[is_gather ? SIDE_SEND : SIDE_RECEIVE] = is_in_place;
    if (is_in_place)
        own_block->first = blocks_at(all_blocks, root);
    else if (at.is_leaf && !arg_blocks(call, own, 1, own_block))
        return call->error;
    return collective_submit(call, at.comm, functions[is_gather][comm_is_inter(at.comm) ? 2 : all.is_vector], &operands,
                             usage);
}

int api_gather(struct call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
               MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return gather_or_scatter(call, true, equal_blocks(sendbuf, sendcount, sendtype),
                             equal_blocks(recvbuf, recvcount, recvtype), root, comm);
}

int api_gatherv(struct call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return gather_or_scatter(call, true, equal_blocks(sendbuf, sendcount, sendtype),
                             varying_blocks(recvbuf, recvcounts, displs, recvtype), root, comm);
}

int api_scatter(struct call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return gather_or_scatter(call, false, equal_blocks(recvbuf, recvcount, recvtype),
                             equal_blocks(sendbuf, sendcount, sendtype), root, comm);
}

int api_scatterv(struct call *call, const void *sendbuf, struct numbers sendcounts, struct numbers displs,
                 MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root,
                 MPI_Comm comm)
{
    return gather_or_scatter(call, false, equal_blocks(recvbuf, recvcount, recvtype),
                             varying_blocks(sendbuf, sendcounts, displs, sendtype), root, comm);
}

/* Those whom a rank exchanges with. */
struct company {
    struct comm *comm;
    int sources, destinations;
    bool allows_in_place;
};

static bool arg_company(struct call *call, MPI_Comm handle, int among, struct company *company)
{
    struct comm *comm;
    if (!arg_comm(call, handle, &comm))
        return false;
    const struct topology *topology = comm_topology(comm);
    if (among == AMONG_ALL)
        *company = (struct company){comm, comm->remote.size, comm->remote.size, !comm_is_inter(comm)};
    else if (CHECK(call, topology, MPI_ERR_TOPOLOGY, "the communicator has no topology"))
        *company = (struct company){comm, topology_degree(topology, comm->rank, EDGES_IN),
                                    topology_degree(topology, comm->rank, EDGES_OUT), false};
    return among == AMONG_ALL || topology;
}

static enum sizes sizes_among(int among, const struct company *company, struct given_blocks received)
{
    return among == AMONG_NEIGHBOURS                            ? SIZES_FREE
           : received.is_vector || comm_is_inter(company->comm) ? SIZES_PAIRED
                                                                : SIZES_EQUAL;
}

static int allgather(struct call *call, int among, struct given_blocks sent, struct given_blocks received,
                     MPI_Comm comm)
{
    struct company with;
    struct operands operands = {};
    if (!arg_company(call, comm, among, &with) || !arg_blocks(call, received, with.sources, &operands.receive))
        return call->error;
    struct usage usage = {{with.destinations > 0, with.sources},
                          sizes_among(among, &with, received),
                          .is_in_place = {with.allows_in_place && sent.address == MPI_IN_PLACE}};
    if (usage.is_in_place[SIDE_SEND])
        operands.send.first = blocks_at(&operands.receive, with.comm->rank);
    else if (!arg_blocks(call, sent, with.destinations, &operands.send))
        return call->error;
    collective_function *within = received.is_vector ? collective_allgatherv : collective_allgather;
    return collective_submit(call, with.comm,
                             among == AMONG_NEIGHBOURS  ? collective_neighbor_allgather
                             : comm_is_inter(with.comm) ? inter_allgather
                                                        : within,
                             &operands, usage);
}

int api_allgather(struct call *call, int among, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                  void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return allgather(call, among, equal_blocks(sendbuf, sendcount, sendtype),
                     equal_blocks(recvbuf, recvcount, recvtype), comm);
}

int api_allgatherv(struct call *call, int among, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                   void *recvbuf, struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype,
                   MPI_Comm comm)
{
    return allgather(call, among, equal_blocks(sendbuf, sendcount, sendtype),
                     varying_blocks(recvbuf, recvcounts, displs, recvtype), comm);
}

static int alltoall(struct call *call, int among, struct given_blocks sent, struct given_blocks received, MPI_Comm comm)
{
    struct company with;
    struct operands operands = {};
    if (!arg_company(call, comm, among, &with))
        return call->error;
    operands.is_in_place = with.allows_in_place && sent.address == MPI_IN_PLACE;
    if (!arg_blocks(call, received, with.sources, &operands.receive) ||
        !arg_blocks(call, operands.is_in_place ? received : sent, with.destinations, &operands.send))
        return drop_types(&operands, call->error);
    collective_function *within = received.has_types   ? collective_alltoallw
                                  : received.is_vector ? collective_alltoallv
                                                       : collective_alltoall;
    return collective_submit(call, with.comm,
                             among == AMONG_NEIGHBOURS  ? collective_neighbor_alltoall
                             : comm_is_inter(with.comm) ? inter_alltoall
                                                        : within,
                             &operands,
                             (struct usage){{with.destinations, with.sources},
                                            sizes_among(among, &with, received),
                                            .is_in_place = {operands.is_in_place}});
}

int api_alltoall(struct call *call, int among, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                 void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return alltoall(call, among, equal_blocks(sendbuf, sendcount, sendtype), equal_blocks(recvbuf, recvcount, recvtype),
                    comm);
}

int api_alltoallv(struct call *call, int among, const void *sendbuf, struct numbers sendcounts, struct numbers sdispls,
                  MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts, struct numbers rdispls,
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    return alltoall(call, among, varying_blocks(sendbuf, sendcounts, sdispls, sendtype),
                    varying_blocks(recvbuf, recvcounts, rdispls, recvtype), comm);
}

int api_alltoallw(struct call *call, int among, const void *sendbuf, struct numbers sendcounts, struct numbers sdispls,
                  const MPI_Datatype *sendtypes, void *recvbuf, struct numbers recvcounts, struct numbers rdispls,
                  const MPI_Datatype *recvtypes, MPI_Comm comm)
{
    return alltoall(call, among, typed_blocks(sendbuf, sendcounts, sdispls, sendtypes),
                    typed_blocks(recvbuf, recvcounts, rdispls, recvtypes), comm);
}
