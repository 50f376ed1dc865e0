#include "designer/handlers.h"

void cancel_dialog(struct designer *designer)
{
    if (!designer->dialog) {
        designer->wiring.active = false;
        canvas_end_draft(&designer->canvas);
        canvas_select(&designer->canvas, (struct canvas_item){.kind = ITEM_BOX, .component = designer->wiring.from});
        return;
    }
    /* Leaving a sheet loses nothing, so the guide goes on; leaving a question declines the rest. */
    if (designer->dialog->spec.scope != SCOPE_SHEET && !designer->dialog->below)
        designer->guide = (struct guide){0};
    dialog_close(designer);
}

const char *accept_hint(const struct designer *designer)
{
    const struct dialog *dialog = designer->dialog;
    if (dialog->spec.accept_hint)
        return dialog->spec.accept_hint;
    return dialog->list.count ? "choose" : dialog->waiting ? NULL : "accept";
}

const char *cancel_hint(const struct designer *designer)
{
    const struct dialog *dialog = designer->dialog;
    if (dialog && dialog->spec.scope == SCOPE_SHEET)
        return "close";
    return dialog && (dialog->below || !dialog->spec.answer) ? "back" : "cancel";
}

const char *verb_hint(const struct designer *designer, int verb)
{
    const struct dialog *dialog = designer->dialog;
    const struct row *row = dialog ? list_current(&dialog->list) : NULL;
    bool has_row = row && (row->value || (verb == ROW_TOGGLE && row->tick));
    return dialog && (has_row || verb == ROW_ADD || dialog->spec.move) ? dialog->spec.verbs[verb].hint : NULL;
}

void apply_verb(struct designer *designer, int verb)
{
    struct dialog *dialog = designer->dialog;
    const struct row *row = list_current(&dialog->list);
    /* The cursor goes with a row that moves. */
    if (row && (verb == ROW_RAISE || verb == ROW_LOWER))
        dialog_point_at(designer, row->value);
    dialog->stale = true;
    dialog->spec.verbs[verb].run(designer, &dialog->spec.subject, row);
}

void edit_text(struct designer *designer, int command)
{
    editor_apply(&designer->dialog->editor, (enum editor_command)command);
    if (command >= EDITOR_ERASE_BACK || designer->dialog->spec.multiline)
        dialog_typed(designer);
}

const char *needs_completion(const struct designer *designer)
{
    const struct dialog *dialog = designer->dialog;
    return dialog && dialog->spec.complete && list_current(&dialog->list) ? NULL : "There is nothing to complete";
}

void complete_text(struct designer *designer)
{
    designer->dialog->spec.complete(designer, designer->dialog);
    dialog_typed(designer);
}

const char *needs_several_lines(const struct designer *designer)
{
    return designer->dialog && designer->dialog->spec.multiline ? NULL : "This takes one line";
}
