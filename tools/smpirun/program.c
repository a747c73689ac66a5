#include "smpirun/program.h"

#include "base/report.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>

#include <unistd.h>

static const char *locate(const char *name, const char *directory)
{
    const char *path = strchr(name, '/') ? nullptr : getenv("PATH");
    return text_find_program(name, text_format(".:%s:%s", directory ? directory : ".", path ? path : "."));
}

static bool needs_runtime(Elf *elf)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    bool has_sections = false;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section)); has_sections = true) {
        Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC ? elf_getdata(section, nullptr) : nullptr;
        for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
            const char *name = entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : nullptr;
            if (name && text_starts_with(name, "librankfold."))
                return true;
        }
    }
    return !has_sections; /* then there is no telling */
}

/* A script may, as libtool's do. */
static bool may_simulate(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = descriptor < 0 ? nullptr : elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    bool may = elf_kind(elf) != ELF_K_ELF || needs_runtime(elf);
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    return may;
}

const char *program_find(char *const *words, const char *directory)
{
    elf_version(EV_CURRENT);
    const char *program = locate(words[0], directory);
    if (!program)
        fatal(STATUS_BAD_INPUT, "cannot run '%s': %s", words[0],
              access(words[0], F_OK) == 0 ? "it is not an executable file" : strerror(errno));
    /* The first word may be a tool, such as env or valgrind, that runs a later one. */
    for (char *const *word = words; *word; word++) {
        const char *path = locate(*word, directory);
        if (path && may_simulate(path))
            return program;
    }
    fatal(STATUS_BAD_INPUT, "'%s' was not linked by Rankfold's smpicc; build it again with smpicc", words[0]);
}
