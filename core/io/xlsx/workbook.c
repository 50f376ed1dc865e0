/* The package's relationships lead to the workbook part, and that part's own to its sheets, styles and strings. */
#include "io/xlsx/workbook.h"

#include "io/xlsx/biff.h"

#include <stdlib.h>
#include <string.h>

/* Excel itself allows about 65,000 cell formats, and far fewer of the rest. */
enum { MAX_LISTED = 200000, MAX_FORMAT_CODES = 10000, MAX_SHEETS = 10000 };

struct format_code {
    unsigned long id;
    struct number_style style;
};

struct workbook_catalog {
    struct workbook *workbook;
    struct format_code *codes; /* by id, once they are all read */
    size_t code_count;
    bool in_codes, in_cell_formats, is_from_calc, awaits_calculation;
};

static bool list_sheet(struct xml_part *part, struct workbook *workbook, const char **attributes)
{
    const struct part_relation *relation =
        relation_find(&workbook->of_main_part, NULL, attribute_value(attributes, "id"));
    bool has_cells = relation && strcmp(relation->type, "worksheet") == 0;
    struct worksheet **sheets = has_cells ? &workbook->sheets : &workbook->other_sheets;
    size_t *count = has_cells ? &workbook->sheet_count : &workbook->other_sheet_count;
    if (!xml_part_has_room(part, *count, MAX_SHEETS) || !WEIR_ARENA_EXTEND(&workbook->arena, *sheets, *count))
        return false;
    const char *state = attribute_value(attributes, "state");
    unsigned long id = strtoul(attribute_value(attributes, "sheetId"), NULL, 10);
    workbook->last_sheet_id = MAX(workbook->last_sheet_id, id);
    (*sheets)[(*count)++] =
        (struct worksheet){.name = weir_arena_format(&workbook->arena, "%.500s", attribute_value(attributes, "name")),
                           .part = relation ? relation->part : NULL,
                           .is_hidden = state[0] && strcmp(state, "visible") != 0};
    return !workbook->arena.exhausted;
}

static bool start_in_workbook(struct xml_part *part, const char *name, const char **attributes)
{
    struct workbook_catalog *catalog = part->context;
    if (strcmp(name, "workbookPr") == 0 && attribute_is_true(attributes, "date1904"))
        catalog->workbook->dates = DATES_FROM_1904;
    if (strcmp(name, "fileVersion") == 0)
        catalog->is_from_calc = strcmp(attribute_value(attributes, "appName"), "Calc") == 0;
    if (strcmp(name, "calcPr") == 0)
        catalog->awaits_calculation =
            attribute_is_true(attributes, "fullCalcOnLoad") ||
            (*attribute_value(attributes, "calcOnSave") && !attribute_is_true(attributes, "calcOnSave"));
    return strcmp(name, "sheet") != 0 || list_sheet(part, catalog->workbook, attributes);
}

static int compare_ids(const void *left, const void *right)
{
    unsigned long one = ((const struct format_code *)left)->id, other = ((const struct format_code *)right)->id;
    return (one > other) - (one < other);
}

static struct number_style style_of_format(const struct workbook_catalog *catalog, unsigned long id)
{
    struct format_code wanted = {.id = id};
    const struct format_code *found =
        catalog->code_count ? bsearch(&wanted, catalog->codes, catalog->code_count, sizeof wanted, compare_ids) : NULL;
    return found ? found->style : style_of_builtin_format(id);
}

static bool start_in_styles(struct xml_part *part, const char *name, const char **attributes)
{
    enum { LIST_DEPTH = 2 };
    struct workbook_catalog *catalog = part->context;
    struct workbook *workbook = catalog->workbook;
    unsigned long id = strtoul(attribute_value(attributes, "numFmtId"), NULL, 10);
    if (part->depth == LIST_DEPTH) {
        if (catalog->in_codes && catalog->code_count)
            qsort(catalog->codes, catalog->code_count, sizeof *catalog->codes, compare_ids);
        catalog->in_codes = strcmp(name, "numFmts") == 0;
        catalog->in_cell_formats = strcmp(name, "cellXfs") == 0;
    } else if (catalog->in_codes && strcmp(name, "numFmt") == 0) {
        if (!xml_part_has_room(part, catalog->code_count, MAX_FORMAT_CODES) ||
            !WEIR_ARENA_EXTEND(&workbook->arena, catalog->codes, catalog->code_count))
            return false;
        catalog->codes[catalog->code_count++] =
            (struct format_code){id, style_of_format_code(attribute_value(attributes, "formatCode"), &workbook->arena)};
    } else if (catalog->in_cell_formats && strcmp(name, "xf") == 0) {
        if (!xml_part_has_room(part, workbook->style_count, MAX_LISTED) ||
            !WEIR_ARENA_EXTEND(&workbook->arena, workbook->styles, workbook->style_count))
            return false;
        workbook->styles[workbook->style_count++] = style_of_format(catalog, id);
    }
    return !workbook->arena.exhausted;
}

static bool list_sheets(struct workbook *workbook, const char *path, struct weir_error *error)
{
    struct archive *archive = &workbook->archive;
    struct workbook_catalog catalog = {.workbook = workbook};
    if (!relations_read(&workbook->of_package, archive, "", &workbook->arena, error))
        return false;
    const char *main_part = workbook->main_part = related_part(&workbook->of_package, "officeDocument");
    if (main_part && strstr(main_part, ".xml") &&
        (!relations_read(&workbook->of_main_part, archive, main_part, &workbook->arena, error) ||
         !xml_part_read(&(struct xml_part){start_in_workbook, .context = &catalog}, archive, main_part, error)))
        return false;
    if (catalog.is_from_calc && workbook->dates == DATES_FROM_1900)
        workbook->dates = DATES_FROM_1899;
    /* Excel saves the order in which it has calculated the formulas. */
    workbook->has_zero_placeholders =
        catalog.awaits_calculation && !catalog.is_from_calc && !related_part(&workbook->of_main_part, "calcChain");
    return workbook->sheet_count ||
           weir_fail(error, "%s holds no Excel worksheet; if it is a spreadsheet, save it as .xlsx", path);
}

bool workbook_list_sheets(struct workbook *workbook, struct weir_memory *memory, const char *path,
                          struct weir_error *error)
{
    *workbook = (struct workbook){.arena.memory = memory};
    return archive_open(&workbook->archive, memory->host, path, error) &&
           (workbook->archive.is_old ? weir_fail(error, "%s is an old .xls workbook, or has a password", path)
                                     : list_sheets(workbook, path, error));
}

bool workbook_read(struct workbook *workbook, struct weir_memory *memory, struct flow_operator *op, const char *path,
                   struct weir_error *error)
{
    *workbook = (struct workbook){.arena.memory = memory};
    if (!archive_open(&workbook->archive, memory->host, path, error))
        return false;
    if (workbook->archive.is_old)
        return biff_read_workbook(workbook, error);
    if (!list_sheets(workbook, path, error))
        return false;
    struct xml_part part = {start_in_styles, .context = &(struct workbook_catalog){.workbook = workbook}};
    const char *styles = related_part(&workbook->of_main_part, "styles");
    return (!styles || xml_part_read(&part, &workbook->archive, styles, error)) &&
           shared_strings_open(&workbook->strings, &workbook->archive,
                               related_part(&workbook->of_main_part, "sharedStrings"), memory, op, error);
}

const struct worksheet *workbook_find_sheet(const struct workbook *workbook, const char *name)
{
    const struct worksheet *found = NULL;
    WEIR_EACH (sheet, workbook->sheets, workbook->sheet_count)
        if (strcmp(sheet->name, name) == 0 || (!found && weir_names_match(sheet->name, name)))
            found = sheet;
    return found;
}

void workbook_release(struct workbook *workbook)
{
    shared_strings_close(&workbook->strings);
    archive_close(&workbook->archive);
    weir_arena_clear(&workbook->arena);
}
