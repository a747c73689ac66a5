/* Where the ranks are when a run cannot end, or may not. */
#pragma once

#include "base/base.h"

void deadlock_report(void);
/* The notes alone. A signal may have interrupted the runtime, and then its lists cannot be read for details. */
void positions_report(bool has_details);
