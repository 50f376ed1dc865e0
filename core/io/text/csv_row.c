#include "io/text/csv_row.h"

#include "data/values/digits.h"
#include "io/text/csv_escape.h"

#include <csv.h>

static bool is_line_end(char character)
{
    return character == '\n' || character == '\r';
}

/* The first line end or `other`, or else `end`. */
ALWAYS_INLINE const char *find_line_end_or(char other, const char *at, const char *end)
{
    for (; end - at >= 8; at += 8) {
        uint64_t word = load_word(at);
        uint64_t found = bytes_equal_to(word, '\n') | bytes_equal_to(word, '\r') | bytes_equal_to(word, other);
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && !is_line_end(*at) && *at != other)
        at++;
    return at;
}

static bool is_at_delimiter(const struct csv_dialect *dialect, const char *at, const char *end)
{
    size_t same = 0;
    while (same < dialect->delimiter_length && at + same < end && at[same] == dialect->delimiter[same])
        same++;
    return same == dialect->delimiter_length;
}

static bool ends_field(const struct csv_dialect *dialect, const char *at, const char *end)
{
    return at == end || is_line_end(*at) || is_at_delimiter(dialect, at, end);
}

static const char *skip_spaces(const struct csv_dialect *dialect, const char *at, const char *end)
{
    while (at < end && *at == ' ' && !is_at_delimiter(dialect, at, end))
        at++;
    return at;
}

/* The quote that opens the field at `at`, or NULL if it is not quoted. */
static const char *opening_quote(const struct csv_dialect *dialect, const char *at, const char *end)
{
    at = dialect->trims ? skip_spaces(dialect, at, end) : at;
    return at < end && *at == dialect->quote && dialect->quote != NO_QUOTE ? at : NULL;
}

static const char *closing_quote_among_escapes(char quote, const char *at, const char *end)
{
    for (; at < end; at++) {
        if (at + 1 < end && (*at == '\\' || (*at == quote && at[1] == quote)))
            at++;
        else if (*at == quote)
            return at;
    }
    return NULL;
}

/* From inside quotes, the quote that closes them, or NULL. */
static const char *closing_quote(const struct csv_dialect *dialect, const char *at, const char *end)
{
    char quote = dialect->quote;
    if (dialect_has_escapes(dialect))
        return closing_quote_among_escapes(quote, at, end);
    while ((at = memchr(at, quote, (size_t)(end - at))) && at + 1 < end && at[1] == quote)
        at += 2;
    return at;
}

/* MySQL leaves a CR in a value as it is, so only one before an LF ends the row. */
static const char *end_among_escapes(const struct csv_dialect *dialect, const char *at, const char *end)
{
    while (!ends_field(dialect, at, end) || (at < end && *at == '\r' && (at + 1 == end || at[1] != '\n')))
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

/* Moves `*at` from the start of a field to its end, or to where its quotes go wrong. */
ALWAYS_INLINE enum row_state pass_field(const struct csv_dialect *dialect, const char **at, const char *end)
{
    const char *opening = opening_quote(dialect, *at, end);
    if (UNLIKELY(!opening && dialect->escape == ESCAPE_ANYWHERE)) {
        *at = end_among_escapes(dialect, *at, end);
        return ROW_WHOLE;
    }
    if (!opening) {
        while ((*at = find_line_end_or(dialect->delimiter[0], *at, end)) < end && !is_line_end(**at) &&
               !is_at_delimiter(dialect, *at, end))
            ++*at;
        return ROW_WHOLE;
    }
    const char *closing = closing_quote(dialect, opening + 1, end);
    *at = closing ? skip_spaces(dialect, closing + 1, end) : end;
    if (!closing)
        return ROW_QUOTE_UNCLOSED;
    return ends_field(dialect, *at, end) ? ROW_WHOLE : ROW_TEXT_AFTER_QUOTE;
}

/* Ends a row at the first line end from `from`. */
static struct found_row end_row(struct found_row row, struct span text, const char *from, bool is_last)
{
    const char *end = text.bytes + text.length, *at = find_line_end_or('\n', from, end);
    row.text = (struct span){text.bytes, (size_t)(at - text.bytes)};
    row.length = row.text.length + (at < end) + (end - at > 1 && at[0] == '\r' && at[1] == '\n');
    if (row.text.length > ROW_MAX_BYTES)
        row.shape = ROW_TOO_LONG;
    else if (at == end && !is_last)
        row.shape = ROW_UNFINISHED;
    return row;
}

struct found_row find_line(struct span text, bool is_last)
{
    return end_row((struct found_row){.shape = ROW_WHOLE}, text, text.bytes, is_last);
}

struct found_row csv_find_row(const struct csv_dialect *dialect, struct span text, bool is_last)
{
    bool is_past_limit = text.length > ROW_MAX_BYTES;
    const char *at = text.bytes, *end = at + (is_past_limit ? ROW_MAX_BYTES : text.length);
    for (struct found_row row = {.field_count = 1};; row.field_count++, at += dialect->delimiter_length) {
        const char *field = at;
        row.shape = pass_field(dialect, &at, end);
        row.looked_at = (size_t)(at - text.bytes);
        /* A long delimiter may be cut in two by the end of the text. */
        bool may_go_on = row.shape != ROW_WHOLE && (size_t)(end - at) < dialect->delimiter_length;
        if (may_go_on && !is_last && !is_past_limit)
            return (struct found_row){.shape = ROW_UNFINISHED};
        if (row.shape != ROW_WHOLE)
            return end_row(row, text, field, is_last);
        if (at == end || is_line_end(*at))
            return end_row(row, text, at, is_last);
    }
}

bool csv_follow_quote(const struct csv_dialect *dialect, struct file *file, uint64_t offset, uint64_t limit,
                      struct weir_memory *memory, enum row_state *shape, struct weir_error *error)
{
    const size_t window = 64 * KILOBYTE;
    char *bytes = weir_alloc(memory, window);
    bool fine = bytes != NULL;
    limit = MIN(limit, file_size(file));
    *shape = ROW_QUOTE_UNCLOSED;
    while (fine && *shape == ROW_QUOTE_UNCLOSED && offset < limit) {
        size_t length = MIN(window, limit - offset);
        fine = file_read_at(file, bytes, length, offset, error);
        const char *end = bytes + length, *closing = fine ? closing_quote(dialect, bytes, end) : NULL;
        /* Each quote is judged at the start of a window, which then shows what follows it. */
        if (closing == bytes) {
            const char *next = skip_spaces(dialect, closing + 1, end);
            *shape = ends_field(dialect, next, end) ? ROW_WHOLE : ROW_TEXT_AFTER_QUOTE;
        }
        offset += closing ? (size_t)(closing - bytes) : length;
    }
    weir_free(bytes);
    return fine;
}

static void keep_field(void *bytes, size_t length, void *text)
{
    *(struct span *)text = (struct span){bytes, length};
}

/* libcsv tells its allocator nothing of the caller, so this is how it is lent a buffer that is on an account. */
static _Thread_local char *unquoting_room;

static void *lend_room(void *old, size_t size)
{
    (void)size;
    return old ? NULL : unquoting_room;
}

/* `room` is longer than the field, so libcsv asks only once, and has nothing to free. */
static struct span unquote(char quote, struct span field, char *room)
{
    struct csv_parser parser;
    struct span text = {0};
    unquoting_room = room;
    csv_init(&parser, 0);
    csv_set_quote(&parser, (unsigned char)quote);
    csv_set_delim(&parser, '\n');
    csv_set_realloc_func(&parser, lend_room);
    csv_set_blk_size(&parser, field.length + 1);
    csv_parse(&parser, field.bytes, field.length, keep_field, NULL, &text);
    csv_fini(&parser, keep_field, NULL, &text);
    return text;
}

bool csv_split_row(const struct csv_dialect *dialect, const struct found_row *row, size_t max_fields,
                   struct weir_arena *arena, struct table_row *fields)
{
    const char *at = row->text.bytes, *end = at + row->text.length;
    struct csv_dialect used = *dialect;
    size_t count = row->field_count;
    if (row->shape != ROW_WHOLE) {
        used.quote = NO_QUOTE;
        used.escape = ESCAPE_NONE;
        bool is_one_line = find_line(row->text, true).text.length == row->text.length;
        count = is_one_line ? csv_find_row(&used, row->text, true).field_count : 1;
    }
    fields->count = MIN(count, max_fields);
    fields->fields = WEIR_ARENA_NEW(arena, struct table_field, fields->count);
    char *copy = weir_arena_copy(arena, at, row->text.length);
    if (!fields->fields || !copy)
        return false;
    bool keeps_rest = count > max_fields || row->shape != ROW_WHOLE;
    for (size_t index = 0; index < fields->count; index++) {
        struct table_field *field = &fields->fields[index];
        const char *start = at += index ? used.delimiter_length : 0;
        char *own = copy + (start - row->text.bytes);
        if (keeps_rest && index + 1 == fields->count) {
            field->text = (struct span){own, (size_t)(end - start)};
            break;
        }
        pass_field(&used, &at, end);
        field->is_quoted = opening_quote(&used, start, end) != NULL;
        field->text = (struct span){own, (size_t)(at - start)};
        if (field->is_quoted || used.trims)
            field->text = without_padding(field->text);
        struct span written = {row->text.bytes + (field->text.bytes - copy), field->text.length};
        if (dialect_has_escapes(&used) && row->text.length > 0)
            *field = csv_unescape(&used, (struct table_field){written, field->is_quoted}, own);
        else if (field->is_quoted)
            field->text = unquote(used.quote, written, own);
    }
    return true;
}

static bool is_boundary(const struct csv_dialect *dialect, char character)
{
    return is_line_end(character) || memchr(dialect->delimiter, character, dialect->delimiter_length) ||
           (dialect->trims && character == ' ');
}

/* An odd run of quotes tells which side of them is which, unless it has a boundary on both sides. With text before
 * it, what follows is outside quotes, whether it closes a field or is an inch mark. With only text after it, it
 * opens a field. Gives a place outside quotes, or NULL if the window ends first. */
static const char *place_outside_quotes(const struct csv_dialect *dialect, const char *start, const char *end)
{
    for (const char *run, *at = start; (run = memchr(at, dialect->quote, (size_t)(end - at)));) {
        for (at = run; at < end && *at == dialect->quote;)
            at++;
        if (run == start || at == end || (at - run) % 2 == 0)
            continue;
        if (!is_boundary(dialect, run[-1]))
            return at;
        if (!is_boundary(dialect, *at)) {
            const char *closing = closing_quote(dialect, at, end);
            return closing ? closing + 1 : NULL;
        }
    }
    return start;
}

size_t csv_guess_row_start(const struct csv_dialect *dialect, struct span window)
{
    const char *end = window.bytes + window.length;
    const char *outside = dialect->quote == NO_QUOTE ? window.bytes : place_outside_quotes(dialect, window.bytes, end);
    if (!outside)
        return 0;
    struct found_row rest = csv_find_row(dialect, (struct span){outside, (size_t)(end - outside)}, false);
    /* A CR at the window's end may be half of a line end. */
    if (rest.shape == ROW_UNFINISHED || rest.shape == ROW_TOO_LONG || outside + rest.length == end)
        return 0;
    return (size_t)(outside - window.bytes) + rest.length;
}

bool fail_row_state(enum row_state shape, struct weir_error *error)
{
    if (shape == ROW_TOO_LONG)
        return weir_fail(error, "the row is longer than the limit of %s", weir_size_label(ROW_MAX_BYTES).text);
    return weir_fail_setting(error, "quote", "%s, or set quote: none if this file does not quote its fields",
                             shape == ROW_TEXT_AFTER_QUOTE
                                 ? "a field's quote is never closed, or text follows the closing quote; "
                                   "close it and double the quotes inside"
                                 : "a field's quote is never closed; close it");
}
