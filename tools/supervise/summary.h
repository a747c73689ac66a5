/* The summary of a run, as docs/ci.md describes it. */
#pragma once

#include "base/report.h"

#include <jansson.h>

#define SUMMARY_FORMAT "rankfold-summary"
/* Goes up only when a key is removed or changes its meaning. */
enum { SUMMARY_VERSION = 1 };

/* Holds the format's name and the versions. */
json_t *summary_create(void);
/* Ends the process unless the file is a summary that this version understands. */
json_t *summary_read(const char *path);
/* All of it, laid out by Jansson's flags. */
char *summary_dump(const json_t *summary, size_t flags);
/* The file of --json, which leaves out what only the page draws. */
char *summary_to_json(const json_t *summary);

/* Any bytes, as a string of valid UTF-8. */
json_t *summary_string(const char *bytes);
/* The array of that name, which is added if need be. */
json_t *summary_table(json_t *summary, const char *name);

/* These read a summary or one of its rows. What is missing is "" or 0. */
const char *summary_text(const json_t *object, const char *key);
double summary_number(const json_t *object, const char *key);
bool summary_says(const json_t *object, const char *key, const char *text);
struct place summary_place(const json_t *row);

/* `row` is each row of the table in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable
#define SUMMARY_EACH(row, summary, table)                                                                              \
    for (size_t row##_index = 0, row##_more = 1; row##_more; row##_more = 0)                                           \
        for (json_t * row; (row = json_array_get(json_object_get(summary, table), row##_index)); row##_index++)
// NOLINTEND(bugprone-macro-parentheses)
