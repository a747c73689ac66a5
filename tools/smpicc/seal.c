#include "smpicc/seal.h"

#include "base/report.h"
#include "rank/module_note.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PREFIX_CS = 0x2e, PREFIX_GS = 0x65 };

static const Elf64_Phdr *segment_at(const unsigned char *image, uint64_t address)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)image;
    const Elf64_Phdr *headers = (const Elf64_Phdr *)(image + file->e_phoff);
    for (const Elf64_Phdr *header = headers; header < headers + file->e_phnum; header++)
        if (header->p_type == PT_LOAD && address - header->p_vaddr < header->p_memsz)
            return header;
    return nullptr;
}

/* Returns false if the instruction does not have the filter's prefix. */
static bool switch_segment(unsigned char *image, uint64_t instruction, uint64_t target)
{
    static const char other_prefixes[] = "\x66\x9b\xf0\xf2\xf3";
    const Elf64_Phdr *code = segment_at(image, instruction), *data = segment_at(image, target);
    /* The linker dropped the function, or the operand has turned out to be a constant. */
    if (!instruction || !code || !data || !(data->p_flags & PF_W))
        return true;
    unsigned char *prefix = image + code->p_offset + (instruction - code->p_vaddr);
    prefix += strspn((const char *)prefix, other_prefixes);
    if (*prefix == PREFIX_CS)
        *prefix = PREFIX_GS;
    return *prefix == PREFIX_GS;
}

/* A module that stays swapped runs with the segment's base at 0, so it does no harm to stop half way. */
static bool switch_segments(unsigned char *image, const struct module_places *places)
{
    uint64_t site[2];
    VECTOR_EACH (table, &places->site_tables) {
        for (size_t at = 0; at + sizeof site <= table->sh_size; at += sizeof site) {
            memcpy(site, image + table->sh_offset + at, sizeof site);
            if (!switch_segment(image, site[0], site[1]))
                return false;
        }
    }
    return true;
}

const char *seal_module(const char *path, const struct module_places *places)
{
    struct stat status;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    unsigned char *image = descriptor < 0 || fstat(descriptor, &status) != 0
                               ? MAP_FAILED
                               : mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (image == MAP_FAILED)
        fatal(STATUS_FAILURE, "cannot write %s: %s", path, strerror(errno));
    bool is_switched = switch_segments(image, places);
    struct module_note *note = (struct module_note *)(image + places->note_offset);
    note->uses_segment = places->site_tables.count > 0;
    note->alignment = is_switched ? places->alignment : 0;
    munmap(image, status.st_size);
    close(descriptor);
    return is_switched ? nullptr : "the assembler or the linker changed a filtered instruction";
}
