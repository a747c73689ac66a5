/* `smpicalibrate fit`. */
#include "base/report.h"
#include "base/text.h"
#include "base/units.h"
#include "common/plot.h"
#include "smpicalibrate/cluster.h"
#include "smpicalibrate/commands.h"
#include "smpicalibrate/curve.h"
#include "supervise/destination.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_NODES = 128, MOST_NODES = 1 << 28, MOST_CORES = 1 << 16 };

/* Shared memory, and a 100 Gb/s network. */
static const struct {
    double latency, bandwidth;
} guesses[PLACEMENTS] = {[WITHIN] = {3e-7, 10e9}, [BETWEEN] = {1.5e-6, 12.5e9}};

static struct {
    char *output, *plot, *nodes, *cores, *speed;
    gboolean is_within;
} given;

static const GOptionEntry flags[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output, "The platform to write", "FILE"},
    {"plot", 0, 0, G_OPTION_ARG_FILENAME, &given.plot, "The plot to write; by default beside it, as .svg", "FILE"},
    {"within", 0, 0, G_OPTION_ARG_NONE, &given.is_within, "The CSV files in DIR are of two ranks on one host", nullptr},
    {"nodes", 0, 0, G_OPTION_ARG_STRING, &given.nodes, "Hosts: 128, or 1 if only one was measured", "N"},
    {"cores", 0, 0, G_OPTION_ARG_STRING, &given.cores, "Cores of a host; by default as recorded", "N"},
    {"speed", 0, 0, G_OPTION_ARG_STRING, &given.speed, "Speed of a core: 1Gf", "SPEED"},
    {},
};

/* A placement that was not measured keeps null sizes. */
static void read_folder(const char *folder, struct timings measured[PLACEMENTS])
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        fatal(STATUS_BAD_INPUT, "there is no folder '%s'", folder);
    for (enum placement i = WITHIN; i < PLACEMENTS; i++) {
        g_autofree char *path = g_build_filename(folder, placement_names[i], nullptr);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        measured[i] = timings_read(path);
        if (measured[i].placement != i && measured[i].placement != PLACEMENTS)
            fatal(STATUS_BAD_INPUT, "'%s' was measured %s", path, placement_phrases[measured[i].placement]);
    }
    if (!measured[WITHIN].sizes && !measured[BETWEEN].sizes) {
        struct timings timings = timings_read(folder);
        enum placement unrecorded = given.is_within ? WITHIN : BETWEEN;
        measured[timings.placement == PLACEMENTS ? unrecorded : timings.placement] = timings;
    }
    if (given.is_within && measured[BETWEEN].sizes)
        fatal(STATUS_BAD_INPUT, "--within was given, but '%s' was measured between hosts", folder);
}

static void print_held_out_error(const struct timings *timings)
{
    const struct timing *sizes = (const struct timing *)timings->sizes->data;
    g_autoptr(GArray) half = g_array_new(false, false, sizeof(struct timing));
    for (guint i = 0; i < timings->sizes->len; i += 2)
        g_array_append_val(half, sizes[i]);
    struct model model = model_fit(half, timings->waits_from);
    size_t count = timings->sizes->len / 2;
    g_autofree double *errors = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        errors[i] = fabs(model_round_trip(&model, sizes[2 * i + 1].bytes) / sizes[2 * i + 1].round_trip - 1);
    model_clear(&model);
    double median = quantile(errors, count, 0.5);
    printf("  error on %zu sizes held out: median %.1f%%, 90th percentile %.1f%%\n", count, 100 * median,
           100 * quantile(errors, count, 0.9));
    if (median > 0.25)
        printf("  these times scatter too much to trust; measure again on a quiet machine\n");
}

static void print_fit(const struct timings *timings, const struct model *model, enum placement placement)
{
    const struct timing *smallest = (const struct timing *)timings->sizes->data;
    printf("Traffic %s: %zu round trips of %u sizes, from %.0f to %.0f bytes\n", placement_phrases[placement],
           timings->round_trips, timings->sizes->len, smallest->bytes, smallest[timings->sizes->len - 1].bytes);
    printf("  one way: %.3g us at the smallest size, %.3g GB/s at the largest; linear pieces: %u\n",
           model_round_trip(model, smallest->bytes) / 2 * 1e6, model->bandwidth / 1e9, model->flow->len);
    printf("  eager below %.0f bytes; a send waits for its receive from %.0f bytes\n", model->eager_below,
           model->detached_below);
    if (isnan(smallest->isend))
        printf("  no Isend.csv: a nonblocking send is guessed to cost as a send does%s\n",
               isnan(timings->waits_from) ? ", and the size from which it waits is a guess" : "");
    if (isnan(smallest->late_receive))
        printf("  no Recv.csv: a receive is guessed to cost nothing\n");
    print_held_out_error(timings);
}

static void print_report(const struct timings measured[PLACEMENTS], const struct cluster *cluster)
{
    for (enum placement i = WITHIN; i < PLACEMENTS; i++)
        if (cluster->is_measured[i])
            print_fit(&measured[i], &cluster->models[i], i);
        else
            printf("Traffic %s was not measured, and is guessed: %g us and %g GB/s\n", placement_phrases[i],
                   guesses[i].latency * 1e6, guesses[i].bandwidth / 1e9);
    if (isnan(cluster->test + cluster->iprobe + cluster->wtime))
        printf("No%s%s%s: the simulator's default cost stays\n", isnan(cluster->test) ? " Test.csv" : "",
               isnan(cluster->iprobe) ? " Iprobe.csv" : "", isnan(cluster->wtime) ? " Wtime.csv" : "");
    printf("Wrote %s, with --nodes %d --cores %d\n", given.output, cluster->nodes, cluster->cores);
    if (given.plot)
        printf("Wrote %s\n", given.plot);
}

static char *draw(const struct timings measured[PLACEMENTS], const struct cluster *cluster)
{
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    struct plot_series series[2 * PLACEMENTS];
    struct plot plot = {"Round-trip time, measured and predicted",
                        {"Message size", PLOT_BYTES, true},
                        {"Round trip", PLOT_SECONDS, true},
                        series,
                        0};
    for (enum placement i = WITHIN; i < PLACEMENTS; i++)
        for (int is_predicted = 0; is_predicted < 2 && cluster->is_measured[i]; is_predicted++) {
            guint count = measured[i].sizes->len;
            struct plot_point *points = g_new(struct plot_point, count);
            char *name = g_strconcat(is_predicted ? "Predicted " : "Median measured ", placement_phrases[i], nullptr);
            for (guint j = 0; j < count; j++) {
                const struct timing *size = &g_array_index(measured[i].sizes, struct timing, j);
                points[j].x = size->bytes;
                points[j].y = is_predicted ? model_round_trip(&cluster->models[i], size->bytes) : size->round_trip;
            }
            series[plot.count++] = (struct plot_series){name, is_predicted ? PLOT_LINE : PLOT_DOTS, i, points, count};
            g_ptr_array_add(owned, points);
            g_ptr_array_add(owned, name);
        }
    GString *svg = g_string_new(nullptr);
    plot_append_svg(svg, &plot);
    return g_string_free(svg, false);
}

static struct cluster fit_cluster(const struct timings measured[PLACEMENTS])
{
    struct cluster cluster = {.speed = 1e9, .test = NAN, .iprobe = NAN, .wtime = NAN};
    double cores = measured[WITHIN].sizes ? 2 : 1;
    /* Polls have one cost for all routes, and that of a job on several hosts wins. */
    for (enum placement i = WITHIN; i < PLACEMENTS; i++) {
        const struct timings *timings = &measured[i];
        if (!timings->sizes) {
            cluster.models[i] = model_guess(guesses[i].latency, guesses[i].bandwidth);
            continue;
        }
        cluster.is_measured[i] = true;
        cluster.models[i] = model_fit(timings->sizes, timings->waits_from);
        cluster.test = isnan(timings->test) ? cluster.test : timings->test;
        cluster.iprobe = isnan(timings->iprobe) ? cluster.iprobe : timings->iprobe;
        cluster.wtime = isnan(timings->wtime) ? cluster.wtime : timings->wtime;
        cores = isnan(timings->cores) ? cores : fmin(timings->cores, MOST_CORES);
    }
    cluster.nodes = flag_number("--nodes", given.nodes, 1, MOST_NODES, cluster.is_measured[BETWEEN] ? USUAL_NODES : 1);
    cluster.cores = flag_number("--cores", given.cores, 1, MOST_CORES, (int)cores);
    if (given.speed && (!quantity_parse(given.speed, UNIT_FLOPS, &cluster.speed) || !(cluster.speed > 0)))
        fatal(STATUS_BAD_INPUT, "--speed takes a speed such as 20Gf, not '%s'", given.speed);
    return cluster;
}

int fit_command(char **arguments)
{
    const char *folder = parse_arguments(arguments, "Writes a platform that takes the times in DIR.", flags);
    if (!given.output)
        fatal(STATUS_BAD_INPUT, "name the platform to write, as in -o platform.xml");
    struct destination platform = destination_prepare(given.output), picture = {};
    if (!given.plot && platform.is_file) {
        size_t stem = strlen(given.output) - (text_ends_with(given.output, ".xml") ? strlen(".xml") : 0);
        given.plot = g_strdup_printf("%.*s.svg", (int)stem, given.output);
    }
    if (given.plot)
        picture = destination_prepare(given.plot);
    if (destination_replaces(&platform, given.plot))
        fatal(STATUS_BAD_INPUT, "the platform and the plot are both '%s'", given.plot);

    struct timings measured[PLACEMENTS] = {};
    read_folder(folder, measured);
    struct cluster cluster = fit_cluster(measured);
    g_autofree char *xml = cluster_to_xml(&cluster), *svg = draw(measured, &cluster);
    if (!destination_write(&platform, xml) || (given.plot && !destination_write(&picture, svg)))
        return STATUS_FAILURE;
    /* The report must not end up in the platform. */
    if (platform.descriptor == STDOUT_FILENO || picture.descriptor == STDOUT_FILENO)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    print_report(measured, &cluster);
    return 0;
}
