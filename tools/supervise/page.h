/* The page of --report: the summary, with the script that shows it. */
#pragma once

#include "supervise/summary.h"

char *page_format(const json_t *summary);
