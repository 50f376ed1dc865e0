#include "designer/features/files/files.h"
#include "designer/features/runs/runs.h"
#include "designer/model/state_files.h"
#include "weir/files.h"

typedef void continuation(struct designer *designer);

enum { SAVE, OVERWRITE, SAVE_ELSEWHERE, RELOAD, DISCARD, QUIT, STAY };

static void drop_recovery(struct designer *designer)
{
    recovery_discard(&designer->workspace->recovery);
    designer->files->recovery_due = false;
}

/* `path` is NULL for the project's own file. */
static bool write_project(struct designer *designer, const char *path, bool overwrites, continuation *then)
{
    struct workspace *workspace = designer->workspace;
    bool saved = path ? workspace_save_as(workspace, path, overwrites, &designer->error)
                      : workspace_save(workspace, overwrites, &designer->error);
    show_plan(designer);
    if (!saved)
        return show_error(designer);
    drop_recovery(designer);
    recent_files_add(designer->host, workspace_path(workspace));
    show_message(designer, STYLE_GOOD, "Saved %s", workspace_path(workspace));
    if (then)
        then(designer);
    return true;
}

static void reload_file(struct designer *designer)
{
    if (!workspace_reload(designer->workspace, &designer->error)) {
        weir_fail_within(&designer->error, "the file has changed, and cannot be loaded");
        show_error(designer);
        return;
    }
    dialogs_close_all(designer);
    designer->layout.drag = NULL;
    show_change(designer);
    show_message(designer, STYLE_PLAIN, "Reloaded %s, which changed on disk",
                 weir_path_base_name(workspace_path(designer->workspace)));
}

static accept_handler take_choice;

static bool save_under_name(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct weir_arena *arena = &designer->scratch;
    const char *path = path_from(arena, ".", row->value);
    if (!is_project_path(path))
        path = weir_format(arena, "%s.yaml", path);
    if (!weir_file_exists(path))
        return write_project(designer, path, false, subject->then);
    open_menu(designer, (struct subject){.entry = path, .then = subject->then}, "Replace a file?",
              weir_format(arena, "%s exists already.", path), take_choice);
    dialog_offer(designer, (struct row){.cells = {"Choose another name"}, .hotkey = 'n', .tag = SAVE_ELSEWHERE});
    dialog_offer(designer, (struct row){.cells = {"Replace it"}, .hotkey = 'y', .tag = OVERWRITE});
    return true;
}

static void ask_file_name(struct designer *designer, continuation *then)
{
    struct dialog_spec spec = {.subject.then = then,
                               .title = "Save the project as",
                               .intro = "This saves the design, as a .yaml file. The rows are written by running it.",
                               .initial = workspace_path(designer->workspace),
                               .suggested = true,
                               .lists_file = is_project_path,
                               .accept = save_under_name,
                               .accept_hint = "save"};
    pick_file(designer, spec, ".", FILE_TO_WRITE);
}

static void ask_about_changed_file(struct designer *designer, continuation *then, bool saving)
{
    const char *intro = weir_format(&designer->scratch, "Something else has changed %s since it was read here.",
                                    workspace_path(designer->workspace));
    open_menu(designer, (struct subject){.then = then}, "The file has changed", intro, take_choice);
    if (!saving)
        dialog_offer(designer, (struct row){.cells = {"Keep my version for now"}, .tag = STAY});
    dialog_offer(designer, (struct row){.cells = {"Save my version under another name"}, .tag = SAVE_ELSEWHERE});
    dialog_offer(designer, (struct row){.cells = {"Load the file; undo brings my version back"}, .tag = RELOAD});
    dialog_offer(designer, (struct row){.cells = {"Overwrite the file with my version"}, .tag = OVERWRITE});
}

static void save_then(struct designer *designer, continuation *then)
{
    if (!designer->workspace->named)
        ask_file_name(designer, then);
    else if (workspace_changed_on_disk(designer->workspace))
        ask_about_changed_file(designer, then, true);
    else
        write_project(designer, NULL, false, then);
}

static void save_project(struct designer *designer)
{
    save_then(designer, NULL);
}

static void save_project_as(struct designer *designer)
{
    ask_file_name(designer, NULL);
}

void check_disk_change(struct designer *designer)
{
    designer->files->disk_touched = false;
    if (!workspace_changed_on_disk(designer->workspace))
        return;
    if (workspace_is_edited(designer->workspace))
        ask_about_changed_file(designer, NULL, false);
    else
        reload_file(designer);
}

static void after_saving(struct designer *designer, continuation *then)
{
    if (!workspace_is_edited(designer->workspace)) {
        then(designer);
        return;
    }
    const char *intro = weir_format(&designer->scratch, "%s has unsaved edits.",
                                    weir_path_base_name(workspace_path(designer->workspace)));
    open_menu(designer, (struct subject){.then = then}, "Save first?", intro, take_choice);
    dialog_offer(designer, (struct row){.cells = {"Yes, save them"}, .hotkey = 'y', .tag = SAVE});
    dialog_offer(designer, (struct row){.cells = {"No, give them up"}, .hotkey = 'n', .tag = DISCARD});
}

static void open_another(struct designer *designer)
{
    if (is_running(designer))
        show_message(designer, STYLE_WARNING, "A run is under way");
    else
        after_saving(designer, open_start_screen);
}

static void leave(struct designer *designer)
{
    designer->request = REQUEST_QUIT;
}

/* For every menu of this file. */
static bool take_choice(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (row->tag == OVERWRITE)
        return write_project(designer, subject->entry, true, subject->then);
    if (row->tag == SAVE) {
        save_then(designer, subject->then);
    } else if (row->tag == SAVE_ELSEWHERE) {
        ask_file_name(designer, subject->then);
    } else if (row->tag == RELOAD) {
        reload_file(designer);
    } else if (row->tag == DISCARD) {
        drop_recovery(designer);
        subject->then(designer);
    } else if (row->tag == QUIT) {
        after_saving(designer, leave);
    }
    return true;
}

void quit_designer(struct designer *designer)
{
    if (!is_running(designer) || designer->runs->dry) {
        after_saving(designer, leave);
        return;
    }
    open_menu(designer, (struct subject){0}, "Quit during a run?", "What is running would commit nothing more.",
              take_choice);
    dialog_offer(designer, (struct row){.cells = {"No, let it run"}, .hotkey = 'n', .tag = STAY});
    dialog_offer(designer, (struct row){.cells = {"Yes, cancel it and quit"}, .hotkey = 'y', .tag = QUIT});
}

static void hand_to_editor(struct designer *designer)
{
    designer->request = REQUEST_EDITOR;
}

static void open_in_editor(struct designer *designer)
{
    if (!workspace_is_edited(designer->workspace) && designer->workspace->on_disk) {
        hand_to_editor(designer);
        return;
    }
    open_menu(designer, (struct subject){.then = hand_to_editor}, "Save first?", "The editor works on the saved file.",
              take_choice);
    dialog_offer(designer, (struct row){.cells = {"Yes, save and edit"}, .hotkey = 'y', .tag = SAVE});
    dialog_offer(designer, (struct row){.cells = {"No, go back"}, .hotkey = 'n', .tag = STAY});
}

// clang-format off
static const struct action file_rows[] = {
    {.name = "file.save", .keys = "s ctrl-s", .scopes = SCOPE_PANES | SCOPE_SHEET, .hint = "save", .hint_rank = 7,
     .hint_only = SCOPE_FLOW, .label = "Save the project file", .run = save_project},
    {.name = "file.save-as", .keys = "A", .scopes = SCOPE_PANES, .label = "Save as another file", .run = save_project_as},
    {.name = "file.open", .keys = "o", .scopes = SCOPE_PANES,
     .label = "Open a project, a sample or a new flow", .run = open_another},
    {.name = "file.editor", .keys = "E", .scopes = SCOPE_PANES,
     .label = "Open the project file in $EDITOR", .run = open_in_editor},
};
const struct action_group file_actions = {"Project", file_rows, WEIR_COUNT(file_rows)};
