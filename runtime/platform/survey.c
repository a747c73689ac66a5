#include "platform/survey.h"

struct survey {
    const struct surveyor *surveyor;
    void *context;
    struct route route;
};

const char *zone_routing_name(const struct zone *zone)
{
    return routing_names[zone->routing];
}

static void visit_edge(struct survey *survey, struct zone *zone, const struct edge *edge)
{
    survey->route.links.count = 0;
    edge_add_links(zone, edge, false, &survey->route);
    struct survey_edge seen = {edge->ends[0], edge->ends[1],        edge->gateways[0], edge->gateways[1],
                               survey->route, edge->is_symmetrical, edge->is_bypass};
    survey->surveyor->edge(survey->context, zone, &seen);
}

static void visit_spoke(struct survey *survey, struct zone *zone, struct point *member, enum direction direction)
{
    survey->route.links.count = 0;
    star_add_spoke(zone, member, direction, &survey->route);
    struct point *from = direction == DIRECTION_UP ? member : nullptr, *to = from ? nullptr : member;
    survey->surveyor->edge(survey->context, zone, &(struct survey_edge){from, to, from, to, .route = survey->route});
}

static void visit_edges(struct survey *survey, struct zone *zone)
{
    VECTOR_EACH (edge, &zone->edges)
        visit_edge(survey, zone, edge);
    if (!zone_is_star(zone))
        return;
    VECTOR_EACH (member, &zone->members) {
        visit_spoke(survey, zone, *member, DIRECTION_UP);
        visit_spoke(survey, zone, *member, DIRECTION_DOWN);
    }
}

static void visit_zone(struct survey *survey, struct zone *zone)
{
    const struct surveyor *surveyor = survey->surveyor;
    if (zone->depth && surveyor->enter_zone)
        surveyor->enter_zone(survey->context, zone);
    VECTOR_EACH (member, &zone->members) {
        if ((*member)->kind == POINT_ZONE)
            visit_zone(survey, CONTAINER_OF(*member, struct zone, point));
        else if ((*member)->kind == POINT_HOST && surveyor->host)
            surveyor->host(survey->context, CONTAINER_OF(*member, struct host, point));
        else if ((*member)->kind == POINT_ROUTER && surveyor->router)
            surveyor->router(survey->context, *member);
    }
    for (size_t i = 0; surveyor->cabinet && i < zone->cabinets.count; i++)
        surveyor->cabinet(survey->context, zone->cabinets.items[i]);
    for (size_t i = 0; surveyor->link && i < zone->links.count; i++)
        surveyor->link(survey->context, zone, zone->links.items[i]);
    if (surveyor->edge)
        visit_edges(survey, zone);
    if (zone->depth && surveyor->leave_zone)
        surveyor->leave_zone(survey->context, zone);
}

void platform_survey(const struct surveyor *surveyor, void *context)
{
    struct survey survey = {surveyor, context, .route = {}};
    visit_zone(&survey, platform_root());
    free((void *)survey.route.links.items);
}
