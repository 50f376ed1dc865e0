#include "designer/model/loops.h"

#include "views/job_names.h"
#include "views/nullable_text.h"
#include "weir/files.h"

#include <fnmatch.h>

/* The entry of `set` that takes the file's path or name, in a loop around the task whose files this is one of. */
static const struct weir_node *loop_variable(const struct weir_component *task, const char *file)
{
    for (const struct weir_component *loop = task->parent; loop; loop = loop->parent) {
        const char *pattern = weir_node_text(loop->node, "files");
        const struct weir_node *set = weir_node_get(loop->node, "set");
        for (size_t i = 0; pattern && set && i < set->count && fnmatch(pattern, file, FNM_PATHNAME) == 0; i++)
            if (set->items[i].key && (same_text(set->items[i].text, "path") || same_text(set->items[i].text, "name")))
                return &set->items[i];
    }
    return NULL;
}

bool read_loop_file(const struct edit_context *edit, const char *source, const char *file, const char **variable)
{
    const struct weir_flow *flow = weir_plan_flow(edit->plan, edit->flow);
    const struct weir_node *entry = NULL;
    WEIR_EACH (job, edit->plan->jobs, edit->plan->job_count)
        WEIR_EACH (task, job->components, job->component_count)
            if (!entry && flow && task_subject(edit->plan, task) == flow)
                entry = loop_variable(task, file);
    const struct weir_node *flows = weir_node_get(weir_project_root(edit->project), "flows");
    const struct weir_node *node = weir_node_get(weir_node_get(weir_node_get(flows, edit->flow), "components"), source);
    /* An SQLite file is named by its connection instead. */
    *variable = entry && same_text(weir_node_text(node, "path"), file) ? entry->key : NULL;
    if (!*variable)
        return true;
    int folder = same_text(entry->text, "name") ? (int)(weir_path_base_name(file) - file) : 0;
    return weir_edit_set_property_text(edit->project, edit->flow, source, "path",
                                       weir_format(edit->arena, "%.*s${%s}", folder, file, *variable), edit->error);
}
