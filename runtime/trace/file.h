/* A trace's files, compressed if their names end in .gz or .zst. Each function returns null, or why it failed. */
#pragma once

#include "base/base.h"

struct trace_file {
    int descriptor;
    struct archive *archive; /* null unless it is compressed */
    bool is_written;
};

/* ".gz", ".zst" or "". */
const char *trace_file_compression(const char *path);

const char *trace_file_open(struct trace_file *file, const char *path, bool for_writing);
/* Sets `*bytes` to what was read, which is 0 at the end. */
const char *trace_file_read(struct trace_file *file, char *place, size_t *bytes);
const char *trace_file_write(struct trace_file *file, const void *data, size_t bytes);
const char *trace_file_close(struct trace_file *file);
