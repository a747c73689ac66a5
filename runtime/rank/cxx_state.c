/*
 * libstdc++ is too large to swap, so only the objects that a program changes are. A rank has no copy of one until it
 * differs from how it began.
 */
#include "rank/cxx_state.h"

#include "rank/companion.h"
#include "rank/loader.h"
#include "rank/real.h"
#include "rank/storage.h"

#include <string.h>

enum { COUT, CERR, CLOG, CIN, OBJECT_COUNT };

/* The stack of caught exceptions, and the count of uncaught ones. Each thread has its own. */
struct exceptions {
    void *caught;
    size_t uncaught;
};

struct cxx_state {
    void *copies[OBJECT_COUNT];
    struct exceptions exceptions;
};

static struct shared_object {
    void *live, *initial;
    size_t bytes;
    FILE **file; /* behind a stream, in the buffer that it begins with */
} objects[OBJECT_COUNT];

bool cxx_is_used;

static struct exceptions *(*find_exceptions)(void);
/* If set, a rank uses its copies where they are. These are then the program's words that point at a stream. */
static bool streams_are_separate;
static VECTOR(void **) references;

/* The FILE is the first member that libstdc++'s stdio_sync_filebuf adds to std::streambuf. */
static FILE **find_file(void *handle, char *stream)
{
    enum { VIRTUAL_BASE_OFFSET = -3, STREAMBUF_BYTES = 64 };
    char *(*buffer_of)(void *) = (char *(*)(void *))dlsym(handle, "_ZNKSt9basic_iosIcSt11char_traitsIcEE5rdbufEv");
    char *buffer = buffer_of(stream + (*(ptrdiff_t **)stream)[VIRTUAL_BASE_OFFSET]);
    static FILE *unused; /* if a system library's constructor has put another kind of buffer there */
    const char *table = dlsym(handle, "_ZTVN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE");
    return buffer && *(char **)buffer == table + 2 * sizeof(void *) ? (FILE **)(buffer + STREAMBUF_BYTES) : &unused;
}

static void adopt(void *handle)
{
    static const char *const names[] = {"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog", "_ZSt3cin"};
    static char initializer; /* a std::ios_base::Init, which keeps the streams alive after every rank's */
    ((void (*)(void *))dlsym(handle, "_ZNSt8ios_base4InitC1Ev"))(&initializer);
    for (int i = COUT; i <= CIN; i++) {
        Dl_info place;
        const Elf64_Sym *symbol;
        void *stream = dlsym(RTLD_DEFAULT, names[i]); /* the executable may hold it */
        stream = stream ? stream : dlsym(handle, names[i]);
        if (!dladdr1(stream, &place, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
            fatal(STATUS_FAILURE, "cannot find the standard streams of the C++ library");
        objects[i] = (struct shared_object){stream, .bytes = symbol->st_size, .file = find_file(handle, stream)};
    }
    find_exceptions = (typeof(find_exceptions))dlsym(handle, "__cxa_get_globals");
    for (struct shared_object *object = objects; object < objects + OBJECT_COUNT; object++)
        object->initial = memory_duplicate(object->live, object->bytes);
    cxx_is_used = true;
    cxx_state_switch(nullptr, running_rank);
}

static struct cxx_state *state_of(struct rank *rank)
{
    if (!rank->cxx)
        rank->cxx = NEW(struct cxx_state);
    return rank->cxx;
}

static void *copy_of(const struct rank *rank, int index)
{
    return rank && rank->cxx ? rank->cxx->copies[index] : nullptr;
}

/* Returns whether the live object may differ from how it began. */
static bool save(struct rank *rank, int index)
{
    const struct shared_object *object = &objects[index];
    if (copy_of(rank, index)) {
        memcpy(copy_of(rank, index), object->live, object->bytes);
        return true;
    }
    if (!rank || memcmp(object->live, object->initial, object->bytes) == 0)
        return false;
    state_of(rank)->copies[index] = memory_duplicate(object->live, object->bytes);
    return true;
}

static void switch_exceptions(struct rank *from, const struct rank *to)
{
    static THREAD_LOCAL struct exceptions *live;
    if (UNLIKELY(!live))
        live = find_exceptions();
    if (from && (from->cxx || live->caught || live->uncaught))
        state_of(from)->exceptions = *live;
    *live = to && to->cxx ? to->cxx->exceptions : (struct exceptions){};
}

void cxx_state_leave_thread(struct rank *rank)
{
    switch_exceptions(rank, nullptr);
}

/* Makes the word point into the rank's own copy, if it points into a stream. */
static void redirect(void **word, const struct rank *rank)
{
    for (int i = 0; i < OBJECT_COUNT; i++) {
        uintptr_t offset = (uintptr_t)*word - (uintptr_t)objects[i].live;
        if (offset < objects[i].bytes)
            *word = address_add(rank->cxx->copies[i], (int64_t)offset);
    }
}

static void note_reference(struct relocation relocation, void *context UNUSED)
{
    for (int i = 0; i < OBJECT_COUNT; i++)
        if (relocation.target == (uintptr_t)objects[i].live && !relocation.copied_bytes)
            VECTOR_PUSH(&references, (void **)relocation.site);
}

void cxx_separate_streams(const struct module *module)
{
    streams_are_separate = true;
    module_each_relocation(module, note_reference, nullptr);
}

void cxx_start_rank(struct rank *rank)
{
    for (int i = 0; i < OBJECT_COUNT && streams_are_separate; i++)
        state_of(rank)->copies[i] = memory_duplicate(objects[i].initial, objects[i].bytes);
    for (int i = 0; i < OBJECT_COUNT && streams_are_separate; i++)
        for (size_t word = 0; word < objects[i].bytes / sizeof(void *); word++)
            redirect((void **)rank->cxx->copies[i] + word, rank);
    VECTOR_EACH (reference, &references)
        redirect((void **)storage_own_copy((void *)*reference), rank);
}

void cxx_state_switch(struct rank *from, struct rank *to)
{
    switch_exceptions(from, to);
    for (int i = 0; i < OBJECT_COUNT && !streams_are_separate; i++) {
        const void *own = copy_of(to, i);
        if (save(from, i) || own)
            memcpy(objects[i].live, own ? own : objects[i].initial, objects[i].bytes);
    }
    *objects[COUT].file = stdout;
    *objects[CERR].file = stderr;
    *objects[CIN].file = stdin;
}

/* Buffers of the streams' own would mix the ranks' text, and a program cannot tell that it did not get them. */
static bool stay_synchronized(bool is_wanted UNUSED)
{
    return true;
}

const struct companion cxx_companion = {
    "libstdc++.", false, adopt,
    .replacements = (const struct replacement[]){
        {.name = "_ZNSt8ios_base15sync_with_stdioEb", .function = (void *)stay_synchronized}, {}}};

/* The destructor of a thread_local object. A rank's main thread ends with the rank. */
EXPORT int __cxa_thread_atexit_impl(void (*function)(void *), void *object, void *module_handle);
EXPORT int __cxa_thread_atexit_impl(void (*function)(void *), void *object, void *module_handle)
{
    if (!running_task || !loader_is_private_code(module_handle))
        return REAL(__cxa_thread_atexit_impl)(function, object, module_handle);
    rank_add_exit_handler((struct exit_handler){.function = function, .argument = object});
    return 0;
}
