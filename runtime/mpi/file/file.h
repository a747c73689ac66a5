/* Open files. Functions that return an int give an MPI error class. */
#pragma once

#include "model/storage.h"
#include "mpi/comm.h"
#include "mpi/file/representation.h"
#include "mpi/file/store.h"
#include "mpi/file/view.h"

/* What the ranks that opened a file together have in common. */
struct opening {
    struct store *store;
    char *path;                            /* whole, since the directory may change */
    int64_t first_pointer, shared_pointer; /* positions */
    int host_count, references;
    bool is_atomic;
};

struct file {
    struct comm *comm; /* its own, whose object stands for the file: a request thus finds the file's error handler */
    struct opening *opening;
    const char *name;
    struct disk *disk;
    int mode;

    struct view view;
    struct datatype *etype, *filetype;
    const struct representation *representation;
    int64_t unit;    /* the bytes of an etype in the file */
    int64_t pointer; /* a position */

    int running_accesses;
    int split_kind; /* of the split collective that has begun, or 0 */
    struct outcome split_outcome;
};

/* The name without a prefix that asks ROMIO for a file system. */
const char *file_path_of(const char *name);

/* These are collective. `*file` is set only on success. */
int file_open(struct comm *comm, const char *name, int mode, struct file **file);
int file_close(struct file *file);

/* Waits for the rank's accesses and for the other ranks. One of them then acts for all, unless their values differ. */
typedef int file_action(struct file *file, int64_t value);
int file_act_together(struct file *file, file_action *action, int64_t value);

/* Local. It leaves the view as it was on failure. */
int file_set_view(struct file *file, int64_t displacement, struct datatype *etype, struct datatype *filetype,
                  const struct representation *representation);
/* The first whole etype of the view that lies past the end, as a position. */
int64_t file_end_position(const struct file *file);
void file_await_accesses(struct file *file);
/* Takes the time of that work. */
void file_work(const struct file *file, struct storage_work work);
