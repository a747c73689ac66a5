#include "smpicalibrate/cluster.h"

#include "smpicalibrate/curve.h"

#include <math.h>

static void append_option(GString *xml, const char *name, const char *value)
{
    g_string_append_printf(xml, "    <prop id=\"%s\" value=\"%s\"/>\n", name, value);
}

static void append_cost(GString *xml, const char *name, double seconds)
{
    g_autofree char *value = g_strdup_printf("%.4g", seconds);
    if (!isnan(seconds))
        append_option(xml, name, value);
}

static void append_overhead(GString *xml, const char *prefix, const char *name, const GArray *curve)
{
    g_string_append_printf(xml, "    <prop id=\"smpi/%s%s\" value=\"", prefix, name);
    for (guint i = 0; i < curve->len; i++) {
        const struct piece *piece = &g_array_index(curve, struct piece, i);
        g_string_append_printf(xml, "%s%.0f:%.5g:%.5g", i ? ";" : "", piece->boundary, piece->constant,
                               piece->per_byte);
    }
    g_string_append(xml, "\"/>\n");
}

static void append_factors(GString *xml, const char *prefix, const struct model *model, bool of_latency)
{
    g_string_append_printf(xml, "    <prop id=\"network/%s%s-factor\" value=\"", prefix,
                           of_latency ? "latency" : "bandwidth");
    for (guint i = 0; i < model->flow->len; i++) {
        const struct piece *piece = &g_array_index(model->flow, struct piece, i);
        g_string_append_printf(xml, "%s%.0f:%.5g", i ? ";" : "", piece->boundary,
                               of_latency ? piece->constant / model->latency
                                          : 1 / (piece->per_byte * model->bandwidth));
    }
    g_string_append(xml, "\"/>\n");
}

static void append_model(GString *xml, const struct cluster *cluster, enum placement placement)
{
    const struct model *model = &cluster->models[placement];
    const char *prefix = placement == WITHIN ? "loopback-" : "";
    g_string_append_printf(xml, "\n    <!-- Traffic %s: %s -->\n", placement_phrases[placement],
                           cluster->is_measured[placement] ? "fitted to measurements" : "a guess, not measured");
    g_string_append_printf(xml,
                           "    <prop id=\"smpi/%sasync-small-thresh\" value=\"%.0f\"/>\n"
                           "    <prop id=\"smpi/%ssend-is-detached-thresh\" value=\"%.0f\"/>\n",
                           prefix, model->eager_below, prefix, model->detached_below);
    append_overhead(xml, prefix, "os", model->send);
    append_overhead(xml, prefix, "ois", model->isend);
    append_overhead(xml, prefix, "or", model->receive);
    append_factors(xml, prefix, model, true);
    append_factors(xml, prefix, model, false);
}

char *cluster_to_xml(const struct cluster *cluster)
{
    GString *xml = g_string_new("<?xml version=\"1.0\"?>\n<!-- Written by smpicalibrate. -->\n"
                                "<platform version=\"4.1\">\n  <config>\n"
                                "    <!-- The measured times already hold what these would add -->\n");
    append_option(xml, "network/TCP-gamma", "0");
    append_option(xml, "network/crosstraffic", "no");
    append_option(xml, "network/weight-S", "0");
    g_string_append(xml, "\n");
    append_cost(xml, "smpi/test", cluster->test);
    append_cost(xml, "smpi/iprobe", cluster->iprobe);
    append_cost(xml, "smpi/wtime", cluster->wtime);
    if (cluster->cores > 1)
        g_string_append_printf(xml,
                               "    <!-- Ranks fill a host before the next; smpirun -ppn overrides this -->\n"
                               "    <prop id=\"smpi/ppn\" value=\"%d\"/>\n",
                               cluster->cores);
    const struct model *between = &cluster->models[BETWEEN], *within = &cluster->models[WITHIN];
    if (within->copy || between->copy)
        append_overhead(xml, "", "own-block", within->copy ? within->copy : between->copy);
    append_model(xml, cluster, BETWEEN);
    append_model(xml, cluster, WITHIN);
    /* The latency is halved, since a route between hosts crosses the links of both. */
    g_string_append_printf(xml,
                           "  </config>\n"
                           "  <cluster id=\"calibrated\" prefix=\"node-\" suffix=\"\" radical=\"0-%d\" core=\"%d\" "
                           "speed=\"%.10gf\"\n           bw=\"%.6gBps\" lat=\"%.6gs\" sharing_policy=\"SPLITDUPLEX\"\n"
                           "           loopback_bw=\"%.6gBps\" loopback_lat=\"%.6gs\"/>\n</platform>\n",
                           cluster->nodes - 1, cluster->cores, cluster->speed, between->bandwidth, between->latency / 2,
                           within->bandwidth, within->latency);
    return g_string_free(xml, false);
}
