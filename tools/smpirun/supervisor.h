/* Hands the run to libexec/rankfold/supervise, which runs smpirun again as its child. */
#pragma once

#include "base/base.h"

/* Keeps the command as it was typed, since parsing changes it. */
void supervisor_note_command(int argc, char **argv);
/* The words from `flag` up to `end` are a flag and its values. */
void supervisor_note_flag(char **flag, char **end);

/* Whether an option asks for what the run cannot do for itself. */
bool supervisor_is_needed(void);
[[noreturn]] void supervisor_start(void);
