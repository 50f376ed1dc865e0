#include "designer/features/building/building.h"
#include "designer/features/preview/fetch.h"
#include "designer/features/runs/runs.h"
#include "weir/connections.h"

#include <sys/stat.h>

enum {
    ROOMY_LINES = 29,
    UNASKED_ROWS = 5000000, /* the most that are read for a preview that only follows the selection */
    SETTLING_MILLISECONDS = 50,
    LOADING_MILLISECONDS = 10,
    READING_MILLISECONDS = 100
};

static const char *needs_rows(const struct designer *designer)
{
    const struct weir_component *component = flow_view_selected(&designer->view);
    if (component && !component->output_count && !component->input_count)
        return "Wire something into it first";
    return text_or(needs_flow(designer), needs_selection(designer));
}

static const char *needs_tappable_rows(const struct designer *designer)
{
    return is_running(designer) ? needs_rows(designer) : "A tap needs a run under way";
}

/* ---- Fetching */

size_t shown_step_count(const struct preview *preview)
{
    return !preview->grid.is_tap && same_text(preview->stepped.text, preview->grid.output.text) ? preview->steps.count
                                                                                                : 0;
}

static void stop_fetch(struct designer *designer)
{
    struct preview *preview = designer->preview;
    abandon_work(designer, preview->fetch);
    preview->fetch = NULL;
    preview->is_due = preview->grid.is_loading = false;
    preview->withheld.text[0] = '\0';
}

static void start_fetch(struct designer *designer, uint64_t skip, uint64_t read_limit)
{
    struct preview *preview = designer->preview;
    stop_fetch(designer);
    preview->fetch = create_fetch(designer);
    grid_fail(&preview->grid, preview->fetch ? "" : "out of memory");
    if (!preview->fetch)
        return;
    struct row_fetch *fetch = preview->fetch->result;
    fetch->options.preview_skip = skip;
    fetch->read_limit = read_limit;
    preview->grid.is_loading = preview->grid.is_outdated = true;
    preview->order_varies = false;
    background_start(preview->fetch);
}

void fetch_again(struct designer *designer)
{
    designer->preview->goal = 0;
    start_fetch(designer, 0, 0);
}

static void poll_fetch(struct designer *designer)
{
    struct preview *preview = designer->preview;
    struct grid *grid = &preview->grid;
    struct row_fetch *fetch = preview->fetch->result;
    bool has_ended = background_wait(preview->fetch, 0);
    struct weir_rows *rows = atomic_exchange(&fetch->rows, NULL);
    if (rows) {
        grid_take_rows(grid, rows);
        grid_go_to(grid, preview->goal);
        designer->announce(designer, CHANGE_ROWS);
    }
    if (!has_ended)
        return;
    bool gave_up = fetch->gave_up;
    preview->order_varies = fetch->order_varies;
    if (!preview->fetch->succeeded && !gave_up)
        grid_fail(grid, weir_error_text(&preview->fetch->error));
    stop_fetch(designer);
    if (gave_up)
        preview->withheld =
            weir_label_format("It takes over %s rows of input to find them", weir_short_count_label(UNASKED_ROWS).text);
}

/* The first one that the output's rows come through and that `is_one` says so of, or NULL. */
static const struct weir_component *find_upstream(struct designer *designer, const char *output,
                                                  bool (*is_one)(struct designer *, const struct weir_component *))
{
    const struct weir_flow *flow = current_flow(designer);
    const struct weir_component *last;
    const bool *feeds = output_named(flow, output, &last) ? weir_flow_upstream(flow, last, &designer->scratch) : NULL;
    WEIR_EACH (each, flow->components, feeds ? flow->component_count : 0)
        if (feeds[each->index] && each->type && is_one(designer, each))
            return each;
    return NULL;
}

static bool is_script(struct designer *designer, const struct weir_component *component)
{
    (void)designer;
    return component->type->runs_script;
}

static bool uses_server(struct designer *designer, const struct weir_component *component)
{
    const char *connection = text_of_kind(component, WEIR_PROPERTY_CONNECTION);
    return connection && weir_connection_is_on_server(designer->workspace->plan, connection);
}

/* What a preview took from a pipe would be missing from the run. */
static bool reads_pipe(struct designer *designer, const struct weir_component *component)
{
    const char *written = text_of_kind(component, WEIR_PROPERTY_READ_PATH);
    const char *path = written ? weir_plan_resolve_path(designer->workspace->plan, written, &designer->scratch,
                                                        &(struct weir_error){0})
                               : NULL;
    struct stat status;
    return same_text(written, "-") || (path && stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static void fetch_unasked(struct designer *designer)
{
    static const struct {
        bool (*is_one)(struct designer *, const struct weir_component *);
        const char *does;
    } reasons[] = {{is_script, "runs a script"}, {uses_server, "asks a server"}, {reads_pipe, "reads a pipe"}};
    struct preview *preview = designer->preview;
    stop_fetch(designer);
    WEIR_EACH (reason, reasons, WEIR_COUNT(reasons)) {
        const struct weir_component *cause = find_upstream(designer, preview->grid.output.text, reason->is_one);
        if (cause) {
            preview->withheld = weir_label_format("%s %s", cause->name, reason->does);
            return;
        }
    }
    preview->goal = preview->grid.rows && !preview->grid.rows->skipped ? (uint64_t)preview->grid.row : 0;
    start_fetch(designer, 0, UNASKED_ROWS);
}

/* ---- Following the selection */

static bool has_room(const struct designer *designer)
{
    return designer->layout.whole.height >= ROOMY_LINES && same_text(designer->layout.name.text, "design");
}

/* The wire that is selected, or that stands for the selected box because that has no rows of its own. */
static const struct weir_input *wire_in_view(const struct designer *designer)
{
    const struct weir_component *component = flow_view_selected(&designer->view);
    if (!selected_wire(designer) && component->input_count &&
        (!component->output_count || !component->outputs[0].active))
        return component->inputs;
    return selected_wire(designer);
}

/* "" if the pane is not to follow. A component that is not set up yet shows what it has to work on. */
static struct weir_label followed_output(const struct designer *designer)
{
    const struct preview *preview = designer->preview;
    bool is_shown = preview->shown == SHOWN_ALWAYS ||
                    (preview->shown == SHOWN_IF_ROOM && (has_room(designer) || designer->layout.focus == PANE_ROWS));
    if (!is_shown || needs_rows(designer))
        return (struct weir_label){{0}};
    const struct weir_component *component = flow_view_selected(&designer->view);
    const struct weir_input *wire = wire_in_view(designer);
    if (!wire && component->problem_count && component->input_count)
        wire = component->inputs;
    /* The problem says why there are no rows, and needs the room. */
    if (!wire && component->problem_count && preview->shown == SHOWN_IF_ROOM && designer->layout.focus != PANE_ROWS)
        return (struct weir_label){{0}};
    struct weir_arena arena = {.memory = designer->memory};
    struct weir_label output =
        weir_label_format("%s", wire ? wire->written : text_or(output_name(&arena, component, 0), ""));
    weir_arena_clear(&arena);
    return output;
}

/* The rows that are there stay, dimmed, until the new ones come. */
static void turn_to(struct designer *designer, const char *output)
{
    struct preview *preview = designer->preview;
    stop_fetch(designer);
    preview->runs_scripts = false;
    if (preview->grid.is_tap || !*output)
        grid_close(&preview->grid);
    if (!same_text(output, preview->grid.output.text))
        preview->grid.row = 0;
    preview->grid.output = weir_label_format("%s", output);
    preview->is_due = preview->grid.is_loading = preview->grid.is_outdated = *output;
    grid_fail(&preview->grid, "");
    designer->announce(designer, CHANGE_ROWS);
}

void preview_update(struct designer *designer, bool has_paused)
{
    struct preview *preview = designer->preview;
    if (preview->grid.is_tap) {
        grid_poll(&preview->grid);
        return;
    }
    /* A dialog over the pane may be looking at its rows. */
    if (designer->dialog && designer->layout.focus == PANE_ROWS)
        return;
    struct weir_label output = followed_output(designer);
    if (!same_text(output.text, preview->followed.text))
        turn_to(designer, output.text);
    preview->followed = output;
    if (preview->is_due && has_paused && !is_running(designer))
        fetch_unasked(designer);
    if (preview->fetch)
        poll_fetch(designer);
}

int preview_timeout(const struct designer *designer)
{
    const struct preview *preview = designer->preview;
    if (designer->dialog && designer->layout.focus == PANE_ROWS)
        return -1;
    if (preview->grid.is_tap)
        return preview->grid.run ? READING_MILLISECONDS : -1;
    if (preview->is_due || !same_text(followed_output(designer).text, preview->followed.text))
        return SETTLING_MILLISECONDS;
    if (!preview->fetch)
        return -1;
    return ((struct row_fetch *)preview->fetch->result)->rows_read ? READING_MILLISECONDS : LOADING_MILLISECONDS;
}

bool leave_rows(struct designer *designer)
{
    struct preview *preview = designer->preview;
    bool has_focus = designer->layout.focus == PANE_ROWS;
    if (!has_focus && !preview->grid.is_tap && !(preview->shown == SHOWN_ALWAYS && grid_is_open(&preview->grid)))
        return false;
    if (has_focus) {
        designer->layout.focus = PANE_FLOW;
        designer->layout.zoomed = false;
    }
    if (preview->grid.is_tap)
        turn_to(designer, "");
    if (preview->shown == SHOWN_ALWAYS)
        preview->shown = SHOWN_IF_ROOM;
    return true;
}

void close_rows(struct designer *designer)
{
    leave_rows(designer);
    steps_clear(&designer->preview->steps);
    designer->preview->shown = SHOWN_NEVER;
}

void preview_follow_change(struct designer *designer, enum designer_change change)
{
    struct preview *preview = designer->preview;
    if (change == CHANGE_RUN_DROPPED) {
        grid_release_run(&preview->grid);
    } else if (change == CHANGE_CLOSING || (change == CHANGE_FLOW && !preview->grid.is_tap)) {
        turn_to(designer, "");
        preview->followed.text[0] = '\0';
        steps_clear(&preview->steps);
    } else if (change == CHANGE_PLAN && !preview->grid.is_tap) {
        turn_to(designer, preview->grid.output.text);
    }
}

/* ---- Asking for rows */

static bool preview_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct preview *preview = designer->preview;
    bool runs_scripts = designer->run_options.runs_scripts || (subject && subject->answer);
    const struct weir_component *script = runs_scripts ? NULL : find_upstream(designer, row->value, is_script);
    if (script) {
        open_menu(designer, (struct subject){.answer = script->name}, "Run the script?",
                  weir_format(&designer->scratch,
                              "These rows come through %s, and a preview runs a script only when asked.", script->name),
                  preview_row);
        dialog_offer(designer, (struct row){.cells = {"Run it, and show the rows"}, .value = row->value});
        return true;
    }
    preview->shown = has_room(designer) ? SHOWN_IF_ROOM : SHOWN_ALWAYS;
    designer->layout.focus = PANE_ROWS;
    preview->followed = followed_output(designer);
    turn_to(designer, row->value);
    preview->runs_scripts = runs_scripts;
    fetch_again(designer);
    return true;
}

static bool tap_row(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    if (!is_running(designer)) {
        show_message(designer, STYLE_WARNING, "The run has ended");
        return true;
    }
    turn_to(designer, "");
    designer->preview->followed.text[0] = '\0';
    grid_tap(&designer->preview->grid, designer->runs->run, row->value, GRID_ROWS);
    designer->layout.focus = PANE_ROWS;
    return true;
}

/* The rows of a wire, of a box's output, or those that a destination gets. */
static void show_rows(struct designer *designer, const char *title, accept_handler *show)
{
    const struct weir_component *component = flow_view_selected(&designer->view);
    const struct weir_input *wire = wire_in_view(designer);
    if (wire)
        show(designer, NULL, &(struct row){.value = wire->written});
    else
        choose_output(designer, component, title, false, show);
}

void preview_selection(struct designer *designer)
{
    show_rows(designer, "Preview which output?", preview_row);
}

static void tap_selection(struct designer *designer)
{
    show_rows(designer, "Tap which output?", tap_row);
}

static const char *profile_hint(const struct designer *designer)
{
    return designer->preview->withheld.text[0] ? "fetch" : "profile";
}

/* Its key is also the one that asks for rows. */
static void toggle_profile(struct designer *designer)
{
    struct preview *preview = designer->preview;
    if (preview->withheld.text[0])
        preview_row(designer, NULL, &(struct row){.value = preview->grid.output.text});
    else
        preview->grid.shows_profile = !preview->grid.shows_profile;
}

static void list_grid_columns(struct designer *designer, struct dialog *dialog)
{
    if (designer->preview->grid.rows)
        offer_columns(dialog, &designer->preview->grid.rows->schema, NULL);
}

static bool go_to_column(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    struct grid *grid = &designer->preview->grid;
    int distance = (int)row->index - grid->column;
    grid_move(grid, grid->shows_profile ? 0 : distance, grid->shows_profile ? distance : 0);
    return true;
}

void open_column_finder(struct designer *designer)
{
    open_picker(designer, (struct dialog_spec){.title = "Find a column", .accept = go_to_column}, list_grid_columns,
                false);
}

/* ---- The pane */

static struct weir_label rows_title(const struct designer *designer)
{
    const struct preview *preview = designer->preview;
    uint64_t read = preview->fetch ? ((struct row_fetch *)preview->fetch->result)->rows_read : 0;
    if (preview->withheld.text[0] && preview->grid.is_outdated)
        return preview->grid.output;
    if (read)
        return weir_label_format("%s %s rows read", grid_title(&preview->grid).text, weir_count_label(read).text);
    return weir_label_format("%s%s", grid_title(&preview->grid).text,
                             preview->order_varies ? " · pages may overlap, since the order varies: sort them" : "");
}

static const char *needs_open_grid(const struct designer *designer)
{
    return designer->preview->grid.is_tap || followed_output(designer).text[0] ? NULL
                                                                               : "Preview or tap some rows first";
}

/* Where they do not all fit, the latest do. */
static void draw_steps(const struct row_steps *steps, struct surface *surface, struct area line)
{
    int width = 0;
    WEIR_EACH (step, steps->items, steps->count)
        width += step_is_replaced(steps, step) ? 0 : text_width(step->label) + 3;
    int x = smaller(line.width - width, 0);
    WEIR_EACH (step, steps->items, steps->count)
        if (!step_is_replaced(steps, step))
            x = surface_text(surface, line, surface_text(surface, line, x, 0, STYLE_DIM, " › "), 0, STYLE_ORDER,
                             step->label);
}

static void draw_rows(struct designer *designer, struct surface *surface, struct area inside)
{
    struct preview *preview = designer->preview;
    struct area rest = area_part(inside, (struct area){0, 1, inside.width, inside.height});
    bool is_withheld = preview->withheld.text[0];
    if (is_withheld)
        surface_format(surface, inside, 1, 0, STYLE_DIM, "%s, so the rows wait for %s.", preview->withheld.text,
                       key_of(designer, "rows.preview").text);
    else if (shown_step_count(preview))
        draw_steps(&preview->steps, surface, inside);
    else
        rest = inside;
    preview->grid.hides_cursor = designer->layout.focus != PANE_ROWS;
    if (!is_withheld || !preview->grid.is_outdated)
        grid_draw(&preview->grid, surface, rest);
}

/* Past an edge of the rows at hand, it fetches those around the row that is wanted. */
static void scroll_rows(struct designer *designer, struct point by)
{
    struct preview *preview = designer->preview;
    struct grid *grid = &preview->grid;
    const struct weir_rows *rows = grid->rows;
    int64_t row = (int64_t)grid->row + by.y;
    grid_move(grid, by.x, by.y);
    if (!rows || !by.y || grid->is_tap || grid->shows_profile || grid->is_outdated || preview->withheld.text[0])
        return;
    preview->goal = rows->skipped + (uint64_t)grid->row;
    bool jumps = by.y > GRID_ROWS || by.y < -GRID_ROWS, is_filling = grid->is_loading && rows->count < GRID_ROWS;
    if (row < 0 ? !rows->skipped : (size_t)row < rows->count || rows->whole || (is_filling && !jumps))
        return;
    if (jumps) {
        preview->goal = by.y > 0 ? LAST_ROWS : 0;
        start_fetch(designer, preview->goal, 0);
        return;
    }
    uint64_t lead = by.y > 0 ? rows->count / 10 : rows->count * 9 / 10;
    preview->goal = row < 0 && (uint64_t)-row > rows->skipped ? 0 : rows->skipped + (uint64_t)row;
    start_fetch(designer, preview->goal > lead ? preview->goal - lead : 0, 0);
}

static void press_on_rows(struct designer *designer, const struct event *event)
{
    grid_point(&designer->preview->grid, event->x, event->y);
}

const struct pane_def rows_pane = {.scope = SCOPE_ROWS,
                                   .title_now = rows_title,
                                   .why_idle = needs_open_grid,
                                   .draw = draw_rows,
                                   .scroll = scroll_rows,
                                   .press = press_on_rows};

// clang-format off
static const struct action preview_rows[] = {
    {.name = "rows.preview", .keys = "p", .scopes = SCOPE_FLOW | SCOPE_READING, .hint = "preview", .hint_rank = 7,
     .label = "Preview the rows of the selection", .synonyms = "data viewer, head, explore, browse", .why_not = needs_rows, .run = preview_selection},
    {.name = "rows.tap", .keys = "t", .scopes = SCOPE_FLOW | SCOPE_ROWS, .hint = "tap", .hint_rank = 4,
     .label = "Tap the selection: see rows as they pass", .why_not = needs_tappable_rows, .run = tap_selection},
    {.name = "rows.profile", .keys = "p", .scopes = SCOPE_ROWS, .hint_now = profile_hint, .hint_rank = 6,
     .label = "Switch between the rows and a profile of each column", .run = toggle_profile},
};
const struct action_group preview_actions = {"Rows and findings", preview_rows, WEIR_COUNT(preview_rows)};
