#include "scene.h"
#include "views/grid.h"

#include <limits.h>
#include <unistd.h>

#define ENDLESS_ROWS                                                                                                   \
    "      many: {type: row_generator, rows: 1000000000}\n      counted: {type: row_count, input: many}\n"

static const char people_flow[] =
    "weir: 1\nflows:\n  f:\n    components:\n"
    "      people: {type: csv_source, path: people.csv, columns: {Id: int, Born: date, Owes: \"decimal(9,2)\"}}\n"
    "      out: {type: csv_destination, input: people, path: out.csv}\n" ENDLESS_ROWS;

static void show_people(struct scene *scene)
{
    write_file("people.csv", "Id,Name,Born,Owes,Remark\n"
                             "1,Ann,1990-02-01,12.5,\"\"\n"
                             "2,山田太郎,soon,1200,\"two\nlines\"\n"
                             "3,Zoe\xcc\x88,,-0.07,\x1b[31mred\n"
                             "10,Ann,1971-12-24,,a remark that is much too long for its column to show\n");
    scene_show(scene, people_flow);
}

static void finish_loading(struct grid *grid)
{
    while (grid_poll(grid))
        weir_run_wait(grid->run, 5);
}

static void preview(struct scene *scene, struct grid *grid, const char *output, size_t rows)
{
    grid->memory = scene->fixture->memory;
    grid->output = weir_label_format("%s", output);
    struct weir_run_options options = preview_options(NULL, (const char *[]){"f"}, output, rows);
    struct weir_run *run = weir_run_start(scene->project, &options, &(struct weir_error){0});
    if (weir_run_wait(run, -1) == WEIR_SUCCEEDED)
        grid_take_rows(grid, weir_run_rows(run, grid->memory));
    else
        grid_fail(grid, weir_error_text(weir_run_error(run)));
    weir_run_free(run);
}

static const char *draw(struct scene *scene, struct grid *grid, int width, int height)
{
    struct area frame = scene_blank(scene, width, height);
    grid_draw(grid, &scene->surface, surface_frame(&scene->surface, frame, STYLE_BORDER, grid_title(grid).text));
    return scene_text(scene);
}

static void marks_nulls_and_errors_and_writes_nothing(void **state)
{
    struct scene *scene = *state;
    struct grid grid = {0};
    show_people(scene);
    preview(scene, &grid, "people", GRID_ROWS);
    draw(scene, &grid, 80, 9);
    assert_screen(scene, "grid");
    grid.shows_profile = true;
    draw(scene, &grid, 100, 8);
    assert_screen(scene, "grid_profile");
    assert_int_equal(access("out.csv", F_OK), -1);
    grid_close(&grid);
}

static void scrolls_to_the_cursor(void **state)
{
    struct scene *scene = *state;
    struct grid grid = {0};
    show_people(scene);
    preview(scene, &grid, "people", GRID_ROWS);
    grid_move(&grid, 3, INT_MAX);
    draw(scene, &grid, 36, 8);
    assert_screen(scene, "grid_scrolled");
    grid_point(&grid, 6, 3);
    assert_int_equal(grid.column, grid.first_column);
    assert_int_equal(grid.row, 1);
    for (int size = 0; size < 12; size++)
        draw(scene, &grid, size, size);
    grid_close(&grid);
}

static void says_when_it_is_a_sample(void **state)
{
    struct scene *scene = *state;
    struct grid grid = {0};
    show_people(scene);
    preview(scene, &grid, "counted", 100);
    assert_contains(draw(scene, &grid, 60, 8), "counted · the first 100 rows");
    grid_close(&grid);
}

static void shows_a_failure_in_place_of_rows(void **state)
{
    struct scene *scene = *state;
    struct grid grid = {0};
    scene_show(scene, people_flow);
    preview(scene, &grid, "people", 10);
    assert_contains(draw(scene, &grid, 200, 5), "people.csv");
    assert_contains(grid_title(&grid).text, "failed");
    grid_close(&grid);
}

static void taps_a_run(void **state)
{
    struct scene *scene = *state;
    struct grid grid = {.memory = scene->fixture->memory};
    struct weir_run_options options = {.mode = WEIR_DRY_RUN, .tappable = true, .start_paused = true};
    scene_show(scene, "weir: 1\nflows:\n  f:\n    components:\n" ENDLESS_ROWS);
    struct weir_run *run = weir_run_start(scene->project, &options, &(struct weir_error){0});
    grid_tap(&grid, run, "many", 50);
    assert_true(grid_poll(&grid));
    assert_contains(draw(scene, &grid, 60, 8), "Waiting for rows");
    weir_run_pause(run, false);
    finish_loading(&grid);
    weir_run_free(run);
    assert_contains(draw(scene, &grid, 60, 8), "many · a sample: 50 rows from the run");
    grid_close(&grid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(marks_nulls_and_errors_and_writes_nothing),
        SCENE_TEST(scrolls_to_the_cursor),
        SCENE_TEST(says_when_it_is_a_sample),
        SCENE_TEST(shows_a_failure_in_place_of_rows),
        SCENE_TEST(taps_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
