/* Patches a module that has passed the link audit, so that the runtime shifts it instead of swapping it. */
#pragma once

#include "base/memory.h"

#include <elf.h>

struct module_places {
    uint32_t alignment; /* of its data */
    size_t note_offset;
    VECTOR(Elf64_Shdr) site_tables; /* see filter.h */
};

/* Returns null, or why the module must be swapped after all. */
const char *seal_module(const char *path, const struct module_places *places);
