/* Typed columns. A tile of rows goes through three parsers, each leaving to the next what it cannot read: vector code
 * for the commonest forms, a loop made for the type that reads their near relatives, and value_parse. */
#include "io/table/cell_parse.h"

#include "io/table/byte_masks.h"
#include "io/table/proposed_spellings.h"
#include "io/table/vector_parse.h"

/* What an empty cell stands for where it is not NULL: zero, or 1899-12-30, from which Windows counts its days. */
static int64_t empty_value(struct weir_type type)
{
    int64_t day = days_from_civil((struct civil_date){1899, 12, 30});
    return type.kind == WEIR_DATE ? day : type.kind == WEIR_TIMESTAMP ? day * TICKS_PER_DAY : 0;
}

struct listed_cell {
    uint32_t row, start, length;
};

struct parse_tile {
    const struct cell_grid *grid;
    size_t cell;
    const struct cell_rules *rules;
    struct column *column;
    struct weir_type type;
    struct column_parser parser;
    bool has_fast_path;        /* no name for NULL could be mistaken for a value */
    struct listed_cell *cells; /* those still to be read */
    size_t count;
};

/* Quotes are looked for only if the first cell has them; any others fail the vector code and are found later. */
ALWAYS_INLINE void place_cells(struct cell_places *places, const struct cell_grid *grid, size_t cell, size_t first,
                               size_t count)
{
    const uint32_t *edges = grid->edges + cell;
    const struct grid_row *rows = grid->rows + first;
    for (size_t index = 0; index < count; index++) {
        uint32_t start = edges[rows[index].first_edge];
        __asm__("" : "+r"(start)); /* compilers would gather these into vectors, which is slower */
        places->starts[index] = start;
        places->lengths[index] = edges[rows[index].first_edge + (size_t)1] - start - 1;
    }
    const char *text = places->text, quote = grid->quote;
    for (size_t index = 0, quoted = grid_cell(grid, first, cell).is_quoted ? count : 0; index < quoted; index++) {
        uint32_t is_quoted = (text[places->starts[index]] == quote) & (places->lengths[index] > 0);
        places->starts[index] += is_quoted;
        places->lengths[index] -= 2 * is_quoted;
    }
    places->groups = (count + GROUP_CELLS - 1) / GROUP_CELLS;
    for (size_t index = count; index < places->groups * GROUP_CELLS; index++)
        places->starts[index] = places->lengths[index] = 0;
}

ALWAYS_INLINE void fill_empty_cells(struct parse_tile *tile, const struct cell_places *places, size_t first,
                                    size_t count)
{
    struct column *out = tile->column;
    uint32_t min_length = UINT32_MAX;
    for (size_t index = 0; index < count; index++)
        min_length = MIN(min_length, places->lengths[index]);
    if (min_length == 0 && !tile->rules->fills_empty) {
        uint8_t *restrict nulls = column_nulls(out) + first;
        for (size_t index = 0; index < count; index++)
            nulls[index] = places->lengths[index] == 0;
    } else if (min_length == 0 && empty_value(tile->type) != 0) {
        for (size_t index = 0; index < count; index++)
            if (places->lengths[index] == 0)
                out->integers[first + index] = empty_value(tile->type);
    }
}

/* Lists the cells that are not empty, of the groups that have a bit in `unread`. */
ALWAYS_INLINE void list_cells(struct parse_tile *tile, const struct cell_places *places, size_t first, uint64_t unread)
{
    size_t count = 0;
    for (unread &= low_bits(places->groups); unread; unread &= unread - 1) {
        size_t group_start = (size_t)__builtin_ctzll(unread) * GROUP_CELLS;
        for (size_t index = group_start; index < group_start + GROUP_CELLS; index++) {
            tile->cells[count] =
                (struct listed_cell){(uint32_t)(first + index), places->starts[index], places->lengths[index]};
            count += places->lengths[index] > 0;
        }
    }
    tile->count = count;
}

ALWAYS_INLINE void read_written_as(struct parse_tile *tile, enum weir_kind kind, enum storage storage)
{
    const char *all_text = tile->grid->text->bytes;
    const struct column column = *tile->column;
    struct listed_cell *cells = tile->cells;
    const struct weir_type type = tile->type;
    const struct fraction_style fractions = tile->parser.fractions;
    size_t left = 0;
    for (size_t index = 0, count = tile->count; index < count; index++) {
        struct listed_cell cell = cells[index];
        const char *text = all_text + cell.start;
        int64_t integer = 0;
        double real = 0;
        bool is_read = parse_written(kind, type, (struct span){text, cell.length}, fractions,
                                     kind == WEIR_FLOAT ? (void *)&real : &integer);
        if (UNLIKELY(!is_read))
            cells[left++] = cell;
        else if (storage == STORE_DOUBLE)
            column.reals[cell.row] = real;
        else if (storage == STORE_INT128)
            column.wides[cell.row] = integer;
        else
            column.integers[cell.row] = integer;
    }
    tile->count = left;
}

ALWAYS_INLINE void read_written(struct parse_tile *tile)
{
    enum weir_kind kind = tile->type.kind;
    if (kind == WEIR_INT)
        read_written_as(tile, WEIR_INT, STORE_INT64);
    else if (kind == WEIR_DECIMAL && tile->column->storage == STORE_INT128)
        read_written_as(tile, WEIR_DECIMAL, STORE_INT128);
    else if (kind == WEIR_DECIMAL)
        read_written_as(tile, WEIR_DECIMAL, STORE_INT64);
    else if (kind == WEIR_FLOAT)
        read_written_as(tile, WEIR_FLOAT, STORE_DOUBLE);
    else if (kind == WEIR_BOOL)
        read_written_as(tile, WEIR_BOOL, STORE_INT64);
    else if (kind == WEIR_DATE)
        read_written_as(tile, WEIR_DATE, STORE_INT64);
    else if (kind == WEIR_TIME)
        read_written_as(tile, WEIR_TIME, STORE_INT64);
    else if (kind == WEIR_TIMESTAMP)
        read_written_as(tile, WEIR_TIMESTAMP, STORE_INT64);
}

static bool may_lose_spelling(enum weir_kind kind, const struct cell_places *places, size_t count)
{
    bool may = false;
    for (size_t index = 0; index < count; index++)
        may |= spelling_may_be_lost(kind, (struct span){places->text + places->starts[index], places->lengths[index]});
    return may && kind != WEIR_TIME;
}

/* Leaves in the tile's list what only value_parse can read. */
ALWAYS_INLINE void read_tile(struct parse_tile *tile, size_t first, size_t count, bool vectors)
{
    struct column *out = tile->column;
    struct cell_places places;
    places.text = tile->grid->text->bytes;
    place_cells(&places, tile->grid, tile->cell, first, count);
    uint64_t unread = UINT64_MAX;
    bool has_fast_path =
        tile->has_fast_path && !(tile->rules->is_strict && may_lose_spelling(tile->type.kind, &places, count));
    if (vectors && has_fast_path)
        unread = vector_parse(&places, tile->type, tile->parser.fractions, out->integers + first);
    if (unread == UINT64_MAX)
        memset((char *)out->values + first * storage_width(out->storage), 0, count * storage_width(out->storage));
    fill_empty_cells(tile, &places, first, count);
    list_cells(tile, &places, first, unread);
    if (has_fast_path)
        read_written(tile);
}

AVX2_CODE static void read_tile_avx2(struct parse_tile *tile, size_t first, size_t count)
{
    read_tile(tile, first, count, true);
}

static void read_tile_portable(struct parse_tile *tile, size_t first, size_t count)
{
    read_tile(tile, first, count, false);
}

bool looks_like_null(struct span text)
{
    static const char *const names[] = {"NA",   "N/A", "n/a", "NULL", "null", "None",
                                        "#N/A", "\\N", "NaN", "-",    "?",    "."};
    for (size_t index = 0; index < WEIR_COUNT(names); index++)
        if (spans_match(span_of(names[index]), text))
            return true;
    return false;
}

static bool read_any_spelling(struct parse_tile *tile, uint32_t row, struct value *value, struct weir_error *error)
{
    const struct cell_rules *rules = tile->rules;
    struct weir_type type = tile->type;
    struct span text = span_trim(grid_cell(tile->grid, row, tile->cell).text);
    if (cell_is_null_value(rules, text)) {
        *value = (struct value){.is_null = true};
        return true;
    }
    if (!column_parse(&tile->parser, text, row, tile->grid->rows[row].origin, value, error)) {
        if (looks_like_null(text))
            return weir_fail_setting(error, "null_values",
                                     "%s is not of type %s; add it to null_values if it means NULL",
                                     weir_excerpt(text.bytes, text.length).text, weir_type_label(type).text);
        return !utf8_is_valid(text.bytes, text.length) && fail_bad_text(rules, text, error);
    }
    if (rules->is_strict && !value->is_null)
        return spelling_is_kept(type, text, &rules->style, value, error);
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
    struct listed_cell cells[TILE_CELLS];
    struct parse_tile tile = {grid,
                              cell,
                              rules,
                              out,
                              field->type,
                              column_parser_start(field->type, &rules->style, rules->sightings, rules->column),
                              .has_fast_path = !null_value_reads_as(field->type, rules),
                              .cells = cells};
    bool has_fault = false;
    /* Fractions are read slowly until one has shown the column's mark, so tiles begin small. */
    size_t size = field->type.kind == WEIR_DECIMAL || field->type.kind == WEIR_FLOAT ? GROUP_CELLS : TILE_CELLS;
    for (size_t first = 0; first < grid->row_count;
         first += size, size = tile.parser.fractions.is_unknown ? MIN(2 * size, TILE_CELLS) : TILE_CELLS) {
        (uses_vectors(memory) ? read_tile_avx2 : read_tile_portable)(&tile, first, MIN(size, grid->row_count - first));
        WEIR_EACH (left, tile.cells, tile.count) {
            struct weir_error cause;
            struct value value;
            bool is_skipped = has_fault && rules->stops_at_fault;
            if (!is_skipped && read_any_spelling(&tile, left->row, &value, &cause)) {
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
    if (field->type.kind == WEIR_TEXT && !is_read && !grid->has_bad_text && !rules->max_length)
        return column_create_null(out, grid->text->memory, STORE_BYTES, (uint32_t)grid->row_count);
    return storage_of(field->type) == STORE_BYTES ? cells_parse_text(out, grid, cell, field, rules)
                                                  : parse_typed(out, grid, cell, field, rules);
}
