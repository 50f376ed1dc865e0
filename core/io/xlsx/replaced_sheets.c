#include "io/xlsx/replaced_sheets.h"

#include "io/xlsx/dependents.h"
#include "io/xlsx/sheet_ranges.h"

struct clearing {
    struct workbook_edit *edit;
    struct flow_operator *op;
    struct dependents found;
    bool *is_replaced; /* for each sheet */
};

static bool edit_part(struct clearing *clearing, const char *part, struct xml_edit xml, struct weir_error *error)
{
    struct workbook *workbook = &clearing->edit->workbook;
    return xml_edit_part(&xml, &workbook->archive, part, &clearing->edit->changes, &workbook->arena, error);
}

struct stale_sheet {
    struct sheet_ranges arrays;
    bool is_result; /* the cell has a formula, or an array formula fills it */
    bool has_formula;
    struct extended_sheet *extended; /* or NULL */
    const char *space;
};

/* LibreOffice calculates only a formula that has no result, and Excel all of a sheet that asks for it. */
static void start_in_stale_sheet(struct xml_edit *xml, const char *name, const char **attributes)
{
    struct stale_sheet *sheet = xml->context;
    struct cell_range cells;
    if (strcmp(name, "c") == 0)
        sheet->is_result = cell_range_parse(attribute_value(attributes, "r"), &cells) &&
                           sheet_ranges_cover(&sheet->arrays, RANGE_NOT_CALCULATED, cells.first);
    if (strcmp(name, "f") == 0) {
        sheet->is_result = sheet->has_formula = true;
        if (strcmp(attribute_value(attributes, "t"), "array") == 0 &&
            cell_range_parse(attribute_value(attributes, "ref"), &cells))
            xml->draft->xml.failed |= !sheet_ranges_enter(&sheet->arrays, RANGE_NOT_CALCULATED, cells);
    }
    xml->drops =
        strcmp(name, "v") == 0 || strcmp(name, "is") == 0 ? sheet->is_result : strcmp(name, "sheetCalcPr") == 0;
    if (sheet->extended)
        extended_sheet_start(sheet->extended, xml, sheet->space, name, attributes);
}

static void end_in_stale_sheet(struct xml_edit *xml, const char *name)
{
    const struct stale_sheet *sheet = xml->context;
    if (sheet->extended)
        extended_sheet_end(sheet->extended, xml, name);
    if (sheet->has_formula && strcmp(name, "sheetData") == 0)
        xml->after = "<sheetCalcPr fullCalcOnLoad=\"1\"/>";
}

static bool drop_stale_results(struct clearing *clearing, struct weir_error *error)
{
    const struct workbook *workbook = &clearing->edit->workbook;
    for (size_t index = 0; index < workbook->sheet_count; index++) {
        const struct worksheet *sheet = &workbook->sheets[index];
        const struct referent *referent = dependents_get(&clearing->found, span_of(sheet->name), true);
        if (!referent)
            return false;
        if (clearing->is_replaced[index] || !referent->is_stale)
            continue;
        struct stale_sheet stale = {.arrays.memory = workbook->arena.memory, .space = clearing->edit->sheet_space};
        for (const struct written_sheet *written = clearing->edit->sheets; written; written = written->next)
            stale.extended = written->old == sheet ? written->extended : stale.extended;
        bool edited = edit_part(
            clearing, sheet->part,
            (struct xml_edit){.start = start_in_stale_sheet, .end = end_in_stale_sheet, .context = &stale}, error);
        sheet_ranges_free(&stale.arrays);
        if (!edited)
            return false;
        if (stale.has_formula)
            operator_note(clearing->op, "the formulas of sheet %s have no results until a spreadsheet opens %s",
                          sheet->name, weir_path_base_name(workbook->archive.path));
    }
    return true;
}

struct pivot_source {
    struct dependents *found;
    bool is_stale;
};

static bool start_in_pivot_source(struct xml_part *part, const char *name, const char **attributes)
{
    (void)name;
    struct pivot_source *source = part->context;
    const char *range = attribute_value(attributes, "name"), *sheet = attribute_value(attributes, "sheet");
    const struct referent *used = dependents_get(source->found, span_of(*range ? range : sheet), !*range);
    source->is_stale |= used && used->is_stale;
    if (used && used->is_lost)
        return fail_lost_table(source->found->workbook, used->name, "a pivot table", part->error);
    return !source->found->key.failed;
}

static void start_in_stale_pivot(struct xml_edit *xml, const char *name, const char **attributes)
{
    (void)name, (void)attributes;
    xml->attribute = xml->part.depth == 1 ? "refreshOnLoad" : NULL;
    xml->value = (struct weir_label){"1"};
}

static bool refresh_pivot_tables(struct clearing *clearing, struct weir_error *error)
{
    struct workbook *workbook = &clearing->edit->workbook;
    WEIR_EACH (relation, workbook->of_main_part.items, workbook->of_main_part.count) {
        struct pivot_source source = {.found = &clearing->found};
        struct xml_part part = {start_in_pivot_source, .context = &source, .only_element = "cacheSource"};
        if (strcmp(relation->type, "pivotCacheDefinition") != 0)
            continue;
        if (!xml_part_read(&part, &workbook->archive, relation->part, error) ||
            (source.is_stale &&
             !edit_part(clearing, relation->part, (struct xml_edit){.start = start_in_stale_pivot}, error)))
            return false;
        if (source.is_stale)
            operator_note(clearing->op, "a pivot table shows the old rows until a spreadsheet opens %s",
                          weir_path_base_name(workbook->archive.path));
    }
    return true;
}

struct string_count {
    const struct dependents *found;
    uint64_t seen;
};

/* A string is emptied and not removed, since cells name those after it by number. */
static void start_in_strings(struct xml_edit *xml, const char *name, const char **attributes)
{
    (void)attributes;
    struct string_count *count = xml->context;
    xml->drops = strcmp(name, "si") == 0 && !dependents_use_string(count->found, count->seen++);
    if (xml->drops)
        xml_edit_add(xml, "<si><t/></si>");
}

static bool drop_unused_strings(struct clearing *clearing, struct weir_error *error)
{
    const char *part = related_part(&clearing->edit->workbook.of_main_part, "sharedStrings");
    struct string_count count = {.found = &clearing->found};
    return !part || edit_part(clearing, part, (struct xml_edit){start_in_strings, .context = &count}, error);
}

/* The parts that relations lead to, each listed once. */
struct part_walk {
    struct archive *archive;
    struct weir_arena *arena;
    bool *is_listed; /* for each entry of the archive */
    const char **parts;
    size_t count, followed;
};

static bool list_part(struct part_walk *walk, const char *part)
{
    zip_int64_t index = archive_find(walk->archive, part);
    if (index < 0 || walk->is_listed[index])
        return true;
    walk->is_listed[index] = true;
    return (walk->parts[walk->count++] = weir_arena_text(walk->arena, part)) != NULL;
}

static bool follow_relations(struct part_walk *walk, struct weir_error *error)
{
    bool fine = true;
    while (fine && walk->followed < walk->count) {
        struct weir_arena scratch = {.memory = walk->arena->memory};
        struct relations relations;
        fine = relations_read(&relations, walk->archive, walk->parts[walk->followed++], &scratch, error);
        WEIR_EACH (relation, relations.items, relations.count)
            fine = fine && list_part(walk, relation->part);
        weir_arena_clear(&scratch);
    }
    return fine;
}

static bool drop_part(struct archive *archive, const char *part)
{
    zip_int64_t index = part ? archive_find(archive, part) : -1;
    return part && (index < 0 || zip_delete(archive->zip, (zip_uint64_t)index) == 0);
}

/* First all that the rest of the workbook leads to is listed. What the replaced sheets then add is theirs alone. */
static bool drop_attached_parts(struct clearing *clearing, struct weir_error *error)
{
    struct workbook *workbook = &clearing->edit->workbook;
    struct weir_arena *arena = &clearing->found.arena;
    size_t entries = (size_t)zip_get_num_entries(workbook->archive.zip, 0);
    struct part_walk walk = {.archive = &workbook->archive,
                             .arena = arena,
                             .is_listed = WEIR_ARENA_NEW(arena, bool, entries),
                             .parts = WEIR_ARENA_NEW(arena, const char *, entries + 1)};
    bool fine = !arena->exhausted;
    for (size_t index = 0; fine && index < workbook->sheet_count; index++)
        fine = !clearing->is_replaced[index] || list_part(&walk, workbook->sheets[index].part);
    if (!fine)
        return false;
    size_t sheets = walk.followed = walk.count;
    walk.parts[walk.count++] = "";
    if (!follow_relations(&walk, error))
        return false;
    walk.count = sheets;
    walk.followed = 0;
    fine = follow_relations(&walk, error);
    for (size_t index = 0; fine && index < walk.count; index++)
        fine = drop_part(walk.archive, relations_part(walk.parts[index], arena)) &&
               (index < sheets || drop_part(walk.archive, walk.parts[index]));
    /* Excel takes a workbook for damaged if this lists a formula that is gone, and makes it again if it is missing. */
    const char *chain = related_part(&workbook->of_main_part, "calcChain");
    return fine && (!chain || drop_part(walk.archive, chain));
}

bool clear_replaced_sheets(struct workbook_edit *edit, struct flow_operator *op, struct weir_error *error)
{
    struct workbook *workbook = &edit->workbook;
    struct clearing clearing = {edit, op,
                                .is_replaced = WEIR_ARENA_NEW(&workbook->arena, bool, workbook->sheet_count + 1)};
    bool *is_changed = WEIR_ARENA_NEW(&workbook->arena, bool, workbook->sheet_count + 1), changes = false;
    if (!clearing.is_replaced || !is_changed)
        return false;
    for (const struct written_sheet *sheet = edit->sheets; sheet; sheet = sheet->next) {
        if (sheet->old) {
            changes = is_changed[sheet->old - workbook->sheets] = true;
            clearing.is_replaced[sheet->old - workbook->sheets] = !sheet->extended;
        }
    }
    if (!changes)
        return true;
    bool fine = dependents_find(&clearing.found, workbook, clearing.is_replaced, is_changed, error) &&
                drop_stale_results(&clearing, error) && refresh_pivot_tables(&clearing, error) &&
                drop_unused_strings(&clearing, error) && drop_attached_parts(&clearing, error);
    dependents_free(&clearing.found);
    return fine;
}
