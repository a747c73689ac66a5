#include "supervise/page.h"

#include <glib.h>

#define FILE_BYTES(name) ".incbin \"" PAGE_FOLDER "/" name "\"\n"
#define TEXT(symbol, bytes) ".pushsection .rodata\n" #symbol ":\n" bytes ".byte 0\n.popsection\n"

__asm__("/* " PAGE_DIGEST " */");
__asm__(TEXT(page_markup, FILE_BYTES("page.html")));
__asm__(TEXT(page_style, FILE_BYTES("page.css")));
__asm__(TEXT(page_script, FILE_BYTES("text.js") FILE_BYTES("tables.js") FILE_BYTES("pictures.js")
                              FILE_BYTES("timeline.js") FILE_BYTES("main.js")));
extern const char page_markup[], page_style[], page_script[];

/* Only a "<" can end a script element or change how it is parsed, and JSON has it only within strings. */
static char *inert_json(const json_t *summary)
{
    g_autofree char *text = summary_dump(summary, JSON_COMPACT);
    g_auto(GStrv) pieces = g_strsplit(text, "<", 0);
    return g_strjoinv("\\u003c", pieces);
}

char *page_format(const json_t *summary)
{
    g_autofree char *data = inert_json(summary);
    g_auto(GStrv) around_style = g_strsplit(page_markup, "/* page.css */", 2);
    return g_strconcat(around_style[0], page_style, around_style[1],
                       "<script id=\"summary\" type=\"application/json\">", data, "</script>\n<script>\n", page_script,
                       "</script>\n", NULL);
}
