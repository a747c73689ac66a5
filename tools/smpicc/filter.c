#include "smpicc/filter.h"

#include "base/text.h"
#include "rank/module_note.h"

#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

/*
 * An address is loaded from a *slot*, a pointer in writable data which the runtime corrects in each rank's copy. The
 * GOT would do as well, but linkers turn loads from it back into `lea`.
 */
struct slot {
    const char *symbol; /* first, as the key */
    int number;
};

struct site {
    int number;
    const char *target;
};

/* Its slots and sites go into sections of their own, which the linker keeps or drops together with it. */
struct section {
    const char *directive; /* first, as the key */
    bool is_constant, is_debug;
    void *slot_tree;
    VECTOR(struct slot *) slots;
    VECTOR(struct site) sites;
};

struct filter {
    void *section_tree, *constants; /* search trees */
    VECTOR(struct section *) sections;
    VECTOR(struct section *) pushed;
    struct section *current, *previous;
    int last_number;
    FILE *output;
};

static const char blanks[] = " \t", by_instruction_pointer[] = "(%rip)";

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static size_t symbol_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.$", text[length])) || text[length] & 0x80)
        length++;
    return length;
}

static int compare_symbols(const void *a, const void *b)
{
    size_t a_length = symbol_length(a), b_length = symbol_length(b);
    return a_length == b_length ? memcmp(a, b, a_length) : a_length < b_length ? -1 : 1;
}

static bool starts_with_word(const char *text, const char *word)
{
    return compare_symbols(text, word) == 0;
}

/* `name` is where the section's name starts in the directive. */
static void enter_section(struct filter *filter, const char *name)
{
    const char *directive = text_format(".section %s", name);
    struct section **known = (struct section **)tfind((void *)&directive, &filter->section_tree, compare_keys);
    filter->previous = filter->current;
    filter->current = known ? *known : NEW(struct section);
    if (known)
        return;
    name += *name == '"';
    *filter->current = (struct section){
        .directive = directive,
        .is_constant = text_starts_with_any(name, ".text .rodata"),
        .is_debug = text_starts_with(name, ".debug"),
    };
    tsearch(filter->current, &filter->section_tree, compare_keys);
    VECTOR_PUSH(&filter->sections, filter->current);
}

static void follow_sections(struct filter *filter, const char *line)
{
    const char *operands = line + symbol_length(line);
    operands += strspn(operands, blanks);
    if (starts_with_word(line, ".pushsection"))
        VECTOR_PUSH(&filter->pushed, filter->current);
    if (starts_with_word(line, ".pushsection") || starts_with_word(line, ".section")) {
        enter_section(filter, operands);
    } else if (starts_with_word(line, ".text") || starts_with_word(line, ".data") || starts_with_word(line, ".bss")) {
        enter_section(filter, line);
    } else if (starts_with_word(line, ".popsection") && filter->pushed.count) {
        filter->current = filter->pushed.items[--filter->pushed.count];
    } else if (starts_with_word(line, ".previous")) {
        struct section *left = filter->current;
        filter->current = filter->previous;
        filter->previous = left;
    }
}

/* C++'s tables of types hold no address of a variable. The others are the toolchain's, whose code has no shift. */
static bool is_shared(const struct filter *filter, const char *symbol)
{
    return tfind(symbol, &filter->constants, compare_symbols) || text_starts_with_any(symbol, TYPE_TABLE_PREFIXES) ||
           text_is_among(symbol, STANDARD_STREAMS " " TOOLCHAIN_VARIABLES);
}

static const char *slot_for(struct filter *filter, const char *symbol)
{
    struct section *section = filter->current;
    struct slot *wanted = memory_duplicate(&(struct slot){symbol, ++filter->last_number}, sizeof *wanted);
    struct slot *slot = *(struct slot **)tsearch(wanted, &section->slot_tree, compare_keys);
    if (slot == wanted)
        VECTOR_PUSH(&section->slots, slot);
    return text_format(".Lrankfold%d", slot->number);
}

static void start_site(struct filter *filter, const char *target)
{
    VECTOR_PUSH(&filter->current->sites, (struct site){++filter->last_number, target});
    fprintf(filter->output, ".Lrankfold%d: ", filter->last_number);
}

/* An instruction cut around its operand: BEFORE PREFIX SYMBOL MODIFIER SUFFIX (%rip) AFTER, as `mov 8+x+4(%rip), %eax`.
 */
struct instruction {
    const char *before, *prefix, *symbol, *modifier, *suffix, *after;
};

static const char *cut(const char **text, size_t length)
{
    *text += length;
    return text_format("%.*s", (int)length, *text - length);
}

static bool parse_instruction(const char *text, struct instruction *parts)
{
    static const char sum[] = "+-0123456789";
    const char *end = strstr(text, by_instruction_pointer), *start = end;
    while (start > text && !strchr(" \t,*", start[-1]))
        start--;
    parts->before = cut(&text, start - text);
    parts->prefix = cut(&text, strspn(text, sum));
    parts->symbol = cut(&text, symbol_length(text));
    parts->modifier = cut(&text, *text == '@' ? 1 + symbol_length(text + 1) : 0);
    parts->suffix = cut(&text, strspn(text, sum));
    parts->after = end + strlen(by_instruction_pointer);
    return text == end && *parts->symbol && (!*parts->prefix || text_ends_with(parts->prefix, "+")) &&
           !strchr(parts->before, ':');
}

static bool filter_instruction(struct filter *filter, const char *text)
{
    struct instruction at;
    if (!parse_instruction(text, &at))
        return false;
    bool is_through_got = text_equal(at.modifier, "@GOTPCREL"), is_address = text_starts_with(text, "lea");
    if (is_shared(filter, at.symbol) || (is_through_got && text_ends_with(at.before, "*")) ||
        strcasestr(at.modifier, "@tls") || strcasecmp(at.modifier, "@gottpoff") == 0) {
        fprintf(filter->output, "%s\n", text);
        return true;
    }
    if (*at.modifier && (!is_through_got || is_address))
        return false;
    const char *target = is_through_got || is_address ? slot_for(filter, at.symbol) : at.symbol;
    start_site(filter, target);
    if (!is_address) {
        fprintf(filter->output, "%s%%cs:%s%s%s(%%rip)%s\n", at.before, at.prefix, target, at.suffix, at.after);
        return true;
    }
    const char *result = strstr(at.after, "%r");
    if (!result || !(starts_with_word(text, "leaq") || starts_with_word(text, "lea")))
        return false;
    fprintf(filter->output, "movq %%cs:%s(%%rip), %s\n", target, result);
    if (*at.prefix || *at.suffix)
        fprintf(filter->output, "leaq %s0%s(%s), %s\n", at.prefix, at.suffix, result, result);
    return true;
}

/* Inline assembly may put several statements on a line. */
static bool filter_statements(struct filter *filter, const char *line)
{
    char *rest = text_format("%.*s", (int)strcspn(line, "#"), line);
    for (char *statement; (statement = text_next_field(&rest, ";"));) {
        if (!strstr(statement, by_instruction_pointer))
            fprintf(filter->output, "%s\n", statement);
        else if (*statement == '.' || !filter_instruction(filter, statement))
            return false;
    }
    return true;
}

/* LLVM makes tables of distances to constants, and a constant may hold the address of a variable. */
static bool is_distance_to_data(const struct filter *filter, const char *line)
{
    if (!starts_with_word(line, ".long") || !text_starts_with(filter->current->directive, ".section .rodata"))
        return false;
    const char *symbol = line + strlen(".long") + 1;
    size_t length = symbol_length(symbol);
    return length && !isdigit((unsigned char)*symbol) && symbol[length] == '-' &&
           !tfind(symbol, &filter->constants, compare_symbols);
}

static const char *filter_line(struct filter *filter, const char *line)
{
    bool is_text = filter->current->is_debug || *line == '#' || text_starts_with_any(line, ".string .asci .file");
    if (!is_text && (strstr(line, "@GOTOFF") || strstr(line, "_GLOBAL_OFFSET_TABLE_")))
        return "its code model reaches data through the GOT's address";
    if (starts_with_word(line, ".intel_syntax") || is_distance_to_data(filter, line))
        return text_format("the filter cannot follow '%s'", line);
    if (is_text || !strstr(line, by_instruction_pointer))
        fprintf(filter->output, "%s\n", line);
    else if (!filter_statements(filter, line))
        return text_format("the filter cannot follow '%s'", line);
    return nullptr;
}

/* The flag "?" joins the group of the section before, and "o" ties the section to a symbol's. */
static void write_tables(const struct section *section, FILE *output)
{
    if (!section->sites.count)
        return;
    int first = section->sites.items[0].number;
    fprintf(output, "%s\n.section .data.rel.ro.rankfold%d,\"aw?\",@progbits\n.balign 8\n", section->directive, first);
    VECTOR_EACH (slot, &section->slots)
        fprintf(output, ".Lrankfold%d: .quad %s\n", (*slot)->number, (*slot)->symbol);
    fprintf(output, ".section " SITES_SECTION ",\"o?\",@progbits,.Lrankfold%d\n", first);
    VECTOR_EACH (site, &section->sites)
        fprintf(output, ".quad .Lrankfold%d, %s\n", site->number, site->target);
}

const char *filter_assembly(const char *input_path, const char *output_path)
{
    size_t length;
    char *rest = text_read_file(input_path, PTRDIFF_MAX, &length);
    struct filter filter = {.output = rest ? fopen(output_path, "w") : nullptr};
    if (!filter.output)
        return "its assembly cannot be copied";
    enter_section(&filter, ".text");
    filter.previous = filter.current;

    struct line {
        const char *text;
        struct section *section;
    };
    VECTOR(struct line) lines = {};
    for (const char *text; (text = text_next_field(&rest, "\n"));) {
        if (*text == '.')
            follow_sections(&filter, text);
        if (filter.current->is_constant && text[symbol_length(text)] == ':')
            tsearch(text, &filter.constants, compare_symbols);
        VECTOR_PUSH(&lines, (struct line){text, filter.current});
    }
    const char *refusal = nullptr;
    for (size_t i = 0; i < lines.count && !refusal; i++) {
        filter.current = lines.items[i].section;
        refusal = filter_line(&filter, lines.items[i].text);
    }
    free(lines.items);
    VECTOR_EACH (section, &filter.sections)
        write_tables(*section, filter.output);
    bool is_written = !ferror(filter.output);
    return fclose(filter.output) == 0 && is_written ? refusal : "its assembly cannot be copied";
}
