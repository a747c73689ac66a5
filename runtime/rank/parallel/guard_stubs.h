/* What guard.c and guard_stubs.S agree on. */
#pragma once

#define GUARD_COUNT 1024
#define GUARD_STUB_BYTES 16
/* The most of the caller's stack that can be arguments: C allows a call 127. */
#define GUARD_ARGUMENT_BYTES 1024
