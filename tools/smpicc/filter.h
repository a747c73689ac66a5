/*
 * The assembly filter: per-rank storage for what the rewriter cannot take, such as C++ and Fortran.
 *
 * While a rank runs, the GS segment starts at the shift of its executable, so `%gs:x(%rip)` is the rank's own x. The
 * filter gives each such operand a CS prefix, which means nothing, and lists its place in a section. The object is thus
 * right in any link. Only once an executable has passed the link audit do the prefixes become GS.
 */
#pragma once

/* Pairs of 64-bit addresses: an instruction, and what its operand names. */
#define SITES_SECTION ".rankfold.sites"

/* Returns null, or why the assembly cannot be filtered. */
const char *filter_assembly(const char *input_path, const char *output_path);
