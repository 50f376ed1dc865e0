#include "designer/features/files/files.h"
#include "designer/model/paths.h"

enum { DELETE, RESTORE, RESTORE_BEHIND_FILE };

void keep_unsaved_edits(struct designer *designer)
{
    bool due = designer->files->recovery_due;
    designer->files->recovery_due = false;
    if (due && !recovery_update(designer->workspace, &designer->error)) {
        weir_fail_within(&designer->error, "edits will not survive a crash until you save");
        show_error(designer);
    }
}

static bool answer_offer(struct designer *designer, const struct subject *subject, const struct row *row)
{
    struct workspace *workspace = designer->workspace;
    if (row->tag == DELETE) {
        recovery_discard(&workspace->offered);
        offer_recovery(designer);
        return true;
    }
    struct edit_context edit = begin_edit(designer);
    designer->guided.text[0] = '\0';
    dialogs_close_all(designer);
    if (!commit_edit(designer, weir_project_set_text(edit.project, subject->entry, edit.error),
                     "Restored the unsaved edits"))
        return true;
    recovery_discard(&workspace->recovery);
    workspace->recovery = workspace->offered;
    workspace->offered = (struct recovery){0};
    if (row->tag == RESTORE_BEHIND_FILE)
        workspace_forget_disk(workspace);
    return true;
}

void offer_recovery(struct designer *designer)
{
    const char *unfinished = weir_unfinished_commit(designer->host, workspace_path(designer->workspace));
    if (unfinished)
        show_message(designer, STYLE_WARNING, "Note: %s", unfinished);
    struct recovered_edits edits = recovery_find(designer->workspace, &designer->scratch);
    if (!edits.text)
        return;
    const char *intro = weir_format(&designer->scratch, "An earlier session ended with unsaved edits to %s.%s",
                                    weir_path_base_name(workspace_path(designer->workspace)),
                                    edits.are_behind ? " The file has changed since, and they lack that change." : "");
    open_menu(designer, (struct subject){.entry = edits.text}, "Restore unsaved edits?", intro, answer_offer);
    dialog_offer(designer, (struct row){.cells = {"Yes, restore them"},
                                        .hotkey = 'y',
                                        .tag = edits.are_behind ? RESTORE_BEHIND_FILE : RESTORE});
    dialog_offer(designer, (struct row){.cells = {"No, delete them"}, .hotkey = 'n', .tag = DELETE});
}
