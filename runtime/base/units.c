#include "base/units.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Each of these returns the size of a unit in the base unit, or 0 if it is unknown. */

static double time_scale(const char *unit)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"w", 604800}, {"d", 86400}, {"h", 3600},  {"m", 60},    {"s", 1},
                 {"ms", 1e-3},  {"us", 1e-6}, {"ns", 1e-9}, {"ps", 1e-12}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(unit, units[i].name))
            return units[i].seconds;
    return 0;
}

static double prefixed_scale(const char *unit, const char *base, bool binary_allowed)
{
    if (text_equal(unit, base))
        return 1;
    double decimal = 1, binary = 1;
    for (size_t i = 0; i < 8; i++) {
        decimal *= 1000;
        binary *= 1024;
        if (unit[0] == "kMGTPEZY"[i] && text_equal(unit + 1, base))
            return decimal;
        if (binary_allowed && unit[0] == "KMGTPEZY"[i] && unit[1] == 'i' && text_equal(unit + 2, base))
            return binary;
    }
    return 0;
}

static double speed_scale(const char *unit)
{
    static const char *const names[] = {"flops",     "kiloflops", "megaflops", "gigaflops", "teraflops",
                                        "petaflops", "exaflops",  "zetaflops", "yottaflops"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(unit, names[i]))
            return pow(1000, (double)i);
    return prefixed_scale(unit, "f", false);
}

static double unit_scale(const char *name, enum unit unit)
{
    switch (unit) {
    case UNIT_SECONDS:
        return time_scale(name);
    case UNIT_BYTES_PER_SECOND:
        return prefixed_scale(name, "Bps", true) + prefixed_scale(name, "bps", true) / 8;
    case UNIT_FLOPS:
        return speed_scale(name);
    case UNIT_BYTES:
        return prefixed_scale(name, "B", true);
    default:
        return 0;
    }
}

bool quantity_parse(const char *text, enum unit unit, double *value)
{
    const char *rest = text_scan_number(text, value);
    if (!rest || *value < 0)
        return false;
    char *name = text_copy(rest);
    double scale = *name ? unit_scale(text_trim(name), unit) : 1;
    free(name);
    *value *= scale;
    return scale > 0 && isfinite(*value);
}

const char *quantity_hint(enum unit unit)
{
    static const char *const hints[] = {
        [UNIT_NONE] = "a number that is not negative",
        [UNIT_SECONDS] = "a time such as 50us (units are case-sensitive: s, ms, us, ns, ps)",
        [UNIT_BYTES_PER_SECOND] = "a bandwidth such as 125MBps (units are case-sensitive: kBps, GBps, GiBps, Gbps)",
        [UNIT_FLOPS] = "a speed such as 10Gf (units are case-sensitive: f, kf, Mf, Gf, Tf)",
        [UNIT_BYTES] = "a size such as 8GiB (units are case-sensitive: B, kB, MB, GB, KiB, MiB, GiB)",
    };
    return hints[unit];
}

static bool parse_row(char *text, struct size_row *row)
{
    double fields[3] = {}, extra;
    size_t count = 0;
    /* SimGrid's own default has five fields, of which the last two mean nothing. */
    for (char *field; (field = text_next_field(&text, ":")); count++) {
        double *value = count < COUNT_OF(fields) ? &fields[count] : &extra;
        if (!(count ? text_to_number(field, value) || quantity_parse(field, UNIT_SECONDS, value)
                    : quantity_parse(field, UNIT_NONE, value)))
            return false;
    }
    *row = count == 1 ? (struct size_row){-1, fields[0], 0} : (struct size_row){fields[0], fields[1], fields[2]};
    return true;
}

static int by_boundary(const void *a, const void *b)
{
    double x = ((const struct size_row *)a)->boundary, y = ((const struct size_row *)b)->boundary;
    return (x > y) - (x < y);
}

bool size_table_parse(const char *text, struct size_table *table)
{
    VECTOR(struct size_row) rows = {};
    char *copy = text_copy(text), *rest = copy;
    bool valid = true;
    for (char *field; valid && (field = text_next_field(&rest, ";"));) {
        struct size_row row;
        if (!*field)
            continue;
        valid = parse_row(field, &row);
        if (valid)
            VECTOR_PUSH(&rows, row);
    }
    free(copy);
    if (!valid || !rows.count) {
        free(rows.items);
        return false;
    }
    qsort(rows.items, rows.count, sizeof *rows.items, by_boundary);
    free(table->rows);
    *table = (struct size_table){rows.items, rows.count};
    return true;
}

const char *size_text(char text[SIZE_TEXT_BYTES], double bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(names); unit++)
        bytes /= 1024;
    snprintf(text, SIZE_TEXT_BYTES, "%.*f %s", unit > 0, bytes, names[unit]);
    return text;
}
