/* Values that outlive a run, in a small JSON file beside the project. */
#pragma once

#include "weir/environment.h"
#include "weir/plan.h"

static inline const char *environment_name(const struct weir_check_options *options)
{
    return options->environment ? options->environment->name : NULL;
}

/* For night.yaml and the extension "kept": night.kept, or night.prod.kept. `environment` may be NULL. */
const char *kept_path(const char *project_path, const char *environment, const char *extension,
                      struct weir_arena *arena);
/* Gives each a name and a value, which may be NULL, in the arena. A missing file has none. */
bool kept_load(struct weir_host *host, const char *path, struct weir_arena *arena, struct weir_parameter **values,
               size_t *count, struct weir_error *error);
/* Appends the text of a file. Of two values with one name, the later counts. */
bool kept_format(const struct weir_parameter *values, size_t count, struct weir_text *text, struct weir_error *error);
