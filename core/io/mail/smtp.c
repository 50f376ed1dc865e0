#include "io/mail/mail.h"

#include "base/host.h"
#include "io/db/library.h"
#include "io/db/secrets.h"

#include <stdio.h>
#include <string.h>

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

enum { CONNECT_SECONDS = 30, SILENT_SECONDS = 120 };

struct libcurl {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *handle, CURLoption option, ...);
    CURLcode (*perform)(CURL *handle);
    void (*cleanup)(CURL *handle);
    const char *(*strerror)(CURLcode code);
};

static const struct library_function functions[] = {{"curl_easy_init", offsetof(struct libcurl, init)},
                                                    {"curl_easy_setopt", offsetof(struct libcurl, set)},
                                                    {"curl_easy_perform", offsetof(struct libcurl, perform)},
                                                    {"curl_easy_cleanup", offsetof(struct libcurl, cleanup)},
                                                    {"curl_easy_strerror", offsetof(struct libcurl, strerror)}};
static const struct library libcurl = {"libcurl.so.4", "libcurl4", functions, WEIR_COUNT(functions)};

struct smtp_transfer {
    enum smtp_security security;
    const char *url, *user, *password, *ca_file;
    struct curl_slist *recipients;
    const char *unsent;
    size_t unsent_bytes;
    const atomic_bool *stopping;
    char refusal[200], cause[CURL_ERROR_SIZE];
};

static size_t give_message(char *bytes, size_t size, size_t count, void *context)
{
    struct smtp_transfer *transfer = context;
    size_t length = MIN(size * count, transfer->unsent_bytes);
    memcpy(bytes, transfer->unsent, length);
    transfer->unsent += length;
    transfer->unsent_bytes -= length;
    return length;
}

/* libcurl's own message has only the code of a refusal. */
static size_t take_reply(char *line, size_t size, size_t count, void *context)
{
    struct smtp_transfer *transfer = context;
    if (count && (line[0] == '4' || line[0] == '5')) {
        snprintf(transfer->refusal, sizeof transfer->refusal, "%.*s", (int)count, line);
        transfer->refusal[strcspn(transfer->refusal, "\r\n")] = '\0';
    }
    return size * count;
}

static int is_stopped(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return *((struct smtp_transfer *)context)->stopping;
}

static bool read_server(const struct settings *server, struct smtp_transfer *transfer, struct weir_arena *arena,
                        struct weir_error *error)
{
    static const int usual_ports[] = {[SMTP_STARTTLS] = 587, [SMTP_IMPLICIT] = 465, [SMTP_NONE] = 25};
    const char *host, *port_text;
    if (!(host = setting_expanded(server, "host", arena, error)) ||
        !(port_text = setting_expanded(server, "port", arena, error)) ||
        !(transfer->user = setting_expanded(server, "user", arena, error)) ||
        !(transfer->password = setting_expanded(server, "password", arena, error)) ||
        !(transfer->ca_file = setting_path(server, "ca_file", arena, error)))
        return false;
    transfer->security = (enum smtp_security)setting_choice(server, "tls");
    int64_t port = usual_ports[transfer->security];
    bool is_ipv6 = strchr(host, ':') != strrchr(host, ':');
    if (!host[0] || strpbrk(host, is_ipv6 ? "/@?#[]%\\ " : "/@?#[]%\\ :"))
        return weir_fail(error, "the host must be a name or an address alone, such as mail.example.com");
    if (port_text[0] && (!text_as_int(port_text, &port) || port < 1 || port > UINT16_MAX))
        return weir_fail(error, "the port must be a number from 1 to 65535, not %s", port_text);
    if (transfer->password[0] && transfer->security == SMTP_NONE &&
        text_as_choice(host, (const char *[]){"localhost", "127.0.0.1", "::1", NULL}) < 0)
        return weir_fail(error, "with tls: none the password would cross the network as it is; turn tls on");
    transfer->url = weir_arena_format(arena, is_ipv6 ? "%s://[%s]:%d" : "%s://%s:%d",
                                      transfer->security == SMTP_IMPLICIT ? "smtps" : "smtp", host, (int)port);
    return transfer->url != NULL;
}

static bool list_recipients(const struct mail *mail, struct curl_slist **link, struct weir_arena *arena)
{
    WEIR_EACH (kind, mail->recipients, RECIPIENT_KINDS) {
        WEIR_EACH (mailbox, kind->items, kind->count) {
            if (!(*link = WEIR_ARENA_NEW(arena, struct curl_slist, 1)))
                return false;
            (*link)->data = (char *)mailbox->address;
            link = &(*link)->next;
        }
    }
    return true;
}

static CURLcode send_with(const struct libcurl *curl, CURL *handle, const char *sender, struct smtp_transfer *transfer)
{
    /* An empty proxy is none, whatever the environment says. Certificates and names are verified by default. */
    bool failed = curl->set(handle, CURLOPT_URL, transfer->url) || curl->set(handle, CURLOPT_PROXY, "") ||
                  curl->set(handle, CURLOPT_USE_SSL,
                            (long)(transfer->security == SMTP_NONE ? CURLUSESSL_NONE : CURLUSESSL_ALL)) ||
                  (transfer->ca_file[0] && curl->set(handle, CURLOPT_CAINFO, transfer->ca_file)) ||
                  (transfer->user[0] && (curl->set(handle, CURLOPT_USERNAME, transfer->user) ||
                                         curl->set(handle, CURLOPT_PASSWORD, transfer->password))) ||
                  curl->set(handle, CURLOPT_MAIL_FROM, sender) ||
                  curl->set(handle, CURLOPT_MAIL_RCPT, transfer->recipients);
    curl->set(handle, CURLOPT_NOSIGNAL, 1L);
    curl->set(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl->set(handle, CURLOPT_SERVER_RESPONSE_TIMEOUT, (long)SILENT_SECONDS);
    curl->set(handle, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    curl->set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl->set(handle, CURLOPT_UPLOAD, 1L);
    curl->set(handle, CURLOPT_READFUNCTION, give_message);
    curl->set(handle, CURLOPT_READDATA, transfer);
    curl->set(handle, CURLOPT_HEADERFUNCTION, take_reply);
    curl->set(handle, CURLOPT_HEADERDATA, transfer);
    curl->set(handle, CURLOPT_NOPROGRESS, 0L);
    curl->set(handle, CURLOPT_XFERINFOFUNCTION, is_stopped);
    curl->set(handle, CURLOPT_XFERINFODATA, transfer);
    curl->set(handle, CURLOPT_ERRORBUFFER, transfer->cause);
    return failed ? CURLE_FAILED_INIT : curl->perform(handle);
}

bool smtp_send(const struct settings *server, const struct mail *mail, const struct weir_text *message,
               const atomic_bool *stopping, struct weir_arena *arena, struct weir_error *error)
{
    struct smtp_transfer transfer = {.unsent = message->bytes, .unsent_bytes = message->length, .stopping = stopping};
    struct libcurl curl;
    if (!read_server(server, &transfer, arena, error) || !list_recipients(mail, &transfer.recipients, arena) ||
        !library_load(&libcurl, &curl, error))
        return error->message[0] && weir_fail_within(error, "%s", server->node->key);
    CURL *handle = curl.init();
    CURLcode code = handle ? send_with(&curl, handle, mail->from.address, &transfer) : CURLE_FAILED_INIT;
    curl.cleanup(handle);
    if (code == CURLE_OK)
        return true;
    const char *advice = code == CURLE_PEER_FAILED_VERIFICATION ? "; if its certificate is your own, name it as ca_file"
                         : code == CURLE_USE_SSL_FAILED         ? "; see the connection's tls and port"
                                                                : "";
    weir_fail(error, "cannot send through %s: %s%s%s%s", transfer.url,
              transfer.cause[0] ? transfer.cause : curl.strerror(code),
              transfer.refusal[0] ? "; the server said: " : "", transfer.refusal, advice);
    secrets_hide_values(server, error->message);
    return false;
}
