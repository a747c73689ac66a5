/* Each case passes a buffer that does not fit. The test finds the line of the call by the comment on it. */
#include <mpi.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define RECEIVE(buffer, count, type) MPI_Recv(buffer, count, type, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)

struct particle {
    int id;
    double mass;
    char tag;
};

static const char *chosen;
static double field[8];
/* These hide the faults from the compiler. */
static volatile int one = 1, nine = 9;

static int is(const char *name)
{
    return strcmp(chosen, name) == 0;
}

static MPI_Datatype particle_type(MPI_Aint mass_at)
{
    MPI_Datatype type, members[] = {MPI_INT, MPI_DOUBLE};
    int lengths[] = {1, 1};
    MPI_Aint places[] = {0, mass_at};
    MPI_Type_create_struct(2, lengths, places, members, &type);
    MPI_Type_commit(&type);
    return type;
}

static void wrong_types(int *numbers, double **rows)
{
    struct particle many[4];
    long wide;
    MPI_Datatype type;
    MPI_Type_create_hvector(3, 1, 6, MPI_INT, &type);
    MPI_Type_commit(&type);
    if (is("kind"))
        RECEIVE(numbers, one, MPI_FLOAT); /* kind */
    if (is("sign"))
        RECEIVE((void *)(numbers + 1), one, MPI_UNSIGNED); /* sign */
    if (is("width"))
        RECEIVE(&wide, one, MPI_INT); /* width */
    if (is("rows"))
        RECEIVE(rows, one, MPI_DOUBLE); /* rows */
    if (is("member"))
        RECEIVE(&many[1].id, one, MPI_FLOAT); /* member */
    if (is("padding"))
        RECEIVE(many, one, particle_type(sizeof(int))); /* padding */
    if (is("extent"))
        RECEIVE(many, 2, particle_type(offsetof(struct particle, mass))); /* extent */
    if (is("stride"))
        RECEIVE(numbers, one, type); /* stride */
    MPI_Type_free(&type);
}

static void overruns(void *block)
{
    int local[8], varying[nine - 1];
    MPI_Win window;
    if (is("local"))
        RECEIVE(local, nine, MPI_INT); /* local */
    if (is("varying"))
        RECEIVE(varying, nine, MPI_INT); /* varying */
    if (is("global"))
        RECEIVE(&field[7], 2, MPI_DOUBLE); /* global */
    if (is("before"))
        RECEIVE(local - one, 2, MPI_INT); /* before */
    if (is("heap"))
        RECEIVE(block, nine, MPI_INT); /* heap */
    if (is("window"))
        MPI_Win_create(local, 33, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window); /* window */
    if (is("null"))
        MPI_Win_create(NULL, 8, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window); /* null */
    if (is("unmapped"))
        MPI_Win_create((void *)4096, 8, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window); /* unmapped */
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    chosen = argv[1];
    int *numbers = calloc(8, sizeof *numbers); /* allocation */
    if (rank == 0) {
        wrong_types(numbers, (double *[]){field});
        overruns(numbers);
    } else {
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    free(numbers);
    return MPI_Finalize();
}
