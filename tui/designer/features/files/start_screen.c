#include "designer/features/files/files.h"
#include "designer/model/samples.h"
#include "designer/model/state_files.h"
#include "weir/files.h"

enum { NEW_FLOW, BROWSE, RECENT, SAMPLE };

static void list_recent(struct designer *designer, struct list *list)
{
    struct file_names files = recent_files(designer->host, &list->arena);
    size_t before = list->count;
    for (size_t i = 0; i < files.count; i++) {
        if (!weir_file_exists(files.names[i]))
            continue;
        if (list->count == before)
            list_add_heading(list, "Recent");
        list_add(list,
                 (struct row){.cells = {weir_path_base_name(files.names[i]), folder_of(&list->arena, files.names[i])},
                              .styles = {[1] = STYLE_DIM},
                              .value = files.names[i],
                              .tag = RECENT});
    }
}

static void list_samples(struct designer *designer, struct list *list)
{
    struct file_names files = list_folder(&list->arena, designer->files->samples);
    if (files.count)
        list_add_heading(list, "Samples");
    for (size_t i = 0; i < files.count; i++) {
        const char *path = path_from(&list->arena, designer->files->samples, files.names[i]);
        if (is_project_path(path))
            list_add(list, (struct row){.cells = {file_stem_of(&list->arena, path),
                                                  sample_title(designer->host, path, &list->arena)},
                                        .styles = {[1] = STYLE_DIM},
                                        .value = path,
                                        .tag = SAMPLE});
    }
}

static void list_starts(struct designer *designer, struct dialog *dialog)
{
    struct list *list = &dialog->list;
    list_add(list,
             (struct row){.cells = {"New flow", "an empty canvas"}, .styles = {[1] = STYLE_DIM}, .tag = NEW_FLOW});
    list_add(list, (struct row){.cells = {"Open a file…", "a project, CSV, Excel, SQLite or an SSIS package"},
                                .styles = {[1] = STYLE_DIM},
                                .tag = BROWSE});
    list_recent(designer, list);
    if (designer->files->samples)
        list_samples(designer, list);
}

static bool open_picked(struct designer *designer, const struct subject *subject, const struct row *row)
{
    (void)subject;
    const char *path = row->tag == SAMPLE
                           ? writable_sample(designer->host, row->value, &designer->scratch, &designer->error)
                           : path_from(&designer->scratch, ".", row->value);
    if (!path || !open_paths(designer, &path, 1))
        return show_error(designer);
    offer_recovery(designer);
    return true;
}

static bool start(struct designer *designer, const struct subject *subject, const struct row *row)
{
    if (row->tag == NEW_FLOW)
        return open_new_project(designer) || show_error(designer);
    if (row->tag != BROWSE)
        return open_picked(designer, subject, row);
    pick_file(designer, (struct dialog_spec){.title = "Open", .accept = open_picked}, ".", FILE_TO_READ);
    return true;
}

void open_start_screen(struct designer *designer)
{
    dialog_open(designer, (struct dialog_spec){
                              .scope = SCOPE_TYPING,
                              .title = "weir " WEIR_VERSION,
                              .intro = "Design a data flow, run it, and watch where the rows and the memory go.\n"
                                       "Choose with the arrow keys, or type to search.",
                              .wide = true,
                              .fill = list_starts,
                              .accept = start,
                              .accept_hint = "open"});
}
