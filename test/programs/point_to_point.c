/* Sends, receives, probes and requests. Needs at least 3 ranks. */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

enum { LARGE = 40000 };

static int out[LARGE], in[LARGE];

static int next(void)
{
    return (rank + 1) % size;
}

static int previous(void)
{
    return (rank + size - 1) % size;
}

static void fill(int count, int seed)
{
    for (int i = 0; i < count; i++)
        out[i] = seed + i;
}

static void expect(int count, int seed)
{
    for (int i = 0; i < count; i++)
        CHECK(in[i] == seed + i);
}

static void every_mode(void)
{
    static int (*const starts[])(const void *, int, MPI_Datatype, int, int, MPI_Comm,
                                 MPI_Request *) = {MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend};
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int round = 0; round < 8; round++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        int count = round % 2 ? LARGE : 3, received;
        fill(count, rank + round);
        MPI_Irecv(in, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
        MPI_Barrier(WORLD);
        starts[round / 2](out, count, MPI_INT, next(), round, WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
        MPI_Get_count(statuses, MPI_INT, &received);
        CHECK(received == count && statuses->MPI_SOURCE == previous() && statuses->MPI_TAG == round);
        expect(count, previous() + round);
        MPI_Barrier(WORLD);
    }
}

static void sender_reuses_its_buffer(void)
{
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    fill(LARGE, rank);
    MPI_Send(out, 100, MPI_INT, next(), 0, WORLD);
    MPI_Bsend(out, LARGE, MPI_INT, next(), 0, WORLD);
    fill(LARGE, -1);
    sleep(1);
    for (int count = 100; count <= LARGE; count += LARGE - 100) {
        MPI_Recv(in, count, MPI_INT, previous(), 0, WORLD, MPI_STATUS_IGNORE);
        expect(count, previous());
    }
    MPI_Request request; /* too early for the standard, but harmless with any real library */
    out[0] = rank;
    MPI_Isend(out, 1, MPI_INT, next(), 1, WORLD, &request);
    out[0] = -1;
    MPI_Recv(in, 1, MPI_INT, previous(), 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(in[0] == previous());
    memcpy(in, out, sizeof in);
    in[0] = rank;
    MPI_Sendrecv_replace(in, LARGE, MPI_INT, next(), 0, previous(), 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(in[0] == previous() && in[1] == 0);
}

enum { MESSAGES = 600, TAGS = 7 };

struct envelope {
    int source, tag, is_taken;
};

static int oldest_match(struct envelope *queue, struct envelope other)
{
    for (int i = 0; i < MESSAGES; i++) {
        int sources_agree = queue[i].source == other.source || queue[i].source < 0 || other.source < 0;
        if (!queue[i].is_taken && sources_agree && (queue[i].tag == other.tag || queue[i].tag < 0 || other.tag < 0)) {
            queue[i].is_taken = 1;
            return i;
        }
    }
    return -1;
}

/* Message i is sent at date i, and every receive is posted before the first or after the last. */
static void match_against_oracle(int receives_first)
{
    static struct envelope sends[MESSAGES], receives[MESSAGES];
    static MPI_Request requests[MESSAGES];
    int expected[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        sends[i] = (struct envelope){1 + random_below(size - 1), random_below(TAGS), 0};
        receives[i] = (struct envelope){random_below(5) ? 1 + random_below(size - 1) : MPI_ANY_SOURCE,
                                        random_below(5) ? random_below(TAGS) : MPI_ANY_TAG, 0};
        expected[i] = in[i] = -1;
    }
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    for (int step = 0; step < 2 * MESSAGES; step++) {
        int i = step % MESSAGES, is_receive = (step < MESSAGES) == receives_first;
        usleep(1000);
        if (is_receive && rank == 0)
            MPI_Irecv(&in[i], 1, MPI_INT, receives[i].source, receives[i].tag, comm, &requests[i]);
        if (!is_receive && rank == sends[i].source)
            MPI_Send(&i, 1, MPI_INT, 0, sends[i].tag, comm);
        int match = step < MESSAGES ? -1
                    : is_receive    ? oldest_match(sends, receives[i])
                                    : oldest_match(receives, sends[i]);
        if (match >= 0)
            expected[is_receive ? i : match] = is_receive ? match : i;
    }
    sleep(1);
    for (int i = 0, is_cancelled; rank == 0 && i < MESSAGES; i++) {
        MPI_Status status;
        MPI_Cancel(&requests[i]);
        MPI_Wait(&requests[i], &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        CHECK(in[i] == expected[i] && is_cancelled == (expected[i] < 0));
    }
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static void matching(void)
{
    for (int round = 0; round < 6; round++)
        match_against_oracle(round % 2);
}

static void probes(void)
{
    MPI_Status status;
    MPI_Message message;
    int count, found;
    fill(5, rank);
    MPI_Send(out, 5, MPI_INT, next(), 8, WORLD);
    MPI_Send(out, 2, MPI_INT, next(), 8, WORLD);
    MPI_Mprobe(MPI_ANY_SOURCE, 8, WORLD, &message, &status);
    MPI_Probe(previous(), MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == 2);
    MPI_Mrecv(in, 5, MPI_INT, &message, &status);
    expect(5, previous());
    MPI_Recv(in, 2, MPI_INT, previous(), 8, WORLD, &status);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &status);
    CHECK(!found && message == MPI_MESSAGE_NULL);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
}

static void any_and_some(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int index, count, indices[3], done;
    if (rank == 1 || rank == 2) {
        sleep(3 - rank);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    }
    if (rank != 0)
        return;
    for (int peer = 1; peer <= 2; peer++)
        MPI_Irecv(&in[peer], 1, MPI_INT, peer, 0, WORLD, &requests[peer]);
    MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
    MPI_Testall(3, requests, &done, MPI_STATUSES_IGNORE);
    CHECK(index == 2 && in[2] == 2 && !done);
    MPI_Waitsome(3, requests, &count, indices, MPI_STATUSES_IGNORE);
    CHECK(count == 1 && indices[0] == 1 && in[1] == 1);
    MPI_Testsome(3, requests, &count, indices, MPI_STATUSES_IGNORE);
    CHECK(count == MPI_UNDEFINED);
}

static void persistent_and_partitioned(void)
{
    MPI_Request requests[4];
    MPI_Send_init(out, 10, MPI_INT, next(), 0, WORLD, &requests[0]);
    MPI_Recv_init(in, 10, MPI_INT, previous(), 0, WORLD, &requests[1]);
    MPI_Psend_init(out + 10, 4, 6, MPI_INT, next(), 0, WORLD, MPI_INFO_NULL, &requests[2]);
    MPI_Precv_init(in + 10, 3, 8, MPI_INT, previous(), 0, WORLD, MPI_INFO_NULL, &requests[3]);
    for (int round = 0; round < 3; round++) {
        fill(34, rank + round);
        MPI_Startall(4, requests);
        MPI_Pready_range(2, 3, requests[2]);
        for (int arrived = 0; !arrived;)
            MPI_Parrived(requests[3], 2, &arrived);
        CHECK(in[33] == previous() + round + 33);
        MPI_Pready_list(2, (int[]){1, 0}, requests[2]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        expect(34, previous() + round);
    }
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
}

static int describe(void *calls, MPI_Status *status)
{
    ++*(int *)calls;
    return MPI_Status_set_elements(status, MPI_INT, 7);
}

static int let_go(void *calls)
{
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static void generalised(void)
{
    MPI_Request request;
    MPI_Status status;
    int calls = 0, done, count;
    MPI_Grequest_start(describe, let_go, NULL, &calls, &request);
    MPI_Test(&request, &done, &status);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(!done && calls == 11 && count == 7);
}

static void *exchange_in_thread(void *is_main)
{
    MPI_Is_thread_main(is_main);
    for (int round = 0; round < 5; round++) {
        fill(LARGE, rank + round);
        MPI_Sendrecv(out, LARGE, MPI_INT, next(), 0, in, LARGE, MPI_INT, previous(), 0, WORLD, MPI_STATUS_IGNORE);
        expect(LARGE, previous() + round);
    }
    return NULL;
}

static void from_another_thread(void)
{
    pthread_t thread;
    int level, is_main = 1;
    MPI_Query_thread(&level);
    CHECK(pthread_create(&thread, NULL, exchange_in_thread, &is_main) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(level == MPI_THREAD_SERIALIZED && !is_main);
}

static void bad_arguments(void)
{
    MPI_Request request, stale;
    MPI_Datatype loose;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Type_contiguous(2, MPI_INT, &loose);
    CHECK(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD) == MPI_ERR_BUFFER);
    CHECK(MPI_Send(out, -1, MPI_INT, 0, 0, WORLD) == MPI_ERR_COUNT);
    CHECK(MPI_Send(out, 1, loose, 0, 0, WORLD) == MPI_ERR_TYPE);
    CHECK(MPI_Send(out, 1, (MPI_Datatype)out, 0, 0, WORLD) == MPI_ERR_TYPE);
    CHECK(MPI_Send(out, 1, MPI_INT, size, 0, WORLD) == MPI_ERR_RANK);
    CHECK(MPI_Send(out, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD) == MPI_ERR_TAG);
    CHECK(MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_NULL) == MPI_ERR_COMM);
    CHECK(MPI_Bsend(out, 1, MPI_INT, 0, 0, WORLD) == MPI_ERR_BUFFER);
    CHECK(MPI_Bcast(out, 1, MPI_INT, -1, WORLD) == MPI_ERR_ROOT);
    CHECK(MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_BXOR, WORLD) == MPI_ERR_OP);
    CHECK(MPI_Comm_rank(WORLD, NULL) == MPI_ERR_ARG);
    MPI_Isend(out, 2, MPI_INT, rank, 0, WORLD, &request);
    stale = request;
    CHECK(MPI_Recv(in, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE) == MPI_ERR_TRUNCATE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(MPI_Wait(&stale, MPI_STATUS_IGNORE) == MPI_ERR_REQUEST);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(every_mode),    CASE(sender_reuses_its_buffer),
                                             CASE(matching),      CASE(probes),
                                             CASE(any_and_some),  CASE(persistent_and_partitioned),
                                             CASE(generalised),   CASE(from_another_thread),
                                             CASE(bad_arguments), {0}};
    return run_case(cases, argc, argv);
}
