/* Lets the ranks in one collective call share an object, with no message: they all know the key. */
#pragma once

#include "base/base.h"

/*
 * Each of `attendees` ranks calls this once. The first finds a null pointer in the slot and stores the object; the
 * others find the object. The slot is valid until the next call.
 */
void **meeting_attend(uint64_t key, int attendees);

static inline uint64_t meeting_key(uint64_t key, uint64_t detail)
{
    return hash_mix(key ^ hash_mix(detail + 1));
}

uint64_t meeting_key_of_text(const char *text);
