/* The rows of the option table, for those who list it. */
#pragma once

#include "base/options.h"

enum option_kind {
    KIND_FLAG,
    KIND_INTEGER,
    KIND_SIGNED,
    KIND_QUANTITY,
    KIND_POSITIVE,
    KIND_FACTORS,
    KIND_COSTS,
    KIND_CHOICE,
    KIND_TEXT,
    KIND_LIST, /* each setting adds a word */
};

enum category {
    CATEGORY_ALL,
    CATEGORY_RUN,
    CATEGORY_COMMUNICATION,
    CATEGORY_NETWORK,
    CATEGORY_MESSAGES,
    CATEGORY_COLLECTIVES,
    CATEGORY_COMPUTATION,
    CATEGORY_FILES,
    CATEGORY_MEMORY,
    CATEGORY_COUNT
};

struct option {
    const char *name;
    void *field;
    enum option_kind kind;
    const char *initial; /* null where the help text explains the default */
    const char *help;    /* null for one that only smpirun sets */
    enum unit unit;
    const char *choices;
    const char *alias;
    enum category opens; /* for this row and those after it */
    bool is_per_rank;    /* whoever reads it looks at the rank's own options */
};

/* The position of `word` among blank-separated choices, in any letter case, or -1. */
int option_choice_index(const char *word, const char *choices);
/* Null past the end. */
const struct option *option_at(size_t row);
/* Its latest setting, as it was written. */
const char *option_text(const struct option *option);
