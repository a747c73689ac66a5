#include "rank/fold/sites.h"

#include "base/intervals.h"
#include "base/map.h"
#include "base/results.h"
#include "base/text.h"
#include "rank/fold/folding.h"
#include "rank/loader.h"
#include "rank/rank.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <search.h>
#include <string.h>

/* By default only blocks that could fill the memory are counted: from this much over all ranks, or from 1 MiB each. */
enum { NOTABLE_TOTAL = 1 << 28, NOTABLE_BLOCK = 1 << 20, REPORTED_BLOCK = 4096 };

struct counted {
    struct site *site;
    size_t bytes, usable_bytes;
    struct interval interval; /* all zeroes unless it is tracked */
};

size_t sites_smallest_watched = SIZE_MAX, sites_counted_blocks;
void (*sites_on_free)(const void *block, size_t bytes);

static struct site *all;
static struct map by_key, counted;
static struct interval *tracked;
static void *by_name;
static bool *is_matched; /* for each --share */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void sites_init(int rank_count)
{
    VECTOR_EACH (choice, &options.shared_sites) {
        const char *colon = strrchr(*choice, ':');
        int64_t line;
        if (!strstr(*choice, "+0x") && !(colon && colon > *choice && text_to_integer(colon + 1, &line)))
            fatal_at(option_place(&options.shared_sites), "bad site '%s' for --share: expected FILE:LINE", *choice);
    }
    is_matched = NEW_ARRAY(bool, options.shared_sites.count);
    sites_smallest_watched = LESSER(NOTABLE_TOTAL / rank_count, NOTABLE_BLOCK);
    if (options.report_path)
        sites_smallest_watched = LESSER(sites_smallest_watched, REPORTED_BLOCK);
    if (options.fold_threshold)
        sites_smallest_watched = LESSER(sites_smallest_watched, (size_t)options.fold_threshold);
    if (options.shared_sites.count || options.show_allocations || options.check)
        sites_smallest_watched = 0;
}

/* Either path may have more leading folders than the other. */
static bool names_same_place(const char *a, const char *b)
{
    while (text_starts_with_any(a, "./ ../"))
        a = strchr(a, '/') + 1;
    size_t a_length = strlen(a), b_length = strlen(b);
    return text_ends_with(b, a) && (a_length == b_length || b[b_length - a_length - 1] == '/');
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct site *)a)->name, ((const struct site *)b)->name);
}

/* Takes the name. A header's line is one site in however many files. */
static struct site *site_named(char *name)
{
    struct site **known = (struct site **)tfind(&(struct site){.name = name}, &by_name, compare_names);
    if (known) {
        free(name);
        return *known;
    }
    struct site *site = memory_duplicate(&(struct site){.next = all, .name = name}, sizeof *site);
    tsearch(site, &by_name, compare_names);
    for (size_t i = 0; i < options.shared_sites.count; i++)
        if (names_same_place(options.shared_sites.items[i], name) ||
            names_same_place(name, options.shared_sites.items[i]))
            site->is_chosen = is_matched[i] = true;
    return all = site;
}

static char *name_of_caller(const void *caller)
{
    const struct module *module = loader_module_at(caller);
    return text_format("%s+0x%zx", module && *module->path ? module_name(module) : program_invocation_short_name,
                       (size_t)((uintptr_t)caller - 1 - (module ? module->base : 0)));
}

struct site *site_find(const char *tag, const void *caller)
{
    uintptr_t key = tag ? (uintptr_t)tag : (uintptr_t)caller;
    pthread_mutex_lock(&lock);
    struct site *site = map_get(&by_key, key);
    if (!site) {
        bool has_pragma = tag && *tag == SITE_FOLD_MARK;
        site = site_named(tag ? text_copy(tag + has_pragma) : name_of_caller(caller));
        site->is_chosen |= has_pragma;
        map_put(&by_key, key, site);
    }
    pthread_mutex_unlock(&lock);
    return site;
}

struct site *site_at(const char *file, int line)
{
    pthread_mutex_lock(&lock);
    struct site *site = site_named(text_format("%s:%d", file, line));
    pthread_mutex_unlock(&lock);
    return site;
}

/* Ranks share the addresses of folded blocks. */
static uint64_t key_of(const void *block)
{
    return folding_owns(block) ? hash_mix((uintptr_t)block) + running_rank->id : (uintptr_t)block;
}

/* The next two need the lock. */
static void forget(uint64_t key)
{
    struct counted *found = map_get(&counted, key);
    if (!found)
        return;
    if (found->interval.start)
        intervals_remove(&tracked, &found->interval);
    found->site->blocks--;
    found->site->bytes -= found->bytes;
    map_remove(&counted, key);
    sites_counted_blocks = counted.count;
    free(found);
}

static void track(struct counted *entry, const void *block)
{
    entry->usable_bytes = malloc_usable_size((void *)block);
    entry->interval = (struct interval){.start = (uintptr_t)block, .end = (uintptr_t)block + GREATER(entry->bytes, 1)};
    for (struct interval *stale;
         (stale = intervals_find(tracked, entry->interval.start, entry->interval.end, nullptr, nullptr));)
        forget(stale->start);
    intervals_add(&tracked, &entry->interval);
}

void site_count(struct site *site, const void *block, size_t bytes)
{
    uint64_t key = key_of(block);
    struct counted *entry = memory_duplicate(&(struct counted){.site = site, .bytes = bytes}, sizeof *entry);
    pthread_mutex_lock(&lock);
    forget(key); /* a system library may have freed it */
    if (options.check && key == (uintptr_t)block)
        track(entry, block);
    map_put(&counted, key, entry);
    sites_counted_blocks = counted.count;
    site->blocks++;
    site->bytes += bytes;
    if (site->bytes > site->peak_bytes) {
        site->peak_bytes = site->bytes;
        site->peak_blocks = site->blocks;
    }
    pthread_mutex_unlock(&lock);
}

void site_discount(const void *block)
{
    uint64_t key = key_of(block);
    pthread_mutex_lock(&lock);
    const struct counted *found = map_get(&counted, key);
    bool is_tracked = found && found->interval.start;
    size_t bytes = found ? found->bytes : 0;
    forget(key);
    pthread_mutex_unlock(&lock);
    if (is_tracked && sites_on_free)
        sites_on_free(block, bytes);
}

struct tracked_block sites_block_at(uintptr_t address)
{
    struct tracked_block block = {};
    pthread_mutex_lock(&lock);
    struct interval *found = intervals_find(tracked, address, address + 1, nullptr, nullptr);
    if (found) {
        const struct counted *entry = CONTAINER_OF(found, struct counted, interval);
        block = (struct tracked_block){{found->start, found->start + entry->bytes}, entry->site, entry->usable_bytes};
    }
    pthread_mutex_unlock(&lock);
    return block;
}

bool sites_block_is_unchanged(struct tracked_block block)
{
    return malloc_usable_size((void *)block.range.start) == block.usable_bytes;
}

/* Those that take real memory come first. */
static bool ranks_before(const struct site *a, const struct site *b)
{
    if (a->has_folded != b->has_folded)
        return b->has_folded;
    return a->peak_bytes != b->peak_bytes ? a->peak_bytes > b->peak_bytes : strcmp(a->name, b->name) < 0;
}

static void report_site(const struct site *site)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_+/.:";
    char size[SIZE_TEXT_BYTES], word[1024] = "'";
    bool needs_quotes = !site->has_folded && site->name[strspn(site->name, plain)];
    char *end = word + 1;
    for (const char *in = site->name; *in && end < word + sizeof word - 8; in++)
        end = *in == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, in, 1);
    memcpy(end, "'", 2);
    report("  %10s in %zu block%s: %s %s", size_text(size, (double)site->peak_bytes), site->peak_blocks,
           site->peak_blocks == 1 ? "" : "s", site->has_folded ? "folded," : "--share",
           needs_quotes ? word : site->name);
}

void sites_report(int most)
{
    const struct site *last = nullptr;
    for (int shown = 0; shown < most; shown++) {
        const struct site *next = nullptr;
        for (const struct site *site = all; site; site = site->next)
            if (site->peak_bytes && (!last || ranks_before(last, site)) && (!next || ranks_before(site, next)))
                next = site;
        if (!next)
            return;
        if (!last)
            report("the allocation sites that held the most, over all ranks; fold those whose values do not matter:");
        report_site(last = next);
    }
}

void sites_write(void)
{
    for (const struct site *site = all; site; site = site->next) {
        if (!site->peak_bytes)
            continue;
        result_begin("allocations");
        result_text("site", site->name);
        result_integer("peak_bytes", (int64_t)site->peak_bytes);
        result_integer("blocks", (int64_t)site->peak_blocks);
        result_flag("folded", site->has_folded);
        result_end();
    }
}

void sites_report_unused(void)
{
    for (size_t i = 0; i < options.shared_sites.count; i++)
        if (!is_matched[i])
            report("warning: --share %s matched no allocation; -analyze lists the sites",
                   options.shared_sites.items[i]);
}
