/*
 * Companions: the libraries that compilers link behind the user's back, each of which takes the process for its own.
 * Where one needs different behaviour, the calls that other modules make to it are replaced, whatever the link order.
 */
#pragma once

#include "rank/module.h"

struct companion {
    const char *names; /* prefixes of the library's name */
    bool is_private;
    /* Called once, before any constructor of a private module. `handle` is for dlsym(). */
    void (*adopt)(void *handle);
    /* Called for each other module. */
    void (*inspect)(const struct module *module);
    /* Called for each rank, after the library's constructors. */
    void (*start_rank)(void);
    const struct replacement *replacements; /* up to one with no name */
};

extern const struct companion openmp_companion, cxx_companion;

/* Null if the module is none. */
const struct companion *companion_of(const struct module *module);
void companion_adopt(const struct module *module);
/* Applies the replacements of the companions adopted so far. */
void companions_apply(const struct module *module);
