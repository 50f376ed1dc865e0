#include "io/text/last_rows.h"

#include "base/characters.h"
#include "base/reserve.h"
#include "io/table/table_sample.h"

struct dropping_stream {
    struct byte_stream stream;
    size_t rows, row_width;
    size_t ready; /* of the inner stream's next bytes, those that are known to come before the last rows */
};

static size_t before_last_lines(struct span text, size_t lines)
{
    bool is_filled = false;
    for (size_t at = text.length; at > 0; at--) {
        char character = text.bytes[at - 1];
        if (character != '\n' && character != '\r')
            is_filled = is_filled || !character || !strchr(" ,;\t|\x1a", character);
        else if (is_filled && --lines == 0)
            return at;
        else
            is_filled = false;
    }
    return 0;
}

static size_t before_last_characters(struct span text, size_t characters)
{
    size_t at = text.length;
    while (at > 0 && strchr("\r\n\x1a", text.bytes[at - 1]))
        at--;
    while (at > 0 && characters > 0)
        characters -= !is_continuation(text.bytes[--at]);
    return at;
}

static bool produce_without_last_rows(struct byte_stream *stream, char *out, size_t size, size_t *got,
                                      struct weir_error *error)
{
    struct dropping_stream *dropping = (struct dropping_stream *)stream;
    size_t max_bytes = MIN(ROW_MAX_BYTES, memory_max_row_bytes(stream->memory));
    for (size_t wanted = STREAM_STEP; dropping->ready == 0; wanted *= 2) {
        struct span text;
        if (!stream_peek(stream->inner, wanted, &text, error))
            return false;
        dropping->ready = dropping->row_width ? before_last_characters(text, dropping->rows * dropping->row_width)
                                              : before_last_lines(text, dropping->rows);
        if (text.length < wanted)
            break;
        if (dropping->ready == 0 && wanted > max_bytes)
            return weir_fail_setting(
                error, "skip_last_rows", "%s has rows too long for skip_last_rows to hold within %s%s", stream->name,
                weir_size_label(max_bytes).text, max_bytes < ROW_MAX_BYTES ? "; raise --memory" : "");
    }
    if (!stream_read(stream->inner, out, MIN(size, dropping->ready), got, error))
        return false;
    dropping->ready -= *got;
    return true;
}

bool stream_drop_last_rows(struct byte_stream **stream, size_t rows, size_t row_width)
{
    struct dropping_stream *dropping = stream_add(stream, sizeof *dropping);
    if (!dropping)
        return false;
    dropping->stream.produce = produce_without_last_rows;
    dropping->rows = rows;
    dropping->row_width = row_width;
    return true;
}
