#pragma once

void print_variables(bool as_json);
