/* Keeps a flow from writing over a file that it needs. */
#include "plan/checker.h"
#include "plan/registry.h"
#include "project/parts.h"

#include "base/file.h"

#include <fnmatch.h>
#include <string.h>

struct used_file {
    const char *path, *owner, *key;
    const char *place; /* its path_key */
    size_t index;      /* of its component or connection */
    bool written;
    const struct component_def *sharer; /* its component's type, if several of those may write one file */
};

struct used_files {
    struct used_file *items;
    size_t count;
};

static void list_paths(struct checker *checker, const struct settings *settings, size_t index,
                       const struct component_def *component, struct used_files *files)
{
    for (const struct weir_property *const *property = settings->properties; property && *property; property++) {
        bool written = (*property)->kind == WEIR_PROPERTY_WRITE_PATH;
        struct weir_error ignored; /* reported with the property */
        if (!written && (*property)->kind != WEIR_PROPERTY_READ_PATH)
            continue;
        const char *path = setting_path(settings, (*property)->key, &checker->arena, &ignored);
        const char *place = path && path[0] ? weir_arena_text(&checker->arena, path_key(path).text) : NULL;
        const struct component_def *sharer = component && component->shares_written_file ? component : NULL;
        if (place && WEIR_ARENA_EXTEND(&checker->arena, files->items, files->count))
            files->items[files->count++] =
                (struct used_file){path, settings->node->key, (*property)->key, place, index, written, sharer};
    }
}

/* `section` is a flow's components, or the project's connections. */
static struct used_files files_of(struct checker *checker, const struct weir_node *section, bool are_connections)
{
    struct used_files files = {0};
    for (size_t i = 0; section && section->kind == WEIR_MAP && i < section->count; i++) {
        const char *type = weir_node_text(&section->items[i], "type");
        const struct component_def *component = are_connections ? NULL : component_def_find(type);
        const struct connection_def *connection = are_connections ? connection_def_find(type) : NULL;
        const struct weir_property *const *properties = component    ? component->type.properties
                                                        : connection ? connection->type.properties
                                                                     : NULL;
        list_paths(checker, &(struct settings){&section->items[i], properties, &checker->plan}, i, component, &files);
    }
    return files;
}

/* What is read may be a pattern. */
static bool would_read(struct checker *checker, const struct used_file *read, const struct used_file *written)
{
    if (strcmp(read->place, written->place) == 0)
        return true;
    if (!strpbrk(read->path, "*?["))
        return false;
    if (fnmatch(read->path, written->path, FNM_PATHNAME | FNM_PERIOD) == 0)
        return true;
    const char *name = weir_path_base_name(written->path), *pattern = weir_path_base_name(read->path);
    if (fnmatch(pattern, name, FNM_PERIOD) != 0)
        return false;
    const char *beside = weir_arena_format(&checker->arena, "%.*s%s", (int)(pattern - read->path), read->path, name);
    return beside && strcmp(path_key(beside).text, written->place) == 0;
}

/* Listed once, as every source of a later flow asks. */
static struct used_files files_of_flow(struct checker *checker, size_t index)
{
    const struct weir_node *flows = weir_node_get(checker->plan.root, "flows");
    if (!checker->flow_files &&
        !(checker->flow_files = WEIR_ARENA_NEW(&checker->arena, struct used_files, flows->count)))
        return (struct used_files){0};
    for (; checker->listed_flows <= index; checker->listed_flows++)
        checker->flow_files[checker->listed_flows] =
            files_of(checker, weir_node_get(&flows->items[checker->listed_flows], "components"), false);
    return checker->flow_files[index];
}

bool checker_earlier_flow_writes(struct checker *checker, const char *path)
{
    struct path_key key = path_key(path);
    const struct weir_node *flows = weir_node_get(checker->plan.root, "flows");
    for (size_t flow = checker->is_in_job ? flows->count : (size_t)(checker->flow->node - flows->items); flow--;) {
        struct used_files files = files_of_flow(checker, flow);
        WEIR_EACH (file, files.items, files.count)
            if (file->written && would_read(checker, &(struct used_file){.path = path, .place = key.text}, file))
                return true;
    }
    return false;
}

static bool any_is(struct checker *checker, struct used_files files, const char *path)
{
    struct path_key key = path_key(path);
    WEIR_EACH (file, files.items, files.count)
        if (would_read(checker, file, &(struct used_file){.path = path, .place = key.text}))
            return true;
    return false;
}

static bool is_a_part(const struct weir_plan *plan, const char *path)
{
    const struct weir_node *files = weir_node_get(plan->root, PART_FILES_KEY);
    for (size_t i = 0; files && files->kind == WEIR_MAP && i < files->count; i++)
        if (paths_are_one_file(files->items[i].key, path))
            return true;
    return false;
}

bool weir_plan_uses_file(struct weir_plan *plan, const char *path)
{
    struct checker *checker = (struct checker *)plan;
    const struct weir_node *flows = weir_node_get(plan->root, "flows");
    for (size_t i = 0; flows && i < flows->count; i++)
        if (any_is(checker, files_of_flow(checker, i), path))
            return true;
    return paths_are_one_file(plan->path, path) || is_a_part(plan, path) ||
           any_is(checker, files_of(checker, weir_node_get(plan->root, "connections"), true), path);
}

static bool clash(struct checker *checker, const struct used_file *file, const char *why, const char *who)
{
    const struct weir_node *node = weir_node_get(checker->component->node, file->key);
    return checker_report(checker, (node ? node : checker->component->node)->line, file->key,
                          "%s %s %s; write to another file", file->path, why, who);
}

static bool check_written(struct checker *checker, const struct used_file *file, const struct used_files *files,
                          const struct used_files *connections)
{
    bool is_standard = strcmp(file->path, "-") == 0;
    if (path_is_stream(file->path) && !is_standard)
        return true;
    WEIR_EACH (other, files->items, files->count) {
        if (other->written && other < file && (!file->sharer || file->sharer != other->sharer) &&
            strcmp(other->place, file->place) == 0)
            return clash(checker, file, "is also written by", other->owner);
        if (!other->written && !is_standard && !checker->is_in_transaction && would_read(checker, other, file))
            return clash(checker, file, "is a source of this flow, read by", other->owner);
    }
    for (size_t i = 0; i < connections->count; i++)
        if (strcmp(connections->items[i].place, file->place) == 0)
            return clash(checker, file, "is the file of the connection", connections->items[i].owner);
    if (is_a_part(&checker->plan, file->path))
        return clash(checker, file, "is", "a part that the project uses");
    return is_standard || !paths_are_one_file(checker->plan.path, file->path) ||
           clash(checker, file, "is", "the project file");
}

/* Two readers of standard input would each get a part of it. */
static void check_read_once(struct checker *checker, const struct used_file *file, const struct used_files *files)
{
    for (const struct used_file *other = files->items; other < file && strcmp(file->path, "-") == 0; other++)
        if (!other->written && strcmp(other->path, "-") == 0)
            checker_report(checker, checker->component->node->line, file->key,
                           "%s already reads standard input; wire its output to both places", other->owner);
}

void checker_check_files(struct checker *checker)
{
    struct used_files files = files_of(checker, weir_node_get(checker->flow->node, "components"), false);
    struct used_files connections = files_of(checker, weir_node_get(checker->plan.root, "connections"), true);
    for (size_t i = 0; i < files.count; i++) {
        checker->component = &checker->flow->components[files.items[i].index];
        if (files.items[i].written)
            check_written(checker, &files.items[i], &files, &connections);
        else
            check_read_once(checker, &files.items[i], &files);
    }
}
