#include "smpicc/object.h"

#include "base/report.h"
#include "base/text.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char trailers[][16] = {[MARK_FOR_EXECUTABLE] = "rankfold 1 exe\n",
                                    [MARK_FOR_LIBRARY] = "rankfold 1 lib\n",
                                    [MARK_FILTERED] = "rankfold 1 asm\n"};

bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* An object that is cut short is removed, so that make does not take it for finished. */
static void write_or_remove(const char *path, const char *mode, const void *bytes, size_t length)
{
    FILE *file = fopen(path, mode);
    bool written = file && fwrite(bytes, 1, length, file) == length;
    if (file && fclose(file) == 0 && written)
        return;
    int error = errno;
    remove(path);
    fatal(STATUS_FAILURE, "cannot write %s: %s", path, strerror(error));
}

void object_mark(const char *path, enum mark mark)
{
    char magic[SELFMAG];
    FILE *file = is_regular_file(path) ? fopen(path, "rb") : nullptr;
    bool is_elf = file && fread(magic, 1, SELFMAG, file) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    if (file)
        fclose(file);
    if (is_elf)
        write_or_remove(path, "ab", trailers[mark], sizeof trailers[mark]);
}

enum mark object_read_mark(const char *bytes, size_t length)
{
    for (int mark = MARK_FOR_EXECUTABLE; mark <= MARK_FILTERED && length >= sizeof *trailers; mark++)
        if (memcmp(bytes + length - sizeof *trailers, trailers[mark], sizeof *trailers) == 0)
            return (enum mark)mark;
    return MARK_NONE;
}

void object_replace(const char *path, const char *replacement)
{
    bool is_special = access(path, F_OK) == 0 && !is_regular_file(path); /* such as /dev/null */
    if (is_special || rename(replacement, path) == 0)
        return;
    size_t length;
    char *bytes = text_read_file(replacement, PTRDIFF_MAX, &length);
    if (!bytes)
        fatal(STATUS_FAILURE, "cannot read %s: %s", replacement, strerror(errno));
    write_or_remove(path, "wb", bytes, length);
    free(bytes);
}

void object_remove(const char *path)
{
    if (is_regular_file(path))
        remove(path);
}
