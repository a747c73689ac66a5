/* One program serves C, C++ and Fortran. The name that it is run by says which. */
#pragma once

#include "smpicc/command.h"

struct language {
    const char *names;    /* of the wrapper; the first is its own */
    const char *variable; /* which names the user's compiler, perhaps in several words */
    const char *compiler; /* otherwise */
    bool is_fortran;
};

extern const struct language *language;

void language_choose(const char *program);
struct command language_compiler(void);
/* The first call runs the compiler to find out. */
bool language_compiler_is_gcc(void);

/* What any compiler needs to build a program for Rankfold. */
void add_compile_options(struct command *command);
void add_link_options(struct command *command);
