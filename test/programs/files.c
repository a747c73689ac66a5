#include "check.h"

#include <sys/stat.h>

enum {
    FILE_BYTES = 1500000,
    WRITABLE = MPI_MODE_CREATE | MPI_MODE_RDWR,
    TEMPORARY = WRITABLE | MPI_MODE_DELETE_ON_CLOSE
};

static MPI_File open_file(MPI_Comm comm, const char *name, int mode)
{
    MPI_File file;
    CHECK(MPI_File_open(comm, name, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static int count_in(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static MPI_Offset size_of(MPI_File file)
{
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    return bytes;
}

static MPI_Datatype resized(MPI_Datatype type, MPI_Aint extent)
{
    MPI_Datatype result;
    MPI_Type_create_resized(type, 0, extent, &result);
    MPI_Type_commit(&result);
    MPI_Type_free(&type);
    return result;
}

/* Cuts a tile into runs and gives each to a rank or to nobody. Returns this rank's type, and each byte's owner. */
static MPI_Datatype random_tile(int tile, signed char *owners)
{
    int *lengths = malloc(tile * sizeof *lengths), *starts = malloc(tile * sizeof *starts), count = 0;
    int longest = 1 << random_below(17), is_regular = random_below(2), length = 1 + random_below(longest);
    for (int at = 0, run = 0; at < tile; at += length, run++) {
        int owner = is_regular ? run % size : random_below(size + 1) - 1;
        length = is_regular ? length : 1 + random_below(longest);
        length = length < tile - at ? length : tile - at;
        memset(owners + at, owner, length);
        lengths[count] = length;
        starts[count] = at;
        count += owner == rank;
    }
    MPI_Datatype type;
    MPI_Type_indexed(count, lengths, starts, MPI_BYTE, &type);
    free(lengths);
    free(starts);
    return resized(type, tile);
}

static void access_in_form(MPI_File file, int form, int is_write, char *data, int count, MPI_Datatype type)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_File_seek(file, 0, MPI_SEEK_SET);
    if (form == 0)
        is_write ? MPI_File_write(file, data, count, type, &status) : MPI_File_read(file, data, count, type, &status);
    else if (form == 1)
        is_write ? MPI_File_write_at_all(file, 0, data, count, type, &status)
                 : MPI_File_read_at_all(file, 0, data, count, type, &status);
    else if (form == 2)
        is_write ? MPI_File_iwrite_all(file, data, count, type, &request)
                 : MPI_File_iread_all(file, data, count, type, &request);
    else if (form == 3)
        is_write ? MPI_File_iwrite_at(file, 0, data, count, type, &request)
                 : MPI_File_iread_at(file, 0, data, count, type, &request);
    else if (is_write)
        CHECK(!MPI_File_write_all_begin(file, data, count, type) && !MPI_File_write_all_end(file, data, &status));
    else
        CHECK(!MPI_File_read_all_begin(file, data, count, type) && !MPI_File_read_all_end(file, data, &status));
    if (form == 2 || form == 3)
        MPI_Wait(&request, &status);
    CHECK(count_in(&status, type) == count);
    MPI_File_sync(file);
}

/* The oracle is an array that every rank writes all the bytes of. The file is kept between rounds, so holes have
 * values. */
static void random_views(void)
{
    char *oracle = calloc(FILE_BYTES, 1), *data = calloc(2, FILE_BYTES), *back = malloc(2 * (size_t)FILE_BYTES);
    signed char *owners = calloc(FILE_BYTES, 1);
    MPI_File file = open_file(WORLD, "views", TEMPORARY);
    for (int round = 0; round < 25; round++) {
        int tile = 1 + random_below(1 << random_below(20)), start = random_below(100), step = 1 + random_below(2);
        int end = start + random_below(FILE_BYTES - start), count = 0;
        MPI_Datatype filetype = random_tile(tile, owners), type;
        MPI_Type_dup(MPI_BYTE, &type);
        type = resized(type, step);
        for (int at = start; at < end; at++) {
            int owner = (int)owners[(at - start) % tile];
            if (owner >= 0)
                oracle[at] = (char)(at * 7 + round + owner);
            if (owner == rank)
                data[(size_t)step * count++] = oracle[at];
        }
        MPI_File_set_view(file, start, MPI_BYTE, filetype, "native", MPI_INFO_NULL);
        MPI_Type_free(&filetype);
        access_in_form(file, random_below(5), 1, data, count, type);
        access_in_form(file, random_below(5), 0, back, count, type);
        for (size_t i = 0; i < (size_t)count; i++)
            CHECK(back[i * step] == data[i * step]);
        FILE *plain = fopen("views", "rb");
        memset(back, 0, FILE_BYTES);
        CHECK(plain && fread(back, 1, FILE_BYTES, plain) == (size_t)size_of(file) && !memcmp(back, oracle, FILE_BYTES));
        fclose(plain);
        MPI_Type_free(&type);
    }
    MPI_File_close(&file);
    CHECK(access("views", F_OK) != 0);
    free(oracle);
    free(data);
    free(back);
    free(owners);
}

static void pointers(void)
{
    MPI_File file = open_file(WORLD, "pointers", WRITABLE);
    MPI_Status status;
    MPI_Offset position;
    int values[64], seen = 0;
    MPI_File_set_size(file, 0);
    MPI_File_set_view(file, 8, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, &status);
    MPI_File_write_shared(file, &rank, 1, MPI_INT, &status);
    MPI_File_seek_shared(file, -size, MPI_SEEK_END);
    MPI_File_get_position_shared(file, &position);
    CHECK(position == size && size_of(file) == 8 + 8 * size);
    MPI_File_read(file, values, 2 * size, MPI_INT, &status);
    for (int i = 0; i < size; i++)
        seen |= (values[i] == i) << values[size + i];
    CHECK(seen == (1 << size) - 1);
    MPI_File_seek(file, -1, MPI_SEEK_CUR);
    MPI_File_get_position(file, &position);
    MPI_File_get_byte_offset(file, position, &position);
    CHECK(position == 4 + 8 * size);
    MPI_File_close(&file);
    file = open_file(WORLD, "pointers", MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_DELETE_ON_CLOSE);
    MPI_File_get_position(file, &position);
    CHECK(position == 8 + 8 * size);
    MPI_File_preallocate(file, 1);
    CHECK(size_of(file) == position);
    MPI_File_close(&file);
}

static void errors(void)
{
    MPI_File file;
    MPI_Status status;
    MPI_Request request;
    char text[8] = "";
    CHECK(MPI_File_open(WORLD, "absent/f", WRITABLE, MPI_INFO_NULL, &file) == MPI_ERR_NO_SUCH_FILE &&
          file == MPI_FILE_NULL);
    CHECK(MPI_File_open(WORLD, ".", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_ERR_BAD_FILE);
    CHECK(MPI_File_open(WORLD, "f", MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file) == MPI_ERR_AMODE);
    CHECK(MPI_File_open(WORLD, "f", rank ? WRITABLE : TEMPORARY, MPI_INFO_NULL, &file) == MPI_ERR_NOT_SAME);
    CHECK(MPI_File_sync(MPI_FILE_NULL) == MPI_ERR_FILE && MPI_File_delete("f", MPI_INFO_NULL) == MPI_ERR_NO_SUCH_FILE);
    CHECK(!MPI_File_open(WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK(MPI_File_write(file, text, 1, MPI_CHAR, &status) == MPI_ERR_NO_SPACE && count_in(&status, MPI_CHAR) == 0);
    CHECK(!MPI_File_iwrite_all(file, text, 1, MPI_CHAR, &request));
    CHECK(MPI_Wait(&request, &status) == MPI_ERR_NO_SPACE);
    CHECK(MPI_File_read(file, text, 1, MPI_CHAR, &status) == MPI_ERR_ACCESS);
    CHECK(MPI_File_write_at(file, -1, text, 1, MPI_CHAR, &status) == MPI_ERR_ARG);
    CHECK(MPI_File_write_all_end(file, text, &status) == MPI_ERR_IO);
    CHECK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "braille", MPI_INFO_NULL) == MPI_ERR_UNSUPPORTED_DATAREP);
    MPI_File_close(&file);

    file = open_file(WORLD, "f", TEMPORARY);
    CHECK(MPI_File_open(WORLD, "f", WRITABLE | MPI_MODE_EXCL, MPI_INFO_NULL, &(MPI_File){0}) == MPI_ERR_FILE_EXISTS);
    MPI_File_write_at_all(file, 0, "abc", 3, MPI_CHAR, &status);
    MPI_File_read_at(file, 1, text, 7, MPI_CHAR, &status);
    CHECK(count_in(&status, MPI_CHAR) == 2 && strcmp(text, "bc") == 0);
    MPI_File_close(&file);
}

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = 1;
    return type == MPI_INT && !state ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int to_digits(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *state)
{
    for (int i = 0; i < count; i++)
        ((char *)stored)[i] = (char)('0' + ((int *)memory)[position + i]);
    return type == MPI_INT && !state ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static void representations(void)
{
    MPI_File file = open_file(WORLD, "converted", TEMPORARY);
    MPI_Datatype column;
    MPI_Aint extent;
    MPI_Status status;
    unsigned char bytes[8];
    long values[2] = {-2 - rank, 258}, back[2];
    MPI_Type_create_subarray(2, (int[]){2, size}, (int[]){2, 1}, (int[]){0, rank}, MPI_ORDER_C, MPI_LONG, &column);
    MPI_Type_commit(&column);
    MPI_File_set_view(file, 0, MPI_LONG, column, "external32", MPI_INFO_NULL);
    MPI_File_get_type_extent(file, column, &extent);
    MPI_Type_free(&column);
    MPI_File_write_all(file, values, 2, MPI_LONG, &status);
    MPI_File_read_at(file, 0, back, 2, MPI_LONG, &status);
    CHECK(extent == 8L * size && count_in(&status, MPI_LONG) == 2 && !memcmp(values, back, sizeof back));
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_read_at_all(file, 4L * size - 4, bytes, 8, MPI_BYTE, &status);
    CHECK(!memcmp(bytes, (unsigned char[]){255, 255, 255, 255 - size, 0, 0, 1, 2}, 8));

    CHECK(!MPI_Register_datarep("digits", MPI_CONVERSION_FN_NULL, to_digits, one_byte, NULL));
    CHECK(MPI_Register_datarep("digits", MPI_CONVERSION_FN_NULL, to_digits, one_byte, NULL) == MPI_ERR_DUP_DATAREP);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "digits", MPI_INFO_NULL);
    MPI_File_write_ordered(file, (int[]){rank, 9}, 2, MPI_INT, &status);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_read(file, bytes, 4, MPI_BYTE, &status);
    CHECK(!memcmp(bytes, "0919", 4));
    MPI_File_close(&file);
}

static void folded(void)
{
    enum { BYTES = 64 << 20 };
    char *block = SMPI_PARTIAL_SHARED_MALLOC(BYTES, ((size_t[]){2, BYTES}), 1);
    MPI_File file = open_file(WORLD, "folded", TEMPORARY);
    struct stat status;
    block[1] = (char)(rank + 1);
    MPI_File_write_ordered(file, block, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, block, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(block[1] == 1 && size_of(file) == (MPI_Offset)BYTES * size);
    CHECK(stat("folded", &status) == 0 && status.st_blocks * 512 < BYTES);
    MPI_File_close(&file);
    SMPI_SHARED_FREE(block);
}

/* PATH PIECE PIECES: the ranks' pieces alternate. Prints the time of the slowest write, in ms, and the file's size. */
static void interleaved(void)
{
    const char *path = arguments[0] ? arguments[0] : "interleaved";
    int piece = arguments[0] ? (int)strtol(arguments[1], NULL, 10) : 10,
        pieces = arguments[0] ? (int)strtol(arguments[2], NULL, 10) : 100;
    char *data = calloc(pieces, piece);
    MPI_File file = open_file(WORLD, path, TEMPORARY);
    MPI_Datatype type;
    MPI_Type_contiguous(piece, MPI_BYTE, &type);
    type = resized(type, (MPI_Aint)piece * size);
    MPI_File_set_view(file, (MPI_Offset)piece * rank, MPI_BYTE, type, "native", MPI_INFO_NULL);
    double start = MPI_Wtime();
    MPI_File_write_all(file, data, pieces * piece, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    if (rank == 0)
        printf("%.0f %lld\n", 1000 * (MPI_Wtime() - start), (long long)size_of(file));
    MPI_File_close(&file);
    MPI_Type_free(&type);
    free(data);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(random_views), CASE(pointers),    CASE(errors), CASE(representations),
                                             CASE(folded),       CASE(interleaved), {0}};
    return run_case(cases, argc, argv);
}
