#include "mpi/external32.h"

#include <string.h>

struct conversion {
    unsigned char *packed;
    bool is_packing;
};

/* One number. An integer that is narrower outside keeps its low bytes, and its sign on the way back. */
static void convert_number(struct conversion *conversion, unsigned char *native, int size, int external_size,
                           bool is_signed)
{
    unsigned char *packed = conversion->packed;
    conversion->packed += external_size;
    for (int i = 0; i < external_size; i++) {
        if (conversion->is_packing)
            packed[external_size - 1 - i] = native[i];
        else
            native[i] = packed[external_size - 1 - i];
    }
    if (!conversion->is_packing && size > external_size)
        memset(native + external_size, is_signed && packed[0] & 0x80 ? 0xff : 0, size - external_size);
}

static void convert_long_double(struct conversion *conversion, unsigned char *native)
{
    long double value = 0;
    if (conversion->is_packing)
        memcpy(&value, native, sizeof value);
    __float128 quad = value;
    convert_number(conversion, (unsigned char *)&quad, sizeof quad, sizeof quad, false);
    if (!conversion->is_packing) {
        value = (long double)quad;
        memcpy(native, &value, sizeof value);
    }
}

static void convert_elements(struct conversion *conversion, const struct datatype *type, char *address, int64_t count)
{
    int pieces = type->family == FAMILY_COMPLEX ? 2 : 1, size = (int)type->size / pieces;
    bool is_long_double = type->number == NUMBER_LONG_DOUBLE || type->number == NUMBER_LONG_DOUBLE_COMPLEX;
    for (int64_t i = 0; i < count && type->size; i++, address = address_add(address, type->extent)) {
        for (const struct part *part = type->parts; part && part < type->parts + type->part_count; part++)
            for (int64_t repeat = 0; repeat < part->repeats; repeat++)
                convert_elements(conversion, part->type, address_add(address, part->offset + repeat * part->stride),
                                 part->length);
        for (int piece = 0; !type->parts && piece < pieces; piece++) {
            unsigned char *native = (unsigned char *)address_add(address, (int64_t)piece * size);
            if (is_long_double)
                convert_long_double(conversion, native);
            else
                convert_number(conversion, native, size, (int)type->external_size / pieces, type->number == NUMBER_I64);
        }
    }
}

void external32_convert(struct buffer data, unsigned char *packed, bool is_packing)
{
    convert_elements(&(struct conversion){packed, is_packing}, data.type, data.address, data.count);
}
