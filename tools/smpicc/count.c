/*
 * Each basic block adds its length to a counter. An addition overwrites the flags, so it goes at the block's first
 * instruction from which no path reads them before they are written again. The few blocks that have no such place get
 * a longer sequence, which keeps them.
 */
#include "smpicc/count.h"

#include "base/text.h"
#include "rank/module_note.h"

#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

enum kind {
    KIND_OTHER, /* a directive, a comment, or a label for debuggers and unwinders */
    KIND_BLOCK_LABEL,
    KIND_INLINE_ASSEMBLY,
    /* The rest are instructions. */
    KIND_PLAIN,
    KIND_READS_FLAGS,
    KIND_WRITES_FLAGS,
    KIND_BRANCH,
    KIND_JUMP,
    KIND_RETURN,
};

struct line {
    const char *label; /* first, as the key. The one that it defines or jumps to */
    const char *text;
    const struct line *target; /* of a jump, if it is in this file */
    enum kind kind;
    bool is_tied;           /* nothing may go just before it */
    bool needs_flags;       /* as they are just before it */
    bool is_swap;           /* a compare-and-swap */
    bool leads_to_swap;     /* with no branch on the way */
    int added_instructions; /* by a counter just before it */
};

struct listing {
    VECTOR(struct line) lines; /* the last is empty */
    void *labels;              /* a search tree */
    bool in_inline_assembly, in_tls_sequence, after_prefix;
};

static const char blanks[] = " \t", digits[] = "0123456789";
static const char prefixes[] = "lock rep repe repz repne repnz notrack bnd data16 rex64 addr32 cs ds";
static const char flag_readers[] = "set cmov fcmov cfcmov ccmp ctest adc adox sbb rcl rcr pushf lahf cmc loop";
/* Some of these keep a flag, or all of them at times, but no compiler relies on that. */
static const char flag_writers[] =
    "add sub cmp test and or xor neg inc dec imul mul idiv div sal sar shl shr bt bsf bsr tzcnt lzcnt popcnt xadd "
    "cmpxchg comiss comisd ucomiss ucomisd vcomiss vcomisd vucomiss vucomisd fcomi fcomip fucomi fucomip fcompi "
    "fucompi ptest vptest kortest call";

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct line *)a)->label, ((const struct line *)b)->label);
}

static bool is_instruction(const struct line *line)
{
    return line->kind >= KIND_PLAIN;
}

static char *next_word(const char **text)
{
    const char *start = *text + strspn(*text, " \t;");
    *text = start + strcspn(start, " \t;#");
    return text_format("%.*s", (int)(*text - start), start);
}

/* With or without a suffix for the operands' size. */
static bool mnemonic_is_among(const char *mnemonic, const char *mnemonics)
{
    char stem[16] = "";
    size_t length = strlen(mnemonic);
    if (length < 2 || length > sizeof stem)
        return false;
    memcpy(stem, mnemonic, length - 1);
    return text_is_among(mnemonic, mnemonics) ||
           (strchr("bwlq", mnemonic[length - 1]) && text_is_among(stem, mnemonics));
}

static enum kind kind_of_instruction(const char *mnemonic)
{
    if (*mnemonic == 'j')
        return text_starts_with(mnemonic, "jmp") ? KIND_JUMP : KIND_BRANCH;
    if (mnemonic_is_among(mnemonic, "ret ud2"))
        return KIND_RETURN;
    if (text_starts_with_any(mnemonic, flag_readers))
        return KIND_READS_FLAGS;
    return mnemonic_is_among(mnemonic, flag_writers) ? KIND_WRITES_FLAGS : KIND_PLAIN;
}

/* Linkers rewrite the instructions that find a thread's variable as a whole, up to their call. */
static void read_instruction(struct listing *listing, struct line *line, const char *text)
{
    char *mnemonic = next_word(&text);
    while (*mnemonic && text_is_among(mnemonic, prefixes)) {
        free(mnemonic);
        mnemonic = next_word(&text);
    }
    line->kind = kind_of_instruction(mnemonic);
    line->is_tied = listing->in_tls_sequence || listing->after_prefix || text_starts_with(mnemonic, "endbr");
    line->is_swap = text_starts_with(mnemonic, "cmpxchg");
    listing->after_prefix = !*mnemonic;
    listing->in_tls_sequence = !text_starts_with(mnemonic, "call") &&
                               (listing->in_tls_sequence || strcasestr(text, "@tlsgd") || strcasestr(text, "@tlsld"));
    if (line->kind == KIND_JUMP)
        line->label = next_word(&text);
    free(mnemonic);
}

/* A function, gcc's .L3 or clang's .LBB0_3. Other local labels come and go with -g, which must not change a count. */
static bool starts_block(const char *label)
{
    if (text_starts_with(label, ".LBB"))
        return strchr(label, '_');
    return !text_starts_with(label, ".L") || !label[2 + strspn(label + 2, digits)];
}

static struct line read_line(struct listing *listing, const char *text)
{
    struct line line = {.text = text};
    const char *start = text + strspn(text, blanks);
    size_t word_length = strcspn(start, " \t#");
    if (text_starts_with_any(start, "#APP #NO_APP")) {
        listing->in_inline_assembly = text_starts_with(start, "#APP");
    } else if (listing->in_inline_assembly) {
        line.kind = word_length ? KIND_INLINE_ASSEMBLY : KIND_OTHER;
    } else if (word_length && start[word_length - 1] == ':') {
        line.label = text_format("%.*s", (int)word_length - 1, start);
        line.kind = starts_block(line.label) ? KIND_BLOCK_LABEL : KIND_OTHER;
        listing->after_prefix = false;
    } else if (start > text && (isalpha((unsigned char)*start) || *start == '{')) {
        read_instruction(listing, &line, start);
    } else if (text_starts_with_any(start, ".byte .value")) {
        listing->after_prefix = true;
    }
    return line;
}

static void find_targets(struct listing *listing)
{
    VECTOR_EACH (line, &listing->lines)
        if (line->label && !is_instruction(line))
            tsearch(line, &listing->labels, compare_labels);
    VECTOR_EACH (line, &listing->lines) {
        struct line **found =
            line->kind == KIND_JUMP ? (struct line **)tfind(line, &listing->labels, compare_labels) : nullptr;
        line->target = found ? *found : nullptr;
    }
}

static bool needs_flags(const struct line *line)
{
    switch (line->kind) {
    case KIND_INLINE_ASSEMBLY:
    case KIND_READS_FLAGS:
    case KIND_BRANCH:
        return true;
    case KIND_WRITES_FLAGS:
    case KIND_RETURN:
        return false;
    case KIND_JUMP: /* to a label, to who knows where, or to another function */
        return line->target ? line->target->needs_flags
                            : !(isalpha((unsigned char)*line->label) || *line->label == '_');
    default:
        return line[1].needs_flags;
    }
}

static bool leads_to_swap(const struct line *line)
{
    if (line->kind == KIND_JUMP)
        return line->target && line->target->leads_to_swap;
    return line->is_swap || (line->kind < KIND_BRANCH && line[1].leads_to_swap);
}

/* Both facts flow backwards, and only ever become true. */
static void follow_paths(struct listing *listing)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = listing->lines.count - 1; i-- > 0;) {
            struct line *line = &listing->lines.items[i];
            bool needs = needs_flags(line), leads = leads_to_swap(line);
            has_changed |= needs != line->needs_flags || leads != line->leads_to_swap;
            line->needs_flags = needs;
            line->leads_to_swap = leads;
        }
    }
}

/* A second branch on one comparison stays in the block, since it has no cheap place for a counter of its own. */
static bool ends_block(const struct line *line, const struct line *last)
{
    if (line->kind != KIND_BRANCH)
        return line->kind == KIND_BLOCK_LABEL || line->kind > KIND_BRANCH;
    for (line++; line < last && line->kind == KIND_OTHER;)
        line++;
    return line->kind != KIND_BRANCH;
}

/* How often an atomic update is tried again is a matter of chance, so its loop is not counted. */
static void place_counters(struct listing *listing)
{
    const struct line *last = &listing->lines.items[listing->lines.count - 1];
    struct line *place = nullptr;
    int length = 0;
    bool is_retried = false;
    VECTOR_EACH (line, &listing->lines) {
        if (is_instruction(line)) {
            length++;
            is_retried |= line->leads_to_swap;
            if (!line->is_tied && (!place || (place->needs_flags && !line->needs_flags)))
                place = line;
        }
        if (line != last && !ends_block(line, last))
            continue;
        if (place && !is_retried)
            place->added_instructions = length;
        place = nullptr;
        length = 0;
        is_retried = false;
    }
}

static void write_counter(const struct line *line, int number, FILE *output)
{
    int offset = COUNTERS_OFFSET + number % COUNTER_COUNT * (int)sizeof(int64_t);
    if (!line->needs_flags) {
        fprintf(output, "\taddq $%d, %%fs:%d\n", line->added_instructions, offset);
        return;
    }
    /* The register is kept past the red zone, where a signal's handler, which counts too, cannot overwrite it. */
    fprintf(output,
            "\tleaq -128(%%rsp), %%rsp\n\tpushq %%rax\n"
            "\tmovq %%fs:%d, %%rax\n\tleaq %d(%%rax), %%rax\n\tmovq %%rax, %%fs:%d\n"
            "\tpopq %%rax\n\tleaq 128(%%rsp), %%rsp\n",
            offset, line->added_instructions, offset);
}

static bool write_listing(const struct listing *listing, const char *path)
{
    FILE *output = fopen(path, "w");
    if (!output)
        return false;
    int counter_count = 0;
    VECTOR_EACH (line, &listing->lines) {
        if (line->added_instructions)
            write_counter(line, counter_count++, output);
        fprintf(output, "%s\n", line->text);
    }
    fprintf(output,
            ".section " COUNTED_NOTE_SECTION ",\"a\",@note\n.balign 4\n.long %zu, 0, %d\n"
            ".asciz \"" MODULE_NOTE_OWNER "\"\n.balign 4\n",
            sizeof MODULE_NOTE_OWNER, COUNTED_NOTE_TYPE);
    bool is_written = !ferror(output);
    return fclose(output) == 0 && is_written;
}

const char *count_assembly(const char *input_path, const char *output_path)
{
    size_t length;
    char *rest = text_read_file(input_path, PTRDIFF_MAX, &length);
    if (!rest)
        return "its assembly cannot be read";
    struct listing listing = {};
    const char *refusal = nullptr;
    for (const char *text; (text = strsep(&rest, "\n"));) {
        if (!listing.in_inline_assembly && text_starts_with(text + strspn(text, blanks), ".intel_syntax"))
            refusal = "its assembly is in Intel's syntax; leave out -masm=intel";
        VECTOR_PUSH(&listing.lines, read_line(&listing, text));
    }
    VECTOR_PUSH(&listing.lines, (struct line){.text = ""});
    find_targets(&listing);
    follow_paths(&listing);
    place_counters(&listing);
    if (!refusal && !write_listing(&listing, output_path))
        refusal = "its assembly cannot be copied";
    free(listing.lines.items);
    return refusal;
}
