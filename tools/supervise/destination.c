#include "supervise/destination.h"

#include "base/report.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* The descriptor that a resolved path stands for, or -1. */
static int descriptor_at(const char *path)
{
    g_autofree char *own = realpath("/proc/self/fd", nullptr), *folder = g_path_get_dirname(path);
    int64_t number;
    return own && text_equal(folder, own) && text_to_integer(text_base_name(path), &number) ? (int)number : -1;
}

/* Unlike realpath(), takes a file that is yet to be made, and stops at a descriptor. Null with errno set. */
static char *resolve(const char *name, int links_left)
{
    g_autofree char *typed_folder = g_path_get_dirname(name), *folder = realpath(typed_folder, nullptr);
    if (!folder)
        return nullptr;
    g_autofree char *path = g_build_filename(folder, text_base_name(name), nullptr);
    g_autofree char *target = g_file_read_link(path, nullptr);
    if (!target || !links_left || descriptor_at(path) >= 0)
        return g_steal_pointer(&path);
    g_autofree char *next = g_build_filename(g_path_is_absolute(target) ? "/" : folder, target, nullptr);
    return resolve(next, links_left - 1);
}

static bool may_create_beside(const char *path)
{
    g_autofree char *trial = text_format("%s.XXXXXX", path);
    int descriptor = g_mkstemp(trial);
    return descriptor >= 0 && close(descriptor) == 0 && unlink(trial) == 0;
}

/* Returns 0, or why it cannot be written. */
static int examine(struct destination *destination)
{
    const char *path = destination->path;
    destination->descriptor = descriptor_at(path);
    if (destination->descriptor >= 0) {
        int flags = fcntl(destination->descriptor, F_GETFL);
        return flags < 0 || (flags & O_ACCMODE) == O_RDONLY ? EBADF : 0;
    }
    struct stat status = {.st_mode = S_IFREG | DEFFILEMODE};
    if ((stat(path, &status) != 0 || access(path, W_OK) != 0) && errno != ENOENT)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    destination->is_file = S_ISREG(status.st_mode);
    destination->mode = (int)(status.st_mode & ACCESSPERMS);
    return !destination->is_file || may_create_beside(path) ? 0 : errno;
}

struct destination destination_prepare(const char *name)
{
    struct destination destination = {.name = name, .path = resolve(name, MOST_LINKS)};
    int error = destination.path ? examine(&destination) : errno;
    if (error)
        fatal(STATUS_BAD_INPUT, "cannot write '%s': %s", name, strerror(error));
    return destination;
}

bool destination_replaces(const struct destination *destination, const char *name)
{
    g_autofree char *path = destination->is_file && name ? resolve(name, MOST_LINKS) : nullptr;
    return path && text_equal(path, destination->path);
}

bool write_all(int descriptor, const char *bytes, size_t count)
{
    for (ssize_t written; count; bytes += written, count -= written)
        if ((written = write(descriptor, bytes, count)) < 0)
            return false;
    return true;
}

static bool write_stream(const struct destination *destination, const char *text)
{
    if (destination->descriptor >= 0)
        return write_all(destination->descriptor, text, strlen(text));
    int descriptor = open(destination->path, O_WRONLY | O_NOCTTY);
    return descriptor >= 0 && write_all(descriptor, text, strlen(text)) && close(descriptor) == 0;
}

bool destination_write(const struct destination *destination, const char *text)
{
    g_autoptr(GError) error = nullptr;
    bool is_written = destination->is_file
                          ? g_file_set_contents_full(destination->path, text, -1,
                                                     G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                                     destination->mode, &error)
                          : write_stream(destination, text);
    if (!is_written)
        report("error: cannot write '%s': %s", destination->name, error ? error->message : strerror(errno));
    return is_written;
}
