#include "supervise/pen.h"

#include "supervise/destination.h"

#include <errno.h>
#include <glib.h>
#include <math.h>

static char pending[1 << 18];
static size_t pending_bytes;
static int target, failure;

void pen_start(int descriptor)
{
    target = descriptor;
    failure = 0;
}

static void send(const char *bytes, size_t count)
{
    if (!failure && !write_all(target, bytes, count))
        failure = errno;
}

int pen_finish(void)
{
    send(pending, pending_bytes);
    pending_bytes = 0;
    return failure;
}

void pen_bytes(const char *bytes, size_t count)
{
    if (UNLIKELY(count > sizeof pending - pending_bytes)) {
        pen_finish();
        send(bytes, count);
        return;
    }
    memcpy(pending + pending_bytes, bytes, count);
    pending_bytes += count;
}

static void write_digits(uint64_t units, int decimals)
{
    char text[48], *end = text + sizeof text, *first = end;
    for (int i = 0; i < decimals; i++, units /= 10)
        *--first = (char)('0' + units % 10);
    if (decimals)
        *--first = '.';
    do
        *--first = (char)('0' + units % 10);
    while (units /= 10);
    pen_bytes(first, end - first);
}

void pen_integer(const char *before, int64_t integer)
{
    pen_text(before);
    if (integer < 0)
        pen_text("-");
    write_digits(integer < 0 ? -(uint64_t)integer : (uint64_t)integer, 0);
}

void pen_decimal(const char *before, double units, int decimals)
{
    pen_text(before);
    if (units < 0x1p63)
        write_digits((uint64_t)units, decimals);
    else
        pen_format("%.*f", decimals, units / pow(10, decimals));
}

void pen_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pen_text(text);
}
