/* Edits to whole flows and jobs, and to the positions of their boxes. */
#include "project/flow_draft.h"
#include "project/references.h"
#include "project/writer.h"

#include <stdlib.h>
#include <string.h>

void weir_new_project_text(struct weir_text *text, const char *flow)
{
    struct writer writer = default_writer(text);
    weir_text_format(text, "weir: %d\nflows:\n  ", WEIR_FORMAT_VERSION);
    write_scalar(&writer, flow, false, FORM_PLAIN);
    weir_text_add(text, ":\n    components: {}\n");
}

static bool add_flow(struct draft *draft, const char *name)
{
    struct weir_arena *arena = &draft->arena;
    if (!draft->root->count)
        weir_value_add_text(arena, draft->root, "weir", weir_arena_format(arena, "%d", WEIR_FORMAT_VERSION));
    struct weir_node *flows = check_new_name(draft, name) ? draft_top_section(draft, "flows") : NULL;
    if (value_get(flows, name))
        return weir_fail(draft->error, "there is a flow %s already", name);
    struct weir_node *flow = value_in_block_style(weir_value_map(arena));
    return value_section(arena, flow, "components") && value_push(arena, flows, name, flow);
}

bool weir_edit_add_flow(struct weir_project *project, const char *flow, struct weir_error *error)
{
    struct draft draft;
    return draft_finish(&draft, draft_begin(&draft, project, error) && add_flow(&draft, flow));
}

static struct weir_node *section_of(struct flow_draft *flow)
{
    return value_get(flow->draft.root, flow->is_job ? "jobs" : "flows");
}

/* The tasks that run it take the new name. Without one, there must be none. */
static bool follow_in_tasks(struct flow_draft *flow, const char *name)
{
    struct reference_search search = {.draft = &flow->draft, .name = flow->node->key, .replacement = name};
    return visit_properties(&search, flow->is_job ? visit_job_use : visit_flow_use) &&
           (name || !search.user ||
            weir_fail(flow->draft.error, "the task %s runs %s; delete that first", search.user, search.name));
}

bool weir_edit_rename_flow(struct weir_project *project, const char *flow, const char *name, struct weir_error *error)
{
    struct flow_draft edit;
    struct draft *draft = &edit.draft;
    return draft_finish(
        draft, flow_draft_begin(&edit, project, flow, error) && check_new_name(draft, name) &&
                   follow_in_tasks(&edit, name) && draft_rename(draft, section_of(&edit), edit.node, name) &&
                   canvas_rename(draft, edit.name, NULL,
                                 weir_format(&draft->arena, "%s%s", edit.is_job ? WEIR_JOB_PREFIX : "", name)));
}

bool weir_edit_remove_flow(struct weir_project *project, const char *flow, struct weir_error *error)
{
    struct flow_draft edit;
    bool found = flow_draft_begin(&edit, project, flow, error) && follow_in_tasks(&edit, NULL);
    if (found) {
        value_remove_key(section_of(&edit), edit.node->key);
        draft_drop_empty(edit.draft.root, "jobs");
        canvas_forget(&edit.draft, edit.name, NULL);
    }
    return draft_finish(&edit.draft, found);
}

bool weir_edit_move_flow(struct weir_project *project, const char *flow, size_t index, struct weir_error *error)
{
    bool is_job = weir_starts_with(flow, WEIR_JOB_PREFIX);
    return weir_edit_move(
        project, is_job ? WEIR_PATH("jobs", flow + strlen(WEIR_JOB_PREFIX)) : WEIR_PATH("flows", flow), index, error);
}

static bool read_coordinate(const struct weir_node *node, int *coordinate)
{
    enum { FARTHEST = 1000000 };
    char *end = NULL;
    long number = node->text ? strtol(node->text, &end, 10) : 0;
    *coordinate = (int)number;
    return end && end != node->text && !*end && number >= -FARTHEST && number <= FARTHEST;
}

bool weir_canvas_position(const struct weir_node *root, const char *flow, const char *component,
                          struct weir_position *position)
{
    const struct weir_node *pair = weir_node_get(weir_node_get(weir_node_get(root, "canvas"), flow), component);
    return pair && pair->kind == WEIR_LIST && pair->count == 2 && read_coordinate(&pair->items[0], &position->x) &&
           read_coordinate(&pair->items[1], &position->y);
}

static bool set_position(struct flow_draft *flow, const char *component, struct weir_position position)
{
    struct draft *draft = &flow->draft;
    struct weir_arena *arena = &draft->arena;
    struct weir_node *pair = weir_value_list(arena);
    weir_value_add_text(arena, pair, NULL, weir_arena_format(arena, "%d", position.x));
    weir_value_add_text(arena, pair, NULL, weir_arena_format(arena, "%d", position.y));
    return flow_component(flow, component) &&
           value_put(arena, draft_section(draft, draft_top_section(draft, "canvas"), flow->name), component, pair);
}

bool weir_edit_set_position(struct weir_project *project, const char *flow, const char *component,
                            struct weir_position position, struct weir_error *error)
{
    struct flow_draft edit;
    return draft_finish(&edit.draft,
                        flow_draft_begin(&edit, project, flow, error) && set_position(&edit, component, position));
}

void canvas_forget(struct draft *draft, const char *flow, const char *component)
{
    struct weir_node *canvas = value_get(draft->root, "canvas");
    struct weir_node *holder = component ? value_get(canvas, flow) : canvas;
    if (!value_get(holder, component ? component : flow))
        return;
    value_remove_key(holder, component ? component : flow);
    draft_drop_empty(canvas, flow);
    draft_drop_empty(draft->root, "canvas");
}

bool canvas_rename(struct draft *draft, const char *flow, const char *component, const char *name)
{
    struct weir_node *canvas = value_get(draft->root, "canvas");
    struct weir_node *holder = component ? value_get(canvas, flow) : canvas;
    const char *old = component ? component : flow;
    if (value_get(holder, name) == value_get(holder, old))
        return true;
    value_remove_key(holder, name);
    return !value_get(holder, old) || draft_rename(draft, holder, value_get(holder, old), name);
}

bool weir_edit_clear_position(struct weir_project *project, const char *flow, const char *component,
                              struct weir_error *error)
{
    struct draft draft;
    bool begun = draft_begin(&draft, project, error);
    canvas_forget(&draft, flow, component);
    return draft_finish(&draft, begun);
}
