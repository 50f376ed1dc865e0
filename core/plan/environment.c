/* An environment is laid over the project's tree before the check, so that nothing else needs to know of it. */
#include "plan/checker.h"

#include "base/file.h"
#include "project/passwords.h"
#include "project/place.h"
#include "project/value.h"

#include <string.h>

#define EXTENSION ".yaml"

static const char *folder_beside(const char *project_path, struct weir_arena *arena)
{
    return weir_format(arena, "%.*senvironments", (int)(weir_path_base_name(project_path) - project_path),
                       project_path);
}

static const char *stem_of(const char *path, struct weir_arena *arena)
{
    const char *base = weir_path_base_name(path), *dot = strrchr(base, '.');
    return weir_arena_copy(arena, base, dot ? (size_t)(dot - base) : strlen(base));
}

const char *const *weir_environment_names(const char *project_path, struct weir_arena *arena)
{
    struct weir_text pattern = {.memory = arena->memory};
    pattern_add_literal(&pattern, span_of(folder_beside(project_path, arena)));
    weir_text_add(&pattern, "/*" EXTENSION);
    const char **paths;
    size_t count;
    if (!path_glob(weir_text_keep(&pattern, arena), arena, &paths, &count, &(struct weir_error){0}))
        count = 0;
    const char **names = WEIR_ARENA_NEW(arena, const char *, count + 1);
    for (size_t i = 0; names && i < count; i++)
        names[i] = stem_of(paths[i], arena);
    return arena->exhausted ? NULL : names;
}

static void fail_unknown(const char *project_path, const char *name, const char *path, struct weir_arena *arena,
                         struct weir_error *error)
{
    struct weir_spelling spelling = {.wanted = name};
    for (const char *const *known = weir_environment_names(project_path, arena); known && *known; known++)
        weir_spelling_offer(&spelling, *known);
    weir_fail(error, "there is no environment %s, as %s does not exist%s", weir_excerpt(name, strlen(name)).text, path,
              weir_spelling_hint(&spelling).text);
}

static bool check_shape(const char *path, const struct weir_node *root, struct weir_error *error)
{
    if (root->kind != WEIR_MAP || !root->count)
        return weir_fail(error, "%s:1: an environment is a map of parameters, connections or both", path);
    WEIR_EACH (part, root->items, root->count) {
        bool is_section = strcmp(part->key, "parameters") == 0 || strcmp(part->key, "connections") == 0;
        if (!is_section && strcmp(part->key, "weir") != 0 && !weir_starts_with(part->key, "x-"))
            return weir_fail(error, "%s:%u: an environment has only parameters and connections, not %s", path,
                             part->line, part->key);
        if (is_section && part->kind != WEIR_MAP)
            return weir_fail(error, "%s:%u: %s must be a map, as in a project", path, part->line, part->key);
    }
    return !count_passwords(root) ||
           weir_fail(error, "%s holds a password; write ${env:NAME} in its place, and set that variable", path);
}

static void mark_lines(struct weir_node *node)
{
    node->line += ENVIRONMENT_LINES;
    for (size_t i = 0; i < node->count; i++)
        mark_lines(value_item(node, i));
}

bool weir_node_is_from_environment(const struct weir_node *node)
{
    return node && node->line > ENVIRONMENT_LINES;
}

const struct weir_environment *weir_environment_load(struct weir_host *host, const char *project_path, const char *name,
                                                     struct weir_arena *arena, struct weir_error *error)
{
    bool is_path = strchr(name, '/') || weir_path_has_extension(name, EXTENSION);
    const char *path = is_path ? weir_format(arena, "%s", name)
                               : weir_format(arena, "%s/%s" EXTENSION, folder_beside(project_path, arena), name);
    if (!arena->exhausted && !weir_file_exists(path)) {
        fail_unknown(project_path, name, path, arena, error);
        return NULL;
    }
    struct weir_project *file = arena->exhausted ? NULL : weir_project_load(host, path, error);
    struct weir_node *root = file && check_shape(path, weir_project_root(file), error)
                                 ? weir_value_copy(arena, weir_project_root(file))
                                 : NULL;
    weir_project_free(file);
    struct weir_environment *environment = root ? WEIR_ARENA_NEW(arena, struct weir_environment, 1) : NULL;
    if (!environment)
        return NULL;
    mark_lines(root);
    *environment = (struct weir_environment){stem_of(path, arena), path, root};
    return environment->name ? environment : NULL;
}

/* ---- Laying it over a project */

/* A map that can be changed, whose entries are still shared. Anything but a map gives an empty one. */
static struct weir_node *shallow_copy(struct weir_arena *arena, const struct weir_node *map)
{
    struct weir_node *copy = weir_value_map(arena);
    for (size_t i = 0; copy && map && map->kind == WEIR_MAP && i < map->count; i++)
        value_push(arena, copy, map->items[i].key, &map->items[i]);
    if (copy && map)
        copy->line = map->line;
    return copy;
}

/* Among the environment's entries that the project lacks, the one that is spelt most like `name`. */
static struct weir_spelling nearest_extra(const struct weir_node *given, const struct weir_node *own, const char *name)
{
    struct weir_spelling spelling = {.wanted = name};
    WEIR_EACH (entry, given->items, given->count)
        if (!weir_node_get(own, entry->key))
            weir_spelling_offer(&spelling, entry->key);
    return spelling;
}

static struct weir_node *merge_parameters(struct checker *checker, const struct weir_node *own,
                                          const struct weir_node *given)
{
    struct weir_arena *arena = &checker->arena;
    for (size_t i = 0; own && own->kind == WEIR_MAP && i < own->count; i++) {
        const char *name = own->items[i].key;
        const char *near = weir_node_get(given, name) ? NULL : nearest_extra(given, own, name).best;
        if (near)
            checker_report(checker, weir_node_get(given, near)->line, NULL,
                           "the project has no parameter %s; did you mean %s? If not, give %s a value here too", near,
                           name, name);
    }
    struct weir_node *merged = shallow_copy(arena, own);
    WEIR_EACH (entry, given->items, given->count) {
        const struct weir_node *declared = weir_node_get(own, entry->key);
        if (!declared || declared->kind != WEIR_MAP) {
            value_put(arena, merged, entry->key, entry);
            continue;
        }
        /* The project says what it is, and the environment only what it holds. */
        struct weir_node *typed = shallow_copy(arena, declared);
        const struct weir_node *value = weir_node_get(entry, "value");
        if (!typed)
            return NULL;
        value_remove_key(typed, "expression");
        value_put(arena, typed, "value", value ? value : entry);
        typed->line = entry->line;
        value_put(arena, merged, entry->key, typed);
    }
    return merged;
}

static struct weir_node *merge_connections(struct checker *checker, const struct weir_node *own,
                                           const struct weir_node *given)
{
    struct weir_node *merged = shallow_copy(&checker->arena, own);
    for (size_t i = 0; merged && own && own->kind == WEIR_MAP && i < own->count; i++) {
        const char *name = own->items[i].key, *type = weir_node_text(&own->items[i], "type");
        if (weir_node_get(given, name) || (type && strcmp(type, "cache") == 0))
            continue;
        value_remove_key(merged, name);
        const char *near = nearest_extra(given, own, name).best;
        checker_report(
            checker, given->line, NULL,
            "the project's connection %s is not here%s%s; add it, or \"%s: project\" to keep the project's own", name,
            near ? ", though there is " : "", near ? near : "", name);
    }
    WEIR_EACH (entry, given->items, given->count)
        if (!entry->text || strcmp(entry->text, "project") != 0)
            value_put(&checker->arena, merged, entry->key, entry);
    return merged;
}

void checker_apply_environment(struct checker *checker)
{
    struct weir_plan *plan = &checker->plan;
    struct weir_arena *arena = &checker->arena;
    const struct weir_node *parameters = weir_node_get(plan->environment->root, "parameters");
    const struct weir_node *connections = weir_node_get(plan->environment->root, "connections");
    struct weir_node *root = shallow_copy(arena, plan->root);
    if (parameters)
        value_put(arena, root, "parameters",
                  merge_parameters(checker, weir_node_get(plan->root, "parameters"), parameters));
    if (connections)
        value_put(arena, root, "connections",
                  merge_connections(checker, weir_node_get(plan->root, "connections"), connections));
    if (!arena->exhausted)
        plan->root = root;
}
