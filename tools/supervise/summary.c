#include "supervise/summary.h"

#include "base/text.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

enum { LARGEST_MEBIBYTES = 16, DIGITS = 15 };

json_t *summary_create(void)
{
    return json_pack("{ss si ss}", "format", SUMMARY_FORMAT, "version", SUMMARY_VERSION, "rankfold", RANKFOLD_VERSION);
}

static json_t *parse(const char *path)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct place place = {path, 0};
    size_t length;
    char *text = text_read_file(path, (size_t)LARGEST_MEBIBYTES << 20, &length);
    if (!text && errno == EFBIG)
        fatal_at(place, "a summary may have at most %d MiB", LARGEST_MEBIBYTES);
    if (!text)
        fatal_at(place, "cannot read the summary: %s", strerror(errno));
    if (text_starts_with_any(text, "\xff\xfe \xfe\xff"))
        fatal_at(place, "the file is in UTF-16; save it as UTF-8");
    size_t skipped = text_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    if (length == skipped)
        fatal_at(place, "the file is empty; smpirun --json writes a summary");
    json_error_t error;
    json_t *summary = json_loadb(text + skipped, length - skipped, JSON_REJECT_DUPLICATES, &error);
    if (!summary)
        fatal_at((struct place){path, GREATER(error.line, 0)}, "bad JSON: %s", error.text);
    free(text);
    return summary;
}

static void check_calls(json_t *summary, struct place place)
{
    json_t *calls = json_object_get(summary, "calls");
    if (calls && !json_is_array(calls))
        fatal_at(place, "\"calls\" is not an array");
    SUMMARY_EACH (row, summary, "calls") {
        json_error_t error;
        const char *call;
        double seconds;
        if (json_unpack_ex(row, &error, 0, "{ss sF sF}", "call", &call, "seconds", &seconds, "compute_seconds",
                           &seconds))
            fatal_at(place, "row %zu of \"calls\": %s", row_index + 1, error.text);
    }
}

json_t *summary_read(const char *path)
{
    struct place place = {path, 0};
    json_t *summary = parse(path);
    if (!summary_says(summary, "format", SUMMARY_FORMAT))
        fatal_at(place, "not a summary from smpirun --json: \"format\" is not \"" SUMMARY_FORMAT "\"");
    double version = summary_number(summary, "version");
    if (version < 1)
        fatal_at(place, "\"version\" is not a number from 1 up");
    if (version > SUMMARY_VERSION)
        fatal_at(place, "the summary has version %g, and this Rankfold reads up to version %d", version,
                 SUMMARY_VERSION);
    if (!*summary_text(summary, "outcome"))
        fatal_at(place, "the summary has no \"outcome\"");
    check_calls(summary, place);
    return summary;
}

char *summary_dump(const json_t *summary, size_t flags)
{
    char *text = json_dumps(summary, flags | JSON_REAL_PRECISION(DIGITS));
    if (!text)
        memory_fail("no memory is left for the summary");
    return text;
}

/* A copy that shares its values. */
static json_t *without_pictures(const json_t *object)
{
    static const char *const keys[] = {"rows", "stretches", "sites", "critical_legs", "use", "span_seconds"};
    json_t *copy = json_copy((json_t *)object);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_del(copy, keys[i]);
    return copy;
}

char *summary_to_json(const json_t *summary)
{
    json_auto_t *shown = without_pictures(summary), *links = json_array();
    SUMMARY_EACH (link, summary, "links")
        json_array_append_new(links, without_pictures(link));
    if (json_array_size(links))
        json_object_set(shown, "links", links);
    g_autofree char *text = summary_dump(shown, JSON_INDENT(2));
    return text_format("%s\n", text);
}

json_t *summary_string(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

json_t *summary_table(json_t *summary, const char *name)
{
    if (!json_is_array(json_object_get(summary, name)))
        json_object_set_new(summary, name, json_array());
    return json_object_get(summary, name);
}

const char *summary_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double summary_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool summary_says(const json_t *object, const char *key, const char *text)
{
    return text_equal(summary_text(object, key), text);
}

struct place summary_place(const json_t *row)
{
    return (struct place){json_string_value(json_object_get(row, "file")), (long)summary_number(row, "line")};
}
