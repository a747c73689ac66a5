#include "trace/file.h"

#include "base/report.h"
#include "base/text.h"
#include "rank/real.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* libarchive takes ten times as long to load as the runtime, so only a compressed file brings it in. */
static void *archive_function(const char *name)
{
    static void *library;
    if (!library && !(library = REAL(dlopen)("libarchive.so.13", RTLD_LAZY)))
        fatal(STATUS_FAILURE, "compressed traces need libarchive: %s", dlerror());
    return dlsym(library, name);
}

#define ARCHIVE(name) ((typeof(archive_##name) *)archive_function("archive_" #name))

const char *trace_file_compression(const char *path)
{
    return text_ends_with(path, ".gz") ? ".gz" : text_ends_with(path, ".zst") ? ".zst" : "";
}

static const char *outcome(const struct trace_file *file, bool succeeded)
{
    const char *cause = succeeded ? nullptr : file->archive ? ARCHIVE(error_string)(file->archive) : strerror(errno);
    return succeeded ? nullptr : text_copy(cause ? cause : "it is cut short or damaged");
}

static bool start_reading(struct trace_file *file)
{
    enum { BLOCK_BYTES = 64 << 10 };
    struct archive *archive = file->archive = ARCHIVE(read_new)();
    ARCHIVE(read_support_filter_gzip)(archive);
    ARCHIVE(read_support_filter_zstd)(archive);
    ARCHIVE(read_support_format_raw)(archive);
    return ARCHIVE(read_open_fd)(archive, file->descriptor, BLOCK_BYTES) == ARCHIVE_OK &&
           ARCHIVE(read_next_header)(archive, &(struct archive_entry *){nullptr}) == ARCHIVE_OK;
}

static bool start_writing(struct trace_file *file, const char *path)
{
    struct archive *archive = file->archive = ARCHIVE(write_new)();
    struct archive_entry *entry = ARCHIVE(entry_new)();
    ARCHIVE(entry_set_filetype)(entry, AE_IFREG);
    ARCHIVE(write_add_filter_by_name)(archive, text_ends_with(path, ".gz") ? "gzip" : "zstd");
    ARCHIVE(write_set_format_raw)(archive);
    ARCHIVE(write_set_bytes_in_last_block)(archive, 1);
    bool is_started = ARCHIVE(write_open_fd)(archive, file->descriptor) == ARCHIVE_OK &&
                      ARCHIVE(write_header)(archive, entry) == ARCHIVE_OK;
    ARCHIVE(entry_free)(entry);
    return is_started;
}

const char *trace_file_open(struct trace_file *file, const char *path, bool for_writing)
{
    int flags = O_CLOEXEC | (for_writing ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY);
    *file = (struct trace_file){open(path, flags, 0666), nullptr, for_writing};
    if (file->descriptor < 0 || !*trace_file_compression(path))
        return outcome(file, file->descriptor >= 0);
    return outcome(file, for_writing ? start_writing(file, path) : start_reading(file));
}

const char *trace_file_read(struct trace_file *file, char *place, size_t *bytes)
{
    ssize_t count =
        file->archive ? ARCHIVE(read_data)(file->archive, place, *bytes) : read(file->descriptor, place, *bytes);
    *bytes = GREATER(count, 0);
    return outcome(file, count >= 0);
}

const char *trace_file_write(struct trace_file *file, const void *data, size_t bytes)
{
    errno = ENOSPC; /* the cause of a short write */
    ssize_t count =
        file->archive ? ARCHIVE(write_data)(file->archive, data, bytes) : write(file->descriptor, data, bytes);
    return outcome(file, count == (ssize_t)bytes);
}

const char *trace_file_close(struct trace_file *file)
{
    const char *problem = nullptr;
    if (file->archive) {
        problem = outcome(file, !file->is_written || ARCHIVE(write_close)(file->archive) == ARCHIVE_OK);
        ARCHIVE(free)(file->archive);
        file->archive = nullptr;
    }
    bool is_closed = file->descriptor < 0 || close(file->descriptor) == 0;
    return problem ? problem : outcome(file, is_closed);
}
