/* Holds every collective to a plain oracle, over random rank counts, roots, sizes, types, operators and forms. */
#include "check.h"

enum { GAP = -7, MODULUS = 1009 };
enum form { BLOCKING, NONBLOCKING, PERSISTENT };

/* An element is a pair of ints, `spread` ints apart. */
static struct {
    MPI_Comm comm;
    int rank, size, root, count, spread, is_in_place, is_sum;
    enum form form;
    MPI_Datatype type;
    MPI_Op op;
    int *counts, *starts, total;
    int *out, *in;
} trial;

static MPI_Request request;

static void complete(void)
{
    if (trial.form == PERSISTENT)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (trial.form == PERSISTENT)
        MPI_Request_free(&request);
}

#define RUN(Name, name, ...)                                                                                           \
    do {                                                                                                               \
        request = MPI_REQUEST_NULL;                                                                                    \
        if (trial.form == BLOCKING)                                                                                    \
            MPI_##Name(__VA_ARGS__, trial.comm);                                                                       \
        else if (trial.form == NONBLOCKING)                                                                            \
            MPI_I##name(__VA_ARGS__, trial.comm, &request);                                                            \
        else                                                                                                           \
            MPI_##Name##_init(__VA_ARGS__, trial.comm, MPI_INFO_NULL, &request);                                       \
        complete();                                                                                                    \
    } while (0)

struct pair {
    int a, b;
};

static int *element(int *buffer, int index)
{
    return buffer + (size_t)index * 2 * trial.spread;
}

static struct pair datum(int owner, int index)
{
    return (struct pair){1 + (owner * 31 + index * 7) % (MODULUS - 1), (owner * 17 + index) % MODULUS};
}

static struct pair get(int *buffer, int index)
{
    return (struct pair){element(buffer, index)[0], element(buffer, index)[trial.spread]};
}

static void set(int *buffer, int index, struct pair value)
{
    element(buffer, index)[0] = value.a;
    element(buffer, index)[trial.spread] = value.b;
}

/* Composing maps x -> a x + b is associative but not commutative. */
static struct pair combine(struct pair left, struct pair right)
{
    if (trial.is_sum)
        return (struct pair){left.a + right.a, left.b + right.b};
    return (struct pair){left.a * right.a % MODULUS, (left.a * right.b + left.b) % MODULUS};
}

static void user_operator(void *left, void *right, int *count, MPI_Datatype *type)
{
    CHECK(*type == trial.type);
    for (int i = 0; i < *count; i++)
        set(right, i, combine(get(left, i), get(right, i)));
}

static void write_data(int *buffer, int at, int owner, int first, int count)
{
    for (int i = 0; i < count; i++)
        set(buffer, at + i, datum(owner, first + i));
}

/* The elements at `at` must be those from `first` on, reduced over the owners from `low` to `high`. */
static void expect(int at, int low, int high, int first, int count)
{
    for (int i = 0; i < count; i++) {
        struct pair wanted = datum(low, first + i), found = get(trial.in, at + i);
        for (int owner = low + 1; owner <= high; owner++)
            wanted = combine(wanted, datum(owner, first + i));
        CHECK(found.a == wanted.a && found.b == wanted.b && (trial.spread == 1 || element(trial.in, at + i)[1] == GAP));
    }
}

/* Writes the rank's contribution where the call will look for it, and returns the send buffer. */
static void *contribute(int is_in_place, int at, int count)
{
    write_data(is_in_place ? trial.in : trial.out, is_in_place ? at : 0, trial.rank, 0, count);
    return is_in_place ? MPI_IN_PLACE : trial.out;
}

static void bcast(int is_vector)
{
    write_data(trial.in, 0, trial.rank + is_vector, 0, trial.count);
    RUN(Bcast, bcast, trial.in, trial.count, trial.type, trial.root);
    expect(0, trial.root + is_vector, 0, 0, trial.count);
}

static void gather(int is_vector)
{
    int own = trial.counts[trial.rank];
    void *send = contribute(trial.is_in_place && trial.rank == trial.root, trial.starts[trial.rank], own);
    if (is_vector)
        RUN(Gatherv, gatherv, send, own, trial.type, trial.in, trial.counts, trial.starts, trial.type, trial.root);
    else
        RUN(Gather, gather, send, own, trial.type, trial.in, own, trial.type, trial.root);
    for (int peer = 0; trial.rank == trial.root && peer < trial.size; peer++)
        expect(trial.starts[peer], peer, peer, 0, trial.counts[peer]);
}

static void scatter(int is_vector)
{
    int own = trial.counts[trial.rank], is_in_place = trial.is_in_place && trial.rank == trial.root;
    void *send = contribute(0, 0, trial.total), *receive = is_in_place ? MPI_IN_PLACE : trial.in;
    if (is_vector)
        RUN(Scatterv, scatterv, send, trial.counts, trial.starts, trial.type, receive, own, trial.type, trial.root);
    else
        RUN(Scatter, scatter, send, own, trial.type, receive, own, trial.type, trial.root);
    expect(0, trial.root, 0, trial.starts[trial.rank], is_in_place ? 0 : own);
}

static void allgather(int is_vector)
{
    int own = trial.counts[trial.rank];
    void *send = contribute(trial.is_in_place, trial.starts[trial.rank], own);
    if (is_vector)
        RUN(Allgatherv, allgatherv, send, own, trial.type, trial.in, trial.counts, trial.starts, trial.type);
    else
        RUN(Allgather, allgather, send, own, trial.type, trial.in, own, trial.type);
    for (int peer = 0; peer < trial.size; peer++)
        expect(trial.starts[peer], peer, peer, 0, trial.counts[peer]);
}

static void alltoall(int is_vector)
{
    for (int peer = 0; peer < trial.size; peer++) {
        trial.counts[peer] = is_vector ? (peer + trial.rank) % 3 * trial.count / 2 : trial.count;
        trial.starts[peer] = peer * trial.count;
    }
    void *send = contribute(trial.is_in_place, 0, trial.size * trial.count);
    if (is_vector)
        RUN(Alltoallv, alltoallv, send, trial.counts, trial.starts, trial.type, trial.in, trial.counts, trial.starts,
            trial.type);
    else
        RUN(Alltoall, alltoall, send, trial.count, trial.type, trial.in, trial.count, trial.type);
    for (int peer = 0; peer < trial.size; peer++)
        expect(trial.starts[peer], peer, peer, trial.rank * trial.count, trial.counts[peer]);
}

static void reduce(int to_everyone)
{
    int receives = to_everyone || trial.rank == trial.root;
    void *send = contribute(trial.is_in_place && receives, 0, trial.count);
    if (to_everyone)
        RUN(Allreduce, allreduce, send, trial.in, trial.count, trial.type, trial.op);
    else
        RUN(Reduce, reduce, send, trial.in, trial.count, trial.type, trial.op, trial.root);
    expect(0, 0, trial.size - 1, 0, receives ? trial.count : 0);
}

static void reduce_scatter(int is_vector)
{
    void *send = contribute(trial.is_in_place, 0, trial.total);
    if (is_vector)
        RUN(Reduce_scatter, reduce_scatter, send, trial.in, trial.counts, trial.type, trial.op);
    else
        RUN(Reduce_scatter_block, reduce_scatter_block, send, trial.in, trial.count, trial.type, trial.op);
    expect(0, 0, trial.size - 1, trial.starts[trial.rank], trial.counts[trial.rank]);
}

static void scan(int is_exclusive)
{
    void *send = contribute(trial.is_in_place, 0, trial.count);
    if (is_exclusive)
        RUN(Exscan, exscan, send, trial.in, trial.count, trial.type, trial.op);
    else
        RUN(Scan, scan, send, trial.in, trial.count, trial.type, trial.op);
    expect(0, 0, trial.rank - is_exclusive, 0, trial.rank < is_exclusive ? 0 : trial.count);
}

/* No rank may leave before the last has come. */
static void barrier(int is_late)
{
    double last_arrival = 0, arrival;
    smpi_execute_benched(is_late && trial.rank == trial.root ? 1 : 0);
    arrival = MPI_Wtime();
    MPI_Barrier(trial.comm);
    double departure = MPI_Wtime();
    MPI_Allreduce(&arrival, &last_arrival, 1, MPI_DOUBLE, MPI_MAX, trial.comm);
    CHECK(departure >= last_arrival);
}

static void run_on_members(void (*operation)(int), int variant, int uneven)
{
    MPI_Comm_rank(trial.comm, &trial.rank);
    size_t ints = (size_t)trial.size * trial.count * 2 * trial.spread + 1;
    int *memory = malloc((2 * ints + 2 * (size_t)trial.size) * sizeof(int));
    trial.out = memory;
    trial.in = memory + ints;
    trial.counts = memory + 2 * ints;
    trial.starts = trial.counts + trial.size;
    for (size_t i = 0; i < 2 * ints; i++)
        memory[i] = GAP;
    trial.total = 0;
    for (int peer = 0; peer < trial.size; trial.total += trial.counts[peer++]) {
        trial.counts[peer] = variant ? (peer + uneven) % 3 * trial.count / 2 : trial.count;
        trial.starts[peer] = trial.total;
    }
    smpi_execute_benched((trial.rank * uneven % 5) * 1e-5);
    operation(variant);
    free(memory);
    MPI_Comm_free(&trial.comm);
}

static void run_trial(void (*operation)(int), int variant, int largest_count)
{
    int shift = random_below(size), uneven = random_below(100), has_user_op = random_below(2);
    trial.size = 1 + random_below(size);
    trial.root = random_below(trial.size);
    trial.count = random_below(4) ? random_below(40) : random_below(largest_count);
    trial.spread = 1 + random_below(2);
    trial.is_in_place = random_below(2);
    trial.is_sum = !has_user_op || random_below(2);
    trial.form = (enum form)random_below(3);
    MPI_Datatype pair;
    MPI_Type_vector(2, 1, trial.spread, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, (MPI_Aint)(2 * sizeof(int)) * trial.spread, &trial.type);
    MPI_Type_commit(&trial.type);
    trial.op = MPI_SUM;
    if (has_user_op)
        MPI_Op_create(user_operator, trial.is_sum, &trial.op);
    int position = (rank + shift) % size;
    MPI_Comm_split(WORLD, position < trial.size ? 0 : MPI_UNDEFINED, position, &trial.comm);
    if (position < trial.size)
        run_on_members(operation, variant, uneven);
    MPI_Type_free(&pair);
    MPI_Type_free(&trial.type);
    if (has_user_op)
        MPI_Op_free(&trial.op);
}

/* Arguments: the start of the collectives' names, the number of trials of each, and the largest count. */
static void oracle(void)
{
    static const struct {
        const char *name;
        void (*run)(int);
        int variant;
    } operations[] = {{"bcast", bcast, 0},
                      {"gather", gather, 0},
                      {"gatherv", gather, 1},
                      {"scatter", scatter, 0},
                      {"scatterv", scatter, 1},
                      {"allgather", allgather, 0},
                      {"allgatherv", allgather, 1},
                      {"alltoall", alltoall, 0},
                      {"alltoallv", alltoall, 1},
                      {"reduce", reduce, 0},
                      {"allreduce", reduce, 1},
                      {"reduce_scatter", reduce_scatter, 1},
                      {"reduce_scatter_block", reduce_scatter, 0},
                      {"scan", scan, 0},
                      {"scan_exclusive", scan, 1},
                      {"barrier", barrier, 1}};
    int done = 0;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        for (long left = strtol(arguments[1], NULL, 10);
             left > 0 && strncmp(operations[i].name, arguments[0], strlen(arguments[0])) == 0; left--, done++)
            run_trial(operations[i].run, operations[i].variant, (int)strtol(arguments[2], NULL, 10));
    CHECK(done > 0);
}

/* Recursive doubling adds neighbours, then neighbouring sums, and rounding must show that order. */
static void rounding(void)
{
    static const double values[] = {1e16, 1, -1e16, 3};
    double sum;
    MPI_Allreduce(&values[rank], &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    CHECK(sum == (values[0] + values[1]) + (values[2] + values[3]));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(oracle), CASE(rounding), {0}};
    return run_case(cases, argc, argv);
}
