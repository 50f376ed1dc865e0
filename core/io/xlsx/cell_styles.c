#include "io/xlsx/cell_styles.h"

#include "base/host.h"

#include <stdlib.h>
#include <string.h>

enum { LIST_DEPTH = 2, ITEM_DEPTH = 3, TEXT_FORMAT = 49, WHOLE_FORMAT = 1, LAST_BUILTIN_FORMAT = 163 };

#define BOLD_FONT "<font><b/><sz val=\"11\"/><name val=\"Calibri\"/></font>"
#define BOLD_FONT_OUTLINE " b sz11 nameCalibri"

static struct weir_label format_code(enum cell_look look)
{
    static const char *const codes[] = {"General",
                                        "General",
                                        "@",
                                        "yyyy-mm-dd",
                                        "hh:mm:ss",
                                        "hh:mm:ss.000",
                                        "yyyy-mm-dd hh:mm:ss",
                                        "yyyy-mm-dd hh:mm:ss.000",
                                        "0"};
    return look <= LOOK_WHOLE ? weir_label_format("%s", codes[look])
                              : weir_label_format("0.%0*d", (int)(look - LOOK_WHOLE), 0);
}

/* Styles that an earlier run added are used again, so that they do not accumulate. */
struct style_scan {
    struct cell_styles *styles;
    struct weir_label list, outline; /* the outline is what the item's elements say */
    long format, font;
    bool is_bare;
};

static long attribute_number(const char **attributes, const char *name)
{
    return strtol(attribute_value(attributes, name), NULL, 10);
}

static void note_format(struct cell_styles *styles, long id, const char *code)
{
    styles->format_count++;
    for (enum cell_look look = LOOK_DATE; look < LOOK_COUNT; look++)
        if (look != LOOK_WHOLE && strcmp(format_code(look).text, code) == 0)
            styles->formats[look] = id;
}

static bool survey_start(struct xml_part *part, const char *name, const char **attributes)
{
    struct style_scan *survey = part->context;
    struct cell_styles *styles = survey->styles;
    long format = attribute_number(attributes, "numFmtId");
    styles->last_format = MAX(styles->last_format, MIN(format, INT32_MAX));
    if (part->depth == LIST_DEPTH) {
        survey->list = weir_label_format("%s", name);
        styles->lists_formats |= strcmp(name, "numFmts") == 0;
    } else if (part->depth == ITEM_DEPTH) {
        if (strcmp(survey->list.text, "numFmts") == 0)
            note_format(styles, format, attribute_value(attributes, "formatCode"));
        survey->outline = (struct weir_label){0};
        survey->format = format;
        survey->font = attribute_number(attributes, "fontId");
        survey->is_bare = !attribute_number(attributes, "fillId") && !attribute_number(attributes, "borderId") &&
                          !attribute_number(attributes, "xfId") && !attribute_is_true(attributes, "quotePrefix");
    } else {
        survey->outline = weir_label_format("%s %s%s", survey->outline.text, name, attribute_value(attributes, "val"));
    }
    return true;
}

static bool survey_end(struct xml_part *part, const char *name)
{
    (void)name;
    struct style_scan *survey = part->context;
    struct cell_styles *styles = survey->styles;
    if (part->depth == LIST_DEPTH && strcmp(survey->list.text, "fonts") == 0) {
        if (strcmp(survey->outline.text, BOLD_FONT_OUTLINE) == 0)
            styles->bold_font = styles->font_count;
        styles->font_count++;
    } else if (part->depth == LIST_DEPTH && strcmp(survey->list.text, "cellXfs") == 0) {
        for (enum cell_look look = 0; survey->is_bare && !survey->outline.text[0] && look < LOOK_COUNT; look++)
            if (styles->ids[look] < 0 && styles->formats[look] >= 0 && survey->format == styles->formats[look] &&
                survey->font == (look == LOOK_HEADER ? styles->bold_font : 0))
                styles->ids[look] = styles->style_count;
        styles->style_count++;
    }
    return true;
}

bool cell_styles_read(struct cell_styles *styles, struct archive *archive, const char *part, const char *stand_in,
                      struct weir_error *error)
{
    *styles = (struct cell_styles){part, stand_in, .bold_font = -1, .last_format = LAST_BUILTIN_FORMAT};
    for (enum cell_look look = 0; look < LOOK_COUNT; look++)
        styles->formats[look] = styles->ids[look] = -1;
    styles->formats[LOOK_GENERAL] = styles->formats[LOOK_HEADER] = 0;
    styles->formats[LOOK_TEXT] = TEXT_FORMAT;
    styles->formats[LOOK_WHOLE] = WHOLE_FORMAT;
    struct xml_part reader = {survey_start, survey_end, &(struct style_scan){.styles = styles}, .stand_in = stand_in};
    return xml_part_read(&reader, archive, part, error) &&
           (styles->style_count || archive_fail(archive, error, "%s lists no cell style", part));
}

void cell_styles_need(struct cell_styles *styles, enum cell_look look)
{
    if (styles->ids[look] >= 0)
        return;
    styles->ids[look] = styles->style_count + styles->added_count++;
    if (styles->formats[look] < 0)
        styles->formats[look] = styles->last_format + styles->added_count;
}

struct additions {
    struct addition {
        const char *list;
        long count; /* with what the list had */
        struct weir_text xml;
    } formats, fonts, styles;
    bool lists_formats;
};

static struct addition *addition_to(struct xml_edit *edit, const char *list)
{
    struct additions *all = edit->context;
    struct addition *each[] = {&all->formats, &all->fonts, &all->styles};
    for (size_t index = 0; index < WEIR_COUNT(each); index++)
        if (strcmp(each[index]->list, list) == 0)
            return each[index];
    return NULL;
}

static void edit_start(struct xml_edit *edit, const char *name, const char **attributes)
{
    (void)attributes;
    struct additions *all = edit->context;
    if (edit->part.depth != LIST_DEPTH)
        return;
    if (!all->lists_formats && all->formats.count) {
        xml_edit_add(edit, weir_label_format("<numFmts count=\"%ld\">", all->formats.count).text);
        xml_edit_add(edit, weir_text_string(&all->formats.xml));
        xml_edit_add(edit, "</numFmts>");
        all->lists_formats = true;
    }
    const struct addition *addition = addition_to(edit, name);
    if (addition) {
        edit->attribute = "count";
        edit->value = weir_label_format("%ld", addition->count);
    }
}

static void edit_end(struct xml_edit *edit, const char *name)
{
    const struct addition *addition = edit->part.depth == LIST_DEPTH - 1 ? addition_to(edit, name) : NULL;
    if (addition)
        xml_edit_add(edit, weir_text_string(&addition->xml));
}

static void add_look(struct additions *all, const struct cell_styles *styles, enum cell_look look)
{
    long font = look == LOOK_HEADER ? MAX(styles->bold_font, 0) : 0;
    if (look == LOOK_HEADER && styles->bold_font < 0 && styles->font_count) {
        weir_text_add(&all->fonts.xml, BOLD_FONT);
        font = all->fonts.count++;
    }
    if (styles->formats[look] > styles->last_format) {
        weir_text_format(&all->formats.xml, "<numFmt numFmtId=\"%ld\" formatCode=\"%s\"/>", styles->formats[look],
                         format_code(look).text);
        all->formats.count++;
    }
    weir_text_format(&all->styles.xml,
                     "<xf numFmtId=\"%ld\" fontId=\"%ld\" fillId=\"0\" borderId=\"0\" xfId=\"0\" "
                     "applyNumberFormat=\"1\" applyFont=\"1\"/>",
                     styles->formats[look], font);
    all->styles.count++;
}

bool cell_styles_save(const struct cell_styles *styles, struct archive *archive, struct xml_draft *draft,
                      struct weir_arena *arena, struct weir_error *error)
{
    struct weir_text empty = {.memory = arena->memory};
    struct additions all = {{"numFmts", styles->format_count, empty},
                            {"fonts", styles->font_count, empty},
                            {"cellXfs", styles->style_count, empty},
                            styles->lists_formats};
    for (long added = 0; added < styles->added_count; added++)
        for (enum cell_look look = 0; look < LOOK_COUNT; look++)
            if (styles->ids[look] == styles->style_count + added)
                add_look(&all, styles, look);
    struct xml_edit edit = {.start = edit_start, .end = edit_end, .context = &all, .stand_in = styles->stand_in};
    bool saved = !all.formats.xml.failed && !all.fonts.xml.failed && !all.styles.xml.failed &&
                 xml_edit_part(&edit, archive, styles->part, draft, arena, error);
    weir_text_free(&all.formats.xml);
    weir_text_free(&all.fonts.xml);
    weir_text_free(&all.styles.xml);
    return saved;
}
