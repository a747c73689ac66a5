/*
 * rewrite INPUT.i OUTPUT.i [options]
 *
 * Makes each use of a global or static variable in a function go to the running rank's copy, and tags the
 * allocations and MPI's buffers. Line numbers stay as they are. It is a program of its own so that smpicc starts
 * without libclang, and survives its crash.
 */
#include "base/text.h"
#include "rank/module_note.h"
#include "smpicc/rewrite/rewrite.h"
#include "smpicc/rewrite/status.h"

#include <stdio.h>
#include <string.h>

[[noreturn]] static void stop_at(const struct source *source, size_t offset, const char *cause,
                                 enum rewrite_status status)
{
    CXString file;
    unsigned line;
    clang_getPresumedLocation(clang_getLocationForOffset(source->unit, source->file, (unsigned)offset), &file, &line,
                              nullptr);
    printf("%s:%u: %s", clang_getCString(file), line, cause);
    fflush(stdout);
    process_stop(status);
}

void refuse(const struct source *source, size_t offset, const char *cause)
{
    stop_at(source, offset, cause, REWRITE_REFUSED);
}

void reject(const struct source *source, size_t offset, const char *cause)
{
    stop_at(source, offset, text_format("error: %s", cause), REWRITE_REJECTED);
}

void add_edit(struct source *source, size_t at, size_t length, const char *text)
{
    VECTOR_PUSH(&source->edits, (struct edit){at, length, text});
}

/* A `-std=` among the options overrides the dialect. */
static bool parse_as(struct source *source, const char *path, const char *dialect, int option_count, char **options)
{
    static const char *const always[] = {"-xc",
                                         "-undef",
                                         "-nostdinc",
                                         "-Wno-everything",
                                         "-ferror-limit=0",
                                         "-fno-spell-checking",
                                         "-fno-builtin",
                                         "-fbracket-depth=4096"};
    static const char *const for_gcc[] = {"-D_Float32=float",       "-D_Float64=double",
                                          "-D_Float32x=double",     "-D_Float64x=long double",
                                          "-D_Float128=__float128", "-D__malloc__(...)=__malloc__"};
    VECTOR(const char *) words = {};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        VECTOR_PUSH(&words, always[i]);
    VECTOR_PUSH(&words, dialect);
    for (size_t i = 0; i < COUNT_OF(for_gcc) && !strstr(source->text, "typedef float _Float32;"); i++)
        VECTOR_PUSH(&words, for_gcc[i]);

    source->may_be_overridden = strstr(source->text, "#pragma weak");
    for (int i = 0; i < option_count; i++) {
        if (text_equal(options[i], "-fPIC"))
            source->may_be_overridden = true;
        else if (text_equal(options[i], "-fcommon"))
            source->has_common_symbols = true;
        else if (text_starts_with(options[i], "-fopen"))
            source->has_parallel_pragmas = true;
        else
            VECTOR_PUSH(&words, options[i]);
    }
    enum CXErrorCode error = clang_parseTranslationUnit2(clang_createIndex(0, 0), path, words.items, (int)words.count,
                                                         nullptr, 0, CXTranslationUnit_KeepGoing, &source->unit);
    free((void *)words.items);
    return error == CXError_Success;
}

/* gcc's own headers are full of builtins that clang lacks. The token audit covers whatever those errors hide. */
static CXDiagnostic first_error_in_user_code(const struct source *source)
{
    for (unsigned i = 0, count = clang_getNumDiagnostics(source->unit); i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(source->unit, i);
        CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
        enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        if (severity == CXDiagnostic_Fatal ||
            (severity == CXDiagnostic_Error && !clang_Location_isInSystemHeader(location)))
            return diagnostic;
    }
    return nullptr;
}

/*
 * Preprocessed text does not say which C it is. GCC's default is C23, in which it still takes old-style definitions;
 * clang's is C17, in which `bool` and `constexpr` are free names.
 */
static bool parse(struct source *source, const char *path, int option_count, char **options)
{
    if (!parse_as(source, path, "-std=gnu23", option_count, options))
        return false;
    CXDiagnostic error = first_error_in_user_code(source);
    if (error && !parse_as(source, path, "-std=gnu17", option_count, options))
        return false;
    source->file = clang_getFile(source->unit, path);
    if (error && first_error_in_user_code(source)) {
        unsigned offset;
        clang_getFileLocation(clang_getDiagnosticLocation(error), nullptr, nullptr, nullptr, &offset);
        refuse(source, offset, text_format("libclang says: %s", clang_getCString(clang_getDiagnosticSpelling(error))));
    }
    return true;
}

/*
 * The shift is written as a difference of pointers, added to an integer. gcc then still knows which variable is meant,
 * and so vectorizes as before, while neither compiler takes the result for an access out of bounds.
 */
static char *shifted_use(const char *name, bool is_own)
{
    const char *slot =
        is_own ? "__rankfold_slot"
               : text_format("__rankfold_pages[__rankfold_zones[(unsigned long)&%s>>%d]][(unsigned long)&%s>>%d&%d]",
                             name, ZONE_BITS, name, PAGE_BITS, PAGES_IN_ZONE - 1);
    return text_format(
        "(*(__typeof__(%s)*)((unsigned long)&%s+(unsigned long)(__rankfold_shifts[%s]-__rankfold_shifts[0])))", name,
        name, slot);
}

static void edit_uses(struct source *source)
{
    for (size_t at = 0; at < source->length; at++) {
        if (!(source->notes[at] & (NOTE_OWN | NOTE_LOOKUP)))
            continue;
        size_t length = identifier_length(source->text + at);
        const char *name = text_format("%.*s", (int)length, source->text + at);
        add_edit(source, at, length, shifted_use(name, source->notes[at] & NOTE_OWN));
    }
}

/* An insertion goes before what is replaced at its place, and what ends a declaration before what starts the next. */
static int by_place(const void *a, const void *b)
{
    const struct edit *x = a, *y = b;
    if (x->at != y->at)
        return x->at < y->at ? -1 : 1;
    return x->length != y->length ? (x->length > y->length) - (x->length < y->length) : strcmp(y->text, x->text);
}

/* The first line names the file for the debugger. It is repeated after our declarations, so no line number moves. */
static void write_opening(const struct source *source, const char *input_path, FILE *output)
{
    bool is_marked = text_starts_with(source->text, "# ");
    const char *marker = is_marked ? text_format("%.*s", (int)strcspn(source->text, "\n"), source->text)
                                   : text_format("# 1 \"%s\"", input_path);
    fprintf(output,
            "%s\n"
            "extern __thread char *const __rankfold_shifts[%d] __attribute__((__tls_model__(\"initial-exec\")));\n"
            "extern const unsigned char __rankfold_zones[], __rankfold_pages[][%d];\n"
            "extern const unsigned char __rankfold_slot __attribute__((__visibility__(\"hidden\")));\n"
            "__asm__(\"%s\");\n"
            "%s\n%s\n%s\n",
            marker, SLOT_COUNT, PAGES_IN_ZONE, SLOT_DEFINITION, site_declarations, buffer_declarations, marker);
}

static void write_rewritten(const struct source *source, const char *input_path, const char *path)
{
    FILE *output = fopen(path, "w");
    if (!output)
        refuse(source, 0, "cannot write the rewritten text");
    write_opening(source, input_path, output);
    size_t copied = 0;
    qsort(source->edits.items, source->edits.count, sizeof *source->edits.items, by_place);
    VECTOR_EACH (edit, &source->edits) {
        fwrite(source->text + copied, 1, edit->at - copied, output);
        fputs(edit->text, output);
        copied = edit->at + edit->length;
    }
    fwrite(source->text + copied, 1, source->length - copied, output);
    if (ferror(output) || fclose(output) != 0)
        refuse(source, 0, "cannot write the rewritten text");
}

int main(int argc, char **argv)
{
    static struct source source;
    source.text = argc >= 3 ? text_read_file(argv[1], INT32_MAX, &source.length) : nullptr;
    if (!source.text || !parse(&source, argv[1], argc - 3, argv + 3))
        return STATUS_FAILURE;
    source.notes = NEW_ARRAY(unsigned char, source.length + 1);
    find_pragmas(&source);
    find_uses(&source);
    audit_tokens(&source);
    reject_unused_pragmas(&source);
    edit_uses(&source);
    bool is_needed = source.edits.count > 0;
    if (is_needed)
        write_rewritten(&source, argv[1], argv[2]);
    VECTOR_EACH (warning, &source.warnings)
        fputs(*warning, stdout);
    fflush(stdout);
    process_stop(is_needed ? REWRITE_DONE : REWRITE_NOT_NEEDED); /* tearing LLVM down would only cost time */
}
