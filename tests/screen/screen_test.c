/* Plays the key scripts in scripts/ on the real program, each in a fresh copy of data/ and the samples' data.
 * `screen_test WORD` plays those whose titles hold WORD. A script starts at "=== title", and its lines are:
 *
 *   start 80x24 COMMAND    run the command on a terminal of that size, and wait until the designer is drawn
 *   do ACTION...           press each action's first key, or reach it through the palette
 *   press KEY...           type TEXT           paste TEXT          resize 100x30
 *   click TEXT             drag TEXT -> TEXT   wheel TEXT          signal NAME, or `signal hang-up`
 *   see TEXT               wait until the text is on the screen; runs of spaces are alike
 *   miss TEXT              wait until it is gone
 *   screen                 wait for exactly the lines that follow, each after a |
 *   terminal STATE         wait until it is `restored`, `ascii`, `colourless`, `coloured` or `mouseless`
 *   reversed TEXT          the text is shown in reverse video
 *   ends STATUS            wait for the exit; a signal gives 128 plus its number
 *   sh COMMAND             a shell command that must succeed
 *   workbook FILE COUNT    write one that is slow to read; see slow_workbook.sh
 *   until COMMAND          wait until it does
 *   keys-under N           fewer than N keys have been pressed since the start */
#include "designer/model/paths.h"
#include "designer/shell/action.h"
#include "screen/emulator.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <utf8proc.h>

#define SCRIPTS WEIR_SOURCE_DIR "/tests/screen/scripts"

enum { MAX_SCRIPTS = 200, MAX_ACTIONS = 200 };

struct player {
    const char *script; /* what is left of it */
    struct fixture *fixture;
    struct emulator emulator;
    const char *line;
    long keys;
};

static bool performed[MAX_ACTIONS];

static void require(struct player *player, bool holds, const char *detail)
{
    if (holds)
        return;
    if (player->emulator.terminal)
        fputs(emulator_text(&player->emulator), stderr);
    fail_msg("at `%s` %s", player->line, detail);
}

static void await(struct player *player, bool (*holds)(struct emulator *, const char *), const char *argument)
{
    require(player, emulator_await(&player->emulator, holds, argument), "");
}

static char *take_line(struct player *player)
{
    size_t length = strcspn(player->script, "\n");
    char *line = weir_arena_copy(&player->fixture->arena, player->script, length);
    player->script += length + (player->script[length] == '\n');
    return line;
}

/* ---- Input */

static void press_key(struct player *player, uint32_t key)
{
    require(player, key, "there is no such key");
    emulator_press(&player->emulator, key);
    player->keys++;
}

static void type(struct player *player, char *text)
{
    for (int32_t character; *text; press_key(player, (uint32_t)character))
        text += utf8proc_iterate((const uint8_t *)text, -1, &character);
}

static void press(struct player *player, char *keys)
{
    for (char *name; (name = strsep(&keys, " "));)
        press_key(player, key_parse(name));
}

static void perform(struct player *player, char *names)
{
    for (char *name; (name = strsep(&names, " "));) {
        size_t index = 0;
        while (action_at(index) && strcmp(action_at(index)->name, name) != 0)
            index++;
        require(player, action_at(index), "there is no such action");
        performed[index] = true;
        const char *keys = action_at(index)->keys;
        if (keys) {
            press(player, weir_arena_copy(&player->fixture->arena, keys, strcspn(keys, " ")));
        } else {
            press_key(player, ':');
            type(player, name);
            press_key(player, PRESS_ENTER);
        }
    }
}

static void paste(struct player *player, char *text)
{
    for (char *next = text; (next = strstr(next, "\\n")); next += 2)
        memcpy(next, (const char[]){'\r', '\n'}, 2);
    emulator_paste(&player->emulator, text);
}

static void use_button(struct player *player, const char *text, int button, bool pressed)
{
    int x = 0, y = 0;
    await(player, emulator_shows, text);
    emulator_find(&player->emulator, text, &x, &y);
    emulator_mouse(&player->emulator, x, y, button, pressed);
}

static void click(struct player *player, char *text)
{
    use_button(player, text, 1, true);
    vterm_mouse_button(player->emulator.terminal, 1, false, VTERM_MOD_NONE);
}

static void drag(struct player *player, char *from)
{
    char *arrow = strstr(from, " -> ");
    require(player, arrow, "there is no arrow");
    *arrow = '\0';
    await(player, emulator_shows, arrow + 4);
    use_button(player, from, 1, true);
    use_button(player, arrow + 4, 1, false);
}

static void wheel(struct player *player, char *text)
{
    use_button(player, text, 5, true);
}

/* ---- The program */

static bool shows_designer(struct emulator *emulator, const char *unused)
{
    return emulator_shows(emulator, " weir  ") || emulator_has_ended(emulator, unused);
}

static void start(struct player *player, char *rest)
{
    int width = (int)strtol(rest, &rest, 10), height = (int)strtol(rest + 1, &rest, 10);
    emulator_stop(&player->emulator);
    emulator_start(&player->emulator, player->fixture, width, height, rest);
    player->keys = 0;
    await(player, shows_designer, NULL);
}

static void resize(struct player *player, char *rest)
{
    int width = (int)strtol(rest, &rest, 10);
    emulator_resize(&player->emulator, width, (int)strtol(rest + 1, NULL, 10));
}

static void send_signal(struct player *player, char *name)
{
    if (strcmp(name, "hang-up") == 0)
        emulator_hang_up(&player->emulator);
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigabbrev_np(number) && strcmp(sigabbrev_np(number), name) == 0)
            kill(player->emulator.child, number);
}

static void ends(struct player *player, char *wanted)
{
    await(player, emulator_has_ended, NULL);
    int status = player->emulator.status;
    status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    while (emulator_read(&player->emulator, 0))
        continue;
    require(player, status == strtol(wanted, NULL, 10), weir_label_format("the status is %d", status).text);
}

static void shell(struct player *player, char *command)
{
    const char *output = "";
    int status = run_shell(player->fixture, &output, "%s", command);
    require(player, status == 0, output);
}

static void workbook(struct player *player, char *arguments)
{
    shell(player,
          weir_arena_format(&player->fixture->arena, WEIR_SOURCE_DIR "/tests/screen/slow_workbook.sh %s", arguments));
}

static bool succeeds(struct emulator *emulator, const char *command)
{
    const char *output;
    return run_shell(emulator->fixture, &output, "%s", command) == 0;
}

static void until(struct player *player, char *command)
{
    await(player, succeeds, command);
}

/* ---- What is shown */

static const char *single_spaced(struct weir_text *result, const char *text)
{
    for (; *text; text++)
        if (*text != ' ' || text[1] != ' ')
            weir_text_append(result, text, 1);
    return weir_text_string(result);
}

static bool has(struct emulator *emulator, const char *text)
{
    struct weir_text shown = {.memory = emulator->fixture->memory}, wanted = shown;
    bool found = strstr(single_spaced(&shown, emulator_text(emulator)), single_spaced(&wanted, text));
    weir_text_free(&shown);
    weir_text_free(&wanted);
    return found;
}

static bool lacks(struct emulator *emulator, const char *text)
{
    return !has(emulator, text);
}

static void see(struct player *player, char *text)
{
    await(player, has, text);
}

static void miss(struct player *player, char *text)
{
    await(player, lacks, text);
}

static bool shows_exactly(struct emulator *emulator, const char *text)
{
    return strcmp(emulator_text(emulator), text) == 0;
}

static void screen(struct player *player, char *unused)
{
    (void)unused;
    const char *expected = "";
    while (*player->script == '|')
        expected = weir_arena_format(&player->fixture->arena, "%s%s\n", expected, take_line(player) + 1);
    await(player, shows_exactly, expected);
}

static bool is_in_state(struct emulator *emulator, const char *state)
{
    int width, height;
    bool coloured = false;
    vterm_get_size(emulator->terminal, &height, &width);
    for (int i = 0; i < width * height; i++) {
        VTermScreenCell cell = emulator_cell(emulator, i % width, i / width);
        coloured |= !VTERM_COLOR_IS_DEFAULT_FG(&cell.fg) || !VTERM_COLOR_IS_DEFAULT_BG(&cell.bg);
    }
    if (strcmp(state, "restored") == 0)
        return emulator_is_restored(emulator, NULL);
    if (strcmp(state, "ascii") == 0)
        return !emulator->sent_non_ascii;
    if (strcmp(state, "mouseless") == 0)
        return !emulator->reports_mouse;
    return strcmp(state, coloured ? "coloured" : "colourless") == 0;
}

static void terminal(struct player *player, char *state)
{
    await(player, is_in_state, state);
}

static bool is_reversed(struct emulator *emulator, const char *text)
{
    int x, y;
    return emulator_find(emulator, text, &x, &y) && emulator_cell(emulator, x, y).attrs.reverse;
}

static void reversed(struct player *player, char *text)
{
    await(player, is_reversed, text);
}

static void keys_under(struct player *player, char *limit)
{
    require(player, player->keys < strtol(limit, NULL, 10), weir_label_format("it took %ld", player->keys).text);
}

/* ---- Scripts */

static void play_line(struct player *player, char *line)
{
    static const struct {
        const char *word;
        void (*play)(struct player *player, char *rest);
    } commands[] = {
        {"start", start}, {"do", perform}, {"press", press},       {"type", type},         {"paste", paste},
        {"click", click}, {"drag", drag},  {"wheel", wheel},       {"resize", resize},     {"signal", send_signal},
        {"see", see},     {"miss", miss},  {"screen", screen},     {"terminal", terminal}, {"reversed", reversed},
        {"ends", ends},   {"sh", shell},   {"workbook", workbook}, {"until", until},       {"keys-under", keys_under},
    };
    player->line = weir_arena_text(&player->fixture->arena, line);
    const char *word = strsep(&line, " ");
    size_t i = 0;
    while (i < WEIR_COUNT(commands) && strcmp(commands[i].word, word) != 0)
        i++;
    if (i < WEIR_COUNT(commands))
        commands[i].play(player, line);
    else
        require(player, !*word || *word == '#', "there is no such command");
}

static void play(void **state)
{
    struct player *player = *state;
    shell(player, "cp " WEIR_SOURCE_DIR "/samples/data/*.csv " WEIR_SOURCE_DIR "/tests/screen/data/* .");
    while (*player->script && strncmp(player->script, "===", 3) != 0)
        play_line(player, take_line(player));
}

static int set_up_player(void **state)
{
    struct player *player = *state;
    return fixture_set_up((void **)&player->fixture);
}

static int tear_down_player(void **state)
{
    struct player *player = *state;
    emulator_stop(&player->emulator);
    return fixture_tear_down((void **)&player->fixture);
}

static void every_action_was_performed(void **state)
{
    (void)state;
    size_t missed = 0;
    for (size_t i = 0; action_at(i); i++) {
        assert_true(i < MAX_ACTIONS);
        if (!performed[i]) {
            print_error("no script does %s\n", action_at(i)->name);
            missed++;
        }
    }
    assert_int_equal(missed, 0);
}

int main(int count, char **arguments)
{
    static struct player players[MAX_SCRIPTS];
    static struct CMUnitTest tests[MAX_SCRIPTS + 1];
    struct fixture *library = NULL;
    fixture_set_up((void **)&library);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    struct file_names files = list_folder(&library->arena, SCRIPTS);
    size_t found = 0;
    for (size_t i = 0; i < files.count; i++) {
        const char *text = read_file(library, path_from(&library->arena, SCRIPTS, files.names[i]));
        for (; found < MAX_SCRIPTS && (text = strstr(text, "=== ")); text += strcspn(text, "\n")) {
            const char *title = weir_arena_copy(&library->arena, text + 4, strcspn(text + 4, "\n"));
            players[found].script = text + strcspn(text, "\n");
            tests[found] = (struct CMUnitTest){title, play, set_up_player, tear_down_player, &players[found]};
            found += count < 2 || strstr(title, arguments[1]);
        }
    }
    if (count < 2)
        tests[found++] = (struct CMUnitTest)cmocka_unit_test(every_action_was_performed);
    int failures = _cmocka_run_group_tests("screen", tests, found, NULL, NULL);
    return failures | fixture_tear_down((void **)&library);
}
