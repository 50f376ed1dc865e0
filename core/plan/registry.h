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
