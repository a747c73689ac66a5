/* Correct uses of buffers that look like faults. */
#include "check.h"

#include <complex.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHARE(buffer, count, type) MPI_Bcast(buffer, count, type, 0, MPI_COMM_WORLD)

typedef double real;

struct point {
    double x, y, z;
    int id;
};

struct triple {
    int values[3];
};

static int rank;
static double grid[4][4];
static _Thread_local int own[2];

static void share_with(void *base, MPI_Datatype base_type, void *other, MPI_Datatype other_type, MPI_Datatype *type)
{
    MPI_Aint places[2];
    MPI_Get_address(base, &places[0]);
    MPI_Get_address(other, &places[1]);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, places[1] - places[0]},
                           (MPI_Datatype[]){base_type, other_type}, type);
    MPI_Type_commit(type);
}

static void displacements_that_leave_the_object(void)
{
    struct point point = {0};
    int steps = 0, *block = calloc(1, sizeof *block);
    double width = 0;
    MPI_Datatype type;
    share_with(&steps, MPI_INT, &width, MPI_DOUBLE, &type);
    SHARE(&steps, 1, type);
    MPI_Type_free(&type);
    share_with(&point.y, MPI_DOUBLE, &point.id, MPI_INT, &type);
    SHARE(&point.y, 1, type);
    MPI_Type_free(&type);
    share_with(block, MPI_INT, grid, MPI_DOUBLE, &type);
    SHARE(block, 1, type);
    MPI_Type_free(&type);
    SHARE(&point.x, 3, MPI_DOUBLE);
    SHARE(&point, 3, MPI_DOUBLE);
    free(block);
}

static void types_that_agree(void)
{
    long wide = 0;
    double complex wave[2] = {0};
    enum { RED } colour = RED;
    union {
        int whole;
        float fraction;
    } either = {0};
    struct {
        double value;
        int index;
    } best[2] = {0};
    _Alignas(double) char raw[16] = "";
    void *address = NULL;
    real value = 0;
    SHARE(&wide, 1, MPI_LONG_LONG);
    SHARE(&wide, sizeof wide, MPI_BYTE);
    SHARE(wave, 4, MPI_DOUBLE);
    SHARE(grid, 8, MPI_C_DOUBLE_COMPLEX);
    SHARE(&colour, 1, MPI_INT);
    SHARE(&either, 1, MPI_FLOAT);
    SHARE(best, 2, MPI_DOUBLE_INT);
    SHARE(raw, 2, MPI_DOUBLE);
    SHARE(&address, 1, MPI_AINT);
    SHARE(own, 1, MPI_2INT);
    SHARE(&wide, 0, MPI_FLOAT);
    if (sizeof value == sizeof(float))
        SHARE(&value, 1, MPI_FLOAT);
    else
        SHARE(&value, 1, MPI_DOUBLE);
}

static void sizes_that_are_not_declared(double parameter[1], int columns, double rows[][columns])
{
    struct {
        int count;
        double values[1];
    } *open = calloc(1, 64);
    double *block = calloc(4, sizeof *block), *from_one = block - 1;
    SHARE(parameter, 16, MPI_DOUBLE);
    SHARE(rows[1], 12, MPI_DOUBLE);
    SHARE(grid[1], 12, MPI_DOUBLE);
    SHARE(open->values, 7, MPI_DOUBLE);
    SHARE(&from_one[1], 4, MPI_DOUBLE);
    free(open);
    free(block);

    size_t room = 2;
    char text[] = "a line that is longer than the block which was allocated for it\n", *line = malloc(room);
    FILE *file = fmemopen(text, strlen(text), "r");
    int length = (int)getline(&line, &room, file);
    SHARE(line, length, MPI_CHAR);
    fclose(file);
    free(line);
}

static struct triple make_triple(void)
{
    return (struct triple){{1, 2, 3}};
}

static void arguments_keep_their_meaning(void)
{
    int values[3] = {4, 5, 6}, *next = values, sums[3];
    MPI_Request request;
    MPI_Allreduce(next++, sums, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    CHECK(next == values + 1 && sums[0] == 4);
    MPI_Allreduce(make_triple().values, sums, 3, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    CHECK(sums[2] == 3);
    MPI_Iallreduce(&(int){7}, sums, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, sums, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    CHECK(sums[0] == 7);
    MPI_Reduce(values, rank ? (void *)&rank : sums, 3, MPI_INT, MPI_MAX, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    displacements_that_leave_the_object();
    types_that_agree();
    sizes_that_are_not_declared(grid[0], 4, grid);
    arguments_keep_their_meaning();
    return MPI_Finalize();
}
