/* Folded memory, against a byte-by-byte oracle. */
#include "check.h"

#include <stdbool.h>
#include <stdint.h>

enum { BYTES = 40000, MOST_BLOCKS = 6, TRIALS = 150 };

/* Every rank works out every rank's layout and contents, from the same random numbers. */
struct model {
    size_t offsets[2 * MOST_BLOCKS];
    int blocks;
    unsigned char is_shared[BYTES], bytes[BYTES];
};

static void draw_model(struct model *model, int unit)
{
    memset(model->is_shared, 0, BYTES);
    int wanted = random_below(MOST_BLOCKS + 1), seed = random_below(256), at = 0;
    bool is_whole = random_below(10) == 0;
    for (model->blocks = 0; model->blocks < wanted; model->blocks++) {
        int start = is_whole ? 0 : at + unit * random_below(random_below(2) ? 8000 / unit : 3);
        int stop = is_whole ? BYTES : start + unit * (1 + random_below(random_below(2) ? 15000 / unit : 9));
        if (start < at || stop > BYTES)
            break;
        memset(model->is_shared + start, 1, stop - start);
        model->offsets[2L * model->blocks] = start;
        model->offsets[2L * model->blocks + 1] = at = stop;
    }
    for (int i = 0; i < BYTES; i++)
        model->bytes[i] = (unsigned char)(seed + i * 7 + i / 251);
}

static unsigned char *realise(const struct model *model)
{
    unsigned char *memory = SMPI_PARTIAL_SHARED_MALLOC(BYTES, model->offsets, model->blocks);
    memcpy(memory, model->bytes, BYTES);
    return memory;
}

static void expect_and_free(const struct model *model, unsigned char *memory)
{
    for (int i = 0; i < BYTES; i++)
        CHECK(model->is_shared[i] || memory[i] == model->bytes[i]);
    SMPI_SHARED_FREE(memory);
}

/* `length` bytes, in pieces of `piece` that are `stride` apart. */
struct walk {
    int offset, piece, stride;
    MPI_Datatype type;
};

static struct walk draw_walk(int length)
{
    struct walk walk = {.piece = (int[]){length, length / 2, 3, 20}[random_below(4)]};
    walk.stride = walk.piece + random_below(walk.piece);
    walk.offset = random_below(BYTES - length / walk.piece * walk.stride);
    MPI_Type_vector(length / walk.piece, walk.piece, walk.stride, MPI_BYTE, &walk.type);
    MPI_Type_commit(&walk.type);
    return walk;
}

static int position(struct walk walk, int i)
{
    return walk.offset + i / walk.piece * walk.stride + i % walk.piece;
}

enum way { SEND_FIRST, RECEIVE_FIRST, BUFFERED, BROADCAST, ALLGATHER, PUT, GET, WAY_COUNT };

/* From rank 0 to rank 1. */
static void move(enum way way, unsigned char *memory, struct walk from, struct walk to)
{
    struct walk own = rank == 0 ? from : to;
    unsigned char *start = memory + own.offset;
    if (way == BROADCAST) {
        MPI_Bcast(start, 1, own.type, 0, WORLD);
    } else if (way == ALLGATHER) {
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, start, (int[]){1, 0}, (int[]){0, 0}, own.type, WORLD);
    } else if (way == PUT || way == GET) {
        MPI_Win window;
        MPI_Win_create(memory, BYTES, 1, MPI_INFO_NULL, WORLD, &window);
        MPI_Win_fence(0, window);
        if (way == PUT && rank == 0)
            MPI_Put(start, 1, own.type, 1, to.offset, 1, to.type, window);
        if (way == GET && rank == 1)
            MPI_Get(start, 1, own.type, 0, from.offset, 1, from.type, window);
        MPI_Win_fence(0, window);
        MPI_Win_free(&window);
    } else {
        smpi_execute_benched((rank == 0) == (way == RECEIVE_FIRST));
        if (rank == 0)
            (way == BUFFERED ? MPI_Bsend : MPI_Send)(start, 1, own.type, 1, 0, WORLD);
        else
            MPI_Recv(start, 1, own.type, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
}

static void transfers(void)
{
    static struct model models[2];
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int trial = 0; trial < TRIALS * 2; trial++) {
        draw_model(&models[0], 1);
        draw_model(&models[1], 1);
        int length = 60 * (1 + random_below(random_below(2) ? 300 : 4));
        struct walk from = draw_walk(length), to = draw_walk(length);
        unsigned char *memory = realise(&models[rank]);
        move((enum way)(trial % WAY_COUNT), memory, from, to);
        for (int i = 0; i < length; i++)
            if (!models[0].is_shared[position(from, i)])
                models[1].bytes[position(to, i)] = models[0].bytes[position(from, i)];
        expect_and_free(&models[rank], memory);
        MPI_Type_free(&from.type);
        MPI_Type_free(&to.type);
    }
}

static void exclusive_or(void *given, void *combined, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count * 4; i++)
        ((unsigned char *)combined)[i] ^= ((unsigned char *)given)[i];
}

/* An element that is folded in any contribution has no result, so the receiver's own value stays. */
static void reductions(void)
{
    static struct model each, sent, received, mine;
    MPI_Op own_op;
    MPI_Op_create(exclusive_or, 1, &own_op);
    for (int trial = 0; trial < TRIALS; trial++) {
        int way = trial % 3, root = random_below(size), first = 4 * random_below(2000);
        int count = 1 + random_below((BYTES - first) / 4);
        memset(&sent, 0, sizeof sent);
        for (int other = 0; other < size; other++) {
            draw_model(&each, 4);
            mine = other == rank ? each : mine;
            for (int i = 0; i < BYTES && (way != 2 || other <= rank); i++) {
                sent.is_shared[i] |= each.is_shared[i];
                sent.bytes[i] ^= each.bytes[i];
            }
        }
        draw_model(&received, 4);
        unsigned char *in = realise(&mine), *out = realise(&received);
        MPI_Op op = trial % 2 ? own_op : MPI_BXOR;
        if (way == 0)
            MPI_Reduce(in + first, out, count, MPI_UINT32_T, op, root, WORLD);
        else
            (way == 1 ? MPI_Allreduce : MPI_Scan)(in + first, out, count, MPI_UINT32_T, op, WORLD);
        for (int i = 0; i < 4 * count && (way || rank == root); i++)
            if (!sent.is_shared[first + i])
                received.bytes[i] = sent.bytes[first + i];
        expect_and_free(&mine, in);
        expect_and_free(&received, out);
    }
    MPI_Op_free(&own_op);
}

static double real_kibibytes(const char *file, const char *label)
{
    char line[256];
    double value = -1;
    FILE *stream = fopen(file, "r");
    while (stream && value < 0 && fgets(line, sizeof line, stream))
        if (strncmp(line, label, strlen(label)) == 0)
            value = strtod(line + strlen(label), NULL);
    CHECK(stream && fclose(stream) == 0 && value >= 0);
    return value;
}

/* Each rank has 8 GiB, writes 16 MiB of it and sends it all. With an argument, it keeps a private byte past 4 GiB. */
static void far_larger_than_memory(void)
{
    const size_t bytes = (size_t)8 << 30, kept = ((size_t)5 << 30) + 7, offsets[] = {0, kept, kept + 1, bytes};
    char *out = *arguments ? SMPI_PARTIAL_SHARED_MALLOC(bytes, offsets, 2) : SMPI_SHARED_MALLOC(bytes);
    char *in = *arguments ? SMPI_PARTIAL_SHARED_MALLOC(bytes, offsets, 2) : SMPI_SHARED_MALLOC(bytes);
    CHECK(out && in && (out + bytes <= in || in + bytes <= out));
    memset(out, 1, 16 << 20);
    out[kept] = (char)rank;
    double start = MPI_Wtime();
    MPI_Sendrecv(out, 1 << 30, MPI_DOUBLE, (rank + 1) % size, 0, in, 1 << 30, MPI_DOUBLE, (rank + size - 1) % size, 0,
                 WORLD, MPI_STATUS_IGNORE);
    CHECK(MPI_Wtime() - start > (double)bytes / 25e9 && (!*arguments || in[kept] == (char)((rank + size - 1) % size)));
    MPI_Allreduce(out, in, 1 << 30, MPI_INT64_T, MPI_BOR, WORLD);
    MPI_Reduce(out, in, 1 << 30, MPI_INT64_T, MPI_BOR, 0, WORLD);
    if (rank == 0)
        printf("%.0f\n",
               (real_kibibytes("/proc/self/smaps_rollup", "Pss:") + real_kibibytes("/proc/self/status", "VmPTE:")) /
                   1024);
    MPI_Barrier(WORLD);
    SMPI_SHARED_FREE(in);
    free(out);
}

static void resizing(void)
{
    char *whole = realloc(SMPI_SHARED_MALLOC(100), 1 << 22),
         *part = SMPI_PARTIAL_SHARED_MALLOC(50000, ((size_t[]){4, 49000}), 1);
    memset(whole, 1, 1 << 22);
    memcpy(part, "abc", 4);
    part[49999] = 'z';
    char *grown = realloc(part, 90000);
    CHECK(grown && strcmp(grown, "abc") == 0 && grown[49999] == 'z');
    free(whole);
    free(grown);
}

static int calls;

static int *make_table(int value)
{
    calls++;
    int *table = malloc(sizeof *table);
    *table = value;
    return table;
}

static void shared_calls(void)
{
    const int *first = SMPI_SHARED_CALL(make_table, "one", 10 + rank),
              *second = SMPI_SHARED_CALL(make_table, "two", 20 + rank);
    MPI_Allreduce(MPI_IN_PLACE, &calls, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(*first == 10 && *second == 20 && calls == 2 && first == SMPI_SHARED_CALL(make_table, "one", 0));
}

static void bad_blocks(void)
{
    size_t offsets[4];
    for (int i = 0; i < 4; i++)
        offsets[i] = strtoull(arguments[i], NULL, 10);
    SMPI_SHARED_FREE(SMPI_PARTIAL_SHARED_MALLOC(100, offsets, 2));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(transfers),
                                             CASE(reductions),
                                             CASE(far_larger_than_memory),
                                             CASE(resizing),
                                             CASE(shared_calls),
                                             CASE(bad_blocks),
                                             {0}};
    return run_case(cases, argc, argv);
}
