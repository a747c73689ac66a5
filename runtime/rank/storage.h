/*
 * Per-rank copies of the data of private modules.
 *
 * Each rank's copy of a module lies at the module's own addresses plus a *shift*. Code that smpicc rewrote adds the
 * shift itself. Any other module is *swapped*: the running rank's copy is moved to the module's own addresses.
 */
#pragma once

#include "rank/module.h"
#include "rank/rank.h"

/* module_note.h explains these three, which rewritten code reads. */
extern EXPORT THREAD_LOCAL uintptr_t __rankfold_shifts[SLOT_COUNT];
extern EXPORT unsigned char __rankfold_zones[], __rankfold_pages[][PAGES_IN_ZONE];

/* The running rank's copy of a variable. */
static inline void *storage_own_copy(void *address)
{
    uintptr_t page = (uintptr_t)address >> PAGE_BITS;
    int slot = __rankfold_pages[__rankfold_zones[page / PAGES_IN_ZONE]][page % PAGES_IN_ZONE];
    return address_add(address, (int64_t)__rankfold_shifts[slot]);
}

void storage_add_modules(struct module **modules, size_t count, bool swap_all);
void storage_add_ranks(int count);
void storage_switch(struct rank *rank);
bool storage_swaps_modules(void);
bool storage_is_swapped(const struct module *module);
/* Puts the running rank's copy back as it was before any constructor ran. */
void storage_reset(const struct module *module);
/* Makes a new thread see the globals of its rank. */
void storage_enter_thread(struct rank *rank);
