#include "base/text.h"

#include "base/report.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *text_copy(const char *text)
{
    return memory_duplicate(text, strlen(text) + 1);
}

char *text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        fatal(STATUS_FAILURE, "out of memory");
    return text;
}

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_starts_with_any(const char *text, const char *prefixes)
{
    while (*prefixes) {
        size_t length = strcspn(prefixes, " ");
        if (strncmp(text, prefixes, length) == 0)
            return true;
        prefixes += length + (prefixes[length] == ' ');
    }
    return false;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

bool text_is_among(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t span = strcspn(at, " ");
        if (span == length && memcmp(at, word, length) == 0)
            return true;
        at += span;
    }
    return false;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char blanks[] = " \t\r\n\f\v";

char *text_whole_path(const char *path)
{
    char *directory = *path == '/' ? nullptr : getcwd(nullptr, 0);
    char *whole = directory ? text_format("%s/%s", directory, path) : text_copy(path);
    free(directory);
    return whole;
}

char *text_trim(char *text)
{
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length && strchr(blanks, text[length - 1]))
        text[--length] = '\0';
    return text;
}

char *text_next_field(char **rest, const char *separators)
{
    char *field = strsep(rest, separators);
    return field ? text_trim(field) : nullptr;
}

bool text_to_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && errno == 0 && !end[strspn(end, blanks)];
}

const char *text_scan_number(const char *text, double *value)
{
    static locale_t plain;
    if (!plain)
        plain = newlocale(LC_ALL_MASK, "C", nullptr);
    char *end;
    *value = strtod_l(text, &end, plain);
    return end != text && isfinite(*value) ? end + strspn(end, blanks) : nullptr;
}

bool text_to_number(const char *text, double *value)
{
    const char *rest = text_scan_number(text, value);
    return rest && !*rest;
}

char *text_read_file(const char *path, size_t limit, size_t *length)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return nullptr;
    char *text = nullptr;
    size_t capacity = 1 << 13;
    *length = 0;
    do {
        capacity *= 2;
        text = memory_resize(text, capacity + 1, 1);
        *length += fread(text + *length, 1, LESSER(capacity, limit + 1) - *length, file);
    } while (*length == capacity && !ferror(file) && !feof(file));
    int error = ferror(file) ? errno : *length > limit ? EFBIG : 0;
    fclose(file);
    if (error) {
        free(text);
        errno = error;
        return nullptr;
    }
    text[*length] = '\0';
    return text;
}

enum { LONGEST_NAME = 96 };

/* Edits, counting a swap of neighbours as one and letter case as none. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = (unsigned char)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            best = LESSER(best, LESSER(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = LESSER(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    size_t typed_length = strlen(suggestion->typed), name_length = strlen(name);
    if (typed_length > LONGEST_NAME || name_length > LONGEST_NAME)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, name, name_length);
    if (typed_length >= 4 && strstr(name, suggestion->typed))
        distance = LESSER(distance, 2);
    if (distance <= 1 + typed_length / 3 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(const struct suggestion *suggestion)
{
    return suggestion->best ? text_format("; did you mean '%s'?", suggestion->best) : "";
}

char *text_find_program(const char *name, const char *folders)
{
    char *list = text_copy(folders), *found = nullptr;
    for (char *rest = list, *folder; !found && (folder = strsep(&rest, ":"));) {
        bool is_as_given = *name == '/' || (text_equal(folder, ".") && strchr(name, '/'));
        struct stat status;
        found = is_as_given ? text_copy(name) : text_format("%s/%s", *folder ? folder : ".", name);
        if (stat(found, &status) != 0 || !S_ISREG(status.st_mode) || access(found, X_OK) != 0) {
            free(found);
            found = nullptr;
        }
    }
    free(list);
    return found;
}
