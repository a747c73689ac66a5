#include "mpi/object.h"

#include "base/text.h"

struct errhandler *errhandler_find(MPI_Errhandler handle)
{
    static struct errhandler predefined[] = {
        {.handle = MPI_ERRORS_ARE_FATAL}, {.handle = MPI_ERRORS_ABORT}, {.handle = MPI_ERRORS_RETURN}};
    for (size_t i = 0; i < COUNT_OF(predefined); i++)
        if (predefined[i].handle == handle)
            return &predefined[i];
    return handle_object(handle, HANDLE_ERRHANDLER);
}

struct errhandler *errhandler_create(enum handle_kind kind, void (*function)(void *, int *, ...))
{
    struct errhandler *errhandler = NEW(struct errhandler);
    *errhandler = (struct errhandler){handle_create(HANDLE_ERRHANDLER, errhandler), 1, kind, function};
    return errhandler;
}

struct errhandler *errhandler_retain(struct errhandler *errhandler)
{
    errhandler->references += errhandler->function != nullptr;
    return errhandler;
}

void errhandler_release(struct errhandler *errhandler)
{
    if (errhandler && errhandler->function && --errhandler->references == 0) {
        handle_destroy(errhandler->handle);
        free(errhandler);
    }
}

void object_set_errhandler(struct object *object, struct errhandler *errhandler)
{
    errhandler_retain(errhandler);
    errhandler_release(object->errhandler);
    object->errhandler = errhandler;
}

void object_set_name(struct object *object, const char *name)
{
    free(object->name);
    object->name = text_format("%.*s", MPI_MAX_OBJECT_NAME - 1, name);
}

void object_clear(struct object *object)
{
    errhandler_release(object->errhandler);
    free(object->name);
    info_destroy(object->hints);
}
