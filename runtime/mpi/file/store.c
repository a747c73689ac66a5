#include "mpi/file/store.h"

#include "base/map.h"
#include "base/text.h"
#include "mpi/meeting.h"
#include "mpi/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ABSENT = -1 };

struct store {
    int descriptor; /* ABSENT if only the size is kept */
    int references;
    uint64_t key;
    int64_t size; /* without a descriptor; ABSENT if there is no such file */
    bool is_device;
};

static struct map stores;

static int class_of(int error_number)
{
    switch (error_number) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
    case EFBIG:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case ETXTBSY:
    case EBUSY:
        return MPI_ERR_FILE_IN_USE;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return MPI_ERR_BAD_FILE;
    default:
        return MPI_ERR_IO;
    }
}

static int outcome_of(int result)
{
    return result == 0 ? MPI_SUCCESS : class_of(errno);
}

static struct store *add_store(uint64_t key, int descriptor, int64_t size)
{
    struct store *store = memory_duplicate(&(struct store){descriptor, 0, key, size, false}, sizeof *store);
    map_put(&stores, key, store);
    return store;
}

/* A replay has no names and no data. Its calls succeeded when they were recorded, so its files all exist. */
static bool is_replay(void)
{
    return running_process()->place;
}

/* It starts as the real file is, which is never changed. */
static struct store *size_only_store(const char *path)
{
    char *whole = text_whole_path(path);
    uint64_t key = meeting_key_of_text(whole);
    free(whole);
    struct store *store = map_get(&stores, key);
    struct stat status;
    return store ? store : add_store(key, ABSENT, !is_replay() && stat(path, &status) == 0 ? status.st_size : ABSENT);
}

static int open_size_only(const char *path, int mode, struct store **store)
{
    *store = size_only_store(path);
    if (!is_replay() && (*store)->size == ABSENT && !(mode & MPI_MODE_CREATE))
        return MPI_ERR_NO_SUCH_FILE;
    if (!is_replay() && (*store)->size != ABSENT && mode & MPI_MODE_CREATE && mode & MPI_MODE_EXCL)
        return MPI_ERR_FILE_EXISTS;
    return store_extend(*store, 0);
}

int store_open(const char *path, int mode, struct store **store)
{
    if (!options.keep_file_data || is_replay())
        return open_size_only(path, mode, store);
    /* Writing scattered pieces reads what lies between them. */
    int access = mode & MPI_MODE_RDONLY ? O_RDONLY : O_RDWR;
    int creation = mode & MPI_MODE_CREATE ? O_CREAT | (mode & MPI_MODE_EXCL ? O_EXCL : 0) : 0;
    int descriptor = open(path, access | creation | O_CLOEXEC | O_NONBLOCK, 0666);
    struct stat status;
    if (descriptor < 0)
        return class_of(errno);
    if (fstat(descriptor, &status) != 0 || S_ISDIR(status.st_mode) || S_ISFIFO(status.st_mode)) {
        close(descriptor);
        return MPI_ERR_BAD_FILE;
    }
    uint64_t key = meeting_key(meeting_key(status.st_dev, status.st_ino), access);
    *store = map_get(&stores, key);
    if (*store)
        close(descriptor);
    else
        *store = add_store(key, descriptor, 0);
    (*store)->references++;
    (*store)->is_device = !S_ISREG(status.st_mode);
    return MPI_SUCCESS;
}

int store_close(struct store *store)
{
    if (!store_has_data(store) || --store->references > 0)
        return MPI_SUCCESS;
    int error = outcome_of(close(store->descriptor));
    map_remove(&stores, store->key);
    free(store);
    return error;
}

int store_delete(const char *path)
{
    if (options.keep_file_data && !is_replay())
        return outcome_of(unlink(path));
    struct store *store = size_only_store(path);
    bool was_there = store->size != ABSENT || is_replay();
    store->size = ABSENT;
    return was_there ? MPI_SUCCESS : MPI_ERR_NO_SUCH_FILE;
}

bool store_has_data(const struct store *store)
{
    return store->descriptor != ABSENT;
}

int64_t store_size(const struct store *store)
{
    struct stat status;
    return store_has_data(store) && fstat(store->descriptor, &status) == 0 ? status.st_size : GREATER(store->size, 0);
}

int store_resize(struct store *store, int64_t size)
{
    store->size = size;
    return store_has_data(store) ? outcome_of(ftruncate(store->descriptor, size)) : MPI_SUCCESS;
}

int store_extend(struct store *store, int64_t size)
{
    bool grows = size > store_size(store) || store->size == ABSENT;
    return grows && !store->is_device ? store_resize(store, size) : MPI_SUCCESS;
}

int store_allocate(struct store *store, int64_t size)
{
    int failure = store_has_data(store) && size ? posix_fallocate(store->descriptor, 0, size) : 0;
    return failure ? class_of(failure) : store_extend(store, size);
}

int store_move(struct store *store, bool is_write, char *memory, int64_t bytes, int64_t offset)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t moved = is_write ? pwrite(store->descriptor, memory + done, bytes - done, offset + done)
                                 : pread(store->descriptor, memory + done, bytes - done, offset + done);
        if (moved < 0 && errno != EINTR)
            return class_of(errno);
        if (moved == 0 && is_write)
            return MPI_ERR_NO_SPACE;
        if (moved == 0) {
            memset(memory + done, 0, bytes - done);
            break;
        }
        done += GREATER(moved, 0);
    }
    return MPI_SUCCESS;
}
