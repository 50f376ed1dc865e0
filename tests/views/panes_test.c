/* The details pane, and the views of a run. */
#include "scene.h"
#include "views/comparison.h"
#include "views/details.h"
#include "views/gauges.h"
#include "views/history_list.h"

#include <limits.h>

static struct area pane(struct scene *scene, int width, int height, const char *title)
{
    return surface_frame(&scene->surface, scene_blank(scene, width, height), STYLE_BORDER, title);
}

static void draw_details(struct scene *scene, struct scroll *scroll, int width, int height, struct run_sample sample)
{
    struct area inside = pane(scene, width, height, details_title(&scene->view).text);
    details_draw(scroll, &scene->surface, inside, &scene->view, sample, true);
    scroll_draw_thumb(scroll, &scene->surface, (struct area){0, 0, width, height});
}

static struct run_sample blowup(struct scene *scene)
{
    scene_show(scene, merge_flow);
    return sample_latest(made_up_run(scene, WEIR_SCHEDULER_SSIS));
}

static void details_of_a_component(void **state)
{
    struct scene *scene = *state;
    struct scroll scroll = {0};
    scene_show(scene, merge_flow);
    canvas_select_name(&scene->view.canvas, "customer");
    draw_details(scene, &scroll, 50, 20, (struct run_sample){0});
    assert_screen(scene, "details");
    draw_details(scene, &scroll, 30, 12, (struct run_sample){0});
    scroll_by(&scroll, INT_MAX);
    draw_details(scene, &scroll, 30, 12, (struct run_sample){0});
    assert_screen(scene, "details_narrow");
}

static void details_of_a_wire_in_a_run(void **state)
{
    struct scene *scene = *state;
    struct run_sample sample = blowup(scene);
    canvas_select(&scene->view.canvas, (struct canvas_item){ITEM_WIRE, scene_index(scene, "unknown"), 0});
    draw_details(scene, &(struct scroll){0}, 50, 16, sample);
    assert_screen(scene, "details_wire");
}

static void details_lead_with_problems(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, "weir: 1\nflows:\n  f:\n    components:\n      a: {type: row_generator}\n"
                      "      b: {type: sort, input: a, keys: [Idd]}\n");
    const char *message = scene->plan->problems[0].message;
    canvas_select_name(&scene->view.canvas, "b");
    draw_details(scene, &(struct scroll){0}, 250, 3, (struct run_sample){0});
    assert_contains(scene_text(scene), weir_arena_format(&scene->fixture->arena, "✗ %s", message));
    canvas_select(&scene->view.canvas, (struct canvas_item){ITEM_NONE, 0, 0});
    draw_details(scene, &(struct scroll){0}, 250, 3, (struct run_sample){0});
    assert_contains(scene_text(scene), weir_arena_format(&scene->fixture->arena, "✗ b: %s", message));
}

static void details_spell_out_a_tab_only_where_it_is_the_value(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, "weir: 1\nflows:\n  f:\n    components:\n      a: {type: csv_source, delimiter: \"\\t\"}\n"
                      "      b: {type: db_source, query: \"SELECT\\t1\"}\n");
    draw_details(scene, &(struct scroll){0}, 100, 12, (struct run_sample){0});
    assert_contains(scene_text(scene), "Delimiter     \\t");
    canvas_select_name(&scene->view.canvas, "b");
    draw_details(scene, &(struct scroll){0}, 100, 12, (struct run_sample){0});
    assert_contains(scene_text(scene), "SELECT 1");
}

static void gauges_say_who_waits_for_whom(void **state)
{
    struct scene *scene = *state;
    struct run_sample sample = blowup(scene);
    gauges_draw(&(struct scroll){0}, &scene->surface, pane(scene, 100, 13, "Gauges"), sample, "customer", true);
    assert_screen(scene, "gauges");
    gauges_draw(&(struct scroll){0}, &scene->surface, pane(scene, 34, 14, "Gauges"), sample, "customer", true);
    assert_screen(scene, "gauges_narrow");
    scene->surface.ascii = true;
    gauges_draw(&(struct scroll){0}, &scene->surface, pane(scene, 56, 13, "Gauges"), sample, "customer", true);
    assert_screen(scene, "gauges_ascii");
}

static void a_healthy_run_has_no_wait_chain(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    assert_int_equal(sample_wait_chain(sample_latest(made_up_run(scene, WEIR_SCHEDULER_WEIR))).wire_count, 0);
}

static void status_shortens_to_fit(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    struct monitor monitor = {.loaded = made_up_run(scene, WEIR_SCHEDULER_SSIS)};
    scene_blank(scene, 110, 6);
    for (int y = 0; y < 4; y++)
        run_status_draw(&scene->surface, (struct area){25 * y, y, 110 - 25 * y, 1}, &monitor, "load");
    monitor.loaded->summary.outcome = WEIR_SUCCEEDED;
    run_status_draw(&scene->surface, (struct area){0, 4, 110, 1}, &monitor, "load");
    monitor_scrub(&monitor, "load", -10);
    run_status_draw(&scene->surface, (struct area){0, 5, 110, 1}, &monitor, "load");
    assert_screen(scene, "status");
}

static void scrubs_along_the_timeline(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    struct monitor monitor = {.loaded = made_up_run(scene, WEIR_SCHEDULER_SSIS)};
    monitor_scrub(&monitor, "load", INT_MIN);
    assert_int_equal(monitor_sample(&monitor, "load").index, 0);
    monitor_scrub(&monitor, "load", 19);
    struct run_sample sample = monitor_sample(&monitor, "load");
    struct area inside = pane(scene, 71, 8, "Timeline");
    timeline_draw(&scene->surface, inside, sample, "merged");
    assert_screen(scene, "timeline");
    assert_int_equal(timeline_sample_at(inside, sample, 49), 19);
    monitor_scrub_to_peak(&monitor, "load");
    assert_false(monitor.scrubbing);
    assert_null(monitor_sample(&monitor, "another").recording);
}

static void compares_two_runs(void **state)
{
    struct scene *scene = *state;
    scene_show(scene, merge_flow);
    struct weir_recording *runs[] = {made_up_run(scene, WEIR_SCHEDULER_SSIS), made_up_run(scene, WEIR_SCHEDULER_WEIR)};
    for (size_t i = 0; i < WEIR_COUNT(runs); i++) {
        runs[i]->summary.id = 41 + (int64_t)i;
        runs[i]->summary.outcome = WEIR_SUCCEEDED;
    }
    comparison_draw(&(struct scroll){0}, &scene->surface, pane(scene, 80, 17, "Compare"), runs[0], runs[1]);
    assert_screen(scene, "comparison");

    struct history_list list = {
        .runs = (struct weir_run_summary[]){runs[1]->summary, runs[0]->summary}, .count = 2, .marked_id = 42};
    list.runs[1].outcome = WEIR_FAILED;
    list.runs[1].failed_component = "out";
    history_list_move(&list, INT_MAX);
    assert_int_equal(history_list_selected(&list)->id, 41);
    history_list_draw(&list, &scene->surface, pane(scene, 80, 5, "History"));
    assert_screen(scene, "history");
}

static void monitor_follows_a_run_into_the_history(void **state)
{
    struct scene *scene = *state;
    struct weir_error error = {0};
    struct weir_run_options options = {.mode = WEIR_DRY_RUN};
    struct monitor monitor = {.host = scene->fixture->host};
    scene_show(scene, merge_flow);
    struct weir_run *run = weir_run_start(scene->project, &options, &error);
    monitor_watch(&monitor, run, scene->project, &options);
    while (monitor_poll(&monitor) == WEIR_RUNNING)
        weir_run_wait(run, 10);
    weir_run_free(run);

    assert_true(monitor_open(&monitor, monitor_sample(&monitor, "load").recording->summary.id, &error));
    struct run_sample sample = monitor_sample(&monitor, "load");
    assert_false(sample_is_live(sample));
    assert_int_equal(sample_gauges(sample)->components[scene_index(scene, "out")].rows_in, 1000);
    monitor.loaded->sample_count = 1;
    timeline_draw(&scene->surface, scene_blank(scene, 80, 3), sample_latest(monitor.loaded), NULL);
    assert_contains(scene_text(scene), "too short to chart");
    monitor_clear(&monitor);
}

/* Whatever the size, nothing may be drawn outside the area that was given. */
static void every_view_stays_in_its_area(void **state)
{
    struct scene *scene = *state;
    struct run_sample sample = blowup(scene);
    struct monitor monitor = {.loaded = made_up_run(scene, WEIR_SCHEDULER_SSIS)};
    struct history_list list = {.runs = &monitor.loaded->summary, .count = 1};
    struct surface *surface = &scene->surface;
    for (int width = 0; width < 60; width += 1 + width / 8)
        for (int height = 0; height < 14; height += 1 + height / 4) {
            struct area area = {3, 3, width, height};
            surface_fill(surface, scene_blank(scene, 70, 20), STYLE_MATCH);
            flow_view_draw(&scene->view, surface, area, sample);
            details_draw(&(struct scroll){0}, surface, area, &scene->view, sample, true);
            gauges_draw(&(struct scroll){0}, surface, area, sample, "merged", true);
            timeline_draw(surface, area, sample, "merged");
            run_status_draw(surface, area, &monitor, "load");
            comparison_draw(&(struct scroll){0}, surface, area, sample.recording, monitor.loaded);
            history_list_draw(&list, surface, area);
            for (int i = 0; i < surface->width * surface->height; i++)
                if (!area_holds(area, i % surface->width, i / surface->width))
                    assert_int_equal(surface->cells[i].style, STYLE_MATCH);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(details_of_a_component),
        SCENE_TEST(details_of_a_wire_in_a_run),
        SCENE_TEST(details_lead_with_problems),
        SCENE_TEST(details_spell_out_a_tab_only_where_it_is_the_value),
        SCENE_TEST(gauges_say_who_waits_for_whom),
        SCENE_TEST(a_healthy_run_has_no_wait_chain),
        SCENE_TEST(status_shortens_to_fit),
        SCENE_TEST(scrubs_along_the_timeline),
        SCENE_TEST(compares_two_runs),
        SCENE_TEST(monitor_follows_a_run_into_the_history),
        SCENE_TEST(every_view_stays_in_its_area),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
