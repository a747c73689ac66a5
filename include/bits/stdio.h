/*
 * The C library inlines putc_unlocked() and its kin as stores into a stream's buffer. Ranks that run at once share the
 * standard streams, and take turns only at a call.
 */
#pragma GCC system_header

#undef __putc_unlocked_body
#define __putc_unlocked_body(character, stream) fputc(character, stream)

#include_next <bits/stdio.h>
