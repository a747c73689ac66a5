#include "rank/parallel/safety.h"

#include "base/options.h"
#include "base/text.h"
#include "rank/loader.h"
#include "rank/rank.h"
#include "rank/storage.h"
#include "rank/symbols.h"

#include <string.h>

/* Any thread may call these libraries at any time. */
static const char free_libraries[] =
    "linux-vdso. ld-linux libm. libmvec. libgcc_s. libquadmath. libatomic. libexpat. libblas. "
    "libcblas. liblapack libopenblas libblis. libatlas. libgsl libz. libzstd. libbz2. "
    "liblzma. liblz4.";
/* And these behind guards, apart from the functions below. */
static const char guarded_libraries[] = "libc. libpthread. libdl. librt. libstdc++. libgfortran.";

/* Functions that touch only their arguments or the rank's own state, or that a guard could not return from. */
static const char free_prefixes[] =
    "MPI_ PMPI_ mpi_ pmpi_ __rankfold_ mem __mem strc strd stre strl strn strp strr strs stp __stp __str ato "
    "__isoc99_sscanf __isoc23_sscanf __isoc23_strto __sprintf __snprintf __vsprintf __vsnprintf __ctype_ __stack_chk "
    "__tls_get_addr __libc_start_main __gmon_start__ _ITM_ __sigsetjmp __longjmp __asan __ubsan __tsan "
    "_Znw _Zna _Zdl _Zda _ZNSt7__cxx1112basic_string _ZNKSt7__cxx1112basic_string _ZSt18_Rb_tree _ZSt28_Rb_tree "
    "_ZSt29_Rb_tree _ZNSt8__detail _ZNKSt8__detail _ZSt11_Hash_bytes __dynamic_cast __gxx_ __cxa_allocate __cxa_free "
    "__cxa_throw __cxa_rethrow __cxa_begin __cxa_end __cxa_guard __cxa_finalize __cxa_pure __cxa_bad _ZSt17rethrow "
    "_gfortran_pow_ _gfortran_string_ _gfortran_compare_ _gfortran_concat_ _gfortran_adjust _gfortran_select_string "
    "_gfortran_internal_ _gfortran_matmul _gfortran_size _gfortran_associated _gfortran_max _gfortran_min "
    "_gfortran_mmax "
    "_gfortran_mmin _gfortran_sum _gfortran_cshift _gfortran_eoshift _gfortran_reshape _gfortran_spread _gfortran_pack";
static const char free_functions[] =
    "dlsym malloc calloc realloc free aligned_alloc posix_memalign bcmp bzero qsort bsearch abs labs llabs div ldiv "
    "frexp "
    "ldexp modf strtod strtof strtold strtol strtoll strtoul strtoull strtok_r sprintf snprintf vsprintf vsnprintf "
    "sscanf tolower toupper setjmp _setjmp longjmp _longjmp siglongjmp rand rand_r random drand48 lrand48 mrand48 "
    "erand48";

static const struct {
    const char *imports, *reason;
} hazards[] = {
    {"pthread_create pthread_key_create thrd_create tss_create _ZNSt6thread15_M_start", "uses threads of its own"},
    {"signal __sysv_signal sigaction sigprocmask pthread_sigmask", "handles signals"},
    {"dlopen dlvsym dlmopen", "loads code as it runs"},
    {"MPI_Comm_spawn PMPI_Comm_spawn mpi_comm_spawn", "spawns ranks"},
    {"makecontext swapcontext vfork uselocale", "changes the state of its thread"},
    {"mcount __fentry__", "is profiled by gprof"},
    {"__overflow __uflow", "uses getc_unlocked or its kin"},
    {"__errno_location", "was not all compiled by this smpicc, and may keep the address of errno"},
};

bool safety_frees_function(const char *name)
{
    return text_starts_with_any(name, free_prefixes) || text_is_among(name, free_functions) || strstr(name, "__throw_");
}

bool safety_guards_module(const struct module *module)
{
    return module->is_tool || is_runtime_code((void *)module->whole.start) ||
           text_starts_with_any(module_name(module), guarded_libraries);
}

static bool is_program(const struct module *module)
{
    return module->storage && !module->companion;
}

static void *find_hazard(const struct module *module, const char *name, void *function UNUSED, void *found)
{
    if (text_equal(name, "__overflow") && module_imports(module, "__fwritable"))
        return nullptr; /* std::print, which locks the stream first */
    for (size_t i = 0; i < COUNT_OF(hazards); i++)
        if (text_starts_with_any(name, hazards[i].imports))
            *(const char **)found = hazards[i].reason;
    return nullptr;
}

/*
 * Code reaches its rank's globals through thread-local variables. That is right on any thread, unless it has loaded the
 * thread's own address, with `mov %fs:0, REGISTER` or `add`, and may keep that across a call.
 */
static bool loads_thread_pointer(const struct module *module)
{
    static const char absolute_zero[] = {0x25, 0, 0, 0, 0};
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        struct range code = module_segment(module, header);
        const unsigned char *at = (const unsigned char *)code.start + 4, *end = (const unsigned char *)code.end;
        for (; header->p_type == PT_LOAD && header->p_flags & PF_X && at < end &&
               (at = memmem(at, end - at, absolute_zero, sizeof absolute_zero));
             at++)
            if (at[-4] == 0x64 && (at[-2] == 0x8b || at[-2] == 0x03))
                return true;
    }
    return false;
}

static const char *obstacle_in(const struct module *module)
{
    if (!is_program(module)) {
        bool is_known = safety_guards_module(module) || text_starts_with_any(module_name(module), free_libraries);
        return is_known ? nullptr : module->companion ? "has threads of its own" : "is not known to be thread-safe";
    }
    if (storage_is_swapped(module))
        return "is swapped; smpicc --smpi-explain says why";
    if (module_header(module, PT_TLS) || loads_thread_pointer(module))
        return "has thread-local variables";
    const char *hazard = nullptr;
    module_each_import(module, find_hazard, (void *)&hazard);
    return hazard;
}

const char *safety_find_obstacle(void)
{
    if (!options.measure_compute || rank_by_id(0)->command->is_replay)
        return "computation takes no simulated time, so no two bursts overlap";
    if (options.check || options.is_tracing)
        return options.check ? "--check watches one rank at a time" : "a trace is recorded by one rank at a time";
    if (rank_by_id(0)->command != rank_by_id(rank_count() - 1)->command)
        return "the job has several programs";
    for (size_t i = 0; loader_module(i); i++) {
        const struct module *module = loader_module(i);
        const char *cause = obstacle_in(module);
        if (cause)
            return text_format("%s %s", *module->path ? module_name(module) : "the program", cause);
    }
    return nullptr;
}

bool safety_program_reads(const char *variable)
{
    for (size_t i = 0; loader_module(i); i++)
        if (is_program(loader_module(i)) && module_imports(loader_module(i), variable))
            return true;
    return false;
}
