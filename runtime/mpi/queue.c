#include "mpi/queue.h"

#include "base/map.h"
#include "base/pool.h"

#include <mpi.h>

enum { LONGEST_SCAN = 12 };

void queue_init(struct queue *queue)
{
    *queue = (struct queue){};
    list_init(&queue->entries);
}

static struct envelope masked(struct envelope envelope, int key)
{
    return (struct envelope){key == KEY_TAG ? MPI_ANY_SOURCE : envelope.source,
                             key == KEY_SOURCE ? MPI_ANY_TAG : envelope.tag};
}

/* Neighbouring sources get neighbouring buckets, since programs go through them in order. */
static struct list *bucket_of(const struct queue *queue, struct envelope envelope, int key)
{
    size_t mask = ((size_t)1 << queue->bucket_bits) - 1;
    uint32_t source = envelope.source;
    size_t position = ((hash_mix(map_pair(source >> 3, envelope.tag)) >> 32) + source) & mask;
    return &queue->buckets[((size_t)key << queue->bucket_bits) + position];
}

static void index_entry(struct queue *queue, struct queue_entry *entry)
{
    for (int key = 0; key < KEY_COUNT; key++)
        if (queue->keys >> key & 1)
            list_append(bucket_of(queue, masked(entry->envelope, key), key), &entry->in_bucket[key]);
}

static size_t bucket_count(const struct queue *queue)
{
    return (size_t)(queue->keys > 1 << KEY_EXACT ? KEY_COUNT : 1) << queue->bucket_bits;
}

static void drop_index(struct queue *queue)
{
    if (queue->keys)
        pool_free(queue->buckets, bucket_count(queue) * sizeof *queue->buckets);
    queue->keys = 0;
}

static void build_index(struct queue *queue, unsigned keys)
{
    drop_index(queue);
    queue->keys = (uint8_t)keys;
    queue->bucket_bits = (uint8_t)(32 - __builtin_clz(queue->count));
    queue->buckets = pool_allocate(bucket_count(queue) * sizeof *queue->buckets);
    for (size_t i = 0; i < bucket_count(queue); i++)
        list_init(&queue->buckets[i]);
    LIST_EACH (node, &queue->entries)
        index_entry(queue, CONTAINER_OF(node, struct queue_entry, in_order));
}

void queue_add(struct queue *queue, struct queue_entry *entry)
{
    static uint64_t last_sequence;
    entry->queue = queue;
    entry->sequence = ++last_sequence;
    list_append(&queue->entries, &entry->in_order);
    queue->count++;
    queue->has_had_wildcard |= (entry->envelope.source | entry->envelope.tag) < 0;
    if (LIKELY(!queue->keys))
        return;
    if (queue->count >> queue->bucket_bits > 1)
        build_index(queue, queue->keys);
    else
        index_entry(queue, entry);
}

void queue_remove(struct queue_entry *entry)
{
    struct queue *queue = entry->queue;
    entry->queue = nullptr;
    list_remove(&entry->in_order);
    for (int key = 0; queue->keys >> key; key++)
        if (queue->keys >> key & 1)
            list_remove(&entry->in_bucket[key]);
    if (--queue->count == 0)
        drop_index(queue);
}

static bool accepts(struct envelope wanted, struct envelope sent)
{
    return (wanted.source == sent.source || wanted.source == MPI_ANY_SOURCE) &&
           (wanted.tag == sent.tag || wanted.tag == MPI_ANY_TAG);
}

/* Returns false if it gave up before the end of the list. */
static bool scan(const struct queue *queue, struct envelope envelope, bool holds_sends, struct queue_entry **found)
{
    int budget = queue->keys ? 1 : LONGEST_SCAN;
    *found = nullptr;
    for (struct list *node = queue->entries.next; node != &queue->entries; node = node->next) {
        struct queue_entry *entry = CONTAINER_OF(node, struct queue_entry, in_order);
        if (holds_sends ? accepts(envelope, entry->envelope) : accepts(entry->envelope, envelope)) {
            *found = entry;
            break;
        }
        if (--budget == 0)
            return false;
    }
    return true;
}

static struct queue_entry *look_up(struct queue *queue, struct envelope envelope, int key)
{
    if (!(queue->keys >> key & 1))
        build_index(queue, queue->keys | 1U << key);
    struct list *bucket = bucket_of(queue, envelope, key);
    for (struct list *node = bucket->next; node != bucket; node = node->next) {
        struct queue_entry *entry = CONTAINER_OF(node - key, struct queue_entry, in_bucket);
        struct envelope own = masked(entry->envelope, key);
        if (own.source == envelope.source && own.tag == envelope.tag)
            return entry;
    }
    return nullptr;
}

struct queue_entry *queue_find_send(struct queue *sends, struct envelope wanted)
{
    struct queue_entry *found;
    if (scan(sends, wanted, true, &found))
        return found;
    return look_up(sends, wanted,
                   wanted.source == MPI_ANY_SOURCE ? KEY_TAG
                   : wanted.tag == MPI_ANY_TAG     ? KEY_SOURCE
                                                   : KEY_EXACT);
}

struct queue_entry *queue_find_receive(struct queue *receives, struct envelope sent)
{
    struct queue_entry *oldest;
    if (scan(receives, sent, false, &oldest))
        return oldest;
    const struct envelope patterns[] = {
        sent, masked(sent, KEY_SOURCE), masked(sent, KEY_TAG), {MPI_ANY_SOURCE, MPI_ANY_TAG}};
    for (size_t i = 0; i < (receives->has_had_wildcard ? COUNT_OF(patterns) : 1); i++) {
        struct queue_entry *entry = look_up(receives, patterns[i], KEY_EXACT);
        if (entry && (!oldest || entry->sequence < oldest->sequence))
            oldest = entry;
    }
    return oldest;
}
