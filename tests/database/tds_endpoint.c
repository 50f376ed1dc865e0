/* The names and numbers are those of [MS-TDS], version 7.4. */
#include "database/tds_endpoint.h"

#include "database/tds_socket.h"
#include "support/folder.h"
#include "weir/text.h"

#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SQL_BATCH = 1, RPC = 3, REPLY = 4, ATTENTION = 6, BULK = 7, TRANSACTION = 14, LOGIN = 16, PRELOGIN = 18 };
enum { SP_EXECUTESQL = 10, SP_PREPARE = 11, SP_EXECUTE = 12, SP_PREPEXEC = 13, SP_UNPREPARE = 15, TM_COMMIT = 7 };
enum { DONE = 0xFD, DONEPROC = 0xFE, DONEINPROC = 0xFF, MORE = 1, FAILED = 2, COUNTED = 0x10, ATTENDED = 0x20 };
enum { INTN = 0x26, DATEN = 0x28, VARCHAR = 0xA7, NVARCHAR = 0xE7, HEADER = 8, PACKET = 4096 };

#define COLLATION "\x09\x04\xd0\x00\x34" /* SQL_Latin1_General_CP1_CI_AS */
#define PUT(bytes) weir_text_append(&out, bytes, sizeof(bytes) - 1)

static const struct tds_rule *rules;
static int listener;
static pthread_t thread;
static struct weir_arena arena;
static struct weir_text in, out, logged;
static size_t at; /* in `in` */
static const char *prepared[256];
static size_t prepared_count;
static bool stands, hangs_up;
static struct tds_server server;
static unsigned port;
static const char *copied; /* the rows of the last bulk copy */

static void put_number(uint64_t number, size_t size)
{
    weir_text_append(&out, (const char *)&number, size);
}

static void put_wide(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        put_number((uint8_t)text[i], 2);
}

static void put_done(unsigned token, unsigned status, uint64_t rows)
{
    put_number(token | status << 8, 5);
    put_number(rows, 8);
}

#define TYPE(name, bytes)                                                                                              \
    {                                                                                                                  \
        name, bytes, sizeof(bytes) - 1                                                                                 \
    }

static const struct {
    const char *name, *bytes;
    size_t size;
} types[] = {
    TYPE("varchar", "\xa7\x28\0" COLLATION),
    TYPE("nvarchar", "\xe7\x28\0" COLLATION),
    TYPE("nvarchar(max)", "\xe7\xff\xff" COLLATION),
    TYPE("char(3)", "\xaf\x03\0" COLLATION),
    TYPE("varbinary(3)", "\xa5\x03\0"),
    TYPE("xml", "\xf1\0"),
    TYPE("bit", "\x68\x01"),
    TYPE("tinyint", "\x26\x01"),
    TYPE("int", "\x26\x04"),
    TYPE("real", "\x6d\x04"),
    TYPE("money", "\x6e\x08"),
    TYPE("smallmoney", "\x6e\x04"),
    TYPE("decimal(20 2)", "\x6a\x0d\x14\x02"),
    TYPE("date", "\x28"),
    TYPE("time(0)", "\x29\0"),
    TYPE("smalldatetime", "\x6f\x04"),
    TYPE("datetime", "\x6f\x08"),
    TYPE("datetime2(3)", "\x2a\x03"),
    TYPE("datetimeoffset(7)", "\x2b\x07"),
    TYPE("uniqueidentifier", "\x24\x10"),
};

/* Gives the first letter of each column's type. */
static const char *put_columns(const char *columns)
{
    char *kinds = WEIR_ARENA_NEW(&arena, char, strlen(columns)), *rest = weir_arena_text(&arena, columns);
    size_t count = 0, count_at = out.length + 1;
    PUT("\x81\0\0");
    for (const char *column; (column = strsep(&rest, ",")); count++) {
        const char *type = strchr(column, ' ') + 1;
        PUT("\0\0\0\0\x09\0");
        kinds[count] = *type;
        for (size_t i = 0; i < WEIR_COUNT(types); i++)
            if (strcmp(types[i].name, type) == 0)
                weir_text_append(&out, types[i].bytes, types[i].size);
        put_number((size_t)(type - column - 1), 1);
        put_wide(column, (size_t)(type - column - 1));
    }
    out.bytes[count_at] = (char)count;
    return kinds;
}

static void put_rows(const char *kinds, const char *cell)
{
    for (size_t i = 0; *cell; i++, cell += strcspn(cell, "|") + 1) {
        char kind = kinds[i % strlen(kinds)];
        size_t length = strcspn(cell, "|");
        if (i % strlen(kinds) == 0)
            PUT("\xd1");
        put_number(kind == 'n' ? 2 * length : kind == 'v' ? length : kind == 'd' ? 3 : 4, strchr("nv", kind) ? 2 : 1);
        if (kind == 'n')
            put_wide(cell, length);
        else if (kind == 'v')
            weir_text_append(&out, cell, length);
        else if (kind == 'r')
            weir_text_append(&out, (const char *)&(float){strtof(cell, NULL)}, sizeof(float));
        else
            put_number(strtoull(cell, NULL, 10), kind == 'd' ? 3 : 4);
    }
}

static struct tds_rule rule_for(const char *sql)
{
    if (strstr(sql, "WHERE @@TRANCOUNT <>"))
        return (struct tds_rule){.columns = "one int", .rows = stands ? "" : "1|"};
    if (strstr(sql, "ROLLBACK TRANSACTION") && !stands)
        return (struct tds_rule){.error = 3903};
    const struct tds_rule *rule = rules;
    while (rule->text && !strstr(sql, rule->text) && !(strstr(sql, "FROM #weir") && strstr(copied, rule->text)))
        rule++;
    if (!rule->text && strstr(sql, "sys.sql_modules"))
        return (struct tds_rule){.columns = "definition nvarchar"};
    return *rule;
}

/* Returns whether it failed. */
static bool answer(const char *sql, unsigned token, bool runs)
{
    struct tds_rule rule = rule_for(sql);
    hangs_up = runs && rule.hangs_up;
    if (rule.hangs) {
        write_file("hangs", "");
        return false;
    }
    const char *kinds = rule.columns ? put_columns(rule.columns) : NULL;
    runs = runs && !strstr(sql, "WHERE 1 = 0");
    for (unsigned i = 0; runs && rule.rows && i <= rule.repeats; i++)
        put_rows(kinds, rule.rows);
    if (runs) {
        weir_text_format(&logged, "%s\n", sql);
        stands = (stands || strstr(sql, "BEGIN TRANSACTION")) && !rule.aborts;
    }
    bool fails = runs && rule.error;
    if (fails) {
        const char message[] = "scripted error";
        PUT("\xaa");
        put_number(14 + 2 * strlen(message), 2);
        put_number((uint64_t)rule.error, 4);
        PUT("\x01\x10\x0e\0");
        put_wide(message, strlen(message));
        PUT("\0\0\x01\0\0\0");
    }
    put_done(token, (token == DONEINPROC ? MORE : 0) | (fails ? FAILED : COUNTED),
             0); /* a count of 0, as NOCOUNT gives */
    return fails;
}

static uint64_t take_number(size_t size)
{
    uint64_t number = 0;
    memcpy(&number, in.bytes + at, size);
    at += size;
    return number;
}

static const char *take_text(size_t size, size_t unit)
{
    char *text = WEIR_ARENA_NEW(&arena, char, size + 1);
    for (size_t i = 0; i < size / unit; i++) {
        uint64_t character = take_number(unit);
        text[i] = (char)(character < 0x80 ? character : '?');
    }
    return text;
}

/* As the log shows it. `*bare` is without quotes. */
static const char *take_parameter(const char **bare)
{
    enum { NTEXT = 0x63, UNLIMITED = 0xFFFF };
    take_text(2 * take_number(1), 2);
    uint64_t type = take_number(2) >> 8;
    if (type != VARCHAR && type != NVARCHAR && type != NTEXT) {
        at += type != DATEN;
        size_t size = take_number(1);
        *bare = type == INTN    ? weir_arena_format(&arena, "%d", (int)take_number(size))
                : type == DATEN ? "date"
                                : "other";
        at += type == INTN ? 0 : size;
        return size ? *bare : "NULL";
    }
    size_t width = type == NTEXT ? 4 : 2, unit = type == VARCHAR ? 1 : 2;
    bool is_in_parts = take_number(width) == UNLIMITED;
    at += sizeof COLLATION - 1;
    if (is_in_parts && take_number(8) == UINT64_MAX)
        return "NULL";
    size_t size = take_number(is_in_parts ? 4 : width);
    if (size == UNLIMITED || size == UINT32_MAX)
        return "NULL";
    *bare = take_text(size, unit);
    at += is_in_parts && size ? 4 : 0;
    return weir_arena_format(&arena, "%s'%s'", unit == 2 ? "N" : "", *bare);
}

static void answer_call(void)
{
    size_t name_length = take_number(2);
    const char *sql = name_length == UINT16_MAX ? "" : take_text(2 * name_length, 2);
    uint64_t procedure = !*sql ? take_number(2) : strcmp(sql, "sp_execute") == 0 ? SP_EXECUTE : 0;
    bool prepares = procedure == SP_PREPARE || procedure == SP_PREPEXEC;
    size_t first_value = prepares ? 3 : procedure == SP_EXECUTESQL ? 2 : procedure == SP_EXECUTE;
    at += 2;
    for (size_t i = 0; at < in.length && in.bytes[at] != '\xff'; i++) {
        const char *bare = "", *shown = take_parameter(&bare);
        if (prepares && i == 2)
            sql = prepared[++prepared_count % WEIR_COUNT(prepared)] = bare;
        else if (first_value && !prepares && i == 0)
            sql = procedure == SP_EXECUTE ? prepared[strtoul(bare, NULL, 10) % WEIR_COUNT(prepared)] : bare;
        else if (i >= first_value)
            sql = weir_arena_format(&arena, "%s <%s", sql, shown);
    }
    bool failed = procedure != SP_UNPREPARE && answer(sql, DONEINPROC, procedure != SP_PREPARE);
    PUT("\x79\0\0\0\0");
    if (prepares) {
        PUT("\xac\0\0\0\x01\0\0\0\0\0\0\x26\x04\x04");
        put_number(prepared_count, 4);
    }
    put_done(DONEPROC, (++at < in.length ? 0x80 | MORE : 0) | (failed ? FAILED : 0), 0);
}

struct bulk_column {
    uint64_t type, size;
};

static void take_bulk_value(struct weir_text *rows, struct bulk_column column)
{
    bool is_in_parts = column.size == UINT16_MAX, is_string = column.type >= 0xA5;
    if (is_in_parts && take_number(8) == UINT64_MAX) {
        weir_text_add(rows, " <NULL");
        return;
    }
    size_t size = take_number(is_in_parts ? 4 : is_string ? 2 : 1);
    if (!is_in_parts && size == (is_string ? UINT16_MAX : 0)) {
        weir_text_add(rows, " <NULL");
    } else if (column.type == NVARCHAR) {
        weir_text_format(rows, " <N'%s'", take_text(size, 2));
    } else if (column.type == INTN) {
        weir_text_format(rows, " <%d", (int)take_number(size));
    } else {
        weir_text_add(rows, " <");
        for (size_t i = 0; i < size; i++)
            weir_text_format(rows, "%02x", (unsigned)take_number(1));
    }
    at += is_in_parts && size ? 4 : 0;
}

static void answer_bulk(void)
{
    enum { ROW = 0xD1, DECIMALN = 0x6A, DONE_SIZE = 13 };
    struct weir_text rows = {.memory = arena.memory};
    size_t count = take_number(3) >> 8;
    struct bulk_column *columns = WEIR_ARENA_NEW(&arena, struct bulk_column, count);
    weir_text_add(&logged, "columns");
    for (size_t i = 0; i < count; i++) {
        bool is_nullable = take_number(6) >> 32 & 1;
        uint64_t type = columns[i].type = take_number(1);
        columns[i].size = take_number(type == DATEN ? 0 : type >= 0xA5 ? 2 : 1);
        at += type == DECIMALN ? 2 : type == NVARCHAR ? sizeof COLLATION - 1 : 0;
        weir_text_format(&logged, " %s%s", take_text(2 * take_number(1), 2), is_nullable ? "" : "!");
    }
    weir_text_add(&logged, "\n");
    while (at < in.length && (uint8_t)in.bytes[at] == ROW) {
        at++;
        weir_text_add(&rows, "row");
        for (size_t i = 0; i < count; i++)
            take_bulk_value(&rows, columns[i]);
        weir_text_add(&rows, "\n");
    }
    bool is_ended = at + DONE_SIZE == in.length && (uint8_t)in.bytes[at] == DONE;
    bool is_staged = strstr(copied, "#weir");
    copied = weir_text_keep(&rows, &arena);
    weir_text_add(&logged, is_staged ? copied : "");
    answer(is_staged ? "" : copied, DONE, true);
    hangs_up |= !is_ended;
}

/* A password has its nibbles swapped, and some bits flipped. */
static void log_login_text(size_t place, bool is_password)
{
    at = place;
    size_t start = take_number(2), length = take_number(2);
    weir_text_add(&logged, " ");
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)in.bytes[start + 2 * i], flipped = byte ^ 0xA5;
        weir_text_format(&logged, "%c", is_password ? (flipped >> 4 | flipped << 4) & 0xFF : byte);
    }
}

static void answer_login(void)
{
    enum { USER = 40, PASSWORD = 44, DATABASE = 68 };
    if (server.logs_logins) {
        weir_text_add(&logged, "login");
        log_login_text(USER, false);
        log_login_text(PASSWORD, true);
        log_login_text(DATABASE, false);
        weir_text_add(&logged, "\n");
    }
    PUT("\xe3\x08\0\x07\x05" COLLATION "\0\xad\x32\0\x01\x74\0\0\x04\x14");
    put_wide("Microsoft SQL Server", strlen("Microsoft SQL Server"));
    PUT("\x10\0\0\0");
    if (server.routes) {
        PUT("\xe3\x1c\0\x14\x17\0\0");
        put_number(port | strlen("localhost") << 16, 4);
        put_wide("localhost", strlen("localhost"));
        PUT("\0\0");
    }
    server.routes = false;
    put_done(DONE, 0, 0);
}

static void answer_request(int kind)
{
    at = 0;
    if (kind == SQL_BATCH || kind == RPC || kind == TRANSACTION)
        at = take_number(4); /* the size of its headers */
    if (kind == PRELOGIN) {  /* a version, and whether it requires encryption or has none */
        PUT("\0\0\x0b\0\x06\x01\0\x11\0\x01\xff\x10\0\0\0\0\0");
        put_number(server.name && !server.is_strict ? 3 : 2, 1);
    } else if (kind == LOGIN) {
        answer_login();
    } else if (kind == BULK) {
        answer_bulk();
    } else if (kind == SQL_BATCH) {
        const char *sql = take_text(in.length - at, 2);
        copied = weir_starts_with(sql, "INSERT BULK") ? sql : copied;
        answer(sql, DONE, true);
    } else if (kind == RPC) {
        while (at < in.length)
            answer_call();
    } else {
        weir_text_add(&logged, kind == TRANSACTION && take_number(2) == TM_COMMIT ? "committed\n" : "");
        put_done(DONE, kind == ATTENTION ? ATTENDED : 0, 0);
    }
}

static void serve(void)
{
    uint8_t packet[1 << 16];
    hangs_up = server.is_strict && !tds_start_tls(false);
    while (!hangs_up && tds_receive(packet, HEADER)) {
        size_t size = (size_t)(packet[2] << 8 | packet[3]) - HEADER;
        int kind = packet[0];
        if (!tds_receive(packet + HEADER, size) || (kind == BULK && !(packet[1] & 1) && size != PACKET - HEADER))
            return;
        weir_text_append(&in, (const char *)packet + HEADER, size);
        if (!(packet[1] & 1))
            continue;
        answer_request(kind);
        for (size_t sent = 0; sent + (hangs_up ? PACKET : 0) < out.length; sent += size) {
            size = out.length - sent < PACKET - HEADER ? out.length - sent : PACKET - HEADER;
            memcpy(packet,
                   (uint8_t[HEADER]){REPLY, sent + size == out.length, (uint8_t)((size + HEADER) >> 8),
                                     (uint8_t)(size + HEADER)},
                   HEADER);
            memcpy(packet + HEADER, out.bytes + sent, size);
            tds_send(packet, HEADER + size);
        }
        weir_text_truncate(&in, 0);
        weir_text_truncate(&out, 0);
        hangs_up |= kind == PRELOGIN && server.name && !server.is_strict && !tds_start_tls(true);
    }
}

static void *accept_clients(void *unused)
{
    for (; tds_accept(listener); tds_hang_up())
        serve();
    return unused;
}

unsigned tds_listen(struct fixture *fixture, const struct tds_rule *script, struct tds_server kind)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    rules = script;
    server = kind;
    copied = "";
    if (server.name)
        tds_make_certificate(server.name, server.has_expired ? -1 : 1);
    arena.memory = in.memory = out.memory = logged.memory = fixture->memory;
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 1) ||
                         getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}),
                     0);
    port = ntohs(address.sin_port);
    assert_int_equal(pthread_create(&thread, NULL, accept_clients, NULL), 0);
    return port;
}

const char *tds_start(struct fixture *fixture, const struct tds_rule *script)
{
    return weir_arena_format(&fixture->arena,
                             "type: odbc, user: u, connection_string: "
                             "'Driver=FreeTDS;Server=127.0.0.1;Port=%u;TDS_Version=7.4;ClientCharset=UTF-8'",
                             tds_listen(fixture, script, (struct tds_server){0}));
}

const char *tds_stop(struct fixture *fixture)
{
    shutdown(listener, SHUT_RDWR);
    pthread_join(thread, NULL);
    close(listener);
    tds_free_certificate();
    weir_arena_clear(&arena);
    weir_text_free(&in);
    weir_text_free(&out);
    return weir_text_finish(&logged, &fixture->arena);
}
