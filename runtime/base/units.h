/* Quantities with SimGrid's units, such as 125MBps, and tables that depend on a message's size. */
#pragma once

#include "base/memory.h"

enum unit { UNIT_NONE, UNIT_SECONDS, UNIT_BYTES_PER_SECOND, UNIT_FLOPS, UNIT_BYTES };

/* Converts to the base unit, which a bare number is in. Negative values are refused. */
bool quantity_parse(const char *text, enum unit unit, double *value);
/* What a valid value looks like, for error messages. */
const char *quantity_hint(enum unit unit);

enum { SIZE_TEXT_BYTES = 32 };
/* Writes a size such as "1.5 GiB", and returns `text`. */
const char *size_text(char text[SIZE_TEXT_BYTES], double bytes);

/* A row holds for sizes strictly above its boundary, and gives constant + per_byte * size. */
struct size_row {
    double boundary, constant, per_byte;
};

struct size_table {
    struct size_row *rows; /* by increasing boundary */
    size_t count;
};

/* Reads "boundary:constant[:per_byte];...", or one number that holds for every size. */
bool size_table_parse(const char *text, struct size_table *table);

static inline double size_table_value(const struct size_table *table, double bytes, double otherwise)
{
    for (size_t i = table->count; i-- > 0;)
        if (table->rows[i].boundary < bytes)
            return table->rows[i].constant + table->rows[i].per_byte * bytes;
    return otherwise;
}
