#include "platform/xml.h"

#include "base/options.h"
#include "base/text.h"

#include <errno.h>
#include <expat.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 16 };

/* A tag's lists, cut into words once, since a file may hold millions of tags. */
struct tag_words {
    word_list names, parents, attributes;
};

struct reader {
    XML_Parser parser;
    const char *path;
    const struct tag *tags;
    struct tag_words *words; /* of each tag */
    size_t tag_count;
    struct element *innermost, *spare; /* closed elements are used again, and linked by `parent` */
    size_t unread_depth;               /* within a tag that is skipped */
    VECTOR(char) text;
};

static struct place here(const struct reader *reader)
{
    return (struct place){reader->path, (long)XML_GetCurrentLineNumber(reader->parser)};
}

static word_list split_words(const char *text)
{
    word_list words = {};
    for (char *rest = text ? text_copy(text) : nullptr, *word; (word = text_next_field(&rest, " "));)
        VECTOR_PUSH(&words, word);
    return words;
}

static void free_words(word_list words)
{
    free(words.count ? words.items[0] : nullptr);
    free((void *)words.items);
}

/* Inline, since most words differ in their first letter and a call to strcmp() would cost more. */
static bool same_word(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static bool is_listed(const char *word, const word_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (same_word(word, words->items[i]))
            return true;
    return false;
}

static void offer_words(struct suggestion *suggestion, const word_list *words)
{
    VECTOR_EACH (word, words)
        suggestion_offer(suggestion, *word);
}

static const struct tag_words *words_of(const struct element *element)
{
    return &element->reader->words[element->tag - element->reader->tags];
}

static const struct tag *find_tag(const struct reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->tag_count; i++)
        if (is_listed(name, &reader->words[i].names))
            return &reader->tags[i];
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < reader->tag_count; i++)
        offer_words(&suggestion, &reader->words[i].names);
    fatal_at(here(reader), "unknown tag <%s>%s", name, suggestion_text(&suggestion));
}

static void check_position(const struct element *element, const char *name)
{
    if (!element->parent && *element->tag->parents)
        fatal_at(element->place, "<%s> cannot be the outermost tag", name);
    if (element->parent && !is_listed(element_name(element->parent), &words_of(element)->parents))
        fatal_at(element->place, "<%s> cannot stand inside <%s>", name, element_name(element->parent));
}

static void check_attributes(const struct element *element, const char *name)
{
    const word_list *known = &words_of(element)->attributes;
    for (const char **attribute = element->attributes; *attribute; attribute += 2) {
        if (is_listed(*attribute, known))
            continue;
        struct suggestion suggestion = {.typed = *attribute};
        offer_words(&suggestion, known);
        fatal_at(element->place, "<%s> has no attribute '%s'%s", name, *attribute, suggestion_text(&suggestion));
    }
}

static void open_element(void *data, const char *name, const char **attributes)
{
    struct reader *reader = data;
    if (reader->unread_depth) {
        reader->unread_depth++;
        return;
    }
    struct element *element = reader->spare ? reader->spare : NEW(struct element);
    reader->spare = element->parent;
    *element = (struct element){find_tag(reader, name), attributes, here(reader), reader->innermost, nullptr, reader};
    reader->innermost = element;
    check_position(element, name);
    if (element->tag->attributes)
        check_attributes(element, name);
    else
        reader->unread_depth = 1;
    if (element->tag->open)
        element->tag->open(element);
}

static void close_element(void *data, const char *name UNUSED)
{
    struct reader *reader = data;
    if (reader->unread_depth > 1) {
        reader->unread_depth--;
        return;
    }
    reader->unread_depth = 0;
    struct element *element = reader->innermost;
    if (element->tag->close)
        element->tag->close(element);
    reader->innermost = element->parent;
    element->parent = reader->spare;
    reader->spare = element;
}

static void add_text(void *data, const char *text, int length)
{
    struct reader *reader = data;
    for (int i = 0; i < length; i++)
        VECTOR_PUSH(&reader->text, text[i]);
}

void element_keep_text(const struct element *element)
{
    element->reader->text.count = 0;
    XML_SetCharacterDataHandler(element->reader->parser, add_text);
}

const char *element_content(const struct element *element)
{
    XML_SetCharacterDataHandler(element->reader->parser, nullptr);
    VECTOR_PUSH(&element->reader->text, '\0');
    return element->reader->text.items;
}

/* Expat loads nothing by itself. Refusing keeps the missing text from passing unnoticed. */
static int refuse_external_entity(XML_Parser parser, const char *context UNUSED, const char *base UNUSED,
                                  const char *system_id, const char *public_id UNUSED)
{
    fatal_at(here(XML_GetUserData(parser)), "external entities are never loaded, and '%s' is one", system_id);
}

static void parse_file(struct reader *reader)
{
    struct place whole = {reader->path, 0};
    FILE *file = fopen(reader->path, "rbe");
    if (!file)
        fatal_at(whole, "cannot read the platform: %s", strerror(errno));
    for (bool last = false; !last;) {
        void *chunk = XML_GetBuffer(reader->parser, CHUNK_BYTES);
        if (!chunk)
            memory_fail("out of memory while reading the platform");
        size_t length = fread(chunk, 1, CHUNK_BYTES, file);
        if (ferror(file))
            fatal_at(whole, "cannot read the platform: %s", strerror(errno));
        last = feof(file);
        if (XML_ParseBuffer(reader->parser, (int)length, last) != XML_STATUS_OK)
            fatal_at(here(reader), "bad XML: %s", XML_ErrorString(XML_GetErrorCode(reader->parser)));
    }
    fclose(file);
}

static void reader_destroy(struct reader *reader)
{
    for (size_t i = 0; i < reader->tag_count; i++) {
        free_words(reader->words[i].names);
        free_words(reader->words[i].parents);
        free_words(reader->words[i].attributes);
    }
    for (struct element *element = reader->spare, *next; element; element = next) {
        next = element->parent;
        free(element);
    }
    free(reader->words);
    free(reader->text.items);
    XML_ParserFree(reader->parser);
}

void xml_read(const char *path, const struct tag *tags, size_t tag_count)
{
    struct reader reader = {XML_ParserCreate(nullptr), path, tags, NEW_ARRAY(struct tag_words, tag_count),
                            .tag_count = tag_count};
    for (size_t i = 0; i < tag_count; i++)
        reader.words[i] = (struct tag_words){split_words(tags[i].names), split_words(tags[i].parents),
                                             split_words(tags[i].attributes)};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, open_element, close_element);
    XML_SetExternalEntityRefHandler(reader.parser, refuse_external_entity);
    parse_file(&reader);
    reader_destroy(&reader);
}

bool element_is(const struct element *element, const char *name)
{
    return is_listed(name, &words_of(element)->names);
}

const char *element_name(const struct element *element)
{
    return words_of(element)->names.items[0];
}

const char *element_spelling(const struct element *element, const char *name, const char *old_name)
{
    bool is_old = *element_text(element, old_name, "");
    if (is_old && *element_text(element, name, ""))
        fatal_at(element->place, "'%s' is the old name of '%s', so give only one of them", old_name, name);
    return is_old ? old_name : name;
}

const char *element_text(const struct element *element, const char *name, const char *otherwise)
{
    for (const char **attribute = element->attributes; *attribute; attribute += 2)
        if (same_word(*attribute, name))
            return *attribute[1] || !otherwise ? attribute[1] : otherwise;
    if (!otherwise)
        fatal_at(element->place, "<%s> needs the attribute '%s'", element_name(element), name);
    return otherwise;
}

[[noreturn]] static void refuse_value(const struct element *element, const char *name, const char *expected)
{
    fatal_at(element->place, "bad %s '%s': expected %s", name, element_text(element, name, ""), expected);
}

double element_quantity(const struct element *element, const char *name, enum unit unit, const char *otherwise)
{
    double value;
    if (!quantity_parse(element_text(element, name, otherwise), unit, &value))
        refuse_value(element, name, quantity_hint(unit));
    if (value == 0 && unit != UNIT_SECONDS && !otherwise)
        refuse_value(element, name, "a value above 0");
    return value;
}

int element_integer(const struct element *element, const char *name, int least, const char *otherwise)
{
    int64_t value;
    if (!text_to_integer(element_text(element, name, otherwise), &value) || value < least || value > INT_MAX)
        refuse_value(element, name, text_format("a whole number from %d", least));
    return (int)value;
}

int element_choice(const struct element *element, const char *name, const char *const *choices, const char *otherwise)
{
    const char *value = element_text(element, name, otherwise);
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(value, choices[i]) == 0)
            return i;
    const char *expected = choices[0];
    for (int i = 1; choices[i]; i++)
        expected = text_format("%s%s%s", expected, choices[i + 1] ? ", " : " or ", choices[i]);
    refuse_value(element, name, expected);
}
