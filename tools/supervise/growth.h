/* How the time at each call site differs between two summaries. */
#pragma once

#include "supervise/summary.h"

#include <glib.h>

/* A summary's numbers are rounded by about this part, and a run must equal its own summary. */
#define SUMMARY_ROUNDING 1e-12

/* Of one call in one function. Lines move between versions, so they play no part in matching. */
struct growth {
    const json_t *row;  /* the longest of the later run's, or of the earlier one's if the site is gone */
    double now, before; /* seconds per rank */
    bool is_computation, is_there, was_there;
};

/* Ends the process unless the summary has the time and the ranks that a comparison needs. */
void growth_check_summary(const json_t *summary, struct place place);
/* The sites of both runs, the most grown first. They point into the summaries. */
GPtrArray *growth_of_sites(const json_t *before, const json_t *now);
/* 0 for what rounding explains. */
double growth_seconds(const struct growth *site);
/* Such as "computation before MPI_Send in step". */
char *growth_name(const struct growth *site);
