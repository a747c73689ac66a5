/* Where a report goes. A file is replaced whole; a pipe, a device or a descriptor is only written to. */
#pragma once

#include "base/base.h"

struct destination {
    const char *name; /* as the user gave it; null for nowhere */
    char *path;       /* with links followed */
    int descriptor;   /* for such as /dev/stdout, else negative */
    bool is_file;
    int mode;
};

/* Ends the process if it cannot be written. */
struct destination destination_prepare(const char *name);
/* Whether writing it would replace the file `name`. */
bool destination_replaces(const struct destination *destination, const char *name);
/* Reports a failure. */
bool destination_write(const struct destination *destination, const char *text);

bool write_all(int descriptor, const char *bytes, size_t count);
