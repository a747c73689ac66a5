/*
 * What a run tells its supervisor, which writes the summary and the reports even if the run is killed.
 *
 * A record is the name of a table, then pairs of a key and a value, then an empty key. Each of these ends with a null
 * byte, and a value starts with its `enum result_type`. A record is a row of its table, or with the table "" it adds
 * its keys to the summary itself. Writing allocates nothing, so a crash is recorded too.
 */
#pragma once

#include "base/base.h"

/* Holds the number of the descriptor that the records go to. */
#define RESULTS_VARIABLE "RANKFOLD_RESULTS"

enum result_type { RESULT_TEXT = 't', RESULT_NUMBER = 'n', RESULT_INTEGER = 'i', RESULT_FLAG = 'f' };

/* Takes the variable out of the environment. Without it, the rest do nothing. */
void results_open(void);
/* The same, but leaves the variable and the descriptor for the program that this process becomes. */
void results_borrow(void);
void results_send_to(int number);
bool results_are_wanted(void);
void results_close(void);

void result_begin(const char *table);
/* A null text is left out. */
void result_text(const char *key, const char *text);
/* Written as the 16 hexadecimal digits of its bits. */
void result_number(const char *key, double number);
void result_integer(const char *key, int64_t integer);
void result_flag(const char *key, bool flag);
void result_end(void);
/* Records wait in a buffer until then. */
void results_flush(void);
