#include "workbooks/made_workbook.h"

#include <string.h>
#include <zip.h>

#define RELATION "<Relationship Type='http://schemas.openxmlformats.org/officeDocument/2006/relationships/"

static const char styles[] =
    "<styleSheet><numFmts>%s<numFmt numFmtId='164' formatCode='[$-409]d\\-mmm\\-yy\\ h:mm;@'/>"
    "<numFmt numFmtId='165' formatCode='[h]:mm'/><numFmt numFmtId='166' formatCode='00000'/>"
    "<numFmt numFmtId='167' formatCode='[Red]0.0\\d &quot;days&quot;'/></numFmts>"
    "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs>"
    "<cellXfs><xf numFmtId='0'/><xf numFmtId='14'/><xf numFmtId='164'/><xf numFmtId='21'/><xf numFmtId='165'/>"
    "<xf numFmtId='166'/><xf numFmtId='167'/>%s</cellXfs>"
    "<dxfs><dxf><numFmt numFmtId='0' formatCode='yyyy'/></dxf></dxfs></styleSheet>";

static void add_part(zip_t *zip, const char *name, const char *xml)
{
    assert_true(zip_file_add(zip, name, zip_source_buffer(zip, xml, strlen(xml), 0), 0) >= 0);
}

static const char *or_nothing(const char *xml)
{
    return xml ? xml : "";
}

static void add_styles(zip_t *zip, struct weir_arena *arena, const char *const *formats)
{
    const char *codes = "", *cells = "";
    for (int index = 0; formats[index]; index++) {
        codes =
            weir_arena_format(arena, "%s<numFmt numFmtId='%d' formatCode='%s'/>", codes, 200 + index, formats[index]);
        cells = weir_arena_format(arena, "%s<xf numFmtId='%d'/>", cells, 200 + index);
    }
    add_part(zip, "xl/styles.xml", weir_arena_format(arena, styles, codes, cells));
}

static void add_table(zip_t *zip, struct weir_arena *arena, size_t sheet, const char *attributes)
{
    add_part(zip, weir_arena_format(arena, "xl/_rels/%zu.xml.rels", sheet),
             weir_arena_format(arena, "<Relationships>" RELATION "table' Target='../tables/%zu.xml'/></Relationships>",
                               sheet));
    add_part(zip, weir_arena_format(arena, "tables/%zu.xml", sheet),
             weir_arena_format(arena, "<table %s/>", attributes));
}

void write_workbook(struct fixture *fixture, const char *path, struct made_workbook workbook)
{
    struct weir_arena *arena = &fixture->arena;
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    assert_non_null(zip);
    const char *sheets = "", *relations = RELATION "styles' Target='./../xl/styles.xml'/>";
    for (size_t index = 0; workbook.sheets[index].rows; index++) {
        const char *attributes = workbook.sheets[index].attributes;
        sheets = weir_arena_format(arena, "%s<x:sheet %s r:id='s%zu'/>", sheets,
                                   attributes ? attributes : "name='Data'", index);
        relations = weir_arena_format(arena, "%s" RELATION "worksheet' Id='s%zu' Target='/xl/%zu.xml'/>", relations,
                                      index, index);
        add_part(zip, weir_arena_format(arena, "xl/%zu.xml", index),
                 weir_arena_format(arena, "%s<worksheet><sheetData>%s</sheetData>%s</worksheet>",
                                   or_nothing(workbook.before_sheet), workbook.sheets[index].rows,
                                   or_nothing(workbook.sheets[index].after_rows)));
        if (workbook.sheets[index].table)
            add_table(zip, arena, index, workbook.sheets[index].table);
    }
    for (const struct made_part *part = workbook.parts; part->type; part++) {
        relations = weir_arena_format(arena, "%s" RELATION "%s' Id='%s' Target='%s.xml'/>", relations, part->type,
                                      part->type, part->type);
        add_part(zip, weir_arena_format(arena, "xl/%s.xml", part->type), part->xml);
    }
    if (workbook.strings) {
        relations = weir_arena_format(arena, "%s" RELATION "sharedStrings' Target='strings.xml'/>", relations);
        add_part(zip, "xl/strings.xml", weir_arena_format(arena, "<sst>%s</sst>", workbook.strings));
    }
    add_part(zip, "_rels/.rels", "<Relationships>" RELATION "officeDocument' Target='xl/book.xml'/></Relationships>");
    add_part(zip, "xl/_rels/book.xml.rels", weir_arena_format(arena, "<Relationships>%s</Relationships>", relations));
    add_part(zip, "xl/book.xml",
             weir_arena_format(arena, "<x:workbook>%s<x:sheets>%s</x:sheets></x:workbook>",
                               or_nothing(workbook.properties), sheets));
    add_styles(zip, arena, workbook.formats);
    assert_int_equal(zip_close(zip), 0);
}

const char *read_workbook_part(struct fixture *fixture, const char *path, const char *part)
{
    zip_t *zip = zip_open(path, ZIP_RDONLY, NULL);
    zip_stat_t facts = {0};
    assert_non_null(zip);
    assert_int_equal(zip_stat(zip, part, 0, &facts), 0);
    char *xml = weir_arena_alloc(&fixture->arena, facts.size + 1, 1);
    zip_file_t *entry = zip_fopen(zip, part, 0);
    assert_int_equal(zip_fread(entry, xml, facts.size), facts.size);
    zip_fclose(entry);
    zip_discard(zip);
    return xml;
}

bool workbook_has_part(const char *path, const char *part)
{
    zip_t *zip = zip_open(path, ZIP_RDONLY, NULL);
    assert_non_null(zip);
    bool found = zip_name_locate(zip, part, 0) >= 0;
    zip_discard(zip);
    return found;
}

struct run_result run_components(struct fixture *fixture, const char *components, uint64_t budget)
{
    return run_project(fixture,
                       weir_arena_format(&fixture->arena, "weir: 1\nflows: {main: {components: {\n%s}}}\n", components),
                       &(struct weir_run_options){.memory_budget = budget, .temp_dir = "."});
}
