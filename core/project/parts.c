#include "project/parts.h"

#include "base/file.h"
#include "base/host.h"
#include "project/place.h"
#include "project/project_document.h"
#include "project/references.h"
#include "weir/files.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_DEPTH = 8, MAX_USES = 1000, MAX_PARAMETERS = 200 };

struct expansion {
    struct flow_draft edit; /* lends its arena and its knowledge of wires */
    struct weir_host *host;
    size_t uses;
    struct weir_node *files;
    struct weir_error error;
};

/* The project, or a part, inside the files that use it. */
struct part_file {
    const char *path;
    struct weir_node *root;
    const struct part_file *user;
};

static void expand_file(struct expansion *expansion, const struct part_file *file);

static bool has_type(const struct weir_node *component, const char *type)
{
    const char *own = weir_node_text(component, "type");
    return own && strcasecmp(own, type) == 0;
}

/* NULL if the flow has none. */
static const struct weir_node *first_use(const struct weir_node *flow)
{
    const struct weir_node *components = weir_node_get(flow, "components");
    for (size_t i = 0; components && components->kind == WEIR_MAP && i < components->count; i++)
        if (has_type(&components->items[i], "part"))
            return &components->items[i];
    return NULL;
}

static struct weir_node *components_of(const struct part_file *part)
{
    return value_get(value_item(value_get(part->root, "flows"), 0), "components");
}

/* `path` starts from the folder of `file`. */
static const char *beside(struct weir_arena *arena, const char *file, const char *path)
{
    return weir_format(arena, "%.*s%s", path[0] == '/' ? 0 : (int)(weir_path_base_name(file) - file), file, path);
}

static bool is_map_or_nothing(const struct weir_node *node)
{
    return !node || node->is_null || node->kind == WEIR_MAP;
}

static bool check_use(struct expansion *expansion, const struct weir_node *components, const struct weir_node *use)
{
    const struct weir_property *const *properties = component_properties(&expansion->edit, use);
    WEIR_EACH (entry, use->items, use->count)
        if (!weir_property_find(properties, entry->key) && !weir_starts_with(entry->key, "x-") &&
            !strstr(" type note todo group ", weir_label_format(" %s ", entry->key).text))
            return weir_fail(&expansion->error, "a part takes no %s", entry->key);
    WEIR_EACH (other, components->items, components->count)
        if (weir_starts_with(other->key, use->key) && other->key[strlen(use->key)] == '/')
            return weir_fail(&expansion->error, "names such as %s are kept for what is in this part", other->key);
    const char *path = weir_node_text(use, "path");
    if (!path || strstr(path, "${"))
        return weir_fail(&expansion->error, "a part needs a path that mentions no parameter");
    return is_map_or_nothing(weir_node_get(use, "parameters")) ||
           weir_fail(&expansion->error, "parameters must be a map");
}

static bool load_part(struct expansion *expansion, struct part_file *part)
{
    struct weir_error *error = &expansion->error;
    struct weir_arena *arena = &expansion->edit.draft.arena;
    unsigned depth = 0;
    for (const struct part_file *user = part->user; user; user = user->user, depth++)
        if (paths_are_one_file(user->path, part->path))
            return weir_fail(error, "the parts make a circle: %s would be inside itself", part->path);
    if (depth > MAX_DEPTH)
        return weir_fail(error, "parts may use each other %d deep", MAX_DEPTH);
    if (++expansion->uses > MAX_USES || arena_bytes(arena) > DOCUMENT_MAX_EXPANDED_BYTES)
        return weir_fail(error, "a project may use parts %d times, and take %s with them", MAX_USES,
                         weir_size_label(DOCUMENT_MAX_EXPANDED_BYTES).text);
    struct weir_project *project = weir_project_load(expansion->host, part->path, error);
    part->root = project ? weir_value_copy(arena, weir_project_root(project)) : NULL;
    weir_project_free(project);
    if (!part->root || !weir_value_add_text(arena, expansion->files, part->path, ""))
        return false;
    const struct weir_node *flows = weir_node_get(part->root, "flows"), *components = components_of(part);
    const struct weir_node *parameters = weir_node_get(part->root, "parameters");
    const char *version = weir_node_text(part->root, "weir");
    if (!version || strcmp(version, weir_label_format("%d", WEIR_FORMAT_VERSION).text) != 0 || !components ||
        components->kind != WEIR_MAP || flows->kind != WEIR_MAP || flows->count != 1 || !is_map_or_nothing(parameters))
        return weir_fail(error, "%s is not a part, which is a project of format %d with one flow", part->path,
                         WEIR_FORMAT_VERSION);
    if (parameters && parameters->count > MAX_PARAMETERS)
        return weir_fail(error, "%s has more than %d parameters", part->path, MAX_PARAMETERS);
    const struct weir_node *flow = flows->items;
    WEIR_EACH (entry, flow->items, flow->count)
        if (weir_starts_with(entry->key, "sql_"))
            return weir_fail(error, "%s has %s, which a part cannot; move it to this flow", part->path, entry->key);
    return true;
}

static bool check_fit(struct expansion *expansion, const struct part_file *part, struct weir_node *use)
{
    const struct weir_node *components = components_of(part), *given = weir_node_get(use, "parameters");
    struct weir_label names = {0};
    size_t wanted = 0, wired = 0;
    WEIR_EACH (component, components->items, components->count) {
        if (has_type(component, "part_input"))
            names = weir_label_format("%s%s%s", names.text, wanted++ ? ", " : ": ", component->key);
        if (component->kind != WEIR_MAP || (has_type(component, "part_output") && !weir_node_text(component, "input")))
            return weir_fail(&expansion->error, "%s:%u: %s is not finished", part->path, component->line,
                             component->key);
    }
    for (struct draft_wire wire; wire_at(&expansion->edit, use, wired, &wire);)
        wired++;
    if (wired != wanted)
        return weir_fail(&expansion->error, "it has %s, and %s takes %zu%s", weir_counted_label(wired, "input").text,
                         part->path, wanted, names.text);
    for (size_t i = 0; given && i < given->count; i++) {
        if (!weir_node_get(weir_node_get(part->root, "parameters"), given->items[i].key))
            return weir_fail(&expansion->error, "%s has no parameter %s", part->path, given->items[i].key);
        if (!given->items[i].text)
            return weir_fail(&expansion->error, "the parameter %s takes one value", given->items[i].key);
    }
    return true;
}

static bool expand_inner_parts(struct expansion *expansion, const struct part_file *part)
{
    expand_file(expansion, part);
    const struct weir_node *failed = first_use(value_item(value_get(part->root, "flows"), 0));
    return !expansion->edit.draft.arena.exhausted &&
           (!failed || weir_fail(&expansion->error, "%s: %s", failed->key, weir_node_text(failed, PART_PROBLEM_KEY)));
}

static void set_lines(struct weir_node *node, unsigned line)
{
    node->line = line;
    for (size_t i = 0; i < node->count; i++)
        set_lines(value_item(node, i), line);
}

bool follow_parameter(struct draft *draft, const char *name, const char *replacement)
{
    struct reference_search search = {draft, name, replacement, NULL};
    find_in_parameters(&search);
    visit_properties(&search, visit_parameter_use);
    return search.user != NULL;
}

/* The one of `others` that the given value is, whole and with the same type; or NULL. */
static const char *same_parameter(const struct weir_node *others, const struct weir_node *own, const char *given)
{
    if (!given || !weir_starts_with(given, "${") || given[strlen(given) - 1] != '}')
        return NULL;
    const struct weir_node *other =
        weir_node_get(others, weir_label_format("%.*s", (int)strlen(given) - 3, given + 2).text);
    return other && weir_values_equal(weir_node_get(other, "type"), weir_node_get(own, "type")) ? other->key : NULL;
}

/* Each of the part's parameters becomes one of its user's, under a name that is this use's alone. One that is only
 * passed on becomes the user's own, so that it keeps its NULL, and can be set. */
static void lift_parameters(struct expansion *expansion, const struct part_file *part, const char *flow,
                            const struct weir_node *use)
{
    struct draft *draft = &expansion->edit.draft;
    struct weir_arena *arena = &draft->arena;
    const struct weir_node *own = weir_node_get(part->root, "parameters"), *given = weir_node_get(use, "parameters");
    struct weir_node *lifted = own && own->count ? value_section(arena, part->user->root, "parameters") : NULL;
    const char **names = lifted ? WEIR_ARENA_NEW(arena, const char *, own->count) : NULL;
    if (!names)
        return;
    draft->root = part->root;
    for (size_t i = 0; i < own->count; i++) {
        struct weir_label name = weir_label_format("%.40s__%.30s__%.20s", own->items[i].key, use->key, flow);
        for (char *next = name.text; *next; next++)
            *next = isalnum((unsigned char)*next) ? *next : '_';
        names[i] = weir_format(arena, "%s", free_name(lifted, name.text).text);
        follow_parameter(draft, own->items[i].key, names[i]);
        value_push(arena, lifted, names[i], weir_value_text(arena, ""));
    }
    for (size_t i = 0; i < own->count; i++) {
        const char *same = same_parameter(lifted, &own->items[i], weir_node_text(given, own->items[i].key));
        if (same) {
            follow_parameter(draft, names[i], same);
            value_remove_key(lifted, names[i]);
        }
    }
    for (size_t i = 0; i < own->count; i++) {
        struct weir_node *entry = value_replace(value_get(lifted, names[i]), &own->items[i]);
        const struct weir_node *value = weir_node_get(given, own->items[i].key);
        if (value && weir_node_get(entry, "type")) {
            value_remove_key(entry, "expression");
            value_put(arena, entry, "value", value);
        } else {
            value_replace(entry, value);
        }
        if (entry)
            set_lines(entry, use->line);
    }
}

/* A wire of the part, as its user must write it. */
static const char *outer_wire(struct expansion *expansion, const struct part_file *part, struct weir_node *use,
                              const char *from)
{
    struct weir_node *components = components_of(part), *source = wire_source(components, from).component;
    if (!has_type(source, "part_input"))
        return weir_format(&expansion->edit.draft.arena, "%s/%s", use->key, from);
    size_t index = 0;
    struct draft_wire given;
    for (const struct weir_node *earlier = components->items; earlier < source; earlier++)
        index += has_type(earlier, "part_input");
    return wire_at(&expansion->edit, use, index, &given) ? given.from : from;
}

static void rebase_paths(struct expansion *expansion, struct weir_node *component, const char *part_path)
{
    for (const struct weir_property *const *property = component_properties(&expansion->edit, component); *property;
         property++) {
        struct weir_node *path = value_get(component, (*property)->key);
        if (weir_property_names(*property, WEIR_NAMES_FILE) && path && path->text && !path->is_null &&
            path->text[0] != '$' && strcmp(path->text, "-") != 0)
            path->text = beside(&expansion->edit.draft.arena, part_path, path->text);
    }
}

/* Adds the part's components to `into`, and notes in the use what gives its outputs. */
static void insert_part(struct expansion *expansion, const struct part_file *part, struct weir_node *use,
                        struct weir_node *into)
{
    struct weir_arena *arena = &expansion->edit.draft.arena;
    struct weir_node *outputs = weir_value_map(arena), *component;
    const char *group = weir_node_text(use, "group");
    for (size_t i = 0; (component = value_item(components_of(part), i)); i++) {
        struct draft_wire wire;
        for (size_t input = 0; wire_at(&expansion->edit, component, input, &wire); input++)
            wire_repoint(arena, wire, outer_wire(expansion, part, use, wire.from));
        if (has_type(component, "part_output")) {
            weir_value_add_text(arena, outputs, component->key, weir_node_text(component, "input"));
        } else if (!has_type(component, "part_input")) {
            rebase_paths(expansion, component, weir_node_text(use, "path"));
            weir_value_add_text(arena, component, "group", group ? group : use->key);
            set_lines(component, use->line);
            value_push(arena, into, weir_format(arena, "%s/%s", use->key, component->key), component);
        }
    }
    value_put(arena, use, "outputs", outputs);
}

/* Points the reader's wires past the uses that they name, to what gives those outputs. */
static void resolve_wires(struct expansion *expansion, struct weir_node *uses, struct weir_node *reader)
{
    struct weir_arena *arena = &expansion->edit.draft.arena;
    struct draft_wire wire;
    for (size_t input = 0; wire_at(&expansion->edit, reader, input, &wire); input++) {
        const char *from = wire.from;
        struct wire_end end;
        for (size_t turns = 0; turns < uses->count && (end = wire_source(uses, from)).component; turns++) {
            struct weir_node *outputs = value_get(end.component, "outputs");
            const struct weir_node *output = end.output ? value_get(outputs, end.output) : value_item(outputs, 0);
            from = output ? output->text
                          : weir_format(arena, "%s/%s", end.component->key, end.output ? end.output : "output");
        }
        if (from != wire.from) {
            unsigned line = weir_node_get(reader, wire.property->key)->line;
            wire_repoint(arena, wire, from);
            set_lines(value_get(reader, wire.property->key), line);
        }
    }
}

static void expand_flow(struct expansion *expansion, const struct part_file *file, struct weir_node *flow)
{
    struct weir_arena *arena = &expansion->edit.draft.arena;
    struct weir_node *written = value_get(flow, "components"), *entry;
    struct weir_node *components = weir_value_map(arena), *uses = weir_value_map(arena);
    for (size_t i = 0; !arena->exhausted && (entry = value_item(written, i)); i++) {
        bool is_use = has_type(entry, "part"), fits = is_use && check_use(expansion, written, entry);
        struct part_file part = {fits ? beside(arena, file->path, weir_node_text(entry, "path")) : NULL, NULL, file};
        fits = fits && load_part(expansion, &part) && check_fit(expansion, &part, entry);
        struct weir_node *defaults = fits ? weir_value_copy(arena, weir_node_get(part.root, "parameters")) : NULL;
        if (fits && expand_inner_parts(expansion, &part)) {
            lift_parameters(expansion, &part, flow->key, entry);
            insert_part(expansion, &part, entry, components);
            value_put(arena, entry, "defaults", defaults);
            value_push(arena, uses, entry->key, entry);
            continue;
        }
        if (is_use) {
            arena->exhausted |= !expansion->error.message[0];
            weir_value_add_text(arena, entry, PART_PROBLEM_KEY, expansion->error.message);
            expansion->error = (struct weir_error){0};
        }
        value_push(arena, components, entry->key, entry);
    }
    for (size_t i = 0; !arena->exhausted && i < components->count + uses->count; i++)
        resolve_wires(expansion, uses, i < uses->count ? value_item(uses, i) : value_item(components, i - uses->count));
    if (arena->exhausted)
        return;
    written->items = components->items;
    written->count = components->count;
    value_put(arena, flow, WEIR_PARTS_KEY, uses);
}

static void expand_file(struct expansion *expansion, const struct part_file *file)
{
    struct weir_node *flow;
    for (size_t i = 0; (flow = value_item(value_get(file->root, "flows"), i)); i++)
        if (first_use(flow))
            expand_flow(expansion, file, flow);
}

struct weir_project *project_with_parts(const struct weir_project *project)
{
    const struct weir_node *flows = weir_node_get(weir_project_root(project), "flows");
    bool has_parts = false;
    for (size_t i = 0; flows && flows->kind == WEIR_MAP && !project_document(project)->written && i < flows->count; i++)
        has_parts |= first_use(&flows->items[i]) != NULL;
    struct weir_project *whole = project_copy(project);
    if (!whole || !has_parts)
        return whole;

    struct expansion expansion = {.host = weir_project_host(project)};
    expansion.edit.draft.error = &expansion.error;
    struct weir_arena *arena = &expansion.edit.draft.arena;
    arena->memory = weir_host_memory(expansion.host);
    struct part_file file = {weir_project_path(project), weir_value_copy(arena, weir_project_root(project)), NULL};
    expansion.files = weir_value_map(arena);
    expand_file(&expansion, &file);
    value_put(arena, file.root, PART_FILES_KEY, expansion.files);
    struct weir_node_place *root = WEIR_ARENA_NEW(arena, struct weir_node_place, 1);
    struct weir_document *document = arena->exhausted ? NULL : weir_alloc(arena->memory, sizeof *document);
    if (!document) {
        weir_arena_clear(arena);
        weir_project_free(whole);
        return NULL;
    }
    root->value = *file.root;
    struct weir_document *written = project_share_document(project);
    *document = (struct weir_document){.arena = *arena,
                                       .owners = 1,
                                       .text = written->text,
                                       .length = written->length,
                                       .root = root,
                                       .written = written};
    project_adopt(whole, document);
    return whole;
}
