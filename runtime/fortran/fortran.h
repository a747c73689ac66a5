/*
 * What the generated Fortran entry points convert their arguments with. The conventions are gfortran's: everything by
 * reference, the lengths of strings after the last argument, and 1 for true. A status is the same in both languages.
 */
#pragma once

#include "api/api.h"
#include "rank/storage.h"

/* Memory that lasts for one call. */
struct scratch {
    size_t used;
    void *extra; /* a list of blocks from the heap, each starting with the next */
    void *words[64];
};

static inline void scratch_begin(struct scratch *scratch)
{
    scratch->used = 0;
    scratch->extra = nullptr;
}

void scratch_end(struct scratch *scratch);

/* The COMMON block of the constants that Fortran tells apart by their addresses. */
struct sentinels {
    MPI_Status status_ignore, statuses_ignore;
    int bottom, errcodes_ignore, argv_null, argvs_null; /* all null in C, as those above are */
    int in_place, buffer_automatic, unweighted, weights_empty;
};

extern EXPORT struct sentinels mpi_sentinels_;

COLD void *fortran_unusual_address(const void *address);

/* What C means by the address. */
static inline void *fortran_address(const void *address)
{
    if (UNLIKELY((uintptr_t)address - (uintptr_t)storage_own_copy(&mpi_sentinels_) < sizeof mpi_sentinels_ ||
                 (running_rank && running_rank->command->handle)))
        return fortran_unusual_address(address);
    return (void *)address;
}

/* It writes only what has changed, since the program may have passed a constant. */
static inline void fortran_handle_return(int *place, const void *handle)
{
    if (*place != handle_to_int(handle))
        *place = handle_to_int(handle);
}

void **fortran_handles(struct scratch *scratch, const int *numbers, int count);
void fortran_handles_return(int *places, void *const *converted, int count);
void fortran_indices_return(int *indices, int count, int error);
MPI_Aint *fortran_widen(struct scratch *scratch, const int *numbers, int count);

/* Lengths of arrays. Each is 0 for a bad communicator, which the call then reports. */
int fortran_peer_count(int comm);
int fortran_neighbour_count(int comm, bool of_sources);
bool fortran_is_root(int root, int comm);

/* Without its trailing blanks; a phrase loses its leading ones too. */
char *fortran_text(struct scratch *scratch, const char *text, size_t length);
char *fortran_phrase(struct scratch *scratch, const char *text, size_t length);
char **fortran_phrases(struct scratch *scratch, const char *texts, size_t length, int count);
/* Row i of an array with `count` rows is list i, which ends with a blank word. There is always a first list. */
char ***fortran_word_lists(struct scratch *scratch, const char *texts, size_t length, int count);
/* Room for any string that a call returns. It starts as the variable's text, in case the call returns none. */
char *fortran_text_room(struct scratch *scratch, const char *text, size_t length);
void fortran_text_return(char *place, size_t length, const char *text);

/* C sees an attribute that Fortran has set as a pointer to the integer. */
void *fortran_box(MPI_Aint value);
MPI_Aint fortran_attribute(int key, const void *value);

/* The extra state of the trampolines below: Fortran's callbacks in the order of the call's arguments, and its state. */
struct fortran_callbacks {
    callback functions[3];
    MPI_Aint state; /* a keyval's value, or the address of a request's */
    size_t integer_bytes;
};

void *fortran_callbacks(struct fortran_callbacks callbacks);
int fortran_copy_callback(void *handle, int key, void *callbacks, void *value, void **copy, int *flag);
int fortran_delete_callback(void *handle, int key, void *value, void *callbacks);
int fortran_query_callback(void *callbacks, MPI_Status *status);
int fortran_free_callback(void *callbacks);
int fortran_cancel_callback(void *callbacks, int is_complete);
