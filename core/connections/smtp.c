#include "io/mail/mail.h"
#include "plan/component.h"
#include "plan/connection.h"
#include "project/passwords.h"

static bool check_login(const struct settings *settings, struct weir_error *error)
{
    if (spells_out_password(setting_text(settings, "host")))
        return weir_fail_setting(error, "host", "the host holds a password; give user, and password as ${env:NAME}");
    return !setting_node(settings, "password") || setting_node(settings, "user") ||
           weir_fail_setting(error, "password", "a password needs a user");
}

const struct connection_def smtp_connection = {
    .type = {.name = "smtp",
             .title = "Mail server",
             .summary = "An SMTP server, for Mail tasks",
             .manual = "The server's certificate and name are always verified. No proxy is used. It needs libcurl.\n\n"
                       "```yaml\n"
                       "connections:\n"
                       "  post:\n"
                       "    type: smtp\n"
                       "    host: mail.example.com\n"
                       "    from: Loads <loads@example.com>\n"
                       "    user: loads\n"
                       "    password: ${env:MAIL_PASSWORD}\n"
                       "```\n",
             .properties = PROPERTIES(
                 PROPERTY(.key = "host", .kind = WEIR_PROPERTY_TEXT, .required = true,
                          .help = "The server's name or address"),
                 PROPERTY(.key = "from", .kind = WEIR_PROPERTY_TEXT, .help = "The sender, for tasks that name none"),
                 PROPERTY(.key = "tls", .kind = WEIR_PROPERTY_CHOICE, .default_value = "starttls",
                          .choices =
                              CHOICES([SMTP_STARTTLS] = "starttls", [SMTP_IMPLICIT] = "implicit", [SMTP_NONE] = "none"),
                          .help = "Encrypts after the greeting (port 587), from the start (465), or not at all (25)"),
                 PROPERTY(.key = "port", .kind = WEIR_PROPERTY_TEXT,
                          .help = "The server's port, if not the usual one for tls"),
                 PROPERTY(.key = "user", .kind = WEIR_PROPERTY_TEXT, .help = "The name to log in with"),
                 PROPERTY(.key = "password", .kind = WEIR_PROPERTY_SECRET,
                          .help = "${env:NAME}, the environment variable that holds the password"),
                 PROPERTY(.key = "ca_file", .kind = WEIR_PROPERTY_READ_PATH, .advanced = true,
                          .help = "A PEM file of certificates to trust, for a server of your own"))},
    .on_server = true,
    .check = check_login,
};
