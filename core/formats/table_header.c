#include "formats/table_header.h"

#include "base/folding.h"
#include "values/parse.h"

#include <stdlib.h>
#include <string.h>

#define NOT_FOUND SIZE_MAX

/* A schema's names, folded and sorted, so that thousands of columns are matched in n log n. */
struct name_index {
    struct folded_name {
        const char *text;
        size_t column;
    } * names;
    size_t count;
};

static const char *fold_name(struct span name, struct weir_arena *arena)
{
    name = span_trim(name);
    char *folded = WEIR_ARENA_NEW(arena, char, FOLDED_ROOM(name.length) + 1);
    if (folded && name.length > 0)
        fold_case(folded, name.bytes, name.length);
    return folded;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct folded_name *)left)->text, ((const struct folded_name *)right)->text);
}

static bool index_names(struct name_index *index, const struct weir_schema *schema, struct weir_arena *arena)
{
    *index = (struct name_index){WEIR_ARENA_NEW(arena, struct folded_name, schema->count + 1), schema->count};
    for (size_t column = 0; index->names && column < schema->count; column++)
        index->names[column] = (struct folded_name){fold_name(span_of(schema->fields[column].name), arena), column};
    if (arena->exhausted)
        return false;
    qsort(index->names, index->count, sizeof *index->names, compare_names);
    return true;
}

/* Running out of memory shows in the arena. */
static size_t find_name(const struct name_index *index, struct span name, struct weir_arena *arena)
{
    struct folded_name wanted = {fold_name(name, arena), 0};
    const struct folded_name *found =
        wanted.text ? bsearch(&wanted, index->names, index->count, sizeof wanted, compare_names) : NULL;
    return found ? found->column : NOT_FOUND;
}

static size_t first_filled_row(const struct table_sample *sample)
{
    size_t row = 0;
    while (row < sample->count && row_filled_width(&sample->rows[row]) == 0)
        row++;
    return row;
}

static size_t count_filled(const struct table_row *row)
{
    size_t filled = 0;
    for (size_t index = 0; index < row->count; index++)
        filled += span_trim(row->fields[index].text).length > 0;
    return filled;
}

/* `seen_in` holds, for each declared name, the last row that had it. */
static size_t count_matches(const struct table_row *row, const struct name_index *declared,
                            const struct table_row **seen_in, struct weir_arena *arena)
{
    size_t matches = 0;
    for (size_t index = 0; !row->is_malformed && index < row->count; index++) {
        size_t column = find_name(declared, row->fields[index].text, arena);
        if (column != NOT_FOUND && seen_in[column] != row) {
            seen_in[column] = row;
            matches++;
        }
    }
    return matches;
}

/* Rows as full as a later one are the table itself, and a declared name that turns up below them is a value. */
static bool is_under_table(const struct table_sample *sample, size_t first, size_t row)
{
    size_t width = count_filled(&sample->rows[row]);
    for (size_t above = first; above < row; above++)
        if (count_filled(&sample->rows[above]) < width || sample->rows[above].count != sample->rows[row].count)
            return false;
    return row > first && width > 1;
}

bool header_locate(const struct table_sample *sample, const struct header_rules *rules, struct weir_arena *arena,
                   struct header_place *place)
{
    size_t first = first_filled_row(sample), table_width = sample_commonest(sample, first, row_filled_width);
    *place = (struct header_place){.row = first};
    if (!rules->has_header || rules->declared.count == 0)
        return true;
    struct name_index declared;
    const struct table_row **seen_in = WEIR_ARENA_NEW(arena, const struct table_row *, rules->declared.count);
    if (!seen_in || !index_names(&declared, &rules->declared, arena))
        return false;
    for (size_t row = first; row < sample->count; row++) {
        size_t matches = count_matches(&sample->rows[row], &declared, seen_in, arena);
        if (matches == 0 || (matches == 1 && is_under_table(sample, first, row)))
            continue;
        /* A title may be just the name of a column. */
        bool is_wide = row_filled_width(&sample->rows[row]) >= table_width;
        if (matches > place->matches || (matches == place->matches && is_wide))
            *place = (struct header_place){row, matches};
        if (matches == declared.count && is_wide)
            break;
    }
    return !arena->exhausted;
}

size_t header_guess(const struct table_sample *sample)
{
    size_t first = first_filled_row(sample), width = sample_commonest(sample, first, row_filled_width);
    size_t filled = sample_commonest(sample, first, count_filled);
    for (size_t row = first; row < sample->count; row++) {
        const struct table_row *candidate = &sample->rows[row];
        if (!candidate->is_malformed && row_filled_width(candidate) >= width && 2 * count_filled(candidate) >= filled)
            return row;
    }
    return first;
}

static bool fail_missing(const struct weir_schema *found, const char *name, struct weir_error *error)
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

/* The place in `found` of each `wanted` column. */
static bool find_columns(const struct weir_schema *found, const struct weir_schema *wanted, struct weir_arena *arena,
                         size_t **places, struct weir_error *error)
{
    struct name_index index;
    if (!index_names(&index, found, arena) || !(*places = WEIR_ARENA_NEW(arena, size_t, wanted->count + 1)))
        return false;
    for (size_t at = 1; at < index.count; at++) {
        size_t one = index.names[at - 1].column, other = index.names[at].column;
        if (compare_names(&index.names[at - 1], &index.names[at]) == 0)
            return weir_fail(error,
                             "columns %zu and %zu are both named %s; rename one in the file, or set header: false "
                             "and skip_rows, and name them all in columns",
                             MIN(one, other) + 1, MAX(one, other) + 1, found->fields[one].name);
    }
    for (size_t column = 0; column < wanted->count; column++)
        if (((*places)[column] = find_name(&index, span_of(wanted->fields[column].name), arena)) == NOT_FOUND)
            return !arena->exhausted && fail_missing(found, wanted->fields[column].name, error);
    return true;
}

bool columns_declare(struct weir_schema *found, const struct weir_schema *declared, struct weir_arena *arena,
                     struct weir_error *error)
{
    size_t *places;
    if (!find_columns(found, declared, arena, &places, error))
        return false;
    for (size_t column = 0; column < declared->count; column++)
        found->fields[places[column]] = declared->fields[column];
    return true;
}

bool columns_bind(const struct weir_schema *found, const struct weir_schema *wanted, struct weir_arena *arena,
                  size_t **places, struct weir_error *error)
{
    if (!find_columns(found, wanted, arena, places, error))
        return false;
    for (size_t column = 0; found->count > wanted->count && column < found->count; column++)
        if (weir_schema_find(wanted, found->fields[column].name) < 0)
            return weir_fail(error,
                             "the column %s is not among those that the flow was checked with; files that "
                             "are read together need the same columns",
                             found->fields[column].name);
    return true;
}

/* How far the rows that are laid out like the header hold anything. */
static size_t data_width(const struct table_sample *sample, size_t header_row)
{
    size_t width = 0;
    for (size_t row = header_row; row < sample->count; row++)
        if (row_field_count(&sample->rows[row]) == sample->rows[header_row].count)
            width = MAX(width, row_filled_width(&sample->rows[row]));
    return width;
}

/* `header` is NULL if there is none. */
static bool name_columns(const struct table_row *header, size_t count, struct weir_arena *arena,
                         struct weir_schema *columns, struct weir_error *error)
{
    *columns = (struct weir_schema){WEIR_ARENA_NEW(arena, struct weir_field, count + 1), count};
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

static bool is_named_by_place(const struct weir_schema *declared)
{
    for (size_t column = 0; column < declared->count; column++) {
        const char *name = declared->fields[column].name;
        size_t prefix = strlen("column");
        if (strncasecmp(name, "column", prefix) != 0 || !name[prefix] ||
            name[prefix + strspn(name + prefix, "0123456789")])
            return false;
    }
    return true;
}

static bool columns_without_header(const struct table_sample *sample, size_t first, const struct weir_schema *declared,
                                   struct weir_arena *arena, struct weir_schema *columns, struct weir_error *error)
{
    bool has_rows = first < sample->count;
    size_t count = has_rows ? sample->rows[first].count : declared->count;
    if (has_rows && is_named_by_place(declared))
        return name_columns(NULL, count, arena, columns, error) && columns_declare(columns, declared, arena, error);
    size_t usual = sample_commonest(sample, first, row_field_count);
    if (has_rows && count != declared->count && usual != declared->count &&
        (count < declared->count || data_width(sample, first) > declared->count))
        return weir_fail_setting(error, "columns",
                                 "the row has %zu fields, and columns names %zu; with no header, name every one in "
                                 "order, or only some as column1, column2 and so on",
                                 count, declared->count);
    *columns = *declared;
    return count > 0 || weir_fail_setting(error, "columns", "it is empty; declare its columns");
}

bool header_columns(const struct table_sample *sample, size_t header_row, const struct header_rules *rules,
                    struct weir_arena *arena, struct weir_schema *columns, struct weir_error *error)
{
    if (header_row < sample->count && sample->rows[header_row].count > TABLE_MOST_COLUMNS)
        return weir_fail(error, "there are more columns than the limit of %s",
                         weir_count_label(TABLE_MOST_COLUMNS).text);
    if (!rules->has_header)
        return columns_without_header(sample, header_row, &rules->declared, arena, columns, error);
    if (header_row == sample->count)
        return weir_fail(error, "it is empty, with not even a header");
    const struct table_row *header = &sample->rows[header_row];
    size_t named = row_filled_width(header), count = data_width(sample, header_row);
    if (2 * named <= count && !rules->is_placed && rules->declared.count == 0)
        return weir_fail_setting(error, "skip_rows",
                                 "this line names only %zu of %zu columns, as a title would; set skip_rows to the "
                                 "number of lines above the header, even if that is 0, or declare columns",
                                 named, count);
    return name_columns(header, count, arena, columns, error) &&
           columns_declare(columns, &rules->declared, arena, error);
}
