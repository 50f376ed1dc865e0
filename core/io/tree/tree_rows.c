/* The run: putting rows together, and seeing at the end that each path was found. */
#include "io/tree/tree_source.h"

#include "data/values/format.h"

bool tree_source_open(struct flow_operator *op, struct weir_error *error)
{
    struct tree_reader *reader = op->state;
    const struct tree_source *source = op->config;
    return feed_source_open(op, error) &&
           (reader->marks = WEIR_ARENA_NEW(&reader->feed.arena, atomic_uchar, source->tree.count)) != NULL;
}

/* Nothing can be told of a path below a null, or an array or list that was always empty. */
static bool is_slip(const struct tree_source *source, const atomic_uchar *marks, const struct tree_node *node)
{
    const struct tree_node *first_unseen = NULL;
    for (; node->parent && !marks[node->id]; node = node->parent)
        first_unseen = node;
    if (!first_unseen || first_unseen == node->each)
        return false;
    return marks[node->id] & (source->tree.is_xml && !first_unseen->leads_to_rows ? NODE_WAS_SEEN : NODE_WAS_OPENED);
}

bool fail_absent_path(const char *key, const char *what, struct weir_error *error)
{
    return weir_fail_setting(error, key,
                             "nothing is at %s; mend the path, or set missing_columns: fill if it may be absent", what);
}

static bool fail_slip(const struct tree_source *source, const char *key, const char *what, struct weir_error *error)
{
    const struct source_files *files = &source->feed.base.files;
    return fail_absent_path(key, what, error) ||
           weir_fail_within(error, "%s%s", files->paths[0], files->count > 1 ? " and the files after it" : "");
}

bool tree_source_finish(struct flow_operator *op, struct weir_error *error)
{
    const struct tree_source *source = op->config;
    const struct tree_reader *reader = op->state;
    const struct weir_schema *columns = &source->feed.base.columns;
    for (size_t id = 0; !source->fills_missing && id < source->tree.count; id++) {
        const struct tree_node *node = source->tree.nodes[id];
        const char *key = node->depth > source->row->depth ? "expand" : "rows",
                   *path = weir_node_text(op->component->node, key);
        if (node->leads_to_rows && path && is_slip(source, reader->marks, node))
            return fail_slip(source, key, weir_label_format("%s: %s", key, path).text, error);
    }
    for (size_t column = 0; !source->fills_missing && reader->feed.rows > 0 && column < columns->count; column++)
        if (source->column_nodes[column] && is_slip(source, reader->marks, source->column_nodes[column]))
            return fail_slip(source, "paths",
                             weir_label_format("%s for the column %s, in any row", source->feed.places[column],
                                               columns->fields[column].name)
                                 .text,
                             error);
    return true;
}

static void clear_cells(struct tree_rows *rows, size_t first)
{
    for (size_t slot = first, count = rows->source->feed.slot_count; slot < count; slot++)
        rows->cells[slot] = NULL_FEED_CELL;
}

bool tree_rows_start(struct tree_rows *rows, const struct flow_operator *op)
{
    const struct tree_source *source = op->config;
    *rows = (struct tree_rows){.source = source,
                               .marks = ((const struct tree_reader *)op->state)->marks,
                               .cells = weir_alloc(op->buffers, source->feed.slot_count * sizeof *rows->cells),
                               .visits = weir_alloc_zeroed(op->buffers, source->tree.count, sizeof *rows->visits)};
    if (rows->cells)
        clear_cells(rows, 0);
    return rows->cells && rows->visits;
}

void tree_rows_free(struct tree_rows *rows)
{
    weir_free(rows->cells);
    weir_free(rows->visits);
}

void tree_rows_fail(struct tree_rows *rows, const struct tree_node *node, const struct weir_error *cause)
{
    if (rows->faulty_node && rows->faulty_node->level <= node->level)
        return;
    rows->faulty_node = node;
    rows->fault = *cause;
}

static void clear_subtree(struct tree_rows *rows, const struct tree_node *node)
{
    if (node->column)
        rows->cells[node->slot] = NULL_FEED_CELL;
    for (const struct tree_node *child = node->first_child; child; child = child->next)
        clear_subtree(rows, child);
}

void tree_rows_spoil(struct tree_rows *rows, const struct tree_node *node, const struct weir_error *cause)
{
    tree_rows_fail(rows, node, cause);
    clear_subtree(rows, node);
}

struct weir_label tree_rows_path(const struct tree_rows *rows, const struct tree_node *node)
{
    const struct tree_source *source = rows->source;
    if (node == source->row || !node->parent)
        return (struct weir_label){{0}};
    struct weir_label above = tree_rows_path(rows, node->parent);
    return weir_label_format("%s%s%s", above.text, source->tree.is_xml && !above.text[0] ? "" : "/", node->step);
}

void tree_rows_refuse_unread(struct tree_rows *rows, const struct tree_node *node, struct span name, bool is_attribute)
{
    struct weir_error cause;
    struct weir_label above = tree_rows_path(rows, node);
    struct weir_label path =
        weir_label_format("%s%s%s%.*s", above.text, rows->source->tree.is_xml && !above.text[0] ? "" : "/",
                          is_attribute ? "@" : "", (int)name.length, name.bytes);
    weir_fail_setting(&cause, "columns", "%s %s", weir_excerpt(path.text, strlen(path.text)).text,
                      rows->source->unread_advice);
    tree_rows_fail(rows, node, &cause);
}

/* Writes the level's cells to rows that the levels inside it gave. */
static void fill_rows(struct tree_rows *rows, unsigned level, size_t first_row)
{
    const struct cell_grid *grid = &rows->block->grid;
    size_t first = rows->source->level_slots[level], end = rows->source->level_slots[level + 1];
    for (size_t slot = first; slot < end; slot++)
        rows->swelling += (grid->row_count - first_row - 1) * (rows->cells[slot].after - rows->cells[slot].start - 1);
    for (size_t row = first_row; row < grid->row_count; row++)
        memcpy(grid->edges + grid->rows[row].first_edge + 2 * first, rows->cells + first,
               (end - first) * sizeof *rows->cells);
}

bool tree_rows_end_level(struct tree_rows *rows, unsigned level, size_t first_row, size_t origin, size_t index,
                         struct weir_error *error)
{
    const struct tree_source *source = rows->source;
    struct cell_grid *grid = &rows->block->grid;
    if (level == source->last_level && source->index_slot != NO_COLUMN) {
        char room[FORMAT_ROOM];
        size_t length = (size_t)(value_format(room, TYPE_OF(WEIR_INT), &(struct value){.integer = index}) - room);
        rows->cells[source->index_slot] =
            feed_add_cell(rows->added, rows->added_at, (struct table_field){.text = {room, length}});
    }
    if (grid->row_count > first_row)
        fill_rows(rows, level, first_row);
    else if (!feed_add_row(grid, rows->cells, source->feed.slot_count, origin))
        return false;
    size_t cells = (grid->row_count - rows->first_row) * source->feed.slot_count;
    if (UNLIKELY(rows->swelling + cells * sizeof *rows->cells > ROW_MAX_BYTES))
        return weir_fail_setting(error, "expand",
                                 "the row expands to more than the limit of %s; point rows at what repeats",
                                 weir_size_label(ROW_MAX_BYTES).text);
    clear_cells(rows, source->level_slots[level]);
    if (UNLIKELY(rows->faulty_node && rows->faulty_node->level >= level)) {
        const char *column = rows->faulty_node->column;
        rows->faulty_node = NULL;
        for (size_t row = first_row; row < grid->row_count; row++)
            if (!grid_add_fault(grid, row, column ? column : "", &rows->fault))
                return false;
    }
    if (level == 0) {
        rows->first_row = grid->row_count;
        rows->block->swelling += rows->swelling;
        rows->swelling = 0;
    }
    return true;
}

void tree_rows_abandon(struct tree_rows *rows)
{
    struct cell_grid *grid = &rows->block->grid;
    grid->row_count = rows->first_row;
    grid->edge_count = 2 * grid->row_count * rows->source->feed.slot_count;
    while (grid->faults->count > 0 && grid->faults->items[grid->faults->count - 1].row >= grid->row_count)
        grid->faults->count--;
    clear_cells(rows, 0);
    rows->faulty_node = NULL;
    rows->swelling = 0;
}
