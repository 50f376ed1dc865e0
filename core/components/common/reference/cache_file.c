#include "components/common/reference/cache_file.h"

#include "base/host.h"
#include "data/values/parse.h"

#include <xxhash.h>

#define MAGIC "WEIRCACH"
#define STYLED_TEXT "text "
#define MAX_DESCRIPTION_BYTES (64 * MEGABYTE)

enum { KEY_NOCASE = 1, KEY_NOPAD = 2, MIN_ITEM_SIZE = 8 };

/* What comes before the description. */
struct preamble {
    char magic[8];
    uint32_t version, description_size;
    uint64_t description_checksum;
};

uint64_t cache_checksum(const char *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

bool cache_file_blame(const struct file *file, struct weir_error *error)
{
    if (!error->message[0])
        return false;
    struct weir_error cause = *error;
    return weir_fail(error, "%s is damaged: %s; run the flow that fills this cache again", file_name(file),
                     cause.message);
}

/* ---- Writing */

static void put_number(struct weir_text *out, size_t number)
{
    uint32_t stored = (uint32_t)number;
    weir_text_append(out, (const char *)&stored, sizeof stored);
}

static void put_text(struct weir_text *out, const char *text)
{
    put_number(out, strlen(text));
    weir_text_add(out, text);
}

/* Text is followed by its source's style, if it has one: a digit for the date order, and the decimal mark. */
static struct weir_label stored_type(struct weir_type type)
{
    return type.kind == WEIR_TEXT && (type.decimal_mark || type.date_order)
               ? weir_label_format(STYLED_TEXT "%u%c", type.date_order, type.decimal_mark)
               : weir_type_label(type);
}

static bool parse_stored_type(const char *text, struct weir_type *type, struct weir_error *error)
{
    if (strncmp(text, STYLED_TEXT, strlen(STYLED_TEXT)) != 0)
        return weir_type_parse(text, type, error);
    const char *style = text + strlen(STYLED_TEXT);
    if (style[0] < '0' || style[0] > '0' + DATE_ORDER_AMBIGUOUS)
        return false;
    *type = (struct weir_type){
        .kind = WEIR_TEXT, .date_order = (uint8_t)(style[0] - '0'), .decimal_mark = (uint8_t)style[1]};
    return strchr(".,?", style[1]) != NULL;
}

bool cache_header_write(struct file *file, struct weir_memory *memory, const struct cache_header *header,
                        struct weir_error *error)
{
    const struct cache_layout *layout = &header->layout;
    struct weir_text out = {.memory = memory};
    put_number(&out, layout->schema.count);
    for (size_t i = 0; i < layout->schema.count; i++) {
        put_text(&out, layout->schema.fields[i].name);
        put_text(&out, stored_type(layout->schema.fields[i].type).text);
    }
    put_number(&out, layout->keys.count);
    for (size_t i = 0; i < layout->keys.count; i++) {
        struct weir_key key = layout->keys.keys[i];
        put_number(&out, key.column);
        put_number(&out, (key.nocase ? KEY_NOCASE : 0) | (key.nopad ? KEY_NOPAD : 0));
    }
    put_number(&out, header->block_count);
    for (size_t i = 0; i < header->block_count; i++) {
        put_number(&out, header->blocks[i].size);
        put_number(&out, header->blocks[i].rows);
        weir_text_append(&out, (const char *)&header->blocks[i].checksum, sizeof(uint64_t));
    }
    struct preamble preamble = {.version = CACHE_FILE_VERSION,
                                .description_size = (uint32_t)out.length,
                                .description_checksum = cache_checksum(out.bytes, out.length)};
    memcpy(preamble.magic, MAGIC, sizeof preamble.magic);
    bool ok = !out.failed && file_write(file, &preamble, sizeof preamble, error) &&
              file_write(file, out.bytes, out.length, error);
    weir_text_free(&out);
    return ok;
}

/* ---- Reading the header */

/* Reading past the end gives zeros, and is remembered. */
struct cache_cursor {
    struct span rest;
    bool overran;
};

static const char *take_bytes(struct cache_cursor *cursor, size_t size)
{
    cursor->overran |= size > cursor->rest.length;
    if (cursor->overran)
        return NULL;
    cursor->rest = (struct span){cursor->rest.bytes + size, cursor->rest.length - size};
    return cursor->rest.bytes - size;
}

static uint32_t take_number(struct cache_cursor *cursor)
{
    const char *bytes = take_bytes(cursor, sizeof(uint32_t));
    return bytes ? load_uint32(bytes) : 0;
}

/* A count can be no greater than the bytes left allow, which bounds what is allocated for it. */
static size_t take_count(struct cache_cursor *cursor)
{
    size_t count = take_number(cursor);
    cursor->overran |= count > cursor->rest.length / MIN_ITEM_SIZE;
    return cursor->overran ? 0 : count;
}

static const char *take_text(struct cache_cursor *cursor, struct weir_arena *arena)
{
    size_t length = take_number(cursor);
    const char *bytes = take_bytes(cursor, length);
    return bytes ? weir_arena_copy(arena, bytes, length) : "";
}

static bool parse_columns(struct cache_cursor *cursor, struct weir_arena *arena, struct weir_schema *schema,
                          struct weir_error *error)
{
    size_t count = take_count(cursor);
    *schema = (struct weir_schema){.fields = WEIR_ARENA_NEW(arena, struct weir_field, count), .count = count};
    for (size_t i = 0; schema->fields && i < count; i++) {
        const char *name = take_text(cursor, arena), *type = take_text(cursor, arena);
        if (!name || !type)
            return false;
        schema->fields[i].name = name;
        if (!utf8_is_valid(name, strlen(name)) || !parse_stored_type(type, &schema->fields[i].type, error))
            return weir_fail(error, "column %zu has no valid name and type", i + 1);
    }
    return schema->fields;
}

static bool parse_keys(struct cache_cursor *cursor, struct weir_arena *arena, struct cache_layout *layout,
                       struct weir_error *error)
{
    size_t count = take_count(cursor);
    if (!count)
        return weir_fail(error, "it has no keys");
    layout->keys = (struct weir_order){WEIR_ARENA_NEW(arena, struct weir_key, count), count};
    for (size_t i = 0; layout->keys.keys && i < count; i++) {
        uint32_t column = take_number(cursor), flags = take_number(cursor);
        if (column >= layout->schema.count || flags > (KEY_NOCASE | KEY_NOPAD))
            return weir_fail(error, "key %zu is not one of its columns", i + 1);
        layout->keys.keys[i] =
            (struct weir_key){.column = column, .nocase = flags & KEY_NOCASE, .nopad = flags & KEY_NOPAD};
    }
    return layout->keys.keys;
}

bool cache_description_parse(struct span bytes, struct weir_arena *arena, struct cache_header *header,
                             struct weir_error *error)
{
    struct cache_cursor cursor = {.rest = bytes};
    if (!parse_columns(&cursor, arena, &header->layout.schema, error) ||
        !parse_keys(&cursor, arena, &header->layout, error))
        return false;
    header->block_count = take_count(&cursor);
    header->blocks = WEIR_ARENA_NEW(arena, struct cache_block, header->block_count);
    if (!header->blocks)
        return false;
    uint64_t offset = sizeof(struct preamble) + bytes.length;
    WEIR_EACH (block, header->blocks, header->block_count) {
        block->offset = offset;
        block->size = take_number(&cursor);
        block->rows = take_number(&cursor);
        block->checksum = take_number(&cursor);
        block->checksum |= (uint64_t)take_number(&cursor) << 32;
        offset += block->size;
    }
    return !(cursor.overran || cursor.rest.length) || weir_fail(error, "its header has the wrong length");
}

static bool read_preamble(struct file *file, struct preamble *preamble, bool *recognised, struct weir_error *error)
{
    *preamble = (struct preamble){0};
    if (file_is_regular(file) && !file_read_at(file, preamble, MIN(file_size(file), sizeof *preamble), 0, error))
        return false;
    *recognised = memcmp(preamble->magic, MAGIC, sizeof preamble->magic) == 0;
    return true;
}

bool cache_file_is_recognised(struct file *file, bool *recognised, struct weir_error *error)
{
    struct preamble preamble;
    return read_preamble(file, &preamble, recognised, error);
}

static bool check_size(struct file *file, uint64_t expected, struct weir_error *error)
{
    if (expected == file_size(file))
        return true;
    weir_fail(error, "it has %s bytes, and should have %s", weir_count_label(file_size(file)).text,
              weir_count_label(expected).text);
    return cache_file_blame(file, error);
}

bool cache_header_read(struct file *file, struct weir_arena *arena, struct cache_header *header,
                       struct weir_error *error)
{
    struct preamble preamble;
    bool recognised;
    if (!read_preamble(file, &preamble, &recognised, error))
        return false;
    if (!recognised)
        return weir_fail(error, "%s is not a weir cache file; a cache_transform writes one", file_name(file));
    if (file_size(file) >= sizeof preamble && preamble.version != CACHE_FILE_VERSION)
        return weir_fail(error, "%s is a cache file of version %u, and this weir reads version %d; fill it again",
                         file_name(file), preamble.version, CACHE_FILE_VERSION);
    struct cache_block description = {sizeof preamble, preamble.description_checksum, preamble.description_size, 0};
    uint64_t end = description.offset + description.size;
    if (end > file_size(file) || description.size > MAX_DESCRIPTION_BYTES) {
        weir_fail(error, "its header is cut short");
        return cache_file_blame(file, error);
    }
    char *bytes = cache_block_read(file, arena->memory, &description, error);
    bool ok = bytes && (cache_description_parse((struct span){bytes, description.size}, arena, header, error) ||
                        cache_file_blame(file, error));
    weir_free(bytes);
    for (size_t i = 0; ok && i < header->block_count; i++)
        end += header->blocks[i].size;
    return ok && check_size(file, end, error);
}

/* ---- Reading rows */

char *cache_block_read(struct file *file, struct weir_memory *memory, const struct cache_block *block,
                       struct weir_error *error)
{
    char *bytes = weir_alloc(memory, block->size);
    if (bytes && file_read_at(file, bytes, block->size, block->offset, error)) {
        if (cache_checksum(bytes, block->size) == block->checksum)
            return bytes;
        weir_fail(error, "the checksum is wrong from byte %s", weir_count_label(block->offset).text);
        cache_file_blame(file, error);
    }
    weir_free(bytes);
    return NULL;
}

static bool take_field(struct cache_cursor *cursor, struct weir_type type)
{
    enum storage storage = storage_of(type);
    const char *flag = take_bytes(cursor, 1);
    size_t size = storage == STORE_BYTES ? take_number(cursor) : storage_width(storage);
    const char *bytes = take_bytes(cursor, size);
    if (!bytes || (*flag != 0 && *flag != CELL_NULL))
        return false;
    if (storage == STORE_BYTES)
        return *flag ? size == 0 : type.kind == WEIR_BYTES || utf8_is_valid(bytes, size);
    int128 number = (int64_t)load_word(bytes);
    if (storage == STORE_INT128)
        memcpy(&number, bytes, sizeof number);
    return *flag ? number == 0 : type_holds(type, number);
}

static bool find_rows(struct span bytes, const struct weir_schema *schema, const char **rows, uint32_t count,
                      struct weir_error *error)
{
    struct cache_cursor cursor = {.rest = bytes};
    for (uint32_t row = 0; row < count; row++) {
        rows[row] = cursor.rest.bytes;
        WEIR_EACH (field, schema->fields, schema->count) {
            if (!take_field(&cursor, field->type))
                return weir_fail(error, "a value of %s is not a valid %s", field->name,
                                 weir_type_label(field->type).text);
        }
    }
    return !cursor.rest.length || weir_fail(error, "a block holds more than its rows");
}

struct batch *cache_block_decode(struct span bytes, uint32_t rows, const struct weir_schema *schema,
                                 struct weir_memory *memory, struct weir_error *error)
{
    if (rows > bytes.length) {
        weir_fail(error, "a block is too short for its rows");
        return NULL;
    }
    struct weir_arena arena = {.memory = memory};
    const char **starts = WEIR_ARENA_NEW(&arena, const char *, rows);
    struct row_shape shape;
    struct batch *batch = NULL;
    if (starts && row_shape_create(&shape, &arena, schema) && find_rows(bytes, schema, starts, rows, error))
        batch = batch_unpack_rows(memory, &shape, NULL, starts, rows);
    weir_arena_clear(&arena);
    return batch;
}
