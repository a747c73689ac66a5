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
};

/* Lists are separated by blanks. */
struct tag {
    const char *names;   /* the first is the usual one */
    const char *parents; /* empty for the root */
    const char *attributes;
    void (*open)(struct element *element);
    void (*close)(struct element *element);
};

/* Ends the run on any fault, naming the line. Tags in the list `refused` are known but not supported. */
void xml_read(const char *path, const struct tag *tags, size_t tag_count, const char *refused);

bool element_is(const struct element *element, const char *name);

/* In each of these, a null `otherwise` makes the attribute required. */
const char *element_text(const struct element *element, const char *name, const char *otherwise);
double element_quantity(const struct element *element, const char *name, enum unit unit, const char *otherwise);
int element_integer(const struct element *element, const char *name, int least, const char *otherwise);
/* The position of the value among the null-terminated choices, in any letter case. */
int element_choice(const struct element *element, const char *name, const char *const *choices, const char *otherwise);
