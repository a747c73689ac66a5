/* The mean of a quantity over each of some equal spans of time. The spans double as the run grows, so memory is fixed.
 */
#pragma once

#include "base/base.h"

/* Of the steps that the quantity takes within a span: their sum, and that of each times its date. */
struct span {
    double steps, moments;
};

struct series {
    struct span *spans; /* null until something is added */
    int count;          /* set by the owner */
    double width;
};

/* Raises the quantity by `height` from `start` to `end`, in constant time however long that is. */
void series_add(struct series *series, double start, double end, double height);
/* The width of the spans of every such series, in a run that ends then. */
double series_width(int count, double end);
/* Up to `end`, a digit of base 64 for each span: its mean, from A for 0 to / for `full` or more. */
void series_write(const char *key, struct series *series, double end, double full);
