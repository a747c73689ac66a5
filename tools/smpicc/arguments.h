/* Sorts the compiler's command line by the step that each argument is for. */
#pragma once

#include "smpicc/command.h"

enum role {
    ROLE_COMMON = 1 << 0, /* an option for every step */
    ROLE_PREPROCESSOR = 1 << 1,
    ROLE_SIDE_OUTPUT = 1 << 2, /* asks for dependency files and the like, which must describe the original */
    ROLE_LINKER = 1 << 3,      /* an option or an input */
    ROLE_SOURCE = 1 << 4,
    ROLE_STEP = 1 << 5, /* -c, -o and -x, which each step sets for itself */
    ROLE_ANY = -1,
};

struct argument {
    enum role role;
    const char *text, *value; /* `value` is the next word, for an option that takes one */
    const char *language;     /* of a source, if -x gave one */
    const char *object;       /* what a source was compiled to */
};

enum goal { GOAL_LINK, GOAL_COMPILE, GOAL_OTHER /* the compiler needs no help: -E, -S, --version */ };

/* How build systems ask MPICH's and Open MPI's wrappers what they would add. */
enum show { SHOW_NOTHING, SHOW_COMMAND, SHOW_COMPILE_OPTIONS, SHOW_LINK_OPTIONS };

struct arguments {
    VECTOR(struct argument) all;
    enum goal goal;
    const char *output;
    enum show show;
    bool explain, count;
};

void arguments_parse(struct arguments *arguments, int count, char **words);
/* Adds those that have one of the roles. */
void arguments_pass(const struct arguments *arguments, int roles, struct command *command);
/* The last option that starts with one of the blank-separated prefixes, or null. */
const char *arguments_find(const struct arguments *arguments, const char *prefixes);
bool source_is_c(const struct argument *source);
bool source_is_assembly(const struct argument *source);
