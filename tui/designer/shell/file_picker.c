/* The editor holds a path. The rows are the entries of its folder that match its last part. */
#include "designer/model/paths.h"
#include "designer/shell/shell.h"
#include "weir/files.h"

#include <string.h>

enum { ROW_FILE = 0, ROW_FOLDER = TAG_COMPLETE };

const char *project_folder(struct designer *designer)
{
    return folder_of(&designer->scratch, workspace_path(designer->workspace));
}

const char *usual_folder(struct designer *designer)
{
    const struct weir_flow *flow = current_flow(designer);
    for (size_t i = flow ? flow->component_count : 0; i-- > 0;) {
        const char *path = text_of_kind(&flow->components[i], WEIR_PROPERTY_READ_PATH);
        if (path && !strchr(path, '$'))
            return weir_format(&designer->scratch, "%.*s", (int)(weir_path_base_name(path) - path), path);
    }
    return "";
}

/* An absolute path that is typed after a folder starts afresh. An address is left whole. */
static const char *typed_path(const struct dialog *dialog)
{
    const char *path = editor_text(&dialog->editor);
    for (const char *slash = strstr(path, "://") ? NULL : strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (slash[1] == '/' || (slash[1] == '~' && slash[2] == '/'))
            path = slash + 1;
    return path;
}

static bool is_wanted(const struct dialog *dialog, const char *file)
{
    return dialog->spec.purpose != FILE_FOLDER && (!dialog->spec.lists_file || dialog->spec.lists_file(file));
}

static void add_entries(struct dialog *dialog, const char *folder, const char *name)
{
    struct weir_arena *arena = &dialog->list.arena;
    const char *place = path_from(arena, dialog->spec.folder, *folder ? folder : ".");
    struct file_names files = list_folder(arena, place);
    for (int folders = 0; folders <= 1; folders++) {
        int tag = folders ? ROW_FOLDER : ROW_FILE;
        for (size_t i = 0; i < files.count; i++) {
            const char *entry = files.names[i];
            if ((entry[0] == '.' && name[0] != '.') || (*weir_path_base_name(entry) ? ROW_FILE : ROW_FOLDER) != tag)
                continue;
            if (tag == ROW_FOLDER || is_wanted(dialog, path_from(arena, place, entry)))
                list_add(&dialog->list, (struct row){.cells = {entry},
                                                     .styles = {tag == ROW_FOLDER ? STYLE_KEY : STYLE_PLAIN},
                                                     .value = weir_format(arena, "%s%s", folder, entry),
                                                     .tag = tag});
        }
    }
    int length = (int)strlen(folder) - 1;
    const char *last = weir_path_base_name(weir_format(arena, "%.*s", larger(length, 0), folder));
    bool can_drop_last = *last && !same_text(last, "..") && !same_text(last, ".") && !same_text(last, "~");
    const char *parent = can_drop_last ? weir_format(arena, "%.*s", length - (int)strlen(last), folder)
                                       : weir_format(arena, "%s../", folder);
    list_add(&dialog->list, (struct row){.cells = {"../"}, .styles = {STYLE_KEY}, .value = parent, .tag = ROW_FOLDER});
}

static void list_files(struct designer *designer, struct dialog *dialog)
{
    if (dialog->spec.subject.property && offer_variables(designer, dialog, WEIR_PLAIN_TEXT))
        return;
    struct list *list = &dialog->list;
    const char *path = copy_or_null(&list->arena, typed_path(dialog)), *name = weir_path_base_name(path);
    const char *full = path_from(&list->arena, dialog->spec.folder, *path ? path : ".");
    add_entries(dialog, weir_format(&list->arena, "%.*s", (int)(name - path), path), name);
    list_filter(list, dialog->editor.suggested ? "" : name);
    enum file_purpose purpose = dialog->spec.purpose;
    bool exists = weir_file_exists(full);
    if (purpose == FILE_OR_PATTERN) {
        if (*path)
            list_insert(list, 0, (struct row){.cells = {path, "as typed"}, .styles = {[1] = STYLE_DIM}, .value = path});
        return;
    }
    /* Enter, pressed once too often, must not choose a file to overwrite. */
    if (purpose == FILE_TO_WRITE && !*name)
        list_insert(
            list, 0,
            (struct row){.cells = {"Type the file's name"}, .styles = {STYLE_DIM}, .value = path, .tag = ROW_FOLDER});
    if (purpose == FILE_FOLDER
            ? !is_folder(full)
            : !*name || is_folder(full) || (exists && purpose == FILE_TO_READ && is_wanted(dialog, full)))
        return;
    const char *about = purpose == FILE_FOLDER    ? "this folder"
                        : purpose == FILE_TO_READ ? "as typed"
                        : exists                  ? "replaces this file"
                                                  : "a new file";
    struct row typed = {.cells = {*path ? path : ".", about},
                        .styles = {[1] = exists ? STYLE_WARNING : STYLE_DIM},
                        .value = *path ? path : "."};
    list_insert(list, purpose == FILE_TO_READ ? list->count : 0, typed);
}

static void complete_path(struct designer *designer, struct dialog *dialog)
{
    (void)designer;
    const struct row *row = list_current(&dialog->list);
    /* Completing what was typed with itself would do nothing. */
    if (same_text(row->value, typed_path(dialog)) && dialog->list.cursor + 1 < dialog->list.count &&
        !dialog->editor.suggested)
        row++;
    editor_set(&dialog->editor, row->value);
}

void pick_file(struct designer *designer, struct dialog_spec spec, const char *folder, enum file_purpose purpose)
{
    spec.folder = folder;
    spec.purpose = purpose;
    spec.own_filter = true;
    spec.complete = complete_path;
    open_picker(designer, spec, list_files, false);
}
