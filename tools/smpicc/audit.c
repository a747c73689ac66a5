#include "smpicc/audit.h"

#include "base/text.h"
#include "rank/module_note.h"
#include "smpicc/filter.h"
#include "smpicc/object.h"
#include "smpicc/seal.h"

#include <fcntl.h>
#include <gelf.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

/* Pointers such as `array - 1` are recognised by their value as long as they stay this close to their section. */
enum { POINTER_SLACK = 256 };

struct reference {
    const char *name, *object;
};

struct audit {
    const struct link_inputs *inputs;
    void *harmless_names; /* a search tree of functions and constants */
    bool has_sites;
    VECTOR(struct reference) references; /* addresses that code which was not rewritten takes from elsewhere */
};

/* An ELF file being read. Its mapping stays until smpicc ends, so names in it stay valid. */
struct file {
    Elf *elf;
    const char *name;
    size_t section_names;
};

static Elf *open_elf(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = descriptor < 0 ? nullptr : elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    if (elf)
        elf_cntl(elf, ELF_C_FDDONE);
    if (descriptor >= 0)
        close(descriptor);
    return elf;
}

static GElf_Shdr section_header(const struct file *file, size_t index)
{
    GElf_Shdr header = {};
    gelf_getshdr(elf_getscn(file->elf, index), &header);
    return header;
}

static const char *section_name(const struct file *file, const GElf_Shdr *header)
{
    const char *name = elf_strptr(file->elf, file->section_names, header->sh_name);
    return name ? name : "";
}

static bool is_writable(const GElf_Shdr *header)
{
    return (header->sh_flags & (SHF_ALLOC | SHF_WRITE)) == (SHF_ALLOC | SHF_WRITE);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Remembers the harmless names of a symbol table, and returns the name of a global variable in it, if any. */
static const char *read_symbols(struct audit *audit, const struct file *file, Elf_Scn *section, const GElf_Shdr *header)
{
    const char *variable = nullptr;
    Elf_Data *symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = (int)header->sh_info; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, header->sh_link, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        GElf_Shdr home = section_header(file, symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0);
        if (!name)
            continue;
        if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_TLS ||
            (home.sh_flags & SHF_ALLOC && !is_writable(&home)))
            tsearch(name, &audit->harmless_names, compare_names);
        else if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS)
            variable = name;
    }
    return variable;
}

static bool points_astray(const struct file *file, const GElf_Sym *symbol, int64_t addend)
{
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
        return addend < -POINTER_SLACK;
    GElf_Shdr target = section_header(file, symbol->st_shndx);
    int64_t offset = (int64_t)symbol->st_value + addend;
    if (!is_writable(&target))
        return offset > (int64_t)target.sh_size;
    /* Tables of addresses come first in the writable segment, with nothing before them. */
    return offset < (text_starts_with(section_name(file, &target), ".data.rel.ro") ? 0 : -POINTER_SLACK);
}

static const char *read_relocations(struct audit *audit, const struct file *file, Elf_Scn *section,
                                    const GElf_Shdr *header, bool is_rewritten)
{
    GElf_Shdr patched = section_header(file, header->sh_info), table = section_header(file, header->sh_link);
    if (!(patched.sh_flags & SHF_ALLOC) || (is_rewritten && !is_writable(&patched)))
        return nullptr;
    Elf_Data *relocations = elf_getdata(section, nullptr),
             *symbols = elf_getdata(elf_getscn(file->elf, header->sh_link), nullptr);
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0;
         gelf_getrela(relocations, i, &relocation) && gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol);
         i++) {
        const char *name = elf_strptr(file->elf, table.sh_link, symbol.st_name);
        if (is_rewritten && points_astray(file, &symbol, relocation.r_addend))
            return text_format("%s initialises a pointer far outside its object", file->name);
        if (!is_rewritten && symbol.st_shndx == SHN_UNDEF && name && *name &&
            GELF_R_TYPE(relocation.r_info) != R_X86_64_PLT32)
            VECTOR_PUSH(&audit->references, (struct reference){name, file->name});
    }
    return nullptr;
}

static bool holds_variables(const struct file *file, const GElf_Shdr *header)
{
    const char *name = section_name(file, header);
    bool is_data = header->sh_type == SHT_PROGBITS || header->sh_type == SHT_NOBITS;
    return text_starts_with(name, ".gnu.lto_") ||
           (is_data && is_writable(header) && header->sh_size && !(header->sh_flags & SHF_TLS) &&
            !text_starts_with(name, ".data.rel.ro"));
}

/* Code that was not rewritten does no harm if it has no variables and names none, like most numerical kernels. */
static const char *audit_object(struct audit *audit, Elf *elf, const char *name)
{
    struct file file = {elf, name, 0};
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &file.section_names) != 0)
        return text_format("%s is not an ELF object", name);
    if (header.e_type != ET_REL)
        return nullptr;
    size_t length = 0;
    const char *bytes = elf_rawfile(elf, &length);
    enum mark mark = object_read_mark(bytes, length);
    bool is_rewritten = mark == MARK_FOR_LIBRARY || (mark != MARK_NONE && !audit->inputs->is_library);
    static const char *const causes[] = {[MARK_NONE] = "was neither rewritten nor filtered",
                                         [MARK_FOR_EXECUTABLE] = "was compiled without -fPIC",
                                         [MARK_FILTERED] = "was filtered, which serves executables only"};
    const char *reason = nullptr;
    for (Elf_Scn *section = nullptr; !reason && (section = elf_nextscn(elf, section));) {
        GElf_Shdr part = section_header(&file, elf_ndxscn(section));
        bool has_variables = part.sh_type == SHT_SYMTAB ? read_symbols(audit, &file, section, &part) != nullptr
                                                        : holds_variables(&file, &part);
        if (has_variables && !is_rewritten)
            reason = text_format("%s has variables and %s", name, causes[mark]);
        else if (part.sh_type == SHT_RELA)
            reason = read_relocations(audit, &file, section, &part, is_rewritten);
        audit->has_sites |= is_rewritten && text_equal(section_name(&file, &part), SITES_SECTION);
    }
    return reason;
}

/* Audits the members that the inputs from `first` to `end` name. */
static const char *audit_archive(struct audit *audit, const struct link_input *first, const struct link_input *end)
{
    void *wanted = nullptr;
    for (const struct link_input *input = first; input < end; input++)
        tsearch(input->member, &wanted, compare_names);
    Elf *archive = open_elf(first->path), *member;
    const char *reason =
        elf_kind(archive) == ELF_K_AR ? nullptr : text_format("%s is not an ordinary archive", first->path);
    for (Elf_Cmd next = ELF_C_READ_MMAP; !reason && (member = elf_begin(-1, next, archive)); next = elf_next(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        if (header && tfind(header->ar_name, &wanted, compare_names))
            reason = audit_object(audit, member, text_format("%s(%s)", first->path, header->ar_name));
    }
    return reason;
}

/* Linker scripts are among the inputs too. */
static const char *audit_file(struct audit *audit, const char *path)
{
    Elf *elf = open_elf(path);
    return elf_kind(elf) == ELF_K_ELF || text_ends_with(path, ".o") ? audit_object(audit, elf, path) : nullptr;
}

/* The toolchain's own code keeps its few variables to itself, and they are rightly shared. */
static bool is_toolchain(const char *path)
{
    const char *name = text_base_name(path);
    return text_is_among(
               name,
               "crt1.o Scrt1.o gcrt1.o grcrt1.o crti.o crtn.o crtbegin.o crtbeginS.o crtend.o crtendS.o crtfastmath.o "
               "crtoffloadbegin.o crtoffloadend.o libgcc.a libgcc_eh.a libc_nonshared.a libgcov.a") ||
           text_starts_with(name, "libclang_rt.") || text_ends_with(name, "san_preinit.o");
}

static const char *audit_inputs(struct audit *audit)
{
    const struct link_input *input = audit->inputs->all.items, *end = input + audit->inputs->all.count, *next;
    const char *reason = nullptr;
    bool saw_glue = false;
    for (; input < end && !reason; input = next) {
        for (next = input + 1; input->member && next < end && next->member && text_equal(next->path, input->path);)
            next++;
        if (text_equal(input->path, audit->inputs->glue))
            saw_glue = true;
        else if (is_toolchain(input->path))
            continue;
        else if (input->member)
            reason = audit_archive(audit, input, next);
        else
            reason = audit_file(audit, input->path);
    }
    return reason || saw_glue ? reason : "the linker did not list its inputs";
}

static const char *audit_references(struct audit *audit)
{
    VECTOR_EACH (reference, &audit->references)
        if (!tfind(reference->name, &audit->harmless_names, compare_names) &&
            !text_is_among(reference->name, STANDARD_STREAMS " _GLOBAL_OFFSET_TABLE_ " TOOLCHAIN_VARIABLES) &&
            !text_starts_with_any(reference->name, TYPE_TABLE_PREFIXES))
            return text_format("%s uses '%s' and was not rewritten", reference->object, reference->name);
    return nullptr;
}

const char *audit_module(const char *path, const struct link_inputs *inputs)
{
    elf_version(EV_CURRENT);
    struct audit audit = {.inputs = inputs};
    struct file module = {open_elf(path), path, 0};
    GElf_Ehdr header;
    if (!gelf_getehdr(module.elf, &header) || header.e_type != ET_DYN ||
        elf_getshdrstrndx(module.elf, &module.section_names) != 0)
        return "it is not position-independent";
    struct module_places places = {.alignment = 1};
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(module.elf, section));) {
        GElf_Shdr part = section_header(&module, elf_ndxscn(section));
        if (is_writable(&part))
            places.alignment = GREATER(places.alignment, (uint32_t)part.sh_addralign);
        if (part.sh_type == SHT_DYNSYM)
            read_symbols(&audit, &module, section, &part);
        if (text_equal(section_name(&module, &part), MODULE_NOTE_SECTION))
            places.note_offset = part.sh_offset;
        if (text_equal(section_name(&module, &part), SITES_SECTION))
            VECTOR_PUSH(&places.site_tables, part);
    }
    const char *reason = places.note_offset ? audit_inputs(&audit) : "the linker dropped Rankfold's note";
    if (!reason)
        reason = audit_references(&audit);
    if (!audit.has_sites)
        places.site_tables.count = 0;
    else if (!reason && !places.site_tables.count)
        reason = "the linker dropped the filter's table";
    if (!reason)
        reason = seal_module(path, &places);
    free(places.site_tables.items);
    return reason;
}
