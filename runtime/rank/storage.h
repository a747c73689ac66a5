/*
 * Per-rank copies of the data of private modules.
 *
 * Each rank's copy of a module lies at the module's own addresses plus a *shift*. Code that smpicc rewrote adds the
 * shift itself. Any other module is *swapped*: the running rank's copy is moved to the module's own addresses.
 */
#pragma once

#include "rank/module.h"
#include "rank/rank.h"

void storage_add_modules(struct module **modules, size_t count, bool swap_all);
void storage_add_ranks(int count);
void storage_switch(struct rank *rank);
/* Puts the running rank's copy back as it was before any constructor ran. */
void storage_reset(const struct module *module);
/* Makes a new thread see the globals of its rank. */
void storage_enter_thread(struct rank *rank);
