/* Lets the ranks in one collective call share an object, with no message: they all know the key. */
#pragma once

#include "base/base.h"

/*
 * Each of `attendees` ranks calls this once. The first finds a null pointer in the slot and stores the object; the
 * others find the object. The slot is valid until the next call.
 */
void **meeting_attend(uint64_t key, int attendees);

/* The two are mixed unequally, so that swapping them gives another key. */
static inline uint64_t meeting_key(uint64_t key, uint64_t detail)
{
    uint64_t mixed = hash_mix(key + 1);
    return hash_mix((mixed ^ mixed >> 29) + detail);
}

uint64_t meeting_key_of_text(const char *text);
