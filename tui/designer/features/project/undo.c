#include "designer/shell/shell.h"

static const char *needs_undo(const struct designer *designer)
{
    return designer->workspace->current ? NULL : "There is nothing to undo";
}

static const char *needs_redo(const struct designer *designer)
{
    return designer->workspace->current + 1 < designer->workspace->revision_count ? NULL : "There is nothing to redo";
}

static void undo_or_redo(struct designer *designer, int by)
{
    struct workspace *workspace = designer->workspace;
    const struct revision *revision = &workspace->revisions[workspace->current + (by > 0)];
    if (!workspace_go_to_revision(workspace, workspace->current + (size_t)by)) {
        show_error(designer);
        return;
    }
    show_change(designer);
    if (!designer->dialog) {
        show_flow(designer, flow_by_key(workspace->plan, revision->flow.text) ? revision->flow.text : designer->flow);
        canvas_select_name(&designer->view.canvas, revision->component.text);
    }
    show_message(designer, STYLE_PLAIN, "%s: %s", by < 0 ? "Undone" : "Redone", revision->change.text);
}

// clang-format off
static const struct action undo_rows[] = {
    {.name = "undo", .keys = "u", .scopes = (SCOPE_PANES & ~SCOPE_ROWS) | SCOPE_SHEET, .hint = "undo", .hint_rank = 4,
     .hint_only = SCOPE_FLOW | SCOPE_FINDINGS | SCOPE_SHEET,
     .label = "Undo", .why_not = needs_undo, .run_with = undo_or_redo, .argument = -1},
    {.name = "redo", .keys = "U ctrl-r", .scopes = SCOPE_PANES | SCOPE_SHEET, .hint = "redo", .hint_rank = 3,
     .hint_only = SCOPE_FLOW | SCOPE_FINDINGS | SCOPE_SHEET,
     .label = "Redo", .why_not = needs_redo, .run_with = undo_or_redo, .argument = 1},
};
const struct action_group undo_actions = {"Project", undo_rows, WEIR_COUNT(undo_rows)};
