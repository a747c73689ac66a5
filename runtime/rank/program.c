/*
 * The dynamic linker refuses to open a second executable, but only because of one flag. So it is given a copy without
 * that flag. The program's entry point is then run just far enough to hand over its main().
 */
#include "rank/program.h"

#include "base/text.h"
#include "rank/loader.h"
#include "rank/output.h"
#include "rank/real.h"

#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct program {
    dev_t device;
    ino_t inode;
    main_function *main;
    void *handle; /* null for the first */
};

static VECTOR(struct program) programs;
static jmp_buf back_from_entry;

void program_announce_main(main_function *main)
{
    struct stat status = {};
    if (programs.count) {
        programs.items[programs.count - 1].main = main;
        longjmp(back_from_entry, 1);
    }
    stat("/proc/self/exe", &status);
    VECTOR_PUSH(&programs, (struct program){status.st_dev, status.st_ino, main, nullptr});
}

static char *locate(const char *name, const char *directory, const char *search, struct stat *status)
{
    const char *path = getenv("PATH");
    char *folders = strchr(name, '/') ? text_format("%s:.", directory)
                                      : text_format("%s:%s:.:%s", search ? search : ".", directory, path ? path : ".");
    char *found = text_find_program(name, folders);
    free(folders);
    if (found)
        stat(found, status);
    return found;
}

/* Returns null, or why the file cannot be loaded. */
static const char *clear_executable_flag(char *image, size_t length)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)image;
    if (length < sizeof *file || memcmp(image, ELFMAG, SELFMAG) != 0 || file->e_type != ET_DYN ||
        file->e_phoff > length || file->e_phnum > (length - file->e_phoff) / sizeof(Elf64_Phdr))
        return "it is no position-independent executable";
    const Elf64_Phdr *headers = (const Elf64_Phdr *)(image + file->e_phoff);
    for (const Elf64_Phdr *header = headers; header < headers + file->e_phnum; header++) {
        if (header->p_type == PT_TLS)
            return "only the first program of a run can have thread-local variables in its executable";
        for (size_t at = header->p_offset;
             header->p_type == PT_DYNAMIC &&
             at + sizeof(Elf64_Dyn) <= LESSER(length, header->p_offset + header->p_filesz);
             at += sizeof(Elf64_Dyn))
            if (((Elf64_Dyn *)(image + at))->d_tag == DT_FLAGS_1)
                ((Elf64_Dyn *)(image + at))->d_un.d_val &= ~(Elf64_Xword)DF_1_PIE;
    }
    return memmem(image, length, "librankfold.", strlen("librankfold.")) ? nullptr : "it was not linked by smpicc";
}

static void *open_copy(const char *name, const char *image, size_t length)
{
    /* The descriptor stays open, since the dynamic linker knows a module by its path. */
    int descriptor = memfd_create(name, MFD_CLOEXEC);
    char *path = text_format("/proc/self/fd/%d", descriptor);
    void *handle = descriptor >= 0 && REAL(write)(descriptor, image, length) == (ssize_t)length
                       ? loader_load(path, RTLD_NOW)
                       : nullptr;
    free(path);
    return handle;
}

static void find_main(void *handle, uintptr_t entry)
{
    struct link_map *map;
    dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map);
    if (!setjmp(back_from_entry))
        ((void (*)(void))(map->l_addr + entry))();
}

static const char *add_program(const char *path, const struct stat *status)
{
    size_t length;
    char *image = text_read_file(path, PTRDIFF_MAX, &length);
    const char *problem = image ? clear_executable_flag(image, length) : "it cannot be read";
    output_separate_ranks(); /* before the program takes its copy of `stdout` */
    void *handle = problem ? nullptr : open_copy(text_base_name(path), image, length);
    if (handle) {
        VECTOR_PUSH(&programs, (struct program){status->st_dev, status->st_ino, nullptr, handle});
        find_main(handle, ((const Elf64_Ehdr *)image)->e_entry);
    } else if (!problem) {
        problem = dlerror();
        problem = problem ? problem : "it cannot be copied";
    }
    free(image);
    return problem;
}

bool program_load(struct command *command, const char *name, const char *search, const char **problem)
{
    struct stat status;
    char *path = locate(name, command->directory ? command->directory : ".", search, &status);
    size_t index = 0;
    while (path && index < programs.count &&
           (programs.items[index].device != status.st_dev || programs.items[index].inode != status.st_ino))
        index++;
    *problem = !path ? "there is no such program" : index == programs.count ? add_program(path, &status) : nullptr;
    free(path);
    if (*problem)
        return false;
    command->main = programs.items[index].main;
    command->handle = programs.items[index].handle;
    command->executable = loader_module_at((void *)command->main);
    return true;
}
