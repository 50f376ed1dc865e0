/* The package's relationships lead to the workbook part, and that part's own to its sheets, styles and strings. */
#include "workbooks/workbook.h"

#include <stdlib.h>
#include <string.h>

/* Excel itself allows about 65,000 cell formats, and far fewer of the rest. */
enum { MOST_LISTED = 200000, MOST_FORMAT_CODES = 10000, MOST_RELATIONS = 10000 };

struct relation {
    const char *id, *type; /* only the last word of the type */
    const char *part;
};

struct format_code {
    unsigned long id;
    struct number_style style;
};

struct catalog {
    struct workbook *workbook;
    const char *folder; /* that targets are relative to, with its slash */
    struct relation *relations;
    size_t relation_count;
    struct format_code *codes;
    size_t code_count;
    bool in_codes, in_cell_formats;
};

static bool has_room(struct xml_part *part, size_t count, size_t most)
{
    return count < most || archive_fail(part->archive, part->error, "%s lists more than %s entries", part->name,
                                        weir_count_label(most).text);
}

static bool start_relation(struct xml_part *part, const char *name, const char **attributes)
{
    struct catalog *catalog = part->context;
    struct weir_arena *arena = &catalog->workbook->arena;
    if (strcmp(name, "Relationship") != 0)
        return true;
    if (!has_room(part, catalog->relation_count, MOST_RELATIONS) ||
        !WEIR_ARENA_EXTEND(arena, catalog->relations, catalog->relation_count))
        return false;
    const char *target = attribute_value(attributes, "Target");
    bool is_absolute = target[0] == '/';
    catalog->relations[catalog->relation_count++] = (struct relation){
        .id = weir_arena_format(arena, "%.100s", attribute_value(attributes, "Id")),
        .type = weir_arena_format(arena, "%.100s", path_base_name(attribute_value(attributes, "Type"))),
        .part = weir_arena_format(arena, "%s%.500s", is_absolute ? "" : catalog->folder, target + is_absolute)};
    return !arena->exhausted;
}

/* `owner` is a part, or "" for the package. */
static bool read_relations(struct catalog *catalog, const char *owner, struct weir_error *error)
{
    struct weir_arena *arena = &catalog->workbook->arena;
    const char *base = path_base_name(owner);
    *catalog = (struct catalog){catalog->workbook, .folder = weir_arena_copy(arena, owner, (size_t)(base - owner))};
    const char *name = catalog->folder ? weir_arena_format(arena, "%s_rels/%s.rels", catalog->folder, base) : NULL;
    if (name && zip_name_locate(catalog->workbook->archive.zip, name, ZIP_FL_NOCASE) < 0)
        return true;
    return name && xml_part_read(&(struct xml_part){start_relation, .context = catalog}, &catalog->workbook->archive,
                                 name, error);
}

/* A NULL id is any. */
static const char *related_part(const struct catalog *catalog, const char *type, const char *id)
{
    for (size_t index = 0; index < catalog->relation_count; index++) {
        const struct relation *relation = &catalog->relations[index];
        if (strcmp(relation->type, type) == 0 && (!id || strcmp(relation->id, id) == 0))
            return relation->part;
    }
    return NULL;
}

static bool start_in_workbook(struct xml_part *part, const char *name, const char **attributes)
{
    struct catalog *catalog = part->context;
    struct workbook *workbook = catalog->workbook;
    const char *system = strcmp(name, "workbookPr") == 0 ? attribute_value(attributes, "date1904") : "";
    workbook->counts_from_1904 |= strcmp(system, "1") == 0 || strcmp(system, "true") == 0;
    const char *sheet_part =
        strcmp(name, "sheet") == 0 ? related_part(catalog, "worksheet", attribute_value(attributes, "id")) : NULL;
    if (!sheet_part)
        return true;
    if (!has_room(part, workbook->sheet_count, MOST_RELATIONS) ||
        !WEIR_ARENA_EXTEND(&workbook->arena, workbook->sheets, workbook->sheet_count))
        return false;
    const char *state = attribute_value(attributes, "state");
    workbook->sheets[workbook->sheet_count++] =
        (struct worksheet){.name = weir_arena_format(&workbook->arena, "%.500s", attribute_value(attributes, "name")),
                           .part = sheet_part,
                           .is_hidden = state[0] && strcmp(state, "visible") != 0};
    return !workbook->arena.exhausted;
}

static struct number_style style_of_format(const struct catalog *catalog, unsigned long id)
{
    for (size_t index = 0; index < catalog->code_count; index++)
        if (catalog->codes[index].id == id)
            return catalog->codes[index].style;
    return style_of_builtin_format(id);
}

static bool start_in_styles(struct xml_part *part, const char *name, const char **attributes)
{
    enum { LIST_DEPTH = 2 };
    struct catalog *catalog = part->context;
    struct workbook *workbook = catalog->workbook;
    unsigned long id = strtoul(attribute_value(attributes, "numFmtId"), NULL, 10);
    if (part->depth == LIST_DEPTH) {
        catalog->in_codes = strcmp(name, "numFmts") == 0;
        catalog->in_cell_formats = strcmp(name, "cellXfs") == 0;
    } else if (catalog->in_codes && strcmp(name, "numFmt") == 0) {
        if (!has_room(part, catalog->code_count, MOST_FORMAT_CODES) ||
            !WEIR_ARENA_EXTEND(&workbook->arena, catalog->codes, catalog->code_count))
            return false;
        catalog->codes[catalog->code_count++] =
            (struct format_code){id, style_of_format_code(attribute_value(attributes, "formatCode"))};
    } else if (catalog->in_cell_formats && strcmp(name, "xf") == 0) {
        if (!has_room(part, workbook->style_count, MOST_LISTED) ||
            !WEIR_ARENA_EXTEND(&workbook->arena, workbook->styles, workbook->style_count))
            return false;
        workbook->styles[workbook->style_count++] = style_of_format(catalog, id);
    }
    return true;
}

bool workbook_read(struct workbook *workbook, struct weir_memory *memory, struct step *step, const char *path,
                   struct weir_error *error)
{
    *workbook = (struct workbook){.arena.memory = memory};
    struct archive *archive = &workbook->archive;
    struct catalog catalog = {.workbook = workbook};
    if (!archive_open(archive, memory->host, path, error) || !read_relations(&catalog, "", error))
        return false;
    const char *main_part = related_part(&catalog, "officeDocument", NULL);
    bool is_xml = main_part && strstr(main_part, ".xml");
    if (is_xml &&
        (!read_relations(&catalog, main_part, error) ||
         !xml_part_read(&(struct xml_part){start_in_workbook, .context = &catalog}, archive, main_part, error)))
        return false;
    if (!workbook->sheet_count)
        return weir_fail(error, "%s holds no Excel worksheet; if it is a spreadsheet, save it as .xlsx", path);
    const char *styles = related_part(&catalog, "styles", NULL);
    return (!styles ||
            xml_part_read(&(struct xml_part){start_in_styles, .context = &catalog}, archive, styles, error)) &&
           shared_strings_open(&workbook->strings, archive, related_part(&catalog, "sharedStrings", NULL), memory, step,
                               error);
}

void workbook_release(struct workbook *workbook)
{
    shared_strings_close(&workbook->strings);
    archive_close(&workbook->archive);
    weir_arena_clear(&workbook->arena);
}
