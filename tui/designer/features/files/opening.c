#include "designer/features/building/building.h"
#include "designer/features/files/files.h"
#include "designer/features/guide/guide.h"
#include "designer/features/runs/runs.h"
#include "designer/model/state_files.h"
#include "weir/files.h"
#include "weir/import.h"

#include <string.h>

static bool take_workspace(struct designer *designer, struct workspace *workspace)
{
    if (!workspace)
        return false;
    keep_unsaved_edits(designer);
    designer->announce(designer, CHANGE_CLOSING);
    dialogs_close_all(designer);
    flow_view_show(&designer->view, workspace->plan, NULL);
    workspace_free(designer->workspace);
    designer->workspace = workspace;
    designer->files->recovery_due = workspace_is_edited(workspace);
    designer->layout.focus = PANE_FLOW;
    designer->guided.text[0] = '\0';
    designer->job.text[0] = '\0';
    const struct weir_plan *plan = workspace->plan;
    show_flow(designer, plan->job_count && *plan->jobs->name ? WEIR_JOB_PREFIX
                        : plan->flow_count                   ? plan->flows[0].name
                                                             : "main");
    arrange_panes(designer, designer->runs->scheduler == WEIR_SCHEDULER_SSIS ? ARRANGE_DIAGNOSE : ARRANGE_DESIGN);
    return true;
}

bool open_new_project(struct designer *designer)
{
    const char *path = unused_file_name(&designer->scratch, ".", "flow", "yaml");
    return take_workspace(designer, workspace_create(designer->host, &designer->check, path, NULL, &designer->error));
}

static bool open_package(struct designer *designer, const char *path)
{
    struct weir_arena *arena = &designer->scratch;
    struct weir_import *import = weir_import_package(designer->host, path, &designer->error);
    if (!import)
        return false;
    const char *name =
        unused_file_name(&designer->scratch, ".", is_folder(path) ? "flow" : file_stem_of(arena, path), "yaml");
    bool opened = take_workspace(
        designer, workspace_create(designer->host, &designer->check, name, import->text, &designer->error));
    struct weir_text report = {.memory = designer->memory};
    weir_import_describe(&report, import);
    if (opened)
        show_page(designer, weir_format(arena, "Imported %s", weir_path_base_name(path)), weir_text_string(&report));
    weir_text_free(&report);
    weir_import_free(import);
    return opened;
}

static bool add_sources(struct designer *designer, const char *const *paths, size_t count)
{
    if (count && shows_job(designer))
        show_flow(designer, designer->workspace->plan->flow_count ? designer->workspace->plan->flows[0].name : "main");
    for (size_t i = 0; i < count; i++) {
        const char *written = path_relative_to(&designer->scratch, project_folder(designer), paths[i]);
        if (!add_source_for(designer,
                            paths[i][0] == '/' || !same_text(project_folder(designer), ".") ? written : paths[i]))
            return weir_fail(&designer->error, "%s", weir_text_string(&designer->message.text));
    }
    weir_text_truncate(&designer->message.text, 0);
    guide_start_on_files(designer, count);
    return true;
}

bool open_paths(struct designer *designer, const char *const *paths, size_t count)
{
    bool is_project = is_project_path(paths[0]), is_package = weir_is_package(paths[0]) || is_folder(paths[0]);
    for (size_t i = is_project; i < count; i++) {
        if (i > 0 && (is_project_path(paths[i]) || weir_is_package(paths[i])))
            return weir_fail(&designer->error, "%s: only one project can be open, and it is named first", paths[i]);
        if (!weir_file_exists(paths[i]) && !strpbrk(paths[i], "*?["))
            return weir_fail(&designer->error,
                             "there is no file or command %s; the name of a new project ends in .yaml", paths[i]);
    }
    bool opened =
        is_package ? open_package(designer, paths[0])
        : is_project
            ? take_workspace(designer, workspace_open(designer->host, &designer->check, paths[0], &designer->error))
            : open_new_project(designer);
    size_t first_source = is_project || is_package;
    if (!opened || !add_sources(designer, paths + first_source, count - first_source))
        return false;
    /* Looking at a file and leaving should not end in a question. */
    if (!first_source)
        workspace_count_as_unchanged(designer->workspace);
    if (designer->workspace->on_disk)
        recent_files_add(designer->host, paths[0]);
    return true;
}
