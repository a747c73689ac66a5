#include "smpireport/document.h"

#include "base/report.h"

#include <math.h>
#include <string.h>

/* So that one long text does not widen every row. */
enum { WIDEST_COLUMN = 100 };

struct cell {
    char *shown;
    bool is_number;
    double value;
};

static const char style[] = "body{font:15px sans-serif;color:#222;background:#fff;max-width:75em;margin:2em auto;"
                            "padding:0 1em}h2{font-size:1.1em;margin-top:1.8em;overflow-wrap:anywhere}"
                            "table{border-collapse:collapse}th,td{padding:.3em .7em;border-bottom:1px solid #ddd;"
                            "text-align:left}.number{text-align:right;font-variant-numeric:tabular-nums}"
                            ".warning{background:#fff3cd;padding:.6em}svg{width:560px;max-width:100%;height:auto}";

/* Valid UTF-8 on one line, with nothing that a terminal would obey. */
static char *printable(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    GString *text = g_string_new(nullptr);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(text, g_unichar_iscntrl(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at));
    return g_string_free(text, false);
}

static void append_element(GString *html, const char *tag, const char *class, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    if (class)
        g_string_append_printf(html, "<%s class=\"%s\">%s</%s>", tag, class, escaped, tag);
    else
        g_string_append_printf(html, "<%s>%s</%s>", tag, escaped, tag);
}

struct document document_create(const char *title)
{
    struct document document = {g_string_new(nullptr), g_string_new(nullptr), g_string_new(nullptr)};
    g_string_append_printf(document.html,
                           "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width\">\n<style>%s</style>\n",
                           style);
    append_element(document.html, "title", nullptr, title);
    g_string_append(document.html, "</head><body>\n");
    append_element(document.html, "h1", nullptr, title);
    return document;
}

void document_finish(struct document *document)
{
    g_string_append(document->html, "</body></html>\n");
}

void document_warn(struct document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *bytes = g_strdup_vprintf(format, arguments), *text = printable(bytes);
    va_end(arguments);
    report("warning: %s", text);
    g_autofree char *sentence = g_strdup_printf("Warning: %s.", text);
    append_element(document->html, "p", "warning", sentence);
}

struct table table_create(const char *headings)
{
    return (struct table){g_strsplit(headings, ",", 0), g_array_new(false, false, sizeof(struct cell))};
}

void table_add_text(struct table *table, const char *text)
{
    g_array_append_vals(table->cells, &(struct cell){.shown = printable(text)}, 1);
}

static char *format_number(enum notation notation, double value)
{
    switch (notation) {
    case AS_COUNT:
        return g_strdup_printf("%.0f", value);
    case AS_SECONDS:
        return g_strdup_printf("%.9f", value);
    case AS_SIGNED_SECONDS:
        return g_strdup_printf("%+.9f", value);
    case AS_RATIO:
        return g_strdup_printf("%.2f", value);
    case AS_PERCENT:
        return g_strdup_printf("%.1f%%", 100 * value);
    default:
        return g_strdup_printf("%+.1f%%", 100 * value);
    }
}

void table_add_number(struct table *table, enum notation notation, double value)
{
    struct cell cell = {isfinite(value) ? format_number(notation, value) : g_strdup("-"), true, value};
    g_array_append_val(table->cells, cell);
}

static struct cell *cell_at(const struct table *table, size_t index)
{
    return &g_array_index(table->cells, struct cell, index);
}

static void table_free(struct table *table)
{
    for (size_t i = 0; i < table->cells->len; i++)
        g_free(cell_at(table, i)->shown);
    g_array_unref(table->cells);
    g_strfreev(table->headings);
}

/* Row 0 is the headings. */
static const char *text_at(const struct table *table, size_t columns, size_t row, size_t column)
{
    return row ? cell_at(table, (row - 1) * columns + column)->shown : table->headings[column];
}

static void show_row(struct document *document, const struct table *table, size_t row, const long *widths)
{
    size_t columns = g_strv_length(table->headings);
    g_string_append(document->html, "<tr>");
    for (size_t column = 0; column < columns; column++) {
        const char *text = text_at(table, columns, row, column);
        bool is_number = cell_at(table, column)->is_number;
        int blanks = (int)GREATER(widths[column] - g_utf8_strlen(text, -1), 0);
        g_string_append_printf(document->text, "  %*s%s%*s", is_number ? blanks : 0, "", text,
                               is_number || column + 1 == columns ? 0 : blanks, "");
        append_element(document->html, row ? "td" : "th", is_number ? "number" : nullptr, text);
    }
    g_string_append_c(document->text, '\n');
    g_string_append(document->html, "</tr>\n");
}

void document_show(struct document *document, const char *title, struct table *table)
{
    size_t columns = g_strv_length(table->headings), rows = table->cells->len / columns;
    g_autofree long *widths = g_new0(long, columns);
    for (size_t row = 0; row <= rows; row++)
        for (size_t column = 0; column < columns; column++) {
            long width = g_utf8_strlen(text_at(table, columns, row, column), -1);
            widths[column] = GREATER(widths[column], LESSER(width, WIDEST_COLUMN));
        }
    g_autofree char *heading = printable(title);
    g_string_append_printf(document->text, "%s%s\n", document->text->len ? "\n" : "", heading);
    append_element(document->html, "h2", nullptr, heading);
    g_string_append(document->html, "\n<table>\n");
    for (size_t row = 0; rows && row <= rows; row++)
        show_row(document, table, row, widths);
    g_string_append(document->html, "</table>\n");
    table_free(table);
}

/* A spreadsheet runs a cell that starts like a formula, even in quotes, but not one behind an apostrophe. */
static void export_text(GString *csv, const char *text)
{
    char first = text[strspn(text, " ")];
    const char *quote = strpbrk(text, "\",;") ? "\"" : "";
    g_autoptr(GString) field = g_string_new(text);
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(csv, "%s%s%s%s", quote, first && strchr("=+-@", first) ? "'" : "", field->str, quote);
}

void document_export(struct document *document, struct table *table)
{
    size_t columns = g_strv_length(table->headings);
    g_autofree char *headings = g_strjoinv(",", table->headings);
    g_string_append_printf(document->csv, "%s\n", headings);
    for (size_t i = 0; i < table->cells->len; i++) {
        const struct cell *cell = cell_at(table, i);
        if (!cell->is_number)
            export_text(document->csv, cell->shown);
        else if (isfinite(cell->value))
            g_string_append_printf(document->csv, "%.12g", cell->value);
        g_string_append_c(document->csv, (i + 1) % columns ? ',' : '\n');
    }
    table_free(table);
}
