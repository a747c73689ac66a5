/* Writes much text to a descriptor. printf() would take most of a timeline's time. */
#pragma once

#include "base/base.h"

#include <string.h>

void pen_start(int descriptor);
/* Returns 0, or why something was not written. */
int pen_finish(void);

void pen_bytes(const char *bytes, size_t count);
/* Each of these starts with the text `before`. */
void pen_integer(const char *before, int64_t integer);
/* A whole number of units, each 10 to the power of minus `decimals`. */
void pen_decimal(const char *before, double units, int decimals);
void pen_format(const char *format, ...) PRINTF_LIKE(1);

static inline void pen_text(const char *text)
{
    pen_bytes(text, strlen(text));
}
