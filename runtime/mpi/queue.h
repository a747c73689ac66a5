/*
 * The sends or the receives that wait for a match at one rank of one communicator, oldest first. A queue is searched
 * as a list while that is quick, and grows a hash index the first time that it is not.
 */
#pragma once

#include "base/list.h"

struct envelope {
    int source, tag; /* those of a receive may be wildcards */
};

/* A waiting send is indexed in each way that a receive has looked for it; a receive only by its own envelope. */
enum { KEY_EXACT, KEY_SOURCE, KEY_TAG, KEY_COUNT };

struct queue_entry {
    struct list in_order;
    struct envelope envelope;
    struct queue *queue; /* null when it is in none */
    uint64_t sequence;
    struct list in_bucket[KEY_COUNT];
};

struct queue {
    struct list entries;
    struct list *buckets;
    uint32_t count;
    uint8_t bucket_bits;
    uint8_t keys; /* a bit for each that is indexed */
    bool has_had_wildcard;
};

void queue_init(struct queue *queue);
void queue_add(struct queue *queue, struct queue_entry *entry);
void queue_remove(struct queue_entry *entry);
/* The oldest match, or null. */
struct queue_entry *queue_find_send(struct queue *sends, struct envelope wanted);
struct queue_entry *queue_find_receive(struct queue *receives, struct envelope sent);
