#include "rank/companion.h"

#include "base/map.h"
#include "base/text.h"
#include "rank/real.h"

#include <string.h>

static void (*set_fortran_options)(int count, int *values);

/* With backtraces on, libgfortran would take the signals by which a rank's crash or stack overflow is reported. */
static void set_options_without_backtrace(int count, const int *values)
{
    enum { BACKTRACE = 3 };
    int *copy = memory_duplicate(values, count * sizeof *values);
    if (count > BACKTRACE)
        copy[BACKTRACE] = false;
    set_fortran_options(count, copy);
    free(copy);
}

/* Into a file, the library would hold each rank's output back until its exit, and lose it if the run fails. */
static void adopt_fortran(void *handle UNUSED)
{
    setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", false);
}

/* It is private for its table of units and its random numbers. */
static const struct companion fortran_companion = {
    "libgfortran.", true, adopt_fortran,
    .replacements = (const struct replacement[]){
        REPLACEMENT("_gfortran_set_options", set_options_without_backtrace, set_fortran_options), {}}};

static void (*register_globals)(void *globals, size_t count);
static void (*register_section)(void *flag, void *start, void *end);

/* Instrumented modules are swapped, so one set of red zones serves every rank. */
static bool is_first_registration(void *key)
{
    static struct map registered;
    bool is_first = !map_get(&registered, (uintptr_t)key);
    map_put(&registered, (uintptr_t)key, key);
    return is_first;
}

static void register_globals_once(void *globals, size_t count)
{
    if (is_first_registration(globals))
        register_globals(globals, count);
}

static void register_section_once(void *flag, void *start, void *end)
{
    if (is_first_registration(flag))
        register_section(flag, start, end);
}

static void keep_registered(void)
{
}

static const struct companion sanitizer_companion = {
    "libasan. libclang_rt.asan",
    .replacements = (const struct replacement[]){
        REPLACEMENT("__asan_register_globals", register_globals_once, register_globals),
        REPLACEMENT("__asan_register_elf_globals", register_section_once, register_section),
        {.name = "__asan_unregister_globals", .function = (void *)keep_registered},
        {.name = "__asan_unregister_elf_globals", .function = (void *)keep_registered},
        {}}};

static VECTOR(const struct companion *) adopted;

const struct companion *companion_of(const struct module *module)
{
    static const struct companion *const all[] = {&openmp_companion, &cxx_companion, &fortran_companion,
                                                  &sanitizer_companion};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (text_starts_with_any(module_name(module), all[i]->names))
            return all[i];
    return nullptr;
}

void companion_adopt(const struct module *module)
{
    const struct companion *companion = module->companion;
    void *handle = REAL(dlopen)(module->path, RTLD_LAZY | RTLD_NOLOAD);
    for (const struct replacement *replacement = companion->replacements; replacement->name; replacement++)
        if (replacement->original && !*replacement->original)
            *replacement->original = dlsym(handle, replacement->name);
    if (companion->adopt)
        companion->adopt(handle);
    dlerror(); /* a name that this library lacks is no error of the program's */
    VECTOR_PUSH(&adopted, companion);
}

void companions_apply(const struct module *module)
{
    VECTOR_EACH (companion, &adopted) {
        module_replace_imports(module, (*companion)->replacements);
        if ((*companion)->inspect)
            (*companion)->inspect(module);
    }
}
