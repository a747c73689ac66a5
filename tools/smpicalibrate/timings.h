/* A folder of measurements, reduced to the median times of each size. */
#pragma once

#include <glib.h>

enum placement { WITHIN, BETWEEN, PLACEMENTS };

/* As folders and records name them, and as sentences do. */
extern const char *const placement_names[PLACEMENTS], *const placement_phrases[PLACEMENTS];

/* The file, and its group, in which `measure` records what it found beside the times. */
#define RECORD_FILE "measured.ini"
#define RECORD_GROUP "measured"

/* In this file, what was not measured is NAN. */
struct timing {
    double bytes, round_trip, send, isend, late_receive, copy;
};

struct timings {
    GArray *sizes; /* of struct timing, in order */
    size_t round_trips;
    double test, iprobe, wtime;
    double waits_from, cores;
    enum placement placement; /* PLACEMENTS if it was not recorded */
};

/* Ends the process if the folder is unusable. */
struct timings timings_read(const char *folder);
