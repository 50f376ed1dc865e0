#include "scene.h"

#include <limits.h>
#include <string.h>

#define FLOW "weir: 1\nflows:\n  load:\n    components:\n"

static void draw(struct scene *scene, int width, int height, struct run_sample sample)
{
    struct area frame = scene_blank(scene, width, height);
    flow_view_draw(&scene->view, &scene->surface, surface_frame(&scene->surface, frame, STYLE_BORDER, "Flow"), sample);
    canvas_draw_overflow(&scene->view.canvas, &scene->surface, frame);
}

static void assert_canvas(struct scene *scene, int width, int height, const char *name)
{
    draw(scene, width, height, (struct run_sample){0});
    assert_screen(scene, name);
}

static const char *selected_name(const struct scene *scene)
{
    return flow_view_selected(&scene->view)->name;
}

static void show_with(struct scene *scene, const char *more)
{
    scene_show(scene, weir_arena_format(&scene->fixture->arena, "%s%s", merge_flow, more));
}

static void draws_a_flow(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    assert_canvas(scene, 60, 32, "canvas");
    scene->surface.ascii = true;
    assert_canvas(scene, 60, 32, "canvas_ascii");
}

static void scrolls_to_the_selection(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    canvas_select_name(&scene->view.canvas, "merged");
    assert_canvas(scene, 30, 12, "canvas_scrolled");
    canvas_scroll(&scene->view.canvas, INT_MIN, INT_MIN);
    draw(scene, 30, 12, (struct run_sample){0});
    assert_contains(scene_text(scene), "orders");
}

static void shows_a_run_without_moving_anything(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    draw(scene, 60, 32, (struct run_sample){0});
    struct point corner = scene->view.canvas.corner;
    struct run_sample sample = sample_latest(made_up_run(scene, WEIR_SCHEDULER_SSIS));
    draw(scene, 60, 32, sample);
    assert_screen(scene, "canvas_blowup");
    assert_memory_equal(&corner, &scene->view.canvas.corner, sizeof corner);

    assert_true(canvas_set_compact(&scene->view.canvas, true));
    draw(scene, 44, 16, sample);
    assert_screen(scene, "canvas_compact");
}

static void shows_a_run_on_a_flow_edited_since(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    struct run_sample sample = sample_latest(made_up_run(scene, WEIR_SCHEDULER_SSIS));
    scene_show(scene, FLOW "      extra: {type: row_generator}\n"
                           "      merged: {type: merge, inputs: [extra, orders]}\n"
                           "      orders: {type: row_generator}\n");
    draw(scene, 60, 14, sample);
    assert_contains(scene_text(scene), "156 MB");
    assert_null(strstr(scene_text(scene), "buf"));
}

static void draws_a_half_built_flow(void **state)
{
    struct scene *scene = *state;
    scene_show(scene,
               FLOW "      注文: {type: row_generator, note: Ask accounts where the real orders are kept these days}\n"
                    "      \"e\\u0301\\e[2J\": {type: sort}\n"
                    "      joined: {type: merge_join, left: 注文}\n"
                    "      odd: {type: nonsense}\n"
                    "      lost: {type: union_all, inputs: [joined, gone]}\n");
    canvas_multiselect(&scene->view.canvas, scene_index(scene, "odd"), true);
    assert_canvas(scene, 80, 22, "canvas_half_built");
}

static void crossings_differ_from_junctions(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, FLOW "      a: {type: row_generator}\n"
                           "      b: {type: row_generator}\n"
                           "      one: {type: union_all, inputs: [a, b]}\n"
                           "      two: {type: union_all, inputs: [a, b]}\n");
    assert_canvas(scene, 60, 17, "canvas_crossing");
}

static void a_join_of_two_sorts_fits_a_small_pane(void **state)
{
    struct scene *scene = *state;
    scene_show(scene,
               FLOW "      regions: {type: row_generator}\n"
                    "      countries: {type: row_generator}\n"
                    "      sort_regions: {type: sort, input: regions, keys: [Id]}\n"
                    "      sort_countries: {type: sort, input: countries, keys: [Id]}\n"
                    "      joined: {type: merge_join, left: sort_regions, right: sort_countries, keys: {Id: Id}}\n");
    assert_canvas(scene, 46, 18, "canvas_join");
}

static void draws_the_selected_wire_and_a_new_one(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    canvas_select(&scene->view.canvas, (struct canvas_item){ITEM_WIRE, scene_index(scene, "merged"), 1});
    canvas_new_wire_to_box(&scene->view.canvas, scene_index(scene, "orders"), 0, scene_index(scene, "out"));
    assert_canvas(scene, 60, 32, "canvas_wiring");
}

static void keeps_to_given_positions(void **state)
{
    struct scene *scene = *state;
    show_with(scene, "canvas:\n  load:\n    out: [44, 8]\n    orders: [-6, -1]\n");
    struct point position = canvas_position(&scene->view.canvas, scene_index(scene, "orders"));
    assert_int_equal(position.x, -6);
    assert_int_equal(position.y, -1);
    assert_canvas(scene, 80, 30, "canvas_moved");
}

static void ignores_positions_that_are_absurdly_far_apart(void **state)
{
    struct scene *scene = *state;
    show_with(scene, "canvas:\n  load:\n    out: [9000, 9000]\n");
    assert_in_range(canvas_extent(&scene->view.canvas).height, 1, 40);
}

static void leaves_out_wires_that_would_take_too_long(void **state)
{
    struct scene *scene = *state;
    struct weir_text yaml = {.memory = scene->fixture->memory};
    weir_text_add(&yaml, FLOW "      rows: {type: row_generator}\n");
    for (int i = 0; i < 600; i++)
        weir_text_format(&yaml, "      c%d: {type: row_count, input: rows}\n", i);
    scene_show(scene, weir_text_string(&yaml));
    weir_text_free(&yaml);
    canvas_cycle_wires(&scene->view.canvas, 1);
    canvas_new_wire_to_point(&scene->view.canvas, 0, 0, (struct point){30, 2});
    draw(scene, 60, 12, (struct run_sample){0});
    assert_contains(scene_text(scene), "too many wires to draw");
}

static void adding_to_one_part_keeps_it_in_its_place(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, FLOW
               "      a: {type: row_generator}\n      b: {type: row_generator}\n      c: {type: sort, input: a}\n");
    assert_true(canvas_position(&scene->view.canvas, 0).x < canvas_position(&scene->view.canvas, 1).x);
}

static void moves_along_the_flow(void **state)
{
    static const struct {
        enum direction direction;
        const char *name;
    } steps[] = {{DIRECTION_UP, "orders"},    {DIRECTION_RIGHT, "customers"}, {DIRECTION_DOWN, "customer"},
                 {DIRECTION_DOWN, "unknown"}, {DIRECTION_DOWN, "merged"},     {DIRECTION_DOWN, "out"},
                 {DIRECTION_DOWN, "out"}};
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    for (size_t i = 0; i < WEIR_COUNT(steps); i++) {
        canvas_select(&scene->view.canvas,
                      canvas_neighbour(&scene->view.canvas, scene->view.canvas.selected, steps[i].direction));
        assert_string_equal(selected_name(scene), steps[i].name);
    }
}

static void cycles_through_the_wires_of_a_box(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    canvas_select_name(&scene->view.canvas, "merged");
    const struct canvas_item expected[] = {{ITEM_WIRE, 4, 0}, {ITEM_WIRE, 4, 1}, {ITEM_WIRE, 5, 0}, {ITEM_BOX, 4, 0}};
    for (size_t i = 0; i < WEIR_COUNT(expected); i++) {
        canvas_cycle_wires(&scene->view.canvas, 1);
        assert_int_equal(scene->view.canvas.selected.kind, expected[i].kind);
        assert_int_equal(scene->view.canvas.selected.node, expected[i].node);
        assert_int_equal(scene->view.canvas.selected.port, expected[i].port);
    }
    canvas_cycle_wires(&scene->view.canvas, -1);
    assert_string_equal(selected_name(scene), "out");
}

static void selection_and_marks_follow_names(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, FLOW "      a: {type: row_generator}\n      b: {type: sort, input: a}\n");
    canvas_select_name(&scene->view.canvas, "b");
    canvas_multiselect(&scene->view.canvas, 0, true);
    scene_show(scene, FLOW "      b: {type: sort, input: a}\n      a: {type: row_generator}\n");
    assert_string_equal(selected_name(scene), "b");
    assert_true(canvas_is_multiselected(&scene->view.canvas, 1) && !canvas_is_multiselected(&scene->view.canvas, 0));
    scene_show(scene, FLOW "      a: {type: row_generator}\n");
    assert_string_equal(selected_name(scene), "a");
    scene_show(scene, FLOW);
    assert_null(flow_view_selected(&scene->view));
    draw(scene, 20, 5, (struct run_sample){0});
}

static void finds_what_is_under_the_mouse(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, FLOW "      a: {type: row_generator}\n      b: {type: sort, input: a, keys: [Id]}\n");
    flow_view_draw(&scene->view, &scene->surface, scene_blank(scene, 21, 9), (struct run_sample){0});
    assert_int_equal(canvas_item_at(&scene->view.canvas, 2, 1).kind, ITEM_BOX);
    assert_int_equal(canvas_item_at(&scene->view.canvas, 10, 3).kind, ITEM_OUTPUT);
    assert_int_equal(canvas_item_at(&scene->view.canvas, 10, 4).kind, ITEM_WIRE);
    assert_int_equal(canvas_item_at(&scene->view.canvas, 2, 4).kind, ITEM_NONE);
    assert_int_equal(canvas_item_at(&scene->view.canvas, 2, 6).node, 1);
    assert_int_equal(canvas_item_at(&scene->view.canvas, 2, 60).kind, ITEM_NONE);
}

static void survives_each_failed_allocation(void **state)
{
    struct scene *scene = *state;
    struct fault_plan *faults = &scene->fixture->host->memory_faults;
    show_with(scene, "canvas:\n  load:\n    out: [44, 8]\n");
    for (uint64_t failing = 1;; failing++) {
        faults->operations = 0;
        faults->fail_at = failing;
        bool is_shown = flow_view_show(&scene->view, scene->plan, &scene->plan->flows[0]);
        faults->fail_at = 0;
        draw(scene, 40, 10, (struct run_sample){0});
        assert_int_equal(is_shown, faults->operations < failing);
        if (is_shown)
            break;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(draws_a_flow),
        SCENE_TEST(scrolls_to_the_selection),
        SCENE_TEST(shows_a_run_without_moving_anything),
        SCENE_TEST(shows_a_run_on_a_flow_edited_since),
        SCENE_TEST(draws_a_half_built_flow),
        SCENE_TEST(crossings_differ_from_junctions),
        SCENE_TEST(a_join_of_two_sorts_fits_a_small_pane),
        SCENE_TEST(draws_the_selected_wire_and_a_new_one),
        SCENE_TEST(keeps_to_given_positions),
        SCENE_TEST(ignores_positions_that_are_absurdly_far_apart),
        SCENE_TEST(leaves_out_wires_that_would_take_too_long),
        SCENE_TEST(adding_to_one_part_keeps_it_in_its_place),
        SCENE_TEST(moves_along_the_flow),
        SCENE_TEST(cycles_through_the_wires_of_a_box),
        SCENE_TEST(selection_and_marks_follow_names),
        SCENE_TEST(finds_what_is_under_the_mouse),
        SCENE_TEST(survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
