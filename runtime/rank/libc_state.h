/* What the C library keeps once for a process, kept once for each rank. The libc_*.c files replace its users. */
#pragma once

#include "rank/rank.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

struct key_value {
    pthread_key_t key;
    void *value;
};

struct libc_state {
    /* These live in the library's own variables while the rank runs. */
    char **environment; /* null until the rank changes it */
    char *directory;    /* likewise */
    FILE *input;        /* likewise */
    int option_index, option_errors, option_character;
    char *option_argument;
    VECTOR(struct key_value) keys;

    char **environment_made; /* the latest array that we allocated; the program may have put its own in place */
    struct option_scan *option_scan;
    struct random_data random;
    char *random_table;
    struct drand48_data drand48;
    char *next_token;
    struct tm date;
    char date_text[32];
};

/* That of the running rank, which must exist. */
struct libc_state *libc_state(void);
void libc_state_switch(struct rank *from, struct rank *to);
/* The part of it that is a thread's. Either may be null. */
void libc_keys_switch(struct rank *from, const struct rank *to);
