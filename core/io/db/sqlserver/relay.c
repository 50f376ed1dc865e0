#include "io/db/sqlserver/sqlserver.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ERROR = 0xAA, INFO = 0xAB, LOGINACK = 0xAD, FEATUREEXTACK = 0xAE, ENVCHANGE = 0xE3, SSPI = 0xED };
enum { CHANGE_PACKET_SIZE = 4, CHANGE_ROUTING = 20, FEATURES_END = 0xFF, SMALLEST_PACKET = 512, USUAL_PACKET = 4096 };
enum { PACKET_ATTENTION = 6, CANCEL_MILLISECONDS = 5000 };

static size_t two_bytes(const uint8_t *at)
{
    return (size_t)(at[0] | at[1] << 8);
}

/* Keeps the ASCII of UTF-16. */
static void narrow(char text[256], const uint8_t *at, size_t units, const uint8_t *end)
{
    for (units = MIN(units, 255); units-- && at < end; at += 2)
        *text++ = (char)*at;
    *text = '\0';
}

static void read_change(struct tds_relay *relay, const uint8_t *at, const uint8_t *end, size_t *packet_size)
{
    char digits[256];
    if (end - at > 2 && *at == CHANGE_PACKET_SIZE) {
        narrow(digits, at + 2, at[1], end);
        *packet_size = MAX((uint16_t)strtoul(digits, NULL, 10), SMALLEST_PACKET);
    } else if (end - at > 8 && *at == CHANGE_ROUTING) {
        relay->route_port = (unsigned)two_bytes(at + 4);
        narrow(relay->route_host, at + 8, two_bytes(at + 6), end);
    }
}

/* False if FreeTDS must not see it: it would follow a route by itself, and so without encryption. */
static bool read_login_answer(struct tds_relay *relay, size_t size)
{
    const uint8_t *at = relay->packet + PACKET_HEADER, *end = relay->packet + size;
    size_t packet_size = USUAL_PACKET;
    bool is_accepted = false;
    while (end - at > 3 && memchr((uint8_t[]){ERROR, INFO, LOGINACK, FEATUREEXTACK, ENVCHANGE, SSPI}, *at, 6)) {
        int token = *at++;
        while (token == FEATUREEXTACK && end - at > 5 && *at != FEATURES_END)
            at += MIN(5 + two_bytes(at + 1), (size_t)(end - at));
        const uint8_t *next = at + MIN(token == FEATUREEXTACK ? 1 : 2 + two_bytes(at), (size_t)(end - at));
        if (token == ENVCHANGE)
            read_change(relay, at + 2, next, &packet_size);
        is_accepted |= token == LOGINACK;
        at = next;
    }
    relay->packet_size = is_accepted ? packet_size : 0;
    return !relay->route_port && relay->packet[1] & LAST_PACKET;
}

static bool pass_answer(struct tds_relay *relay, struct tds_stream *client)
{
    size_t size = tds_read_packet(&relay->server, relay->packet);
    return size && (relay->packet_size || read_login_answer(relay, size)) && tds_write(client, relay->packet, size);
}

/* The request that follows a bulk copy is only there to have FreeTDS read the server's answer to that. */
static bool pass_request(struct tds_relay *relay, struct tds_stream *client, bool *follows_bulk)
{
    size_t size = tds_read_packet(client, relay->packet);
    int type = *relay->packet;
    bool is_dropped = *follows_bulk && type != PACKET_BULK;
    *follows_bulk = type == PACKET_BULK;
    if (size && type == PACKET_PRELOGIN)
        return tds_write(client, relay->packet, write_prelogin(relay->packet, PACKET_REPLY, false));
    return size && (is_dropped || tds_write(&relay->server, relay->packet, size));
}

/* Whether its other end is one of this process's sockets. */
static bool is_own(int accepted)
{
    struct sockaddr_in ends[2] = {0}, others[2] = {0};
    socklen_t size = sizeof *ends;
    if (getpeername(accepted, (struct sockaddr *)&ends[0], &size) ||
        getsockname(accepted, (struct sockaddr *)&ends[1], &size))
        return false;
    for (int other = 0, count = getdtablesize(); other < count; other++)
        if (getsockname(other, (struct sockaddr *)&others[0], &(socklen_t){size}) == 0 &&
            getpeername(other, (struct sockaddr *)&others[1], &(socklen_t){size}) == 0 &&
            memcmp(ends, others, sizeof ends) == 0)
            return true;
    return false;
}

/* Any local user could connect to the port. Gives -1 once the listener is shut down. */
static int accept_own(int listener)
{
    int accepted;
    while ((accepted = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0 && !is_own(accepted))
        close(accepted);
    shutdown(listener, SHUT_RDWR);
    return accepted;
}

static void *pass_packets(void *context)
{
    struct tds_relay *relay = context;
    struct tds_stream client = {.socket = accept_own(relay->listener)};
    setsockopt(client.socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (bool is_open = client.socket >= 0, follows_bulk = false; is_open;) {
        struct pollfd ends[] = {{.fd = client.socket, .events = POLLIN},
                                {.fd = relay->server.socket, .events = POLLIN}};
        bool is_pending = relay->server.tls && tls_has_pending(relay->server.tls);
        bool was_cancelled = *relay->packet == PACKET_ATTENTION; /* and the server has said nothing since */
        int wait = is_pending ? 0 : was_cancelled ? CANCEL_MILLISECONDS : -1;
        if (poll(ends, WEIR_COUNT(ends), wait) == 0 && !is_pending)
            break;
        is_open = (!(is_pending || ends[1].revents) || pass_answer(relay, &client)) &&
                  (!ends[0].revents || pass_request(relay, &client, &follows_bulk));
    }
    shutdown(relay->server.socket, SHUT_RDWR);
    tds_close(&client);
    return NULL;
}

bool relay_start(struct tds_relay *relay, struct weir_error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    relay->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    relay->is_started = bind(relay->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                        listen(relay->listener, SOMAXCONN) == 0 &&
                        getsockname(relay->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
                        (errno = pthread_create(&relay->thread, NULL, pass_packets, relay)) == 0;
    relay->port = ntohs(address.sin_port);
    return relay->is_started || weir_fail(error, "cannot open a loopback port for FreeTDS: %s", strerror(errno));
}

void relay_stop(struct tds_relay *relay)
{
    if (relay->is_started) {
        shutdown(relay->listener, SHUT_RDWR);
        shutdown(relay->server.socket, SHUT_RDWR);
        pthread_join(relay->thread, NULL);
    }
    if (relay->listener >= 0)
        close(relay->listener);
    relay->listener = -1;
    relay->is_started = false;
    tds_close(&relay->server);
}
