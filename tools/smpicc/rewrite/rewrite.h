/* The rewriter works on one preprocessed file, and keeps a note for each byte of it. */
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "base/report.h"

#include <clang-c/Index.h>

/* Flags. The first three stand on the first byte of an identifier. */
enum note {
    NOTE_OWN = 1 << 0,       /* a use of a variable that is certainly in this module's writable data */
    NOTE_LOOKUP = 1 << 1,    /* a use of one whose address must tell, at run time, whose data it is in */
    NOTE_EXPLAINED = 1 << 2, /* libclang knows what it names */
    NOTE_IN_FUNCTION = 1 << 3,
    NOTE_FROZEN = 1 << 4,      /* must stay a constant, or is not evaluated */
    NOTE_DECLARATION = 1 << 5, /* between the start of a declaration and its name */
    NOTE_TAGGED = 1 << 6,      /* on the name of an allocator or of a folded array, whose edits are made */
    NOTE_WRAPPED = 1 << 7,     /* at a call to MPI or a window's variable, likewise */
};

/* `length` bytes at `at` become `text`. */
struct edit {
    size_t at, length;
    const char *text;
};

struct pragma {
    size_t at, start, end; /* the last two are of what it applies to */
    bool is_used;
};

struct source {
    char *text;
    size_t length;
    unsigned char *notes;
    CXTranslationUnit unit;
    CXFile file;
    bool may_be_overridden; /* its global definitions, by another module's */
    bool has_common_symbols, has_parallel_pragmas;

    void *private_names; /* a search tree */
    struct map variables;
    VECTOR(struct edit) edits;
    VECTOR(struct pragma) pragmas;
    VECTOR(CXCursor) branches;
    VECTOR(char *) warnings; /* whole lines */
};

/* Fills in the notes. */
void find_uses(struct source *source);
/* Takes the identifier that the text starts with. */
bool name_is_private(const struct source *source, const char *name);
/* Refuses the file if a private variable might be used in a way that has no note. */
void audit_tokens(const struct source *source);

/* The steps of sites.c, around and during that walk. */
void find_pragmas(struct source *source);
void visit_for_sites(struct source *source, CXCursor cursor);
void reject_unused_pragmas(const struct source *source);
extern const char site_declarations[];

/* The step of buffers.c during that walk. */
void visit_for_buffers(struct source *source, CXCursor cursor);
extern const char buffer_declarations[];

void add_edit(struct source *source, size_t at, size_t length, const char *text);
size_t name_offset(CXCursor cursor);
size_t start_offset(CXCursor cursor);
size_t end_offset(CXCursor cursor);

/* A file that is refused takes another route; one that is rejected has an error. */
[[noreturn]] void reject(const struct source *source, size_t offset, const char *cause);
[[noreturn]] void refuse(const struct source *source, size_t offset, const char *cause);
size_t identifier_length(const char *text);
