#include "project/flow_draft.h"

#include "project/place.h"
#include "weir/files.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

static struct weir_node *find_job(struct flow_draft *flow)
{
    struct draft *draft = &flow->draft;
    struct weir_node *jobs = value_get(draft->root, "jobs"), *job = value_item(jobs, 0);
    const char *name = flow->name + strlen(WEIR_JOB_PREFIX);
    if (*name)
        return draft_find(draft, jobs, "job", name);
    const char *file = weir_path_base_name(weir_project_path(draft->project));
    struct weir_label stem = weir_label_format("%.*s", (int)strcspn(file, "."), file);
    if (!job || !job->key)
        job = add_job(draft, free_name(value_get(draft->root, "flows"), plain_name(stem.text, "job").text).text);
    if (job)
        flow->name = weir_format(&draft->arena, WEIR_JOB_PREFIX "%s", job->key);
    return job;
}

bool flow_draft_begin(struct flow_draft *flow, struct weir_project *project, const char *name, struct weir_error *error)
{
    struct draft *draft = &flow->draft;
    *flow = (struct flow_draft){.name = name};
    if (!draft_begin(draft, project, error))
        return false;
    flow->is_job = !value_get(value_get(draft->root, "flows"), name) && weir_starts_with(name, WEIR_JOB_PREFIX);
    flow->node = flow->is_job ? find_job(flow) : draft_find(draft, value_get(draft->root, "flows"), "flow", name);
    flow->components = value_get(flow->node, flow->is_job ? "tasks" : "components");
    if (flow->components && flow->components->kind != WEIR_MAP)
        flow->components = NULL;
    return flow->node != NULL;
}

/* By its name in the plan: its key, or container/key. */
static struct weir_node *find_task(struct flow_draft *flow, struct weir_node *owner, const char *name)
{
    struct weir_node *tasks = value_get(owner, "tasks"), *task = value_get(tasks, name);
    if (task) {
        flow->components = tasks;
        return task;
    }
    for (size_t i = 0; (task = value_item(tasks, i)) && task->key; i++) {
        size_t length = strlen(task->key);
        bool leads_here = weir_starts_with(name, task->key) && name[length] == '/';
        if ((task = find_task(flow, task, leads_here ? name + length + 1 : name)))
            return task;
    }
    return NULL;
}

struct weir_node *flow_component(struct flow_draft *flow, const char *name)
{
    struct weir_label use = weir_label_format("%.*s", (int)strcspn(name, "/"), name);
    const char *part = weir_node_text(value_get(flow->components, use.text), "path");
    if (!flow->is_job && part && !value_get(flow->components, name)) {
        weir_fail(flow->draft.error, "%s is inside a part; open %s to change it", name, part);
        return NULL;
    }
    if (!flow->is_job)
        return draft_find(&flow->draft, flow->components, "component", name);
    struct weir_node *task = find_task(flow, flow->node, name);
    return task ? task : draft_find(&flow->draft, NULL, "task", name);
}

bool open_components(struct flow_draft *flow, struct weir_node *owner)
{
    const char *key = flow->is_job ? "tasks" : "components";
    if (owner->is_null)
        value_replace(owner, weir_value_map(&flow->draft.arena));
    if (owner->kind != WEIR_MAP)
        return weir_fail(flow->draft.error, "%s should be a map with %s", owner->key, key);
    /* An empty map may be written {}, which tasks would fill on one line. */
    if (flow->is_job)
        draft_drop_empty(owner, key);
    flow->components = draft_section(&flow->draft, owner, key);
    return flow->components != NULL;
}

static void add_task_names(struct weir_arena *arena, struct weir_node *names, struct weir_node *owner)
{
    struct weir_node *task;
    for (size_t i = 0; (task = value_item(value_get(owner, "tasks"), i)); i++) {
        value_push(arena, names, task->key, task);
        add_task_names(arena, names, task);
    }
}

struct weir_node *taken_names(struct flow_draft *flow)
{
    struct weir_node *names = flow->is_job ? weir_value_map(&flow->draft.arena) : flow->components;
    if (flow->is_job)
        add_task_names(&flow->draft.arena, names, flow->node);
    return names;
}

bool check_new_name(struct draft *draft, const char *name)
{
    size_t length = strlen(name);
    if (!length || name[0] == ' ' || name[length - 1] == ' ')
        return weir_fail(draft->error, "a name cannot be empty, or start or end with a space");
    if (length > WEIR_MAX_NAME)
        return weir_fail(draft->error, "a name is at most %d bytes long", WEIR_MAX_NAME);
    if (strncmp(name, "x-", 2) == 0)
        return weir_fail(draft->error, "names that start with x- are left to other tools");
    for (const char *next = name; *next; next++)
        if (*next == '.' || (unsigned char)*next < ' ')
            return weir_fail(draft->error, "a name cannot hold a dot or a control character");
    return true;
}

struct weir_label plain_name(const char *text, const char *default_name)
{
    enum { LONGEST = 60 };
    struct weir_label name = {""};
    size_t length = 0;
    for (bool parted = false; *text && length < LONGEST;) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t used =
            utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &character);
        text += used > 0 ? used : 1;
        utf8proc_category_t category = used > 0 ? utf8proc_category(character) : UTF8PROC_CATEGORY_CN;
        if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_ND) {
            parted = length > 0;
            continue;
        }
        if (parted)
            name.text[length++] = '_';
        parted = false;
        length += (size_t)utf8proc_encode_char(utf8proc_tolower(character), (utf8proc_uint8_t *)name.text + length);
    }
    if (!length)
        snprintf(name.text, sizeof name.text, "%s", default_name);
    return name;
}

struct weir_label free_name(const struct weir_node *map, const char *name)
{
    struct weir_label label;
    snprintf(label.text, sizeof label.text, "%.*s", WEIR_MAX_NAME, name);
    int stem = (int)strlen(label.text);
    const char *suffix = strrchr(label.text, '_');
    if (suffix && suffix[1] && strlen(suffix + 1) <= 2 && !suffix[1 + strspn(suffix + 1, "0123456789")])
        stem = (int)(suffix - label.text);
    for (unsigned number = 2; weir_node_get(map, label.text); number++)
        snprintf(label.text, sizeof label.text, "%.*s_%u", stem, name, number);
    return label;
}

const struct weir_component_type *component_type(const struct flow_draft *flow, const struct weir_node *component)
{
    return (flow->is_job ? weir_task_type_find : weir_component_type_find)(weir_node_text(component, "type"));
}

const struct weir_property *const *component_properties(const struct flow_draft *flow,
                                                        const struct weir_node *component)
{
    static const struct weir_property *const none[] = {NULL};
    const struct weir_component_type *type = component_type(flow, component);
    return type && type->properties ? type->properties : none;
}

static bool is_inherited(const struct weir_node *owner, const struct weir_node *entry)
{
    return entry->place && entry->place->parent && entry->place->parent != owner->place && owner->place &&
           !owner->place->target;
}

static size_t past_inherited(const struct weir_node *owner, size_t index)
{
    while (index < owner->count && is_inherited(owner, &owner->items[index]))
        index++;
    return index;
}

struct weir_node *own_property(struct weir_node *owner, const char *key)
{
    struct weir_node *entry = value_get(owner, key);
    if (!entry || !is_inherited(owner, entry))
        return entry;
    size_t index = value_index(owner, entry);
    return value_move(owner, index, past_inherited(owner, index) - 1);
}

/* Just after the last key that the table puts earlier. Keys from outside the table go last, but for `tasks`. */
static size_t place_for(const struct weir_node *owner, const struct weir_property *const *properties, const char *key)
{
    const struct weir_node *type = weir_node_get(owner, "type");
    size_t index = type ? value_index(owner, type) + 1 : 0;
    if (!weir_property_find(properties, key))
        return weir_node_get(owner, "tasks") ? value_index(owner, weir_node_get(owner, "tasks")) : owner->count;
    for (; strcmp((*properties)->key, key) != 0; properties++) {
        const struct weir_node *earlier = weir_node_get(owner, (*properties)->key);
        if (earlier && value_index(owner, earlier) >= index)
            index = value_index(owner, earlier) + 1;
    }
    return past_inherited(owner, index);
}

struct weir_node *put_property(struct weir_arena *arena, struct weir_node *owner,
                               const struct weir_property *const *properties, const char *key,
                               const struct weir_node *value)
{
    if (owner->kind != WEIR_MAP && !value_replace(owner, weir_value_map(arena)))
        return NULL;
    struct weir_node *entry = value_get(owner, key);
    if (!entry)
        return value_insert(arena, owner, place_for(owner, properties, key), key, value);
    return weir_values_equal(entry, value) ? entry : value_replace(own_property(owner, key), value);
}

const struct weir_property *const *input_properties(const struct flow_draft *flow, const struct weir_node *reader)
{
    return flow->is_job ? weir_task_properties : component_properties(flow, reader);
}

bool wire_at(const struct flow_draft *flow, struct weir_node *reader, size_t input, struct draft_wire *wire)
{
    for (const struct weir_property *const *property = input_properties(flow, reader); *property; property++) {
        const struct weir_node *entry = weir_node_get(reader, (*property)->key);
        if (!weir_property_names(*property, WEIR_NAMES_INPUT) || !entry || entry->is_null || entry->kind == WEIR_MAP)
            continue;
        size_t count = entry->kind == WEIR_LIST ? entry->count : 1;
        if (input < count) {
            const char *from = entry->kind == WEIR_LIST ? entry->items[input].text : entry->text;
            *wire = (struct draft_wire){reader, *property, input, from ? from : ""};
            return true;
        }
        input -= count;
    }
    return false;
}

struct wire_end wire_source(struct weir_node *components, const char *from)
{
    struct weir_node *whole = value_get(components, from);
    const char *dot = strchr(from, '.');
    for (size_t i = 0; !whole && dot && components && i < components->count; i++) {
        const char *name = components->items[i].key;
        if (strlen(name) == (size_t)(dot - from) && strncmp(name, from, (size_t)(dot - from)) == 0)
            return (struct wire_end){value_item(components, i), dot + 1};
    }
    return (struct wire_end){whole, NULL};
}

const char *wire_output(const struct flow_draft *flow, struct wire_end end)
{
    if (end.output || !end.component)
        return end.output;
    if (flow->is_job)
        return weir_task_outputs[WEIR_ON_SUCCESS].name;
    for (const struct weir_property *const *property = component_properties(flow, end.component); *property;
         property++) {
        const struct weir_node *named =
            (*property)->names_outputs ? weir_node_get(end.component, (*property)->key) : NULL;
        if (named && named->count)
            return named->kind == WEIR_MAP ? named->items[0].key : named->items[0].text;
    }
    const struct weir_component_type *type = component_type(flow, end.component);
    return type && type->outputs ? type->outputs[0].name : NULL;
}

bool wire_comes_from(const struct flow_draft *flow, struct wire_end end, const struct weir_node *component,
                     const char *output)
{
    if (!component || end.component != component)
        return false;
    const char *name = wire_output(flow, end);
    return name && output ? strcmp(name, output) == 0 : name == output;
}

const char *wire_text(struct weir_arena *arena, const char *component, const char *output)
{
    return output ? weir_arena_format(arena, "%s.%s", component, output) : component;
}

bool wire_repoint(struct weir_arena *arena, struct draft_wire wire, const char *from)
{
    struct weir_node *entry = own_property(wire.reader, wire.property->key);
    return value_replace(entry->kind == WEIR_LIST ? value_item(entry, wire.index) : entry,
                         weir_value_text(arena, from));
}

void wire_cut(struct draft_wire wire)
{
    struct weir_node *entry = own_property(wire.reader, wire.property->key);
    if (entry->kind == WEIR_LIST && entry->count > 1)
        value_remove(entry, wire.index);
    else
        value_remove_key(wire.reader, wire.property->key);
}

bool wire_add(struct flow_draft *flow, struct weir_node *reader, const char *key, const char *from)
{
    struct weir_arena *arena = &flow->draft.arena;
    struct weir_node *list = own_property(reader, key);
    if (!list && flow->is_job)
        return put_property(arena, reader, component_properties(flow, reader), key, weir_value_text(arena, from));
    if (!list || list->kind != WEIR_LIST) {
        const char *first = weir_node_text(reader, key);
        list = put_property(arena, reader, component_properties(flow, reader), key, weir_value_list(arena));
        if (first)
            weir_value_add_text(arena, list, NULL, first);
    }
    return weir_value_add_text(arena, list, NULL, from);
}

static bool is_read(struct flow_draft *flow, const struct weir_node *component, const char *output)
{
    struct draft_wire wire;
    for (size_t i = 0; i < flow->components->count; i++)
        for (size_t input = 0; wire_at(flow, value_item(flow->components, i), input, &wire); input++)
            if (wire_comes_from(flow, wire_source(flow->components, wire.from), component, output))
                return true;
    return false;
}

bool update_redirect(struct flow_draft *flow, const char *from)
{
    struct wire_end end = wire_source(flow->components, from);
    const struct weir_component_type *type = component_type(flow, end.component);
    const char *output = wire_output(flow, end);
    for (const struct weir_port *port = type ? type->outputs : NULL; port && port->name && output; port++) {
        if (!port->redirected_by || strcmp(port->name, output) != 0)
            continue;
        struct weir_arena *arena = &flow->draft.arena;
        const char *setting = weir_node_text(end.component, port->redirected_by);
        bool redirects = setting && strcasecmp(setting, "redirect") == 0, wanted = is_read(flow, end.component, output);
        if (wanted && !redirects)
            return put_property(arena, end.component, type->properties, port->redirected_by,
                                weir_value_text(arena, "redirect"));
        if (redirects && !wanted)
            value_remove_key(end.component, port->redirected_by);
    }
    return true;
}
