#include "run/runner.h"

#include "io/mail/mail.h"
#include "plan/connection.h"
#include "plan/registry.h"
#include "weir/files.h"

static const char *const recipient_keys[] = {[MAIL_TO] = "to", [MAIL_CC] = "cc", [MAIL_BCC] = "bcc"};

static struct settings server_of(const struct settings *task)
{
    const char *name = setting_text(task, "connection");
    return (struct settings){weir_node_get(weir_node_get(task->plan->root, "connections"), name),
                             plan_connection_def(task->plan, name)->type.properties, task->plan};
}

static const char *sender_of(const struct settings *task)
{
    const char *own = setting_text(task, "from");
    return own ? own : weir_node_text(server_of(task).node, "from");
}

static bool check_address(struct check *check, const char *key, const char *text)
{
    struct weir_error error = {0};
    const char *separators = setting_text(&check->settings, "separators");
    return strstr(text, "${") || (separators && strpbrk(text, separators)) ||
           mailbox_parse(text, &(struct mailbox){0}, check->arena, &error) || check_error(check, key, &error);
}

static bool check_mail(struct check *check)
{
    for (int kind = 0; kind < RECIPIENT_KINDS; kind++) {
        size_t count;
        const struct weir_node *items = setting_items(&check->settings, recipient_keys[kind], &count);
        WEIR_EACH (item, items, count)
            if (!check_address(check, recipient_keys[kind], item->text))
                return false;
        if (count && !check->component->detail)
            check->component->detail = items->text;
    }
    const char *sender = sender_of(&check->settings);
    return sender ? check_address(check, "from", sender)
                  : check_problem(check, "from", "from is not set yet, here or on the connection");
}

/* The items, filled in and split. The list ends with a NULL, and is NULL on failure. */
static const char **read_list(struct attempt *attempt, const char *key, size_t *count, struct weir_error *error)
{
    struct weir_arena *arena = &attempt->arena;
    const char **texts = NULL, *separators = setting_text(&attempt->settings, "separators");
    size_t item_count;
    const struct weir_node *items = setting_items(&attempt->settings, key, &item_count);
    *count = 0;
    WEIR_EACH (item, items, item_count) {
        const char *text = plan_expand(attempt->settings.plan, item->text, EXPAND_TEXT, arena, error);
        if (!text) {
            weir_fail_within(error, "%s", key);
            return NULL;
        }
        do {
            text += separators ? strspn(text, " ") : 0;
            size_t length = strcspn(text, separators ? separators : "");
            if ((length || !separators) && WEIR_ARENA_EXTEND(arena, texts, *count))
                texts[(*count)++] = weir_arena_copy(arena, text, length);
            text += length;
        } while (*text++);
    }
    if (!WEIR_ARENA_EXTEND(arena, texts, *count) || arena->exhausted)
        return NULL;
    texts[*count] = NULL;
    return texts;
}

static bool read_mailbox(struct attempt *attempt, const char *key, const char *text, struct mailbox *mailbox,
                         struct weir_error *error)
{
    return (text && mailbox_parse(text, mailbox, &attempt->arena, error)) ||
           (error->message[0] && weir_fail_within(error, "%s", key));
}

static bool read_mail(struct attempt *attempt, struct mail *mail, struct weir_error *error)
{
    const struct settings *settings = &attempt->settings;
    struct weir_arena *arena = &attempt->arena;
    for (int kind = 0; kind < RECIPIENT_KINDS; kind++) {
        struct recipients *list = &mail->recipients[kind];
        const char **addresses = read_list(attempt, recipient_keys[kind], &list->count, error);
        if (!addresses || !(list->items = WEIR_ARENA_NEW(arena, struct mailbox, list->count)))
            return false;
        for (size_t i = 0; i < list->count; i++)
            if (!read_mailbox(attempt, recipient_keys[kind], addresses[i], &list->items[i], error))
                return false;
    }
    if (!mail->recipients[MAIL_TO].count)
        return weir_fail_setting(error, "to", "`to` holds no address");
    size_t count;
    const char **paths = read_list(attempt, "attachments", &count, error), *project = settings->plan->path;
    for (size_t i = 0; paths && i < count; i++)
        if (paths[i][0] != '/')
            paths[i] = weir_format(arena, "%.*s%s", (int)(weir_path_base_name(project) - project), project, paths[i]);
    return (mail->attachments = paths) &&
           read_mailbox(attempt, "from", plan_expand(settings->plan, sender_of(settings), EXPAND_TEXT, arena, error),
                        &mail->from, error) &&
           (mail->subject =
                plan_expand(settings->plan, setting_text(settings, "subject"), EXPAND_MESSAGE, arena, error)) &&
           (mail->body = plan_expand(settings->plan, setting_text(settings, "body"), EXPAND_MESSAGE, arena, error));
}

static bool run_mail(struct attempt *attempt, struct weir_error *error)
{
    struct mail mail = {0};
    struct weir_text message = {.memory = attempt->arena.memory};
    struct settings server = server_of(&attempt->settings);
    bool sent = read_mail(attempt, &mail, error) && mail_write(&mail, &message, error) &&
                smtp_send(&server, &mail, &message, &attempt->stopping, &attempt->arena, error);
    weir_text_free(&message);
    return sent;
}

const struct task_def mail_task = {
    .type = TASK_TYPE(
            .name = "mail", .title = "Mail", .summary = "Sends a mail, through an SMTP server",
            .synonyms = "send mail, email, notify",
            .manual = "Each item of `to`, `cc` and `bcc` is one address. See [Mail](jobs.md#mail).\n\n"
                      "```yaml\n"
                      "alert:\n"
                      "  type: mail\n"
                      "  after: load.failed\n"
                      "  connection: post\n"
                      "  to: [ops@example.com]\n"
                      "  subject: The load of ${file} failed\n"
                      "  body: ${System::ErrorDescription}\n"
                      "```\n",
            .properties = PROPERTIES(
                PROPERTY(.key = "connection", .kind = WEIR_PROPERTY_CONNECTION, .required = true,
                         .choices = CHOICES("smtp"), .help = "The mail server"),
                PROPERTY(.key = "to", .kind = WEIR_PROPERTY_TEMPLATES, .required = true,
                         .help = "The recipients, each as `ann@example.com` or `Ann <ann@example.com>`"),
                PROPERTY(.key = "subject", .kind = WEIR_PROPERTY_TEMPLATE, .required = true, .help = "One line"),
                PROPERTY(.key = "body", .kind = WEIR_PROPERTY_TEMPLATE, .help = "Plain text"),
                PROPERTY(.key = "attachments", .kind = WEIR_PROPERTY_TEMPLATES,
                         .help = "Files to send with it, of at most 25 MB in all"),
                PROPERTY(.key = "from", .kind = WEIR_PROPERTY_TEMPLATE, .help = "The sender, if not the connection's"),
                PROPERTY(.key = "cc", .kind = WEIR_PROPERTY_TEMPLATES, .advanced = true, .help = "Who gets a copy"),
                PROPERTY(.key = "bcc", .kind = WEIR_PROPERTY_TEMPLATES, .advanced = true,
                         .help = "Who gets a copy that the others are not told of"),
                PROPERTY(.key = "separators", .kind = WEIR_PROPERTY_TEXT, .advanced = true,
                         .help = "Characters at which each recipient and attachment is split, for a variable that "
                                 "lists several"))),
    .check = check_mail,
    .run = run_mail,
    .uses_data = true,
    .cannot_be_undone = true,
};
