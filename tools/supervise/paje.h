/* What the two files of the Paje format share. */
#pragma once

#include "supervise/story.h"

/* Starts the line of an event. */
void paje_begin_line(const char *event, double date);
/* Of a type, given by its alias between blanks. The name may be any text. */
void paje_create(const char *type, int alias, const char *name, double date);
void paje_destroy(const char *type, int alias, double date);

/* Hosts and links, with their variables. Their containers take the aliases after the ranks'. */
void paje_resources_start(const struct story *story);
void paje_resources_finish(double date);
/* 0, the root's, unless ranks are grouped under their hosts. */
int paje_parent_on(int host);
void paje_add_host(int host, const struct host_facts *facts, double date);
void paje_add_link(int link, const struct link_facts *facts, double date);
/* One more or one fewer of its ranks computes. */
void paje_load_host(int host, int change, double date);
void paje_load_link(int link, int64_t change, double date);
