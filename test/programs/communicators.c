/* Groups, communicators, attributes, topologies, sessions and spawning. Needs 6 ranks. */
#include "check.h"

static int size_of(MPI_Comm comm)
{
    int count;
    MPI_Comm_size(comm, &count);
    return count;
}

static int rank_in(MPI_Comm comm)
{
    int own;
    MPI_Comm_rank(comm, &own);
    return own;
}

static int sum_over(MPI_Comm comm, int value)
{
    int sum;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

static void groups(void)
{
    MPI_Group world, picked, odd, both;
    MPI_Comm comm;
    int translated[3], order;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 3, (int[]){5, 0, 3}, &picked);
    MPI_Group_range_excl(world, 1, (int[][3]){{4, 0, -2}}, &odd);
    MPI_Group_intersection(picked, odd, &both);
    MPI_Group_translate_ranks(world, 3, (int[]){3, 0, 5}, both, translated);
    MPI_Group_compare(picked, odd, &order);
    CHECK(translated[0] == 1 && translated[1] == MPI_UNDEFINED && translated[2] == 0 && order == MPI_UNEQUAL);
    MPI_Comm_create(WORLD, picked, &comm);
    CHECK(rank == 5 || rank == 0 || rank == 3 ? sum_over(comm, rank) == 8 : comm == MPI_COMM_NULL);
    MPI_Comm_create_group(WORLD, odd, 7, &comm);
    CHECK(rank % 2 ? rank_in(comm) == rank / 2 : comm == MPI_COMM_NULL);
}

/* The n-th collective of one communicator must not meet the m-th of another. */
static void many_at_once(void)
{
    enum { COUNT = 12 };
    MPI_Comm comms[COUNT];
    MPI_Request requests[COUNT * COUNT];
    int values[COUNT * COUNT];
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_idup(WORLD, &comms[i], &requests[i]);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COUNT * COUNT; i++) {
        values[i] = rank ? -1 : i;
        MPI_Ibcast(&values[i], 1, MPI_INT, 0, comms[i % COUNT], &requests[i]);
    }
    MPI_Waitall(COUNT * COUNT, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COUNT * COUNT; i++)
        CHECK(values[i] == i);
}

static void intercommunicators(void)
{
    MPI_Comm side, inter, merged;
    int is_low = rank < 2, remote[4], value = rank;
    MPI_Comm_split(WORLD, is_low, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, is_low ? 2 : 0, 9, &inter);
    CHECK(sum_over(inter, rank) == (is_low ? 14 : 1));
    MPI_Allgather(&rank, 1, MPI_INT, remote, 1, MPI_INT, inter);
    CHECK(remote[1] == (is_low ? 3 : 1));
    MPI_Bcast(&value, 1, MPI_INT, !is_low ? 1 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, inter);
    CHECK(value == (is_low ? rank : 1));
    MPI_Intercomm_merge(inter, is_low, &merged);
    CHECK(rank_in(merged) == (rank + 4) % 6);
}

static char journal[MPI_MAX_ERROR_STRING];

static int copy_unless_x(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *flag)
{
    CHECK(comm != MPI_COMM_NULL && key && extra == journal);
    *(void **)copy = value;
    *flag = 1;
    return *(char *)value == 'x' ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static int note_deletion(MPI_Comm comm, int key, void *value, void *extra)
{
    CHECK(comm != MPI_COMM_NULL && key);
    strncat(extra, value, 1);
    return MPI_SUCCESS;
}

static void check_journal_at_exit(void)
{
    if (strcmp(journal, "abxbqp") != 0)
        _Exit(1);
}

static void attributes(void)
{
    MPI_Comm comm, copy;
    int first, second, found;
    void *value;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_keyval(copy_unless_x, note_deletion, &first, journal);
    MPI_Keyval_create(copy_unless_x, note_deletion, &second, journal);
    MPI_Comm_set_attr(comm, first, "a");
    MPI_Comm_set_attr(comm, first, "b");
    MPI_Attr_put(comm, second, "x");
    CHECK(MPI_Comm_dup(comm, &copy) == MPI_ERR_OTHER && copy == MPI_COMM_NULL && strcmp(journal, "ab") == 0);
    CHECK(MPI_Type_set_attr(MPI_INT, first, NULL) == MPI_ERR_KEYVAL &&
          MPI_Comm_set_attr(comm, MPI_TAG_UB, NULL) == MPI_ERR_KEYVAL);
    MPI_Comm_set_attr(MPI_COMM_SELF, first, "p");
    MPI_Comm_set_attr(MPI_COMM_SELF, second, "q");
    MPI_Comm_get_attr(comm, second, (void *)&value, &found);
    CHECK(found && *(char *)value == 'x');
    MPI_Comm_free_keyval(&first);
    MPI_Comm_free(&comm);
    atexit(check_journal_at_exit);
}

static void thousands_of_keys(void)
{
    enum { COUNT = 5000 };
    static int keys[COUNT];
    MPI_Datatype copy;
    for (int i = 0; i < COUNT; i++) {
        MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &keys[i], NULL);
        MPI_Type_set_attr(MPI_INT, keys[i], &keys[i]);
    }
    MPI_Barrier(WORLD);
    MPI_Type_dup(MPI_INT, &copy);
    for (int i = 0, found, *value; i < COUNT; i++) {
        MPI_Type_get_attr(copy, keys[i], (void *)&value, &found);
        CHECK(found && value == &keys[i]);
    }
}

static void note_error(MPI_Comm *comm, int *code, ...)
{
    CHECK(*comm == WORLD);
    MPI_Error_string(*code, journal, &(int){0});
}

static void error_handlers(void)
{
    MPI_Errhandler handler;
    int class, code, found;
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    CHECK(MPI_Send(NULL, 0, MPI_INT, -9, 0, WORLD) == MPI_ERR_RANK && strcmp(journal, "invalid rank") == 0);
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "ours");
    MPI_Comm_call_errhandler(WORLD, code);
    MPI_Error_class(code, &found);
    CHECK(found == class && strcmp(journal, "ours") == 0);
}

static void topologies(void)
{
    MPI_Comm grid, row, ring;
    int sizes[2] = {0, 0}, around[4] = {-1, -1, -1, -1}, next = (rank + 1) % size;
    MPI_Dims_create(size, 2, sizes);
    MPI_Cart_create(WORLD, 2, sizes, (int[]){0, 1}, 1, &grid);
    MPI_Neighbor_alltoall((int[]){rank, rank, 10 + rank, 20 + rank}, 1, MPI_INT, around, 1, MPI_INT, grid);
    CHECK(sizes[0] == 3 && around[0] == (rank < 2 ? -1 : rank - 2) && around[2] == 20 + (rank ^ 1) &&
          around[3] == 10 + (rank ^ 1));
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    CHECK(size_of(row) == 2 && rank_in(row) == rank % 2);
    MPI_Dist_graph_create(WORLD, 1, &next, (int[]){1}, &rank, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, around, 1, MPI_INT, ring);
    CHECK(around[0] == next);
}

static void sessions(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    CHECK(MPI_Group_from_session_pset(session, "mpi://NOBODY", &group) == MPI_ERR_ARG);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "tag", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    CHECK(sum_over(MPI_Comm_fromint(MPI_Comm_toint(comm)), 1) == size);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

static void ports(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("service", MPI_INFO_NULL, port);
    }
    MPI_Barrier(WORLD);
    MPI_Lookup_name("service", MPI_INFO_NULL, port);
    (rank % 2 ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, half, &inter);
    CHECK(sum_over(inter, rank) == (rank % 2 ? 6 : 9));
    MPI_Comm_disconnect(&inter);
}

/* `child` is a copy of this program, and so another executable. */
static void spawning(void)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    CHECK(!journal[0]);
    journal[0] = 1;
    if (other != MPI_COMM_NULL) {
        CHECK(size == 5 && sum_over(other, *arguments[0] - '0') == 6);
        return;
    }
    char *commands[] = {"./communicators", "child"}, *words[][3] = {{"spawning", "1", NULL}, {"spawning", "7", NULL}};
    MPI_Comm_spawn_multiple(2, commands, (char **[]){words[0], words[1]}, (int[]){2, 3},
                            (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 1, WORLD, &other, MPI_ERRCODES_IGNORE);
    CHECK(sum_over(other, 1) == 2 + 3 * 7);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Comm_spawn("absent", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE) ==
          MPI_ERR_SPAWN);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(groups),
                                             CASE(many_at_once),
                                             CASE(intercommunicators),
                                             CASE(attributes),
                                             CASE(thousands_of_keys),
                                             CASE(error_handlers),
                                             CASE(topologies),
                                             CASE(sessions),
                                             CASE(ports),
                                             CASE(spawning),
                                             {0}};
    return run_case(cases, argc, argv);
}
