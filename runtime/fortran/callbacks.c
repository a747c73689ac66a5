/* Attributes, and the callbacks whose arguments differ from C's. */

#include "fortran/fortran.h"

#include <string.h>

/* C code may keep a pointer to a box, so each value has one for good. */
static struct map boxes_by_value, boxes;

void *fortran_box(MPI_Aint value)
{
    MPI_Aint *box = map_get(&boxes_by_value, value);
    if (!box) {
        box = memory_duplicate(&value, sizeof value);
        map_put(&boxes_by_value, value, box);
        map_put(&boxes, (uintptr_t)box, box);
    }
    return box;
}

MPI_Aint fortran_attribute(int key, const void *value)
{
    if ((key >= MPI_TAG_UB && key <= MPI_UNIVERSE_SIZE) ||
        (key > MPI_WIN_BASE && key <= MPI_WIN_MODEL && key != MPI_WIN_SIZE))
        return *(const int *)value;
    return key == MPI_WIN_SIZE || map_get(&boxes, (uintptr_t)value) ? *(const MPI_Aint *)value : (MPI_Aint)value;
}

/* A keyval's callbacks outlive it, with no call to tell when they end, so equal ones are kept once and for good. */
void *fortran_callbacks(struct fortran_callbacks callbacks)
{
    static struct map known;
    uint64_t key = hash_mix(callbacks.state) ^ (uintptr_t)callbacks.functions[0];
    struct fortran_callbacks *found;
    while ((found = map_get(&known, key)) && memcmp(found, &callbacks, sizeof callbacks) != 0)
        key++;
    if (!found) {
        found = memory_duplicate(&callbacks, sizeof callbacks);
        map_put(&known, key, found);
    }
    return found;
}

/* The old callbacks take default integers, which are the lower halves of these. */
typedef void copier(const int *handle, const int *key, MPI_Aint *state, MPI_Aint *value, MPI_Aint *copy, int *flag,
                    int *ierror);
typedef void deleter(const int *handle, const int *key, MPI_Aint *value, MPI_Aint *state, int *ierror);

int fortran_copy_callback(void *handle, int key, void *callbacks, void *value, void **copy, int *flag)
{
    struct fortran_callbacks own = *(struct fortran_callbacks *)callbacks;
    MPI_Aint given = fortran_attribute(key, value), made = 0;
    int error = MPI_SUCCESS;
    ((copier *)own.functions[0])(&(int){handle_to_int(handle)}, &key, &own.state, &given, &made, flag, &error);
    made = own.integer_bytes == sizeof(int) ? (int)made : made;
    *copy = made == given ? value : fortran_box(made);
    return error;
}

int fortran_delete_callback(void *handle, int key, void *value, void *callbacks)
{
    struct fortran_callbacks own = *(struct fortran_callbacks *)callbacks;
    int error = MPI_SUCCESS;
    ((deleter *)own.functions[1])(&(int){handle_to_int(handle)}, &key, &(MPI_Aint){fortran_attribute(key, value)},
                                  &own.state, &error);
    return error;
}

int fortran_query_callback(void *callbacks, MPI_Status *status)
{
    struct fortran_callbacks own = *(struct fortran_callbacks *)callbacks;
    int error = MPI_SUCCESS;
    ((void (*)(MPI_Aint *, MPI_Status *, int *))own.functions[0])((MPI_Aint *)own.state, status, &error);
    return error;
}

int fortran_free_callback(void *callbacks)
{
    struct fortran_callbacks own = *(struct fortran_callbacks *)callbacks;
    int error = MPI_SUCCESS;
    ((void (*)(MPI_Aint *, int *))own.functions[1])((MPI_Aint *)own.state, &error);
    return error;
}

int fortran_cancel_callback(void *callbacks, int is_complete)
{
    struct fortran_callbacks own = *(struct fortran_callbacks *)callbacks;
    int error = MPI_SUCCESS;
    ((void (*)(MPI_Aint *, int *, int *))own.functions[2])((MPI_Aint *)own.state, &is_complete, &error);
    return error;
}

/* The predefined callbacks, which a Fortran program may also call. */

static void copy_nothing(void *handle UNUSED, void *key UNUSED, void *state UNUSED, void *value UNUSED,
                         void *copy UNUSED, int *flag, int *ierror)
{
    *flag = false;
    *ierror = MPI_SUCCESS;
}

static void copy_value(void *handle UNUSED, void *key UNUSED, void *state UNUSED, const MPI_Aint *value, MPI_Aint *copy,
                       int *flag, int *ierror)
{
    *copy = *value;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void delete_nothing(void *handle UNUSED, void *key UNUSED, void *value UNUSED, void *state UNUSED, int *ierror)
{
    *ierror = MPI_SUCCESS;
}

EXPORT void mpi_dup_fn_(void *handle UNUSED, void *key UNUSED, void *state UNUSED, const int *value, int *copy,
                        int *flag, int *ierror)
{
    *copy = *value;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

#define SAME_AS(function) EXPORT __attribute__((alias(#function))) typeof(function)

SAME_AS(copy_nothing) mpi_null_copy_fn_, mpi_comm_null_copy_fn_, mpi_type_null_copy_fn_, mpi_win_null_copy_fn_;
SAME_AS(copy_value) mpi_comm_dup_fn_, mpi_type_dup_fn_, mpi_win_dup_fn_;
SAME_AS(delete_nothing)
mpi_null_delete_fn_, mpi_comm_null_delete_fn_, mpi_type_null_delete_fn_, mpi_win_null_delete_fn_;
