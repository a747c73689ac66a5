/* What each tag of a platform file does. The table that names them is in load.c. */
#pragma once

#include "platform/xml.h"
#include "platform/zone.h"

/* tags_resources.c */
void open_zone(struct element *element);
void open_host(struct element *element);
void open_peer(struct element *element);
void open_router(struct element *element);
void open_disk(struct element *element);
void open_link(struct element *element);
void open_backbone(struct element *element);
void open_cluster(struct element *element);
void open_cabinet(struct element *element);
void set_host_property(struct host *host, const char *name, const char *value, struct place place);

/* tags_routes.c */
void open_route(struct element *element);
void open_bypass(struct element *element);
void open_route_link(struct element *element);
void close_route(struct element *element);
void open_host_link(struct element *element);
/* The zone that the element stands in, which must be a Cluster or Vivaldi one. */
struct zone *star_around(const struct element *element);

/* tags_profiles.c */
void read_host_profiles(const struct element *element, struct host *host);
void read_link_profiles(const struct element *element, struct cable cable);
void open_trace(struct element *element);
void close_trace(struct element *element);
void open_trace_connect(struct element *element);
/* Once the platform is read, since a <trace_connect> may come before what it names. */
void connect_traces(void);
