/* The standard's portable representation: big-endian, with fixed sizes and IEEE formats. */
#pragma once

#include "mpi/buffer.h"

/* The buffer is the running rank's. `packed` has count * external_size bytes. */
void external32_convert(struct buffer data, unsigned char *packed, bool is_packing);
