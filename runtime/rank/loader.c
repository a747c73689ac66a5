/*
 * The dynamic linker would run a module's constructors once. We take them over in __gmon_start__(), a profiling hook
 * that every module's _init() calls, if it is defined, after relocation and before the first constructor.
 */
#include "rank/loader.h"

#include "base/options.h"
#include "base/results.h"
#include "base/text.h"
#include "rank/companion.h"
#include "rank/fold/allocation.h"
#include "rank/launch.h"
#include "rank/rank.h"
#include "rank/real.h"
#include "rank/storage.h"

#include <string.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

typedef VECTOR(struct module *) module_list;

static module_list modules; /* as the dynamic linker lists them: the executable is first */
static module_list waiting; /* private, and without storage yet */
static module_list program; /* the private modules there at the start, each after its dependencies */
static module_list plugins; /* the others, likewise */
static bool has_started, is_loading, must_swap_all;
static unsigned last_visit;

bool loader_read_options(void)
{
    static bool is_read, under_smpirun;
    if (!is_read) {
        is_read = true;
        results_open();
        options_reset();
        under_smpirun = launch_take_over(options_import());
    }
    return under_smpirun;
}

struct module *loader_module(size_t index)
{
    return index < modules.count ? modules.items[index] : nullptr;
}

struct module *loader_module_at(const void *address)
{
    VECTOR_EACH (module, &modules)
        if (range_holds((*module)->whole, (uintptr_t)address))
            return *module;
    return nullptr;
}

static bool is_tool(const struct module *module)
{
    return text_starts_with_any(module_name(module), "libasan. libubsan. liblsan. libtsan. libclang_rt. vgpreload "
                                                     "libjemalloc. libtcmalloc libmimalloc libtbbmalloc");
}

bool loader_is_tool_code(const void *address)
{
    const struct module *module = loader_module_at(address);
    return !module || module->is_tool;
}

bool loader_is_openmp_code(const void *address)
{
    const struct module *module = loader_module_at(address);
    return module && module->companion == &openmp_companion;
}

bool loader_is_private_code(const void *address)
{
    const struct module *module = running_rank ? loader_module_at(address) : nullptr;
    return module && module->storage;
}

static bool is_asked_private(const struct module *module)
{
    char *list = text_copy(options.private_libraries ? options.private_libraries : ""), *rest = list;
    bool asked = false;
    for (char *name; (name = text_next_field(&rest, ";"));)
        asked |= *name && text_starts_with(text_base_name(module->path), text_base_name(name));
    free(list);
    return asked;
}

static bool is_private(const struct module *module)
{
    /* Wherever they are installed, as a compiler's own libraries often are outside /usr. */
    static const char foundations[] =
        "ld-linux-x86-64.so.2 libc.so.6 libm.so.6 libmvec.so.1 libpthread.so.0 libdl.so.2 "
        "librt.so.1 libgcc_s.so.1 libquadmath.so.0 libatomic.so.1 libexpat.so.1";
    if (!*module->path)
        return true;
    if (module->companion)
        return module->companion->is_private;
    if (!module->writable.end || range_holds(module->whole, (uintptr_t)&modules) ||
        text_is_among(module_name(module), foundations) || module->is_tool)
        return false;
    char *path = realpath(module->path, nullptr);
    bool is_system = path && (text_starts_with(path, "/usr/lib") || text_starts_with(path, "/lib"));
    free(path);
    return !is_system || is_asked_private(module) || module_imports(module, "MPI_") ||
           module_imports(module, "PMPI_") || module_note(module);
}

static int meet_module(struct dl_phdr_info *info, size_t size UNUSED, void *constructors_have_run)
{
    VECTOR_EACH (known, &modules)
        if ((*known)->headers == info->dlpi_phdr && (*known)->base == info->dlpi_addr)
            return 0;
    struct module *module = module_create(info);
    VECTOR_PUSH(&modules, module);
    module->is_tool = is_tool(module);
    module->companion = companion_of(module);
    if (!is_private(module))
        return 0;
    /* The executable's constructors are never run before the runtime starts. */
    if (!*(bool *)constructors_have_run || !*module->path) {
        module->constructors = module_take_functions(module, DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
        module->destructors = module_take_functions(module, DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
    } else {
        module->was_constructed = true;
    }
    VECTOR_PUSH(&waiting, module);
    return 0;
}

EXPORT void __gmon_start__(void);
EXPORT void __gmon_start__(void)
{
    bool constructors_have_run = false;
    if (!has_started && !environ)
        return; /* a preloaded library starts before the C library does */
    loader_read_options();
    if (!has_started || is_loading || running_rank)
        dl_iterate_phdr(meet_module, &constructors_have_run);
}

void loader_take_constructors(void)
{
    bool constructors_have_run = true; /* in the libraries that the hook missed, as it does under -pg */
    loader_read_options();
    dl_iterate_phdr(meet_module, &constructors_have_run);
}

static void adopt_new_modules(void)
{
    loader_take_constructors();
    static size_t adopted_count;
    for (size_t i = adopted_count; i < modules.count; i++)
        if (modules.items[i]->companion)
            companion_adopt(modules.items[i]);
    for (; adopted_count < modules.count; adopted_count++)
        if (!modules.items[adopted_count]->companion && !modules.items[adopted_count]->is_tool)
            companions_apply(modules.items[adopted_count]);
    VECTOR_EACH (module, &waiting)
        if (!(*module)->companion)
            module_replace_imports(*module, allocation_replacements);
    storage_add_modules(waiting.items, waiting.count, must_swap_all);
    VECTOR_EACH (module, &waiting) {
        /* Only smpicc's link step makes dlsym() return the rank's own copy of a variable. */
        must_swap_all |= !module_note(*module) && module_imports(*module, "dlsym");
    }
}

/* Lists the private modules among `module` and its dependencies, each after those that it needs. */
static void collect(struct module *module, module_list *list)
{
    if (module->visit == last_visit)
        return;
    module->visit = last_visit;
    const char *needed;
    for (int i = 0; (needed = module_needed(module, i)); i++)
        VECTOR_EACH (other, &modules)
            if (text_equal(module_name(*other), needed) || text_equal((*other)->path, needed))
                collect(*other, list);
    if (module->storage)
        VECTOR_PUSH(list, module);
}

void loader_start(void)
{
    if (loader_module_at((void *)__asan_init) == modules.items[0])
        fatal(STATUS_BAD_INPUT, "AddressSanitizer is linked into the program, where the ranks cannot share it; link "
                                "with smpicc, or with -shared-libsan");
    /* Debuggers look for a variable at its own address. A program that runs alone loses nothing by that. */
    must_swap_all = options.swap_globals || RUNNING_ON_VALGRIND || !loader_read_options();
    adopt_new_modules();
    last_visit++;
    for (size_t i = waiting.count; i-- > 0;) {
        waiting.items[i]->is_permanent = true;
        collect(waiting.items[i], &program);
    }
    waiting.count = 0;
    has_started = true;
}

bool loader_wants_executable_stack(void)
{
    VECTOR_EACH (module, &program) {
        const Elf64_Phdr *header = module_header(*module, PT_GNU_STACK);
        if (header && header->p_flags & PF_X)
            return true;
    }
    return false;
}

bool loader_has_counted_code(void)
{
    VECTOR_EACH (module, &modules)
        if (module_find_note(*module, COUNTED_NOTE_TYPE))
            return true;
    return false;
}

static void construct(const struct module *module, int argument_count, char **arguments)
{
    typedef void constructor(int, char **, char **);
    for (uintptr_t at = module->constructors.start; at < module->constructors.end; at += sizeof at)
        (*(constructor **)at)(argument_count, arguments, environ);
    if (module->companion && module->companion->start_rank)
        module->companion->start_rank();
}

static void destruct(const struct module *module)
{
    for (uintptr_t at = module->destructors.end; at > module->destructors.start; at -= sizeof at)
        (*(void (**)(void))(at - sizeof at))();
}

static int *user_count(struct module *module)
{
    while (module->users.count <= (size_t)running_rank->id)
        VECTOR_PUSH(&module->users, 0);
    return &module->users.items[running_rank->id];
}

/* Those of the first program if the handle is null. The caller frees the list. */
static module_list private_modules_of(void *handle)
{
    if (!handle)
        return (module_list){(struct module **)memory_duplicate((void *)program.items, program.count * sizeof(void *)),
                             program.count, program.count};
    module_list list = {};
    struct link_map *map;
    struct module *module = dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0 ? loader_module_at(map->l_ld) : nullptr;
    last_visit++;
    if (module)
        collect(module, &list);
    return list;
}

void loader_construct_program(int argument_count, char **arguments)
{
    module_list own = private_modules_of(running_rank->command->handle);
    VECTOR_EACH (module, &own)
        if ((*module)->is_permanent || (*user_count(*module))++ == 0)
            construct(*module, argument_count, arguments);
    free((void *)own.items);
}

void loader_destruct_all(void)
{
    for (size_t i = plugins.count; i-- > 0;)
        if (*user_count(plugins.items[i]))
            destruct(plugins.items[i]);
    module_list own = private_modules_of(running_rank->command->handle);
    for (size_t i = own.count; i-- > 0;)
        if (own.items[i]->is_permanent)
            destruct(own.items[i]);
    free((void *)own.items);
}

void *loader_load(const char *path, int mode)
{
    /* Other ranks may still use the module, and its storage is never taken back. */
    is_loading = true;
    void *handle = REAL(dlopen)(path, mode | RTLD_NODELETE);
    is_loading = false;
    if (!handle)
        return nullptr;
    adopt_new_modules();
    last_visit++;
    VECTOR_EACH (module, &program)
        (*module)->visit = last_visit;
    VECTOR_EACH (module, &plugins)
        (*module)->visit = last_visit;
    VECTOR_EACH (module, &waiting)
        collect(*module, &plugins);
    waiting.count = 0;
    return handle;
}

/* The real dlopen() takes us for its caller, so it would miss the true caller's RUNPATH and $ORIGIN. */
static char *locate_for(const struct module *caller, const char *name)
{
    void *handle = REAL(dlopen)(*caller->path ? caller->path : nullptr, RTLD_LAZY | RTLD_NOLOAD);
    char *path = nullptr;
    Dl_serinfo size;
    if (text_starts_with(name, "$ORIGIN/") || text_starts_with(name, "${ORIGIN}/")) {
        char *own = realpath(*caller->path ? caller->path : "/proc/self/exe", nullptr);
        path = own ? text_format("%.*s%s", (int)(text_base_name(own) - own), own, strchr(name, '/') + 1) : nullptr;
        free(own);
    } else if (handle && !strchr(name, '/') && dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) == 0) {
        Dl_serinfo *search = memory_allocate(size.dls_size);
        *search = size;
        dlinfo(handle, RTLD_DI_SERINFO, search);
        const Dl_serpath *folders = search->dls_serpath;
        for (unsigned i = 0; !path && i < search->dls_cnt; i++) {
            path = text_format("%s/%s", folders[i].dls_name, name);
            if (access(path, R_OK) != 0) {
                free(path);
                path = nullptr;
            }
        }
        free(search);
    }
    return path ? path : text_copy(name);
}

EXPORT void *dlopen(const char *file, int mode)
{
    if (!running_rank || !file)
        return REAL(dlopen)(file, mode);
    const struct module *caller = loader_module_at(__builtin_return_address(0));
    char *path = locate_for(caller && !caller->is_tool ? caller : modules.items[0], file);
    void *handle = loader_load(path, mode);
    free(path);
    if (!handle)
        return nullptr;
    module_list needed = private_modules_of(handle);
    const struct command *command = running_rank->command;
    VECTOR_EACH (module, &needed)
        if (!(*module)->is_permanent && (*user_count(*module))++ == 0)
            construct(*module, command->argument_count, command->arguments);
    free(needed.items);
    return handle;
}

EXPORT int dlclose(void *handle)
{
    module_list needed = running_rank ? private_modules_of(handle) : (module_list){};
    for (size_t i = needed.count; i-- > 0;) {
        struct module *module = needed.items[i];
        if (module->is_permanent || *user_count(module) == 0)
            continue;
        if (--*user_count(module) > 0)
            continue;
        destruct(module);
        rank_run_exit_handlers(0, module->whole.start, module->whole.end);
        storage_reset(module);
    }
    free(needed.items);
    return REAL(dlclose)(handle);
}
