#include "platform/xml.h"

#include "base/text.h"

#include <errno.h>
#include <expat.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 16 };

struct reader {
    XML_Parser parser;
    const char *path, *refused;
    const struct tag *tags;
    size_t tag_count;
    struct element *innermost;
};

static struct place here(const struct reader *reader)
{
    return (struct place){reader->path, (long)XML_GetCurrentLineNumber(reader->parser)};
}

static char *usual_name(const struct tag *tag)
{
    return text_format("%.*s", (int)strcspn(tag->names, " "), tag->names);
}

static void offer_words(struct suggestion *suggestion, const char *words)
{
    char *rest = text_copy(words);
    for (char *word; (word = text_next_field(&rest, " "));)
        suggestion_offer(suggestion, word);
}

static const struct tag *find_tag(const struct reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->tag_count; i++)
        if (text_is_among(name, reader->tags[i].names))
            return &reader->tags[i];
    if (text_is_among(name, reader->refused))
        fatal_at(here(reader), "<%s> is not supported", name);
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < reader->tag_count; i++)
        offer_words(&suggestion, reader->tags[i].names);
    fatal_at(here(reader), "unknown tag <%s>%s", name, suggestion_text(&suggestion));
}

static void check_position(const struct element *element, const char *name)
{
    if (!element->parent) {
        if (*element->tag->parents)
            fatal_at(element->place, "<%s> cannot be the outermost tag", name);
        return;
    }
    char *parent = usual_name(element->parent->tag);
    if (!text_is_among(parent, element->tag->parents))
        fatal_at(element->place, "<%s> cannot stand inside <%s>", name, parent);
    free(parent);
}

static void open_element(void *data, const char *name, const char **attributes)
{
    struct reader *reader = data;
    struct element *element = NEW(struct element);
    *element = (struct element){find_tag(reader, name), attributes, here(reader), reader->innermost, NULL};
    reader->innermost = element;
    check_position(element, name);
    for (const char **attribute = attributes; *attribute; attribute += 2) {
        if (text_is_among(*attribute, element->tag->attributes))
            continue;
        struct suggestion suggestion = {.typed = *attribute};
        offer_words(&suggestion, element->tag->attributes);
        fatal_at(element->place, "<%s> has no attribute '%s'%s", name, *attribute, suggestion_text(&suggestion));
    }
    if (element->tag->open)
        element->tag->open(element);
}

static void close_element(void *data, const char *name UNUSED)
{
    struct reader *reader = data;
    struct element *element = reader->innermost;
    if (element->tag->close)
        element->tag->close(element);
    reader->innermost = element->parent;
    free(element);
}

/* Expat loads nothing by itself. Refusing keeps the missing text from passing unnoticed. */
static int refuse_external_entity(XML_Parser parser, const char *context UNUSED, const char *base UNUSED,
                                  const char *system_id, const char *public_id UNUSED)
{
    fatal_at(here(XML_GetUserData(parser)), "external entities are never loaded, and '%s' is one", system_id);
}

void xml_read(const char *path, const struct tag *tags, size_t tag_count, const char *refused)
{
    struct place whole = {path, 0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        fatal_at(whole, "cannot read the platform: %s", strerror(errno));
    struct reader reader = {XML_ParserCreate(NULL), path, refused, tags, tag_count, NULL};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, open_element, close_element);
    XML_SetExternalEntityRefHandler(reader.parser, refuse_external_entity);
    char *chunk = memory_allocate(CHUNK_BYTES);
    for (bool last = false; !last;) {
        size_t length = fread(chunk, 1, CHUNK_BYTES, file);
        if (ferror(file))
            fatal_at(whole, "cannot read the platform: %s", strerror(errno));
        last = feof(file);
        if (XML_Parse(reader.parser, chunk, (int)length, last) != XML_STATUS_OK)
            fatal_at(here(&reader), "bad XML: %s", XML_ErrorString(XML_GetErrorCode(reader.parser)));
    }
    free(chunk);
    XML_ParserFree(reader.parser);
    fclose(file);
}

bool element_is(const struct element *element, const char *name)
{
    return text_is_among(name, element->tag->names);
}

const char *element_text(const struct element *element, const char *name, const char *otherwise)
{
    for (const char **attribute = element->attributes; *attribute; attribute += 2)
        if (text_equal(*attribute, name))
            return *attribute[1] || !otherwise ? attribute[1] : otherwise;
    if (!otherwise)
        fatal_at(element->place, "<%s> needs the attribute '%s'", usual_name(element->tag), name);
    return otherwise;
}

static __attribute__((noreturn)) void refuse_value(const struct element *element, const char *name,
                                                   const char *expected)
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
