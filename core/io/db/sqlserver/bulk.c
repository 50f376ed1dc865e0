/* Cells as the packets of a bulk copy. Numbers and times go in the column's own type. Text goes as UTF-16, which the
 * server puts in the column's code page. */
#include "base/characters.h"
#include "data/values/parse_written.h"
#include "data/values/timestamptz.h"
#include "io/db/sqlserver/sqlserver.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    GUIDN = 0x24,
    INTN = 0x26,
    DATEN = 0x28,
    TIMEN = 0x29,
    DATETIME2N = 0x2A,
    DATETIMEOFFSETN = 0x2B,
    BITN = 0x68,
    DECIMALN = 0x6A,
    FLTN = 0x6D,
    MONEYN = 0x6E,
    DATETIMN = 0x6F,
    VARBINARY = 0xA5,
    NVARCHAR = 0xE7
};
enum { COLMETADATA = 0x81, ROW = 0xD1, DONE = 0xFD, DONE_SIZE = 13 };
enum { IS_NULLABLE = 1, IS_WRITABLE = 4, IS_IDENTITY = 0x10, UNLIMITED = UINT16_MAX };
enum { VALUE_ROOM = 32 /* beyond its text */, DAYS_TO_1900 = -25567, POLL_MILLISECONDS = 50 };
enum { INFO_FREETDS_SOCKET = 1301 };

static struct bulk_column sent_as(int type, size_t size, const char *name, unsigned argument)
{
    return (struct bulk_column){
        .type = (uint8_t)type, .size = (uint16_t)size, .declaration = weir_label_format("%s(%u)", name, argument)};
}

static struct bulk_column string_column(const struct database_column *column)
{
    bool is_text = column->type.kind == WEIR_TEXT;
    size_t size = column->limits.size * (is_text ? 2 : 1);
    struct bulk_column sent = sent_as(is_text ? NVARCHAR : VARBINARY, size, is_text ? "nvarchar" : "varbinary",
                                      (unsigned)(is_text ? size / 2 : size));
    if (!size || size > TSQL_MAX_SHORT_BYTES) {
        sent.size = UNLIMITED;
        sent.declaration = weir_label_format(is_text ? "nvarchar(max)" : "varbinary(max)");
    }
    sent.is_converted = !is_among(column->type_name, " char varchar nchar nvarchar binary varbinary ");
    return sent;
}

static struct bulk_column time_column(const struct database_column *column)
{
    enum weir_kind kind = column->type.kind;
    unsigned scale = TICK_DIGITS;
    for (int64_t step = column->tick_step; step > 1; step /= 10)
        scale--;
    size_t size = scale <= 2 ? 3 : scale <= 4 ? 4 : 5;
    struct bulk_column sent = kind == WEIR_TIME        ? sent_as(TIMEN, size, "time", scale)
                              : kind == WEIR_TIMESTAMP ? sent_as(DATETIME2N, size + 3, "datetime2", scale)
                                                       : sent_as(DATETIMEOFFSETN, size + 5, "datetimeoffset", scale);
    sent.scale = (uint8_t)scale;
    return sent;
}

struct bulk_column bulk_column_for(const struct database_column *column)
{
    static const struct {
        const char *name;
        uint8_t type, size;
    } fixed[] = {{"bit", BITN, 1},
                 {"tinyint", INTN, 1},
                 {"smallint", INTN, 2},
                 {"int", INTN, 4},
                 {"bigint", INTN, 8},
                 {"real", FLTN, 4},
                 {"float", FLTN, 8},
                 {"smallmoney", MONEYN, 4},
                 {"money", MONEYN, 8},
                 {"date", DATEN, 3},
                 {"datetime", DATETIMN, 8},
                 {"smalldatetime", DATETIMN, 4},
                 {"uniqueidentifier", GUIDN, 16}};
    struct weir_type type = column->type;
    for (size_t i = 0; i < WEIR_COUNT(fixed); i++)
        if (strcmp(column->type_name, fixed[i].name) == 0)
            return (struct bulk_column){
                .type = fixed[i].type, .size = fixed[i].size, .declaration = weir_label_format("%s", fixed[i].name)};
    if (type.kind != WEIR_DECIMAL)
        return type_def_of(type)->has_time_of_day ? time_column(column) : string_column(column);
    return (struct bulk_column){.type = DECIMALN,
                                .size = 1 + sizeof(int128), /* Babelfish misreads a shorter one */
                                .scale = type.scale,
                                .declaration = weir_label_format("decimal(%u,%u)", type.precision, type.scale)};
}

/* ---- Values */

/* It may scribble on 8 bytes. */
static char *put(char *out, uint64_t number, size_t size)
{
    memcpy(out, &number, sizeof number);
    return out + size;
}

static char *put_wide(char *out, iconv_t converter, struct span text)
{
    return out + 2 * wide_from_utf8(converter, (void *)out, text);
}

static char *put_string(char *out, iconv_t converter, const struct database_column *column,
                        const struct bulk_column *sent, struct cell cell)
{
    bool is_in_parts = sent->size == UNLIMITED;
    if (cell.tag == TAG_NULL)
        return put(out, UINT64_MAX, is_in_parts ? 8 : 2);
    out = is_in_parts ? put(out, UINT64_MAX - 1, 8) : out; /* the whole length is not told */
    char *start = out + (is_in_parts ? 4 : 2);
    char *end = sent->type == NVARCHAR ? put_wide(start, converter, cell.span)
                                       : mempcpy(start, cell.span.bytes, cell.span.length);
    while (column->is_padded && end < start + 2 * (size_t)column->max_characters) /* Babelfish would not */
        end = put(end, ' ', 2);
    memcpy(out, &(uint32_t){(uint32_t)(end - start)}, (size_t)(start - out));
    return is_in_parts && end > start ? put(end, 0, 4) : end;
}

/* Its first three groups go with their least byte first. */
static void put_guid(char *out, struct span text)
{
    static const uint8_t places[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    char digits[GUID_DIGITS];
    guid_digits(text, digits);
    for (size_t i = 0; i < WEIR_COUNT(places); i++)
        out[places[i]] = (char)(hex_digit(digits[2 * i]) * 16 + hex_digit(digits[2 * i + 1]));
}

static void put_time(char *out, const struct bulk_column *sent, int128 stored)
{
    int64_t ticks = sent->type == DATETIMEOFFSETN ? timestamptz_instant(stored) : (int64_t)stored;
    int64_t day = day_of_timestamp(ticks);
    uint64_t time = (uint64_t)(ticks - day * TICKS_PER_DAY), since_1900 = (uint64_t)(day - DAYS_TO_1900);
    if (sent->type == DATETIMN && sent->size == 4) {
        put(put(out, since_1900, 2), time / (60 * TICKS_PER_SECOND), 2);
    } else if (sent->type == DATETIMN) {
        put(put(out, since_1900, 4), (time / TICKS_PER_MILLISECOND * 3 + 5) / 10, 4);
    } else {
        size_t time_size = sent->size - (sent->type == TIMEN ? 0 : sent->type == DATETIME2N ? 3 : 5);
        out = put(out, time / small_powers_of_ten[TICK_DIGITS - sent->scale], time_size);
        put(put(out, (uint64_t)(day - FIRST_DAY), 3), (uint64_t)(timestamptz_offset(stored) / 60), 2);
    }
}

/* Of a cell in weir's written form. */
static int128 stored_value(struct weir_type type, struct span text)
{
    static const struct text_style plain = {.decimal_mark = '.'};
    int64_t narrow;
    struct value value = {0};
    if (parse_written(type.kind, type, text, fraction_style_of(&plain, '.'), &narrow))
        return narrow;
    value_parse(type, text, &plain, &value, &(struct weir_error){0});
    return value.integer;
}

static void put_fixed(char *out, const struct database_column *column, const struct bulk_column *sent, struct cell cell)
{
    int128 stored = cell.tag != TAG_TEXT ? cell.integer : column->is_guid ? 0 : stored_value(column->type, cell.span);
    if (sent->type == GUIDN) {
        put_guid(out, cell.span);
    } else if (sent->type == DECIMALN) {
        *out = stored >= 0;
        memcpy(out + 1, &(int128){stored < 0 ? -stored : stored}, sizeof stored);
    } else if (sent->type == FLTN && sent->size == sizeof(float)) {
        memcpy(out, &(float){(float)cell.real}, sizeof(float));
    } else if (sent->type == MONEYN && sent->size == 8) {
        put(put(out, (uint64_t)stored >> 32, 4), (uint64_t)stored, 4);
    } else if (type_def_of(column->type)->has_time_of_day) {
        put_time(out, sent, stored);
    } else {
        put(out, (uint64_t)(sent->type == DATEN ? stored - FIRST_DAY : stored), sent->size);
    }
}

/* ---- Packets */

static bool add_columns(struct bulk_stream *stream)
{
    const struct database_writer *writer = stream->writer;
    const struct sqlserver_inserter *inserter = writer->inserter;
    iconv_t converter = odbc_link_of(writer->database)->to_wide;
    struct database_chunk *unsent = &stream->unsent;
    if (!chunk_reserve(unsent, writer->op->buffers,
                       PACKET_HEADER + VALUE_ROOM + writer->target_count * (VALUE_ROOM + 2 * UINT8_MAX)))
        return false;
    char *out = put(put(unsent->bytes + PACKET_HEADER, COLMETADATA, 1), writer->target_count, 2);
    for (size_t i = 0; i < writer->target_count; i++) {
        const struct database_column *column = &writer->targets[i].column;
        const struct bulk_column *sent = &inserter->columns[i];
        unsigned flags = IS_WRITABLE | (!sent->never_null ? IS_NULLABLE : column->limits.is_identity ? IS_IDENTITY : 0);
        out = put(put(put(out, 0, 4), flags, 2), sent->type, 1);
        if (sent->type >= TIMEN && sent->type <= DATETIMEOFFSETN)
            out = put(out, sent->scale, 1);
        else if (sent->type != DATEN)
            out = put(out, sent->size, sent->type >= VARBINARY ? 2 : 1);
        if (sent->type == DECIMALN)
            out = put(put(out, column->type.precision, 1), sent->scale, 1);
        if (sent->type == NVARCHAR) /* any collation serves for UTF-16 */
            out = mempcpy(out, "\x09\x04\xd0\x00\x34", 5);
        char *end = put_wide(out + 1, converter, span_of(column->name));
        *out = (char)((end - out) / 2);
        out = end;
    }
    unsent->size = (size_t)(out - unsent->bytes);
    return true;
}

static bool add_row(struct bulk_stream *stream, const char *row, size_t extra_room)
{
    const struct database_writer *writer = stream->writer;
    const struct sqlserver_inserter *inserter = writer->inserter;
    iconv_t converter = odbc_link_of(writer->database)->to_wide;
    struct database_chunk *unsent = &stream->unsent;
    if (!chunk_reserve(unsent, writer->op->buffers, 2 * (size_t)row_size(row) + extra_room))
        return false;
    char *out = put(unsent->bytes + unsent->size, ROW, 1);
    row += ROW_HEADER;
    for (size_t i = 0; i < writer->target_count; i++) {
        const struct bulk_column *sent = &inserter->columns[i];
        struct cell cell = cell_read(&row);
        if (sent->type >= VARBINARY) {
            out = put_string(out, converter, &writer->targets[i].column, sent, cell);
        } else if (cell.tag == TAG_NULL) {
            *out++ = 0;
        } else {
            *out++ = (char)sent->size;
            put_fixed(out, &writer->targets[i].column, sent, cell);
            out += sent->size;
        }
    }
    unsent->size = (size_t)(out - unsent->bytes);
    return true;
}

static bool send_all(struct bulk_stream *stream, const char *bytes, size_t size, struct weir_error *error)
{
    while (size) {
        ssize_t sent = send(stream->socket, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN && errno != EINTR)
            return weir_fail(error, "%s", strerror(errno)) || fail_connection_lost(stream->writer->database, error);
        if (sent < 0 && database_is_stopping(stream->writer->database))
            return weir_fail(error, "cancelled");
        if (sent < 0)
            poll(&(struct pollfd){.fd = stream->socket, .events = POLLOUT}, 1, POLL_MILLISECONDS);
        bytes += MAX(sent, 0);
        size -= (size_t)MAX(sent, 0);
    }
    return true;
}

/* All but the last packet are full. Each one's header overwrites the end of the one before. */
static bool send_packets(struct bulk_stream *stream, bool is_end, struct weir_error *error)
{
    char *packet = stream->unsent.bytes;
    size_t left = stream->unsent.size, step = stream->packet_size - PACKET_HEADER;
    for (; left > stream->packet_size; packet += step, left -= step) {
        packet_set_header((uint8_t *)packet, PACKET_BULK, false, stream->packet_size);
        if (!send_all(stream, packet, stream->packet_size, error))
            return false;
    }
    stream->unsent.size = left;
    packet_set_header(memmove(stream->unsent.bytes, packet, left), PACKET_BULK, true, left);
    return !is_end || send_all(stream, stream->unsent.bytes, left, error);
}

static bool add_rows(struct bulk_stream *stream, const char *rows, uint32_t count, struct weir_error *error)
{
    size_t extra_room = VALUE_ROOM;
    WEIR_EACH (target, stream->writer->targets, stream->writer->target_count)
        extra_room += VALUE_ROOM + (target->column.is_padded ? 2 * (size_t)target->column.max_characters : 0);
    bool done = stream->rows || add_columns(stream);
    for (stream->rows += count; done && count--; rows += row_size(rows))
        done = add_row(stream, rows, extra_room) &&
               (stream->unsent.size <= stream->packet_size || send_packets(stream, false, error));
    return done;
}

/* Nothing can follow half a message. Passes `is_whole` on. */
static bool close_stream(struct database *database, bool is_whole)
{
    struct sqlserver_link *link = sqlserver_link_of(database);
    if (!is_whole) {
        shutdown(relay_of(database, link->odbc.main)->server.socket, SHUT_RDWR);
        shutdown(link->bulk.socket, SHUT_RDWR);
    }
    database_chunk_free(&link->bulk.unsent);
    link->bulk = (struct bulk_stream){0};
    return is_whole;
}

bool bulk_add(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error)
{
    const struct sqlserver_inserter *inserter = writer->inserter;
    struct sqlserver_link *link = sqlserver_link_of(writer->database);
    if (link->bulk.writer != writer) {
        SQLULEN socket = (SQLULEN)-1;
        if (!database_run(writer->database, inserter->insert_bulk, error))
            return false;
        link->odbc.api.SQLGetInfoW(link->odbc.main, INFO_FREETDS_SOCKET, &socket, sizeof socket, NULL);
        link->bulk = (struct bulk_stream){.writer = writer,
                                          .socket = (int)socket,
                                          .packet_size = relay_of(writer->database, link->odbc.main)->packet_size};
    }
    return add_rows(&link->bulk, rows, count, error) || close_stream(writer->database, false);
}

bool bulk_end(struct database *database, struct weir_error *error)
{
    struct bulk_stream *stream = &sqlserver_link_of(database)->bulk;
    bool is_sent = chunk_append(&stream->unsent, stream->writer->op->buffers, (uint8_t[DONE_SIZE]){DONE}, DONE_SIZE) &&
                   send_packets(stream, true, error);
    return close_stream(database, is_sent) && database_run(database, "-- see pass_request", error);
}
