/* Reads a module's headers and dynamic section from memory, so that stripped and deleted files work too. */
#include "rank/module.h"

#include "base/text.h"

#include <string.h>
#include <sys/mman.h>

struct range module_segment(const struct module *module, const Elf64_Phdr *header)
{
    if (!header)
        return (struct range){};
    return (struct range){module->base + header->p_vaddr, module->base + header->p_vaddr + header->p_memsz};
}

void range_extend(struct range *range, struct range more)
{
    *range = range->end ? (struct range){LESSER(range->start, more.start), GREATER(range->end, more.end)} : more;
}

struct module *module_create(const struct dl_phdr_info *info)
{
    struct module *module = NEW(struct module);
    *module = (struct module){.path = text_copy(info->dlpi_name),
                              .base = info->dlpi_addr,
                              .headers = info->dlpi_phdr,
                              .header_count = info->dlpi_phnum,
                              .tls_id = info->dlpi_tls_modid};
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        if (header->p_type != PT_LOAD)
            continue;
        range_extend(&module->whole, module_segment(module, header));
        if (header->p_flags & PF_W)
            range_extend(&module->writable, module_segment(module, header));
    }
    return module;
}

const Elf64_Phdr *module_header(const struct module *module, uint32_t type)
{
    for (int i = 0; i < module->header_count; i++)
        if (module->headers[i].p_type == type)
            return &module->headers[i];
    return nullptr;
}

const void *module_find_note(const struct module *module, uint32_t type)
{
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        struct range notes = module_segment(module, header);
        size_t alignment = GREATER(header->p_align, 4);
        while (header->p_type == PT_NOTE && notes.start + sizeof(struct note_header) <= notes.end) {
            const struct note_header *note = (const struct note_header *)notes.start;
            if (note->type == type && memcmp(note->owner, MODULE_NOTE_OWNER, sizeof MODULE_NOTE_OWNER) == 0)
                return note;
            notes.start = round_up(
                round_up((uintptr_t)note->owner + note->owner_bytes, alignment) + note->description_bytes, alignment);
        }
    }
    return nullptr;
}

static Elf64_Dyn *find_entry(const struct module *module, int64_t tag, int skipped)
{
    Elf64_Dyn *entry = (Elf64_Dyn *)module_segment(module, module_header(module, PT_DYNAMIC)).start;
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && skipped-- == 0)
            return entry;
    return nullptr;
}

static uint64_t entry_value(const struct module *module, int64_t tag)
{
    const Elf64_Dyn *entry = find_entry(module, tag, 0);
    return entry ? entry->d_un.d_val : 0;
}

/* The dynamic linker adds the load address to some entries and not to others. */
static uintptr_t entry_address(const struct module *module, int64_t tag)
{
    uintptr_t value = entry_value(module, tag);
    return !value || range_holds(module->whole, value) ? value : module->base + value;
}

static const char *string_at(const struct module *module, size_t offset)
{
    return address_add((const void *)entry_address(module, DT_STRTAB), (int64_t)offset);
}

const char *module_name(const struct module *module)
{
    return find_entry(module, DT_SONAME, 0) ? string_at(module, entry_value(module, DT_SONAME))
                                            : text_base_name(module->path);
}

const char *module_needed(const struct module *module, int index)
{
    const Elf64_Dyn *entry = find_entry(module, DT_NEEDED, index);
    return entry ? string_at(module, entry->d_un.d_val) : nullptr;
}

static const Elf64_Sym *symbols_of(const struct module *module)
{
    return (const Elf64_Sym *)entry_address(module, DT_SYMTAB);
}

bool module_imports(const struct module *module, const char *prefix)
{
    /* Both kinds of hash table hold, in their second word, a count that takes in every undefined symbol. */
    const uint32_t *hashes =
        (const uint32_t *)entry_address(module, find_entry(module, DT_HASH, 0) ? DT_HASH : DT_GNU_HASH);
    const Elf64_Sym *symbols = symbols_of(module);
    const char *strings = string_at(module, 0);
    for (uint32_t i = 1; hashes && i < hashes[1]; i++)
        if (symbols[i].st_shndx == SHN_UNDEF && text_starts_with(strings + symbols[i].st_name, prefix))
            return true;
    return false;
}

static uintptr_t word_at(uintptr_t site)
{
    uintptr_t word;
    /* Packed structures misalign it. */
    memcpy(&word, (const void *)site, sizeof word); // NOLINT(clang-analyzer-core.NonNullParamChecker): no site is 0
    return word;
}

/* DT_RELR: an address, then bitmaps of the words that follow it. */
static void each_packed_relocation(const struct module *module, void (*visit)(struct relocation, void *), void *context)
{
    const uint64_t *entries = (const uint64_t *)entry_address(module, DT_RELR);
    uintptr_t next = 0;
    for (size_t i = 0; entries && i < entry_value(module, DT_RELRSZ) / sizeof *entries; i++) {
        bool is_bitmap = entries[i] & 1;
        uintptr_t site = is_bitmap ? next : module->base + entries[i];
        next = site + (is_bitmap ? 63 : 1) * sizeof site;
        for (uint64_t bits = is_bitmap ? entries[i] >> 1 : 1; bits; bits >>= 1, site += sizeof site)
            if (bits & 1)
                visit((struct relocation){.site = site, .target = word_at(site), .is_own = true, .name = ""}, context);
    }
}

void module_each_relocation(const struct module *module, void (*visit)(struct relocation, void *), void *context)
{
    const Elf64_Rela *entries = (const Elf64_Rela *)entry_address(module, DT_RELA);
    const Elf64_Sym *symbols = symbols_of(module);
    const char *strings = string_at(module, 0);
    size_t count = entry_value(module, DT_RELASZ) / sizeof *entries;
    for (size_t i = 0; entries && i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
        struct relocation relocation = {.site = module->base + entries[i].r_offset, .name = strings + symbol->st_name};
        switch (ELF64_R_TYPE(entries[i].r_info)) {
        case R_X86_64_RELATIVE:
        case R_X86_64_GLOB_DAT:
            relocation.target = word_at(relocation.site);
            relocation.is_own = symbol == symbols;
            break;
        case R_X86_64_64:
            relocation.target = word_at(relocation.site) - entries[i].r_addend;
            break;
        case R_X86_64_COPY:

            relocation.copied_bytes = symbol->st_size;
            break;
        default:
            continue;
        }
        visit(relocation, context);
    }
    each_packed_relocation(module, visit, context);
}

struct range module_protect_relro(const struct module *module, bool writable)
{
    struct range relro = module_segment(module, module_header(module, PT_GNU_RELRO));
    relro = (struct range){round_down(relro.start, memory_page_size()), round_down(relro.end, memory_page_size())};
    if (relro.start < relro.end)
        mprotect((void *)relro.start, relro.end - relro.start, writable ? PROT_READ | PROT_WRITE : PROT_READ);
    return relro;
}

struct range module_take_functions(const struct module *module, int64_t array_tag, int64_t size_tag)
{
    Elf64_Dyn *size = find_entry(module, size_tag, 0);
    if (!size)
        return (struct range){};
    uintptr_t start = entry_address(module, array_tag);
    struct range array = {start, start + size->d_un.d_val};
    module_protect_relro(module, true);
    size->d_un.d_val = 0;
    module_protect_relro(module, false);
    return array;
}

struct range module_function_table(const struct module *module)
{
    enum { RESERVED_WORDS = 3 };
    uintptr_t start = entry_address(module, DT_PLTGOT);
    size_t words = RESERVED_WORDS + entry_value(module, DT_PLTRELSZ) / sizeof(Elf64_Rela);
    return start ? (struct range){start, start + words * sizeof start} : (struct range){};
}

void module_each_import(const struct module *module, import_visitor *visit, void *context)
{
    static const int64_t tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const Elf64_Sym *symbols = symbols_of(module);
    const char *strings = string_at(module, 0);
    bool is_writable = false;
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        const Elf64_Rela *entries = (const Elf64_Rela *)entry_address(module, tables[table][0]);
        for (size_t i = 0; entries && i < entry_value(module, tables[table][1]) / sizeof *entries; i++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
            uintptr_t site = module->base + entries[i].r_offset;
            if (symbol == symbols || symbol->st_shndx != SHN_UNDEF)
                continue;
            void *other = visit(module, strings + symbol->st_name, (void *)word_at(site), context);
            if (other && !is_writable)
                module_protect_relro(module, is_writable = true);
            if (other)
                memcpy((void *)site, (const void *)&other, sizeof other);
        }
    }
    if (is_writable)
        module_protect_relro(module, false);
}

static void *find_replacement(const struct module *module UNUSED, const char *name, void *target UNUSED, void *list)
{
    const struct replacement *replacement = list;
    while (replacement->name && !text_equal(name, replacement->name))
        replacement++;
    return replacement->function;
}

void module_replace_imports(const struct module *module, const struct replacement *replacements)
{
    module_each_import(module, find_replacement, (void *)replacements);
}

bool module_has_code_at(const struct module *module, uintptr_t address)
{
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++)
        if (header->p_type == PT_LOAD && header->p_flags & PF_X && range_holds(module_segment(module, header), address))
            return true;
    return false;
}

bool module_starts_as_zero(const struct module *module, uintptr_t address)
{
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++)
        if (header->p_type == PT_LOAD && address - module_segment(module, header).start < header->p_filesz)
            return false;
    return true;
}
