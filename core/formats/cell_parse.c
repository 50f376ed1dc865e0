/* Typed columns. A tile of rows goes through three loops: the first lists the cells that are not empty; the second
 * is made for one type, reads the written forms, and leaves the rest in the list; the third takes those one by one. */
#include "formats/cell_parse.h"

#include "formats/byte_masks.h"
#include "values/parse_written.h"

enum { TILE_ROWS = 256 };

/* What an empty cell stands for where it is not NULL: zero, or 1899-12-30, from which Windows counts its days. */
static int64_t empty_value(struct weir_type type)
{
    int64_t day = days_from_civil((struct civil_date){1899, 12, 30});
    return type.kind == WEIR_DATE ? day : type.kind == WEIR_TIMESTAMP ? day * TICKS_PER_DAY : 0;
}

struct listed_cell {
    uint32_t row, start, length;
};

struct tile {
    const char *text;
    struct column column;
    struct weir_type type;
    struct fraction_style fractions;
    struct listed_cell cells[TILE_ROWS];
    size_t count;
};

static void list_cells(struct tile *tile, const struct cell_grid *shared, size_t cell, size_t first, size_t end)
{
    struct weir_text text = *shared->text;
    struct cell_grid grid = *shared;
    grid.text = &text;
    size_t count = 0;
    for (size_t row = first; row < end; row++) {
        struct span span = grid_cell(&grid, row, cell).text;
        tile->cells[count] =
            (struct listed_cell){(uint32_t)row, (uint32_t)(span.bytes - text.bytes), (uint32_t)span.length};
        count += span.length > 0;
    }
    tile->count = count;
}

/* Marks the cells that are not listed. */
static void mark_empty(struct tile *tile, struct column *out, size_t first, size_t end, const struct cell_rules *rules)
{
    size_t width = storage_width(out->storage);
    memset((char *)out->values + first * width, 0, (end - first) * width);
    if (!rules->fills_empty) {
        uint8_t *nulls = column_nulls(out);
        memset(nulls + first, CELL_NULL, end - first);
        for (size_t index = 0; index < tile->count; index++)
            nulls[tile->cells[index].row] = 0;
    } else if (empty_value(tile->type) != 0) {
        for (size_t row = first; row < end; row++)
            out->integers[row] = empty_value(tile->type);
    }
}

ALWAYS_INLINE void read_written_as(struct tile *tile, enum weir_kind kind, enum storage storage)
{
    const char *all_text = tile->text;
    const struct column column = tile->column;
    const struct weir_type type = tile->type;
    const struct fraction_style fractions = tile->fractions;
    size_t left = 0;
    for (size_t index = 0, count = tile->count; index < count; index++) {
        struct listed_cell cell = tile->cells[index];
        const char *text = all_text + cell.start;
        int64_t integer = 0;
        double real = 0;
        bool is_read = kind == WEIR_INT       ? parse_written_int(text, cell.length, &integer)
                       : kind == WEIR_DECIMAL ? parse_written_decimal(text, cell.length, type, fractions, &integer)
                       : kind == WEIR_FLOAT   ? parse_written_float(text, cell.length, fractions, &real)
                       : kind == WEIR_BOOL    ? parse_written_bool(text, cell.length, &integer)
                       : kind == WEIR_DATE    ? parse_written_date(text, cell.length, &integer)
                       : kind == WEIR_TIME    ? parse_written_time(text, cell.length, &integer)
                                              : parse_written_timestamp(text, cell.length, &integer);
        if (UNLIKELY(!is_read))
            tile->cells[left++] = cell;
        else if (storage == STORE_DOUBLE)
            column.reals[cell.row] = real;
        else if (storage == STORE_INT128)
            column.wides[cell.row] = integer;
        else
            column.integers[cell.row] = integer;
    }
    tile->count = left;
}

ALWAYS_INLINE void read_written(struct tile *tile)
{
    switch (tile->type.kind) {
    case WEIR_INT:
        read_written_as(tile, WEIR_INT, STORE_INT64);
        break;
    case WEIR_DECIMAL:
        if (tile->column.storage == STORE_INT128)
            read_written_as(tile, WEIR_DECIMAL, STORE_INT128);
        else
            read_written_as(tile, WEIR_DECIMAL, STORE_INT64);
        break;
    case WEIR_FLOAT:
        read_written_as(tile, WEIR_FLOAT, STORE_DOUBLE);
        break;
    case WEIR_BOOL:
        read_written_as(tile, WEIR_BOOL, STORE_INT64);
        break;
    case WEIR_DATE:
        read_written_as(tile, WEIR_DATE, STORE_INT64);
        break;
    case WEIR_TIME:
        read_written_as(tile, WEIR_TIME, STORE_INT64);
        break;
    default:
        read_written_as(tile, WEIR_TIMESTAMP, STORE_INT64);
    }
}

AVX2_CODE static void read_written_avx2(struct tile *tile)
{
    read_written(tile);
}

static void read_written_portable(struct tile *tile)
{
    read_written(tile);
}

bool looks_like_null(struct span text)
{
    static const char *const names[] = {"NA",   "N/A", "n/a", "NULL", "null", "None",
                                        "#N/A", "\\N", "NaN", "-",    "?",    "."};
    for (size_t index = 0; index < WEIR_COUNT(names); index++)
        if (strlen(names[index]) == text.length && memcmp(names[index], text.bytes, text.length) == 0)
            return true;
    return false;
}

static bool read_any_spelling(struct span text, struct weir_type type, const struct cell_rules *rules,
                              struct value *value, struct weir_error *error)
{
    text = span_trim(text);
    if (cell_is_null_value(rules, text)) {
        *value = (struct value){.is_null = true};
        return true;
    }
    if (!value_parse(type, text, &rules->style, value, error)) {
        if (looks_like_null(text))
            return weir_fail_setting(error, "null_values",
                                     "%s is not of type %s; add it to null_values if it means NULL",
                                     weir_excerpt(text.bytes, text.length).text, weir_type_label(type).text);
        return !utf8_is_valid(text.bytes, text.length) && fail_bad_text(rules, text, error);
    }
    if (value->is_null && rules->fills_empty)
        *value = (struct value){.integer = empty_value(type)};
    return true;
}

/* Whether a name for NULL, such as -999, could be mistaken for a value. */
static bool null_value_reads_as(struct weir_type type, const struct cell_rules *rules)
{
    for (size_t index = 0; index < rules->null_value_count; index++) {
        struct weir_error ignored;
        struct value value;
        if (value_parse(type, rules->null_values[index], &rules->style, &value, &ignored))
            return true;
    }
    return false;
}

static bool parse_typed(struct column *out, const struct cell_grid *grid, size_t cell, const struct weir_field *field,
                        const struct cell_rules *rules)
{
    struct weir_memory *memory = grid->text->memory;
    if (!column_create(out, memory, storage_of(field->type), (uint32_t)grid->row_count, 0))
        return false;
    void (*read_fast)(struct tile *) = uses_vectors(memory) ? read_written_avx2 : read_written_portable;
    bool may_hurry = !null_value_reads_as(field->type, rules), has_fault = false;
    struct tile tile;
    tile.text = grid->text->bytes;
    tile.column = *out;
    tile.type = field->type;
    tile.fractions = fraction_style_of(&rules->style);
    for (size_t first = 0; first < grid->row_count; first += TILE_ROWS) {
        size_t end = MIN(first + TILE_ROWS, grid->row_count);
        list_cells(&tile, grid, cell, first, end);
        if (tile.count < end - first)
            mark_empty(&tile, out, first, end, rules);
        if (may_hurry)
            read_fast(&tile);
        for (const struct listed_cell *left = tile.cells; left < tile.cells + tile.count; left++) {
            struct weir_error cause;
            struct value value;
            bool is_skipped = has_fault && rules->stops_at_fault;
            struct span text = {tile.text + left->start, left->length};
            if (!is_skipped && read_any_spelling(text, field->type, rules, &value, &cause)) {
                column_set(out, left->row, &value);
                continue;
            }
            if (!is_skipped && !grid_add_fault(grid, left->row, field->name, &cause))
                return false;
            column_set(out, left->row, &(struct value){.is_null = true});
            out->nulls[left->row] = rules->error_cell;
            has_fault = true;
        }
    }
    return true;
}

bool cells_parse(struct column *out, const struct cell_grid *grid, size_t cell, const struct weir_field *field,
                 const struct cell_rules *rules, bool is_read)
{
    if (field->type.kind == WEIR_TEXT && !is_read && !grid->has_bad_text)
        return column_create_null(out, grid->text->memory, STORE_BYTES, (uint32_t)grid->row_count);
    return storage_of(field->type) == STORE_BYTES ? cells_parse_text(out, grid, cell, field, rules)
                                                  : parse_typed(out, grid, cell, field, rules);
}
