/* Addresses, arrays and strings. */
#include "base/text.h"
#include "fortran/fortran.h"
#include "mpi/topology.h"

#include <dlfcn.h>
#include <string.h>

EXPORT struct sentinels mpi_sentinels_;

/* Room for `count` words, and one more. */
static void *scratch_take(struct scratch *scratch, int64_t count)
{
    size_t words = GREATER(count, 0) + 1;
    if (words <= COUNT_OF(scratch->words) - scratch->used) {
        scratch->used += words;
        return (void *)&scratch->words[scratch->used - words];
    }
    void **block = (void **)memory_resize(nullptr, words + 1, sizeof(void *));
    *block = scratch->extra;
    scratch->extra = (void *)block;
    return (void *)(block + 1);
}

void scratch_end(struct scratch *scratch)
{
    for (void *block; (block = scratch->extra); free(block))
        scratch->extra = *(void **)block;
}

/* A program that was loaded beside the first may have a block of its own. */
static struct sentinels *program_sentinels(void)
{
    static struct map by_program;
    void *program = running_rank ? running_rank->command->handle : nullptr;
    void *found = program ? map_get(&by_program, (uintptr_t)program) : &mpi_sentinels_;
    if (!found) {
        found = dlsym(program, "mpi_sentinels_");
        map_put(&by_program, (uintptr_t)program, found);
    }
    return storage_own_copy(found);
}

void *fortran_unusual_address(const void *address)
{
    uintptr_t offset = LESSER((uintptr_t)address - (uintptr_t)storage_own_copy(&mpi_sentinels_),
                              (uintptr_t)address - (uintptr_t)program_sentinels());
    switch (offset) {
    case offsetof(struct sentinels, in_place):
        return MPI_IN_PLACE;
    case offsetof(struct sentinels, buffer_automatic):
        return MPI_BUFFER_AUTOMATIC;
    case offsetof(struct sentinels, unweighted):
        return MPI_UNWEIGHTED;
    case offsetof(struct sentinels, weights_empty):
        return MPI_WEIGHTS_EMPTY;
    default:
        return offset < sizeof(struct sentinels) ? nullptr : (void *)address;
    }
}

EXPORT MPI_Fint *__rankfold_fortran_statuses(void)
{
    return (MPI_Fint *)program_sentinels();
}

void **fortran_handles(struct scratch *scratch, const int *numbers, int count)
{
    void **converted = (void **)scratch_take(scratch, count);
    for (int i = 0; i < count; i++)
        converted[i] = handle_from_int(numbers[i]);
    return converted;
}

void fortran_handles_return(int *places, void *const *converted, int count)
{
    for (int i = 0; i < count; i++)
        fortran_handle_return(&places[i], converted[i]);
}

void fortran_indices_return(int *indices, int count, int error)
{
    for (int i = 0; i < count && (error == MPI_SUCCESS || error == MPI_ERR_IN_STATUS || count == 1); i++)
        indices[i] += indices[i] >= 0;
}

MPI_Aint *fortran_widen(struct scratch *scratch, const int *numbers, int count)
{
    MPI_Aint *wide = scratch_take(scratch, count);
    for (int i = 0; i < count; i++)
        wide[i] = numbers[i];
    return wide;
}

static const struct comm *find_comm(int number)
{
    return process_find_comm(handle_from_int(number));
}

int fortran_peer_count(int comm)
{
    return find_comm(comm) ? find_comm(comm)->remote.size : 0;
}

int fortran_neighbour_count(int comm, bool of_sources)
{
    const struct comm *found = find_comm(comm);
    return found && comm_topology(found)
               ? topology_degree(comm_topology(found), found->rank, of_sources ? EDGES_IN : EDGES_OUT)
               : 0;
}

bool fortran_is_root(int root, int comm)
{
    return find_comm(comm) && find_comm(comm)->rank == root;
}

static char *copy_trimmed(struct scratch *scratch, const char *text, size_t length, size_t room)
{
    while (length && text[length - 1] == ' ')
        length--;
    char *copy = scratch_take(scratch, (int64_t)(GREATER(length, room) / sizeof(void *)));
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *fortran_text(struct scratch *scratch, const char *text, size_t length)
{
    return copy_trimmed(scratch, text, length, 0);
}

char *fortran_phrase(struct scratch *scratch, const char *text, size_t length)
{
    char *copy = fortran_text(scratch, text, length);
    return copy + strspn(copy, " ");
}

char **fortran_phrases(struct scratch *scratch, const char *texts, size_t length, int count)
{
    char **phrases = (char **)scratch_take(scratch, count);
    for (int i = 0; i < count; i++)
        phrases[i] = fortran_phrase(scratch, texts + i * length, length);
    return phrases;
}

static char **split_words(struct scratch *scratch, const char *first, size_t length, size_t stride)
{
    int count = 0;
    while (*fortran_text(scratch, first + count * stride, length))
        count++;
    char **words = (char **)scratch_take(scratch, count);
    for (int i = 0; i < count; i++)
        words[i] = fortran_phrase(scratch, first + i * stride, length);
    words[count] = nullptr;
    return words;
}

char ***fortran_word_lists(struct scratch *scratch, const char *texts, size_t length, int count)
{
    char ***lists = (char ***)scratch_take(scratch, count);
    lists[0] = nullptr;
    for (int i = 0; i < count; i++)
        lists[i] = fortran_address(texts) ? split_words(scratch, &texts[i * length], length, count * length) : nullptr;
    return lists;
}

char *fortran_text_room(struct scratch *scratch, const char *text, size_t length)
{
    return copy_trimmed(scratch, text, length, GREATER(length, MPI_MAX_LIBRARY_VERSION_STRING));
}

void fortran_text_return(char *place, size_t length, const char *text)
{
    size_t used = strnlen(text, length);
    memcpy(place, text, used);
    memset(place + used, ' ', length - used);
}

/* MPI_SIZEOF. A descriptor of ISO_Fortran_binding.h starts with the address and the size of an element. */
EXPORT void __rankfold_sizeof(const size_t descriptor[2], int *size, int *ierror)
{
    *size = (int)descriptor[1];
    *ierror = MPI_SUCCESS;
}

/* Its whole purpose is that the compiler cannot see that it leaves the buffer alone. */
EXPORT void mpi_f_sync_reg_(void *buffer UNUSED)
{
}
