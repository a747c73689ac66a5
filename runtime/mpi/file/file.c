#include "mpi/file/file.h"

#include "base/text.h"
#include "mpi/collective/assembly.h"
#include "mpi/comm_build.h"
#include "mpi/process.h"

#include <string.h>

struct proposal {
    struct file *file;
    file_action *action;
    int64_t value;
    int error;
};

void file_work(const struct file *file, struct storage_work work)
{
    storage_start(file->disk, running_rank->host, work, &running_task->resume);
    task_block();
}

void file_await_accesses(struct file *file)
{
    while (file->running_accesses)
        process_listen();
}

static void act_once(const struct attendee *attendees, int count, const struct operands *own)
{
    const struct proposal *chosen = own->detail;
    int error = MPI_SUCCESS;
    for (int i = 0; i < count; i++) {
        const struct proposal *proposal = attendees[i].operands.detail;
        if (proposal->value != chosen->value || proposal->action != chosen->action)
            error = MPI_ERR_NOT_SAME;
    }
    if (!error && chosen->action)
        error = chosen->action(chosen->file, chosen->value);
    for (int i = 0; i < count; i++) {
        struct proposal *proposal = attendees[i].operands.detail;
        proposal->error = error;
        proposal->file->opening = chosen->file->opening;
    }
}

static void act_together(struct schedule *plan, const struct operands *operands)
{
    assemble(plan, operands, act_once, collective_barrier);
}

int file_act_together(struct file *file, file_action *action, int64_t value)
{
    struct proposal proposal = {file, action, value, MPI_SUCCESS};
    file_await_accesses(file);
    collective_run(file->comm, act_together, &(struct operands){.detail = &proposal});
    return proposal.error;
}

const char *file_path_of(const char *name)
{
    return text_starts_with_any(name, "ufs: nfs: lustre: gpfs:") ? strchr(name, ':') + 1 : name;
}

/* Ranks that follow one another on a host count once. */
static int count_hosts(const struct group *group)
{
    int count = 1;
    for (int i = 1; i < group->size; i++)
        count += group_rank_at(group, i)->host != group_rank_at(group, i - 1)->host;
    return count;
}

static int open_store(struct file *file, int64_t mode)
{
    struct store *store;
    int error = store_open(file->name, (int)mode, &store);
    if (error)
        return error;
    int64_t pointer = mode & MPI_MODE_APPEND ? store_size(store) : 0;
    file->opening = NEW(struct opening);
    *file->opening = (struct opening){store,   text_whole_path(file->name),          pointer,
                                      pointer, count_hosts(file->comm->local.group), file->comm->local.size,
                                      false};
    return MPI_SUCCESS;
}

static void destroy(struct file *file)
{
    view_destroy(&file->view);
    datatype_release(file->etype);
    datatype_release(file->filetype);
    comm_release(file->comm);
    free((void *)file->name);
    free(file);
}

int file_open(struct comm *comm, const char *name, int mode, struct file **opened)
{
    struct file *file = NEW(struct file);
    *file = (struct file){comm_clone(comm), .name = text_copy(file_path_of(name)), .mode = mode};
    int error = file_act_together(file, open_store, mode);
    if (error) {
        destroy(file);
        return error;
    }
    file->disk = disk_holding(running_rank->host, file->opening->path);
    file_set_view(file, 0, datatype_find(MPI_BYTE), datatype_find(MPI_BYTE), representation_find("native"));
    file->pointer = file->opening->first_pointer;
    file_work(file, (struct storage_work){.pieces = 1});
    file->comm->object.kind = HANDLE_FILE;
    file->comm->object.handle = handle_create(HANDLE_FILE, file);
    *opened = file;
    return MPI_SUCCESS;
}

static int close_store(struct file *file, int64_t value UNUSED)
{
    int error = store_close(file->opening->store);
    return error || !(file->mode & MPI_MODE_DELETE_ON_CLOSE) ? error : store_delete(file->opening->path);
}

int file_close(struct file *file)
{
    int error = file_act_together(file, close_store, 0);
    if (--file->opening->references == 0) {
        free(file->opening->path);
        free(file->opening);
    }
    handle_destroy(file->comm->object.handle);
    file->comm->object.handle = MPI_FILE_NULL;
    destroy(file);
    return error;
}

/* The standard names no class for types out of order, and ROMIO gives MPI_ERR_IO. */
static int make_view(struct view *view, int64_t displacement, const struct datatype *unit, const struct datatype *tile,
                     bool may_overlap)
{
    if (!unit->size || tile->size % unit->size)
        return MPI_ERR_TYPE;
    struct view of_unit;
    view_create(&of_unit, 0, unit);
    view_create(view, displacement, tile);
    bool is_ordered = view_is_ordered(&of_unit, may_overlap) && view_is_ordered(view, may_overlap);
    view_destroy(&of_unit);
    if (!is_ordered)
        view_destroy(view);
    return is_ordered ? MPI_SUCCESS : MPI_ERR_IO;
}

static void replace_type(struct datatype **place, struct datatype *type)
{
    datatype_retain(type);
    datatype_release(*place);
    *place = type;
}

int file_set_view(struct file *file, int64_t displacement, struct datatype *etype, struct datatype *filetype,
                  const struct representation *representation)
{
    struct datatype *unit = representation_type(representation, etype);
    struct datatype *tile = representation_type(representation, filetype);
    struct view view;
    int error =
        unit && tile ? make_view(&view, displacement, unit, tile, file->mode & MPI_MODE_RDONLY) : MPI_ERR_CONVERSION;
    if (!error) {
        view_destroy(&file->view);
        replace_type(&file->etype, etype);
        replace_type(&file->filetype, filetype);
        file->view = view;
        file->representation = representation;
        file->unit = unit->size;
        file->pointer = 0;
    }
    datatype_release(unit);
    datatype_release(tile);
    return error;
}

int64_t file_end_position(const struct file *file)
{
    int64_t position = view_position_at(&file->view, store_size(file->opening->store), INT64_MAX);
    return divide_up(position, file->unit) * file->unit;
}
