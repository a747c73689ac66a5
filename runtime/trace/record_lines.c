/* The text of the lines that a rank records. */
#include "trace/record.h"

#include <stdio.h>
#include <string.h>

enum { WILDCARD_WIDTH = 10 };

static void add_text(struct recorder *recorder, const char *text)
{
    recorder->lines.at = (unsigned char *)stpcpy((char *)spool_room(&recorder->lines), text);
}

static void add_digits(struct recorder *recorder, const char *before, int64_t number)
{
    char text[32], *first = text + sizeof text - 1;
    *first = '\0';
    for (uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number; rest || !*first; rest /= 10)
        *--first = (char)('0' + rest % 10);
    if (number < 0)
        *--first = '-';
    if (*before)
        *--first = *before;
    add_text(recorder, first);
}

void line_add(struct recorder *recorder, int64_t number)
{
    add_digits(recorder, " ", number);
}

void line_end(struct recorder *recorder)
{
    add_text(recorder, "\n");
}

static void add_opening(struct recorder *recorder, const char *action, bool is_aside)
{
    add_text(recorder, is_aside ? TRACE_ASIDE " " : "");
    add_digits(recorder, "", recorder->rank->id);
    add_text(recorder, " ");
    add_text(recorder, action);
}

static void write_amount(struct recorder *recorder, const char *action, double *amount, const char *ending)
{
    char text[32];
    if (!(*amount > 0))
        return;
    snprintf(text, sizeof text, " %.17g", *amount);
    text[strcspn(text, ",")] = strchr(text, ',') ? '.' : '\0'; /* the program may have set a locale */
    add_opening(recorder, action, false);
    add_text(recorder, text);
    add_text(recorder, ending);
    *amount = 0;
}

/* Polls that led to nothing took their time all the same. */
void line_write_time_spent(struct recorder *recorder)
{
    struct rank *rank = recorder->rank;
    if (recorder->is_spinning)
        rank->spent_seconds += recorder->spin_end - recorder->spin_start;
    recorder->is_spinning = false;
    write_amount(recorder, "sleep", &rank->spent_seconds, "\n");
    write_amount(recorder, "compute", &rank->spent_flops, options.measure_compute ? "\n" : " 1\n");
}

void line_begin(struct recorder *recorder, const char *action, bool is_aside)
{
    line_write_time_spent(recorder);
    add_opening(recorder, action, is_aside);
}

int64_t line_add_wildcard(struct recorder *recorder, int number)
{
    char text[WILDCARD_WIDTH + 2];
    int64_t position = spool_position(&recorder->lines) + 1;
    snprintf(text, sizeof text, " %*d", WILDCARD_WIDTH, number);
    add_text(recorder, text);
    return position;
}

void line_pin_wildcard(struct recorder *recorder, int64_t position, int matched, int *key)
{
    char text[WILDCARD_WIDTH + 2];
    if (!position || matched < 0)
        return;
    snprintf(text, sizeof text, "%*d", WILDCARD_WIDTH, *key = matched);
    spool_overwrite(&recorder->lines, position, text, WILDCARD_WIDTH);
}

void line_write(struct recorder *recorder, const char *name, const int64_t *numbers, int count, bool is_aside)
{
    line_begin(recorder, name, is_aside);
    for (int i = 0; i < count; i++)
        line_add(recorder, numbers[i]);
    line_end(recorder);
}
