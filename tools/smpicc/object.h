/*
 * The mark on an object whose code adds the rank's shift to every variable. It is a trailer after the ELF contents and
 * not a section, so that `ld -r` drops it and cannot spread it over code that was not rewritten.
 */
#pragma once

#include "base/base.h"

enum mark {
    MARK_NONE,
    MARK_FOR_EXECUTABLE, /* takes it that no other module overrides its variables */
    MARK_FOR_LIBRARY,
    MARK_FILTERED, /* of use in an executable only */
};

void object_mark(const char *path, enum mark mark);
enum mark object_read_mark(const char *bytes, size_t length);
void object_replace(const char *path, const char *replacement);
void object_remove(const char *path);

bool is_regular_file(const char *path);
