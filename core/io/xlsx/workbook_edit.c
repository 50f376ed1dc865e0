#include "io/xlsx/workbook_edit.h"

#include "io/xlsx/replaced_sheets.h"

#include <limits.h>

#define COPY_BYTES (256 * KILOBYTE)

#define TYPES_PART "[Content_Types].xml"
#define PACKAGE_SPACE "http://schemas.openxmlformats.org/package/2006/"
#define CONTENT_TYPE "application/vnd.openxmlformats-officedocument.spreadsheetml."
#define SHEET_SPACE "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
#define RELATION_SPACE "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

/* What a workbook is taken to have where it lacks a part. */
#define BLANK_MAIN_PART "xl/workbook.xml"
static const char blank_types[] =
    "<Types xmlns='" PACKAGE_SPACE "content-types'><Default Extension='xml' ContentType='application/xml'/>"
    "<Default Extension='rels' ContentType='application/vnd.openxmlformats-package.relationships+xml'/>"
    "<Override PartName='/" BLANK_MAIN_PART "' ContentType='" CONTENT_TYPE "sheet.main+xml'/></Types>";
static const char blank_package[] =
    "<Relationships xmlns='" PACKAGE_SPACE "relationships'><Relationship Id='rId1' Type='" RELATION_SPACE
    "/officeDocument' Target='" BLANK_MAIN_PART "'/></Relationships>";
static const char blank_relations[] = "<Relationships xmlns='" PACKAGE_SPACE "relationships'/>";
static const char blank_workbook[] =
    "<workbook xmlns='" SHEET_SPACE "'><bookViews><workbookView/></bookViews><sheets/></workbook>";
static const char blank_styles[] =
    "<fonts><font><sz val='11'/><name val='Calibri'/></font></fonts>"
    "<fills count='2'><fill><patternFill patternType='none'/></fill><fill><patternFill patternType='gray125'/></fill>"
    "</fills><borders count='1'><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
    "<cellStyleXfs count='1'><xf numFmtId='0' fontId='0' fillId='0' borderId='0'/></cellStyleXfs>"
    "<cellXfs><xf numFmtId='0' fontId='0' fillId='0' borderId='0' xfId='0'/></cellXfs>"
    "<cellStyles count='1'><cellStyle name='Normal' xfId='0' builtinId='0'/></cellStyles>";

static int folder_length(const struct workbook *workbook)
{
    return (int)(weir_path_base_name(workbook->main_part) - workbook->main_part);
}

static bool open_old(struct workbook *workbook, struct flow_operator *op, const char *path, struct weir_error *error)
{
    struct stat status;
    if (path_is_stream(path) || !path_status(path, &status) || status.st_size == 0) {
        *workbook = (struct workbook){.arena.memory = op->memory, .main_part = BLANK_MAIN_PART};
        return archive_open_empty(&workbook->archive, path, error);
    }
    if (workbook_list_sheets(workbook, op->memory, path, error) &&
        (!related_part(&workbook->of_package, "origin") || weir_fail(error, "%s has a digital signature", path)))
        return true;
    /* The advice after the cause is for one who reads the file. */
    struct weir_error cause = *error;
    const char *advice = strrchr(cause.message, ';');
    return cause.message[0] &&
           weir_fail_setting(error, "path", "%.*s, so no sheet can be added to it; remove it, or set path to another",
                             advice ? (int)(advice - cause.message) : INT_MAX, cause.message);
}

bool workbook_edit_open(struct workbook_edit *edit, struct flow_operator *op, const char *path,
                        struct weir_error *error)
{
    struct workbook *workbook = &edit->workbook;
    *edit = (struct workbook_edit){0};
    if (op->mode == WEIR_COMMIT || !path_is_stream(path)) {
        edit->file = file_create_aside(op->host, path, error);
        if (!edit->file)
            return false;
        file_cancel_when(edit->file, op->stopping);
        if (file_target(edit->file))
            file_guard_target(edit->file);
    }
    if (!open_old(workbook, op, path, error))
        return false;
    bool is_strict = workbook->of_package.is_strict;
    edit->sheet_space = is_strict ? "http://purl.oclc.org/ooxml/spreadsheetml/main" : SHEET_SPACE;
    edit->relation_space = is_strict ? "http://purl.oclc.org/ooxml/officeDocument/relationships" : RELATION_SPACE;
    const char *part = related_part(&workbook->of_main_part, "styles");
    if (!part)
        part = weir_arena_format(&workbook->arena, "%.*sstyles.xml", folder_length(workbook), workbook->main_part);
    const char *stand_in =
        weir_arena_format(&workbook->arena, "<styleSheet xmlns='%s'>%s</styleSheet>", edit->sheet_space, blank_styles);
    return part && stand_in && cell_styles_read(&edit->styles, &workbook->archive, part, stand_in, error);
}

static bool start_in_properties(struct xml_part *part, const char *name, const char **attributes)
{
    if (strcmp(name, "sheetPr") == 0)
        *(struct weir_label *)part->context = weir_label_format("%s", attribute_value(attributes, "codeName"));
    return true;
}

/* Macros know a sheet by a name of their own. */
static bool begin_xml(struct workbook_edit *edit, struct written_sheet *sheet, struct weir_error *error)
{
    struct weir_text *xml = &sheet->draft.xml;
    struct weir_label code_name = {0};
    struct xml_part part = {start_in_properties, .context = &code_name, .only_element = "sheetPr"};
    if (sheet->old && related_part(&edit->workbook.of_main_part, "vbaProject") &&
        !xml_part_read(&part, &edit->workbook.archive, sheet->old->part, error))
        return false;
    weir_text_format(xml, XML_DECLARATION "<worksheet xmlns=\"%s\">", edit->sheet_space);
    if (code_name.text[0]) {
        weir_text_add(xml, "<sheetPr");
        xml_add_attribute(xml, "codeName", code_name.text);
        weir_text_add(xml, "/>");
    }
    return true;
}

struct xml_draft *workbook_edit_begin_sheet(struct workbook_edit *edit, struct flow_operator *op, const char *name,
                                            struct extended_sheet *extended, struct weir_error *error)
{
    struct workbook *workbook = &edit->workbook;
    WEIR_EACH (other, workbook->other_sheets, workbook->other_sheet_count) {
        if (weir_names_match(other->name, name)) {
            weir_fail_setting(error, "sheet", "%s has a sheet %s that holds a chart or macros; set sheet to another",
                              workbook->archive.path, other->name);
            return NULL;
        }
    }
    struct written_sheet **last = &edit->sheets;
    while (*last)
        last = &(*last)->next;
    struct written_sheet *sheet = *last = WEIR_ARENA_NEW(&workbook->arena, struct written_sheet, 1);
    if (!sheet)
        return NULL;
    *sheet = (struct written_sheet){.name = name, .old = workbook_find_sheet(workbook, name), .extended = extended};
    if (extended)
        extended->draft = &sheet->draft;
    bool begun =
        xml_draft_open(&sheet->draft, op->buffers, op->temp_dir, error) && (extended || begin_xml(edit, sheet, error));
    return begun ? &sheet->draft : NULL;
}

static bool put_sheets(struct workbook_edit *edit, struct weir_error *error)
{
    struct workbook *workbook = &edit->workbook;
    struct weir_arena *arena = &workbook->arena;
    size_t number = 0;
    for (struct written_sheet *sheet = edit->sheets; sheet; sheet = sheet->next) {
        sheet->part = sheet->old ? sheet->old->part : NULL;
        while (!sheet->part) {
            struct weir_label id = weir_label_format("rIdSheet%zu", ++number);
            const char *part = weir_arena_format(arena, "%.*sworksheets/sheet%zu.xml", folder_length(workbook),
                                                 workbook->main_part, number);
            if (!part || !(sheet->id = weir_arena_text(arena, id.text)))
                return false;
            if (archive_find(&workbook->archive, part) < 0 && !relation_find(&workbook->of_main_part, NULL, id.text))
                sheet->part = part;
        }
        if (!sheet->extended && !xml_draft_put(&sheet->draft, &workbook->archive, sheet->part, arena, error))
            return false;
    }
    return true;
}

/* What each of the three lists of a workbook's parts gains. */
struct listings {
    struct workbook_edit *edit;
    struct weir_text sheets, relations, types;
    size_t names; /* that have been copied */
};

static void list_part(struct listings *listings, const char *id, const char *type, const char *part)
{
    const struct workbook_edit *edit = listings->edit;
    weir_text_format(&listings->relations, "<Relationship Id=\"%s\" Type=\"%s/%s\" Target=\"%s\"/>", id,
                     edit->relation_space, type, part + folder_length(&edit->workbook));
    weir_text_add(&listings->types, "<Override PartName=\"/");
    xml_add_escaped(&listings->types, span_of(part), true);
    weir_text_format(&listings->types, "\" ContentType=\"" CONTENT_TYPE "%s+xml\"/>", type);
}

static void start_in_workbook(struct xml_edit *xml, const char *name, const char **attributes)
{
    struct listings *listings = xml->context;
    xml->attribute = xml->part.depth == 1 ? "xmlns:r" : NULL;
    xml->value = weir_label_format("%s", listings->edit->relation_space);
    if (strcmp(name, "definedName") != 0)
        return;
    for (const struct written_sheet *sheet = listings->edit->sheets; sheet; sheet = sheet->next)
        if (sheet->extended)
            extended_sheet_name(sheet->extended, xml, listings->names, attributes);
    listings->names++;
}

static void end_in_workbook(struct xml_edit *xml, const char *name)
{
    if (xml->part.depth == 1 && strcmp(name, "sheets") == 0)
        xml_edit_add(xml, weir_text_string(&((struct listings *)xml->context)->sheets));
}

static void start_in_relations(struct xml_edit *xml, const char *name, const char **attributes)
{
    (void)name;
    const struct workbook *workbook = &((struct listings *)xml->context)->edit->workbook;
    const struct part_relation *chain = relation_find(&workbook->of_main_part, "calcChain", NULL);
    xml->drops = chain && xml->part.depth > 1 && strcmp(attribute_value(attributes, "Id"), chain->id) == 0 &&
                 archive_find(&workbook->archive, chain->part) < 0;
}

static void start_in_types(struct xml_edit *xml, const char *name, const char **attributes)
{
    const struct workbook *workbook = &((struct listings *)xml->context)->edit->workbook;
    const char *part = attribute_value(attributes, "PartName");
    xml->drops = strcmp(name, "Override") == 0 && *part && archive_find(&workbook->archive, part + 1) < 0;
}

static bool edit_lists(struct listings *listings, struct weir_error *error)
{
    struct workbook *workbook = &listings->edit->workbook;
    struct {
        const char *part;
        struct xml_edit edit;
    } lists[] = {
        {workbook->main_part,
         {.start = start_in_workbook, .end = end_in_workbook, .context = listings, .stand_in = blank_workbook}},
        {relations_part(workbook->main_part, &workbook->arena),
         {.start = start_in_relations,
          .end = NULL,
          .context = listings,
          .stand_in = blank_relations,
          .appended = weir_text_string(&listings->relations)}},
        {"_rels/.rels", {.stand_in = blank_package}},
        {TYPES_PART,
         {.start = start_in_types,
          .end = NULL,
          .context = listings,
          .stand_in = blank_types,
          .appended = weir_text_string(&listings->types)}},
    };
    WEIR_EACH (list, lists, WEIR_COUNT(lists))
        if (!list->part || !xml_edit_part(&list->edit, &workbook->archive, list->part, &listings->edit->changes,
                                          &workbook->arena, error))
            return false;
    return true;
}

static bool list_new_parts(struct workbook_edit *edit, struct weir_error *error)
{
    struct workbook *workbook = &edit->workbook;
    struct weir_text empty = {.memory = workbook->arena.memory};
    struct listings listings = {edit, empty, empty, empty, 0};
    for (const struct written_sheet *sheet = edit->sheets; sheet; sheet = sheet->next) {
        if (sheet->old)
            continue;
        weir_text_add(&listings.sheets, "<sheet");
        xml_add_attribute(&listings.sheets, "name", sheet->name);
        weir_text_format(&listings.sheets, " sheetId=\"%lu\" r:id=\"%s\"/>", ++workbook->last_sheet_id, sheet->id);
        list_part(&listings, sheet->id, "worksheet", sheet->part);
    }
    if (!related_part(&workbook->of_main_part, "styles"))
        list_part(&listings, "rIdStyles", "styles", edit->styles.part);
    bool listed =
        !listings.sheets.failed && !listings.relations.failed && !listings.types.failed && edit_lists(&listings, error);
    weir_text_free(&listings.sheets);
    weir_text_free(&listings.relations);
    weir_text_free(&listings.types);
    return listed;
}

/* libzip goes back over what it has written, which a pipe does not allow. */
static bool save_to_stream(struct workbook_edit *edit, struct flow_operator *op, struct weir_error *error)
{
    struct archive *archive = &edit->workbook.archive;
    struct file *whole = file_create_spill(op->host, op->temp_dir, error);
    char *bytes = whole ? weir_alloc(op->buffers, COPY_BYTES) : NULL;
    bool fine = bytes && archive_save(archive, whole, op->stopping, error);
    for (uint64_t offset = 0; fine && edit->file && offset < archive->saved.size; offset += COPY_BYTES) {
        size_t size = MIN(archive->saved.size - offset, COPY_BYTES);
        fine = file_read_at(whole, bytes, size, offset, error) && file_write(edit->file, bytes, size, error);
    }
    weir_free(bytes);
    file_close(whole);
    return fine;
}

static void close_all_but_file(struct workbook_edit *edit)
{
    for (struct written_sheet *sheet = edit->sheets; sheet; sheet = sheet->next)
        xml_draft_close(&sheet->draft);
    xml_draft_close(&edit->changes);
    workbook_release(&edit->workbook);
    *edit = (struct workbook_edit){.file = edit->file};
}

bool workbook_edit_save(struct workbook_edit *edit, struct flow_operator *op, struct weir_error *error)
{
    struct archive *archive = &edit->workbook.archive;
    bool saved = xml_draft_open(&edit->changes, op->buffers, op->temp_dir, error) &&
                 clear_replaced_sheets(edit, op, error) && put_sheets(edit, error) &&
                 cell_styles_save(&edit->styles, archive, &edit->changes, &edit->workbook.arena, error) &&
                 list_new_parts(edit, error) &&
                 (edit->file && file_target(edit->file) ? archive_save(archive, edit->file, op->stopping, error)
                                                        : save_to_stream(edit, op, error));
    close_all_but_file(edit);
    return saved && (!edit->file || file_prepare(edit->file, error));
}

void workbook_edit_close(struct workbook_edit *edit)
{
    close_all_but_file(edit);
    file_close(edit->file);
}
