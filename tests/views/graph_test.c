/* The canvas needs no flow: here it draws tasks that are wired by success, failure and completion. */
#include "scene.h"

enum { LOAD, ARCHIVE, ALERT, TIDY, TASK_COUNT };
enum { SUCCESS, FAILURE, COMPLETION };

struct tasks {
    struct graph_port outcomes[3], inputs[1];
    struct graph_node nodes[TASK_COUNT];
    struct graph_edge edges[3];
    size_t upstream_first[TASK_COUNT];
    struct canvas_graph graph;
};

static void show_tasks(struct canvas *canvas, struct tasks *tasks)
{
    *tasks = (struct tasks){
        .outcomes = {{.id = SUCCESS}, {.id = FAILURE}, {.id = COMPLETION}},
        .nodes = {[LOAD] = {.name = "load", .subtitle = "sales", .outputs = tasks->outcomes, .output_count = 2},
                  [ARCHIVE] = {.name = "archive",
                               .subtitle = "move",
                               .inputs = tasks->inputs,
                               .input_count = 1,
                               .outputs = &tasks->outcomes[COMPLETION],
                               .output_count = 1},
                  [ALERT] = {.name = "alert",
                             .subtitle = "notify",
                             .note = "wakes someone",
                             .inputs = tasks->inputs,
                             .input_count = 1},
                  [TIDY] = {.name = "tidy", .subtitle = "delete", .inputs = tasks->inputs, .input_count = 1}},
        .edges =
            {{.from = LOAD, .output = SUCCESS, .to = ARCHIVE, .look = {.style = STYLE_GOOD}},
             {.from = LOAD, .output = FAILURE, .to = ALERT, .look = {.style = STYLE_ERROR, .label.text = {"failed"}}},
             {.from = ARCHIVE,
              .output = COMPLETION,
              .to = TIDY,
              .look = {.style = STYLE_WIRE, .label.text = {"done"}}}},
        .upstream_first = {LOAD, ARCHIVE, ALERT, TIDY},
        .graph = {.name = "nightly",
                  .nodes = tasks->nodes,
                  .node_count = TASK_COUNT,
                  .edges = tasks->edges,
                  .edge_count = WEIR_COUNT(tasks->edges),
                  .upstream_first = tasks->upstream_first},
    };
    assert_true(canvas_show(canvas, &tasks->graph));
}

static size_t cells_in_style(const struct surface *surface, enum style style)
{
    size_t count = 0;
    for (int i = 0; i < surface->width * surface->height; i++)
        count += surface->cells[i].style == style;
    return count;
}

static void draws_a_graph_that_is_no_flow(void **state)
{
    struct scene *scene = *state;
    struct canvas *canvas = &scene->view.canvas;
    struct tasks tasks;
    show_tasks(canvas, &tasks);
    const struct diagram *layout = canvas->diagram;
    tasks.nodes[LOAD].look = (struct node_look){.tag.text = {"Flow"}, .badge.text = {"✓"}};
    tasks.nodes[ARCHIVE].look = (struct node_look){.figure.text = {"2 of 4"}, .bar = {2, 4, STYLE_GAUGE}};
    canvas_draw(canvas, &scene->surface, scene_blank(scene, 48, 18));
    assert_screen(scene, "canvas_tasks");
    assert_true(cells_in_style(&scene->surface, STYLE_GOOD) && cells_in_style(&scene->surface, STYLE_ERROR));
    assert_ptr_equal(canvas->diagram, layout);
}

static void navigates_a_graph_that_is_no_flow(void **state)
{
    struct scene *scene = *state;
    struct canvas *canvas = &scene->view.canvas;
    struct tasks tasks;
    show_tasks(canvas, &tasks);
    const struct {
        enum direction direction;
        size_t node;
    } moves[] = {{DIRECTION_UP, LOAD},    {DIRECTION_DOWN, ARCHIVE}, {DIRECTION_DOWN, TIDY},
                 {DIRECTION_UP, ARCHIVE}, {DIRECTION_RIGHT, ALERT},  {DIRECTION_UP, LOAD}};
    WEIR_EACH (move, moves, WEIR_COUNT(moves)) {
        canvas_select(canvas, canvas_neighbour(canvas, canvas->selected, move->direction));
        assert_int_equal(canvas->selected.node, move->node);
    }
    canvas_cycle_wires(canvas, -1);
    assert_true(canvas->selected.kind == ITEM_WIRE && canvas->selected.node == ALERT);

    tasks.nodes[TIDY].has_position = true;
    tasks.nodes[TIDY].position = (struct point){70, 3};
    assert_true(canvas_show(canvas, &tasks.graph));
    assert_true(canvas->selected.kind == ITEM_WIRE && canvas->selected.node == ALERT);
    assert_int_equal(canvas_position(canvas, TIDY).x, 70);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(draws_a_graph_that_is_no_flow),
        SCENE_TEST(navigates_a_graph_that_is_no_flow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
