/* A loaded ELF file: the executable or a shared object. */
#pragma once

#include "base/memory.h"
#include "rank/module_note.h"

#include <link.h>

struct range {
    uintptr_t start, end;
};

struct module {
    const char *path; /* empty for the executable */
    uintptr_t base;
    const Elf64_Phdr *headers;
    int header_count;
    size_t tls_id;
    struct range whole, writable;
    struct storage *storage; /* null if the ranks share the module */
    const struct companion *companion;

    /* For the loader. */
    struct range constructors, destructors;
    VECTOR(int) users; /* by rank: how many of its dlopen() calls need the module */
    bool is_tool;
    bool is_permanent;    /* loaded at the start */
    bool was_constructed; /* before we could take its constructors over */
    unsigned visit;
};

/* A word that the dynamic linker filled with an address, or a variable that it copied into the executable. */
struct relocation {
    uintptr_t site;
    uintptr_t target; /* the symbol, where there is one; otherwise the word itself */
    bool is_own;      /* there is no symbol */
    const char *name;
    size_t copied_bytes; /* 0 unless it is a copy */
};

/* A function that stands in for one that a module imports. */
struct replacement {
    const char *name;
    void *function;
    void **original; /* where to keep the true one; may be null */
};

#define REPLACEMENT(name, function, original) {name, (void *)(function), (void **)&(original)}

struct module *module_create(const struct dl_phdr_info *info);

static inline bool range_holds(struct range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

void range_extend(struct range *range, struct range more);

/* The first of its type, or null. */
const Elf64_Phdr *module_header(const struct module *module, uint32_t type);
struct range module_segment(const struct module *module, const Elf64_Phdr *header);
const void *module_find_note(const struct module *module, uint32_t type);

static inline const struct module_note *module_note(const struct module *module)
{
    return module_find_note(module, MODULE_NOTE_TYPE);
}

/* The name that other modules know it by. */
const char *module_name(const struct module *module);
/* The name of its dependency at `index`, or null past the last. */
const char *module_needed(const struct module *module, int index);
/* Whether it uses a symbol from elsewhere whose name starts with `prefix`. */
bool module_imports(const struct module *module, const char *prefix);

void module_each_relocation(const struct module *module, void (*visit)(struct relocation relocation, void *context),
                            void *context);
/* Hides the constructors or destructors from the dynamic linker, and returns their array. */
struct range module_take_functions(const struct module *module, int64_t array_tag, int64_t size_tag);
/* Protects or unprotects the data that is read-only after relocation, and returns its pages. */
struct range module_protect_relro(const struct module *module, bool writable);
/* The table of imported functions, which the dynamic linker may fill as they are first called. */
struct range module_function_table(const struct module *module);
/* Gets what the import's word holds, which may not be bound yet, and returns what it should hold instead, or null. */
typedef void *import_visitor(const struct module *module, const char *name, void *target, void *context);
void module_each_import(const struct module *module, import_visitor *visit, void *context);
bool module_has_code_at(const struct module *module, uintptr_t address);
/* The list ends with a null name. */
void module_replace_imports(const struct module *module, const struct replacement *replacements);
bool module_starts_as_zero(const struct module *module, uintptr_t address);
