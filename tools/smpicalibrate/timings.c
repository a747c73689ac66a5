#include "smpicalibrate/timings.h"

#include "base/report.h"
#include "base/text.h"
#include "smpicalibrate/curve.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { LARGEST_FILE = 256 << 20, LEAST_SIZES = 8, MOST_SIZES = 2000, COLUMNS = 4, CLOCK_CALLS = 10000000 };
static constexpr double LARGEST_BYTES = 1e12;
static constexpr double LONGEST_SECONDS = 1e6;
static constexpr double SHORTEST_TRIP = 1e-12;

const char *const placement_names[] = {"within", "between"};
const char *const placement_phrases[] = {"within a host", "between hosts"};

struct row {
    double bytes, seconds;
    long line;
};

/* Null if it does not exist. */
static char *read_text(const char *path)
{
    size_t length;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        fatal_at((struct place){path, 0}, "it is not a regular file");
    char *text = text_read_file(path, LARGEST_FILE, &length);
    if (!text && errno == ENOENT)
        return nullptr;
    if (!text)
        fatal_at((struct place){path, 0}, "cannot read it: %s",
                 errno == EFBIG ? "it is over 256 MiB" : strerror(errno));
    if (strlen(text) != length)
        fatal_at((struct place){path, 0}, "it holds null bytes, as UTF-16 does; save it as UTF-8");
    if (text_starts_with(text, "\xEF\xBB\xBF"))
        memmove(text, text + 3, length - 2);
    return strchr(text, '\n') ? text : g_strdelimit(text, "\r", '\n');
}

static char *unquote(char *field)
{
    field = text_trim(field);
    size_t length = strlen(field);
    if (length < 2 || field[0] != '"' || field[length - 1] != '"')
        return field;
    field[length - 1] = '\0';
    return field + 1;
}

static struct row parse_row(char *line, const char *call, struct place place)
{
    char *fields[COLUMNS];
    size_t count = 0;
    for (char *field; (field = text_next_field(&line, ",")); count++)
        if (count < COLUMNS)
            fields[count] = unquote(field);
    if (count != COLUMNS)
        fatal_at(place, "expected operation,bytes,start,seconds: 4 fields between commas, not %zu", count);
    if (g_ascii_strcasecmp(fields[0], call) != 0)
        fatal_at(place, "expected a row of %s, not '%.40s'", call, fields[0]);
    struct row row = {.line = place.line};
    if (!text_to_number(fields[1], &row.bytes) || !(row.bytes >= 0 && row.bytes <= LARGEST_BYTES) ||
        row.bytes != floor(row.bytes))
        fatal_at(place, "bytes must be a whole number from 0 to %g, not '%.40s'", LARGEST_BYTES, fields[1]);
    if (!text_to_number(fields[3], &row.seconds) || !(row.seconds >= 0 && row.seconds <= LONGEST_SECONDS))
        fatal_at(place, "seconds must be a number from 0 to %g, not '%.40s'", LONGEST_SECONDS, fields[3]);
    return row;
}

/* The rows name the two calls in turn. Null if there is no such file. */
static GArray *read_rows(const char *path, const char *first_call, const char *second_call)
{
    g_autofree char *text = read_text(path);
    if (!text)
        return nullptr;
    GArray *rows = g_array_new(false, false, sizeof(struct row));
    struct place place = {path, 1};
    for (char *rest = text, *line; (line = text_next_field(&rest, "\n")); place.line++) {
        /* Spreadsheets pad rows with empty cells. */
        size_t length = strcspn(line, "#");
        while (length && strchr(", \t\r", line[length - 1]))
            length--;
        line[length] = '\0';
        line = text_trim(line);
        if (!*line || (!rows->len && g_ascii_strcasecmp(line, "operation,bytes,start,seconds") == 0))
            continue;
        struct row row = parse_row(line, rows->len % 2 ? second_call : first_call, place);
        g_array_append_val(rows, row);
    }
    if (!rows->len)
        fatal_at((struct place){path, 0}, "it has no rows");
    return rows;
}

static GArray *read_call(const char *folder, const char *name)
{
    g_autofree char *file = g_strconcat(name, ".csv", nullptr), *call = g_strconcat("MPI_", name, nullptr);
    g_autofree char *path = g_build_filename(folder, file, nullptr);
    return read_rows(path, call, call);
}

static double median_seconds(const struct row *rows, size_t count)
{
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = rows[i].seconds;
    return quantile(values, count, 0.5);
}

static double read_median(const char *folder, const char *name)
{
    g_autoptr(GArray) rows = read_call(folder, name);
    return rows ? median_seconds((struct row *)rows->data, rows->len) : NAN;
}

static int compare_sizes(const void *a, const void *b)
{
    const struct row *first = a, *second = b;
    return (first->bytes > second->bytes) - (first->bytes < second->bytes);
}

/* Leaves one row for each size. Fitting takes the square of their number, so that many are pooled within 1%. */
static void keep_medians(GArray *array)
{
    g_array_sort(array, compare_sizes);
    struct row *rows = (struct row *)array->data;
    size_t sizes = 1, kept = 0;
    for (size_t i = 1; i < array->len; i++)
        sizes += rows[i].bytes != rows[i - 1].bytes;
    double width = sizes > MOST_SIZES ? 1.01 : 1;
    for (size_t first = 0, end = 0; first < array->len; first = end) {
        while (end < array->len && rows[end].bytes <= rows[first].bytes * width)
            end++;
        struct row middle = rows[(first + end) / 2];
        middle.seconds = median_seconds(rows + first, end - first);
        rows[kept++] = middle;
    }
    g_array_set_size(array, kept);
}

/* The files need not have the same sizes. */
static double interpolate(const GArray *medians, double bytes)
{
    if (!medians)
        return NAN;
    const struct row *first = (struct row *)medians->data, *above = first;
    while (above->bytes < bytes && above < first + medians->len - 1)
        above++;
    if (above == first || above->bytes <= bytes)
        return above->seconds;
    const struct row *below = above - 1;
    return below->seconds + (above->seconds - below->seconds) * (bytes - below->bytes) / (above->bytes - below->bytes);
}

static void read_ping_pong(const char *path, GArray *sends, GArray *trips)
{
    g_autoptr(GArray) rows = read_rows(path, "MPI_Send", "MPI_Recv");
    if (!rows)
        fatal_at((struct place){path, 0}, "there is no such file, and a fit needs it");
    for (guint i = 0; i < rows->len; i += 2) {
        struct row send = g_array_index(rows, struct row, i);
        if (i + 1 == rows->len)
            fatal_at((struct place){path, send.line}, "this MPI_Send has no MPI_Recv after it");
        struct row trip = g_array_index(rows, struct row, i + 1);
        if (trip.bytes != send.bytes)
            fatal_at((struct place){path, trip.line}, "this MPI_Recv has %.0f bytes, and the MPI_Send before it %.0f",
                     trip.bytes, send.bytes);
        trip.seconds += send.seconds;
        g_array_append_val(sends, send);
        g_array_append_val(trips, trip);
    }
}

static void read_sizes(const char *folder, struct timings *timings)
{
    g_autofree char *path = g_build_filename(folder, "PingPong.csv", nullptr);
    g_autoptr(GArray) sends = g_array_new(false, false, sizeof(struct row));
    g_autoptr(GArray) trips = g_array_new(false, false, sizeof(struct row));
    read_ping_pong(path, sends, trips);
    timings->round_trips = trips->len;
    g_autoptr(GArray) isends = read_call(folder, "Isend");
    g_autoptr(GArray) receives = read_call(folder, "Recv");
    g_autoptr(GArray) copies = read_call(folder, "Alltoall");
    GArray *all[] = {sends, trips, isends, receives, copies};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i])
            keep_medians(all[i]);
    if (trips->len < LEAST_SIZES)
        fatal_at((struct place){path, 0}, "too few sizes: it has %u, and a fit needs %d", trips->len, LEAST_SIZES);
    for (guint i = 0; i < trips->len; i++) {
        struct row trip = g_array_index(trips, struct row, i);
        if (trip.seconds < SHORTEST_TRIP)
            fatal_at((struct place){path, trip.line}, "round trips of %.0f bytes take no time; the clock is too coarse",
                     trip.bytes);
        struct timing timing = {trip.bytes,
                                trip.seconds,
                                interpolate(sends, trip.bytes),
                                interpolate(isends, trip.bytes),
                                interpolate(receives, trip.bytes),
                                interpolate(copies, trip.bytes)};
        g_array_append_val(timings->sizes, timing);
    }
}

static double recorded_number(GKeyFile *record, const char *path, const char *key, int64_t least)
{
    g_autofree char *text = g_key_file_get_value(record, RECORD_GROUP, key, nullptr);
    int64_t value;
    if (!text)
        return NAN;
    if (!text_to_integer(text_trim(text), &value) || value < least || value > G_MAXINT)
        fatal_at((struct place){path, 0}, "%s must be a whole number from %d, not '%.40s'", key, (int)least, text);
    return (double)value;
}

static void read_record(const char *folder, struct timings *timings)
{
    g_autofree char *path = g_build_filename(folder, RECORD_FILE, nullptr), *text = read_text(path);
    g_autoptr(GKeyFile) record = g_key_file_new();
    g_autoptr(GError) error = nullptr;
    if (!text)
        return;
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (!g_key_file_load_from_data(record, lower, -1, G_KEY_FILE_NONE, &error))
        fatal_at((struct place){path, 0}, "%.200s", error->message);
    timings->waits_from = recorded_number(record, path, "waits-from", 0);
    timings->cores = recorded_number(record, path, "cores", 1);
    g_autofree char *placement = g_key_file_get_value(record, RECORD_GROUP, "placement", nullptr);
    for (enum placement i = WITHIN; placement && i < PLACEMENTS; i++)
        if (text_equal(text_trim(placement), placement_names[i]))
            timings->placement = i;
    if (timings->placement == PLACEMENTS)
        fatal_at((struct place){path, 0}, "[" RECORD_GROUP "] must have placement=within or placement=between");
}

struct timings timings_read(const char *folder)
{
    struct timings timings = {g_array_new(false, false, sizeof(struct timing)), .waits_from = NAN, .cores = NAN,
                              .placement = PLACEMENTS};
    read_sizes(folder, &timings);
    read_record(folder, &timings);
    timings.test = read_median(folder, "Test");
    timings.iprobe = read_median(folder, "Iprobe");
    timings.wtime = read_median(folder, "Wtime") / CLOCK_CALLS;
    return timings;
}
