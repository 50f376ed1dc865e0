/* The footer gives its hints in this order. docs/designer.md is made from these rows: see tests/screen. */
#include "designer/features/forms/forms.h"
#include "designer/handlers.h"

// clang-format off
static const struct action building[] = {
    {.name = "component.add", .keys = "a", .scopes = SCOPE_FLOW, .hint = "add", .hint_rank = 9,
     .label = "Add a component after the selection, or into the selected wire", .run = add_component},
    {.name = "source.add", .keys = "i", .scopes = SCOPE_FLOW,
     .label = "Add a CSV, Excel or SQLite file as a source", .run = add_source_file},
    {.name = "wire.start", .keys = "w", .scopes = SCOPE_FLOW, .hint = "wire", .hint_rank = 5,
     .label = "Draw a wire from the selected box", .why_not = needs_output, .run = start_wire},
    {.name = "wire.finish", .keys = "enter w", .scopes = SCOPE_WIRING, .hint = "connect", .hint_rank = 9,
     .label = "Connect the wire to this box", .run = finish_wire},
    {.name = "wire.next-target", .keys = "tab", .scopes = SCOPE_WIRING, .hint = "next box", .hint_rank = 8,
     .label = "Aim the wire at the next box that can take it", .run_with = cycle_wire_target, .argument = 1},
    {.name = "wire.remove", .keys = "x", .scopes = SCOPE_FLOW,
     .label = "Unwire the selected wire, or an input of the box", .why_not = needs_wired_input, .run = unwire_selection},
    {.name = "component.edit", .keys = "enter e", .scopes = SCOPE_FLOW | SCOPE_READING, .hint = "edit", .hint_rank = 8,
     .label = "Edit the component's properties", .why_not = needs_selection, .run = edit_selection},
    {.name = "component.columns", .keys = "c", .scopes = SCOPE_FLOW, .hint = "columns", .hint_rank = 1,
     .label = "Set column types, IsSorted and SortKeyPosition", .why_not = needs_columns, .run = edit_columns},
    {.name = "source.refresh", .keys = "I", .scopes = SCOPE_FLOW,
     .label = "Refresh a source's columns, and show what broke", .why_not = needs_source,
     .run = refresh_selected_source},
    {.name = "component.swap-inputs", .keys = "X", .scopes = SCOPE_FLOW,
     .label = "Swap Inputs", .why_not = needs_two_inputs, .run = swap_inputs},
    {.name = "component.delete", .keys = "d del", .scopes = SCOPE_FLOW, .hint = "delete", .hint_rank = 2,
     .label = "Delete the selection", .why_not = needs_selection, .run = delete_selection},
    {.name = "component.rename", .keys = "n f2", .scopes = SCOPE_FLOW,
     .label = "Rename the component; its references follow", .why_not = needs_box, .run = rename_selection},
    {.name = "component.note", .keys = "N", .scopes = SCOPE_FLOW,
     .label = "Write a note on the component", .why_not = needs_box, .run = edit_note},
    {.name = "component.mark", .keys = "m", .scopes = SCOPE_FLOW,
     .label = "Mark the box, to copy, move or delete several", .why_not = needs_box, .run = mark_selection},
    {.name = "component.copy", .keys = "y", .scopes = SCOPE_FLOW,
     .label = "Copy components", .why_not = needs_box, .run = copy_selection},
    {.name = "component.paste", .keys = "v ctrl-v", .scopes = SCOPE_FLOW,
     .label = "Paste components", .why_not = needs_clipboard, .run = paste_components},
    {.name = "component.duplicate", .keys = "D", .scopes = SCOPE_FLOW,
     .label = "Duplicate components", .why_not = needs_box, .run = duplicate_selection},
    {.name = "box.left", .keys = "H shift-left", .scopes = SCOPE_FLOW, .label = "Move the box left",
     .why_not = needs_movable_box, .run_with = nudge_selection, .argument = DIRECTION_LEFT},
    {.name = "box.down", .keys = "J shift-down", .scopes = SCOPE_FLOW, .label = "Move the box down",
     .why_not = needs_movable_box, .run_with = nudge_selection, .argument = DIRECTION_DOWN},
    {.name = "box.up", .keys = "K shift-up", .scopes = SCOPE_FLOW, .label = "Move the box up",
     .why_not = needs_movable_box, .run_with = nudge_selection, .argument = DIRECTION_UP},
    {.name = "box.right", .keys = "L shift-right", .scopes = SCOPE_FLOW, .label = "Move the box right",
     .why_not = needs_movable_box, .run_with = nudge_selection, .argument = DIRECTION_RIGHT},
    {.name = "flow.tidy", .keys = "T", .scopes = SCOPE_FLOW,
     .label = "Tidy the flow: lay every box out automatically", .run = tidy_flow},
};

static const struct action in_dialogs[] = {
    {.name = "dialog.accept", .keys = "enter", .scopes = SCOPE_DIALOGS, .hint_now = accept_hint, .hint_rank = 9,
     .label = "Choose, edit or accept", .run = dialog_accept},
    {.name = "row.toggle", .keys = "space", .scopes = SCOPE_SHEET, .hint_rank = 8,
     .label = "Tick the row, or switch it", .run_with = apply_verb, .argument = ROW_TOGGLE},
    {.name = "row.add", .keys = "a", .scopes = SCOPE_SHEET, .hint_rank = 7,
     .label = "Add a row, or tick them all", .run_with = apply_verb, .argument = ROW_ADD},
    {.name = "row.remove", .keys = "d del", .scopes = SCOPE_SHEET, .hint_rank = 6,
     .label = "Remove the row, or reset it", .run_with = apply_verb, .argument = ROW_REMOVE},
    {.name = "row.rename", .keys = "n f2", .scopes = SCOPE_SHEET, .hint_rank = 6,
     .label = "Rename the row", .run_with = apply_verb, .argument = ROW_RENAME},
    {.name = "row.options", .keys = "o", .scopes = SCOPE_SHEET, .hint_rank = 6,
     .label = "Options of the row, such as a key's direction", .run_with = apply_verb, .argument = ROW_OPTIONS},
    {.name = "row.raise", .keys = "K shift-up", .scopes = SCOPE_SHEET, .hint_rank = 3,
     .label = "Move the row earlier", .run_with = apply_verb, .argument = ROW_RAISE},
    {.name = "row.lower", .keys = "J shift-down", .scopes = SCOPE_SHEET, .hint_rank = 3,
     .label = "Move the row later", .run_with = apply_verb, .argument = ROW_LOWER},
    {.name = "text.complete", .keys = "tab", .scopes = SCOPE_TYPING, .hint = "complete", .hint_rank = 8,
     .label = "Complete a file, column or function", .why_not = needs_completion, .run = complete_text},
    {.name = "text.new-line", .keys = "ctrl-j", .scopes = SCOPE_TYPING, .hint = "new line", .hint_rank = 4,
     .label = "Start a new line", .why_not = needs_several_lines, .run_with = edit_text, .argument = EDITOR_NEW_LINE},
    {.name = "dialog.cancel", .keys = "esc q ctrl-c", .scopes = SCOPE_DIALOGS | SCOPE_WIRING, .hint_now = cancel_hint,
     .hint_rank = 9, .label = "Back out", .run = cancel_dialog},
};

static const struct action typing[] = {
    {.name = "text.erase-back", .keys = "backspace", .scopes = SCOPE_TYPING,
     .label = "Erase the character before the cursor", .run_with = edit_text, .argument = EDITOR_ERASE_BACK},
    {.name = "text.erase-forward", .keys = "del ctrl-d", .scopes = SCOPE_TYPING,
     .label = "Erase the character at the cursor", .run_with = edit_text, .argument = EDITOR_ERASE_FORWARD},
    {.name = "text.erase-word", .keys = "ctrl-w", .scopes = SCOPE_TYPING,
     .label = "Erase the word before the cursor", .run_with = edit_text, .argument = EDITOR_ERASE_WORD},
    {.name = "text.erase-to-start", .keys = "ctrl-u", .scopes = SCOPE_TYPING,
     .label = "Erase to the start of the line", .run_with = edit_text, .argument = EDITOR_ERASE_TO_START},
    {.name = "text.erase-to-end", .keys = "ctrl-k", .scopes = SCOPE_TYPING,
     .label = "Erase to the end of the line", .run_with = edit_text, .argument = EDITOR_ERASE_TO_END},
    {.name = "text.word-left", .keys = "shift-left ctrl-b", .scopes = SCOPE_TYPING,
     .label = "Go a word left", .run_with = edit_text, .argument = EDITOR_WORD_LEFT},
    {.name = "text.word-right", .keys = "shift-right ctrl-f", .scopes = SCOPE_TYPING,
     .label = "Go a word right", .run_with = edit_text, .argument = EDITOR_WORD_RIGHT},
};

static const struct action looking[] = {
    {.name = "rows.preview", .keys = "p", .scopes = SCOPE_FLOW | SCOPE_READING, .hint = "preview", .hint_rank = 7,
     .label = "Preview the rows of the selection", .why_not = needs_rows, .run = preview_selection},
    {.name = "rows.tap", .keys = "t", .scopes = SCOPE_FLOW | SCOPE_ROWS, .hint = "tap", .hint_rank = 4,
     .label = "Tap the selection: see rows as they pass", .why_not = needs_tappable_rows, .run = tap_selection},
    {.name = "rows.profile", .keys = "p", .scopes = SCOPE_ROWS, .hint = "profile", .hint_rank = 9,
     .label = "Switch between the rows and a profile of each column", .run = toggle_profile},
    {.name = "findings.open", .keys = "enter", .scopes = SCOPE_FINDINGS, .hint = "details", .hint_rank = 8,
     .label = "Read the finding, and choose among its fixes", .why_not = needs_notice, .run = open_notice},
    {.name = "findings.fix", .keys = "f", .scopes = SCOPE_PANES, .hint = "fix", .hint_rank = 9,
     .label = "Apply the fix for a problem or finding", .why_not = needs_fix, .run = apply_fix},
    {.name = "findings.assume", .scopes = SCOPE_PANES, .label = "Diagnose without the data, from row counts that you give",
     .why_not = needs_selection, .run = open_assumptions},
    {.name = "findings.show", .keys = "!", .scopes = SCOPE_PANES,
     .label = "Go to the problems and findings", .why_not = needs_notice, .run = show_findings},
};

static const struct action running[] = {
    {.name = "run.start", .keys = "r", .scopes = SCOPE_PANES, .hint_now = run_hint, .hint_rank = 8,
     .hint_only = SCOPE_PANES & ~SCOPE_ROWS,
     .label = "Run the flow", .why_not = needs_runnable_flow, .run_with = run_flow, .argument = WEIR_COMMIT},
    {.name = "run.dry", .keys = "R", .scopes = SCOPE_PANES, .label = "Dry run: do all the work, and commit nothing",
     .why_not = needs_runnable_flow, .run_with = run_flow, .argument = WEIR_DRY_RUN},
    {.name = "run.all", .scopes = SCOPE_PANES,
     .label = "Run every flow of the project, in order", .why_not = needs_runnable_flow, .run = run_every_flow},
    {.name = "run.pause", .keys = "space", .scopes = SCOPE_PANES, .hint_now = pause_hint, .hint_rank = 9,
     .label = "Pause or resume the run", .why_not = needs_live_run, .run = toggle_pause},
    {.name = "run.step", .keys = ".", .scopes = SCOPE_PANES,
     .label = "Step: move one buffer, starting a dry run if need be", .why_not = needs_steppable_run, .run = step_run},
    {.name = "run.slow", .keys = ",", .scopes = SCOPE_PANES,
     .label = "Slow motion: slow, slower, or full speed", .run = change_pace},
    {.name = "run.cancel", .keys = "ctrl-c", .scopes = SCOPE_PANES, .hint = "cancel", .hint_rank = 9,
     .label = "Cancel the run", .why_not = needs_live_run, .run = cancel_run},
    {.name = "run.scheduler", .keys = "S", .scopes = SCOPE_PANES,
     .label = "Switch between weir's scheduler and SSIS's rules", .run = toggle_scheduler},
    {.name = "run.pushdown", .scopes = SCOPE_PANES,
     .label = "Switch pushdown: run what can be run in the database", .run = toggle_pushdown},
    {.name = "timeline.back", .keys = "<", .scopes = SCOPE_PANES, .hint = "earlier", .hint_only = SCOPE_TIMELINE,
     .hint_rank = 8, .label = "Go back along the run's timeline", .why_not = needs_recording, .run_with = scrub_timeline,
     .argument = -1},
    {.name = "timeline.forward", .keys = ">", .scopes = SCOPE_PANES, .hint = "later", .hint_only = SCOPE_TIMELINE,
     .hint_rank = 8, .label = "Go forward along the run's timeline", .why_not = needs_recording, .run_with = scrub_timeline,
     .argument = 1},
    {.name = "timeline.peak", .keys = "^", .scopes = SCOPE_PANES, .hint = "peak", .hint_only = SCOPE_TIMELINE,
     .hint_rank = 8, .label = "Go to the moment of most memory", .why_not = needs_recording, .run = scrub_to_peak},
    {.name = "run.compare", .keys = "=", .scopes = SCOPE_PANES, .hint = "compare", .hint_rank = 4,
     .label = "Set the last two runs side by side", .why_not = needs_two_runs, .run = open_comparison},
    {.name = "run.history", .keys = "@", .scopes = SCOPE_PANES,
     .label = "History: open or compare past runs", .run = open_history},
};

static const struct action project[] = {
    {.name = "undo", .keys = "u", .scopes = SCOPE_PANES | SCOPE_SHEET, .hint = "undo", .hint_rank = 4,
     .hint_only = SCOPE_FLOW | SCOPE_FINDINGS | SCOPE_SHEET,
     .label = "Undo", .why_not = needs_undo, .run_with = undo_or_redo, .argument = -1},
    {.name = "redo", .keys = "U ctrl-r", .scopes = SCOPE_PANES | SCOPE_SHEET, .hint = "redo", .hint_rank = 3,
     .hint_only = SCOPE_FLOW | SCOPE_FINDINGS | SCOPE_SHEET,
     .label = "Redo", .why_not = needs_redo, .run_with = undo_or_redo, .argument = 1},
    {.name = "file.save", .keys = "s ctrl-s", .scopes = SCOPE_PANES | SCOPE_SHEET, .hint = "save", .hint_rank = 7,
     .hint_only = SCOPE_FLOW, .label = "Save the project file", .run = save_project},
    {.name = "file.save-as", .keys = "A", .scopes = SCOPE_PANES, .label = "Save as another file", .run = save_project_as},
    {.name = "file.open", .keys = "o", .scopes = SCOPE_PANES,
     .label = "Open a project, a sample or a new flow", .run = open_another},
    {.name = "file.editor", .keys = "E", .scopes = SCOPE_PANES,
     .label = "Open the project file in $EDITOR", .run = open_in_editor},
    {.name = "project.flows", .keys = "F", .scopes = SCOPE_PANES,
     .label = "Flows: switch, add, order and set up", .run = open_flows},
    {.name = "project.connections", .keys = "C", .scopes = SCOPE_PANES,
     .label = "Connections: edit, test and browse tables", .run = open_connections},
    {.name = "project.parameters", .keys = "P", .scopes = SCOPE_PANES, .label = "Parameters", .run = open_parameters},
    {.name = "project.repoint", .scopes = SCOPE_PANES,
     .label = "Point ODBC connections at SQLite or PostgreSQL", .run = repoint_odbc_connections},
    {.name = "project.relocate", .scopes = SCOPE_PANES,
     .label = "Point Windows paths at a local folder", .run = relocate_paths},
};

static const struct action moving[] = {
    {.name = "move.up", .keys = "up k", .scopes = SCOPE_ANY,
     .label = "Go up", .run_with = move_cursor, .argument = MOTION_UP},
    {.name = "move.down", .keys = "down j", .scopes = SCOPE_ANY,
     .label = "Go down", .run_with = move_cursor, .argument = MOTION_DOWN},
    {.name = "move.left", .keys = "left h", .scopes = SCOPE_ANY,
     .label = "Go left", .run_with = move_cursor, .argument = MOTION_LEFT},
    {.name = "move.right", .keys = "right l", .scopes = SCOPE_ANY,
     .label = "Go right", .run_with = move_cursor, .argument = MOTION_RIGHT},
    {.name = "move.page-up", .keys = "pgup", .scopes = SCOPE_ANY,
     .label = "Go a page up", .run_with = move_cursor, .argument = MOTION_PAGE_UP},
    {.name = "move.page-down", .keys = "pgdn", .scopes = SCOPE_ANY,
     .label = "Go a page down", .run_with = move_cursor, .argument = MOTION_PAGE_DOWN},
    {.name = "move.first", .keys = "home g ctrl-a", .scopes = SCOPE_ANY,
     .label = "Go to the start", .run_with = move_cursor, .argument = MOTION_FIRST},
    {.name = "move.last", .keys = "end G ctrl-e", .scopes = SCOPE_ANY,
     .label = "Go to the end", .run_with = move_cursor, .argument = MOTION_LAST},
    {.name = "wire.next", .keys = "]", .scopes = SCOPE_FLOW,
     .label = "Select the box's next wire", .why_not = needs_selection, .run_with = cycle_wires, .argument = 1},
    {.name = "wire.previous", .keys = "[", .scopes = SCOPE_FLOW,
     .label = "Select the box's previous wire", .why_not = needs_selection, .run_with = cycle_wires, .argument = -1},
    {.name = "find", .keys = "/", .scopes = SCOPE_PANES | SCOPE_SHEET, .hint = "find", .hint_rank = 2,
     .hint_only = SCOPE_ROWS | SCOPE_SHEET,
     .label = "Find a component, a column or a row", .why_not = needs_something_to_find, .run = open_finder},
    {.name = "pane.next", .keys = "tab", .scopes = SCOPE_PANES, .hint = "next pane", .hint_rank = 2,
     .label = "Go to the next pane", .run_with = cycle_panes, .argument = 1},
    {.name = "pane.previous", .keys = "shift-tab", .scopes = SCOPE_PANES,
     .label = "Go to the previous pane", .run_with = cycle_panes, .argument = -1},
    {.name = "back", .keys = "esc", .scopes = SCOPE_PANES, .hint = "back", .hint_rank = 9,
     .hint_only = SCOPE_PANES & ~SCOPE_FLOW,
     .label = "Go back to the flow, close the rows, or clear the marks", .run = back_out},
};

static const struct action looks[] = {
    {.name = "view.zoom", .keys = "+", .scopes = SCOPE_PANES, .hint = "zoom", .hint_rank = 6,
     .hint_only = SCOPE_PANES & ~SCOPE_FLOW,
     .label = "Give this pane the whole screen, or give it back", .run = toggle_zoom},
    {.name = "view.compact", .keys = "z", .scopes = SCOPE_PANES,
     .label = "Switch the compact view of the flow", .run = toggle_compact},
    {.name = "view.design", .keys = "1", .scopes = SCOPE_PANES,
     .label = "Arrange the panes for designing", .run_with = arrange_panes, .argument = ARRANGE_DESIGN},
    {.name = "view.run", .keys = "2", .scopes = SCOPE_PANES,
     .label = "Arrange the panes for running", .run_with = arrange_panes, .argument = ARRANGE_RUN},
    {.name = "view.diagnose", .keys = "3", .scopes = SCOPE_PANES,
     .label = "Diagnose memory and speed, with dry runs", .run_with = arrange_panes, .argument = ARRANGE_DIAGNOSE},
    {.name = "view.arrangement", .scopes = SCOPE_PANES,
     .label = "Choose an arrangement of panes", .run = choose_arrangement},
    {.name = "view.theme", .scopes = SCOPE_PANES, .label = "Choose a colour theme", .run = choose_theme},
    {.name = "view.mouse", .keys = "M", .scopes = SCOPE_PANES,
     .label = "Switch the mouse off, to select text, or on", .run = toggle_mouse},
    {.name = "view.redraw", .keys = "ctrl-l", .scopes = SCOPE_ANY,
     .label = "Draw the screen again", .run_with = make_request, .argument = REQUEST_REDRAW},
};

static const struct action program[] = {
    {.name = "palette", .keys = ": ctrl-p", .scopes = SCOPE_PANES, .hint = "commands", .hint_rank = 6,
     .label = "Search all commands", .run = open_palette},
    {.name = "help", .keys = "? f1", .scopes = SCOPE_ANY, .hint = "help", .hint_rank = 10,
     .hint_only = SCOPE_PANES | SCOPE_SHEET | SCOPE_WIRING, .label = "Show the keys that work here", .run = open_help},
    {.name = "suspend", .keys = "ctrl-z", .scopes = SCOPE_ANY,
     .label = "Suspend to the shell", .run_with = make_request, .argument = REQUEST_SUSPEND},
    {.name = "quit", .keys = "q", .scopes = SCOPE_PANES & ~SCOPE_ROWS, .hint = "quit", .hint_rank = 9,
     .hint_only = SCOPE_FLOW, .label = "Quit", .run = quit_designer},
    {.name = "rows.close", .keys = "q", .scopes = SCOPE_ROWS, .label = "Close the rows", .run = close_grid},
};
// clang-format on

const struct action_group *action_group_at(size_t index)
{
    static const struct action_group groups[] = {
        {"Building", building, WEIR_COUNT(building)},  {"Forms and pickers", in_dialogs, WEIR_COUNT(in_dialogs)},
        {"Typing", typing, WEIR_COUNT(typing)},        {"Rows and findings", looking, WEIR_COUNT(looking)},
        {"Running", running, WEIR_COUNT(running)},     {"Project", project, WEIR_COUNT(project)},
        {"Moving around", moving, WEIR_COUNT(moving)}, {"Looks", looks, WEIR_COUNT(looks)},
        {"General", program, WEIR_COUNT(program)},
    };
    return index < WEIR_COUNT(groups) ? &groups[index] : NULL;
}

const struct action *action_at(size_t index)
{
    const struct action_group *group;
    for (size_t i = 0; (group = action_group_at(i)) && index >= group->count; i++)
        index -= group->count;
    return group ? &group->actions[index] : NULL;
}

const struct action *action_named(const char *name)
{
    const struct action *action;
    for (size_t i = 0; (action = action_at(i)) && !same_text(action->name, name); i++)
        continue;
    return action;
}

const char *action_obstacle(const struct designer *designer, const struct action *action)
{
    if (action->run_with == apply_verb && !verb_hint(designer, action->argument))
        return "That does nothing here";
    return action->why_not ? action->why_not(designer) : NULL;
}

const char *action_hint(const struct designer *designer, const struct action *action)
{
    unsigned scopes = action->hint_only ? action->hint_only : action->scopes;
    if (!action->hint_rank || !(scopes & current_scope(designer)) || action_obstacle(designer, action))
        return NULL;
    if (action->run_with == apply_verb)
        return verb_hint(designer, action->argument);
    return action->hint_now ? action->hint_now(designer) : action->hint;
}

void action_perform(struct designer *designer, const struct action *action)
{
    const char *obstacle = action_obstacle(designer, action);
    if (obstacle)
        show_message(designer, STYLE_WARNING, "%s", obstacle);
    else if (action->run)
        action->run(designer);
    else
        action->run_with(designer, action->argument);
}
