/* Reads an XML file against a table of tags, and checks and converts their attributes. */
#pragma once

#include "base/report.h"
#include "base/units.h"

struct element {
    const struct tag *tag;
    const char **attributes; /* names and values in turn; valid while the element is being opened */
    struct place place;
    struct element *parent;
    void *object; /* whatever `open` made of it */
    struct reader *reader;
};

/* Lists are separated by blanks. */
struct tag {
    const char *names;      /* the first is the usual one */
    const char *parents;    /* empty for the root */
    const char *attributes; /* null for a tag of which nothing is read, not even the tags inside */
    void (*open)(struct element *element);
    void (*close)(struct element *element);
};

/* Ends the run on any fault, naming the line. */
void xml_read(const char *path, const struct tag *tags, size_t tag_count);

bool element_is(const struct element *element, const char *name);
/* The usual name of its tag. */
const char *element_name(const struct element *element);
/* Whichever of two names for an attribute the element uses; the first if it has neither. */
const char *element_spelling(const struct element *element, const char *name, const char *old_name);
/* Call the first when the element opens, and the second gives the text inside it when it closes. */
void element_keep_text(const struct element *element);
const char *element_content(const struct element *element);

/* In each of these, a null `otherwise` makes the attribute required. */
const char *element_text(const struct element *element, const char *name, const char *otherwise);
double element_quantity(const struct element *element, const char *name, enum unit unit, const char *otherwise);
int element_integer(const struct element *element, const char *name, int least, const char *otherwise);
/* The position of the value among the null-terminated choices, in any letter case. */
int element_choice(const struct element *element, const char *name, const char *const *choices, const char *otherwise);
