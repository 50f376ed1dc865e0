#include "io/db/sqlserver/sqlserver.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BROWSER_SECONDS = 3, BROWSER_PORT = 1434 };
enum { OPTION_VERSION, OPTION_ENCRYPTION, OPTION_SIZE = 5, OPTIONS_END = 0xFF };
enum { ENCRYPT_ON = 1, ENCRYPT_NOT_SUPPORTED = 2, ENCRYPT_REQUIRED = 3 };

bool tds_write(struct tds_stream *stream, const void *bytes, size_t size)
{
    for (const char *at = bytes, *end = at + size; at < end;) {
        size_t left = (size_t)(end - at);
        ssize_t sent = stream->tls ? tls_send(stream->tls, at, left) : send(stream->socket, at, left, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        at += MAX(sent, 0);
    }
    return true;
}

static bool tds_read(struct tds_stream *stream, uint8_t *bytes, size_t size)
{
    while (size) {
        ssize_t got = stream->tls ? tls_receive(stream->tls, bytes, size) : recv(stream->socket, bytes, size, 0);
        if (!got || (got < 0 && errno != EINTR))
            return false;
        bytes += MAX(got, 0);
        size -= (size_t)MAX(got, 0);
    }
    return true;
}

size_t tds_read_packet(struct tds_stream *stream, uint8_t *packet)
{
    size_t size = tds_read(stream, packet, PACKET_HEADER) ? (size_t)(packet[2] << 8 | packet[3]) : 0;
    return size >= PACKET_HEADER && tds_read(stream, packet + PACKET_HEADER, size - PACKET_HEADER) ? size : 0;
}

/* 0 is for ever. */
static void set_timeout(int socket, int seconds)
{
    struct timeval time = {.tv_sec = seconds};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time);
}

/* Leaves the cause in errno if it gives -1. */
static int connect_to(const struct addrinfo *address, int type, unsigned port, int seconds)
{
    struct sockaddr_storage place;
    memcpy(&place, address->ai_addr, address->ai_addrlen);
    ((struct sockaddr_in *)&place)->sin_port = htons((uint16_t)port); /* IPv6 has it in the same place */
    int connected = socket(address->ai_family, type | SOCK_CLOEXEC, 0);
    set_timeout(connected, seconds);
    if (connected < 0 || connect(connected, (struct sockaddr *)&place, address->ai_addrlen) == 0)
        return connected;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(connected);
    errno = cause;
    return -1;
}

/* See [MC-SQLR]. Gives 0 if there is no answer. */
static unsigned ask_browser(const struct addrinfo *address, const char *instance)
{
    enum { ANSWER_HEADER = 3 };
    char answer[1024] = "";
    struct weir_label question = weir_label_format("\4%s", instance);
    int browser = connect_to(address, SOCK_DGRAM, BROWSER_PORT, BROWSER_SECONDS);
    if (browser < 0)
        return 0;
    if (send(browser, question.text, strlen(question.text) + 1, 0) > 0)
        recv(browser, answer, sizeof answer - 1, 0);
    close(browser);
    const char *port = strcasestr(answer + ANSWER_HEADER, ";tcp;");
    return port ? (uint16_t)strtoul(port + strlen(";tcp;"), NULL, 10) : 0;
}

static bool dial(struct tds_stream *stream, struct tsql_login *login, struct weir_arena *arena,
                 struct weir_error *error)
{
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_CANONNAME};
    int status = getaddrinfo(login->host, NULL, &hints, &found);
    if (status || !found)
        return weir_fail(error, "cannot find the host %s: %s", login->host, gai_strerror(status));
    unsigned port = login->port ? (unsigned)strtoul(login->port, NULL, 10) : login->instance ? 0 : 1433;
    for (const struct addrinfo *address = found; !port && address; address = address->ai_next)
        port = ask_browser(address, login->instance);
    for (const struct addrinfo *address = found; port && address && stream->socket < 0; address = address->ai_next)
        stream->socket = connect_to(address, SOCK_STREAM, port, LOGIN_SECONDS);
    int cause = errno;
    const char *full_name = strchr(login->host, '.') ? login->host : found->ai_canonname;
    login->port = weir_arena_format(arena, "%u", port);
    login->spn = login->spn ? login->spn : weir_arena_format(arena, "MSSQLSvc/%s:%u", full_name, port);
    freeaddrinfo(found);
    if (!port)
        return weir_fail(error, "the SQL Server Browser on %s (UDP port %d) gave no port for the instance %s; set port",
                         login->host, BROWSER_PORT, login->instance);
    if (stream->socket < 0)
        return weir_fail(error, "%s, port %u: %s", login->host, port, strerror(cause));
    /* As Microsoft's clients do, so that a server which has gone is noticed. */
    setsockopt(stream->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(stream->socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    setsockopt(stream->socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){3}, sizeof(int));
    setsockopt(stream->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return !arena->exhausted;
}

size_t write_prelogin(uint8_t *packet, int type, bool encrypts)
{
    /* Each option has the place and the size of its value. */
    const uint8_t body[] = {OPTION_VERSION,
                            0,
                            11,
                            0,
                            6,
                            OPTION_ENCRYPTION,
                            0,
                            17,
                            0,
                            1,
                            OPTIONS_END,
                            9,
                            0,
                            0,
                            0,
                            0,
                            0,
                            encrypts ? ENCRYPT_ON : ENCRYPT_NOT_SUPPORTED};
    packet_set_header(packet, type, true, PACKET_HEADER + sizeof body);
    memcpy(packet + PACKET_HEADER, body, sizeof body);
    return PACKET_HEADER + sizeof body;
}

static bool exchange_prelogin(struct tds_stream *stream, const struct tsql_login *login, uint8_t *packet,
                              bool *encrypts, struct weir_error *error)
{
    const uint8_t *body = packet + PACKET_HEADER;
    size_t size = tds_write(stream, packet, write_prelogin(packet, PACKET_PRELOGIN, *encrypts))
                      ? tds_read_packet(stream, packet)
                      : 0;
    size = size && *packet == PACKET_REPLY ? size - PACKET_HEADER : 0;
    for (size_t at = 0; at + OPTION_SIZE <= size && body[at] != OPTIONS_END; at += OPTION_SIZE) {
        size_t place = (size_t)(body[at + 1] << 8 | body[at + 2]);
        if (body[at] == OPTION_ENCRYPTION && place < size) {
            *encrypts = body[place] == ENCRYPT_ON || body[place] == ENCRYPT_REQUIRED;
            return true;
        }
    }
    return weir_fail(error, "%s, port %s, does not answer as SQL Server does", login->host, login->port);
}

static bool agree_on_encryption(struct tds_stream *stream, struct tsql_login *login, uint8_t *packet,
                                struct weir_arena *arena, struct weir_error *error)
{
    bool encrypts = true;
    if (login->encryption == ENCRYPTION_STRICT)
        return tls_start(stream, login, arena, error) && exchange_prelogin(stream, login, packet, &encrypts, error);
    if (!exchange_prelogin(stream, login, packet, &encrypts, error))
        return false;
    if (!encrypts && login->encryption != ENCRYPTION_OPTIONAL)
        return weir_fail(error,
                         "%s does not offer encryption; give it a certificate, or set encryption: optional to send the "
                         "password and the rows in the clear",
                         login->host);
    if (!encrypts) { /* the server hangs up on a client that asked for it */
        tds_close(stream);
        if (!dial(stream, login, arena, error) || !exchange_prelogin(stream, login, packet, &encrypts, error))
            return false;
    }
    return !encrypts || tls_start(stream, login, arena, error);
}

bool tds_open(struct tds_stream *stream, struct tsql_login *login, uint8_t *packet, struct weir_arena *arena,
              struct weir_error *error)
{
    if (!dial(stream, login, arena, error) || !agree_on_encryption(stream, login, packet, arena, error))
        return false;
    set_timeout(stream->socket, 0);
    return true;
}

void tds_close(struct tds_stream *stream)
{
    if (stream->tls)
        tls_free(stream->tls);
    if (stream->socket >= 0)
        close(stream->socket);
    *stream = (struct tds_stream){.socket = -1};
}
