/* First touches are a third of a large run's time, so another core makes them ahead. It changes no byte. */
#pragma once

#include "base/base.h"

/* Returns false on a machine with one core. Otherwise a thread must then run prefault_serve(). */
bool prefault_start(void);
void *prefault_serve(void *argument);
/* Asks for `count` ranges of `bytes`, `stride` apart. Before the start it does nothing. */
void prefault(const void *start, size_t bytes, size_t stride, size_t count);
