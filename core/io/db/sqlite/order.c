/* Asking SQLite for weir's order. Its own order serves, and can use an index, where a column is stored as its type
 * suggests. Otherwise the key is weir_key(value, ...), which gives weir's own extracted key in a form that SQLite
 * sorts. */
#include "data/values/format.h"
#include "io/db/exact.h"
#include "io/db/sqlite/sqlite.h"

static bool is_utf8(struct database *database)
{
    struct database_answer encoding = {0};
    struct weir_error ignored;
    return sqlite_ask(database, "PRAGMA encoding", &sqlite_link_of(database)->arena, &encoding, &ignored) &&
           strcmp(encoding.cells[0], "UTF-8") == 0;
}

static bool sorts_as_stored(const struct database_reader *reader, const struct weir_key *key)
{
    const struct database_column *column = reader_column(reader, key->column);
    struct weir_type type = reader->read->schema.fields[key->column].type;
    if (weir_type_is_number(type))
        return column->native >= AFFINITY_NUMERIC;
    if (type.kind == WEIR_TEXT)
        return column->native == AFFINITY_TEXT && !key->nocase && !key->nopad && is_utf8(reader->database);
    return type.kind == column->type.kind && type.kind != WEIR_TIMESTAMPTZ;
}

void sqlite_end_key_call(struct weir_text *sql, struct weir_type type, const struct weir_key *key)
{
    weir_text_format(sql, ", %d, %u, %u, %d, %d)", (int)type.kind, type.precision, type.scale, key->nocase, key->nopad);
}

void sqlite_add_order_key(struct weir_text *sql, const struct database_reader *reader, const struct weir_key *key)
{
    bool as_stored = sorts_as_stored(reader, key);
    weir_text_add(sql, as_stored ? "" : "weir_key(");
    reader_add_name(sql, reader, key->column);
    if (as_stored)
        weir_text_add(sql, " COLLATE BINARY");
    else
        sqlite_end_key_call(sql, reader->read->schema.fields[key->column].type, key);
    weir_text_add(sql, key->descending ? " DESC" : "");
}

static void give_key(sqlite3_context *context, const struct column *key)
{
    struct value value = column_get(key, 0);
    unsigned char bytes[sizeof(int128)];
    if (key->storage == STORE_INT64) {
        sqlite3_result_int64(context, (int64_t)value.integer);
    } else if (key->storage == STORE_BYTES) {
        sqlite3_result_blob(context, value.span.length ? value.span.bytes : "", (int)value.span.length,
                            SQLITE_TRANSIENT);
    } else {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (unsigned char)((uint128)value.integer >> 8 * (sizeof bytes - 1 - i));
        bytes[0] ^= 0x80;
        sqlite3_result_blob(context, bytes, sizeof bytes, SQLITE_TRANSIENT);
    }
}

/* A value that does not fit the type sorts as NULL, which is what `on_error: ignore` makes of it. */
static void weir_key(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct database *database = sqlite3_user_data(context);
    struct weir_memory *memory = database->session->memory;
    int numbers[5];
    for (size_t i = 0; i < WEIR_COUNT(numbers); i++)
        numbers[i] = sqlite3_value_int(arguments[i + 1]);
    struct weir_type type = {.kind = (enum weir_kind)((unsigned)numbers[0] % WEIR_KIND_COUNT),
                             .precision = (uint8_t)MIN((unsigned)numbers[1], WEIR_MAX_PRECISION),
                             .scale = (uint8_t)MIN((unsigned)numbers[2], WEIR_MAX_PRECISION)};
    struct key_part part = {.key = {.nocase = numbers[3], .nopad = numbers[4]}, .type = type, .peer = type};
    char room[FORMAT_ROOM];
    struct value value;
    struct weir_error ignored;
    if (!cell_to_value(sqlite_cell_of(arguments[0]), type, room, &value, &ignored) || value.is_null)
        return;
    struct batch *row = batch_create(memory, 1, 1), *keys = NULL;
    if (row && column_create_constant(&row->columns[0], memory, storage_of(type), 1, &value))
        keys = keys_extract(memory, &(struct key_spec){&part, 1}, row);
    if (keys)
        give_key(context, &keys->columns[0]);
    else
        sqlite3_result_error_nomem(context);
    batch_free(keys);
    batch_free(row);
}

int sqlite_add_key_function(struct database *database)
{
    return sqlite3_create_function(sqlite_link_of(database)->handle, "weir_key", 6,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, database, weir_key, NULL,
                                   NULL);
}
