/* Finds runs of rows in a file, and cuts them into blocks without parsing them. Every cut is exact in valid JSON. In
 * what is not valid, parsing meets the fault before it meets the cut.
 *
 * What lies around the rows is checked here, a token at a time, so that it may be of any size. */
#include "components/json_source/json_source.h"
#include "io/table/byte_masks.h"
#include "io/text/csv_scan.h"

enum { SHORT_WINDOW = 1024 };

static struct json_cursor cursor_on(struct span text)
{
    return (struct json_cursor){.at = text.bytes, .end = text.bytes + text.length};
}

static bool is_among(char character, const char *characters)
{
    return character && strchr(characters, character);
}

/* The first value ends its line. If it is broken, an object begins the second line, and no array the first. */
static bool begins_as_lines(struct span head)
{
    struct json_cursor cursor = cursor_on(head);
    char first = json_peek(&cursor);
    const char *line_end = memchr(cursor.at, '\n', (size_t)(cursor.end - cursor.at));
    if (!line_end)
        return false;
    cursor.end = line_end;
    if (json_pass_value(&cursor) && json_pass_end(&cursor))
        return first != '[' || span_trim(span_after(head, (size_t)(line_end - head.bytes))).length > 0;
    return first != '[' && line_end + 1 < head.bytes + head.length && line_end[1] == '{' &&
           json_pass_value(&(struct json_cursor){.at = line_end + 1, .end = head.bytes + head.length});
}

bool json_begin_file(struct flow_operator *op, struct weir_error *error)
{
    const struct tree_source *source = op->config;
    struct json_reader *reader = op->state;
    struct span head;
    if (!stream_peek(reader->base.feed.input.text, STREAM_STEP, &head, error))
        return false;
    if (head.length > 0 && memchr(head.bytes, '\0', MIN(head.length, 4)))
        return weir_fail_setting(error, "encoding", "%s begins with NUL bytes; set encoding, most likely to utf-16",
                                 reader->base.feed.input.text->name);
    head.length = MIN(head.length, STREAM_STEP);
    struct json_cursor cursor = cursor_on(head);
    char first = json_peek(&cursor);
    /* An array of plain values is one row, unless a column asks for each element as a whole. */
    bool is_row = first == '[' ? !json_array_holds_records(cursor) && !source->row->column : first != '\0';
    reader->depth = 0;
    reader->has_found_rows = source->row->depth == 1;
    reader->is_in_run = is_row && source->row->depth == 1;
    reader->run = begins_as_lines(head) ? JSON_LINES : JSON_SEQUENCE;
    return true;
}

static void take_text(struct byte_stream *stream, struct weir_text *text, const char *bytes, size_t length)
{
    weir_text_append(text, bytes, length);
    stream_skip(stream, length);
}

/* No value has a line end between the end of one value and the start of another. */
static bool is_between_values(const struct weir_text *text, struct span next)
{
    size_t before = text->length, after = 0;
    while (after < next.length && (next.bytes[after] == ' ' || next.bytes[after] == '\t'))
        after++;
    if (after == next.length || is_among(next.bytes[after], "\r\n}],:"))
        return false;
    while (before > 0 && json_is_space(text->bytes[before - 1]))
        before--;
    return before == 0 || !is_among(text->bytes[before - 1], "{[,:");
}

static bool cut_lines(struct flow_operator *op, struct json_block *block, size_t wanted, struct weir_error *error)
{
    struct byte_stream *stream = ((struct feed_reader *)op->state)->input.text;
    struct weir_text *text = &block->feed.text;
    if (!WEIR_RESERVE(text->memory, text->bytes, text->capacity, wanted + wanted / 8 + SHORT_WINDOW) ||
        !stream_read(stream, text->bytes, wanted, &text->length, error))
        return false;
    for (bool is_at_line = false; !text->failed;) {
        struct span next;
        if (!stream_peek(stream, SHORT_WINDOW, &next, error))
            return false;
        block->feed.ends_file = next.length == 0;
        block->is_cut_short = text->length > wanted + feed_row_limit(op);
        if (next.length == 0 || block->is_cut_short || (is_at_line && is_between_values(text, next)))
            break;
        const char *line_end = memchr(next.bytes, '\n', next.length);
        is_at_line = line_end != NULL;
        take_text(stream, text, next.bytes, line_end ? (size_t)(line_end + 1 - next.bytes) : next.length);
    }
    return true;
}

struct bracket_scan {
    enum json_run run;
    size_t wanted; /* bytes still to pass before a cut will do */
    size_t depth;
    uint64_t inside, escaped; /* what the last 64 bytes carry over: all bits in a string, and one after a backslash */
    bool has_cut, has_ended_run;
};

ALWAYS_INLINE uint64_t mask_outside_strings(struct bracket_scan *scan, const char *text, bool vectors)
{
    struct byte_masks marks = masks_at(text, '\\', '"', vectors);
    uint64_t escaped = scan->escaped;
    scan->escaped = 0;
    for (uint64_t left = marks.delimiters & ~escaped; left; left &= (left - 1) & ~escaped) {
        uint64_t backslash = left & -left;
        escaped |= backslash << 1;
        scan->escaped = backslash >> 63;
    }
    uint64_t inside = running_parity(marks.quotes & ~escaped, vectors) ^ scan->inside;
    scan->inside = -(inside >> 63);
    return ~inside;
}

/* How much of the text belongs to the block. Only the last text of a file may end within 64 bytes. */
ALWAYS_INLINE size_t scan_brackets(struct bracket_scan *scan, struct span text, bool vectors)
{
    for (size_t at = 0; at < text.length; at += 64) {
        const char *bytes = text.bytes + at;
        struct byte_masks braces = masks_at(bytes, '{', '}', vectors), brackets = masks_at(bytes, '[', ']', vectors);
        uint64_t opening = braces.delimiters | brackets.delimiters, closing = braces.quotes | brackets.quotes;
        bool may_cut = at >= scan->wanted;
        uint64_t commas = may_cut && scan->run == JSON_ELEMENTS ? masks_at(bytes, ',', ',', vectors).quotes : 0;
        uint64_t marks = (opening | closing | commas) & mask_outside_strings(scan, bytes, vectors);
        for (marks &= low_bits(text.length - at); marks; marks &= marks - 1) {
            uint64_t mark = marks & -marks;
            scan->has_ended_run = (closing & mark) && scan->depth == (scan->run == JSON_SINGLE);
            scan->depth += (size_t)((opening & mark) != 0) - ((closing & mark) != 0);
            scan->has_cut =
                scan->has_ended_run || (may_cut && scan->depth == 0 && (scan->run != JSON_ELEMENTS || (commas & mark)));
            if (scan->has_cut)
                return at + lowest_bit(mark, vectors) + 1;
        }
    }
    scan->wanted -= MIN(scan->wanted, text.length);
    return text.length;
}

AVX2_CODE static size_t scan_brackets_avx2(struct bracket_scan *scan, struct span text)
{
    return scan_brackets(scan, text, true);
}

static bool cut_at_bracket(struct flow_operator *op, struct json_block *block, size_t wanted, struct weir_error *error)
{
    struct json_reader *reader = op->state;
    struct byte_stream *stream = reader->base.feed.input.text;
    struct weir_text *text = &block->feed.text;
    struct bracket_scan scan = {.run = block->run, .wanted = wanted};
    struct span next;
    while (!scan.has_cut && !block->feed.ends_file && !block->is_cut_short && !text->failed) {
        if (!stream_peek(stream, SHORT_WINDOW, &next, error) ||
            (next.length == SHORT_WINDOW && !stream_peek(stream, STREAM_STEP, &next, error)))
            return false;
        next.length -= next.length >= SHORT_WINDOW ? next.length % 64 : 0;
        take_text(stream, text, next.bytes,
                  uses_vectors(op->memory) ? scan_brackets_avx2(&scan, next) : scan_brackets(&scan, next, false));
        block->feed.ends_file = next.length == 0;
        block->is_cut_short = !scan.has_cut && text->length > wanted + feed_row_limit(op);
    }
    reader->is_in_run = !scan.has_ended_run;
    return true;
}

/* Passes the next key, comma or closing bracket, and sets `*node` if `rows` goes through the value that follows.
 * False if no value follows. */
static bool find_value(const struct tree_source *source, const struct json_frame *frame, struct json_cursor *cursor,
                       struct weir_text *room, const struct tree_node **node)
{
    struct span key = {0};
    if (!json_has_next(cursor, frame->closer, frame->count) || (frame->closer == '}' && !json_pass_key(cursor, &key)))
        return false;
    const struct tree_node *step = frame->node && frame->node != source->row ? frame->node->first_child : NULL;
    bool is_match =
        step && (step == frame->node->each || (key.bytes ? spans_match(json_key_text(cursor, key, room), step->name)
                                                         : step->position == frame->count + 1));
    *node = is_match ? step : NULL;
    return true;
}

/* What a step outside the rows comes to. It takes effect only once it is known to have had all of its text. */
struct json_step {
    const struct tree_node *node;
    bool has_value, begins_run;
    char opener;
};

static struct json_step try_step(const struct flow_operator *op, struct json_cursor *cursor, struct weir_text *room)
{
    const struct tree_source *source = op->config;
    const struct json_reader *reader = op->state;
    struct json_step step = {.node = source->tree.nodes[0]};
    cursor->depth = reader->depth;
    step.has_value = reader->depth > 0
                         ? find_value(source, &reader->frames[reader->depth - 1], cursor, room, &step.node)
                         : json_has_more(cursor);
    if (!step.has_value)
        return step;
    char first = json_peek(cursor);
    bool is_at_rows = step.node == source->row->parent;
    if (is_at_rows && first == '{') {
        step.begins_run = true;
    } else if (first == '{' || first == '[') {
        step.opener = first;
        if (json_enter(cursor) && is_at_rows)
            step.begins_run = json_peek(cursor) != ']';
    } else if (is_at_rows && first != 'n') {
        json_fail(cursor, "an array or an object for the rows");
    } else {
        json_pass_value(cursor);
    }
    return step;
}

static bool take_step(struct flow_operator *op, struct json_step step, struct weir_error *cause)
{
    const struct tree_source *source = op->config;
    struct json_reader *reader = op->state;
    struct json_frame *frame = reader->depth > 0 ? &reader->frames[reader->depth - 1] : NULL;
    if (!step.has_value) {
        reader->depth--;
        return true;
    }
    if (frame && step.node && frame->has_match && step.node != frame->node->each)
        return weir_fail(cause, "the key %s is there twice", step.node->step);
    if (frame) {
        frame->count++;
        frame->has_match |= step.node != NULL;
    }

    reader->has_found_rows |= step.node == source->row->parent;
    reader->is_in_run = step.begins_run;
    reader->run = step.opener ? JSON_ELEMENTS : JSON_SINGLE;
    if (step.opener && !step.begins_run)
        reader->frames[reader->depth++] =
            (struct json_frame){.closer = step.opener == '{' ? '}' : ']', .node = step.node};
    return true;
}

/* Goes on to the next run of rows, or to the end of the file. */
static bool find_run(struct flow_operator *op, struct feed_block *block, struct weir_text *room,
                     struct weir_error *error)
{
    const struct tree_source *source = op->config;
    struct json_reader *reader = op->state;
    struct feed_reader *feed = &reader->base.feed;
    for (size_t wanted = SHORT_WINDOW; !reader->is_in_run && !block->ends_file && !block->stop.message[0];) {
        struct span text;
        if (!stream_peek(feed->input.text, wanted, &text, error) || (*op->stopping && !weir_fail(error, "cancelled")))
            return false;
        struct json_cursor cursor = cursor_on(text);
        struct json_step step = try_step(op, &cursor, room);
        if (cursor.end - cursor.at < JSON_LOOK_AHEAD && text.length >= wanted && text.length <= feed_row_limit(op)) {
            wanted = MAX(2 * text.length, STREAM_STEP);
            continue;
        }
        struct span passed = span_before(text, (size_t)(cursor.at - text.bytes));
        block->first_line = feed->line += count_line_ends(passed, uses_vectors(op->memory));
        stream_skip(feed->input.text, passed.length);
        if (cursor.at == cursor.end && text.length >= wanted)
            fail_long_feed_row(op, "a value", &block->stop);
        else if (cursor.expected)
            json_explain(&cursor, "the file", &block->stop);
        else if (!(block->ends_file = !step.has_value && reader->depth == 0))
            take_step(op, step, &block->stop);
        wanted = JSON_LOOK_AHEAD;
    }
    if (block->ends_file && !reader->has_found_rows && !source->fills_missing)
        fail_absent_path("rows", weir_label_format("rows: %s", weir_node_text(op->component->node, "rows")).text,
                         &block->stop);
    return !room->failed;
}

bool json_read_block(struct flow_operator *op, struct feed_block *feed, struct weir_error *error)
{
    struct json_reader *reader = op->state;
    struct json_block *block = (struct json_block *)feed;
    struct weir_text room = {.memory = op->buffers};
    bool fine = find_run(op, feed, &room, error);
    weir_text_free(&room);
    if (!fine || !reader->is_in_run)
        return fine;
    struct span next;
    block->run = reader->run;
    if (!(block->run == JSON_LINES ? cut_lines : cut_at_bracket)(op, block, reader->base.feed.text_bytes, error) ||
        !stream_peek(reader->base.feed.input.text, JSON_LOOK_AHEAD, &next, error))
        return false;
    block->length = feed->text.length;
    reader->base.feed.line += count_line_ends((struct span){feed->text.bytes, block->length}, uses_vectors(op->memory));
    if (block->run != JSON_LINES)
        weir_text_append(&feed->text, next.bytes, MIN(next.length, JSON_LOOK_AHEAD));
    if (block->is_cut_short)
        reader->base.feed.has_stopped = true;
    return true;
}
