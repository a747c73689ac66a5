/* Strings and text files. */
#pragma once

#include "base/memory.h"

ALLOCATOR char *text_copy(const char *text);
ALLOCATOR char *text_format(const char *format, ...) PRINTF_LIKE(1);

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
/* The prefixes are separated by blanks. */
bool text_starts_with_any(const char *text, const char *prefixes);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `word` is one of the blank-separated `words`. */
bool text_is_among(const char *word, const char *words);
const char *text_base_name(const char *path);
/* A copy that starts from the root, unless the working directory is gone. */
ALLOCATOR char *text_whole_path(const char *path);

/* Cuts the white space off both ends, in place. */
char *text_trim(char *text);
/* Like strsep(): the text up to the next separator, or null after the last field. */
char *text_next_field(char **rest, const char *separators);

/* The whole text must be the number, apart from blanks around it. The locale plays no part. */
bool text_to_integer(const char *text, int64_t *value);
bool text_to_number(const char *text, double *value);
/* Reads a finite number from the start of the text and returns what follows it, or null. */
const char *text_scan_number(const char *text, double *value);

/* A whole file with a null byte after it, or null with errno set: EFBIG for one of more than `limit` bytes. */
char *text_read_file(const char *path, size_t limit, size_t *length);

/* The first executable file of that name in the colon-separated folders, or null. A whole path needs no folder. */
char *text_find_program(const char *name, const char *folders);

/* Finds the known name closest to a mistyped one. Set `typed`, offer each name, then read `best`. */
struct suggestion {
    const char *typed, *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
/* "; did you mean 'NAME'?", or "" if no name was close. */
const char *suggestion_text(const struct suggestion *suggestion);
