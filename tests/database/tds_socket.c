#include "database/tds_socket.h"

#include "support/folder.h"

#include <gnutls/x509.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static gnutls_certificate_credentials_t credentials;
static gnutls_session_t session;
static int client;
static bool wraps;
static size_t left_in_packet;

void tds_make_certificate(const char *name, int days_left)
{
    gnutls_x509_privkey_t key;
    gnutls_x509_crt_t certificate;
    char text[4096];
    gnutls_x509_privkey_init(&key);
    gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0);
    gnutls_x509_crt_init(&certificate);
    gnutls_x509_crt_set_version(certificate, 3);
    gnutls_x509_crt_set_serial(certificate, "\1", 1);
    gnutls_x509_crt_set_key(certificate, key);
    gnutls_x509_crt_set_dn(certificate, "O=test", NULL);
    gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, name, (unsigned)strlen(name),
                                         GNUTLS_FSAN_SET);
    gnutls_x509_crt_set_activation_time(certificate, time(NULL) - 10 * 86400L);
    gnutls_x509_crt_set_expiration_time(certificate, time(NULL) + days_left * 86400L);
    assert_int_equal(gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0), 0);
    assert_int_equal(gnutls_x509_crt_export(certificate, GNUTLS_X509_FMT_PEM, text, &(size_t){sizeof text}), 0);
    write_file("ca.pem", text);
    gnutls_certificate_allocate_credentials(&credentials);
    gnutls_certificate_set_x509_key(credentials, &certificate, 1, key);
    gnutls_x509_crt_deinit(certificate);
    gnutls_x509_privkey_deinit(key);
}

void tds_free_certificate(void)
{
    if (credentials)
        gnutls_certificate_free_credentials(credentials);
    credentials = NULL;
}

bool tds_accept(int listener)
{
    client = accept(listener, NULL, NULL);
    return client >= 0;
}

static ssize_t push(void *unused, const void *bytes, size_t size)
{
    (void)unused;
    if (wraps)
        send(client, (uint8_t[8]){18, 1, (uint8_t)((size + 8) >> 8), (uint8_t)(size + 8)}, 8, MSG_NOSIGNAL | MSG_MORE);
    return send(client, bytes, size, MSG_NOSIGNAL);
}

static ssize_t pull(void *unused, void *bytes, size_t size)
{
    (void)unused;
    uint8_t header[8];
    if (!wraps)
        return recv(client, bytes, size, 0);
    if (!left_in_packet && recv(client, header, sizeof header, MSG_WAITALL) == sizeof header && *header == 18)
        left_in_packet = (size_t)(header[2] << 8 | header[3]) - sizeof header;
    size = size < left_in_packet ? size : left_in_packet;
    left_in_packet -= size;
    return size ? recv(client, bytes, size, MSG_WAITALL) : 0;
}

bool tds_start_tls(bool is_wrapped)
{
    gnutls_init(&session, GNUTLS_SERVER);
    gnutls_set_default_priority(session);
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials);
    gnutls_handshake_set_timeout(session, 0);
    gnutls_transport_set_push_function(session, push);
    gnutls_transport_set_pull_function(session, pull);
    wraps = is_wrapped;
    left_in_packet = 0;
    bool is_agreed = gnutls_handshake(session) == 0;
    wraps = false;
    return is_agreed;
}

bool tds_receive(void *bytes, size_t size)
{
    for (char *at = bytes, *end = at + size; at < end;) {
        ssize_t got =
            session ? gnutls_record_recv(session, at, (size_t)(end - at)) : pull(NULL, at, (size_t)(end - at));
        if (got <= 0)
            return false;
        at += got;
    }
    return true;
}

void tds_send(const void *bytes, size_t size)
{
    if (session)
        gnutls_record_send(session, bytes, size);
    else
        push(NULL, bytes, size);
}

void tds_hang_up(void)
{
    if (session)
        gnutls_deinit(session);
    session = NULL;
    close(client);
}
