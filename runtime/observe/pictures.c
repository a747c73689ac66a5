#include "observe/pictures.h"

#include "base/results.h"
#include "observe/series.h"

#include <math.h>
#include <string.h>

enum { ROWS = 128, SPANS = 1024, MOST_STRETCHES = 60000, LONGEST_NUMBER = 21 };

struct stretch {
    double start, end;
    int rank, site;
    enum activity activity;
};

static struct series (*rows)[ACTIVITY_COUNT];
static int64_t (*bytes_sent)[ROWS], (*messages_sent)[ROWS];
static int ranks_in_a_row;
/* All of them, in a run that has few enough. */
static VECTOR(struct stretch) stretches;

/* Spawned ranks that find no row of their own join the last. */
static int row_of(int rank)
{
    return LESSER(rank / ranks_in_a_row, ROWS - 1);
}

static void add_stretch(const struct rank *rank, enum activity activity, double start, const struct call_site *site)
{
    struct series *series = &rows[row_of(rank->id)][activity];
    series->count = SPANS;
    series_add(series, start, engine_now, 1);
    if (stretches.count <= MOST_STRETCHES && ranks_in_a_row == 1)
        VECTOR_PUSH(&stretches, (struct stretch){start, engine_now, rank->id, site->number, activity});
}

void pictures_start(void)
{
    ranks_in_a_row = (rank_count() + ROWS - 1) / ROWS;
    rows = memory_zeroed(ROWS, sizeof *rows);
    bytes_sent = memory_zeroed(ROWS, sizeof *bytes_sent);
    messages_sent = memory_zeroed(ROWS, sizeof *messages_sent);
    profile_on_stretch = add_stretch;
}

void pictures_count_message(const struct rank *from, const struct rank *to, int64_t bytes)
{
    bytes_sent[row_of(from->id)][row_of(to->id)] += bytes;
    messages_sent[row_of(from->id)][row_of(to->id)]++;
}

/* Returns its end. A page has up to 300,000 numbers, too many for sprintf. */
static char *put_number(char *text, uint64_t number)
{
    char *end = text + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > text; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

static void write_numbers(const char *key, const int64_t *numbers, size_t count)
{
    char *text = NEW_ARRAY(char, count *LONGEST_NUMBER + 1), *end = text;
    for (size_t i = 0; i < count; i++) {
        if (i)
            *end++ = ' ';
        end = put_number(end, numbers[i]);
    }
    result_text(key, text);
    free(text);
}

static void write_stretches(void)
{
    enum { FIELDS = 5 };
    int64_t (*numbers)[FIELDS] = memory_zeroed(stretches.count, sizeof *numbers);
    for (size_t i = 0; i < stretches.count; i++) {
        struct stretch each = stretches.items[i];
        int64_t start = llround(each.start * 1e9);
        const int64_t fields[FIELDS] = {each.rank, each.activity, each.site, start, llround(each.end * 1e9) - start};
        memcpy(numbers[i], fields, sizeof fields);
    }
    write_numbers("stretches", *numbers, stretches.count * FIELDS);
    free((void *)numbers);
}

void pictures_write(double end)
{
    int count = row_of(rank_count() - 1) + 1;
    for (int row = 0; row < count; row++) {
        int first = row * ranks_in_a_row, ranks = row == count - 1 ? rank_count() - first : ranks_in_a_row;
        result_begin("rows");
        result_integer("rank", first);
        result_integer("ranks", ranks);
        for (int activity = 0; activity < ACTIVITY_COUNT; activity++) {
            rows[row][activity].count = SPANS;
            series_write(activity_names[activity], &rows[row][activity], end, ranks);
        }
        write_numbers("bytes", bytes_sent[row], count);
        write_numbers("messages", messages_sent[row], count);
        result_end();
    }
    result_begin("");
    result_number("span_seconds", series_width(SPANS, end));
    if (stretches.count && stretches.count <= MOST_STRETCHES && rank_count() <= ROWS)
        write_stretches();
    result_end();
}
