#include "io/xlsx/defined_names.h"

#include "io/xlsx/biff.h"

#include <string.h>

enum { MAX_NAMES = 200000 };

struct name_search {
    struct workbook *workbook;
    struct defined_name wanted, *found;
    size_t count, index;
    struct weir_text name, formula;
};

static bool start_name(struct xml_part *part, const char *tag, const char **attributes)
{
    struct name_search *search = part->context;
    if (strcmp(tag, "definedName") != 0)
        return true;
    weir_text_truncate(&search->name, 0);
    weir_text_add(&search->name, attribute_value(attributes, "name"));
    weir_text_truncate(part->text = &search->formula, 0);
    return true;
}

/* A quoted name has its own quotes doubled. */
static const struct worksheet *sheet_written(const struct workbook *workbook, const char *start, const char *end)
{
    struct weir_label name = {0};
    bool is_quoted = *start == '\'';
    for (size_t length = 0; (start += is_quoted && *start == '\'') < end && length + 1 < sizeof name.text;)
        name.text[length++] = *start++;
    return workbook_find_sheet(workbook, name.text);
}

static bool end_name(struct xml_part *part, const char *tag)
{
    struct name_search *search = part->context;
    struct weir_arena *arena = &search->workbook->arena;
    if (strcmp(tag, "definedName") != 0)
        return true;
    part->text = NULL;
    const char *formula = weir_text_string(&search->formula), *mark = strrchr(formula, '!');
    struct defined_name name = {weir_text_string(&search->name), search->index++,
                                .sheet = mark ? sheet_written(search->workbook, formula, mark) : NULL};
    if (!name.sheet || !cell_range_parse(mark + 1, &name.range) ||
        !(search->wanted.name ? weir_names_match(search->wanted.name, name.name) : search->wanted.sheet == name.sheet))
        return !search->name.failed && !search->formula.failed;
    if (!xml_part_has_room(part, search->count, MAX_NAMES) || !WEIR_ARENA_EXTEND(arena, search->found, search->count))
        return false;
    name.name = weir_format(arena, "%.255s", name.name);
    search->found[search->count++] = name;
    return !arena->exhausted;
}

bool defined_names_find(struct workbook *workbook, const char *name, const struct worksheet *sheet,
                        struct defined_name **names, size_t *count, struct weir_error *error)
{
    struct weir_text empty = {.memory = workbook->arena.memory};
    struct name_search search = {workbook, {.name = name, .sheet = sheet}, .name = empty, .formula = empty};
    struct xml_part part = {start_name, end_name, &search, .max_text = KILOBYTE};
    bool fine = !workbook->main_part || xml_part_read(&part, &workbook->archive, workbook->main_part, error);
    for (size_t i = 0; fine && workbook->old && i < workbook->old->name_count; i++)
        if (weir_names_match(workbook->old->names[i].name, name) &&
            (fine = WEIR_ARENA_EXTEND(&workbook->arena, search.found, search.count)))
            search.found[search.count++] = workbook->old->names[i];
    weir_text_free(&search.name);
    weir_text_free(&search.formula);
    *names = search.found;
    *count = search.count;
    return fine;
}
