/* The groups of a flow: which components each frame holds, and what a folded one says of them. */
#include "views/flow_view.h"

#include "views/nullable_text.h"

#include <string.h>

enum reach { UNSEEN, MISSES, REACHES };

struct group_search {
    struct flow_view *view;
    struct graph_node *group;
    enum reach *reach; /* for each node and group */
    size_t *next;      /* for each group its first node, and for each node the next in its group; plus 1, or 0 */
    bool is_tangled;
};

const struct weir_node *part_named(const struct weir_flow *flow, const char *name)
{
    const struct weir_node *part = weir_node_get(weir_node_get(flow->node, WEIR_PARTS_KEY), name);
    return weir_node_text(part, "path") ? part : NULL;
}

const struct graph_node *group_of(const struct flow_view *view, const struct weir_component *component)
{
    return component && !view->flow->is_job ? view->graph.nodes[component->index].frame : NULL;
}

static bool comes_from_group(struct group_search *search, size_t index);

static bool reads_from_group(struct group_search *search, size_t index)
{
    const struct weir_component *component = &search->view->flow->components[index];
    bool reads = false;
    WEIR_EACH (input, component->inputs, component->input_count)
        reads |= input->from && comes_from_group(search, input->from->index);
    return reads;
}

/* Rows must not leave a frame and come back. So a component that they pass on such a way is taken in, and another group
 * on it is a tangle. */
static bool comes_from_group(struct group_search *search, size_t index)
{
    struct canvas_graph *graph = &search->view->graph;
    const struct graph_node *frame = graph->nodes[index].frame;
    if (frame == search->group)
        return true;
    size_t whole = frame ? (size_t)(frame - graph->nodes) : index;
    if (search->reach[whole] == UNSEEN) {
        search->reach[whole] = MISSES;
        bool reads = !frame && reads_from_group(search, index);
        for (size_t at = frame ? search->next[whole] : 0; at; at = search->next[at - 1])
            reads |= reads_from_group(search, at - 1);
        search->is_tangled |= reads && frame;
        search->reach[whole] = reads ? REACHES : MISSES;
    }
    return search->reach[whole] == REACHES;
}

static struct weir_label toggle_entry(const struct flow_view *view, const char *group)
{
    return weir_label_format("\n%s\n%s\n", view->flow->name, group);
}

static void shape_group(struct flow_view *view, struct graph_node *group, size_t count)
{
    enum { MAX_WIDTH = 24 };
    const struct weir_node *part = part_named(view->flow, group->name);
    bool is_toggled = strstr(weir_text_string(&view->toggled), toggle_entry(view, group->name).text) != NULL;
    /* A part starts folded, and any other group open. */
    group->is_folded = !view->opens_groups && (part != NULL) != is_toggled;
    group->is_frame = !group->is_folded;
    group->subtitle = part ? weir_node_text(part, "path")
                           : weir_format(&view->arena, "%s", weir_counted_label(count, "component").text);
    group->subtitle_width = smaller(text_width(group->subtitle) + 2, MAX_WIDTH);
    group->note = group->is_folded ? weir_node_text(part, "note") : NULL;
}

/* The last component that is on a main path, and gives rows, speaks for its group. */
static bool may_be_face(const struct weir_component *component)
{
    const struct weir_output *source = component->input_count ? weir_input_source(component->inputs) : NULL;
    return source && !source->redirected_by && component->output_count;
}

static void add_group(struct group_search search, const char *name)
{
    struct canvas_graph *graph = &search.view->graph;
    const struct weir_flow *flow = search.view->flow;
    size_t own = graph->node_count + graph->group_count, count = 0;
    struct graph_node *group = search.group = &graph->nodes[own];
    memset(search.reach, 0, own * sizeof *search.reach);
    *group = (struct graph_node){.name = name};
    for (size_t i = 0; i < graph->node_count; i++)
        if (!graph->nodes[i].frame && same_text(weir_node_text(flow->components[i].node, "group"), name))
            graph->nodes[i].frame = group;
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].frame == group)
            reads_from_group(&search, i);
    WEIR_EACH (index, flow->upstream_first, graph->node_count) {
        struct graph_node *node = &graph->nodes[*index];
        if (node->frame != group && search.reach[*index] != REACHES)
            continue;
        node->frame = search.is_tangled ? NULL : group;
        if (search.is_tangled)
            continue;
        node->has_position = false;
        search.next[*index] = search.next[own];
        search.next[own] = *index + 1;
        if (!count++ || may_be_face(&flow->components[*index]))
            group->face = *index;
    }
    if (count) {
        shape_group(search.view, group, count);
        graph->group_count++;
    }
}

void add_groups(struct flow_view *view)
{
    const struct weir_flow *flow = view->flow;
    struct group_search search = {.view = view,
                                  .reach = WEIR_ARENA_NEW(&view->arena, enum reach, 2 * flow->component_count),
                                  .next = WEIR_ARENA_NEW(&view->arena, size_t, 2 * flow->component_count)};
    const char *last = NULL;
    for (size_t i = 0; !view->arena.exhausted && i < flow->component_count; i++) {
        const char *name = weir_node_text(flow->components[i].node, "group");
        if (name && !view->graph.nodes[i].frame && !same_text(name, last))
            add_group(search, last = name);
    }
}

void toggle_group(struct flow_view *view, const char *group)
{
    struct weir_label entry = toggle_entry(view, group);
    char *found = view->toggled.length ? strstr(view->toggled.bytes, entry.text) : NULL;
    view->toggled.memory = view->canvas.memory;
    if (found) {
        memmove(found, found + strlen(entry.text), strlen(found + strlen(entry.text)) + 1);
        view->toggled.length -= strlen(entry.text);
    } else {
        weir_text_add(&view->toggled, entry.text);
    }
}

static int urgency(enum style style)
{
    return style == STYLE_ERROR ? 3 : style == STYLE_WAITING || style == STYLE_WARNING ? 2 : style == STYLE_FOCUS;
}

/* A folded group gives the memory of all its components, and the state of the one that most needs to be seen. */
void set_group_looks(struct flow_view *view, struct run_sample sample)
{
    struct canvas_graph *graph = &view->graph;
    const struct weir_snapshot *gauges = sample_gauges(sample);
    WEIR_EACH (group, graph->nodes + graph->node_count, graph->group_count) {
        group->look = (struct node_look){.style = STYLE_DIM};
        if (!group->is_folded)
            continue;
        const struct graph_node *shown = &graph->nodes[group->face];
        uint64_t bytes = 0;
        for (size_t i = 0; i < graph->node_count; i++) {
            const struct graph_node *node = &graph->nodes[i];
            size_t gauge = node->frame == group && gauges ? sample_find_component(sample, node->name, i) : NO_GAUGE;
            if (gauge != NO_GAUGE)
                bytes +=
                    sample_is_live(sample) ? gauges->components[gauge].bytes : gauges->components[gauge].peak_bytes;
            if (node->frame == group && urgency(node->look.style) > urgency(shown->look.style))
                shown = node;
        }
        struct weir_label tag = gauges
                                    ? weir_size_label(bytes)
                                    : weir_label_format("▸%s", part_named(view->flow, group->name) ? "part" : "group");
        group->look =
            (struct node_look){.style = shown->look.style, .badge = shown->look.badge, .tag = {tag, tag, STYLE_DIM}};
        if (urgency(shown->look.style))
            group->look.status = (struct phrase){weir_label_format("%s", shown->name), .style = shown->look.style};
    }
}
