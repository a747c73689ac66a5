#include "supervise/analysis.h"

#include "base/units.h"

#include <glib.h>
#include <stdio.h>

enum { SITES_SHOWN = 5, LINKS_SHOWN = 3 };
/* A cause is named if it explains this part of the run. */
static constexpr double NOTABLE = 0.15;

static const char *const parts[] = {"compute", "transfer", "wait"};

static double part_of(const json_t *row, const char *prefix, int part)
{
    char key[64];
    snprintf(key, sizeof key, "%s%s_seconds", prefix, parts[part]);
    return summary_number(row, key);
}

static double sum_of(const json_t *row, const char *prefix)
{
    return part_of(row, prefix, 0) + part_of(row, prefix, 1) + part_of(row, prefix, 2);
}

static double critical_part(const json_t *summary, int part)
{
    double seconds = 0;
    SUMMARY_EACH (row, summary, "calls")
        seconds += part_of(row, "critical_", part);
    return seconds;
}

static int costlier_first(const void *a, const void *b, void *prefix)
{
    double first = sum_of(*(json_t *const *)a, prefix), second = sum_of(*(json_t *const *)b, prefix);
    return (first < second) - (first > second);
}

static GPtrArray *sites_by_cost(const json_t *summary, const char *prefix)
{
    GPtrArray *sites = g_ptr_array_new();
    SUMMARY_EACH (row, summary, "calls")
        if (sum_of(row, prefix) > 0)
            g_ptr_array_add(sites, row);
    g_ptr_array_sort_with_data(sites, costlier_first, (void *)prefix);
    return sites;
}

static char *site_name(const json_t *row)
{
    struct place place = summary_place(row);
    const char *call = summary_text(row, "call");
    return place.line                  ? g_strdup_printf("%s at %s:%ld", call, place.file, place.line)
           : place.file && *place.file ? g_strdup_printf("%s at %s", call, place.file)
                                       : g_strdup(call);
}

static void add_cause(json_t *summary, const char *kind, double share, char *text)
{
    json_t *causes = summary_table(summary, "causes");
    size_t position = 0;
    while (position < json_array_size(causes) && summary_number(json_array_get(causes, position), "share") >= share)
        position++;
    if (share >= NOTABLE)
        json_array_insert_new(causes, position, json_pack("{ss sf ss}", "kind", kind, "share", share, "text", text));
    g_free(text);
}

void analysis_find_causes(json_t *summary)
{
    double total = summary_number(summary, "simulated_seconds"), mean = part_of(summary, "mean_", 0);
    if (!json_object_get(summary, "critical_ranks") || total <= 0)
        return;
    double most = summary_number(summary, "busiest_compute_seconds"), ranks = summary_number(summary, "critical_ranks");
    add_cause(summary, "imbalance", (most - mean) / total,
              g_strdup_printf("load imbalance: rank %.0f, on %s, is slow; it computes %.2f times as long as the mean",
                              summary_number(summary, "busiest_rank"), summary_text(summary, "busiest_host"),
                              most / mean));

    const json_t *link = json_array_get(json_object_get(summary, "links"), 0);
    double load = summary_number(link, "load_seconds"), on_path = critical_part(summary, 1);
    bool is_shared = summary_number(link, "message_seconds") > 1.5 * MIN(on_path, total);
    add_cause(summary, "link", MIN(load, on_path) / total,
              g_strdup_printf("%s link: %s needs %.0f%% of the run at its full rate", is_shared ? "congested" : "slow",
                              summary_text(link, "name"), 100 * load / total));

    /* The path is longer than any one rank's work, and ranks wait meanwhile: they take turns. */
    g_autoptr(GPtrArray) sites = sites_by_cost(summary, "critical_");
    g_autofree char *site = sites->len ? site_name(sites->pdata[0]) : g_strdup("");
    double turns = MIN(total - most - MAX(load, part_of(summary, "mean_", 1)), part_of(summary, "mean_", 2));
    turns = ranks > 1 ? turns : 0;
    double in_messages = MIN(on_path, part_of(summary, "mean_", 1));
    if (part_of(summary, "mean_", 2) < total / 2) {
        /* Only what the path computes is an imbalance. For the rest, ranks wait on its messages. */
        double in_work = MIN(turns, MAX(critical_part(summary, 0) - most, 0));
        in_messages = MIN(on_path, in_messages + turns - in_work);
        add_cause(
            summary, "imbalance", in_work / total,
            g_strdup_printf(
                "shifting imbalance: ranks wait for the slowest, which is another from step to step, mostly by %s",
                site));
    } else {
        add_cause(
            summary, "chain", turns / total,
            g_strdup_printf(
                "serial chain: the critical path goes through %.0f ranks in turn while the others wait, mostly by %s",
                ranks, site));
    }
    add_cause(summary, "latency", (in_messages - load) / total,
              g_strdup_printf("latency: messages take %.0f%% of the critical path, though no link is full; most by %s",
                              100 * on_path / total, site));
}

static void print_sites(const json_t *summary, const char *title, const char *prefix, double whole)
{
    g_autoptr(GPtrArray) sites = sites_by_cost(summary, prefix);
    fprintf(stderr, "\n%s\n  %8s %8s %8s %10s  %s\n", title, "compute", "transfer", "wait", "calls",
            "computation before, and time in:");
    double rest = 0;
    for (unsigned i = 0; i < sites->len; i++) {
        const json_t *row = sites->pdata[i];
        g_autofree char *name = site_name(row);
        if (i < SITES_SHOWN)
            fprintf(stderr, "  %7.1f%% %7.1f%% %7.1f%% %10.0f  %s\n", 100 * part_of(row, prefix, 0) / whole,
                    100 * part_of(row, prefix, 1) / whole, 100 * part_of(row, prefix, 2) / whole,
                    summary_number(row, "count"), name);
        else
            rest += sum_of(row, prefix);
    }
    if (sites->len > SITES_SHOWN)
        fprintf(stderr, "  %.1f%% at %u more\n", 100 * rest / whole, sites->len - SITES_SHOWN);
}

static void print_links(const json_t *summary, double total)
{
    SUMMARY_EACH (link, summary, "links") {
        char size[SIZE_TEXT_BYTES];
        if (link_index == 0)
            fputs("\nBusiest links\n", stderr);
        if (link_index < LINKS_SHOWN)
            fprintf(stderr, "  %7.1f%% full %12s %10.0f messages  %s\n",
                    100 * summary_number(link, "load_seconds") / total, size_text(size, summary_number(link, "bytes")),
                    summary_number(link, "messages"), summary_text(link, "name"));
    }
}

static void print_times(const json_t *summary)
{
    double total = summary_number(summary, "simulated_seconds"), mean = sum_of(summary, "mean_");
    if (!json_object_get(summary, "critical_ranks") || mean <= 0)
        return;
    fprintf(stderr, "\nWhere the time goes: %.9f s on %.0f ranks\n", total, summary_number(summary, "ranks"));
    for (int part = 0; part < 3; part++)
        fprintf(stderr, "  %-9s %.9f s a rank %6.1f%%\n", parts[part], part_of(summary, "mean_", part),
                100 * part_of(summary, "mean_", part) / mean);
    if (part_of(summary, "mean_", 0) > 0)
        fprintf(stderr, "  imbalance %.2f: rank %.0f computes most, %.9f s\n",
                summary_number(summary, "busiest_compute_seconds") / part_of(summary, "mean_", 0),
                summary_number(summary, "busiest_rank"), summary_number(summary, "busiest_compute_seconds"));
    print_sites(summary, "Costliest call sites, over all ranks", "", mean * summary_number(summary, "ranks"));
    print_links(summary, total);
    g_autofree char *title =
        g_strdup_printf("Critical path: %.9f s, through %.0f ranks",
                        critical_part(summary, 0) + critical_part(summary, 1) + critical_part(summary, 2),
                        summary_number(summary, "critical_ranks"));
    print_sites(summary, title, "critical_", total);
    fputc('\n', stderr);
    SUMMARY_EACH (cause, summary, "causes")
        fprintf(stderr, "%s %s\n", cause_index ? "Also:" : "Likely cause:", summary_text(cause, "text"));
    if (!json_array_size(json_object_get(summary, "causes")))
        fputs("No single cause stands out: the ranks are busy and evenly loaded.\n", stderr);
}

void analysis_print(const json_t *summary)
{
    print_times(summary);
    if (*summary_text(summary, "one_job_reason"))
        fprintf(stderr, "The simulation ran on one thread: %s.\n", summary_text(summary, "one_job_reason"));
}
