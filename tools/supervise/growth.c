#include "supervise/growth.h"

#include "base/text.h"

void growth_check_summary(const json_t *summary, struct place place)
{
    const json_t *seconds = json_object_get(summary, "simulated_seconds");
    if (!json_is_number(seconds) || json_number_value(seconds) < 0)
        fatal_at(place, "\"simulated_seconds\" is not a number from 0 up");
    if (summary_number(summary, "ranks") < 1)
        fatal_at(place, "\"ranks\" is not a number from 1 up");
}

static double seconds_of(const json_t *row, bool is_computation)
{
    return summary_number(row, is_computation ? "compute_seconds" : "seconds");
}

static struct growth *site_for(GPtrArray *sites, GHashTable *by_key, const json_t *row, bool is_computation)
{
    g_autofree char *key = text_format("%s\n%s", summary_text(row, "call"), summary_text(row, "function"));
    struct growth *site = g_hash_table_lookup(by_key, key);
    if (!site) {
        site = memory_duplicate(&(struct growth){.row = row, .is_computation = is_computation}, sizeof *site);
        g_hash_table_insert(by_key, g_steal_pointer(&key), site);
        g_ptr_array_add(sites, site);
    }
    return site;
}

static void keep_longer_row(struct growth *site, const json_t *row)
{
    if (seconds_of(row, site->is_computation) > seconds_of(site->row, site->is_computation))
        site->row = row;
}

static void add_sites(GPtrArray *sites, const json_t *before, const json_t *now, bool is_computation)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, free, nullptr);
    SUMMARY_EACH (row, now, "calls") {
        struct growth *site = site_for(sites, by_key, row, is_computation);
        site->now += seconds_of(row, is_computation) / summary_number(now, "ranks");
        site->is_there = true;
        keep_longer_row(site, row);
    }
    SUMMARY_EACH (row, before, "calls") {
        struct growth *site = site_for(sites, by_key, row, is_computation);
        site->before += seconds_of(row, is_computation) / summary_number(before, "ranks");
        site->was_there = true;
        if (!site->is_there)
            keep_longer_row(site, row);
    }
}

double growth_seconds(const struct growth *site)
{
    double seconds = site->now - site->before;
    return ABS(seconds) > site->before * SUMMARY_ROUNDING ? seconds : 0;
}

static int most_grown_first(const void *a, const void *b)
{
    double first = growth_seconds(*(struct growth *const *)a), second = growth_seconds(*(struct growth *const *)b);
    return (first < second) - (first > second);
}

GPtrArray *growth_of_sites(const json_t *before, const json_t *now)
{
    GPtrArray *sites = g_ptr_array_new_with_free_func(free);
    add_sites(sites, before, now, false);
    add_sites(sites, before, now, true);
    g_ptr_array_sort(sites, most_grown_first);
    return sites;
}

char *growth_name(const struct growth *site)
{
    const char *function = summary_text(site->row, "function");
    return text_format("%s%s%s%s", site->is_computation ? "computation before " : "", summary_text(site->row, "call"),
                       *function ? " in " : "", function);
}
