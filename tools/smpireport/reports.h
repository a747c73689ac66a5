/* The two kinds of report. */
#pragma once

#include "smpireport/document.h"
#include "smpireport/sample.h"

void scaling_write(struct document *document, const struct sample *samples, size_t count, bool is_weak);
/* Both have kept their summaries. */
void comparison_write(struct document *document, const struct sample *before, const struct sample *after);
