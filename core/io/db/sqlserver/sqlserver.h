/* The sqlserver driver: the ODBC driver on FreeTDS's library, which it loads with no driver manager.
 *
 * FreeTDS logs in and runs the SQL. But only a freetds.conf can have it verify a certificate, and its bulk copy
 * overruns on long values and leaves out the token that ends the rows. So weir holds the socket to the server and its
 * TLS, passes FreeTDS's packets along, and writes those of a bulk copy itself. Names and numbers are those of [MS-TDS].
 */
#pragma once

#include "io/db/odbc/odbc.h"
#include "io/db/tsql/login.h"
#include "io/db/tsql/tsql.h"

enum { PACKET_REPLY = 4, PACKET_BULK = 7, PACKET_PRELOGIN = 18 };
enum { PACKET_HEADER = 8, LAST_PACKET = 1, MAX_PACKET = UINT16_MAX };

static inline void packet_set_header(uint8_t *packet, int type, bool is_last, size_t size)
{
    memcpy(packet, (uint8_t[PACKET_HEADER]){(uint8_t)type, is_last, (uint8_t)(size >> 8), (uint8_t)size, [6] = 1},
           PACKET_HEADER);
}

/* ---- stream.c and tls.c */

/* A socket, which may be encrypted. Its calls block, and serve one thread at a time. */
struct tds_stream {
    int socket; /* or -1 */
    struct tds_tls *tls;
};

bool tds_write(struct tds_stream *stream, const void *bytes, size_t size);
/* `packet` has room for MAX_PACKET. Gives its size, or 0 on failure. */
size_t tds_read_packet(struct tds_stream *stream, uint8_t *packet);
/* Connects, and agrees on encryption. Sets the login's port, and its spn if Kerberos needs one. `packet` is scratch. */
bool tds_open(struct tds_stream *stream, struct tsql_login *login, uint8_t *packet, struct weir_arena *arena,
              struct weir_error *error);
/* Also after a failure. */
void tds_close(struct tds_stream *stream);
/* Either side's first packet, and its size. */
size_t write_prelogin(uint8_t *packet, int type, bool encrypts);

bool tls_start(struct tds_stream *stream, const struct tsql_login *login, struct weir_arena *arena,
               struct weir_error *error);
/* As send and recv. */
ssize_t tls_send(struct tds_tls *tls, const void *bytes, size_t size);
ssize_t tls_receive(struct tds_tls *tls, void *bytes, size_t size);
bool tls_has_pending(struct tds_tls *tls);
void tls_free(struct tds_tls *tls);

/* ---- relay.c */

/* A thread that passes packets between one of FreeTDS's connections, which comes to a loopback port, and the server. */
struct tds_relay {
    SQLHDBC connection;
    struct tds_stream server;
    int listener;
    unsigned port; /* of that */
    pthread_t thread;
    bool is_started;
    struct weir_arena arena;
    struct tds_relay *next;

    /* From the answer to the login */
    _Atomic size_t packet_size;
    char route_host[256]; /* where the server sends the client on to, */
    unsigned route_port;  /* or 0 */

    uint8_t packet[MAX_PACKET];
};

bool relay_start(struct tds_relay *relay, struct weir_error *error);
/* Also after a failure. */
void relay_stop(struct tds_relay *relay);

/* ---- connect.c */

const char *sqlserver_locate(const struct session *session, struct weir_arena *arena, struct weir_error *error);
bool sqlserver_log_in(struct database *database, SQLHDBC connection, struct weir_error *error);
void sqlserver_log_out(struct database *database, SQLHDBC connection);
struct tds_relay *relay_of(const struct database *database, SQLHDBC connection);

/* ---- bulk.c */

/* How a target's values are sent. */
struct bulk_column {
    uint8_t type;
    uint8_t scale;
    uint16_t size;
    bool is_converted; /* the table's type is not the one that is sent */
    bool never_null;
    struct weir_label declaration;
};

struct bulk_column bulk_column_for(const struct database_column *column);

/* The bulk copy that is under way on the main connection. */
struct bulk_stream {
    struct database_writer *writer; /* NULL if there is none */
    int socket;
    size_t packet_size, rows;
    struct database_chunk unsent; /* after room for a header */
};

struct sqlserver_link {
    struct odbc_link odbc;
    struct tds_relay *relays;
    struct bulk_stream bulk;
    unsigned stages; /* how many it has made */
};

static inline struct sqlserver_link *sqlserver_link_of(const struct database *database)
{
    return database->state;
}

/* Begins the writer's bulk copy, unless that is under way. */
bool bulk_add(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error);
/* Only then does the server tell of a row that it refuses. */
bool bulk_end(struct database *database, struct weir_error *error);

/* ---- load.c */

struct sqlserver_inserter {
    struct odbc_inserter odbc;
    struct bulk_column *columns;
    const char *insert_bulk;
    const char *stage, *empty_stage; /* a temporary table and the SQL that moves its rows on; or NULL */
};

bool sqlserver_open_table(struct database_writer *writer, struct weir_error *error);
bool sqlserver_load_rows(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error);
bool sqlserver_finish_table(struct database_writer *writer, struct weir_error *error);
