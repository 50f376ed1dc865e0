/* Before TDS 8, the handshake travels inside PRELOGIN packets. After it, packets travel inside TLS. */
#include "io/db/library.h"
#include "io/db/sqlserver/sqlserver.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <sys/socket.h>

/* clang-format off */
#define GNUTLS_FUNCTIONS(F)                                                                                            \
    F(alpn_set_protocols) F(certificate_allocate_credentials) F(certificate_free_credentials)                          \
    F(certificate_set_x509_system_trust) F(certificate_set_x509_trust_file) F(credentials_set) F(deinit) F(handshake)  \
    F(init) F(priority_set_direct) F(record_check_pending) F(record_recv) F(record_send) F(server_name_set)            \
    F(session_get_verify_cert_status) F(session_set_verify_cert) F(strerror) F(transport_set_ptr)                      \
    F(transport_set_pull_function) F(transport_set_push_function) F(handshake_set_timeout)
/* clang-format on */

#define GNUTLS_POINTER(name) __typeof__(gnutls_##name) *(name);
#define GNUTLS_ENTRY(name) {"gnutls_" #name, offsetof(struct gnutls_library, name)},

struct gnutls_library {
    GNUTLS_FUNCTIONS(GNUTLS_POINTER)
};

static const struct library_function functions[] = {GNUTLS_FUNCTIONS(GNUTLS_ENTRY)};
static const struct library gnutls = {"libgnutls.so.30", "libgnutls30", functions, WEIR_COUNT(functions)};

struct tds_tls {
    struct gnutls_library api;
    gnutls_session_t session;
    gnutls_certificate_credentials_t credentials;
    struct tds_stream plain;

    /* While the handshake is wrapped: */
    bool is_wrapped;
    uint8_t sent[4096]; /* a packet that goes once an answer is wanted */
    size_t sent_size;
    uint8_t *received;
    size_t received_size, taken;
};

static bool send_wrapped(struct tds_tls *tls, bool is_last)
{
    size_t size = PACKET_HEADER + tls->sent_size;
    packet_set_header(tls->sent, PACKET_PRELOGIN, is_last, size);
    tls->sent_size = 0;
    return size == PACKET_HEADER || tds_write(&tls->plain, tls->sent, size);
}

static ssize_t push(void *context, const void *bytes, size_t size)
{
    struct tds_tls *tls = context;
    if (!tls->is_wrapped)
        return send(tls->plain.socket, bytes, size, MSG_NOSIGNAL);
    if (PACKET_HEADER + tls->sent_size == sizeof tls->sent && !send_wrapped(tls, false))
        return -1;
    size = MIN(size, sizeof tls->sent - PACKET_HEADER - tls->sent_size);
    memcpy(tls->sent + PACKET_HEADER + tls->sent_size, bytes, size);
    tls->sent_size += size;
    return (ssize_t)size;
}

static ssize_t pull(void *context, void *bytes, size_t size)
{
    struct tds_tls *tls = context;
    if (!tls->is_wrapped)
        return recv(tls->plain.socket, bytes, size, 0);
    if (tls->taken == tls->received_size) {
        if (!send_wrapped(tls, true) || !(tls->received_size = tds_read_packet(&tls->plain, tls->received)))
            return 0;
        tls->taken = PACKET_HEADER;
    }
    size = MIN(size, tls->received_size - tls->taken);
    memcpy(bytes, tls->received + tls->taken, size);
    tls->taken += size;
    return (ssize_t)size;
}

static bool load_authorities(struct tds_tls *tls, const char *ca_file, struct weir_error *error)
{
    if (!ca_file) { /* with none, no certificate is trusted */
        tls->api.certificate_set_x509_system_trust(tls->credentials);
        return true;
    }
    return tls->api.certificate_set_x509_trust_file(tls->credentials, ca_file, GNUTLS_X509_FMT_PEM) > 0 ||
           weir_fail(error, "cannot read a certificate in PEM form from %s", ca_file);
}

static bool fail_handshake(struct tds_tls *tls, int status, const char *name, struct weir_error *error)
{
    if (status != GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR)
        return weir_fail(error, "cannot agree on TLS 1.2 or later with %s: %s", name,
                         status == GNUTLS_E_AGAIN ? "it gave no answer" : tls->api.strerror(status));
    unsigned faults = tls->api.session_get_verify_cert_status(tls->session) & ~(unsigned)GNUTLS_CERT_INVALID;
    if (faults == GNUTLS_CERT_UNEXPECTED_OWNER)
        return weir_fail(
            error, "the server's certificate is not for %s; use its own name as host, or set certificate_name", name);
    if (faults & (GNUTLS_CERT_EXPIRED | GNUTLS_CERT_NOT_ACTIVATED))
        return weir_fail(error, "the certificate of %s has expired, or is not yet valid", name);
    return weir_fail(error,
                     "the certificate of %s is not signed by a trusted authority; name that authority's certificate as "
                     "ca_file, or set encryption: trust to take any certificate",
                     name);
}

bool tls_start(struct tds_stream *stream, const struct tsql_login *login, struct weir_arena *arena,
               struct weir_error *error)
{
    const char *name = login->certificate_name ? login->certificate_name : login->host;
    bool is_strict = login->encryption == ENCRYPTION_STRICT,
         verifies = is_strict || login->encryption == ENCRYPTION_VERIFY;
    struct tds_tls *tls = WEIR_ARENA_NEW(arena, struct tds_tls, 1);
    if (!tls || !(tls->received = weir_arena_alloc(arena, 1, MAX_PACKET)) || !library_load(&gnutls, &tls->api, error))
        return false;
    const struct gnutls_library *api = &tls->api;
    tls->plain = *stream;
    tls->is_wrapped = !is_strict;
    stream->tls = tls;
    if (api->certificate_allocate_credentials(&tls->credentials) < 0 || api->init(&tls->session, GNUTLS_CLIENT) < 0 ||
        (verifies && !load_authorities(tls, login->ca_file, error)))
        return false;
    if (verifies)
        api->session_set_verify_cert(tls->session, name, 0);
    if (is_strict)
        api->alpn_set_protocols(tls->session, &(gnutls_datum_t){(unsigned char *)"tds/8.0", strlen("tds/8.0")}, 1, 0);
    api->server_name_set(tls->session, GNUTLS_NAME_DNS, login->host, strlen(login->host));
    api->credentials_set(tls->session, GNUTLS_CRD_CERTIFICATE, tls->credentials);
    api->handshake_set_timeout(tls->session, 0); /* the socket has one */
    api->transport_set_ptr(tls->session, tls);
    api->transport_set_push_function(tls->session, push);
    api->transport_set_pull_function(tls->session, pull);
    int status = api->priority_set_direct(
        tls->session,
        is_strict ? "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2" : "NORMAL:%COMPAT:-VERS-ALL:+VERS-TLS1.2", NULL);
    if (status == 0)
        while ((status = api->handshake(tls->session)) == GNUTLS_E_INTERRUPTED ||
               status == GNUTLS_E_WARNING_ALERT_RECEIVED)
            continue;
    tls->is_wrapped = false;
    return status == 0 || fail_handshake(tls, status, name, error);
}

static ssize_t as_system_call(ssize_t result)
{
    errno = result == GNUTLS_E_INTERRUPTED ? EINTR : EIO;
    return MAX(result, -1);
}

ssize_t tls_send(struct tds_tls *tls, const void *bytes, size_t size)
{
    return as_system_call(tls->api.record_send(tls->session, bytes, size));
}

ssize_t tls_receive(struct tds_tls *tls, void *bytes, size_t size)
{
    ssize_t result;
    do /* TLS 1.3 asks for another try after a session ticket; the socket does so when its time is up */
        errno = 0;
    while ((result = tls->api.record_recv(tls->session, bytes, size)) == GNUTLS_E_AGAIN && errno != EAGAIN);
    return as_system_call(result);
}

bool tls_has_pending(struct tds_tls *tls)
{
    return tls->api.record_check_pending(tls->session) > 0;
}

void tls_free(struct tds_tls *tls)
{
    if (tls->session)
        tls->api.deinit(tls->session);
    if (tls->credentials)
        tls->api.certificate_free_credentials(tls->credentials);
}
