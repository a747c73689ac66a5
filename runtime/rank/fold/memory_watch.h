/* Linux kills a process that fills the memory, with no word of why. So the run ends just before, and says what to fold.
 */
#pragma once

#include "base/base.h"

void memory_watch_start(void);
void memory_watch_stop(void);
/* The program is about to get a null pointer, with which it may cope. */
void memory_watch_note_refusal(const char *site, size_t bytes);
