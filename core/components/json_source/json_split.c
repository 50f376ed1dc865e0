/* A block of JSON to a grid, in one pass. A cell is the value where it lies, unless it has escapes. */
#include "components/json_source/json_source.h"
#include "data/values/format.h"
#include "exec/row_errors.h"
#include "io/text/csv_row.h"

struct json_splitter {
    struct json_cursor cursor;
    struct tree_rows rows;
    const char *text;
    const struct tree_node *
        *followers;               /* for each node, the key that last came after it, and then the first inside it */
    bool *is_typed, *takes_comma; /* for each slot */
    struct weir_text added, room;
    struct weir_error *stop;
    bool has_failed; /* but not for its syntax */
};

bool json_array_holds_records(struct json_cursor cursor)
{
    cursor.at++;
    char first = json_peek(&cursor);
    return first == '{' || first == '[' || first == ']';
}

static void add_unescaped(struct json_splitter *splitter, const struct tree_node *node, struct span string)
{
    struct weir_text *added = &splitter->added;
    added->failed |= !WEIR_RESERVE(added->memory, added->bytes, added->capacity, added->length + string.length);
    if (added->failed)
        return;
    char *start = added->bytes + added->length,
         *end = json_unescape(start + 1, (struct span){string.bytes + 1, string.length - 2});
    struct weir_error cause;
    if (!end) {
        fail_half_character(&cause);
        tree_rows_spoil(&splitter->rows, node, &cause);
        return;
    }
    *start = *end++ = '"';
    size_t at = splitter->rows.added_at + added->length;
    splitter->rows.cells[node->slot] = (struct feed_cell){(uint32_t)at, (uint32_t)(at + (size_t)(end - start) + 1)};
    added->length += (size_t)(end - start);
}

/* decimal_mark is for strings; a number has a point whatever that says. */
static void add_with_comma(struct json_splitter *splitter, const struct tree_node *node, struct span number)
{
    struct weir_text *added = &splitter->added;
    splitter->rows.cells[node->slot] =
        feed_add_cell(added, splitter->rows.added_at, (struct table_field){.text = number});
    char *point = added->failed ? NULL : memchr(added->bytes + added->length - number.length, '.', number.length);
    if (point)
        *point = ',';
}

/* The value runs from `start` to the cursor. */
ALWAYS_INLINE void keep_value(struct json_splitter *splitter, const struct tree_node *node, const char *start)
{
    struct span value = {start, (size_t)(splitter->cursor.at - start)};
    uint32_t at = (uint32_t)(start - splitter->text), is_string = *start == '"';
    if (UNLIKELY(is_string & splitter->cursor.has_escapes)) {
        add_unescaped(splitter, node, value);
    } else if (UNLIKELY(splitter->takes_comma[node->slot]) && !is_string && *start != 'n') {
        add_with_comma(splitter, node, value);
    } else if (*start != 'n') {
        /* The fast parsers do not look inside quotes. */
        uint32_t quotes = is_string & splitter->is_typed[node->slot];
        splitter->rows.cells[node->slot] = (struct feed_cell){at + quotes, at + (uint32_t)value.length + 1 - quotes};
    }
}

static bool read_nested(struct json_splitter *splitter, const struct tree_node *node);

ALWAYS_INLINE bool read_value(struct json_splitter *splitter, const struct tree_node *node)
{
    json_peek(&splitter->cursor);
    const char *start = splitter->cursor.at;
    if (!(node->first_child ? read_nested(splitter, node) : json_pass_value(&splitter->cursor)))
        return false;
    if (node->column)
        keep_value(splitter, node, start);
    return true;
}

static bool read_level(struct json_splitter *splitter, const struct tree_node *node, size_t index)
{
    struct tree_rows *rows = &splitter->rows;
    size_t first_row = rows->block->grid.row_count;
    json_peek(&splitter->cursor);
    size_t origin = (size_t)(splitter->cursor.at - splitter->text);
    tree_visit(rows, node);
    if (!read_value(splitter, node))
        return false;
    splitter->has_failed = !tree_rows_end_level(rows, node->level, first_row, origin, index, splitter->stop);
    return !splitter->has_failed;
}

__attribute__((cold)) static void spoil(struct json_splitter *splitter, const struct tree_node *node, const char *fault)
{
    struct weir_error cause;
    struct weir_label path = tree_rows_path(&splitter->rows, node);
    weir_fail(&cause, "%s %s", path.text[0] ? path.text : "the row", fault);
    tree_rows_spoil(&splitter->rows, node, &cause);
}

/* Keys mostly come in one order, so the key that came last time is tried before the text is scanned. */
ALWAYS_INLINE bool pass_likely_key(struct json_cursor *cursor, const struct tree_node *likely)
{
    if (!likely || json_peek(cursor) != '"' || (size_t)(cursor->end - cursor->at) < likely->name.length + 3)
        return false;
    const char *after = cursor->at + 1 + likely->name.length;
    if (memcmp(after, "\":", 2) != 0 || !spans_equal((struct span){cursor->at + 1, likely->name.length}, likely->name))
        return false;
    cursor->at = after + 2;
    return true;
}

/* Leaves `*child` NULL if no column is at or below the key. */
static bool find_key(struct json_splitter *splitter, const struct tree_node *node, const struct tree_node **likely,
                     struct span *key, const struct tree_node **child)
{
    if (!json_pass_key(&splitter->cursor, key))
        return false;
    struct span name = json_key_text(&splitter->cursor, *key, &splitter->room);
    *child = tree_child(node, name);
    if (*child && spans_match((*child)->name, *key) && !splitter->cursor.has_escapes)
        *likely = *child;
    if (!*child && !node->column && splitter->rows.source->unread_advice)
        tree_rows_refuse_unread(&splitter->rows, node, name, false);
    return true;
}

static bool read_object(struct json_splitter *splitter, const struct tree_node *node)
{
    struct json_cursor *cursor = &splitter->cursor;
    const struct tree_node **likely = &splitter->followers[2 * node->id + 1];
    for (size_t count = 0; json_has_next(cursor, '}', count); count++) {
        const struct tree_node *child = *likely;
        struct span key;
        if (LIKELY(pass_likely_key(cursor, child)))
            key = child->name;
        else if (!find_key(splitter, node, likely, &key, &child))
            return false;
        if (child)
            likely = &splitter->followers[2 * child->id];
        if (child && UNLIKELY(!tree_visit(&splitter->rows, child))) {
            spoil(splitter, child, "is there twice");
            child = NULL;
        }
        if (!(child ? read_value(splitter, child) : json_pass_value(cursor)))
            return json_fail_in_member(cursor, key);
    }
    return !cursor->expected;
}

/* The child that a path names by its place in the array, or NULL. */
static const struct tree_node *find_element(struct json_splitter *splitter, const struct tree_node *node, size_t index)
{
    char room[FORMAT_ROOM];
    struct span name = {room,
                        (size_t)(value_format(room, TYPE_OF(WEIR_INT), &(struct value){.integer = index}) - room)};
    const struct tree_node *child = tree_child(node, name);
    if (child)
        tree_visit(&splitter->rows, child);
    else if (!node->each && !node->column && splitter->rows.source->unread_advice)
        tree_rows_refuse_unread(&splitter->rows, node, name, false);
    return child;
}

static bool read_array(struct json_splitter *splitter, const struct tree_node *node)
{
    struct json_cursor *cursor = &splitter->cursor;
    const struct tree_node *each = node->each && node->each->begins_level ? node->each : NULL;
    for (size_t count = 0; json_has_next(cursor, ']', count); count++) {
        const struct tree_node *child = node->child_count > (each != NULL) ? find_element(splitter, node, count) : NULL;
        const char *start = cursor->at;
        bool fine = child ? read_value(splitter, child) : each || json_pass_value(cursor);
        if (fine && each) {
            cursor->at = start;
            fine = read_level(splitter, each, count + 1);
        }
        if (!fine)
            return json_fail_in_element(cursor, count);
    }
    return !cursor->expected;
}

/* For a node with paths below it. A value of another shape than they expect would be lost in silence. */
static bool read_nested(struct json_splitter *splitter, const struct tree_node *node)
{
    struct json_cursor *cursor = &splitter->cursor;
    char first = json_peek(cursor);
    bool is_expanded = node->each && node->each->begins_level;
    if (first == '{' ? !is_expanded : first == '[' && (is_expanded || node->first_child->position)) {
        tree_mark(splitter->rows.marks, node, NODE_WAS_OPENED);
        return json_enter(cursor) && (first == '{' ? read_object : read_array)(splitter, node);
    }
    if (first != 'n' && !node->column)
        spoil(splitter, node,
              is_expanded    ? "is not an array, so it cannot be expanded"
              : first == '[' ? "is an array, not an object; name an element, as /0, or set expand"
                             : "is a plain value, with nothing inside it");
    return json_pass_value(cursor);
}

/* Makes a bad row of the line, and goes on after it. The line alone says what is wrong, wherever the block ends. */
static bool pass_broken_line(struct json_splitter *splitter, const struct flow_operator *op, const char *start)
{
    struct tree_rows *rows = &splitter->rows;
    const char *end = splitter->cursor.end;
    struct found_row line = find_line((struct span){start, (size_t)(end - start)}, true);
    if (line.shape == ROW_TOO_LONG)
        return fail_long_feed_row(op, "the line", splitter->stop);
    struct json_cursor alone = {.at = start, .end = start + line.text.length};
    struct weir_error cause;
    if (json_pass_value(&alone))
        json_pass_end(&alone);
    json_explain(&alone, "the line", &cause);
    if (operator_on_error(op) == ON_ERROR_REDIRECT)
        rows->cells[rows->source->feed.cells[0] / 2] =
            feed_add_cell(rows->added, rows->added_at, (struct table_field){.text = line.text});
    splitter->cursor = (struct json_cursor){.at = start + line.length, .end = end};
    bool fine = feed_add_row(&rows->block->grid, rows->cells, rows->source->feed.slot_count,
                             (size_t)(start - splitter->text)) &&
                grid_add_fault(&rows->block->grid, rows->first_row++, "", &cause);
    tree_rows_abandon(rows);
    return fine;
}

/* False at what ends the reading, with a message unless memory ran out. */
static bool read_row(struct json_splitter *splitter, const struct flow_operator *op, struct json_block *block)
{
    struct json_cursor *cursor = &splitter->cursor;
    const char *start = cursor->at;
    block->feed.stop_origin = (uint32_t)(start - splitter->text);
    bool is_read = read_level(splitter, splitter->rows.source->row, 0);
    if (is_read && block->run == JSON_ELEMENTS)
        is_read = (json_peek(cursor) && (json_take(cursor, ',') || json_take(cursor, ']'))) ||
                  json_fail(cursor, "a comma or ]");
    bool is_cut = block->is_cut_short && cursor->at >= splitter->text + block->length - JSON_LOOK_AHEAD;
    if (UNLIKELY(is_cut || (size_t)(cursor->at - start) > ROW_MAX_BYTES)) {
        bool is_document = block->run == JSON_SEQUENCE;
        tree_rows_abandon(&splitter->rows);
        return fail_long_feed_row(op, is_document ? "with no rows set, the whole value is a row, and it" : "the row",
                                  splitter->stop);
    }
    if (LIKELY(is_read))
        return true;
    tree_rows_abandon(&splitter->rows);
    if (splitter->has_failed)
        return false;
    if (block->run == JSON_LINES)
        return pass_broken_line(splitter, op, start);
    block->feed.stop_origin = (uint32_t)(cursor->at - splitter->text);
    return json_explain(cursor, "the file", splitter->stop);
}

static bool read_rows(struct json_splitter *splitter, const struct flow_operator *op, struct json_block *block)
{
    struct json_cursor *cursor = &splitter->cursor;
    const char *end = splitter->text + block->length;
    bool stops_at_fault = operator_on_error(op) == ON_ERROR_FAIL;
    /* An array must go on after a comma, even if the file does not. */
    bool must_go_on = block->run == JSON_ELEMENTS && block->feed.ends_file;
    for (json_peek(cursor); cursor->at < end || must_go_on; json_peek(cursor)) {
        if (!read_row(splitter, op, block))
            return splitter->stop->message[0];
        if (stops_at_fault && block->feed.parsed.faults.count > 0)
            return true;
    }
    return !block->is_cut_short || !fail_long_feed_row(op, "the row", splitter->stop);
}

bool json_split_block(const struct flow_operator *op, struct feed_block *feed)
{
    const struct tree_source *source = op->config;
    struct weir_text *text = &feed->text;
    size_t slots = source->feed.slot_count;
    struct json_splitter splitter = {.cursor = {.at = text->bytes, .end = text->bytes + text->length},
                                     .text = text->bytes,
                                     .followers =
                                         weir_alloc_zeroed(op->buffers, 2 * source->tree.count, sizeof(void *)),
                                     .is_typed = weir_alloc_zeroed(op->buffers, 2 * slots, sizeof(bool)),
                                     .added.memory = op->buffers,
                                     .room.memory = op->buffers,
                                     .stop = &feed->stop};
    bool fine = tree_rows_start(&splitter.rows, op) && splitter.followers && splitter.is_typed;
    splitter.rows.block = feed;
    splitter.rows.added = &splitter.added;
    splitter.rows.added_at = text->length;
    if (fine) {
        splitter.takes_comma = splitter.is_typed + slots;
        memset(splitter.is_typed, true, slots);
        for (size_t column = 0; column < source->feed.base.columns.count; column++) {
            struct weir_type type = source->feed.base.columns.fields[column].type;
            size_t slot = source->feed.cells[column] / 2;
            splitter.is_typed[slot] &= storage_of(type) != STORE_BYTES;
            splitter.takes_comma[slot] |= weir_type_is_number(type) && source->feed.rules.style.decimal_mark == ',';
        }
    }
    fine =
        fine && read_rows(&splitter, op, (struct json_block *)feed) && !splitter.added.failed && !splitter.room.failed;
    if (fine && splitter.added.length > 0)
        weir_text_append(text, splitter.added.bytes, splitter.added.length);
    tree_rows_free(&splitter.rows);
    weir_free(splitter.followers);
    weir_free(splitter.is_typed);
    weir_text_free(&splitter.added);
    weir_text_free(&splitter.room);
    return fine && !text->failed;
}
