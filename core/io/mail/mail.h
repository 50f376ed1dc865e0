/* Writing a mail, and handing it to an SMTP server. */
#pragma once

#include "plan/settings.h"

struct mailbox {
    const char *name, *address; /* the name may be "" */
};

/* Reads `ann@example.com` or `Ann <ann@example.com>`. Anything that could pass for a second address is refused. */
bool mailbox_parse(const char *text, struct mailbox *mailbox, struct weir_arena *arena, struct weir_error *error);

enum recipient_kind { MAIL_TO, MAIL_CC, MAIL_BCC, RECIPIENT_KINDS };

struct mail {
    struct mailbox from;
    struct recipients {
        struct mailbox *items;
        size_t count;
    } recipients[RECIPIENT_KINDS];
    const char *subject, *body;
    const char *const *attachments; /* paths; NULL-terminated */
};

/* Appends the message. Every text is encoded, so that none can end its header or part. */
bool mail_write(const struct mail *mail, struct weir_text *message, struct weir_error *error);

enum smtp_security { SMTP_STARTTLS, SMTP_IMPLICIT, SMTP_NONE };

/* `server` is an smtp connection's settings. */
bool smtp_send(const struct settings *server, const struct mail *mail, const struct weir_text *message,
               const atomic_bool *stopping, struct weir_arena *arena, struct weir_error *error);
