#include "check.h"

#include <math.h>

static MPI_T_pvar_session session;

static void begin(void)
{
    CHECK(MPI_T_pvar_session_create(&session) == MPI_T_ERR_NOT_INITIALIZED);
    CHECK(!MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0}) && !MPI_T_pvar_session_create(&session));
}

static MPI_T_pvar_handle watch(const char *name, int class)
{
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    int index;
    CHECK(!MPI_T_pvar_get_index(name, class, &index));
    CHECK(!MPI_T_pvar_handle_alloc(session, index, &(MPI_Comm){WORLD}, &handle, &(int){0}));
    CHECK(!MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    return handle;
}

static long number(MPI_T_pvar_handle handle)
{
    unsigned long long value;
    CHECK(!MPI_T_pvar_read(session, handle, &value));
    return (long)value;
}

static double seconds(MPI_T_pvar_handle handle)
{
    double value;
    CHECK(!MPI_T_pvar_read(session, handle, &value));
    return value;
}

static int write_control(const char *name, MPI_Comm comm, const void *value)
{
    MPI_T_cvar_handle handle;
    int index;
    CHECK(!MPI_T_cvar_get_index(name, &index) && !MPI_T_cvar_handle_alloc(index, &comm, &handle, &(int){0}));
    int error = MPI_T_cvar_write(handle, value);
    CHECK(!MPI_T_cvar_handle_free(&handle));
    return error;
}

static void catalogue(void)
{
    int count, total[3] = {0}, members[3], length = 4, index;
    char name[100];
    begin();
    MPI_T_category_get_num(&count);
    for (int category = 0; category < count; category++) {
        MPI_T_category_get_info(category, NULL, NULL, NULL, NULL, &members[0], &members[1], &members[2]);
        for (int i = 0; i < 3; i++)
            total[i] += members[i];
    }
    CHECK(total[2] == count - 1 && !MPI_T_cvar_get_num(&count) && total[0] == count);
    CHECK(!MPI_T_pvar_get_num(&count) && total[1] == count && count >= 25);
    for (int i = 0, class; i < count; i++) {
        MPI_T_pvar_get_info(i, name, &(int){100}, NULL, &class, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        CHECK(!MPI_T_pvar_get_index(name, class, &index) && index == i);
    }
    CHECK(MPI_T_pvar_get_index("bytes_sent", MPI_T_PVAR_CLASS_TIMER, &index) == MPI_T_ERR_INVALID_NAME);
    MPI_T_category_get_info(0, name, &length, NULL, &count, NULL, NULL, NULL);
    CHECK(strcmp(name, "ran") == 0 && length == 4 && count == sizeof "Everything");
    CHECK(!MPI_T_init_thread(MPI_THREAD_SINGLE, &count) && !MPI_T_finalize() && !MPI_T_finalize());
    CHECK(MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
    CHECK(!MPI_Error_class(MPI_T_ERR_NOT_INITIALIZED, &index) && index == MPI_T_ERR_NOT_INITIALIZED);
}

static void queues_and_counts(void)
{
    begin();
    MPI_T_pvar_handle level = watch("unexpected_queue", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle peak = watch("unexpected_queue", MPI_T_PVAR_CLASS_HIGHWATERMARK);
    MPI_T_pvar_handle sent = watch("bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle received = watch("messages_received", MPI_T_PVAR_CLASS_COUNTER);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 3; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, WORLD);
    MPI_Barrier(WORLD);
    CHECK(number(level) == (rank ? 0 : 3 * size) && number(sent) == 12);
    for (int i = 0; rank == 0 && i < 3 * size; i++) {
        if (i == 5)
            MPI_T_pvar_stop(session, received);
        MPI_Recv(&(int){0}, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(number(level) == 0 && number(peak) == (rank ? 0 : 3 * size) && number(received) == (rank ? 0 : 5));
    unsigned long long value;
    CHECK(!MPI_T_pvar_readreset(session, sent, &value) && value == 12 && number(sent) == 0);
    CHECK(!MPI_T_pvar_write(session, sent, &value) && number(sent) == 12);
    CHECK(!MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES) && number(peak) == 0);
    CHECK(MPI_T_pvar_stop(session, level) == MPI_T_ERR_PVAR_NO_STARTSTOP);
    MPI_T_pvar_session stale = session;
    CHECK(!MPI_T_pvar_session_free(&session) && MPI_T_pvar_read(stale, sent, &value) == MPI_T_ERR_INVALID_SESSION);
    MPI_T_finalize();
}

static void where_time_goes(void)
{
    begin();
    MPI_T_pvar_handle late = watch("late_sender_time", MPI_T_PVAR_CLASS_TIMER);
    MPI_T_pvar_handle computing = watch("compute_time", MPI_T_PVAR_CLASS_TIMER);
    MPI_T_pvar_handle folded = watch("folded_bytes", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle private = watch("private_bytes", MPI_T_PVAR_CLASS_LEVEL);
    void *block = SMPI_PARTIAL_SHARED_MALLOC(1000, ((size_t[]){100, 900}), 1);
    CHECK(number(folded) == 800 && number(private) == 200);
    SMPI_SHARED_FREE(block);
    CHECK(number(folded) == 0);
    if (rank == 1) {
        smpi_execute_flops(20e9 * 100);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    } else if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(fabs(seconds(late) - (rank == 0) * 100) < 1 && fabs(seconds(computing) - (rank == 1) * 100) < 1);
    MPI_T_finalize();
}

/* All send to rank 0 at once. Prints the time that each lost, in ms. */
static void contention(void)
{
    static char data[999984];
    MPI_Request requests[16];
    begin();
    MPI_T_pvar_handle lost = watch("contention_time", MPI_T_PVAR_CLASS_TIMER);
    if (rank)
        MPI_Ssend(data, sizeof data, MPI_BYTE, 0, 0, WORLD);
    for (int i = 1; rank == 0 && i < size; i++)
        MPI_Irecv(data, sizeof data, MPI_BYTE, i, 0, WORLD, &requests[i - 1]);
    MPI_Waitall(rank ? 0 : size - 1, requests, MPI_STATUSES_IGNORE);
    printf("%.0f\n", 1000 * seconds(lost));
    MPI_T_finalize();
}

static void controls(void)
{
    MPI_Comm other;
    begin();
    MPI_Comm_dup(WORLD, &other);
    MPI_T_pvar_handle transfers = watch("transfers_out", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle held = watch("rendezvous_sends", MPI_T_PVAR_CLASS_COUNTER);
    CHECK(write_control("smpi/bcast", other, "none") == MPI_T_ERR_INVALID &&
          !write_control("smpi/bcast", other, "flattree"));
    CHECK(!write_control("smpi/bcast", WORLD, "binomial_tree"));
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, other);
    MPI_Barrier(MPI_COMM_SELF);
    CHECK(rank == 0 || number(transfers) == 0);
    MPI_Barrier(WORLD);

    CHECK(write_control("smpi/np", WORLD, &(unsigned long long){1}) == MPI_T_ERR_CVAR_SET_NEVER);
    CHECK(rank != 1 || !write_control("smpi/send-is-detached-thresh", WORLD, &(unsigned long long){0}));
    MPI_Sendrecv_replace(&(int){0}, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0, WORLD,
                         MPI_STATUS_IGNORE);
    CHECK(number(held) == (rank == 1));
    MPI_Comm_free(&other);
    MPI_T_finalize();
}

static void on_send(MPI_T_event_instance instance, MPI_T_event_registration registration, MPI_T_cb_safety safety,
                    void *sum)
{
    MPI_Count bytes, then, now;
    int peer;
    CHECK(!MPI_T_event_read(instance, 0, &bytes) && !MPI_T_event_read(instance, 1, &peer) && peer == (rank + 1) % size);
    CHECK(!MPI_T_event_get_timestamp(instance, &then) && !MPI_T_source_get_timestamp(0, &now) && then == now);
    CHECK(safety == MPI_T_CB_REQUIRE_MPI_RESTRICTED);
    if ((*(MPI_Count *)sum += bytes) == 8)
        MPI_T_event_handle_free(registration, NULL, NULL);
}

static void events(void)
{
    MPI_T_event_registration registration;
    MPI_Count sum = 0;
    int index;
    begin();
    CHECK(!MPI_T_event_get_index("send_posted", &index) &&
          !MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL, &sum, on_send);
    for (int i = 0; i < 3; i++)
        MPI_Sendrecv_replace(&index, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(sum == 8 && MPI_T_event_handle_free(registration, NULL, NULL) == MPI_T_ERR_INVALID_HANDLE);
    MPI_T_finalize();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(catalogue),
                                             CASE(queues_and_counts),
                                             CASE(where_time_goes),
                                             CASE(contention),
                                             CASE(controls),
                                             CASE(events),
                                             {0}};
    return run_case(cases, argc, argv);
}
