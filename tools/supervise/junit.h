/* The outcome as JUnit XML: a test case for the run, and one for each gate that is on. */
#pragma once

#include "supervise/summary.h"

char *junit_format(const json_t *summary);
