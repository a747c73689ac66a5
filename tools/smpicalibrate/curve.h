/* Fits lines, piece by piece, to times that grow with size. */
#pragma once

#include <glib.h>

struct point {
    double bytes, seconds;
    double scale; /* errors count in proportion to it */
};

/* It holds for sizes above its boundary, as a row of the simulator's tables does. No term is negative. */
struct piece {
    double boundary, constant, per_byte;
};

/* What a run of pieces must keep to. */
struct span {
    double boundary; /* of the first */
    double least_per_byte;
    bool is_endless; /* the last serves all larger sizes */
};

/* Adds to `curve`, an array of pieces, those that fit the points, which are in order of size. */
void curve_extend(GArray *curve, struct span span, const struct point *points, size_t count);
double curve_value(const GArray *curve, double bytes);

/* A whole size that is at least `below` and less than `above`. */
double boundary_between(double below, double above);
/* Sorts the values. */
double quantile(double *values, size_t count, double part);
