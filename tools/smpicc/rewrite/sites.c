/* Tags each call that allocates with its file and line, and applies `#pragma smpi shared`. */
#include "base/text.h"
#include "rank/module_note.h"
#include "smpicc/rewrite/rewrite.h"

#include <stdio.h>
#include <string.h>

const char site_declarations[] =
    "extern void *__rankfold_malloc(const char *, unsigned long) __attribute__((__malloc__, __alloc_size__(2), "
    "__leaf__, __nothrow__));"
    "extern void *__rankfold_calloc(const char *, unsigned long, unsigned long) __attribute__((__malloc__, "
    "__alloc_size__(2, 3), __leaf__, __nothrow__));"
    "extern void *__rankfold_realloc(const char *, void *, unsigned long) __attribute__((__alloc_size__(3), __leaf__, "
    "__nothrow__));"
    "extern void *__rankfold_memalign(const char *, unsigned long, unsigned long) __attribute__((__malloc__, "
    "__alloc_align__(2), __alloc_size__(3), __leaf__, __nothrow__));"
    "extern int __rankfold_posix_memalign(const char *, void **, unsigned long, unsigned long) "
    "__attribute__((__leaf__, __nothrow__));"
    "extern void __rankfold_tag_next_call(const char *);";

/* Skips white space and directives, which start their lines. */
static size_t next_token(const struct source *source, size_t at)
{
    while (source->text[at += strspn(source->text + at, " \t\n")] == '#')
        at += strcspn(source->text + at, "\n");
    return at;
}

void find_pragmas(struct source *source)
{
    static const char opening[] = "\n#pragma smpi";
    for (const char *line = source->text; (line = strstr(line, opening)); line++) {
        const char *rest = line + strlen(opening);
        size_t at = line + 1 - source->text;
        if (identifier_length(rest))
            continue;
        char *words = text_format("%.*s", (int)strcspn(rest, "\n"), rest);
        if (!text_equal(text_trim(words), "shared"))
            reject(source, at, "expected '#pragma smpi shared'");
        free(words);
        VECTOR_PUSH(&source->pragmas, (struct pragma){.at = at, .start = next_token(source, at)});
    }
}

/* Returns whether any applies to the text at `offset`. */
static bool use_pragma(struct source *source, size_t offset)
{
    bool found = false;
    VECTOR_EACH (pragma, &source->pragmas)
        if (offset >= pragma->start && offset < pragma->end)
            found = pragma->is_used = true;
    return found;
}

static char *tag_of(struct source *source, CXCursor cursor)
{
    CXString file;
    unsigned line;
    clang_getPresumedLocation(clang_getCursorLocation(cursor), &file, &line, nullptr);
    const char *name = clang_getCString(file);
    char *escaped = memory_allocate(4 * strlen(name) + 1), *end = escaped;
    for (*end = '\0'; *name; name++)
        end += sprintf(end, "\\%03o", (unsigned char)*name);
    clang_disposeString(file);
    bool is_folded = use_pragma(source, name_offset(cursor));
    char *tag = text_format("\"%.*s%s:%u\"", is_folded, (char[]){SITE_FOLD_MARK}, escaped, line);
    free(escaped);
    return tag;
}

static void tag_call(struct source *source, CXCursor use)
{
    size_t at = name_offset(use), length = identifier_length(source->text + at), open = next_token(source, at + length);
    char name[16] = "";
    memcpy(name, source->text + at, length < sizeof name ? length : 0);
    if (!text_is_among(name, "malloc calloc realloc aligned_alloc memalign posix_memalign MPI_Alloc_mem"))
        return;
    CXCursor function = clang_getCursorReferenced(use);
    if (source->text[open] != '(' || source->notes[at] & NOTE_TAGGED || function.kind != CXCursor_FunctionDecl ||
        !clang_Cursor_isNull(clang_getCursorDefinition(function)))
        return;
    source->notes[at] |= NOTE_TAGGED;
    char *tag = tag_of(source, use);
    if (text_equal(name, "MPI_Alloc_mem")) { /* a profiler must still see the call */
        add_edit(source, at, length, text_format("(__rankfold_tag_next_call(%s),%s)", tag, name));
    } else {
        add_edit(source, at, length,
                 text_format("__rankfold_%s", text_equal(name, "aligned_alloc") ? "memalign" : name));
        add_edit(source, open + 1, 0, text_format("%s,", tag));
    }
    free(tag);
}

/* The array starts a page, by which uses find that it has no shift, and is listed for the runtime after its
 * declaration. */
static void fold_array(struct source *source, CXCursor variable)
{
    size_t at = name_offset(variable);
    const char *name = source->text + at, *end = strchr(source->text + end_offset(variable), ';');
    if (clang_Cursor_hasVarDeclGlobalStorage(variable) != 1 || clang_getCursorTLSKind(variable) != CXTLS_None ||
        clang_getCanonicalType(clang_getCursorType(variable)).kind != CXType_ConstantArray ||
        clang_Cursor_getStorageClass(variable) == CX_SC_Extern || source->notes[at] & NOTE_TAGGED || !end ||
        !use_pragma(source, at))
        return;
    source->notes[at] |= NOTE_TAGGED;
    int length = (int)identifier_length(name);
    add_edit(source, start_offset(variable), 0, text_format("__attribute__((__aligned__(%d))) ", 1 << PAGE_BITS));
    add_edit(source, end + 1 - source->text, 0,
             text_format("static struct { const volatile void *start; unsigned long bytes; } __rankfold_folded_%zu "
                         "__attribute__((__used__, __section__(\"" FOLDED_SECTION "\"))) = {%.*s, sizeof %.*s};",
                         at, length, name, length, name));
}

void visit_for_sites(struct source *source, CXCursor cursor)
{
    VECTOR_EACH (pragma, &source->pragmas)
        if (start_offset(cursor) == pragma->start)
            pragma->end = GREATER(pragma->end, end_offset(cursor));
    if (cursor.kind == CXCursor_VarDecl && source->pragmas.count)
        fold_array(source, cursor);
    else if (cursor.kind == CXCursor_DeclRefExpr &&
             (source->notes[name_offset(cursor)] & (NOTE_IN_FUNCTION | NOTE_FROZEN)) == NOTE_IN_FUNCTION)
        tag_call(source, cursor);
}

void reject_unused_pragmas(const struct source *source)
{
    VECTOR_EACH (pragma, &source->pragmas)
        if (!pragma->is_used)
            reject(source, pragma->at, "'#pragma smpi shared' is followed by no allocation and no global array");
}
