/* Finds the files of an SSIS project, converts each package, and has the checker look over the result. */
#include "tools/import/importer.h"

#include "base/file.h"
#include "project/writer.h"
#include "weir/plan.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

struct folder_listing {
    const char **paths;
    size_t count;
};

bool weir_is_package(const char *path)
{
    return weir_path_has_extension(path, ".dtsx");
}

/* `folder` is empty, or ends in a slash. False if it is no folder that can be read. */
static bool list_folder(struct importer *importer, const char *folder, struct folder_listing *listing)
{
    DIR *directory = opendir(*folder ? folder : ".");
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.' && WEIR_ARENA_EXTEND(&importer->arena, listing->paths, listing->count))
            listing->paths[listing->count++] = weir_format(&importer->arena, "%s%s", folder, entry->d_name);
    closedir(directory);
    if (listing->count)
        qsort(listing->paths, listing->count, sizeof *listing->paths, weir_compare_strings);
    return true;
}

static const struct xml *load(struct importer *importer, const char *path, struct weir_error *error)
{
    *error = (struct weir_error){0};
    const struct xml *root = xml_load(importer->host, &importer->arena, path, error);
    importer->arena.exhausted |= !root && !error->message[0];
    return root;
}

static void report_unreadable(struct importer *importer, const char *path, const struct weir_error *error)
{
    remark(importer, add_item(importer, weir_format(&importer->arena, "%s", weir_path_base_name(path)), "file"),
           WEIR_IMPORT_NEEDS_PERSON, "%s.", error->message);
}

static void read_project_files(struct importer *importer, const struct folder_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing->paths[i];
        bool is_manager = weir_path_has_extension(path, ".conmgr");
        if (!is_manager && !is_word(weir_path_base_name(path), "Project.params"))
            continue;
        struct weir_error error;
        const struct xml *root = load(importer, path, &error);
        if (!root)
            report_unreadable(importer, path, &error);
        else if (is_manager)
            read_manager(importer, root, true);
        else
            read_project_parameters(importer, root);
    }
}

static bool import_one_package(struct importer *importer, const char *path, struct weir_error *error)
{
    const struct xml *package = load(importer, path, error);
    if (!package)
        return false;
    if (strcmp(package->tag, "EncryptedData") == 0)
        return weir_fail(error,
                         "%s is encrypted; open it in Visual Studio, set ProtectionLevel to DontSaveSensitive, "
                         "and save it",
                         path);
    if (strcmp(package->tag, "Executable") != 0)
        return weir_fail(error, "%s is not an SSIS package: it starts with <%s>, not <DTS:Executable>", path,
                         package->tag);

    importer->package = package;
    importer->managers = importer->variables = (struct name_table){.arena = &importer->arena};
    read_variables(importer);
    read_layout(importer);
    XML_EACH (manager, package, "ConnectionManager")
        read_manager(importer, manager, false);
    import_control_flow(importer);
    return true;
}

static bool import_folder(struct importer *importer, const char *folder, const struct folder_listing *listing,
                          struct weir_error *error)
{
    size_t count = 0, imported = 0;
    for (size_t i = 0; i < listing->count; i++)
        count += weir_is_package(listing->paths[i]);
    if (!count)
        return weir_fail(error, "%s holds no .dtsx package", folder);
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing->paths[i], *name = weir_path_base_name(path);
        if (!weir_is_package(path))
            continue;
        if (count > 1)
            importer->flow_prefix = weir_format(&importer->arena, "%.*s ", (int)(strrchr(name, '.') - name), name);
        if (import_one_package(importer, path, error))
            imported++;
        else
            report_unreadable(importer, path, error);
    }
    if (imported > 1)
        remark(importer, add_item(importer, weir_format(&importer->arena, "%s", folder), "project"),
               WEIR_IMPORT_DIFFERS,
               "Its packages' flows run one package after another, in the order of the file names.");
    return imported > 0;
}

static bool import_path_given(struct importer *importer, const char *path, struct weir_error *error)
{
    struct folder_listing listing = {0};
    if (weir_path_has_extension(path, ".ispac"))
        return weir_fail(error, "%s is a zip file; unpack it, and import the folder", path);
    bool ends_in_slash = !*weir_path_base_name(path);
    bool is_folder =
        list_folder(importer, weir_format(&importer->arena, "%s%s", path, ends_in_slash ? "" : "/"), &listing);
    const char *folder =
        is_folder ? path : weir_format(&importer->arena, "%.*s", (int)(weir_path_base_name(path) - path), path);
    if (!is_folder)
        list_folder(importer, folder, &listing);
    read_project_files(importer, &listing);
    if (is_folder || weir_path_has_extension(path, ".dtproj"))
        return import_folder(importer, *folder ? folder : ".", &listing, error);
    return import_one_package(importer, path, error);
}

static const char *write_project(struct importer *importer, const char *path)
{
    const struct {
        const char *key;
        const struct weir_node *value;
    } sections[] = {{"parameters", importer->parameters},
                    {"connections", importer->connections},
                    {"flows", importer->flows},
                    {"x-flows-left-out", importer->flows_left_out}};
    struct weir_text text = {.memory = importer->arena.memory};
    struct writer writer = default_writer(&text);
    weir_text_add(&text, "# Imported from ");
    weir_text_add_printable(&text, path, strlen(path));
    weir_text_format(&text, "\nweir: %d\n", WEIR_FORMAT_VERSION);
    for (size_t i = 0; i < WEIR_COUNT(sections); i++) {
        if (!sections[i].value->count && sections[i].value != importer->flows)
            continue;
        struct weir_node section = *sections[i].value;
        section.key = sections[i].key;
        write_new_line(&writer, 0);
        write_block_entry(&writer, &section, 0);
        write_new_line(&writer, 0);
    }
    return weir_text_keep(&text, &importer->arena);
}

/* Whatever the checker finds was missed by the conversion, or was wrong in the package. */
static bool check_project(struct importer *importer, const char *path, struct weir_error *error)
{
    struct weir_project *project = weir_project_from_text(importer->host, path, importer->result.text, error);
    struct weir_plan *plan = project ? weir_plan_check(project, NULL) : NULL;
    for (size_t i = 0; plan && i < plan->problem_count; i++) {
        const struct weir_problem *problem = &plan->problems[i];
        struct weir_import_item *item =
            add_item(importer, weir_format(&importer->arena, "%s", problem->component ? problem->component : "project"),
                     "fails weir check");
        if (item && problem->flow)
            item->flow = weir_format(&importer->arena, "%s", problem->flow);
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
    importer->flows_left_out = value_in_block_style(weir_value_map(arena));
    importer->folders = importer->project_managers = importer->project_variables = (struct name_table){.arena = arena};
    if (arena->exhausted || !import_path_given(importer, path, error) || arena->exhausted)
        return false;
    if (!importer->flows->count)
        remark(importer, add_item(importer, weir_format(&importer->arena, "%s", path), "package"),
               WEIR_IMPORT_NEEDS_PERSON, "It has no data flow that runs.");
    importer->result.text = write_project(importer, *weir_path_base_name(path) ? weir_path_base_name(path) : path);
    return !arena->exhausted && check_project(importer, path, error) && publish_items(importer);
}

struct weir_import *weir_import_package(struct weir_host *host, const char *path, struct weir_error *error)
{
    *error = (struct weir_error){0};
    struct importer *importer = weir_alloc(weir_host_memory(host), sizeof *importer);
    if (!importer)
        return NULL;
    *importer = (struct importer){.host = host, .arena = {.memory = weir_host_memory(host)}, .flow_prefix = ""};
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
