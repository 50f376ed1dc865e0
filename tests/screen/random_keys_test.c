/* Random keys, clicks and resizes, with no terminal. Nothing may crash or leak, and undoing everything must give back
 * the original file. WEIR_RANDOM_KEYS sets their number, and WEIR_SEED the seed.
 *
 * It stays in the fixture's folder and away from servers: a path that leads out is cancelled before it can be
 * accepted, and a row that would add a connection to a server, a command or a mail cannot be
 * chosen. Requests, such as for $EDITOR, are
 * never granted. */
#include "designer/designer.h"
#include "designer/features/preview/preview.h"
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_EVENTS = 4000, EVENTS_A_SESSION = 500, MAX_COMPONENTS = 30 };

struct monkey {
    struct fixture *fixture;
    struct designer *designer;
    struct surface surface;
    uint64_t seed;
    size_t steps_seen, counts_seen, highlights_seen;
};

/* The cursor and the mouse both pass over a heading. */
static void bar_servers(struct designer *designer)
{
    const char *text = weir_project_text(designer->workspace->project);
    assert_true(!strstr(text, "type: postgres") && !strstr(text, "type: odbc") && !strstr(text, "type: sqlserver"));
    assert_true(!strstr(text, "type: command") && !strstr(text, "type: mail") && !strstr(text, "type: smtp"));
    if (!designer->dialog)
        return;
    struct list *list = &designer->dialog->list;
    for (size_t i = 0; i < list->count; i++) {
        const void *item = list->rows[i].item;
        list->rows[i].heading |=
            item == weir_connection_type_find("postgres") || item == weir_connection_type_find("odbc") ||
            item == weir_connection_type_find("sqlserver") || item == weir_connection_type_find("smtp") ||
            item == weir_task_type_find("command") || item == weir_task_type_find("mail");
    }
    list_move(list, 0);
}

static void send(struct monkey *monkey, struct event event)
{
    designer_handle(monkey->designer, &event);
    bar_servers(monkey->designer);
    monkey->highlights_seen += monkey->designer->dialog && monkey->designer->dialog->highlights;
    designer_draw(monkey->designer, &monkey->surface);
    monkey->designer->request = REQUEST_NONE;
}

/* Gives the preview and the counts time to come, as a user would. */
static void pause_for_rows(struct monkey *monkey)
{
    enum { PATIENCE_MILLISECONDS = 500 };
    struct designer *designer = monkey->designer;
    send(monkey, (struct event){.kind = EVENT_NONE});
    bool is_waiting = designer->dialog && designer->dialog->waiting;
    if (is_waiting || designer->preview->fetch)
        background_wait(is_waiting ? designer->dialog->spec.work : designer->preview->fetch, PATIENCE_MILLISECONDS);
    send(monkey, (struct event){.kind = EVENT_NONE});
    monkey->counts_seen += designer->dialog && designer->dialog->spec.subject.rows && designer->dialog->spec.work;
    monkey->steps_seen += shown_step_count(designer->preview) > 0;
}

static void press(struct monkey *monkey, uint32_t key)
{
    send(monkey, (struct event){.kind = EVENT_KEY, .key = key});
}

static int random_int(struct monkey *monkey, int bound)
{
    return (int)random_below(&monkey->seed, (uint64_t)bound);
}

/* Mostly one that does something where the keys are going. */
static uint32_t random_key(struct monkey *monkey)
{
    static const uint32_t typed[] = U"abcdeijlmnorstuCQT_ 012*(),+\"[]é日\u0301";
    const struct preferences *preferences = &monkey->designer->preferences;
    enum scope scope = current_scope(monkey->designer);
    if (monkey->designer->dialog && random_int(monkey, 3) == 0)
        return random_int(monkey, 2) ? PRESS_ENTER : PRESS_DOWN;
    if (scope == SCOPE_FLOW && random_int(monkey, 6) == 0)
        return random_int(monkey, 2) ? PRESS_ENTER : 'a';
    if (scope == SCOPE_FLOW && random_int(monkey, 20) == 0)
        return 'p';
    if (scope == SCOPE_FLOW && random_int(monkey, 8) == 0)
        return (const uint32_t[]){'#', '%', 'c', 'f'}[random_int(monkey, 4)];
    if (scope == SCOPE_FLOW && monkey->designer->view.graph.group_count && random_int(monkey, 6) == 0)
        return random_int(monkey, 2) ? 'W' : 'Z';
    if (scope == SCOPE_ROWS && random_int(monkey, 2))
        return (const uint32_t[]){PRESS_ENTER, PRESS_ENTER, 'l', 'c', 'a'}[random_int(monkey, 5)];
    if (random_int(monkey, scope == SCOPE_TYPING ? 3 : 30) == 0)
        return typed[random_int(monkey, WEIR_COUNT(typed) - 1)];
    for (;;) {
        struct binding binding = preferences->bindings[random_int(monkey, (int)preferences->binding_count)];
        if (action_for_key(preferences, scope, binding.key))
            return binding.key;
    }
}

static void act_at_random(struct monkey *monkey)
{
    int choice = random_int(monkey, 100);
    if (choice == 0) {
        bool tiny = random_int(monkey, 4) == 0;
        assert_true(surface_resize(&monkey->surface, monkey->fixture->memory, 1 + random_int(monkey, tiny ? 12 : 250),
                                   1 + random_int(monkey, tiny ? 6 : 70)));
        monkey->surface.ascii = random_int(monkey, 2);
        send(monkey, (struct event){.kind = EVENT_RESIZE});
    } else if (choice < 10) {
        send(monkey, (struct event){.kind = EVENT_MOUSE,
                                    .mouse = (enum mouse_action)random_int(monkey, MOUSE_WHEEL_DOWN + 1),
                                    .x = random_int(monkey, monkey->surface.width),
                                    .y = random_int(monkey, monkey->surface.height)});
    } else if (choice == 10) {
        send(monkey, (struct event){.kind = EVENT_PASTE, .pasted = "Total\r\n\x1b\t> 1"});
    } else {
        press(monkey, random_key(monkey));
    }
}

static void back_out_of_dialogs(struct monkey *monkey)
{
    const struct designer *designer = monkey->designer;
    while (designer->dialog || designer->is_wiring) {
        /* Esc alone would go back and forth between edited code and the question of keeping it. */
        bool asks = designer->dialog && designer->dialog->list.count && designer->dialog->list.rows->hotkey == 'y' &&
                    designer->dialog->below && designer->dialog->below->spec.language;
        press(monkey, asks ? 'n' : PRESS_ESCAPE);
    }
}

static void keep_in_bounds(struct monkey *monkey)
{
    struct designer *designer = monkey->designer;
    const char *typed = designer->dialog ? editor_text(&designer->dialog->editor) : "";
    if (strstr(typed, "..") || strchr(typed, '/'))
        press(monkey, PRESS_ESCAPE);
    const struct weir_flow *flow = current_flow(designer);
    if (flow && flow->component_count > MAX_COMPONENTS) {
        back_out_of_dialogs(monkey);
        press(monkey, 'u');
    }
}

/* Opening another project starts another history, so the text to come back to is the first of the present one. */
static void check_undo(struct monkey *monkey, const char *original)
{
    back_out_of_dialogs(monkey);
    close_rows(monkey->designer);
    const struct workspace *workspace = monkey->designer->workspace;
    const char *last = weir_arena_text(&monkey->fixture->arena, weir_project_text(workspace->project));
    size_t steps = workspace->current;
    for (size_t i = 0; i < steps; i++)
        press(monkey, 'u');
    assert_string_equal(weir_project_text(workspace->project), original);
    for (size_t i = 0; i < steps; i++)
        press(monkey, 'U');
    assert_string_equal(weir_project_text(workspace->project), last);
}

static void run_session(struct monkey *monkey)
{
    static const struct weir_run_options options = {.threads = 2, .memory_budget = 64 << 20};
    struct fixture *fixture = monkey->fixture;
    const char *output, *path = monkey->seed % 4 == 3   ? "tables.yaml"
                                : monkey->seed % 8 == 2 ? "jointed.yaml"
                                : monkey->seed % 2      ? "join.yaml"
                                                        : "job.yaml";
    struct weir_error error = {0};
    fixture_empty_folder(fixture);
    assert_int_equal(
        run_shell(
            fixture, &output,
            "cp '%s'/samples/data/*.* '%s'/tests/screen/data/*.yaml . && rm endless.yaml starved.yaml small.yaml && "
            "sqlite3 shop.db 'create table towns(CustomerId integer, Town text, ValidTo date)'",
            WEIR_SOURCE_DIR, WEIR_SOURCE_DIR),
        0);
    const char *original = read_file(fixture, path);
    monkey->designer = designer_create(fixture->host, &options, NULL, &error);
    assert_true(monkey->designer && designer_open(monkey->designer, &path, 1, &error));
    assert_true(surface_resize(&monkey->surface, fixture->memory, 100, 34));
    for (int i = 0; i < EVENTS_A_SESSION; i++) {
        const struct workspace *before = monkey->designer->workspace;
        act_at_random(monkey);
        if (monkey->designer->workspace != before)
            original = weir_arena_text(&fixture->arena, monkey->designer->workspace->revisions[0].text);
        keep_in_bounds(monkey);
        if (random_int(monkey, monkey->designer->layout.focus == PANE_ROWS ? 2 : 20) == 0)
            pause_for_rows(monkey);
    }
    check_undo(monkey, original);
    designer_free(monkey->designer);
    surface_free(&monkey->surface);
    weir_arena_clear(&fixture->arena);
}

static uint64_t setting(const char *name, uint64_t usual)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

static bool has_seen_enough(const struct monkey *monkey)
{
    return getenv("WEIR_RANDOM_KEYS") || (monkey->steps_seen && monkey->counts_seen && monkey->highlights_seen);
}

static void random_events_break_nothing(void **state)
{
    struct monkey monkey = {.fixture = *state};
    setenv("XDG_STATE_HOME", weir_arena_format(&monkey.fixture->arena, "%s/.state", monkey.fixture->folder), true);
    setenv("XDG_CONFIG_HOME", weir_arena_format(&monkey.fixture->arena, "%s/.config", monkey.fixture->folder), true);
    /* Should a connection get past bar_servers, its defaults lead nowhere. */
    setenv("PGHOST", monkey.fixture->folder, true);
    unsetenv("PGHOSTADDR");
    unsetenv("PGSERVICE");
    uint64_t first = setting("WEIR_SEED", 1), sessions = setting("WEIR_RANDOM_KEYS", USUAL_EVENTS) / EVENTS_A_SESSION;
    /* Where a session leads depends on how soon its background work ends, so more may be needed to reach each screen.
     */
    for (uint64_t session = first; session < first + sessions * (has_seen_enough(&monkey) ? 1 : 10); session++) {
        if (getenv("WEIR_RANDOM_KEYS"))
            print_message("seed %llu\n", (unsigned long long)session);
        monkey.seed = session;
        run_session(&monkey);
    }
    assert_true(has_seen_enough(&monkey));
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(random_events_break_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
