/* The parts of `smpirun --describe`. */
#pragma once

#include "platform/survey.h"

enum { QUANTITY_TEXT_BYTES = 40 };

/* With a prefix, as a platform file would have it: "25GBps". */
const char *quantity_text(char text[QUANTITY_TEXT_BYTES], double value, const char *unit);

void print_inventory(void);
/* Prints what the routes are like. Returns false, with errors, if any is missing. */
bool audit_routes(void);
/* Graphviz's source if the name ends in .dot or .gv, and otherwise the format that it ends in. */
bool draw_platform(const char *path);
