/* What a flow's boxes and wires say of its problems, its pushdown and its run. */
#include "views/flow_view.h"
#include "views/labels.h"

#include <string.h>

/* A box that has held less than this keeps its subtitle during a run, rather than show a bar. */
#define NOTABLE_BYTES ((uint64_t)16 << 20)

struct component_state {
    const struct weir_component *component;
    const struct weir_component_gauge *gauge; /* NULL if it has not run */
    const char *database;                     /* the connection that does its work, or NULL */
    bool is_live, has_failed, is_holder;
};

static struct phrase badge_of(const struct component_state *state)
{
    size_t problems = state->component->problem_count;
    if (problems > 1)
        return (struct phrase){weir_label_format("✗%zu", problems), {"✗"}, STYLE_ERROR};
    if (problems || state->has_failed)
        return (struct phrase){{"✗"}, .style = STYLE_ERROR};
    if (state->is_holder || state->component->caution || weir_node_text(state->component->node, "todo"))
        return (struct phrase){{"!"}, .style = state->is_holder ? STYLE_WAITING : STYLE_WARNING};
    if (state->gauge && state->gauge->activity == WEIR_FINISHED && state->is_live)
        return (struct phrase){{"✓"}, .style = STYLE_GOOD};
    return (struct phrase){0};
}

/* "CSV" of "CSV Source", since the box's place and colour say the rest; nothing if the subtitle is the title. */
static struct weir_label short_title(const struct weir_component *component)
{
    const char *title = component->type->title;
    const char *last_word = strrchr(title, ' ');
    bool names_group = last_word && (strcmp(last_word, " Source") == 0 || strcmp(last_word, " Destination") == 0);
    return weir_label_format("%.*s", names_group && component->detail ? (int)(last_word - title) : 0, title);
}

static struct phrase tag_of(const struct component_state *state)
{
    const struct weir_component *component = state->component;
    struct phrase tag = {.style = state->is_holder ? STYLE_WAITING : STYLE_DIM};
    if (state->database)
        tag = (struct phrase){weir_label_format("in %s", state->database), {"SQL"}, STYLE_ORDER};
    else if (state->gauge)
        tag.text = tag.brief = weir_size_label(state->is_live ? state->gauge->bytes : state->gauge->peak_bytes);
    else if (component->type && component->type->group != WEIR_TRANSFORMATION)
        tag.text = short_title(component);
    else if (component->type && component->blocking == WEIR_BLOCKING)
        tag.text = (struct weir_label){"blocks"};
    return tag;
}

static void set_activity(struct node_look *look, const struct component_state *state, uint64_t flow_peak_bytes)
{
    const struct weir_component_gauge *gauge = state->gauge;
    const char *detail = state->component->detail;
    bool is_busy = state->is_live && gauge->activity != WEIR_FINISHED;
    uint64_t done = gauge->counters[WEIR_SOURCE_DONE], total = gauge->counters[WEIR_SOURCE_TOTAL];
    if (gauge->spilled_bytes) {
        struct weir_label spill = weir_label_format("%s to disk", weir_size_label(gauge->spilled_bytes).text);
        look->status = (struct phrase){spill, {"spills"}, STYLE_WARNING};
    } else if (gauge->counters[WEIR_CACHE_MISSES]) {
        look->status = (struct phrase){weir_label_format("%s", detail ? detail : ""), .style = STYLE_DIM};
        look->figure = (struct phrase){weir_label_format("%s hit", hit_rate_label(gauge).text), .style = STYLE_GAUGE};
    } else if (gauge->counters[WEIR_UNMATCHED_ROWS]) {
        struct weir_label count = weir_short_count_label(gauge->counters[WEIR_UNMATCHED_ROWS]);
        look->figure = (struct phrase){weir_label_format("%s unmatched", count.text), .style = STYLE_GAUGE};
    } else if (is_busy && total) {
        look->figure = (struct phrase){weir_label_format("%3d%%", percentage(done, total)), .style = STYLE_DIM};
        look->bar = (struct bar){done, total, STYLE_SOURCE};
    } else if (is_busy && gauge->peak_bytes >= NOTABLE_BYTES) {
        look->bar = (struct bar){gauge->bytes, flow_peak_bytes, state->is_holder ? STYLE_WAITING : STYLE_GAUGE};
    }
}

static struct node_look look_of_component(const struct flow_view *view, const struct weir_component *component,
                                          struct run_sample sample, const struct wait_chain *chain)
{
    static const enum style by_group[] = {[WEIR_SOURCE] = STYLE_SOURCE,
                                          [WEIR_TRANSFORMATION] = STYLE_TRANSFORMATION,
                                          [WEIR_DESTINATION] = STYLE_DESTINATION};
    const struct weir_snapshot *gauges = sample_gauges(sample);
    size_t gauge = sample_find_component(sample, component->name, component->index);
    const char *failed = gauges && !sample_is_live(sample) ? sample.recording->summary.failed_component : NULL;
    struct component_state state = {.component = component,
                                    .gauge = gauges && gauge != NO_GAUGE ? &gauges->components[gauge] : NULL,
                                    .database = view->places ? view->places[component->index].connection : NULL,
                                    .is_live = sample_is_live(sample),
                                    .has_failed = failed && strcmp(failed, component->name) == 0,
                                    .is_holder = chain->wire_count && chain->holder == gauge};
    bool is_in_chain = state.is_holder;
    for (size_t i = 0; gauges && i < chain->wire_count; i++)
        is_in_chain |= gauges->wires[chain->wires[i]].from == gauge;

    struct node_look look = {.is_dashed = state.database != NULL, .tag = tag_of(&state), .badge = badge_of(&state)};
    if (!component->type || component->problem_count || state.has_failed)
        look.style = STYLE_ERROR;
    else
        look.style = is_in_chain ? STYLE_WAITING : by_group[component->type->group];
    if (view->has_breakpoint[component->index] && !component->problem_count)
        look.badge = (struct phrase){{"●"}, .style = STYLE_ERROR};
    if (state.gauge)
        set_activity(&look, &state, gauges->peak_bytes);
    return look;
}

/* What waits on a wire. */
static struct phrase queue_phrase(const struct weir_wire_gauge *wire, enum style style)
{
    unsigned buffers = (unsigned)wire->queued_buffers;
    if (buffers >= 1000)
        return (struct phrase){weir_label_format("%uk buf", buffers / 1000), .style = style};
    if (buffers)
        return (struct phrase){weir_label_format("%u buf", buffers), .style = style};
    int share = percentage(wire->partial_rows, wire->buffer_rows);
    return (struct phrase){weir_label_format("%d%% full", share), weir_label_format("%d%% buf", share), style};
}

static struct edge_look look_of_wire(const struct flow_view *view, size_t edge_index, struct run_sample sample,
                                     const struct wait_chain *chain)
{
    const struct graph_edge *edge = &view->graph.edges[edge_index];
    const struct weir_component *reader = &view->flow->components[edge->to];
    const struct weir_input *input = &reader->inputs[edge->input];
    struct edge_look look = {.style = STYLE_WIRE};
    if (input->lacks_order.count)
        look.label = (struct phrase){{"no sort"}, .style = STYLE_ERROR};
    size_t index = sample_find_wire(sample, reader, edge->input, edge_index);
    if (index == NO_GAUGE)
        return look;

    const struct weir_snapshot *gauges = sample_gauges(sample);
    const struct weir_wire_gauge *wire = &gauges->wires[index];
    for (size_t i = 0; i < chain->wire_count; i++)
        look.is_doubled |= chain->wires[i] == index;
    bool is_held_up = look.is_doubled || wire_is_backed_up(wire);
    look.style = look.is_doubled ? STYLE_WAITING : STYLE_WIRE;
    look.arrow_style = is_held_up ? STYLE_WAITING : STYLE_PLAIN;
    if (wire->queued_buffers || wire->partial_rows)
        look.label = queue_phrase(wire, is_held_up ? STYLE_WAITING : STYLE_DIM);
    look.count = weir_short_count_label(wire->rows);
    if (sample_is_live(sample) && gauges->components[wire->from].activity != WEIR_FINISHED)
        look.rate = weir_label_format("%s/s", weir_short_count_label(sample_rate(sample, index)).text);
    return look;
}

static void set_highlights(struct flow_view *view)
{
    for (size_t i = 0; i < view->flow->component_count; i++) {
        const struct highlight *highlight = &view->highlights[i];
        view->graph.nodes[i].look = (struct node_look){.style = STYLE_DIM, .is_dashed = !highlight->text};
        if (highlight->text)
            view->graph.nodes[i].look =
                (struct node_look){.style = highlight->style,
                                   .status = {weir_label_format("%s", highlight->text), .style = highlight->style}};
    }
    WEIR_EACH (edge, view->graph.edges, view->graph.edge_count) {
        const bool *outputs = view->highlights[edge->from].outputs;
        bool is_lit = outputs && outputs[edge->output] && view->highlights[edge->to].text;
        edge->look = (struct edge_look){.style = is_lit ? STYLE_GOOD : STYLE_DIM, .is_doubled = is_lit};
    }
}

void flow_view_set_looks(struct flow_view *view, struct run_sample sample)
{
    if (view->flow->is_job) {
        job_view_set_looks(view, sample);
        return;
    }
    if (view->highlights) {
        set_highlights(view);
        return;
    }
    struct wait_chain chain = sample_wait_chain(sample);
    for (size_t i = 0; i < view->graph.node_count; i++)
        view->graph.nodes[i].look = look_of_component(view, &view->flow->components[i], sample, &chain);
    for (size_t i = 0; i < view->graph.edge_count; i++)
        view->graph.edges[i].look = look_of_wire(view, i, sample, &chain);
    set_group_looks(view, sample);
}
