#pragma once

#include <stdbool.h>

void print_variables(bool as_json);
