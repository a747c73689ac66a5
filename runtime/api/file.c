/* Opening files, their views and their pointers. */
#include "api/file.h"

#include "base/text.h"

#include <string.h>

enum { ACCESS_MODES = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR, ALL_MODES = 2 * MPI_MODE_WRONLY - 1 };

/* A replay has no program to hear of an error. */
static struct object *file_defaults(void)
{
    struct process_extras *extras = process_extras();
    if (!extras->file_defaults) {
        extras->file_defaults = NEW(struct object);
        *extras->file_defaults = (struct object){
            MPI_FILE_NULL, HANDLE_FILE,
            .errhandler = errhandler_find(running_process()->place ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN)};
    }
    return extras->file_defaults;
}

bool arg_file(struct call *call, MPI_File handle, struct file **file)
{
    *file = handle_object(handle, HANDLE_FILE);
    call->subject = *file ? &(*file)->comm->object : file_defaults();
    return *file || (refuse_handle(call, HANDLE_FILE, handle), false);
}

bool arg_file_object(struct call *call, MPI_File handle, struct object **object)
{
    struct file *file;
    call->subject = file_defaults();
    *object = handle == MPI_FILE_NULL || arg_file(call, handle, &file) ? call->subject : nullptr;
    return *object;
}

bool check_file_is_seekable(struct call *call, const struct file *file)
{
    return CHECK(call, !(file->mode & MPI_MODE_SEQUENTIAL), MPI_ERR_UNSUPPORTED_OPERATION,
                 "'%s' was opened with MPI_MODE_SEQUENTIAL", file->name);
}

bool check_file_allows(struct call *call, const struct file *file, bool is_write)
{
    return CHECK(call, !(file->mode & (is_write ? MPI_MODE_RDONLY : MPI_MODE_WRONLY)),
                 is_write ? MPI_ERR_READ_ONLY : MPI_ERR_ACCESS, "'%s' was not opened for %s", file->name,
                 is_write ? "writing" : "reading");
}

int file_pass_on(struct call *call, const char *name, int error)
{
    return error ? call_fail(call, error, "'%s': %s", name, error_class_text(error)) : MPI_SUCCESS;
}

static bool arg_mode(struct call *call, int mode)
{
    int access = mode & ACCESS_MODES;
    return CHECK(call, !(mode & ~ALL_MODES) && __builtin_popcount(access) == 1, MPI_ERR_AMODE,
                 "the mode %d must have one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR", mode) &&
           CHECK(call, access != MPI_MODE_RDONLY || !(mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)), MPI_ERR_AMODE,
                 "MPI_MODE_RDONLY cannot create a file") &&
           CHECK(call, access != MPI_MODE_RDWR || !(mode & MPI_MODE_SEQUENTIAL), MPI_ERR_AMODE,
                 "MPI_MODE_SEQUENTIAL cannot go with MPI_MODE_RDWR");
}

int api_file_open(struct call *call, MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    struct comm *parent;
    struct info *hints;
    struct file *file;
    call->subject = file_defaults();
    if (!ARG_POINTER(call, fh))
        return call->error;
    *fh = MPI_FILE_NULL;
    if (!arg_intracomm(call, comm, &parent) || !ARG_POINTER(call, filename) || !arg_mode(call, amode) ||
        !arg_hints(call, info, &hints))
        return call->error;
    int error = file_open(parent, filename, amode, &file);
    if (error)
        return file_pass_on(call, filename, error);
    struct object *object = &file->comm->object;
    object_set_errhandler(object, file_defaults()->errhandler);
    object_take_hints(object, hints);
    *fh = object->handle;
    return MPI_SUCCESS;
}

int api_file_close(struct call *call, MPI_File *fh)
{
    struct file *file;
    call->subject = file_defaults();
    if (!ARG_POINTER(call, fh) || !arg_file(call, *fh, &file))
        return call->error;
    struct comm *holder = comm_retain(file->comm);
    call_pass_on(call, file_close(file));
    comm_release(holder);
    *fh = MPI_FILE_NULL;
    return call->error;
}

int api_file_delete(struct call *call, const char *filename, MPI_Info info)
{
    call->subject = file_defaults();
    return ARG_POINTER(call, filename) && arg_hints(call, info, &(struct info *){nullptr})
               ? file_pass_on(call, filename, store_delete(file_path_of(filename)))
               : call->error;
}

static int act_together(struct call *call, struct file *file, file_action *action, int64_t value)
{
    return file_pass_on(call, file->name, file_act_together(file, action, value));
}

static int resize(struct file *file, int64_t size)
{
    return store_resize(file->opening->store, size);
}

static int preallocate(struct file *file, int64_t size)
{
    return store_allocate(file->opening->store, size);
}

int api_file_set_size(struct call *call, int only_grows, MPI_File fh, MPI_Offset size)
{
    struct file *file;
    return arg_file(call, fh, &file) && arg_size(call, size, "the size") && check_file_is_seekable(call, file) &&
                   check_file_allows(call, file, true)
               ? act_together(call, file, only_grows ? preallocate : resize, size)
               : call->error;
}

/* All ranks see one page cache, so there is nothing to flush. */
int api_file_sync(struct call *call, MPI_File fh)
{
    struct file *file;
    return arg_file(call, fh, &file) ? act_together(call, file, nullptr, 0) : call->error;
}

static int set_atomicity(struct file *file, int64_t is_atomic)
{
    file->opening->is_atomic = is_atomic;
    return MPI_SUCCESS;
}

int api_file_set_atomicity(struct call *call, MPI_File fh, int is_atomic)
{
    struct file *file;
    return arg_file(call, fh, &file) ? act_together(call, file, set_atomicity, is_atomic != 0) : call->error;
}

int api_file_get_atomicity(struct call *call, MPI_File fh, int *flag)
{
    struct file *file;
    return arg_file(call, fh, &file) ? RETURN_INT(call, flag, file->opening->is_atomic) : call->error;
}

int api_file_get_amode(struct call *call, MPI_File fh, int *amode)
{
    struct file *file;
    return arg_file(call, fh, &file) ? RETURN_INT(call, amode, file->mode) : call->error;
}

int api_file_get_group(struct call *call, MPI_File fh, MPI_Group *group)
{
    struct file *file;
    return arg_file(call, fh, &file) && ARG_POINTER(call, group)
               ? group_publish(group_retain(file->comm->local.group), file->comm->session, group)
               : call->error;
}

static int return_offset(struct call *call, MPI_Offset *place, int64_t value)
{
    return result_set(call, (struct result){place, sizeof *place}, value);
}

int api_file_get_size(struct call *call, MPI_File fh, MPI_Offset *size)
{
    struct file *file;
    return arg_file(call, fh, &file) ? return_offset(call, size, store_size(file->opening->store)) : call->error;
}

static int set_shared_pointer(struct file *file, int64_t position)
{
    file->opening->shared_pointer = position;
    return MPI_SUCCESS;
}

/* Every rank must have finished with the pointer before it is read, and have read it before it is reset. */
static int64_t current_displacement(struct file *file)
{
    file_act_together(file, nullptr, 0);
    return view_seek(&file->view, file->opening->shared_pointer).offset;
}

int api_file_set_view(struct call *call, MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                      const char *datarep, MPI_Info info)
{
    struct file *file;
    struct datatype *unit, *tile;
    struct info *hints;
    if (!arg_file(call, fh, &file) || !arg_committed_type(call, etype, &unit) ||
        !arg_committed_type(call, filetype, &tile) || !ARG_POINTER(call, datarep) || !arg_hints(call, info, &hints) ||
        !CHECK(call, representation_find(datarep), MPI_ERR_UNSUPPORTED_DATAREP, "there is no representation '%s'",
               datarep) ||
        !CHECK(call, file->mode & MPI_MODE_SEQUENTIAL ? disp == MPI_DISPLACEMENT_CURRENT : disp >= 0, MPI_ERR_ARG,
               "the displacement must be MPI_DISPLACEMENT_CURRENT for a sequential file, and else not negative"))
        return call->error;
    file_await_accesses(file);
    int error =
        file_set_view(file, disp < 0 ? current_displacement(file) : disp, unit, tile, representation_find(datarep));
    object_take_hints(&file->comm->object, hints);
    act_together(call, file, set_shared_pointer, 0);
    if (error == MPI_ERR_TYPE || error == MPI_ERR_IO)
        return call_fail(call, error, "the filetype must consist of etypes, at rising offsets from 0 or more");
    return error ? file_pass_on(call, file->name, error) : call->error;
}

int api_file_get_view(struct call *call, MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype,
                      char *datarep)
{
    struct file *file;
    if (!arg_file(call, fh, &file) || !ARG_POINTER(call, etype) || !ARG_POINTER(call, filetype) ||
        return_offset(call, disp, file->view.displacement) ||
        text_return(call, file->representation->name, datarep, MPI_MAX_DATAREP_STRING, &(int){}))
        return call->error;
    *etype = datatype_hand_out(file->etype);
    *filetype = datatype_hand_out(file->filetype);
    return MPI_SUCCESS;
}

int api_file_get_type_extent(struct call *call, MPI_File fh, MPI_Datatype datatype, struct result extent)
{
    struct file *file;
    struct datatype *type;
    if (!arg_file(call, fh, &file) || !arg_type(call, datatype, &type))
        return call->error;
    struct datatype *stored = representation_type(file->representation, type);
    int error = stored ? result_set(call, extent, stored->extent) : call_pass_on(call, MPI_ERR_CONVERSION);
    datatype_release(stored);
    return error;
}

int api_register_datarep(struct call *call, const char *datarep, callback read_conversion_fn,
                         callback write_conversion_fn, MPI_Datarep_extent_function *dtype_file_extent_fn,
                         void *extra_state)
{
    call->subject = file_defaults();
    if (ARG_POINTER(call, datarep) && ARG_POINTER(call, dtype_file_extent_fn) &&
        CHECK(call, *datarep && strlen(datarep) < MPI_MAX_DATAREP_STRING, MPI_ERR_ARG,
              "the name must have 1 to %d characters", MPI_MAX_DATAREP_STRING - 1) &&
        CHECK(call, !representation_find(datarep), MPI_ERR_DUP_DATAREP, "'%s' is defined already", datarep))
        representation_register((struct representation){nullptr, datarep, false, dtype_file_extent_fn,
                                                        read_conversion_fn, write_conversion_fn, call->is_large,
                                                        extra_state});
    return call->error;
}

int api_file_seek(struct call *call, int is_shared, MPI_File fh, MPI_Offset offset, int whence)
{
    struct file *file;
    if (!arg_file(call, fh, &file) || !check_file_is_seekable(call, file) ||
        !CHECK(call, whence == MPI_SEEK_SET || whence == MPI_SEEK_CUR || whence == MPI_SEEK_END, MPI_ERR_ARG,
               "%d is none of MPI_SEEK_SET, MPI_SEEK_CUR and MPI_SEEK_END", whence))
        return call->error;
    if (is_shared && whence != MPI_SEEK_SET)
        file_act_together(file, nullptr, 0);
    int64_t current = is_shared ? file->opening->shared_pointer : file->pointer;
    __int128 position = (__int128)offset * file->unit + (whence == MPI_SEEK_SET   ? 0
                                                         : whence == MPI_SEEK_CUR ? current
                                                                                  : file_end_position(file));
    if (whence == MPI_SEEK_END && running_process()->place) /* a replay does not know how long its files were */
        position = GREATER(position, 0);
    if (!CHECK(call, position >= 0 && view_reaches(&file->view, position), MPI_ERR_ARG,
               "the offset %" PRId64 " leads outside the file", offset))
        return call->error;
    if (is_shared)
        return act_together(call, file, set_shared_pointer, (int64_t)position);
    file->pointer = (int64_t)position;
    return MPI_SUCCESS;
}

int api_file_get_position(struct call *call, int is_shared, MPI_File fh, MPI_Offset *offset)
{
    struct file *file;
    return arg_file(call, fh, &file) && check_file_is_seekable(call, file)
               ? return_offset(call, offset, (is_shared ? file->opening->shared_pointer : file->pointer) / file->unit)
               : call->error;
}

int api_file_get_byte_offset(struct call *call, MPI_File fh, MPI_Offset offset, MPI_Offset *disp)
{
    struct file *file;
    int64_t position;
    return arg_file(call, fh, &file) && arg_file_offset(call, file, offset, &position)
               ? return_offset(call, disp, view_seek(&file->view, position).offset)
               : call->error;
}
