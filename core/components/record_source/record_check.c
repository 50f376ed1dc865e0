#include "components/record_source/record_source.h"
#include "data/values/parse.h"
#include "io/text/text_format.h"

enum { MAX_WIDTH = 1000000 };

static bool add_field(struct check *check, struct record_type *type, struct record_field field)
{
    if (!WEIR_ARENA_EXTEND(check->arena, type->fields, type->field_count))
        return false;
    type->fields[type->field_count++] = field;
    return true;
}

static bool has_column(const struct record_type *type, size_t column)
{
    WEIR_EACH (own, type->columns, type->column_count)
        if (*own == column)
            return true;
    return false;
}

static bool add_column(struct check *check, struct record_type *type, size_t column)
{
    if (!WEIR_ARENA_EXTEND(check->arena, type->columns, type->column_count))
        return false;
    type->columns[type->column_count++] = column;
    return true;
}

/* "Sku 8" where fields have widths, and else "Sku". */
static bool read_field(struct check *check, const struct record_source *source, struct record_type *type, char *name,
                       struct weir_schema *columns)
{
    int64_t width = 0;
    char *space = strrchr(name, ' ');
    if (!source->dialect.delimiter_length) {
        if (!space || !text_as_int(space, &width) || width < 1 || width > MAX_WIDTH)
            return check_problem(check, "records",
                                 "%s: give %s a width, as in \"PRD, Sku 8, Name 30\", or set delimiter", type->name,
                                 name);
        name = copy_trimmed(check->arena, name, space);
    }
    if (!name || strcmp(name, "-") == 0)
        return name && add_field(check, type, (struct record_field){NO_COLUMN, (size_t)width});
    if (weir_schema_find(columns, name) < 0 && !schema_add(check->arena, columns, name, TYPE_OF(WEIR_TEXT)))
        return false;
    size_t column = (size_t)weir_schema_find(columns, name);
    if (!name[0] || column == RECORD_TEXT_COLUMN || has_column(type, column) || column > TABLE_MAX_COLUMNS)
        return check_problem(check, "records", "%s: each field needs a name of its own, or - to leave it out",
                             type->name);
    return add_field(check, type, (struct record_field){column, (size_t)width}) && add_column(check, type, column);
}

static bool read_type(struct check *check, struct record_source *source, const struct weir_node *entry,
                      struct weir_schema *columns)
{
    struct record_type *type = &source->types[source->type_count++];
    const char *at = entry->text + strcspn(entry->text, ","), *code = copy_trimmed(check->arena, entry->text, at);
    if (!code)
        return false;
    *type = (struct record_type){.name = entry->key, .code = span_of(code)};
    for (const struct record_type *other = source->types; other <= type; other++)
        if (other < type ? spans_match(other->code, type->code) : !code[0])
            return check_problem_at(check, "records", entry,
                                    "%s must begin with a code of its own, as in \"D, Sku, Count\"", type->name);
    for (const char *start = at + 1;; start = at + 1) {
        if (type->field_count == source->code_field &&
            !add_field(check, type, (struct record_field){NO_COLUMN, character_count(code, type->code.length)}))
            return false;
        if (!*at)
            break;
        at = start + strcspn(start, ",");
        char *field = copy_trimmed(check->arena, start, at);
        if (!field || !read_field(check, source, type, field, columns))
            return false;
    }
    source->max_fields = MAX(source->max_fields, type->field_count);
    return type->field_count > source->code_field ||
           check_problem_at(check, "records", entry, "%s has fewer fields than fields_before_code", type->name);
}

static bool find_type(struct check *check, const struct record_source *source, const char *key, const char *name,
                      const struct record_type **found)
{
    struct weir_spelling spelling = {.wanted = name};
    WEIR_EACH (type, source->types, name ? source->type_count : 0) {
        if (strcmp(type->name, name) == 0)
            return (*found = type) != NULL;
        weir_spelling_offer(&spelling, type->name);
    }
    return !name ||
           check_problem(check, key, "%s is not among the records%s", name, weir_spelling_hint(&spelling).text);
}

static bool read_count(struct check *check, struct record_source *source, const struct weir_schema *columns)
{
    const struct settings *settings = &check->settings;
    const char *count = setting_text(settings, "count_column");
    size_t listed;
    const struct weir_node *names = setting_items(settings, "counted", &listed);
    source->count_column = NO_COLUMN;
    if (!find_type(check, source, "header", setting_text(settings, "header"), &source->header) ||
        !find_type(check, source, "trailer", setting_text(settings, "trailer"), &source->trailer) ||
        (count && !check_column(check, "count_column", columns, count, &source->count_column)))
        return false;
    if (count && !(source->trailer && has_column(source->trailer, source->count_column)))
        return check_problem(check, "trailer", "set trailer to the record that has %s", count);
    if (listed > 0 && !count)
        return check_problem(check, "count_column", "set count_column to the trailer's field that holds the count");
    WEIR_EACH (type, source->types, source->type_count)
        type->is_counted = listed == 0 && type != source->header && type != source->trailer;
    WEIR_EACH (name, names, listed) {
        const struct record_type *type = NULL;
        if (!find_type(check, source, "counted", name->text, &type))
            return false;
        source->types[type - source->types].is_counted = true;
    }
    return true;
}

static bool read_carried(struct check *check, struct record_source *source, const struct weir_schema *columns)
{
    struct picks picks;
    if (!check_picks(check, "carry", columns, &picks) ||
        !(source->carried = WEIR_ARENA_NEW(check->arena, struct carried_column, picks.count + 1)))
        return false;
    WEIR_EACH (column, picks.columns, picks.count) {
        size_t owner = 0;
        while (owner + 1 < source->type_count && !has_column(&source->types[owner], *column))
            owner++;
        source->carried[source->carried_count++] = (struct carried_column){*column, owner};
        for (struct record_type *type = source->types + owner + 1; type < source->types + source->type_count; type++) {
            if (has_column(type, *column))
                return check_problem(check, "carry", "%s has a field %s of its own; rename one of the two", type->name,
                                     columns->fields[*column].name);
            if (!add_column(check, type, *column))
                return false;
        }
    }
    return true;
}

static bool set_outputs(struct check *check, struct record_source *source)
{
    struct weir_schema all = check->component->outputs[0].schema;
    for (size_t output = 0; output < source->type_count; output++) {
        struct record_type *type = &source->types[output];
        struct weir_schema own = {0};
        if (source->feed.base.names_files && !add_column(check, type, all.count - 1))
            return false;
        WEIR_EACH (column, type->columns, type->column_count)
            if (!schema_add(check->arena, &own, all.fields[*column].name, all.fields[*column].type))
                return false;
        if (own.count == 0 && check->component->outputs[output].reader_count > 0)
            return check_problem(check, "records", "%s has no fields, so nothing can read it", type->name);
        check_set_output(check, output, &own, NULL);
    }
    return true;
}

bool record_source_check(struct check *check)
{
    static const struct file_format files = {
        .read_schema = feed_read_schema, .is_written_whole = true, .is_uncached = true};
    struct record_source *source = feed_source_begin_check(check, sizeof *source, &record_format);
    struct weir_error error = {0};
    struct weir_schema columns = {0}, declared;
    size_t count;
    const struct weir_node *entries = setting_items(&check->settings, "records", &count);
    if (!source || !check_column_types(check, "columns", &declared) ||
        !(source->types = WEIR_ARENA_NEW(check->arena, struct record_type, count)) ||
        !schema_add(check->arena, &columns, "ErrorRecord", TYPE_OF(WEIR_TEXT)))
        return false;
    if (!dialect_from_settings(&source->dialect, &check->settings, &error))
        return check_error(check, NULL, &error);
    source->dialect.trims |= !source->dialect.delimiter_length && !setting_node(&check->settings, "trim");
    source->feed.rules.style.comma_is_likely = source->dialect.delimiter[0] == ';';
    source->fills_missing = setting_bool(&check->settings, fill_missing_fields_property.key);
    source->code_field = (size_t)setting_int(&check->settings, "fields_before_code");
    WEIR_EACH (entry, entries, count)
        if (!read_type(check, source, entry, &columns))
            return false;
    struct weir_schema fields = check->component->other_side =
        (struct weir_schema){.fields = columns.fields + 1, .count = columns.count - 1};
    if (!columns_declare(&fields, &declared, check->arena, &error))
        return check_error(check, "columns", &error);
    source->feed.base.has_several_outputs = true;
    source->feed.slot_count = columns.count + 1;
    if (!(source->feed.cells = WEIR_ARENA_NEW(check->arena, size_t, columns.count)))
        return false;
    for (size_t column = 0; column < columns.count; column++)
        source->feed.cells[column] = 2 * column;
    bool fine = read_count(check, source, &columns) && read_carried(check, source, &columns) &&
                check_file_source(check, &source->feed.base, &files, &columns, source->feed.rules.style) &&
                set_outputs(check, source);
    check->component->other_side = fields;
    return fine;
}
