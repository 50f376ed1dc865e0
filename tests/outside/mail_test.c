#include "support/testing.h"

#include <string.h>

/* The proxy is one that libcurl would refuse, so using it would fail. */
static const char *send_mail(struct fixture *fixture, const char *server, const char *connection, const char *task,
                             const char *arguments, int status)
{
    write_file(
        "p.yaml",
        weir_format(
            &fixture->arena,
            "weir: 1\n"
            "parameters: {who: ann@example.com, what: x, token: '${env:PASSWORD}'}\n"
            "connections:\n"
            "  post: {type: smtp, host: 127.0.0.1, port: '${env:PORT}', from: Zoë <zoe@example.com>, %s}\n"
            "jobs: {main: {tasks: {tell: {type: mail, connection: post, to: '${who}', subject: '${what}', %s}}}}\n",
            connection, task));
    const char *output;
    int given =
        run_shell(fixture, &output,
                  "[ -f server.pem ] || openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes "
                  "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem 2>log; "
                  "PASSWORD='sesame 7' WRONG=barley9 PYTHONUTF8=1 no_proxy= NO_PROXY= all_proxy=none://unused "
                  "python3 -u '" WEIR_SOURCE_DIR "/tests/outside/smtp_server.py' %s weir run p.yaml %s",
                  server, arguments);
    if (given != status || strstr(output, "sesame") || strstr(output, "barley9"))
        fail_msg("exit %d: %s", given, output);
    return output;
}

static void a_mail_arrives_whole_over_tls(void **state)
{
    write_bytes("résumé \"1\".bin", "\0\xff.\r\n", 5);
    write_file("empty.csv", "");
    for (const char *const *tls = (const char *[]){"starttls", "implicit", NULL}; *tls; tls++) {
        const char *got = send_mail(
            *state, *tls,
            weir_label_format("tls: %s, ca_file: server.pem, user: zoe, password: '${env:PASSWORD}'", *tls).text,
            "cc: ['\"Doe, Bo\" <bo@example.com>'], bcc: cy@example.com, body: \"größe = 1 "
            "\\n.\\n--=_weir--\\n${token}\", "
            "attachments: ['résumé \"1\".bin', empty.csv]",
            "--set 'what=Überfällige Rechnungen für März: 12 € und 日本語の件名がここに続きます'", 0);
        assert_contains(got, "login: zoe over TLS\nMAIL FROM:<zoe@example.com>\nRCPT TO:<ann@example.com>\n"
                             "RCPT TO:<bo@example.com>\nRCPT TO:<cy@example.com>\n"
                             "headers: Date Message-ID From To Cc Subject Auto-Submitted MIME-Version Content-Type\n"
                             "From: Zoë <zoe@example.com>\nTo: ann@example.com\nCc: \"Doe, Bo\" <bo@example.com>\n"
                             "Subject: Überfällige Rechnungen für März: 12 € und 日本語の件名がここに続きます\n"
                             "None 'größe = 1 \\r\\n.\\r\\n--=_weir--\\r\\n***'\n"
                             "résumé \"1\".bin b'\\x00\\xff.\\r\\n'\nempty.csv b''\n");
    }
}

static void a_value_is_never_a_header_or_a_second_recipient(void **state)
{
    const char *got = send_mail(*state, "none", "tls: none", "", "--set 'what=a\nBcc: bo@example.com'", 0);
    assert_contains(got, "To: ann@example.com\nCc: None\nSubject: a Bcc: bo@example.com\n");
    for (const char *const *who = (const char *[]){"a@example.com, B <b@example.com>", "a@example.com\nBcc: b", NULL};
         *who; who++) {
        got = send_mail(*state, "none", "tls: none", "", weir_label_format("--set 'who=%s'", *who).text, 1);
        assert_contains(got, "is not one address");
        assert_null(strstr(got, "RCPT"));
    }
}

static void separators_split_a_list_of_recipients(void **state)
{
    const char *task = "separators: ';|', attachments: 'p.yaml|'";
    const char *got = send_mail(*state, "none", "tls: none", task, "--set 'who=a@example.com; b@example.com;'", 0);
    assert_contains(got, "RCPT TO:<a@example.com>\nRCPT TO:<b@example.com>\nheaders");
    assert_contains(send_mail(*state, "none", "tls: none", task, "--set 'who=;'", 1), "`to` holds no address");
}

static void tls_is_required_and_verified_by_default(void **state)
{
    const char *login = "user: zoe, password: '${env:PASSWORD}'", *got = send_mail(*state, "none", login, "", "", 1);
    assert_contains(got, "see the connection's tls");
    assert_null(strstr(got, "login:"));
    got = send_mail(*state, "starttls", login, "", "", 1);
    assert_contains(got, "name it as ca_file");
    assert_null(strstr(got, "login:"));
}

static void a_failure_gives_the_cause(void **state)
{
    assert_contains(send_mail(*state, "none", "tls: none", "cc: nobody@example.com", "", 1), "550 no such mailbox");
    assert_contains(send_mail(*state, "none", "tls: none, user: zoe, password: '${env:WRONG}'", "", "", 1),
                    "535 *** is wrong");
    assert_contains(send_mail(*state, "silent", "tls: none", "timeout: 0.2s", "", 1), "tell");
    const char *got = send_mail(*state, "none", "tls: none", "", "--dry-run", 0);
    assert_contains(got, "a dry run leaves out this mail task");
    assert_null(strstr(got, "MAIL"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_mail_arrives_whole_over_tls), FIXTURE_TEST(a_value_is_never_a_header_or_a_second_recipient),
        FIXTURE_TEST(separators_split_a_list_of_recipients), FIXTURE_TEST(tls_is_required_and_verified_by_default),
        FIXTURE_TEST(a_failure_gives_the_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
