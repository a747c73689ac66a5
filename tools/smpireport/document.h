/* A report, written at once for the terminal, as CSV and as a page. Texts may be any bytes, and stay text in each. */
#pragma once

#include "base/base.h"

#include <glib.h>

struct document {
    GString *text, *csv, *html;
};

/* Its cells are added row by row. */
struct table {
    char **headings;
    GArray *cells;
};

struct document document_create(const char *title);
void document_finish(struct document *document);
/* Goes to standard error and on the page. */
void document_warn(struct document *document, const char *format, ...) PRINTF_LIKE(2);
/* For the terminal and the page. Frees the table. */
void document_show(struct document *document, const char *title, struct table *table);
/* As the CSV. Frees the table. */
void document_export(struct document *document, struct table *table);

/* The headings are separated by commas. */
struct table table_create(const char *headings);
void table_add_text(struct table *table, const char *text);

enum notation { AS_COUNT, AS_SECONDS, AS_SIGNED_SECONDS, AS_RATIO, AS_PERCENT, AS_SIGNED_PERCENT };

/* The CSV has plain numbers whatever the notation. One that is not finite leaves its cell blank. */
void table_add_number(struct table *table, enum notation notation, double value);
