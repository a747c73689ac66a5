/* Line and scatter plots, as SVG. */
#pragma once

#include <glib.h>

/* On a logarithmic axis, the ticks of counts and bytes are powers of 2. */
enum plot_unit { PLOT_NUMBER, PLOT_COUNT, PLOT_BYTES, PLOT_SECONDS };

struct plot_axis {
    const char *label;
    enum plot_unit unit;
    bool is_logarithmic; /* a linear axis includes 0 */
};

struct plot_point {
    double x, y;
};

enum plot_style { PLOT_DOTS = 1, PLOT_LINE = 2, PLOT_DASHES = 4 };

struct plot_series {
    const char *name;
    int style;  /* of enum plot_style, combined */
    int colour; /* any index from 0; series that belong together may share one */
    const struct plot_point *points;
    size_t count;
};

struct plot {
    const char *title;
    struct plot_axis x, y;
    const struct plot_series *series;
    size_t count;
};

/* Appends an <svg> element, which is a file by itself or a part of a page. Texts may be any bytes. A point that its
   axes cannot show, such as 0 on a logarithmic one, is left out. */
void plot_append_svg(GString *svg, const struct plot *plot);
