#include "scene.h"
#include "terminal/layout_files.h"
#include "terminal/theme.h"
#include "views/arrangement.h"

#include <sys/stat.h>

static void add_user_file(struct scene *scene, const char *folder, const char *text)
{
    mkdir("weir", 0700);
    mkdir(weir_arena_format(&scene->fixture->arena, "weir/%s", folder), 0700);
    write_file(weir_arena_format(&scene->fixture->arena, "weir/%s/mine.yaml", folder), text);
}

static void every_theme_suits_every_terminal(void **state)
{
    static const int colour_counts[] = {0, 8, 16, 256};
    struct scene *scene = *state;
    const char **names = layout_names(&scene->fixture->arena, LAYOUT_THEME);
    assert_string_equal(names[0], "basic");
    for (size_t i = 0; names[i]; i++)
        for (size_t j = 0; j < WEIR_COUNT(colour_counts); j++) {
            struct theme theme;
            assert_true(theme_load(scene->fixture->host, names[i], colour_counts[j], &theme, &(struct weir_error){0}));
            for (size_t style = 0; style < STYLE_COUNT; style++)
                assert_true(larger(theme.looks[style].foreground, theme.looks[style].background) < colour_counts[j]);
            struct look selected = theme.looks[STYLE_SELECTED];
            assert_true(selected.attributes & ATTRIBUTE_REVERSE ||
                        selected.background != theme.looks[STYLE_PLAIN].background);
        }
}

static void a_users_theme_changes_only_what_it_names(void **state)
{
    struct scene *scene = *state;
    struct weir_error error = {0};
    struct theme usual, mine;
    add_user_file(scene, "themes", "\xef\xbb\xbfweir_layout: 1\r\nstyles:\r\n  error: Bold underline 196 on Blue\r\n");
    assert_true(theme_load(scene->fixture->host, NULL, 256, &usual, &error));
    assert_true(theme_load(scene->fixture->host, "mine", 256, &mine, &error));
    usual.looks[STYLE_ERROR] = (struct look){196, 4, ATTRIBUTE_BOLD | ATTRIBUTE_UNDERLINE};
    assert_memory_equal(&usual, &mine, sizeof mine);
    assert_false(theme_load(scene->fixture->host, "none", 256, &mine, &error));
    assert_contains(error.message, "basic, dark, default, light, mine, monochrome");
}

static void assert_tiled(const struct area areas[PANE_COUNT], struct area whole, unsigned idle)
{
    int cells = 0;
    for (int i = 0; i < PANE_COUNT; i++) {
        cells += areas[i].width * areas[i].height;
        assert_int_equal(area_overlap(areas[i], whole).width, idle & PANE_BIT(i) ? 0 : areas[i].width);
        for (int j = 0; j < i; j++)
            assert_int_equal(area_overlap(areas[i], areas[j]).width, 0);
    }
    assert_int_equal(cells, whole.width * whole.height);
}

static void every_arrangement_fills_every_screen(void **state)
{
    struct scene *scene = *state;
    const char **names = layout_names(&scene->fixture->arena, LAYOUT_ARRANGEMENT);
    assert_string_equal(names[2], "run");
    for (size_t i = 0; names[i]; i++) {
        struct arrangement *arrangement = arrangement_load(scene->fixture->host, names[i], &(struct weir_error){0});
        assert_non_null(arrangement);
        for (int size = 1; size < 260; size += 3)
            for (unsigned idle = 0; idle < PANE_BIT(PANE_COUNT); idle += 2) {
                struct area whole = {0, 1, size, 1 + size * 2 / 7};
                struct area areas[PANE_COUNT];
                arrangement_place(arrangement, whole, idle, areas);
                assert_tiled(areas, whole, idle);
                assert_true(areas[PANE_FLOW].width > 0);
            }
        arrangement_free(arrangement);
    }
}

static void sizes_and_variants_are_kept_to(void **state)
{
    struct scene *scene = *state;
    struct area areas[PANE_COUNT];
    add_user_file(scene, "arrangements",
                  "weir_layout: 1\nvariants:\n  - needs: [100, 0]\n"
                  "    columns: [{pane: gauges, size: 50%, most: 60}, {pane: flow}, {pane: details, size: 20}]\n"
                  "  - pane: flow\n");
    struct arrangement *arrangement = arrangement_load(scene->fixture->host, "mine", &(struct weir_error){0});
    arrangement_place(arrangement, (struct area){0, 0, 200, 30}, 0, areas);
    assert_memory_equal(&areas[PANE_FLOW], (&(struct area){60, 0, 120, 30}), sizeof *areas);
    arrangement_place(arrangement, (struct area){0, 0, 99, 30}, 0, areas);
    assert_int_equal(areas[PANE_FLOW].width, 99);
    arrangement_free(arrangement);
}

static void mistakes_are_named_with_their_line(void **state)
{
    static const struct {
        enum layout_kind kind;
        const char *text, *message;
    } mistakes[] = {
        {LAYOUT_THEME, "styles: {}", "mine.yaml:1: this weir reads files that begin with `weir_layout: 1`"},
        {LAYOUT_THEME, "weir_layout: 1\nstyles:\n  eror: red", ":3: unknown style \"eror\"; did you mean error?"},
        {LAYOUT_THEME, "weir_layout: 1\nstyles:\n  error: crimson", ":3: unknown colour or attribute \"crimson\""},
        {LAYOUT_THEME, "weir_layout: 1\nstyles:\n  error: 256", ":3: expected a whole number from 0 to 255"},
        {LAYOUT_THEME, "weir_layout: 1\nstyles:\n  error: #ff0000", ":3: expected words such as"},
        {LAYOUT_ARRANGEMENT, "weir_layout: 1\nvariants:\n  - pane: gauges", ":3: every variant needs the flow pane"},
        {LAYOUT_ARRANGEMENT, "weir_layout: 1\nvariants:\n  - rows: [{pane: flow}, {pane: flow}]", "placed twice"},
        {LAYOUT_ARRANGEMENT, "weir_layout: 1\nvariants:\n  - rows: [{pane: flow, sise: 3}]", "did you mean size?"},
        {LAYOUT_ARRANGEMENT, "weir_layout: 1\nvariants:\n  - rows: []", "needs a list of parts"},
    };
    struct scene *scene = *state;
    for (size_t i = 0; i < WEIR_COUNT(mistakes); i++) {
        struct weir_error error = {0};
        add_user_file(scene, mistakes[i].kind == LAYOUT_THEME ? "themes" : "arrangements", mistakes[i].text);
        if (mistakes[i].kind == LAYOUT_THEME)
            assert_false(theme_load(scene->fixture->host, "mine", 256, &(struct theme){0}, &error));
        else
            assert_null(arrangement_load(scene->fixture->host, "mine", &error));
        assert_contains(error.message, mistakes[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(every_theme_suits_every_terminal),     SCENE_TEST(a_users_theme_changes_only_what_it_names),
        SCENE_TEST(every_arrangement_fills_every_screen), SCENE_TEST(sizes_and_variants_are_kept_to),
        SCENE_TEST(mistakes_are_named_with_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
