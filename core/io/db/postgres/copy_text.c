/* COPY's text format, to and from cells: a line for each row, tabs between fields, \N for NULL, and a backslash before
 * a backslash or for a control character. */
#include "data/values/format_written.h"
#include "data/values/parse.h"
#include "io/db/postgres/postgres.h"

/* The top bit of each byte that ends a field or needs a backslash. */
ALWAYS_INLINE uint64_t special_bytes(uint64_t word)
{
    return bytes_equal_to(word, '\t') | bytes_equal_to(word, '\n') | bytes_equal_to(word, '\\');
}

static char unescaped(char letter)
{
    static const char letters[] = "bfnrtv", meanings[] = "\b\f\n\r\t\v";
    const char *found = strchr(letters, letter);
    return found ? meanings[found - letters] : letter;
}

/* Moves `*from` past the field and the character that ends it. Returns the end of the copy. */
ALWAYS_INLINE char *copy_field(const char **from, char *to)
{
    for (const char *at = *from;;) {
        uint64_t word = load_word(at), specials = special_bytes(word);
        size_t plain = specials ? (size_t)__builtin_ctzll(specials) / 8 : 8;
        store_word(to, word);
        at += plain;
        to += plain;
        if (!specials)
            continue;
        if (*at != '\\') {
            *from = at + 1;
            return to;
        }
        *to++ = unescaped(at[1]);
        at += 2;
    }
}

/* Respells, in place, the few types that weir would not read as they come. */
static enum cell_tag respell(int native, char *text, size_t *length)
{
    struct weir_error ignored;
    if (native == PG_BOOL) {
        *length = (size_t)(format_bool(text, *text == 't') - text);
    } else if (native == PG_BYTEA) {
        return hex_parse((struct span){text, *length}, text, length, &ignored) ? TAG_BLOB : TAG_TEXT;
    } else if (*length > 3 && memcmp(text + *length - 3, "+00", 3) == 0) {
        *length -= 3;
    }
    return TAG_TEXT;
}

static char *unpack_row(const int *natives, size_t count, const char **from, char *to)
{
    char *start = to;
    to += ROW_HEADER;
    for (size_t i = 0; i < count; i++) {
        if ((*from)[0] == '\\' && (*from)[1] == 'N') {
            *to++ = TAG_NULL;
            *from += 3;
            continue;
        }
        char *text = to + 1 + sizeof(uint32_t);
        size_t length = (size_t)(copy_field(from, text) - text);
        bool needs_respelling = natives[i] == PG_BOOL || natives[i] == PG_BYTEA || natives[i] == PG_TIMESTAMPTZ;
        *to = (char)(needs_respelling ? respell(natives[i], text, &length) : TAG_TEXT);
        memcpy(to + 1, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
        to = text + length;
    }
    memcpy(start, &(uint32_t){(uint32_t)(to - start)}, ROW_HEADER);
    return to;
}

bool postgres_unpack(const struct database_reader *reader, struct database_chunk *chunk)
{
    struct weir_memory *memory = reader->op->buffers;
    size_t count = reader->cell_count, capacity = chunk->size + chunk->rows * (ROW_HEADER + count * CELL_ROOM);
    char *cells = weir_alloc(memory, capacity);
    int *natives = weir_alloc(memory, count * sizeof *natives);
    bool done = cells && natives;
    for (size_t i = 0; done && i < count; i++) {
        size_t field = reader->fields[i];
        bool as_it_comes = field == SIZE_MAX || reader->read->schema.fields[field].type.kind == WEIR_TIMESTAMPTZ;
        natives[i] = as_it_comes ? PG_TEXT : reader_column(reader, field)->native;
    }
    if (done) {
        const char *from = chunk->bytes;
        char *to = cells;
        for (uint32_t row = 0; row < chunk->rows; row++)
            to = unpack_row(natives, count, &from, to);
        weir_free(chunk->bytes);
        *chunk = (struct database_chunk){
            .bytes = cells, .size = (size_t)(to - cells), .capacity = capacity, .rows = chunk->rows};
    } else {
        weir_free(cells);
    }
    weir_free(natives);
    return done;
}

ALWAYS_INLINE char *pack_text(char *to, struct span text)
{
    for (const char *at = text.bytes, *end = at + text.length; at < end;) {
        uint64_t word = load_word(at);
        uint64_t specials = special_bytes(word) | bytes_equal_to(word, '\r') | bytes_equal_to(word, '\0');
        size_t plain = MIN(specials ? (size_t)__builtin_ctzll(specials) / 8 : 8, (size_t)(end - at));
        store_word(to, word);
        at += plain;
        to += plain;
        if (plain == 8 || at == end)
            continue;
        to = stpcpy(to, *at == '\t' ? "\\t" : *at == '\n' ? "\\n" : *at == '\r' ? "\\r" : *at ? "\\\\" : "\\000");
        at++;
    }
    return to;
}

ALWAYS_INLINE char *pack_cell(char *to, struct cell cell)
{
    switch (cell.tag) {
    case TAG_INTEGER:
        return format_int(to, cell.integer);
    case TAG_TEXT:
        return pack_text(to, cell.span);
    case TAG_REAL:
        return format_float(to, cell.real);
    case TAG_BLOB:
        return hex_format(stpcpy(to, "\\\\x"), cell.span);
    default:
        return stpcpy(to, "\\N");
    }
}

/* The most that a row's text can take. A long one is looked at, since the worst case would strain the budget. */
static size_t packed_room(const char *row, size_t cells)
{
    enum { MAX_GROWTH = 4, LONG_ROW = 16384 }; /* of a NUL to \000; a number's nine bytes grow less */
    if (row_size(row) < LONG_ROW)
        return MAX_GROWTH * (size_t)row_size(row) + FORMAT_ROOM;
    size_t room = row_size(row) + (cells + 1) * FORMAT_ROOM;
    for (const char *at = row + ROW_HEADER; cells--;) {
        struct cell cell = cell_read(&at);
        room += cell.tag == TAG_BLOB ? cell.span.length : 0;
        for (size_t i = 0; cell.tag == TAG_TEXT && i < cell.span.length; i++) {
            unsigned char byte = (unsigned char)cell.span.bytes[i];
            room += byte ? byte <= '\r' || byte == '\\' : MAX_GROWTH;
        }
    }
    return room;
}

bool postgres_pack_copy(const struct database_writer *writer, struct database_load *load)
{
    struct database_chunk text = {.rows = load->chunk.rows};
    const char *at = load->chunk.bytes;
    bool done = chunk_reserve(&text, writer->op->buffers, load->chunk.size + load->chunk.size / 64);
    for (uint32_t row = 0; done && row < text.rows; row++) {
        done = chunk_reserve(&text, writer->op->buffers, packed_room(at, writer->target_count));
        if (!done)
            break;
        load->starts[row] = text.size;
        char *to = text.bytes + text.size;
        at += ROW_HEADER;
        for (size_t i = 0; i < writer->target_count; i++) {
            struct cell cell = cell_read(&at);
            to = pack_cell(to, cell);
            if (cell.tag == TAG_TEXT && writer->targets[i].column.native == PG_TIMESTAMPTZ)
                to = stpcpy(to, "+00");
            *to++ = '\t';
        }
        to[-1] = '\n';
        text.size = (size_t)(to - text.bytes);
    }
    load->starts[text.rows] = text.size;
    database_chunk_free(&load->chunk);
    load->chunk = text;
    return done;
}
