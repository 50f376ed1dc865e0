#include "designer/features/building/building.h"
#include "designer/features/navigation/navigation.h"

static bool is_on_code(const struct designer *designer)
{
    return designer->dialog && designer->dialog->spec.language;
}

static const char *needs_code(const struct designer *designer)
{
    return is_on_code(designer) ? NULL : "This is for a script or SQL";
}

static bool leave_code(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    (row->tag ? dialog_accept : dialog_close)(designer);
    return true;
}

/* False if there is nothing to put away or to lose. */
static bool back_out_of_code(struct designer *designer)
{
    struct dialog *dialog = designer->dialog;
    dialog->editor.is_typing = false;
    dialog->stale = true;
    if (dialog->list.count || !dialog->editor.undone_by.length)
        return dialog->list.count;
    open_menu(designer, (struct subject){0}, "Keep the changes?", NULL, leave_code);
    dialog_offer(designer, (struct row){.cells = {"Keep them"}, .hotkey = 'y', .tag = true});
    dialog_offer(designer, (struct row){.cells = {"Discard them"}, .hotkey = 'n'});
    return true;
}

static void press_enter(struct designer *designer)
{
    if (is_on_code(designer))
        edit_text(designer, EDITOR_NEW_LINE);
    else
        dialog_accept(designer);
}

static void cancel_dialog(struct designer *designer)
{
    if (is_on_code(designer) && back_out_of_code(designer))
        return;
    if (!designer->dialog) {
        cancel_wire(designer);
        return;
    }
    if (designer->dialog->pattern) {
        dialog_narrow(designer, NULL);
        return;
    }
    /* Leaving a sheet loses nothing, so the guide goes on; leaving a question declines the rest. */
    if (designer->dialog->spec.scope != SCOPE_SHEET && !designer->dialog->below)
        designer->guided.text[0] = '\0';
    dialog_close(designer);
}

static const char *accept_hint(const struct designer *designer)
{
    const struct dialog *dialog = designer->dialog;
    if (is_on_code(designer))
        return NULL;
    if (dialog->spec.accept_hint)
        return dialog->spec.accept_hint;
    return dialog->list.count && !dialog->spec.completes_only ? "choose" : dialog->waiting ? NULL : "accept";
}

static const char *cancel_hint(const struct designer *designer)
{
    const struct dialog *dialog = designer->dialog;
    if (dialog && dialog->spec.scope == SCOPE_SHEET)
        return dialog->pattern ? "show all" : "close";
    return dialog && (dialog->below || !dialog->spec.accept) ? "back" : "cancel";
}

void edit_text(struct designer *designer, int command)
{
    editor_apply(&designer->dialog->editor, (enum editor_command)command);
    if (command >= EDITOR_ERASE_BACK || designer->dialog->spec.multiline)
        dialog_typed(designer);
}

static const char *needs_completion(const struct designer *designer)
{
    const struct dialog *dialog = designer->dialog;
    return dialog && dialog->spec.complete && (list_current(&dialog->list) || is_on_code(designer))
               ? NULL
               : "There is nothing to complete";
}

void complete_text(struct designer *designer)
{
    designer->dialog->spec.complete(designer, designer->dialog);
    dialog_typed(designer);
}

static const char *needs_several_lines(const struct designer *designer)
{
    return designer->dialog && designer->dialog->spec.multiline ? NULL : "This takes one line";
}

static const char *new_line_hint(const struct designer *designer)
{
    return is_on_code(designer) ? NULL : "new line";
}

static const char *undo_hint(const struct designer *designer)
{
    return is_on_code(designer) ? "undo" : NULL;
}

// clang-format off
static const struct action dialog_rows[] = {
    {.name = "dialog.accept", .keys = "enter", .scopes = SCOPE_DIALOGS, .hint_now = accept_hint, .hint_rank = 9,
     .label = "Choose, edit or accept", .run = press_enter},
    {.name = "code.keep", .keys = "ctrl-s", .scopes = SCOPE_TYPING, .hint = "keep", .hint_rank = 9,
     .label = "Keep a script or SQL, where enter starts a line", .why_not = needs_code, .run = dialog_accept},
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
    {.name = "row.formula", .keys = "=", .scopes = SCOPE_SHEET, .hint_rank = 6,
     .label = "Give the variable an expression", .run_with = apply_verb, .argument = ROW_FORMULA},
    {.name = "row.raise", .keys = "K shift-up", .scopes = SCOPE_SHEET, .hint_rank = 3,
     .label = "Move the row earlier", .run_with = apply_verb, .argument = ROW_RAISE},
    {.name = "row.lower", .keys = "J shift-down", .scopes = SCOPE_SHEET, .hint_rank = 3,
     .label = "Move the row later", .run_with = apply_verb, .argument = ROW_LOWER},
    {.name = "text.complete", .keys = "tab", .scopes = SCOPE_TYPING, .hint = "complete", .hint_rank = 8,
     .label = "Complete a file, column, variable or function", .why_not = needs_completion, .run = complete_text},
    {.name = "text.new-line", .keys = "ctrl-j", .scopes = SCOPE_TYPING, .hint_now = new_line_hint, .hint_rank = 4,
     .label = "Start a new line", .why_not = needs_several_lines, .run_with = edit_text, .argument = EDITOR_NEW_LINE},
    {.name = "dialog.cancel", .keys = "esc q ctrl-c", .scopes = SCOPE_DIALOGS | SCOPE_WIRING, .hint_now = cancel_hint,
     .hint_rank = 9, .label = "Back out", .run = cancel_dialog},
};
const struct action_group dialog_actions = {"Forms and pickers", dialog_rows, WEIR_COUNT(dialog_rows)};

static const struct action typing_rows[] = {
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
    {.name = "text.undo", .keys = "ctrl-o", .scopes = SCOPE_TYPING, .hint_now = undo_hint, .hint_rank = 5,
     .label = "Undo the last change to the text", .run_with = edit_text, .argument = EDITOR_UNDO},
    {.name = "code.outdent", .keys = "shift-tab", .scopes = SCOPE_TYPING,
     .label = "Move a line of code left", .why_not = needs_code, .run_with = edit_text, .argument = EDITOR_OUTDENT},
    {.name = "text.word-left", .keys = "shift-left ctrl-b", .scopes = SCOPE_TYPING,
     .label = "Go a word left", .run_with = edit_text, .argument = EDITOR_WORD_LEFT},
    {.name = "text.word-right", .keys = "shift-right ctrl-f", .scopes = SCOPE_TYPING,
     .label = "Go a word right", .run_with = edit_text, .argument = EDITOR_WORD_RIGHT},
};
const struct action_group typing_actions = {"Typing", typing_rows, WEIR_COUNT(typing_rows)};
