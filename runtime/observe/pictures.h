/* What only the report page shows: the timeline and the matrix. Both take ranks in groups, so their size is fixed. */
#pragma once

#include "observe/profile.h"

void pictures_start(void);
void pictures_count_message(const struct rank *from, const struct rank *to, int64_t bytes);
void pictures_write(double end);
