/* Finds the files of an SSIS project, converts each package, and has the checker look over the result. */
#include "tools/import/importer.h"

#include "base/file.h"
#include "base/host.h"
#include "io/xlsx/archive.h"
#include "project/writer.h"
#include "weir/plan.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

struct project_file {
    const char *path; /* first, to sort by; for a part of an .ispac, its name */
    zip_uint64_t part;
    struct package *package;
    bool was_tried;
};

bool weir_is_package(const char *path)
{
    return weir_path_has_extension(path, ".dtsx");
}

static void add_file(struct importer *importer, const char *path, zip_uint64_t part)
{
    if (WEIR_ARENA_EXTEND(&importer->arena, importer->files, importer->file_count))
        importer->files[importer->file_count++] = (struct project_file){.path = path, .part = part};
}

/* `folder` is empty, or ends in a slash. False if it is no folder that can be read. */
static bool list_folder(struct importer *importer, const char *folder)
{
    DIR *directory = opendir(*folder ? folder : ".");
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            add_file(importer, weir_format(&importer->arena, "%s%s", folder, entry->d_name), 0);
    closedir(directory);
    return true;
}

/* An .ispac writes a blank in a name as %20. */
static void list_archive(struct importer *importer)
{
    for (zip_int64_t i = 0; i < zip_get_num_entries(importer->archive->zip, 0); i++) {
        const char *at = zip_get_name(importer->archive->zip, (zip_uint64_t)i, 0);
        struct weir_text name = {.memory = importer->arena.memory};
        while (at && *at) {
            bool is_escape = *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
            weir_text_append(&name, is_escape ? &(char){(char)strtol((char[]){at[1], at[2], 0}, NULL, 16)} : at, 1);
            at += is_escape ? strlen("%20") : 1;
        }
        add_file(importer, weir_text_keep(&name, &importer->arena), (zip_uint64_t)i);
    }
}

static bool read_part(struct archive *archive, const struct project_file *file, struct weir_text *content,
                      struct weir_error *error)
{
    char block[16 * KILOBYTE];
    zip_file_t *part = zip_fopen_index(archive->zip, file->part, 0);
    zip_int64_t got = part ? 0 : -1;
    while (part && content->length <= XML_MAX_BYTES && !content->failed &&
           (got = zip_fread(part, block, sizeof block)) > 0)
        weir_text_append(content, block, (size_t)got);
    if (part)
        zip_fclose(part);
    if (got < 0)
        return archive_fail(archive, error, "%s cannot be unpacked", file->path);
    return !content->failed && (!got || weir_fail(error, "%s is larger than the limit of %s", file->path,
                                                  weir_size_label(XML_MAX_BYTES).text));
}

static const struct xml *load(struct importer *importer, const struct project_file *file, struct weir_error *error)
{
    struct weir_text content = {.memory = importer->arena.memory};
    *error = (struct weir_error){0};
    bool is_read = importer->archive ? read_part(importer->archive, file, &content, error)
                                     : weir_file_load(importer->host, file->path, XML_MAX_BYTES, &content, error);
    const struct xml *root = is_read ? xml_parse(&importer->arena, file->path, &content, error) : NULL;
    weir_text_free(&content);
    importer->arena.exhausted |= !root && !error->message[0];
    return root;
}

static void report_unreadable(struct importer *importer, const char *path, const struct weir_error *error)
{
    remark(importer, add_item(importer, weir_format(&importer->arena, "%s", weir_path_base_name(path)), "file"),
           WEIR_IMPORT_NEEDS_PERSON, "%s.", error->message);
}

static void read_project_files(struct importer *importer)
{
    if (importer->file_count)
        qsort(importer->files, importer->file_count, sizeof *importer->files, weir_compare_strings);
    WEIR_EACH (file, importer->files, importer->file_count) {
        bool is_manager = weir_path_has_extension(file->path, ".conmgr");
        if (!is_manager && !is_word(weir_path_base_name(file->path), "Project.params"))
            continue;
        struct weir_error error;
        const struct xml *root = load(importer, file, &error);
        if (!root)
            report_unreadable(importer, file->path, &error);
        else if (is_manager)
            read_manager(importer, root, true);
        else
            read_project_parameters(importer, root);
    }
}

void enter_package(struct importer *importer, struct package *package)
{
    importer->current = package;
    importer->package = package ? package->xml : NULL;
    importer->package_name = package ? package->file : NULL;
}

/* Reads all that its callers need, and puts it last among the packages to import. */
static bool open_package(struct importer *importer, struct project_file *file, struct weir_error *error)
{
    struct weir_arena *arena = &importer->arena;
    const struct xml *xml = load(importer, file, error);
    file->was_tried = true;
    if (!xml)
        return false;
    if (strcmp(xml->tag, "EncryptedData") == 0)
        return weir_fail(error,
                         "%s is encrypted; open it in Visual Studio, set ProtectionLevel to DontSaveSensitive, "
                         "and save it",
                         file->path);
    if (strcmp(xml->tag, "Executable") != 0)
        return weir_fail(error, "%s is not an SSIS package: it starts with <%s>, not <DTS:Executable>", file->path,
                         xml->tag);
    struct package read = {.file = weir_format(arena, "%s", weir_path_base_name(file->path)), .xml = xml};
    const char *dot = strrchr(read.file, '.') ? strrchr(read.file, '.') : strchr(read.file, '\0');
    read.job =
        unique_name(importer, importer->jobs, weir_format(arena, "%.*s", (int)(dot - read.file), read.file), "job");
    read.managers = read.variables = read.system_variables = (struct name_table){.arena = arena};
    if (!(file->package = keep_copy(importer, &read, sizeof read)))
        return false;
    value_push(arena, importer->jobs, read.job, weir_value_map(arena));
    struct package *outer = importer->current, **last = &importer->packages;
    while (*last)
        last = &(*last)->next;
    enter_package(importer, *last = file->package);
    importer->package_count++;
    read_variables(importer);
    XML_EACH (manager, xml, "ConnectionManager")
        read_manager(importer, manager, false);
    enter_package(importer, outer);
    return true;
}

static struct project_file *find_file(struct importer *importer, const char *name)
{
    struct project_file *found = NULL;
    WEIR_EACH (file, importer->files, importer->file_count)
        if (found ? strcmp(weir_path_base_name(file->path), name) == 0 : is_word(weir_path_base_name(file->path), name))
            found = file;
    return found;
}

struct package *call_package(struct importer *importer, const char *name)
{
    struct project_file *file = weir_is_package(name) ? find_file(importer, name) : NULL;
    struct weir_error error;
    if (file && !file->was_tried && !open_package(importer, file, &error))
        report_unreadable(importer, file->path, &error);
    if (!file || !file->package)
        return NULL;
    importer->current->calls++;
    file->package->is_called = true;
    return file->package;
}

struct package *call_next_package(struct importer *importer, size_t *place)
{
    struct package *package = NULL;
    while (!package && *place < importer->file_count) {
        const struct project_file *file = &importer->files[(*place)++];
        const struct xml *xml = file->package                 ? file->package->xml
                                : weir_is_package(file->path) ? load(importer, file, &(struct weir_error){0})
                                                              : NULL;
        if (xml && !xml_find(xml, xml, "ExecutePackageTask"))
            package = call_package(importer, weir_path_base_name(file->path));
    }
    return package;
}

static bool open_all_packages(struct importer *importer, const char *path, struct weir_error *error)
{
    weir_fail(error, "%s holds no .dtsx package", path);
    WEIR_EACH (file, importer->files, importer->file_count)
        if (weir_is_package(file->path) && !open_package(importer, file, error))
            report_unreadable(importer, file->path, error);
    return importer->packages != NULL;
}

/* `weir run` runs the first job, which is that of the package that calls the most and that none calls. */
static void import_packages(struct importer *importer)
{
    const struct package *first = importer->packages;
    size_t uncalled = 0;
    for (struct package *package = importer->packages; package && !importer->arena.exhausted; package = package->next) {
        enter_package(importer, package);
        read_layout(importer);
        import_control_flow(importer);
        account_for_managers(importer);
    }
    enter_package(importer, NULL);
    for (const struct package *package = importer->packages; package; package = package->next) {
        if (package->is_called)
            reset_variables_first(importer, package);
        else if (!uncalled++ || package->calls > first->calls)
            first = package;
    }
    if (first && !importer->arena.exhausted)
        value_move(importer->jobs, value_index(importer->jobs, weir_node_get(importer->jobs, first->job)), 0);
    if (uncalled > 1)
        remark(importer, add_item(importer, "packages", "project"), WEIR_IMPORT_TO_SET_UP,
               "Each is a job. weir run FILE runs %s, and weir run FILE JOB another.", first->job);
}

static bool import_archive(struct importer *importer, const char *path, struct weir_error *error)
{
    struct archive archive;
    bool is_open = archive_open(importer->archive = &archive, importer->host, path, error);
    if (is_open) {
        list_archive(importer);
        read_project_files(importer);
    } else if (archive.file && !starts_like_workbook(importer->host, path)) {
        weir_fail(error, "%s is not a zip file, as an .ispac is", path);
    }
    is_open = is_open && open_all_packages(importer, path, error);
    if (is_open)
        import_packages(importer);
    archive_close(&archive);
    importer->archive = NULL;
    return is_open;
}

static bool import_path_given(struct importer *importer, const char *path, struct weir_error *error)
{
    const char *name = weir_path_base_name(path);
    bool is_folder = list_folder(importer, weir_format(&importer->arena, "%s%s", path, *name ? "/" : ""));
    if (!is_folder && weir_path_has_extension(path, ".ispac"))
        return import_archive(importer, path, error);
    const char *folder = is_folder ? path : weir_format(&importer->arena, "%.*s", (int)(name - path), path);
    if (!is_folder)
        list_folder(importer, folder);
    read_project_files(importer);
    struct project_file given = {.path = path}, *listed = is_folder ? NULL : find_file(importer, name);
    if (is_folder || weir_path_has_extension(path, ".dtproj")
            ? !open_all_packages(importer, *folder ? folder : ".", error)
            : !open_package(importer, listed ? listed : &given, error))
        return false;
    import_packages(importer);
    return true;
}

static const char *write_project(struct importer *importer, const char *path)
{
    const struct {
        const char *key;
        const struct weir_node *value;
    } sections[] = {{"parameters", importer->parameters},
                    {"connections", importer->connections},
                    {"jobs", importer->jobs},
                    {"flows", importer->flows}};
    struct weir_text text = {.memory = importer->arena.memory};
    struct writer writer = default_writer(&text);
    weir_text_add(&text, "# Imported from ");
    weir_text_add_printable(&text, path, strlen(path));
    weir_text_format(&text, "\nweir: %d\n", WEIR_FORMAT_VERSION);
    for (size_t i = 0; i < WEIR_COUNT(sections); i++) {
        if (!sections[i].value->count)
            continue;
        struct weir_node section = *sections[i].value;
        section.key = sections[i].key;
        write_new_line(&writer, 0);
        write_block_entry(&writer, &section, 0);
        write_new_line(&writer, 0);
    }
    return weir_text_keep(&text, &importer->arena);
}

/* That of the task or component, or else of any in the same job or flow; or NULL. */
static struct weir_import_item *item_near(const struct importer *importer, const struct weir_problem *problem)
{
    struct weir_import_item *found = NULL;
    for (size_t i = 0; problem->flow && i < importer->item_count; i++) {
        struct weir_import_item *item = importer->items[i];
        const char *place = problem->is_in_job ? item->job : item->flow;
        if (place && strcmp(place, problem->flow) == 0 &&
            (!found || (item->name && problem->component && strcmp(item->name, problem->component) == 0)))
            found = item;
    }
    return found;
}

/* Whatever the checker finds was missed by the conversion, or was wrong in the package. */
static bool check_project(struct importer *importer, const char *path, struct weir_error *error)
{
    struct weir_project *project = weir_project_from_text(importer->host, path, importer->result.text, error);
    struct weir_plan *plan = project ? weir_plan_check(project, NULL) : NULL;
    for (size_t i = 0; plan && i < plan->problem_count; i++) {
        const struct weir_problem *problem = &plan->problems[i];
        const struct weir_import_item *near = item_near(importer, problem);
        const char *name = weir_format(&importer->arena, "%s", problem->component ? problem->component : "project");
        if (near && near->job && near->verdict == WEIR_IMPORT_PLACEHOLDER && strcmp(near->name, name) == 0)
            continue;
        struct weir_import_item *item = add_item(importer, name, "fails weir check");
        if (item && near)
            *item =
                (struct weir_import_item){near->package, near->job, near->flow, .original = name, .kind = item->kind};
        remark(importer, item, WEIR_IMPORT_NEEDS_PERSON, "%s.", problem->message);
    }
    bool checked = plan != NULL;
    weir_plan_free(plan);
    weir_project_free(project);
    return checked;
}

static bool publish_items(struct importer *importer)
{
    struct weir_import *result = &importer->result;
    result->flow_count = importer->flows->count;
    result->items = WEIR_ARENA_NEW(&importer->arena, struct weir_import_item, importer->item_count);
    for (size_t i = 0; result->items && i < importer->item_count; i++) {
        result->items[result->item_count++] = *importer->items[i];
        result->needs_person |= importer->items[i]->verdict >= WEIR_IMPORT_NEEDS_PERSON;
    }
    return !importer->arena.exhausted;
}

static bool run_import(struct importer *importer, const char *path, struct weir_error *error)
{
    struct weir_arena *arena = &importer->arena;
    importer->parameters = value_in_block_style(weir_value_map(arena));
    importer->connections = value_in_block_style(weir_value_map(arena));
    importer->flows = value_in_block_style(weir_value_map(arena));
    importer->jobs = value_in_block_style(weir_value_map(arena));
    importer->row_sets = weir_value_map(arena);
    importer->formulas = importer->taken = (struct name_table){.arena = arena};
    importer->folders = importer->project_managers = importer->project_variables = (struct name_table){.arena = arena};
    if (arena->exhausted || !import_path_given(importer, path, error) || arena->exhausted)
        return false;
    importer->result.text = write_project(importer, *weir_path_base_name(path) ? weir_path_base_name(path) : path);
    return !arena->exhausted && check_project(importer, path, error) && publish_items(importer);
}

struct weir_import *weir_import_package(struct weir_host *host, const char *path, struct weir_error *error)
{
    *error = (struct weir_error){0};
    struct importer *importer = weir_alloc(weir_host_memory(host), sizeof *importer);
    if (!importer)
        return NULL;
    *importer = (struct importer){.host = host, .arena = {.memory = weir_host_memory(host)}};
    if (run_import(importer, path, error))
        return &importer->result;
    if (importer->arena.exhausted)
        *error = (struct weir_error){0};
    weir_import_free(&importer->result);
    return NULL;
}

void weir_import_free(struct weir_import *import)
{
    struct importer *importer = (struct importer *)import;
    if (!importer)
        return;
    weir_arena_clear(&importer->arena);
    weir_free(importer);
}
