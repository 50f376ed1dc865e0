#include "designer/designer.h"

#include "designer/features/forms/forms.h"
#include "designer/handlers.h"
#include "designer/model/paths.h"
#include "designer/model/remembered.h"

enum { LOADING_MILLISECONDS = 10, RUNNING_MILLISECONDS = 80, RECOVERY_MILLISECONDS = 300 };

struct designer *designer_create(struct weir_host *host, const struct weir_run_options *options, const char *samples,
                                 struct weir_error *error)
{
    struct weir_memory *memory = weir_host_memory(host);
    struct designer *designer = weir_alloc_zeroed(memory, 1, sizeof *designer);
    if (!designer)
        return NULL;
    *designer = (struct designer){
        .host = host,
        .memory = memory,
        .scratch.memory = memory,
        .run_options = *options,
        .samples = samples,
        .preferences.arena.memory = memory,
        .clipboard.memory = memory,
        .canvas.memory = memory,
        .runs = {.scheduler = options->scheduler, .monitor.host = host, .earlier.host = host},
        .grid.memory = memory,
        .doctor.arena.memory = memory,
        .notices.arena.memory = memory,
        .message.memory = memory,
    };
    designer->workspace = workspace_create(host, unused_project_name(designer, "flow"), NULL, error);
    if (!designer->workspace) {
        designer_free(designer);
        return NULL;
    }
    show_flow(designer, "main");
    arrange_panes(designer, ARRANGE_DESIGN);
    preferences_load(&designer->preferences, host, &designer->preferences.mistake);
    return designer;
}

void abandon_work(struct designer *designer, struct background_work *work)
{
    if (!work)
        return;
    atomic_store(&work->cancel, true);
    work->next = designer->abandoned_work;
    designer->abandoned_work = work;
}

static void reap_work(struct designer *designer, int milliseconds)
{
    for (struct background_work **link = &designer->abandoned_work; *link;) {
        struct background_work *work = *link;
        if (background_wait(work, milliseconds)) {
            *link = work->next;
            background_free(work);
        } else {
            link = &work->next;
            milliseconds = 0;
        }
    }
}

bool designer_wind_down(struct designer *designer, int milliseconds)
{
    if (designer->workspace) {
        keep_unsaved_edits(designer);
        dialogs_close_all(designer);
        dialogs_update(designer);
        forget_runs(designer);
    }
    reap_work(designer, milliseconds);
    return !designer->abandoned_work;
}

void designer_free(struct designer *designer)
{
    while (!designer_wind_down(designer, RUNNING_MILLISECONDS))
        continue;
    history_list_free(&designer->runs.history);
    canvas_free(&designer->canvas);
    arrangement_free(designer->arrangement);
    workspace_free(designer->workspace);
    weir_arena_clear(&designer->notices.arena);
    weir_arena_clear(&designer->preferences.arena);
    weir_arena_clear(&designer->scratch);
    weir_text_free(&designer->clipboard);
    weir_text_free(&designer->message);
    weir_free(designer->flow);
    weir_free(designer);
}

enum scope current_scope(const struct designer *designer)
{
    static const enum scope scopes[PANE_COUNT] = {
        [PANE_FLOW] = SCOPE_FLOW,         [PANE_DETAILS] = SCOPE_READING,   [PANE_GAUGES] = SCOPE_READING,
        [PANE_FINDINGS] = SCOPE_FINDINGS, [PANE_TIMELINE] = SCOPE_TIMELINE, [PANE_ROWS] = SCOPE_ROWS,
    };
    if (designer->dialog)
        return designer->dialog->spec.scope;
    return designer->wiring.active ? SCOPE_WIRING : scopes[designer->focus];
}

static void type_text(struct designer *designer, const char *text)
{
    editor_type(&designer->dialog->editor, text);
    dialog_typed(designer);
}

static void handle_key(struct designer *designer, uint32_t key)
{
    enum scope scope = current_scope(designer);
    const struct action *action = action_for_key(&designer->preferences, scope, key);
    if (dialog_take_hotkey(designer, key))
        return;
    if (action)
        action_perform(designer, action);
    else if (scope == SCOPE_TYPING && key_types_text(key))
        type_text(designer, key == ' ' ? " " : key_label(key).text);
    else if (scope != SCOPE_TYPING)
        show_message(designer, STYLE_DIM, "%s does nothing here; %s lists the keys", key_label(key).text,
             key_of(designer, "help").text);
}

/* What follows from an event, once its action has run. */
static void settle(struct designer *designer)
{
    runs_update(designer);
    designer->grid_loading = grid_poll(&designer->grid);
    dialogs_update(designer);
    while (!designer->dialog && designer->guide.component.text[0]) {
        guide_continue(designer);
        dialogs_update(designer);
    }
    if (!designer->dialog && designer->disk_touched) {
        check_disk_change(designer);
        dialogs_update(designer);
    }
    doctor_update(designer);
    notices_update(designer);
    reap_work(designer, 0);
    workspace_free_old_plans(designer->workspace);
    weir_arena_clear(&designer->scratch);
}

void designer_handle(struct designer *designer, const struct event *event)
{
    bool clicked = event->kind == EVENT_MOUSE && event->mouse == MOUSE_PRESS;
    if (event->kind == EVENT_KEY || clicked)
        weir_text_truncate(&designer->message, 0);
    if (event->kind == EVENT_KEY) {
        designer->drag = (struct drag){0};
        handle_key(designer, event->key);
    } else if (event->kind == EVENT_MOUSE) {
        handle_mouse(designer, event);
    } else if (event->kind == EVENT_PASTE && current_scope(designer) == SCOPE_TYPING) {
        type_text(designer, event->pasted);
    } else if (event->kind == EVENT_WATCHED) {
        designer->disk_touched = true;
    } else if (event->kind == EVENT_NONE) {
        keep_unsaved_edits(designer);
    }
    settle(designer);
}

int designer_poll_timeout(const struct designer *designer)
{
    if (designer->grid_loading && !(designer->grid.rows && designer->grid.rows->count))
        return LOADING_MILLISECONDS;
    if (is_running(designer) || designer->grid_loading ||
        (designer->dialog ? designer->dialog->waiting : designer->doctor.examination != NULL))
        return RUNNING_MILLISECONDS;
    return designer->recovery_due || designer->abandoned_work ? RECOVERY_MILLISECONDS : -1;
}
