/* Random flows, laid out automatically, compactly and at random positions, must all give a readable picture. */
#include "canvas/diagram.h"
#include "canvas/router.h"
#include "scene.h"

enum { MAX_COMPONENTS = 200, SPLIT_OUTPUTS = 3, GROUP_SEEDS = 1000 };

struct random_flow {
    uint64_t seed;
    struct weir_text yaml;
    int reach; /* how far back a component may read from */
    bool has_groups;
    bool is_split[MAX_COMPONENTS];
};

static void add_input(struct random_flow *flow, int reader)
{
    static const char *const outputs[SPLIT_OUTPUTS] = {".low", ".a_rather_long_name", ".default"};
    int from = reader - 1 - (int)random_below(&flow->seed, (uint64_t)smaller(reader, flow->reach));
    weir_text_format(&flow->yaml, "c%d%s", from,
                     flow->is_split[from] ? outputs[random_below(&flow->seed, SPLIT_OUTPUTS)] : "");
}

static void add_component(struct random_flow *flow, int index)
{
    struct weir_text *yaml = &flow->yaml;
    uint64_t kind = index ? random_below(&flow->seed, 12) : 0;
    weir_text_format(yaml, "      c%d: {%s", index,
                     random_below(&flow->seed, 10) ? "" : "note: a few words that take two lines, ");
    if (flow->has_groups && random_below(&flow->seed, 2))
        weir_text_format(yaml, "group: g%d, ", index / 5 + (int)random_below(&flow->seed, 2));
    flow->is_split[index] = kind == 2 || kind == 3;
    if (kind < 2) {
        weir_text_add(yaml, "type: row_generator");
    } else if (flow->is_split[index]) {
        weir_text_add(yaml, "type: conditional_split, cases: {low: Id < 2, a_rather_long_name: Id < 3}, input: ");
        add_input(flow, index);
    } else if (kind < 7) {
        weir_text_add(yaml, "type: union_all, inputs: [");
        for (uint64_t more = random_below(&flow->seed, kind == 6 ? 5 : 2); more > 0; more--) {
            add_input(flow, index);
            weir_text_add(yaml, ", ");
        }
        add_input(flow, index);
        weir_text_add(yaml, "]");
    } else {
        weir_text_add(yaml, kind == 7 ? "type: merge_join, right: " : "type: sort, keys: [Id], input: ");
        add_input(flow, index);
    }
    weir_text_add(yaml, "}\n");
}

static void show_random_flow(struct scene *scene, uint64_t seed, int count, int reach, bool with_positions)
{
    struct random_flow flow = {
        .seed = seed, .yaml = {.memory = scene->fixture->memory}, .reach = reach, .has_groups = seed >= GROUP_SEEDS};
    weir_text_add(&flow.yaml, "weir: 1\nflows:\n  f:\n    components:\n");
    for (int i = 0; i < count; i++)
        add_component(&flow, i);
    weir_text_add(&flow.yaml, with_positions ? "canvas:\n  f:\n" : "");
    for (int i = 0; with_positions && i < count; i++)
        if (!i || random_below(&flow.seed, 3) <= seed % 3)
            weir_text_format(&flow.yaml, "    c%d: [%d, %d]\n", i, (int)random_below(&flow.seed, 150) - 20,
                             (int)random_below(&flow.seed, 60) - 10);
    scene_show(scene, weir_text_string(&flow.yaml));
    weir_text_free(&flow.yaml);
}

static bool is_at(struct point point, struct point place)
{
    return point.x == place.x && point.y == place.y;
}

static void check_wire(const struct diagram *diagram, const struct drawn_wire *wire)
{
    const struct wire_path *path = &wire->path;
    assert_true(is_at(path->points[0], output_point(&diagram->boxes[wire->from], wire->output)));
    assert_true(is_at(path->points[path->count - 1], input_point(&diagram->boxes[wire->to], wire->input)));
    for (size_t i = 0; i + 1 < path->count; i++) {
        struct area segment = path_segment(path, i);
        assert_true((segment.width == 1) != (segment.height == 1));
        for (size_t j = 0; j < diagram->node_count; j++) {
            if (diagram->boxes[j].fold)
                continue;
            struct area inside = area_overlap(segment, diagram->boxes[j].area);
            bool has_port = (i == 0 && j == wire->from) || (i + 2 == path->count && j == wire->to);
            assert_int_equal(inside.width * inside.height, has_port);
        }
        if (i == 0 || i + 2 == path->count)
            assert_int_equal(direction_between(path->points[i], path->points[i + 1]), DIRECTION_DOWN);
    }
}

/* Wires of two nets may share a cell only where both run straight through it, at right angles. */
static void check_apart(const struct wire_path *one, const struct wire_path *other)
{
    for (size_t i = 0; i + 1 < one->count; i++)
        for (size_t j = 0; j + 1 < other->count; j++) {
            struct area shared = area_overlap(path_segment(one, i), path_segment(other, j));
            struct point at = {shared.x, shared.y};
            if (shared.width &&
                (shared.width * shared.height > 1 || is_at(at, one->points[i]) || is_at(at, one->points[i + 1]) ||
                 is_at(at, other->points[j]) || is_at(at, other->points[j + 1])))
                fail_msg("two nets run together at %d, %d", at.x, at.y);
        }
}

static void check_picture(struct scene *scene, bool wires_stay_apart)
{
    const struct diagram *diagram = scene->view.canvas.diagram;
    size_t inputs = 0;
    for (size_t i = 0; i < diagram->box_count; i++) {
        inputs += scene->view.flow->components[i].input_count;
        for (size_t j = 0; j < i; j++)
            assert_int_equal(area_overlap(diagram->boxes[i].area, diagram->boxes[j].area).width, 0);
    }
    assert_int_equal(diagram->wire_count, inputs);
    for (size_t i = 0; i < diagram->wire_count; i++) {
        check_wire(diagram, &diagram->wires[i]);
        for (size_t j = 0; wires_stay_apart && j < i; j++)
            if (wire_net(&diagram->wires[i]) != wire_net(&diagram->wires[j]))
                check_apart(&diagram->wires[i].path, &diagram->wires[j].path);
    }
    flow_view_draw(&scene->view, &scene->surface, scene_blank(scene, 60, 20), (struct run_sample){0});
}

static void automatic_layouts_are_clear(void **state)
{
    struct scene *scene = *state;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        scene->view.canvas.compact = seed % 3 == 0;
        show_random_flow(scene, seed, 2 + (int)(seed % 28), 2 + (int)(seed % 11), false);
        check_picture(scene, true);
    }
}

static void large_layouts_are_clear(void **state)
{
    struct scene *scene = *state;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        show_random_flow(scene, seed, MAX_COMPONENTS, 5 * (int)seed, false);
        check_picture(scene, true);
    }
}

/* Boxes that are thrown together may leave two wires only one way through, but never more than that goes wrong. */
static void positioned_layouts_are_connected(void **state)
{
    struct scene *scene = *state;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        show_random_flow(scene, seed, 2 + (int)(seed % 17), 6, true);
        check_picture(scene, scene->view.canvas.diagram->overlaps == 0);
    }
}

static void arrow_keys_reach_every_box(void **state)
{
    struct scene *scene = *state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        show_random_flow(scene, seed, 2 + (int)(seed % 20), 6, false);
        struct canvas *canvas = &scene->view.canvas;
        canvas_clear_multiselection(canvas);
        canvas_multiselect(canvas, 0, true);
        for (size_t round = 0; round < canvas->graph->node_count; round++)
            for (size_t i = 0; i < canvas->graph->node_count; i++)
                for (enum direction way = DIRECTION_UP; way <= DIRECTION_LEFT && canvas_is_multiselected(canvas, i);
                     way++)
                    canvas_multiselect(canvas, canvas_neighbour(canvas, (struct canvas_item){ITEM_BOX, i, 0}, way).node,
                                       true);
        assert_int_equal(canvas_multiselection_count(canvas), canvas->graph->node_count);
    }
}

static void groups_hold_their_boxes_and_let_wires_through(void **state)
{
    struct scene *scene = *state;
    for (uint64_t seed = GROUP_SEEDS; seed < GROUP_SEEDS + 150; seed++) {
        scene->view.canvas.compact = seed % 5 == 0;
        if (scene->view.flow)
            toggle_group(&scene->view, weir_label_format("g%d", (int)(seed % 7)).text);
        show_random_flow(scene, seed, 2 + (int)(seed % 28), 2 + (int)(seed % 5), false);
        const struct diagram *diagram = scene->view.canvas.diagram;
        WEIR_EACH (wire, diagram->wires, diagram->wire_count)
            if (box_shown(&diagram->boxes[wire->from]) != box_shown(&diagram->boxes[wire->to]))
                check_wire(diagram, wire);
        WEIR_EACH (box, diagram->boxes, diagram->node_count)
            WEIR_EACH (group, diagram->boxes + diagram->node_count, diagram->box_count - diagram->node_count)
                assert_int_equal(area_overlap(box->area, group->area).width,
                                 box->node->frame == group->node ? box->area.width : 0);
        flow_view_draw(&scene->view, &scene->surface, scene_blank(scene, 60, 20), (struct run_sample){0});
    }
}

static size_t count_crossings(const struct diagram *diagram)
{
    size_t count = 0;
    for (int y = diagram->extent.y; y < diagram->extent.y + diagram->extent.height; y++)
        for (int x = diagram->extent.x; x < diagram->extent.x + diagram->extent.width; x++) {
            struct spot spot = plane_read(&diagram->plane, x, y);
            count += spot.across && spot.down && spot.across != spot.down;
        }
    return count;
}

/* Each Lookup's reference comes through a Sort, and its misses are collected, written out, or merged back. */
static void a_chain_of_lookups_runs_straight_down(void **state)
{
    enum { LOOKUPS = 40, COLLECTED = 0, WRITTEN, MERGED };
    struct scene *scene = *state;
    for (int misses = COLLECTED; misses <= MERGED; misses++) {
        struct weir_text yaml = {.memory = scene->fixture->memory};
        weir_text_add(&yaml, "{weir: 1, flows: {f: {components: {at0: {type: row_generator},\n");
        for (int i = 1; i <= LOOKUPS; i++) {
            weir_text_format(&yaml, "dim%d: {type: row_generator}, sort%d: {type: sort, input: dim%d},\n", i, i, i);
            const char *find = weir_format(&scene->fixture->arena, misses == MERGED ? "find%d" : "at%d", i);
            weir_text_format(&yaml, "%s: {type: lookup, input: at%d, reference: sort%d, no_match: redirect},\n", find,
                             i - 1, i);
            weir_text_format(&yaml, "why%d: {type: select, input: %s.no_match},\n", i, find);
            if (misses == WRITTEN)
                weir_text_format(&yaml, "bad%d: {type: csv_destination, input: why%d},\n", i, i);
            if (misses == MERGED)
                weir_text_format(&yaml,
                                 i % 2 ? "at%d: {type: merge, inputs: [why%d, find%d]},\n"
                                       : "at%d: {type: merge, inputs: [find%d, why%d]},\n",
                                 i, i, i);
        }
        for (int i = 1; misses == COLLECTED && i <= LOOKUPS; i++)
            weir_text_format(&yaml, "%swhy%d%s", i == 1 ? "all: {type: union_all, inputs: [" : "", i,
                             i < LOOKUPS ? ", " : "]},");
        weir_text_format(&yaml, " out: {type: csv_destination, input: at%d}}}}}", LOOKUPS);
        scene_show(scene, weir_text_string(&yaml));
        weir_text_free(&yaml);
        const struct diagram *diagram = scene->view.canvas.diagram;
        check_picture(scene, true);
        assert_int_equal(count_crossings(diagram), 0);
        assert_in_range(diagram->extent.width, 0, 130);
        WEIR_EACH (wire, diagram->wires, diagram->wire_count)
            if (weir_starts_with(diagram->boxes[wire->from].name, "at") && !wire->is_aside)
                assert_int_equal(wire->path.count, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(automatic_layouts_are_clear),           SCENE_TEST(large_layouts_are_clear),
        SCENE_TEST(positioned_layouts_are_connected),      SCENE_TEST(groups_hold_their_boxes_and_let_wires_through),
        SCENE_TEST(a_chain_of_lookups_runs_straight_down), SCENE_TEST(arrow_keys_reach_every_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
