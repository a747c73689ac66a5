/*
 * The token audit. libclang shows no cursor for some constructs, and drops code that only gcc understands. So the
 * text itself is checked: every identifier in a function or in braces that spells a private name must have a note.
 */
#include "base/text.h"
#include "smpicc/rewrite/rewrite.h"

#include <ctype.h>
#include <string.h>

struct scan {
    const struct source *source;
    size_t at;
    int braces, parentheses;
    int attribute_depth, assembly_depth; /* the parentheses open around such a keyword, or -1 */
    bool names_no_variable;              /* the next identifier: it follows ".", "struct" and the like */
};

size_t identifier_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '$' || text[length] & 0x80 ||
           (text[length] == '\\' && tolower((unsigned char)text[length + 1]) == 'u'))
        length++;
    return length;
}

/* The digits of a number may be separated by apostrophes, which open no literal. */
static size_t word_length(const char *text)
{
    size_t length = identifier_length(text);
    while (isdigit((unsigned char)*text) && text[length] == '\'' && isalnum((unsigned char)text[length + 1]))
        length += 1 + identifier_length(text + length + 1);
    return length;
}

/* For text that the compiler reads but libclang does not. */
static void refuse_private_names(const struct scan *scan, size_t end, const char *cause)
{
    const char *text = scan->source->text;
    for (size_t at = scan->at; at < end; at += GREATER(identifier_length(text + at), 1))
        if (text[at - 1] != '%' && name_is_private(scan->source, text + at))
            refuse(scan->source, at, cause);
}

static void scan_directive(struct scan *scan)
{
    const char *line = scan->source->text + scan->at;
    size_t end = scan->at + strcspn(line, "\n");
    if (scan->source->has_parallel_pragmas &&
        (text_starts_with(line, "#pragma omp") || text_starts_with(line, "#pragma acc")))
        refuse_private_names(scan, end, "a pragma names a global variable");
    scan->at = end;
}

static void scan_literal(struct scan *scan)
{
    const char *text = scan->source->text;
    size_t end = scan->at + 1;
    while (end < scan->source->length && text[end] != text[scan->at] && text[end] != '\n')
        end += text[end] == '\\' ? 2 : 1;
    end = LESSER(end + 1, scan->source->length);
    if (scan->assembly_depth >= 0) {
        refuse_private_names(scan, end, "assembly names a global variable");
        static const char *const definitions[] = {".data", ".bss", ".comm", ".lcomm"};
        for (size_t i = 0; i < COUNT_OF(definitions); i++)
            if (memmem(text + scan->at, end - scan->at, definitions[i], strlen(definitions[i])))
                refuse(scan->source, scan->at, "assembly defines a variable");
    }
    scan->at = end;
}

static bool is_keyword(const char *text, size_t length, const char *keywords)
{
    char word[16] = "";
    if (length >= sizeof word)
        return false;
    memcpy(word, text, length);
    return text_is_among(word, keywords);
}

static void scan_identifier(struct scan *scan, size_t length)
{
    const char *text = scan->source->text + scan->at;
    unsigned notes = scan->source->notes[scan->at];
    bool is_attribute_name = scan->attribute_depth >= 0 && scan->parentheses == scan->attribute_depth + 2;
    bool matters = (scan->braces > 0 || notes & NOTE_IN_FUNCTION) && !(notes & (NOTE_EXPLAINED | NOTE_FROZEN));
    if (matters && !scan->names_no_variable && !is_attribute_name && name_is_private(scan->source, text))
        refuse(scan->source, scan->at, "libclang does not see this use of a global variable");
    if (scan->braces > 0 && !(notes & NOTE_DECLARATION) && is_keyword(text, length, "static"))
        refuse(scan->source, scan->at, "libclang does not see this static variable");

    if (is_keyword(text, length, "__attribute__ __attribute"))
        scan->attribute_depth = scan->parentheses;
    else if (is_keyword(text, length, "asm __asm __asm__"))
        scan->assembly_depth = scan->parentheses;
    scan->names_no_variable = is_keyword(text, length, "struct union enum goto");
    scan->at += length;
}

static void scan_punctuation(struct scan *scan)
{
    const char *text = scan->source->text + scan->at++;
    scan->braces += (*text == '{') - (*text == '}');
    scan->parentheses += (*text == '(') - (*text == ')');
    if (*text == ')' && scan->parentheses == scan->attribute_depth)
        scan->attribute_depth = -1;
    /* The assembly's own text ends where its operands begin. */
    if (*text == ':' || (*text == ')' && scan->parentheses == scan->assembly_depth))
        scan->assembly_depth = -1;
    bool is_arrow = *text == '>' && text[-1] == '-' && text[-2] != '-';
    scan->names_no_variable = is_arrow || (*text == '.' && text[-1] != '.');
}

void audit_tokens(const struct source *source)
{
    struct scan scan = {.source = source, .attribute_depth = -1, .assembly_depth = -1};
    while (scan.at < source->length) {
        const char *text = source->text + scan.at;
        size_t length = word_length(text);
        if (length)
            scan_identifier(&scan, length);
        else if (*text == '#')
            scan_directive(&scan);
        else if (*text == '"' || *text == '\'')
            scan_literal(&scan);
        else if (isspace((unsigned char)*text))
            scan.at++;
        else
            scan_punctuation(&scan);
    }
}
