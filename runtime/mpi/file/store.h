/*
 * The bytes of a file: a real one, whose descriptor all ranks share, or only its size if smpi/io-data is off.
 * Functions that return an int give an MPI error class.
 */
#pragma once

#include "base/base.h"

struct store;

/* `mode` is that of MPI_File_open(). */
int store_open(const char *path, int mode, struct store **store);
int store_close(struct store *store);
int store_delete(const char *path);

bool store_has_data(const struct store *store);
int64_t store_size(const struct store *store);
int store_resize(struct store *store, int64_t size);
/* Both only ever lengthen the file. The first leaves a hole. */
int store_extend(struct store *store, int64_t size);
int store_allocate(struct store *store, int64_t size);
/* A read gives zeroes past the end. */
int store_move(struct store *store, bool is_write, char *memory, int64_t bytes, int64_t offset);
