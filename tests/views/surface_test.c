#include "scene.h"

static void text_is_cut_with_an_ellipsis(void **state)
{
    struct scene *scene = *state;
    struct area area = scene_blank(scene, 6, 5);
    assert_int_equal(surface_text(&scene->surface, area, 0, 0, STYLE_PLAIN, "abcdef"), 6);
    assert_int_equal(surface_text(&scene->surface, area, 0, 1, STYLE_PLAIN, "abcdefg"), 6);
    surface_text(&scene->surface, area, 0, 2, STYLE_PLAIN, "日本語です");
    surface_text(&scene->surface, area, -3, 3, STYLE_PLAIN, "日本語");
    assert_int_equal(surface_text_before(&scene->surface, area, 5, 4, STYLE_PLAIN, "e\u0301!"), 3);
    assert_string_equal(scene_text(scene), "abcdef\nabcde…\n日本…\n 語\n   e\u0301!\n");
}

static void control_characters_are_spelt_out(void **state)
{
    struct scene *scene = *state;
    const char *text = "a\x1b[2J\n\t\xff\xc2\x9b\xe2\x80\xae"
                       "b\xe2\x80\xac";
    struct area area = scene_blank(scene, 60, 2);
    assert_int_equal(surface_text(&scene->surface, area, 0, 0, STYLE_PLAIN, text), text_width(text));
    surface_put(&scene->surface, area, 0, 1, 0x1b, STYLE_PLAIN);
    assert_string_equal(scene_text(scene), "a\\x1b[2J\\n\\t\\xff\\u009b\\u202eb\\u202c\n\ufffd\n");
}

static void half_a_wide_character_is_never_left(void **state)
{
    struct scene *scene = *state;
    struct area area = scene_blank(scene, 6, 3);
    for (int y = 0; y < 3; y++)
        surface_text(&scene->surface, area, 0, y, STYLE_PLAIN, "日本語");
    surface_put(&scene->surface, area, 2, 0, 'x', STYLE_PLAIN);
    surface_put(&scene->surface, area, 3, 1, U'字', STYLE_PLAIN);
    surface_fill(&scene->surface, (struct area){1, 2, 2, 1}, STYLE_PLAIN);
    assert_string_equal(scene_text(scene), "日x 語\n日 字\n    語\n");
}

static void ascii_keeps_the_layout(void **state)
{
    struct scene *scene = *state;
    scene->surface.ascii = true;
    struct area inside = surface_frame(&scene->surface, scene_blank(scene, 12, 3), STYLE_BORDER, "Title");
    surface_text(&scene->surface, inside, 0, 0, STYLE_PLAIN, "日e\u0301é↑█");
    assert_string_equal(scene_text(scene), "+ Title ---+\n|??e?^#    |\n+----------+\n");
}

static void paragraphs_wrap_at_spaces_and_line_ends(void **state)
{
    struct scene *scene = *state;
    const char *text = "one two three\n\nunbreakable 日本語です";
    assert_int_equal(surface_paragraph(&scene->surface, scene_blank(scene, 7, 6), 0, STYLE_PLAIN, text), 7);
    assert_int_equal(paragraph_height(text, 7), 7);
    assert_string_equal(scene_text(scene), "one two\nthree\n\nunbreak\nable\n日本語\n");
    assert_int_equal(paragraph_height("ab", 0), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(text_is_cut_with_an_ellipsis),
        SCENE_TEST(control_characters_are_spelt_out),
        SCENE_TEST(half_a_wide_character_is_never_left),
        SCENE_TEST(ascii_keeps_the_layout),
        SCENE_TEST(paragraphs_wrap_at_spaces_and_line_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
