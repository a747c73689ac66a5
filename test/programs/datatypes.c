/* Holds random nested datatypes to their type maps, written out byte by byte. */
#include "check.h"

enum { MOST_BYTES = 20000, SPACE = 1 << 20, ORIGIN = SPACE / 2 };

struct model {
    MPI_Datatype type;
    int size;
    long offsets[MOST_BYTES];
};

static unsigned char source[SPACE], target[SPACE];

static long extent_of(const struct model *model)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(model->type, &lb, &extent);
    return extent;
}

static void append(struct model *model, const struct model *old, long start, int count)
{
    for (int i = 0; i < count * old->size; i++)
        model->offsets[model->size++] = start + i / old->size * extent_of(old) + old->offsets[i % old->size];
}

static void release(struct model *model)
{
    int ignored, combiner;
    MPI_Type_get_envelope(model->type, &ignored, &ignored, &ignored, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(&model->type);
    free(model);
}

static struct model *random_model(int depth);

static void make_struct(struct model *model, const struct model *old, int depth)
{
    struct model *other = random_model(depth - 1);
    int lengths[] = {random_below(3), 1 + random_below(2)};
    MPI_Aint starts[] = {random_below(40) - 20, random_below(2) ? lengths[0] * extent_of(old) : 200 + random_below(9)};
    MPI_Type_create_struct(2, lengths, starts, (MPI_Datatype[]){old->type, other->type}, &model->type);
    append(model, old, starts[0], lengths[0]);
    append(model, other, starts[1], lengths[1]);
    release(other);
}

static void make_derived(struct model *model, const struct model *old, int depth)
{
    int count = random_below(4), length = 1 + random_below(2), stride = random_below(8) - 3, lengths[3], starts[3];
    long extent = extent_of(old);
    switch (random_below(5)) {
    case 0:
        MPI_Type_vector(count, length, stride, old->type, &model->type);
        for (int i = 0; i < count; i++)
            append(model, old, extent * i * stride, length);
        break;
    case 1:
        for (int i = 0; i < count; i++)
            append(model, old, (starts[i] = 2 * i + random_below(2)) * extent, lengths[i] = random_below(3));
        MPI_Type_indexed(count, lengths, starts, old->type, &model->type);
        break;
    case 2:
        MPI_Type_create_subarray(2, (int[]){3, 3}, (int[]){2, length}, (int[]){1, 3 - length}, MPI_ORDER_C, old->type,
                                 &model->type);
        for (int row = 1; row < 3; row++)
            append(model, old, (3 * row + 3 - length) * extent, length);
        break;
    case 3:
        MPI_Type_create_resized(old->type, stride, extent + 4L * count, &model->type);
        append(model, old, 0, 1);
        break;
    default:
        make_struct(model, old, depth);
    }
}

static struct model *random_model(int depth)
{
    static const MPI_Datatype basics[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE};
    struct model *model = calloc(1, sizeof *model);
    if (depth > 0) {
        struct model *old = random_model(depth - 1);
        make_derived(model, old, depth);
        release(old);
        return model;
    }
    int kind = random_below(4);
    model->type = basics[kind];
    for (; model->size < 1 << kind; model->size++)
        model->offsets[model->size] = model->size;
    return model;
}

static long offset_of(const struct model *model, int byte)
{
    return ORIGIN + byte / model->size * extent_of(model) + model->offsets[byte % model->size];
}

/* Overlapping bytes are written in order, so the oracle is right for them too. */
static void transfer(struct model *from, struct model *to)
{
    static unsigned char expected[SPACE];
    int count = 1 + random_below(4), bytes = count * from->size, reported;
    MPI_Type_commit(&from->type);
    MPI_Type_commit(&to->type);
    MPI_Type_size(from->type, &reported);
    CHECK(reported == from->size);
    if (!to->size || (bytes / to->size + 1) * labs(extent_of(to)) > ORIGIN / 2)
        return;
    for (int byte = 0; byte < bytes; byte++)
        expected[offset_of(to, byte)] = source[offset_of(from, byte)];
    MPI_Sendrecv(source + ORIGIN, count, from->type, rank, 0, target + ORIGIN, bytes / to->size + 1, to->type, rank, 0,
                 WORLD, MPI_STATUS_IGNORE);
    CHECK(memcmp(target, expected, SPACE) == 0);
}

static void random_types(void)
{
    for (int i = 0; i < SPACE; i++)
        source[i] = (unsigned char)random_below(256);
    for (int round = 0; round < 1500; round++) {
        struct model *from = random_model(random_below(5)), *to = random_model(random_below(5));
        transfer(from, to);
        release(from);
        release(to);
    }
}

static void bounds_and_decoding(void)
{
    MPI_Datatype record, cyclic, inner;
    MPI_Aint lb, extent;
    MPI_Count counts[4], large[3];
    int combiner, bytes;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){8, 16}, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &record);
    MPI_Type_get_extent(record, &lb, &extent);
    CHECK(lb == 8 && extent == 16);
    MPI_Type_vector_c(3000000000, 1, 2, record, &inner);
    MPI_Type_size(inner, &bytes);
    MPI_Type_get_envelope_c(inner, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
    MPI_Type_get_contents_c(inner, 0, 0, 3, 1, NULL, NULL, large, &record);
    CHECK(bytes == MPI_UNDEFINED && combiner == MPI_COMBINER_VECTOR && counts[2] == 3 && large[0] == 3000000000);
    /* Of 11 elements in blocks of 2 round 3 processes, the last has 4, 5 and 10. */
    MPI_Type_create_darray(3, 2, 1, (int[]){11}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2}, (int[]){3}, MPI_ORDER_C,
                           MPI_CHAR, &cyclic);
    MPI_Type_commit(&cyclic);
    char packed[4] = "";
    MPI_Pack("0123456789X", 1, cyclic, packed, 3, &(int){0}, WORLD);
    CHECK(strcmp(packed, "45X") == 0);
}

static void external32(void)
{
    unsigned char packed[20];
    long number = -2;
    long double real = 1.5L;
    MPI_Aint position = 0;
    MPI_Pack_external("external32", &number, 1, MPI_LONG, packed, sizeof packed, &position);
    MPI_Pack_external("external32", &real, 1, MPI_LONG_DOUBLE, packed, sizeof packed, &position);
    CHECK(position == 20 && memcmp(packed, "\xff\xff\xff\xfe\x3f\xff\x80\x00", 8) == 0);
    real = number = position = 0;
    MPI_Unpack_external("external32", packed, sizeof packed, &position, &number, 1, MPI_LONG);
    MPI_Unpack_external("external32", packed, sizeof packed, &position, &real, 1, MPI_LONG_DOUBLE);
    CHECK(number == -2 && real == 1.5L);
}

static void operators(void)
{
    struct {
        double value;
        int index;
    } own = {rank % 2, rank}, best;
    MPI_Allreduce(&own, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    CHECK(best.value == 1 && best.index == 1);
    static const struct {
        MPI_Op op;
        short result;
    } results[] = {{MPI_SUM, 9}, {MPI_PROD, 18}, {MPI_MIN, 3},  {MPI_MAX, 6}, {MPI_LAND, 1},
                   {MPI_LOR, 1}, {MPI_LXOR, 0},  {MPI_BAND, 2}, {MPI_BOR, 7}, {MPI_BXOR, 5}};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        short left = 6, right = 3;
        MPI_Reduce_local(&left, &right, 1, MPI_SHORT, results[i].op);
        CHECK(right == results[i].result);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(random_types), CASE(bounds_and_decoding), CASE(external32), CASE(operators), {0}};
    return run_case(cases, argc, argv);
}
