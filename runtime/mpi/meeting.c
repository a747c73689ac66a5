#include "mpi/meeting.h"

#include "base/map.h"
#include "base/pool.h"

struct meeting {
    void *object;
    int awaited;
};

static struct map meetings;

void **meeting_attend(uint64_t key, int attendees)
{
    static void *last_slot;
    struct meeting *meeting = map_get(&meetings, key);
    if (!meeting) {
        meeting = pool_allocate(sizeof *meeting);
        *meeting = (struct meeting){nullptr, attendees};
        map_put(&meetings, key, meeting);
    }
    if (--meeting->awaited > 0)
        return &meeting->object;
    last_slot = meeting->object;
    map_remove(&meetings, key);
    pool_free(meeting, sizeof *meeting);
    return &last_slot;
}

uint64_t meeting_key_of_text(const char *text)
{
    uint64_t key = 0;
    while (*text)
        key = meeting_key(key, (unsigned char)*text++);
    return key;
}
