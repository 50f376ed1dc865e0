/* Descriptors by name. */
#pragma once

#include "plan/component.h"
#include "plan/connection.h"

/* Made by the build from core/components and core/connections; NULL-terminated. */
extern const struct component_def *const all_components[];
extern const struct connection_def *const all_connections[];

/* These accept NULL. */
const struct component_def *component_def_find(const char *name);
const struct connection_def *connection_def_find(const char *name);
/* The type of one of a project's connections; NULL if it has none of that name, or that has no known type. */
const struct connection_def *plan_connection_def(const struct weir_plan *plan, const char *connection);
