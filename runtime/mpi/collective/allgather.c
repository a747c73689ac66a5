/* The algorithms give the time, and serve the vector form too. The blocks are packed once, then copied to each rank. */
#include "mpi/collective/algorithms.h"

static void flat(struct schedule *plan, const struct operands *operands)
{
    for (int peer = 0; peer < plan->size; peer++) {
        if (peer != plan->rank) {
            schedule_post_send(plan, received_bytes(plan, operands, plan->rank, 1), peer);
            schedule_post_receive(plan, peer);
        }
    }
    schedule_wait(plan);
}

static void doubling(struct schedule *plan, const struct operands *operands)
{
    doubling_pattern(plan, &operands->receive, 0, true);
}

/* Bruck's: ceil(log2 P) rounds for any P. */
static void bruck(struct schedule *plan, const struct operands *operands)
{
    for (int distance = 1; distance < plan->size; distance *= 2)
        schedule_exchange(plan, received_bytes(plan, operands, plan->rank, LESSER(distance, plan->size - distance)),
                          schedule_peer(plan, -distance), schedule_peer(plan, distance));
}

static void shifts(struct schedule *plan, const struct operands *operands)
{
    direct_pattern(plan, &operands->receive, true, false);
}

static void pairs(struct schedule *plan, const struct operands *operands)
{
    direct_pattern(plan, &operands->receive, true, true);
}

static void ring(struct schedule *plan, const struct operands *operands)
{
    ring_pattern(plan, &operands->receive, plan->rank);
}

/* P / 2 rounds, to each neighbour in turn, passing on the pair of blocks last received. */
static void neighbour_exchange(struct schedule *plan, const struct operands *operands)
{
    if (plan->size % 2) {
        shifts(plan, operands);
        return;
    }
    int toward_mate = plan->rank % 2 ? -1 : 1, own_pair = plan->rank & ~1;
    schedule_exchange(plan, received_bytes(plan, operands, plan->rank, 1), plan->rank ^ 1, plan->rank ^ 1);
    for (int round = 1; round < plan->size / 2; round++) {
        int direction = round % 2 ? -toward_mate : toward_mate, peer = schedule_peer(plan, direction);
        int pair = (own_pair - direction * (round / 2 * 2) + plan->size) % plan->size;
        schedule_exchange(plan, received_bytes(plan, operands, pair, 2), peer, peer);
    }
}

static void gather_then_bcast(struct schedule *plan, const struct operands *operands)
{
    if (plan->rank != 0)
        schedule_post_send(plan, received_bytes(plan, operands, plan->rank, 1), 0);
    for (int peer = 1; plan->rank == 0 && peer < plan->size; peer++)
        schedule_post_receive(plan, peer);
    schedule_wait(plan);
    bcast_pattern(plan, received_bytes(plan, operands, 0, plan->size), 0);
}

static collective_function *mpich_choice(int ranks, int64_t total, collective_function *for_large)
{
    return is_power_of_two(ranks) && total < 524288 ? doubling : total <= 81920 ? bruck : for_large;
}

static void mpich(struct schedule *plan, const struct operands *operands)
{
    mpich_choice(plan->size, received_bytes(plan, operands, 0, plan->size), shifts)(plan, operands);
}

/* This rule counts elements. Predefined ones, so that ranks whose types differ still agree on it. */
static void mpich_vector(struct schedule *plan, const struct operands *operands)
{
    const struct datatype *basic = operands->receive.first.type->basic;
    int64_t bytes = received_bytes(plan, operands, 0, plan->size);
    if (bytes)
        mpich_choice(plan->size, bytes / (basic ? basic->size : 1), ring)(plan, operands);
}

static void ompi(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_ALLGATHER, plan->size, received_bytes(plan, operands, 0, 1), true)(plan, operands);
}

static void ompi_vector(struct schedule *plan, const struct operands *operands)
{
    ompi_choice(COLLECTIVE_ALLGATHERV, plan->size, received_bytes(plan, operands, 0, plan->size) / plan->size,
                true)(plan, operands);
}

const struct algorithm allgather_algorithms[] = {
    {"default", flat},
    {"mpich", mpich},
    {"ompi", ompi},
    {"bruck", bruck},
    {"pair", pairs},
    {"rdb", doubling},
    {"ring", shifts},
    {"ompi_neighborexchange", neighbour_exchange},
    {},
};

const struct algorithm allgatherv_algorithms[] = {
    {"default", flat},
    {"mpich", mpich_vector},
    {"ompi", ompi_vector},
    {"GB", gather_then_bcast},
    {"pair", pairs},
    {"ring", shifts},
    {"mpich_rdb", doubling},
    {"mpich_ring", ring},
    {"ompi_bruck", bruck},
    {"ompi_neighborexchange", neighbour_exchange},
    {},
};

void allgather_pattern(struct schedule *plan, int64_t bytes)
{
    /* The tables may choose P - 1 rounds, which the runtime's own exchanges must not take on a large communicator. */
    enum { MOST_FOR_ANY_ALGORITHM = 256 };
    (plan->size <= MOST_FOR_ANY_ALGORITHM ? chosen_algorithm(plan, COLLECTIVE_ALLGATHER)
                                          : bruck)(plan, &(struct operands){.receive = blocks_of_size(bytes)});
}

/* Blocks that follow one another, and are as long as their sender's, go in one copy. */
static void unpack_blocks(const struct attendee *to, const char *packed, const int64_t *starts, int count,
                          bool are_equal)
{
    const struct blocks *blocks = &to->operands.receive;
    if (are_equal && !blocks->counts.values && buffer_bytes(blocks->first) == starts[1]) {
        buffer_copy(buffer_slice(blocks->first, 0, count * blocks->first.count),
                    buffer_of_bytes(packed, starts[count]));
        return;
    }
    for (int first = 0, end; first < count; first = end) {
        struct buffer run = blocks_at(blocks, first);
        for (end = first + 1; end < count && buffer_bytes(run) == starts[end] - starts[first]; end++) {
            struct buffer next = blocks_at(blocks, end);
            if (next.address != buffer_slice(run, run.count, 0).address)
                break;
            run.count += next.count;
        }
        schedule_copy(to->plan, run, buffer_of_bytes(packed + starts[first], starts[end] - starts[first]));
    }
}

static void move_blocks(const struct attendee *attendees, int count, const struct operands *own)
{
    int64_t *starts = NEW_ARRAY(int64_t, count + 1);
    bool are_equal = true;
    for (int i = 0; i < count; i++) {
        starts[i + 1] = starts[i] + buffer_bytes(attendees[i].operands.send.first);
        are_equal &= starts[i + 1] - starts[i] == starts[1];
    }
    struct buffer packed = buffer_allocate_like(buffer_of_bytes(own->send.first.address, starts[count]));
    for (int i = 0; i < count; i++)
        buffer_copy(buffer_slice(packed, starts[i], starts[i + 1] - starts[i]), attendees[i].operands.send.first);
    for (int i = 0; i < count; i++)
        unpack_blocks(&attendees[i], packed.address, starts, count, are_equal);
    buffer_free(packed);
    free(starts);
}

static void gather_for_all(struct schedule *plan, const struct operands *operands, collective_function *pattern)
{
    schedule_pay_own_block(blocks_at(&operands->receive, plan->rank), operands->send.first);
    assemble(plan, operands, move_blocks, pattern);
}

void collective_allgather(struct schedule *plan, const struct operands *operands)
{
    gather_for_all(plan, operands, chosen_algorithm(plan, COLLECTIVE_ALLGATHER));
}

void collective_allgatherv(struct schedule *plan, const struct operands *operands)
{
    gather_for_all(plan, operands, chosen_algorithm(plan, COLLECTIVE_ALLGATHERV));
}
