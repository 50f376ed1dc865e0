/* What a job's boxes and wires say of its problems and its run. */
#include "views/flow_view.h"

#include "views/labels.h"
#include "views/nullable_text.h"

static void show_state(struct node_look *look, const struct weir_task_gauge *gauge)
{
    struct task_mark mark = task_mark_of(gauge->state);
    struct weir_label turn = task_turn_label(gauge);
    if (gauge->state == WEIR_TASK_WAITING && !gauge->runs)
        return;
    look->style = mark.style;
    look->badge = (struct phrase){weir_label_format("%s", mark.sign), .style = mark.style};
    look->status =
        (struct phrase){weir_label_format("%s%s%s", mark.word, turn.text[0] ? ", " : "", turn.text), turn, mark.style};
    if (gauge->runs || gauge->state == WEIR_TASK_RUNNING)
        look->tag.text = look->tag.brief = duration_label(gauge->seconds);
}

static struct node_look look_of_task(const struct flow_view *view, const struct weir_component *task,
                                     struct run_sample sample)
{
    const struct weir_flow *subject = task_subject(view->plan, task);
    const struct weir_task_gauge *gauge = sample_task(sample, task);
    bool is_off = !reads_as_true(text_or(weir_node_text(task->node, "enabled"), "true"));
    struct node_look look = {
        .style = is_off    ? STYLE_DIM
                 : subject ? STYLE_SOURCE
                           : STYLE_TRANSFORMATION,
        .is_dashed = is_off,
        .tag = {weir_label_format("%s", is_off ? "off" : component_title(task)), .style = STYLE_DIM}};
    if (gauge)
        show_state(&look, gauge);
    if (view->has_breakpoint[task->index])
        look.tag = (struct phrase){weir_label_format("◆ %s", look.tag.text.text), {"◆"}, STYLE_WARNING};
    if (task->problem_count || (subject && subject->problem_count && !gauge)) {
        look.style = STYLE_ERROR;
        look.badge = (struct phrase){{"✗"}, .style = STYLE_ERROR};
    }
    return look;
}

void job_view_set_looks(struct flow_view *view, struct run_sample sample)
{
    static const struct edge_look wires[] = {
        [WEIR_ON_SUCCESS] = {.style = STYLE_WIRE},
        [WEIR_ON_FAILURE] = {.style = STYLE_ERROR, .arrow_style = STYLE_ERROR, .stroke = STROKE_DASHED},
        [WEIR_ON_COMPLETION] = {.style = STYLE_ORDER, .arrow_style = STYLE_ORDER, .stroke = STROKE_DOUBLE}};
    for (size_t i = 0; i < view->graph.node_count; i++)
        view->graph.nodes[i].look = look_of_task(view, &view->flow->components[i], sample);
    WEIR_EACH (edge, view->graph.edges, view->graph.edge_count) {
        const char *role = input_role(&view->flow->components[edge->to].inputs[edge->input]);
        edge->look = wires[edge->output];
        /* The compact view has no borders to name ports in. */
        if (view->canvas.compact)
            edge->look.count = weir_label_format("%s", edge->output == WEIR_ON_FAILURE ? "fail"
                                                       : edge->output                  ? "done"
                                                                                       : text_or(role, ""));
    }
}
