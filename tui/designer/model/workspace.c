#include "designer/model/workspace.h"
#include "designer/model/paths.h"
#include "designer/model/rebase.h"
#include "views/nullable_text.h"

#include "weir/edit.h"
#include "weir/files.h"

#define LARGEST_TEXT_FILE ((size_t)64 << 20)

bool load_text_file(struct weir_host *host, const char *path, struct weir_text *text, struct weir_error *error)
{
    return weir_file_load(host, path, LARGEST_TEXT_FILE, text, error);
}

static bool keep_text(const struct workspace *workspace, char **kept, const char *text)
{
    char *copy = weir_copy_text(weir_host_memory(workspace->host), text);
    if (!copy)
        return false;
    weir_free(*kept);
    *kept = copy;
    return true;
}

static bool note_same_as_disk(struct workspace *workspace)
{
    const char *text = weir_project_text(workspace->project);
    workspace->named = true;
    return keep_text(workspace, &workspace->on_disk, text) && keep_text(workspace, &workspace->unchanged, text);
}

static void forget_revisions_from(struct workspace *workspace, size_t first)
{
    while (workspace->revision_count > first)
        weir_free(workspace->revisions[--workspace->revision_count].text);
}

/* Takes the project over, even on failure. `unchanged` is NULL for one that was read from its file. */
static struct workspace *adopt(struct weir_host *host, const struct weir_check_options *check,
                               struct weir_project *project, const char *unchanged)
{
    struct workspace *workspace = project ? weir_alloc_zeroed(weir_host_memory(host), 1, sizeof *workspace) : NULL;
    if (!workspace) {
        weir_project_free(project);
        return NULL;
    }
    *workspace = (struct workspace){.host = host, .check = check, .project = project};
    if (workspace_commit(workspace, "Opened", "", "") &&
        (unchanged ? keep_text(workspace, &workspace->unchanged, unchanged) : note_same_as_disk(workspace)))
        return workspace;
    workspace_free(workspace);
    return NULL;
}

struct workspace *workspace_create(struct weir_host *host, const struct weir_check_options *check, const char *path,
                                   const char *text, struct weir_error *error)
{
    struct weir_text empty = {.memory = weir_host_memory(host)};
    weir_new_project_text(&empty, "main");
    struct weir_project *project = weir_project_from_text(host, path, text_or(text, weir_text_string(&empty)), error);
    struct workspace *workspace = adopt(host, check, project, weir_text_string(&empty));
    weir_text_free(&empty);
    return workspace;
}

struct workspace *workspace_open(struct weir_host *host, const struct weir_check_options *check, const char *path,
                                 struct weir_error *error)
{
    struct workspace *workspace = weir_file_exists(path)
                                      ? adopt(host, check, weir_project_load(host, path, error), NULL)
                                      : workspace_create(host, check, path, NULL, error);
    if (workspace)
        workspace->named = true;
    return workspace;
}

void workspace_free(struct workspace *workspace)
{
    if (!workspace)
        return;
    recovery_release(&workspace->recovery);
    recovery_release(&workspace->offered);
    workspace_free_old_plans(workspace);
    forget_revisions_from(workspace, 0);
    weir_free(workspace->revisions);
    weir_free(workspace->retired);
    weir_free(workspace->unchanged);
    weir_free(workspace->on_disk);
    weir_plan_free(workspace->plan);
    weir_project_free(workspace->project);
    weir_free(workspace);
}

bool workspace_check(struct workspace *workspace)
{
    if (!WEIR_RESERVE(weir_host_memory(workspace->host), workspace->retired, workspace->retired_capacity,
                      workspace->retired_count + 1))
        return false;
    struct weir_plan *plan = weir_plan_check(workspace->project, workspace->check);
    if (!plan)
        return false;
    if (workspace->plan)
        workspace->retired[workspace->retired_count++] = workspace->plan;
    workspace->plan = plan;
    return true;
}

void workspace_free_old_plans(struct workspace *workspace)
{
    while (workspace->retired_count)
        weir_plan_free(workspace->retired[--workspace->retired_count]);
}

static bool has_uncommitted_edits(const struct workspace *workspace)
{
    return !workspace->revision_count ||
           !same_text(workspace->revisions[workspace->current].text, weir_project_text(workspace->project));
}

void workspace_drop_edits(struct workspace *workspace)
{
    struct weir_error ignored;
    if (workspace->revision_count && has_uncommitted_edits(workspace))
        weir_project_set_text(workspace->project, workspace->revisions[workspace->current].text, &ignored);
}

bool workspace_commit(struct workspace *workspace, const char *change, const char *flow, const char *component)
{
    if (!has_uncommitted_edits(workspace))
        return true;
    struct revision revision = {.change = weir_label_format("%s", change),
                                .flow = weir_label_format("%s", flow),
                                .component = weir_label_format("%s", component)};
    size_t next = workspace->revision_count ? workspace->current + 1 : 0;
    if (!WEIR_RESERVE(weir_host_memory(workspace->host), workspace->revisions, workspace->revision_capacity,
                      next + 1) ||
        !keep_text(workspace, &revision.text, weir_project_text(workspace->project)) || !workspace_check(workspace)) {
        weir_free(revision.text);
        workspace_drop_edits(workspace);
        return false;
    }
    forget_revisions_from(workspace, next);
    workspace->revisions[workspace->revision_count++] = revision;
    workspace->current = next;
    return true;
}

void workspace_merge_last(struct workspace *workspace)
{
    if (workspace->current < 2 || workspace->current + 1 != workspace->revision_count)
        return;
    struct revision *kept = &workspace->revisions[--workspace->current];
    weir_free(kept->text);
    kept->text = workspace->revisions[--workspace->revision_count].text;
}

bool workspace_go_to_revision(struct workspace *workspace, size_t revision)
{
    struct weir_error ignored;
    if (weir_project_set_text(workspace->project, workspace->revisions[revision].text, &ignored) &&
        workspace_check(workspace)) {
        workspace->current = revision;
        return true;
    }
    workspace_drop_edits(workspace);
    return false;
}

const char *workspace_path(const struct workspace *workspace)
{
    return weir_project_path(workspace->project);
}

bool workspace_is_edited(const struct workspace *workspace)
{
    return !same_text(workspace->unchanged, weir_project_text(workspace->project));
}

void workspace_count_as_unchanged(struct workspace *workspace)
{
    keep_text(workspace, &workspace->unchanged, weir_project_text(workspace->project));
}

bool workspace_changed_on_disk(const struct workspace *workspace)
{
    if (!workspace->named || !weir_file_exists(workspace_path(workspace)))
        return false;
    struct weir_text text = {.memory = weir_host_memory(workspace->host)};
    struct weir_error ignored;
    bool changed = !load_text_file(workspace->host, workspace_path(workspace), &text, &ignored) ||
                   !same_text(workspace->on_disk, weir_text_string(&text));
    weir_text_free(&text);
    return changed;
}

bool workspace_reload(struct workspace *workspace, struct weir_error *error)
{
    struct weir_project *file = weir_project_load(workspace->host, workspace_path(workspace), error);
    bool reloaded = file && weir_project_set_text(workspace->project, weir_project_text(file), error) &&
                    workspace_commit(workspace, "Reloaded the file", "", "") && note_same_as_disk(workspace);
    weir_project_free(file);
    return reloaded;
}

void workspace_forget_disk(struct workspace *workspace)
{
    workspace->on_disk[0] = '\0';
}

bool workspace_save(struct workspace *workspace, bool overwrites, struct weir_error *error)
{
    return weir_project_save(workspace->project, overwrites ? NULL : text_or(workspace->on_disk, ""), error) &&
           note_same_as_disk(workspace);
}

bool workspace_save_as(struct workspace *workspace, const char *path, bool overwrites, struct weir_error *error)
{
    struct weir_arena arena = {.memory = weir_host_memory(workspace->host)};
    const char *from = folder_of(&arena, absolute_path(&arena, workspace_path(workspace)));
    const char *to = folder_of(&arena, absolute_path(&arena, path));
    bool moves = !same_text(from, to);
    struct weir_project *project =
        weir_project_from_text(workspace->host, path, weir_project_text(workspace->project), error);
    bool saved = project && weir_project_may_be_copied(project, error) &&
                 (!moves || rebase_paths(project, workspace->plan, from, to, error)) &&
                 weir_project_save(project, overwrites ? NULL : "", error);
    weir_arena_clear(&arena);
    weir_project_free(saved ? workspace->project : project);
    if (!saved)
        return false;
    workspace->project = project;
    if (moves)
        forget_revisions_from(workspace, 0);
    return note_same_as_disk(workspace) &&
           (moves ? workspace_commit(workspace, "Opened", "", "") : workspace_check(workspace));
}
