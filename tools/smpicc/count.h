/* Makes a compiler's assembly count the instructions that it executes, in the counters of rank/module_note.h. */
#pragma once

/* Returns null, or why the assembly cannot be counted. */
const char *count_assembly(const char *input_path, const char *output_path);
