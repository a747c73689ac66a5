/* A status line on the terminal during long runs. */
#pragma once

#include "base/base.h"

/* Raised about twice a second. The engine's thread then calls progress_show() between two tasks. */
extern volatile bool progress_is_due;

/* Does nothing unless standard error is a terminal. */
void progress_start(void);
void progress_show(void);
void progress_stop(void);
