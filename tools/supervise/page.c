#include "supervise/page.h"

#include <glib.h>

static const unsigned char page_markup[] = {
#embed "page/page.html" suffix(, 0)
};

static const unsigned char page_style[] = {
#embed "page/page.css" suffix(, 0)
};

static const unsigned char page_script[] = {
#embed "page/text.js" suffix(, )
#embed "page/tables.js" suffix(, )
#embed "page/pictures.js" suffix(, )
#embed "page/timeline.js" suffix(, )
#embed "page/main.js" suffix(, 0)
};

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
    g_auto(GStrv) around_style = g_strsplit((const char *)page_markup, "/* page.css */", 2);
    return g_strconcat(around_style[0], page_style, around_style[1],
                       "<script id=\"summary\" type=\"application/json\">", data, "</script>\n<script>\n", page_script,
                       "</script>\n", nullptr);
}
