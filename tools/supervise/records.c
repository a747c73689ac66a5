#include "supervise/records.h"

#include "base/results.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A script that starts the program may use those below for itself. */
enum { LOWEST_DESCRIPTOR = 10 };

struct reader {
    const char *next, *end;
};

int records_open(void)
{
    int low = memfd_create("rankfold-results", MFD_CLOEXEC);
    int descriptor = low < 0 ? low : fcntl(low, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (descriptor < 0)
        fatal(STATUS_FAILURE, "cannot make a file for the results: %s", strerror(errno));
    close(low);
    return descriptor;
}

/* Null if it was cut short. */
static const char *read_text(struct reader *reader)
{
    const char *text = reader->next;
    const char *end = text < reader->end ? memchr(text, '\0', reader->end - text) : nullptr;
    reader->next = end ? end + 1 : reader->end;
    return end ? text : nullptr;
}

/* Null for what JSON cannot hold, which leaves the key out. */
static json_t *decode(const char *value)
{
    switch (*value++) {
    case RESULT_TEXT:
        return summary_string(value);
    case RESULT_NUMBER: {
        uint64_t bits = strtoull(value, nullptr, 16);
        double number;
        memcpy(&number, &bits, sizeof number);
        return json_real(number);
    }
    case RESULT_INTEGER:
        return json_integer(strtoll(value, nullptr, 10));
    case RESULT_FLAG:
        return json_boolean(*value == '1');
    default:
        return nullptr;
    }
}

static bool read_record(struct reader *reader, json_t *summary)
{
    const char *table = read_text(reader), *key, *value;
    json_auto_t *row = json_object();
    while ((key = read_text(reader)) && *key && (value = read_text(reader)))
        json_object_set_new(row, key, decode(value));
    if (!table || !key || *key)
        return false;
    if (*table)
        json_array_append(summary_table(summary, table), row);
    else
        json_object_update(summary, row);
    return true;
}

/* Without a line, only the function tells calls apart. */
static char *site_key(const json_t *row)
{
    struct place place = summary_place(row);
    return text_format("%s\n%s\n%ld\n%s", summary_text(row, "call"), summary_text(row, "file"), place.line,
                       place.line ? "" : summary_text(row, "function"));
}

static void add_amounts(json_t *total, json_t *row)
{
    const char *key;
    json_t *amount;
    json_object_foreach (row, key, amount) {
        json_t *sum = json_object_get(total, key);
        if (json_is_real(sum))
            json_real_set(sum, json_real_value(sum) + json_real_value(amount));
        else if (json_is_integer(sum) && !text_equal(key, "line"))
            json_integer_set(sum, json_integer_value(sum) + json_integer_value(amount));
    }
}

static int longest_first(const void *a, const void *b)
{
    double first = summary_number(*(json_t *const *)a, "seconds");
    double second = summary_number(*(json_t *const *)b, "seconds");
    return (first < second) - (first > second);
}

/* The runtime has a row for each address, and a compiler may copy a line to many. */
static void merge_calls(json_t *summary)
{
    json_auto_t *by_site = json_object();
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    SUMMARY_EACH (row, summary, "calls") {
        g_autofree char *key = site_key(row);
        json_t *total = json_object_get(by_site, key);
        if (total) {
            add_amounts(total, row);
        } else {
            json_object_set(by_site, key, row);
            g_ptr_array_add(merged, row);
        }
    }
    g_ptr_array_sort(merged, longest_first);
    json_t *calls = summary_table(summary, "calls");
    json_array_clear(calls);
    for (unsigned i = 0; i < merged->len; i++)
        json_array_append(calls, merged->pdata[i]);
}

void records_take(int descriptor, json_t *summary)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(descriptor, false, &error);
    if (!file)
        fatal(STATUS_FAILURE, "cannot read the results: %s", error->message);
    close(descriptor);
    const char *bytes = g_mapped_file_get_contents(file);
    struct reader reader = {bytes, bytes ? bytes + g_mapped_file_get_length(file) : nullptr};
    while (read_record(&reader, summary))
        continue;
    summary_table(summary, "messages");
    merge_calls(summary);
}
