/* The scan takes rows for as long as they are regular and have the usual number of fields. The first that is not is
 * an odd row: it goes through csv_row.h, and the scan begins again after it. */
#include "io/files/encoding.h"
#include "io/table/byte_masks.h"
#include "io/text/csv_escape.h"
#include "io/text/csv_scan.h"
#include "io/text/row_layout.h"

/* A bad quote may be searched from far beyond its row. This bounds all such searching, as a multiple of the block. */
enum { MAX_SEARCHES = 64 };

/* Clearing the scratch after each odd row would cost more than the row. */
#define TEXT_BETWEEN_CLEARINGS (8 * KILOBYTE)

struct csv_splitter {
    const struct row_layout *layout;
    struct cell_grid *grid;
    struct block_split *split;
    size_t length;   /* of the block, without the cells that are added after it */
    size_t searched; /* by odd rows */
    bool is_done;
    struct weir_arena scratch;
};

/* Quotes do not count, nor does the byte-order mark of one of several files that were joined end to end. */
static bool repeats_header(const struct row_layout *layout, struct span row)
{
    size_t bom_length = strlen(BYTE_ORDER_MARK), same = 0;
    size_t at = row.length > bom_length && memcmp(row.bytes, BYTE_ORDER_MARK, bom_length) == 0 ? bom_length : 0;
    for (; at < row.length; at++)
        if (row.bytes[at] != layout->dialect.quote &&
            (same == layout->header.length || row.bytes[at] != layout->header.bytes[same++]))
            return false;
    return same == layout->header.length && same > 0;
}

static inline bool starts_like_header(const struct row_layout *layout, const char *row)
{
    return (load_word(row + (*row == layout->dialect.quote)) & layout->header_start_mask) == layout->header_start;
}

static bool is_row_of_nulls(const struct row_layout *layout, const struct found_row *row)
{
    const struct csv_dialect *dialect = &layout->dialect;
    return layout->reads_null_rows && row->field_count == layout->columns &&
           row->text.length == 2 + (layout->columns - 1) * dialect->delimiter_length &&
           row->text.bytes[0] == dialect->quote;
}

static bool is_blank(const struct row_layout *layout, const char *text, const uint32_t *edges)
{
    for (size_t at = edges[0]; at + 1 < edges[layout->usual_fields]; at++)
        if (text[at] != ' ' && text[at] != '\t' && text[at] != layout->dialect.delimiter[0])
            return false;
    return true;
}

/* Whether a row of the scan needs a closer look although it has the usual number of fields. Each range test wraps
 * around: the first finds a row that is nearly empty or too long, and the second a byte-order mark, Ctrl-Z or a blank.
 */
static inline bool needs_closer_look(const struct row_layout *layout, const char *text, const uint32_t *edges)
{
    size_t length = edges[layout->usual_fields] - edges[0], spare = layout->usual_fields - layout->columns;
    size_t content = length - layout->usual_fields;
    uint8_t first = (uint8_t)text[edges[0]];
    return (UNLIKELY(content - 3 >= ROW_MAX_BYTES - layout->usual_fields - 2) &&
            (content == 0 || content > 2 || first == (uint8_t)layout->dialect.quote)) ||
           edges[layout->usual_fields] - edges[layout->columns] != spare ||
           (UNLIKELY(starts_like_header(layout, text + edges[0])) &&
            repeats_header(layout, (struct span){text + edges[0], length - 1})) ||
           (UNLIKELY((uint8_t)(first - 0xef) <= (uint8_t)(' ' - 0xef)) &&
            (first == '\x1a' || first == 0xef || (layout->skips_spaces && is_blank(layout, text, edges))));
}

/* Takes the rows of one stride. `*first` is the first edge of the next row. False at an odd row. */
static bool take_scanned_rows(struct csv_splitter *splitter, const uint32_t *row_ends, size_t count, size_t *first)
{
    const struct row_layout layout = *splitter->layout;
    struct cell_grid *grid = splitter->grid;
    const char *text = grid->text->bytes;
    const uint32_t *edges = grid->edges;
    struct grid_row *next_row = grid->rows + grid->row_count;
    size_t start = *first, index = 0;
    for (; index < count; start = row_ends[index++]) {
        size_t fields = row_ends[index] - start, origin = edges[start];
        if (fields == layout.usual_fields && !needs_closer_look(&layout, text, edges + start)) {
            *next_row++ = (struct grid_row){(uint32_t)start, (uint32_t)origin};
            continue;
        }
        if (text[origin] == '\n' && origin > 0 && text[origin - 1] == '\r')
            continue;
        if (edges[row_ends[index]] - origin != fields || layout.keeps_empty_rows)
            break;
        splitter->split->empty_rows++;
    }
    grid->row_count = (size_t)(next_row - grid->rows);
    *first = start;
    return index == count;
}

static bool take_regular_rows(struct csv_splitter *splitter)
{
    struct cell_grid *grid = splitter->grid;
    struct weir_memory *memory = grid->text->memory;
    size_t *taken = &splitter->split->taken, first = grid->edge_count;
    struct csv_scan scan =
        csv_scan_begin(&splitter->layout->dialect, (struct span){grid->text->bytes, splitter->length}, *taken);
    bool vectors = uses_vectors(memory), is_regular = true;
    if (!WEIR_RESERVE(memory, grid->edges, grid->edge_capacity, first + 1))
        return false;
    grid->edges[grid->edge_count++] = (uint32_t)*taken;
    while (is_regular && !scan.is_stopped && grid->edge_count - first <= splitter->layout->usual_fields &&
           !split_note_if_full(splitter->split, grid, splitter->layout->columns)) {
        uint32_t row_ends[SCAN_ROOM];
        if (!WEIR_RESERVE(memory, grid->edges, grid->edge_capacity, grid->edge_count + SCAN_ROOM))
            return false;
        size_t count = csv_scan_stride(&scan, grid->edges, &grid->edge_count, row_ends, vectors);
        if (!WEIR_RESERVE(memory, grid->rows, grid->row_capacity, grid->row_count + count + 1))
            return false;
        is_regular = take_scanned_rows(splitter, row_ends, count, &first);
    }
    grid->has_doubled_quotes |= scan.has_doubled_quotes;
    grid->edge_count = first + 1;
    *taken = grid->edges[first];
    if (splitter->split->is_full && *taken < splitter->length)
        *taken += grid->text->bytes[*taken - 1] == '\r' && grid->text->bytes[*taken] == '\n';
    return true;
}

static bool has_right_fields(const struct row_layout *layout, const struct table_row *fields, size_t count)
{
    if (count < layout->columns)
        return layout->fills_missing;
    size_t filled = row_filled_width(fields);
    /* Where rows end with a delimiter, one that does so with no field to spare has lost a field. */
    if (count == layout->columns)
        return count == layout->usual_fields || filled == count || layout->fills_missing ||
               layout->surplus == SURPLUS_DROP_EMPTY;
    return (count <= layout->max_fields || layout->surplus == SURPLUS_DROP_EMPTY) && filled <= layout->columns;
}

static void describe_bad_row(const struct row_layout *layout, const struct found_row *row, struct weir_error *error)
{
    const char *plural = row->field_count == 1 ? "" : "s";
    struct weir_label shown = weir_excerpt(row->text.bytes, row->text.length);
    enum escape_rule escape = csv_escape_in_bad_row(&layout->dialect, row);
    if (repeats_header(layout, row->text))
        weir_fail_setting(error, "repeated_header", "the row repeats the header; set repeated_header to skip or keep");
    else if (escape != ESCAPE_UNSET && row->shape != ROW_TOO_LONG)
        weir_fail_setting(error, "escape",
                          "the row %s has %s, and seems to use backslash escapes; set escape: %s, or none", shown.text,
                          row->shape != ROW_WHOLE                    ? "a bad quote"
                          : row->field_count == layout->usual_fields ? "a backslash before each quote"
                                                                     : "the wrong number of fields",
                          row->shape != ROW_WHOLE ? "in_quotes as Spark writes them, backslash as MySQL does"
                                                  : "backslash as MySQL writes them, in_quotes as Spark does");
    else if (row->shape != ROW_WHOLE)
        fail_row_state(row->shape, error);
    else if (row->field_count <= layout->columns)
        weir_fail_setting(error, "fill_missing",
                          "too few fields: the row %s has %zu field%s, not %zu; set fill_missing: true if those at "
                          "the end may be left out, or skip_last_rows if it is a footer",
                          shown.text, row->field_count, plural, layout->usual_fields);
    else if (row->field_count == layout->header_fields)
        weir_fail_setting(error, "columns", "the row %s has a value in a column with no name; add column%zu to columns",
                          shown.text, layout->columns + 1);
    else if (layout->surplus != SURPLUS_DROP_EMPTY && row->field_count == layout->columns + 1 &&
             row->text.bytes[row->text.length - 1] == layout->dialect.delimiter[layout->dialect.delimiter_length - 1])
        weir_fail_setting(error, "surplus_fields",
                          "too many fields: the row %s has %zu fields, not %zu; if it only ends with a spare "
                          "delimiter, set surplus_fields: drop_empty",
                          shown.text, row->field_count, layout->columns);
    else
        weir_fail(error, "too many fields: the row %s has %zu fields, not %zu; quote a value that holds the delimiter",
                  shown.text, row->field_count, layout->columns);
}

static bool add_bad_row(struct csv_splitter *splitter, const struct found_row *row, size_t origin)
{
    const struct row_layout *layout = splitter->layout;
    struct cell_grid *grid = splitter->grid;
    struct weir_error cause = {0};
    describe_bad_row(layout, row, &cause);
    splitter->searched += row->looked_at;
    if (row->shape == ROW_TOO_LONG || splitter->searched > MAX_SEARCHES * (splitter->length + MEGABYTE)) {
        splitter->is_done = true;
        return grid_add_fatal_row(grid, layout->columns, origin, &cause);
    }
    splitter->is_done = layout->stops_at_fault;
    struct table_row fields = {0};
    bool is_short = row->shape == ROW_WHOLE && row->field_count <= layout->columns;
    if ((is_short || !layout->blanks_bad_rows) &&
        !csv_split_row(&layout->dialect, row, layout->columns, &splitter->scratch, &fields))
        return false;
    return grid_add_row(grid, &fields, layout->columns, origin) &&
           grid_add_fault(grid, grid->row_count - 1, "", &cause);
}

static bool seems_escaped(const struct csv_dialect *dialect, const struct table_row *fields)
{
    for (size_t index = 0; dialect->escape == ESCAPE_UNSET && index < fields->count; index++)
        if (field_escapes_quotes(dialect, fields->fields[index]))
            return true;
    return false;
}

static bool take_odd_row(struct csv_splitter *splitter)
{
    const struct row_layout *layout = splitter->layout;
    struct block_split *split = splitter->split;
    size_t origin = split->taken;
    struct span rest = {splitter->grid->text->bytes + origin, splitter->length - origin};
    bool is_known_bad = origin == 0 && split->first_row_fault != ROW_WHOLE;
    struct found_row row = csv_find_row(&layout->dialect, rest, split->is_last || is_known_bad);
    row.shape = is_known_bad ? split->first_row_fault : row.shape;
    splitter->is_done = row.shape == ROW_UNFINISHED;
    if (splitter->is_done)
        return true;
    split->taken += row.length;
    bool is_repeat = repeats_header(layout, row.text);
    if (is_repeat && layout->repeats == REPEAT_SKIP) {
        split->repeated_headers++;
        return true;
    }
    if (is_repeat || row.shape != ROW_WHOLE)
        return add_bad_row(splitter, &row, origin);
    if (is_row_of_nulls(layout, &row))
        return grid_add_row(splitter->grid, &(struct table_row){0}, layout->columns, origin);

    struct table_row fields;
    if (!csv_split_row(&layout->dialect, &row, TABLE_MAX_COLUMNS + 1, &splitter->scratch, &fields))
        return false;
    /* Spaces are a value where the row has the right number of fields. */
    bool has_no_text = row.text.length == (row.field_count - 1) * layout->dialect.delimiter_length;
    bool may_be_spaces = row.field_count == layout->usual_fields && !layout->skips_spaces && !has_no_text &&
                         (row.text.bytes[0] != '\x1a' || row.length > 1);
    if (!may_be_spaces && row_is_empty(&fields)) {
        split->empty_rows += !layout->keeps_empty_rows;
        return !layout->keeps_empty_rows ||
               grid_add_row(splitter->grid, &(struct table_row){0}, layout->columns, origin);
    }
    if (memchr(row.text.bytes, '\\', row.text.length) && seems_escaped(&layout->dialect, &fields))
        return add_bad_row(splitter, &row, origin);
    if (has_right_fields(layout, &fields, row.field_count))
        return grid_add_row(splitter->grid, &fields, layout->columns, origin);
    if (layout->surplus != SURPLUS_IN_LAST_COLUMN || row.field_count <= layout->columns)
        return add_bad_row(splitter, &row, origin);
    return csv_split_row(&layout->dialect, &row, layout->columns, &splitter->scratch, &fields) &&
           grid_add_row(splitter->grid, &fields, layout->columns, origin);
}

static bool may_scan(const struct csv_dialect *dialect, const struct weir_text *text)
{
    return dialect->delimiter_length == 1 && dialect->escape != ESCAPE_ANYWHERE &&
           (dialect->escape != ESCAPE_IN_QUOTES || !text->length || !memchr(text->bytes, '\\', text->length));
}

bool csv_split_block(const struct row_layout *layout, struct cell_grid *grid, struct block_split *split)
{
    struct weir_memory *memory = grid->text->memory;
    struct csv_splitter splitter = {layout, grid, split, grid->text->length, .scratch.memory = memory};
    size_t likely_rows = MIN(splitter.length + splitter.length / 8, MEGABYTE) / layout->row_bytes;
    size_t likely_edges = MIN(likely_rows * (layout->usual_fields + 1), splitter.length) + SCAN_ROOM;
    bool fine = WEIR_RESERVE(memory, grid->edges, grid->edge_capacity, likely_edges) &&
                WEIR_RESERVE(memory, grid->rows, grid->row_capacity, likely_rows);
    bool scans = may_scan(&layout->dialect, grid->text);
    for (size_t cleared_at = 0; fine && !splitter.is_done && split->taken < splitter.length &&
                                !split_note_if_full(split, grid, layout->columns);) {
        fine = (!scans || take_regular_rows(&splitter)) &&
               (split->taken == splitter.length || split->is_full || take_odd_row(&splitter));
        if (split->taken - cleared_at > TEXT_BETWEEN_CLEARINGS) {
            weir_arena_clear(&splitter.scratch);
            cleared_at = split->taken;
        }
    }
    weir_arena_clear(&splitter.scratch);
    return fine;
}
