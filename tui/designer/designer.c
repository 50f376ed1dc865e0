#include "designer/designer.h"
#include "designer/features/building/building.h"
#include "designer/features/files/files.h"
#include "designer/features/findings/doctor.h"
#include "designer/features/findings/notices.h"
#include "designer/features/flow_panes/flow_panes.h"
#include "designer/features/guide/guide.h"
#include "designer/features/navigation/navigation.h"
#include "designer/features/preview/preview.h"
#include "designer/features/runs/runs.h"
#include "designer/model/paths.h"

enum { RUNNING_MILLISECONDS = 80, RECOVERY_MILLISECONDS = 300 };

/* One allocation holds the designer and the state of each feature. */
struct designer_storage {
    struct designer designer;
    struct guide guide;
    struct wiring wiring;
    struct weir_text clipboard;
    struct runs runs;
    struct preview preview;
    struct doctor doctor;
    struct notices notices;
    struct project_files files;
    struct flow_panes flow_panes;
};

static void announce(struct designer *designer, enum designer_change change)
{
    runs_follow_change(designer, change);
    preview_follow_change(designer, change);
    doctor_follow_change(designer, change);
    designer->notices->stale = true;
    designer->files->recovery_due |= change == CHANGE_TEXT;
}

struct designer *designer_create(struct weir_host *host, const struct weir_run_options *options, const char *samples,
                                 struct weir_error *error)
{
    struct weir_memory *memory = weir_host_memory(host);
    struct designer_storage *storage = weir_alloc_zeroed(memory, 1, sizeof *storage);
    if (!storage)
        return NULL;
    *storage = (struct designer_storage){
        .clipboard.memory = memory,
        .runs = {.scheduler = options->scheduler, .monitor.host = host, .earlier.host = host, .arena.memory = memory},
        .preview = {.grid.memory = memory, .steps.arena.memory = memory},
        .doctor.arena.memory = memory,
        .notices.arena.memory = memory,
        .files.samples = samples,
    };
    struct designer *designer = &storage->designer;
    *designer = (struct designer){
        .host = host,
        .memory = memory,
        .scratch.memory = memory,
        .run_options = *options,
        .preferences.arena.memory = memory,
        .announce = announce,
        .check = options->check,
        .view.canvas.memory = memory,
        .message.text.memory = memory,
        .guide = &storage->guide,
        .wiring = &storage->wiring,
        .clipboard = &storage->clipboard,
        .runs = &storage->runs,
        .preview = &storage->preview,
        .doctor = &storage->doctor,
        .notices = &storage->notices,
        .files = &storage->files,
        .flow_panes = &storage->flow_panes,
    };
    designer->check.schemas = weir_schema_cache_create(host);
    designer->check.cancel = &designer->stop_reading;
    designer->workspace = workspace_create(host, &designer->check,
                                           unused_file_name(&designer->scratch, ".", "flow", "yaml"), NULL, error);
    if (!designer->workspace) {
        designer_free(designer);
        return NULL;
    }
    show_flow(designer, "main");
    arrange_panes(designer, ARRANGE_DESIGN);
    preferences_load(&designer->preferences, host, &designer->preferences.mistake);
    return designer;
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
        designer->announce(designer, CHANGE_CLOSING);
    }
    reap_work(designer, milliseconds);
    return !designer->abandoned_work;
}

void designer_free(struct designer *designer)
{
    while (!designer_wind_down(designer, RUNNING_MILLISECONDS))
        continue;
    history_list_free(&designer->runs->history);
    flow_view_free(&designer->view);
    arrangement_free(designer->layout.arrangement);
    workspace_free(designer->workspace);
    weir_schema_cache_free(designer->check.schemas);
    weir_arena_clear(&designer->notices->arena);
    weir_arena_clear(&designer->preferences.arena);
    weir_arena_clear(&designer->scratch);
    weir_text_free(designer->clipboard);
    weir_text_free(&designer->message.text);
    weir_free(designer->flow);
    weir_free(designer);
}

bool designer_open(struct designer *designer, const char *const *paths, size_t count, struct weir_error *error)
{
    if (!count)
        open_start_screen(designer);
    if (count && !open_paths(designer, paths, count)) {
        *error = designer->error;
        designer->files->recovery_due = false;
        return false;
    }
    offer_recovery(designer);
    if (designer->preferences.mistake.message[0])
        show_message(designer, STYLE_ERROR, "%s", designer->preferences.mistake.message);
    designer_handle(designer, &(struct event){.kind = EVENT_RESIZE});
    return true;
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
static void update_features(struct designer *designer, bool has_paused)
{
    runs_update(designer);
    dialogs_update(designer);
    while (!designer->dialog && designer->guided.text[0]) {
        guide_continue(designer);
        dialogs_update(designer);
    }
    if (!designer->dialog && designer->files->disk_touched) {
        check_disk_change(designer);
        dialogs_update(designer);
    }
    preview_update(designer, has_paused);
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
        weir_text_truncate(&designer->message.text, 0);
    if (event->kind == EVENT_KEY) {
        designer->layout.drag = NULL;
        handle_key(designer, event->key);
    } else if (event->kind == EVENT_MOUSE) {
        handle_mouse(designer, event);
    } else if (event->kind == EVENT_PASTE && current_scope(designer) == SCOPE_TYPING) {
        type_text(designer, event->pasted);
    } else if (event->kind == EVENT_WATCHED) {
        designer->files->disk_touched = true;
    } else if (event->kind == EVENT_NONE) {
        keep_unsaved_edits(designer);
    }
    update_features(designer, event->kind == EVENT_NONE);
}

int designer_poll_timeout(const struct designer *designer)
{
    int for_preview = preview_timeout(designer);
    if (for_preview >= 0)
        return smaller(for_preview, RUNNING_MILLISECONDS);
    if (is_running(designer) || (designer->dialog ? designer->dialog->waiting : designer->doctor->examination != NULL))
        return RUNNING_MILLISECONDS;
    return designer->files->recovery_due || designer->abandoned_work ? RECOVERY_MILLISECONDS : -1;
}
