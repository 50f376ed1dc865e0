#include "plan/kept.h"

#include "base/file.h"
#include "base/host.h"
#include "data/values/parse.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define MAX_KEPT_BYTES (16 * MEGABYTE)

const char *kept_path(const char *project_path, const char *environment, const char *extension,
                      struct weir_arena *arena)
{
    const char *dot = strrchr(weir_path_base_name(project_path), '.');
    int stem = (int)(dot ? (size_t)(dot - project_path) : strlen(project_path));
    return weir_arena_format(arena, "%.*s%s%s.%s", stem, project_path, environment ? "." : "",
                             environment ? environment : "", extension);
}

static bool list_values(json_t *object, const char *path, struct weir_arena *arena, struct weir_parameter **values,
                        size_t *count, struct weir_error *error)
{
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        if (!json_is_string(value) && !json_is_null(value))
            return weir_fail(error, "%s: put the value of %s in double quotes", path, name);
        if (!WEIR_ARENA_EXTEND(arena, *values, *count))
            return false;
        (*values)[(*count)++] = (struct weir_parameter){
            .name = weir_arena_text(arena, name),
            .value = json_is_string(value) ? weir_arena_text(arena, json_string_value(value)) : NULL};
    }
    return !arena->exhausted;
}

bool kept_load(struct weir_host *host, const char *path, struct weir_arena *arena, struct weir_parameter **values,
               size_t *count, struct weir_error *error)
{
    *values = NULL;
    *count = 0;
    if (path_is_missing(path))
        return true;
    struct weir_text text = {.memory = arena->memory};
    bool loaded = weir_file_load(host, path, MAX_KEPT_BYTES, &text, error);
    json_error_t fault;
    json_t *object = loaded ? json_loads(weir_text_string(&text), JSON_REJECT_DUPLICATES, &fault) : NULL;
    if (loaded && !json_is_object(object))
        loaded = weir_fail(error, "%s:%d: %s; mend the file, or delete it to start from the project's values", path,
                           MAX(fault.line, 1), object ? "it is a list" : fault.text);
    loaded = loaded && list_values(object, path, arena, values, count, error);
    json_decref(object);
    weir_text_free(&text);
    return loaded;
}

bool kept_format(const struct weir_parameter *values, size_t count, struct weir_text *text, struct weir_error *error)
{
    WEIR_EACH (kept, values, count)
        if (kept->value && !utf8_is_valid(kept->value, strlen(kept->value)))
            return weir_fail(error, "cannot keep %s: %s is not UTF-8", kept->name,
                             weir_excerpt(kept->value, strlen(kept->value)).text);
    json_t *object = json_object();
    bool complete = object != NULL;
    WEIR_EACH (kept, values, count)
        complete = complete &&
                   json_object_set_new(object, kept->name, kept->value ? json_string(kept->value) : json_null()) == 0;
    char *json = complete ? json_dumps(object, JSON_INDENT(2)) : NULL;
    if (json)
        weir_text_format(text, "%s\n", json);
    complete = json && !text->failed;
    free(json);
    json_decref(object);
    return complete;
}
