#include "io/table/table_header.h"

#include "data/values/parse.h"

#include <stdlib.h>
#include <string.h>

/* `seen_in` holds, for each declared name, the last row that had it. `name` is room to work in. */
static size_t count_matches(const struct table_row *row, const struct weir_schema *declared,
                            const struct table_row **seen_in, struct weir_text *name)
{
    size_t matches = 0;
    for (size_t index = 0; !row->is_malformed && index < row->count; index++) {
        struct span text = span_trim(row->fields[index].text);
        weir_text_truncate(name, 0);
        weir_text_append(name, text.bytes, text.length);
        int column = weir_schema_find(declared, weir_text_string(name));
        if (column >= 0 && seen_in[column] != row) {
            seen_in[column] = row;
            matches++;
        }
    }
    return matches;
}

/* Rows as full as a later one are the table itself, and a declared name that turns up below them is a value. */
static bool is_under_table(const struct table_sample *sample, size_t first, size_t row)
{
    size_t width = row_filled_count(&sample->rows[row]);
    for (size_t above = first; above < row; above++)
        if (row_filled_count(&sample->rows[above]) < width || sample->rows[above].count != sample->rows[row].count)
            return false;
    return row > first && width > 1;
}

bool header_locate(const struct table_sample *sample, const struct header_rules *rules, struct weir_arena *arena,
                   struct header_place *place)
{
    size_t first = sample_first_filled(sample), table_width = sample_commonest(sample, first, row_filled_width);
    *place = (struct header_place){.row = first};
    if (!rules->has_header || rules->declared.count == 0)
        return true;
    struct weir_schema declared = rules->declared;
    struct weir_text name = {.memory = arena->memory};
    const struct table_row **seen_in = WEIR_ARENA_NEW(arena, const struct table_row *, rules->declared.count);
    if (!seen_in || !weir_schema_index(arena, &declared))
        return false;
    for (size_t row = first; row < sample->count; row++) {
        size_t matches = count_matches(&sample->rows[row], &declared, seen_in, &name);
        if (matches == 0 || (matches == 1 && is_under_table(sample, first, row)))
            continue;
        /* A title may be just the name of a column. */
        bool is_wide = row_filled_width(&sample->rows[row]) >= table_width;
        if (matches > place->matches || (matches == place->matches && is_wide))
            *place = (struct header_place){row, matches};
        if (matches == declared.count && is_wide)
            break;
    }
    bool fine = !name.failed;
    weir_text_free(&name);
    return fine;
}

bool fail_missing_column(const struct weir_schema *found, const char *name, struct weir_error *error)
{
    enum { NAMES_SHOWN = 8 };
    struct weir_spelling spelling = {.wanted = name};
    for (size_t column = 0; column < found->count; column++)
        weir_spelling_offer(&spelling, found->fields[column].name);
    char names[NAMES_SHOWN * (sizeof(struct weir_label) + 2) + 1], *end = names;
    *end = '\0';
    for (size_t column = 0; column < MIN(found->count, NAMES_SHOWN); column++) {
        struct span shown = span_of(found->fields[column].name);
        end = stpcpy(stpcpy(end, column ? ", " : ""), weir_excerpt(shown.bytes, shown.length).text);
    }
    return weir_fail_setting(error, "columns", "there is no column %s among %s%s%s", name, names,
                             found->count > NAMES_SHOWN ? " and more" : "", weir_spelling_hint(&spelling).text);
}

bool columns_locate(const struct weir_schema *found, const struct weir_schema *wanted, struct weir_arena *arena,
                    size_t **places)
{
    struct weir_schema indexed = *found;
    if (!weir_schema_index(arena, &indexed) || !(*places = WEIR_ARENA_NEW(arena, size_t, wanted->count + 1)))
        return false;
    for (size_t column = 0; column < wanted->count; column++) {
        int place = weir_schema_find(&indexed, wanted->fields[column].name);
        (*places)[column] = place < 0 ? NO_COLUMN : (size_t)place;
    }
    return true;
}

bool columns_declare(struct weir_schema *found, const struct weir_schema *declared, struct weir_arena *arena,
                     struct weir_error *error)
{
    size_t *places;
    if (!columns_locate(found, declared, arena, &places))
        return false;
    for (size_t column = 0; column < declared->count; column++) {
        if (places[column] == NO_COLUMN)
            return fail_missing_column(found, declared->fields[column].name, error);
        found->fields[places[column]] = declared->fields[column];
    }
    return true;
}

/* `header` is NULL if there is none. */
static bool name_columns(const struct table_row *header, size_t count, struct weir_arena *arena,
                         struct weir_schema *columns, struct weir_error *error)
{
    *columns = (struct weir_schema){.fields = WEIR_ARENA_NEW(arena, struct weir_field, count + 1), .count = count};
    for (size_t column = 0; columns->fields && column < count; column++) {
        struct span name = header ? span_trim(header->fields[column].text) : (struct span){0};
        if (name.length > 0 && (!utf8_is_valid(name.bytes, name.length) || memchr(name.bytes, '\0', name.length)))
            return weir_fail_setting(error, "encoding",
                                     "the name %s is not UTF-8 text; set encoding to the file's own, such as "
                                     "windows-1252",
                                     weir_excerpt(name.bytes, name.length).text);
        columns->fields[column].name = name.length > 0 ? weir_arena_copy(arena, name.bytes, name.length)
                                                       : weir_arena_format(arena, "column%zu", column + 1);
    }
    return !arena->exhausted;
}

/* The second fee becomes fee_2, or the next number that the header does not use. */
static bool number_repeated_names(struct weir_schema *columns, bool numbers_them, struct weir_arena *arena,
                                  struct weir_error *error)
{
    struct weir_schema indexed = *columns;
    size_t *repeats = WEIR_ARENA_NEW(arena, size_t, columns->count + 1);
    if (!repeats || !weir_schema_index(arena, &indexed))
        return false;
    for (size_t column = 0; column < columns->count; column++) {
        const char *name = columns->fields[column].name, *numbered = name;
        size_t first = (size_t)weir_schema_find(&indexed, name);
        if (first == column)
            continue;
        if (!numbers_them)
            return weir_fail_setting(error, "repeated_names",
                                     "columns %zu and %zu are both named %s; set repeated_names: number to call the "
                                     "second %s_2",
                                     first + 1, column + 1, name, name);
        while (numbered && weir_schema_find(&indexed, numbered) >= 0)
            numbered = weir_arena_format(arena, "%s_%zu", name, ++repeats[first] + 1);
        if (!(columns->fields[column].name = numbered))
            return false;
    }
    return true;
}

/* 7 for column7, and 0 for any other name. */
static size_t place_in_name(const char *name)
{
    size_t prefix = strlen("column");
    if (strncasecmp(name, "column", prefix) != 0 || name[prefix + strspn(name + prefix, "0123456789")])
        return 0;
    return MIN(strtoul(name + prefix, NULL, 10), TABLE_MAX_COLUMNS);
}

size_t last_declared_place(const struct weir_schema *declared)
{
    size_t last = 0;
    WEIR_EACH (field, declared->fields, declared->count)
        last = MAX(last, place_in_name(field->name));
    return last;
}

bool columns_go_by_place(const struct weir_schema *declared)
{
    WEIR_EACH (field, declared->fields, declared->count)
        if (place_in_name(field->name) == 0)
            return false;
    return true;
}

size_t width_without_header(const struct table_sample *sample, size_t first, const struct header_rules *rules)
{
    size_t width = rules->allows_long_rows ? 0 : sample_commonest(sample, first, row_field_count);
    for (size_t row = first; rules->allows_short_rows && row < sample->count; row++)
        width = MAX(width, row_field_count(&sample->rows[row]));
    return width ? MIN(width, TABLE_MAX_COLUMNS) : sample->rows[first].count;
}

static bool some_row_fits(const struct table_sample *sample, size_t first, const struct header_rules *rules)
{
    size_t columns = rules->declared.count;
    for (const struct table_row *row = sample->rows + first; row < sample->rows + sample->count; row++)
        if (!row_is_empty(row) && (row->count >= columns || rules->allows_short_rows) &&
            (row_filled_width(row) <= columns || rules->allows_long_rows))
            return true;
    return false;
}

static bool columns_without_header(const struct table_sample *sample, size_t first, const struct header_rules *rules,
                                   struct weir_arena *arena, struct weir_schema *columns, struct weir_error *error)
{
    const struct weir_schema *declared = &rules->declared;
    bool has_rows = first < sample->count;
    if (has_rows && columns_go_by_place(declared)) {
        size_t min_count = rules->allows_short_rows ? MAX(last_declared_place(declared), rules->min_columns) : 0;
        return name_columns(NULL, MAX(width_without_header(sample, first, rules), min_count), arena, columns, error) &&
               columns_declare(columns, declared, arena, error);
    }
    if (has_rows && !some_row_fits(sample, first, rules))
        return weir_fail_setting(error, "columns",
                                 "the row has %zu fields, and columns names %zu; with no header, name every one in "
                                 "order, or only some as column1, column2 and so on",
                                 sample->rows[first].count, declared->count);
    *columns = *declared;
    return declared->count > 0 || weir_fail_setting(error, "columns", "it is empty; declare its columns");
}

bool header_columns(const struct table_sample *sample, size_t header_row, const struct header_rules *rules,
                    struct weir_arena *arena, struct weir_schema *columns, struct weir_error *error)
{
    if (header_row < sample->count && sample->rows[header_row].count > TABLE_MAX_COLUMNS)
        return weir_fail(error, "there are more columns than the limit of %s",
                         weir_count_label(TABLE_MAX_COLUMNS).text);
    if (!rules->has_header)
        return columns_without_header(sample, header_row, rules, arena, columns, error);
    if (header_row == sample->count)
        return weir_fail(error, "it is empty, with not even a header");
    bool is_assumed = !rules->is_placed && rules->declared.count == 0;
    if (is_assumed && row_is_title(sample, header_row))
        return weir_fail_setting(error, "skip_rows",
                                 "this line looks like a title; set skip_rows to the number of lines above the "
                                 "header, even if that is 0, or declare columns");
    if (is_assumed && !rules->is_confirmed && row_is_like_the_next(sample, header_row))
        return weir_fail_setting(error, "header",
                                 "this line looks like values, not names; set header: false if the table has no "
                                 "header, or header: true if this is it");
    const struct table_row *header = &sample->rows[header_row];
    size_t min_count = MIN(MAX(rules->min_columns, last_declared_place(&rules->declared)), header->count);
    return name_columns(header, MAX(sample_data_width(sample, header_row), min_count), arena, columns, error) &&
           number_repeated_names(columns, rules->numbers_repeats, arena, error) &&
           columns_declare(columns, &rules->declared, arena, error);
}
