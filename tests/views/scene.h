/* A flow on a canvas and a surface to draw on, with made-up runs whose figures never vary. */
#pragma once

#include "support/testing.h"
#include "views/flow_view.h"

struct scene {
    struct fixture *fixture;
    struct weir_project *project;
    struct weir_plan *plan;
    struct flow_view view;
    struct surface surface;
};

/* A Lookup whose few misses rejoin through a Merge: orders, customers, customer, unknown, merged and out. */
extern const char merge_flow[];

int scene_set_up(void **state);
int scene_tear_down(void **state);
#define SCENE_TEST(function) cmocka_unit_test_setup_teardown(function, scene_set_up, scene_tear_down)

/* Shows the project's first flow, as an edit would: the old plan is freed first. */
void scene_show(struct scene *scene, const char *yaml);
size_t scene_index(const struct scene *scene, const char *component);
/* Blanks the surface, and gives all of it. */
struct area scene_blank(struct scene *scene, int width, int height);
/* The text lives in the fixture's arena. */
const char *scene_text(struct scene *scene);
/* Compares the surface with screens/NAME.txt. With WEIR_UPDATE_SCREENS set, writes that file instead. */
void assert_screen(struct scene *scene, const char *name);
void assert_screen_text(struct scene *scene, const char *name, const char *text);

/* A run of merge_flow that is still going on. Under SSIS's rules, the Merge holds every row. */
struct weir_recording *made_up_run(struct scene *scene, enum weir_scheduler scheduler);
