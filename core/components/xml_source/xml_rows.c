#include "components/xml_source/xml_rows.h"

#include "data/values/spans.h"

static bool has_name(const struct tree_node *node, const char *name, struct span local)
{
    return (node->is_implied || spans_match(node->name, local)) &&
           (!node->prefix || spans_match(span_of(node->prefix), (struct span){name, (size_t)(local.bytes - name)}));
}

static bool passes_test(const struct tree_node *node, const char **attributes)
{
    for (; node->test_name && *attributes; attributes += 2)
        if (strcmp(xml_local_name(attributes[0]).bytes, node->test_name) == 0 &&
            strcmp(attributes[1], node->test_value) == 0)
            return true;
    return !node->test_name;
}

/* The nearest element around it that also lies around rows. */
static const struct tree_node *scope_of(const struct tree_node *node)
{
    while (!node->leads_to_rows)
        node = node->parent;
    return node;
}

static bool is_outside_row(const struct xml_reader *reader, const struct tree_node *node)
{
    return scope_of(node)->depth < reader->rows.source->row->depth;
}

static bool keep_value(struct xml_reader *reader, const struct tree_node *node, struct span text, bool is_null)
{
    struct tree_rows *rows = &reader->rows;
    struct xml_node_state *state = &reader->nodes[node->id];
    if (reader->is_in_row && !is_outside_row(reader, node)) {
        rows->cells[node->slot] =
            feed_add_cell(rows->added, 0, (struct table_field){text, !is_null && text.length == 0});
        return rows->added->length - reader->row_start <= feed_row_limit(reader->op) ||
               fail_long_feed_row(reader->op, "the row", reader->parser.error);
    }
    if (rows->visits[rows->source->row->id] > rows->visits[scope_of(node)->id])
        return weir_fail_setting(
            reader->parser.error, "rows",
            "the value of %s comes after rows that need it; point rows at %s, and expand at what repeats in it",
            node->column, tree_rows_path(rows, scope_of(node)).text);
    weir_text_truncate(&state->kept, 0);
    weir_text_append(&state->kept, text.bytes, text.length);
    state->is_null = is_null && text.length == 0;
    return !state->kept.failed;
}

/* False, with parser.error set unless the row takes the blame, if it is not the first in its parent. */
static bool visit(struct xml_reader *reader, const struct tree_node *node)
{
    struct weir_error cause;
    if (tree_visit(&reader->rows, node) || node->leads_to_rows)
        return true;
    weir_fail_setting(&cause, "paths", "%s is there more than once; %s", tree_rows_path(&reader->rows, node).text,
                      node->is_attribute ? "give its prefix"
                                         : "name one, as with [1], or set expand for a row for each");
    if (is_outside_row(reader, node))
        *reader->parser.error = cause;
    else
        tree_rows_spoil(&reader->rows, node, &cause);
    return false;
}

static bool read_attributes(struct xml_reader *reader, const struct tree_node *node, const char **attributes)
{
    bool is_closed = reader->is_in_row && reader->rows.source->unread_advice && !is_outside_row(reader, node);
    for (; *attributes; attributes += 2) {
        struct span local = xml_local_name(attributes[0]);
        size_t count;
        struct tree_node *const *named = tree_children_named(node, local, &count);
        bool is_read = node->test_name && strcmp(node->test_name, local.bytes) == 0;
        WEIR_EACH (each, named, count) {
            const struct tree_node *child = *each;
            if (!(child->is_attribute || child->is_implied) || !has_name(child, attributes[0], local) ||
                (!child->prefix && xml_attribute_is_markup(attributes[0]) &&
                 (child->is_implied || attributes[0][1] == 'm')))
                continue;
            is_read = true;
            if (visit(reader, child) ? !keep_value(reader, child, span_of(attributes[1]), false)
                                     : reader->parser.error->message[0])
                return false;
        }
        if (!is_read && is_closed && !xml_attribute_is_markup(attributes[0]))
            tree_rows_refuse_unread(&reader->rows, node, local, true);
    }
    return true;
}

static bool open_match(struct xml_reader *reader, const struct tree_node *node, const char **attributes)
{
    struct tree_rows *rows = &reader->rows;
    if (!visit(reader, node))
        return !reader->parser.error->message[0];
    if (node == rows->source->row) {
        reader->is_in_row = true;
        reader->row_start = rows->added->length;
    }
    reader->open_values += node->column != NULL;
    reader->matches[reader->match_count++] =
        (struct xml_match){.node = node,
                           .text_start = reader->text.length,
                           .first_row = rows->block->grid.row_count,
                           .line = node->begins_level ? xml_parser_line(&reader->parser) : 0,
                           .is_nil = node->column && xml_is_nil(attributes)};
    if (node->number && visit(reader, node->number)) {
        struct weir_label number = weir_label_format("%zu", ++reader->nodes[node->number->id].count);
        if (!keep_value(reader, node->number, span_of(number.text), false))
            return false;
    }
    return read_attributes(reader, node, attributes);
}

static bool match_children(struct xml_reader *reader, const struct tree_node *parent, const char *name,
                           const char **attributes, bool *is_read)
{
    struct span local = xml_local_name(name);
    size_t count;
    struct tree_node *const *named = tree_children_named(parent, local, &count);
    tree_mark(reader->rows.marks, parent, NODE_WAS_OPENED);
    WEIR_EACH (each, named, count) {
        const struct tree_node *child = *each;
        struct xml_node_state *state = &reader->nodes[child->id];
        if (child->is_attribute || !has_name(child, name, local))
            continue;
        state->count = state->counted_in == reader->rows.visits[parent->id] ? state->count + 1 : 1;
        state->counted_in = reader->rows.visits[parent->id];
        if ((child->position && child->position != state->count) || !passes_test(child, attributes))
            continue;
        *is_read = true;
        if (!open_match(reader, child, attributes))
            return false;
    }
    return true;
}

static bool on_start(struct xml_parser *parser, const char *name, const char **attributes)
{
    struct xml_reader *reader = parser->context;
    const struct tree_node *unread_in = NULL;
    bool is_read = reader->open_values > 0, floats = reader->rows.source->tree.floats;
    if (floats && reader->match_count == 1)
        reader->depth_above = parser->depth - 1;
    unsigned depth = parser->depth - reader->depth_above;
    for (size_t index = reader->match_count; index-- > 0 && reader->matches[index].node->depth + 1 == depth;)
        if (!match_children(reader, unread_in = reader->matches[index].node, name, attributes, &is_read))
            return false;
    if (!is_read && unread_in && reader->is_in_row && reader->rows.source->unread_advice)
        tree_rows_refuse_unread(&reader->rows, unread_in, xml_local_name(name), false);
    return is_read || floats || depth > 1 ||
           weir_fail_setting(parser->error, "rows", "rows must begin with the outermost element, which is %s",
                             xml_local_name(name).bytes);
}

static bool on_text(struct xml_parser *parser, struct span text)
{
    struct xml_reader *reader = parser->context;
    if (reader->open_values == 0)
        return true;
    weir_text_append(&reader->text, text.bytes, text.length);
    return !reader->text.failed && (reader->text.length <= feed_row_limit(reader->op) ||
                                    fail_long_feed_row(reader->op, "the text", parser->error));
}

static bool end_level(struct xml_reader *reader, const struct xml_match *match)
{
    struct tree_rows *rows = &reader->rows;
    unsigned level = match->node->level;
    for (size_t index = 0; level == 0 && index < reader->outside_count; index++) {
        const struct tree_node *node = reader->outside[index];
        const struct xml_node_state *state = &reader->nodes[node->id];
        bool is_current = rows->visits[node->id] > rows->visits[scope_of(node)->id];
        if (is_current && !state->is_null)
            rows->cells[node->slot] = feed_add_cell(
                rows->added, 0, (struct table_field){{state->kept.bytes, state->kept.length}, state->kept.length == 0});
    }
    reader->index = level == rows->source->last_level ? reader->index + 1 : 0;
    if (!tree_rows_end_level(rows, level, match->first_row, match->line - reader->rows.block->first_line, reader->index,
                             reader->parser.error))
        return false;
    reader->is_in_row = level > 0;
    if (level == 0 && feed_block_is_full(reader->op, reader->rows.block))
        xml_parser_pause(&reader->parser);
    return true;
}

static bool on_end(struct xml_parser *parser)
{
    struct xml_reader *reader = parser->context;
    struct xml_match level = {0};
    while (reader->match_count > 1 &&
           reader->matches[reader->match_count - 1].node->depth + reader->depth_above == parser->depth) {
        const struct xml_match *match = &reader->matches[--reader->match_count];
        if (match->node->begins_level)
            level = *match;
        if (!match->node->column)
            continue;
        struct span text = {weir_text_string(&reader->text) + match->text_start,
                            reader->text.length - match->text_start};
        if (!keep_value(reader, match->node, text, match->is_nil))
            return false;
        if (--reader->open_values == 0)
            weir_text_truncate(&reader->text, 0);
    }
    return !level.node || end_level(reader, &level);
}

bool xml_begin_file(struct flow_operator *op, struct weir_error *error)
{
    const struct tree_source *source = op->config;
    struct xml_reader *reader = op->state;
    size_t count = source->tree.count;
    reader->op = op;
    reader->parser = (struct xml_parser){.start = on_start, .end = on_end, .text = on_text, .context = reader};
    reader->text.memory = op->memory;
    if (!xml_parser_open(&reader->parser, op->memory) || !tree_rows_start(&reader->rows, op))
        return false;
    reader->matches = WEIR_ARENA_NEW(&reader->parser.arena, struct xml_match, count);
    reader->outside = WEIR_ARENA_NEW(&reader->parser.arena, const struct tree_node *, count);
    reader->nodes = WEIR_ARENA_NEW(&reader->parser.arena, struct xml_node_state, count);
    if (reader->parser.arena.exhausted)
        return false;
    WEIR_EACH (node, source->tree.nodes, count) {
        reader->nodes[(*node)->id].kept.memory = op->memory;
        if ((*node)->column && is_outside_row(reader, *node))
            reader->outside[reader->outside_count++] = *node;
    }
    reader->matches[reader->match_count++].node = source->tree.nodes[0];
    return xml_decode(&reader->base.feed.input,
                      &(struct settings){op->component->node, op->component->type->properties, NULL}, error);
}

bool xml_read_block(struct flow_operator *op, struct feed_block *block, struct weir_error *error)
{
    struct xml_reader *reader = op->state;
    struct xml_parser *parser = &reader->parser;
    struct byte_stream *stream = reader->base.feed.input.text;
    bool fine;
    reader->rows.block = block;
    reader->rows.added = &block->text;
    reader->rows.first_row = 0;
    do {
        struct span text = {0};
        if ((!parser->is_paused && !stream_peek(stream, STREAM_STEP, &text, error)) ||
            (*op->stopping && !weir_fail(error, "cancelled")))
            return false;
        stream_skip(stream, text.length);
        fine = xml_parser_feed(parser, text, &block->stop);
    } while (fine && !parser->is_paused && !parser->has_ended);
    reader->base.feed.line = xml_parser_line(parser);
    block->stop_origin = (uint32_t)(reader->base.feed.line - block->first_line);
    block->ends_file = parser->has_ended;
    tree_rows_abandon(&reader->rows);
    return fine || block->stop.message[0];
}

void xml_end_file(struct flow_operator *op)
{
    struct xml_reader *reader = op->state;
    WEIR_EACH (node, reader->outside, reader->outside_count)
        weir_text_free(&reader->nodes[(*node)->id].kept);
    xml_parser_close(&reader->parser);
    tree_rows_free(&reader->rows);
    weir_text_free(&reader->text);
    reader->rows = (struct tree_rows){0};
    reader->match_count = reader->outside_count = 0;
}
