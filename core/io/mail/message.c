#include "io/mail/mail.h"

#include "base/file.h"
#include "base/host.h"
#include "data/values/parse.h"

#include <nettle/base64.h>
#include <sys/random.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
/* Neither base64 nor quoted-printable can spell "=_". */
#define BOUNDARY "=_weir"
#define MAX_ATTACHED_BYTES (25 * MEGABYTE)

enum { BYTES_IN_A_LINE = 57, BYTES_IN_A_WORD = 39, LONGEST_LINE = 72 };

bool mailbox_parse(const char *text, struct mailbox *mailbox, struct weir_arena *arena, struct weir_error *error)
{
    const char *whole = copy_trimmed(arena, text, text + strlen(text)), *open = whole ? strchr(whole, '<') : NULL;
    if (!whole)
        return false;
    const char *end = whole + strlen(whole);
    bool has_name = open && end[-1] == '>';
    char *name = copy_trimmed(arena, whole, has_name ? open : whole);
    *mailbox = (struct mailbox){name, has_name ? copy_trimmed(arena, open + 1, end - 1) : whole};
    if (!name || !mailbox->address)
        return false;
    if (name[0] == '"' && name[1] && name[strlen(name) - 1] == '"')
        mailbox->name = copy_trimmed(arena, name + 1, name + strlen(name) - 1);
    const char *at = mailbox->address + strspn(mailbox->address, LETTERS_AND_DIGITS ".#$&'*+-/=?^_`{|}~");
    bool is_one = at > mailbox->address && *at == '@' && at[1] && !at[1 + strspn(at + 1, LETTERS_AND_DIGITS ".-")];
    return (is_one && !strpbrk(name, "@\r\n") && mailbox->name) ||
           weir_fail(error,
                     "%s is not one address, such as ann@example.com or Ann <ann@example.com>; list each by itself",
                     weir_excerpt(text, strlen(text)).text);
}

static void add_base64(struct weir_text *message, const char *bytes, size_t length)
{
    char encoded[BASE64_ENCODE_RAW_LENGTH(BYTES_IN_A_LINE)];
    base64_encode_raw(encoded, length, (const uint8_t *)bytes);
    weir_text_append(message, encoded, BASE64_ENCODE_RAW_LENGTH(length));
}

/* As it is, if it is short and has only the characters in `plain`; or else as encoded words, each of whole characters.
 */
static void add_words(struct weir_text *message, const char *text, const char *plain)
{
    size_t left = strlen(text);
    if (left <= LONGEST_LINE && strspn(text, plain) == left) {
        weir_text_add(message, text);
        return;
    }
    for (size_t length; left; text += length, left -= length) {
        char word[BYTES_IN_A_WORD];
        length = MIN(left, sizeof word);
        while (length > sizeof word - 3 && (text[length] & 0xc0) == 0x80)
            length--;
        for (size_t i = 0; i < length; i++)
            word[i] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
        weir_text_add(message, "=?UTF-8?B?");
        add_base64(message, word, length);
        weir_text_add(message, length < left ? "?=\r\n " : "?=");
    }
}

static void add_mailboxes(struct weir_text *message, const char *header, const struct mailbox *mailboxes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weir_text_format(message, "%s ", i ? "" : header);
        add_words(message, mailboxes[i].name, LETTERS_AND_DIGITS " -'");
        weir_text_format(message, mailboxes[i].name[0] ? " <%s>%s\r\n" : "%s%s\r\n", mailboxes[i].address,
                         i + 1 < count ? "," : "");
    }
}

static void add_headers(struct weir_text *message, const struct mail *mail)
{
    time_t now = time(NULL);
    struct tm utc;
    gmtime_r(&now, &utc);
    weir_text_format(message, "Date: %d %.3s %d %02d:%02d:%02d +0000\r\n", utc.tm_mday,
                     &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * (size_t)utc.tm_mon], 1900 + utc.tm_year, utc.tm_hour,
                     utc.tm_min, utc.tm_sec);
    unsigned long long random = 0;
    message->failed |= getrandom(&random, sizeof random, 0) != sizeof random;
    weir_text_format(message, "Message-ID: <%llx.%llx%s>\r\n", (unsigned long long)now, random,
                     strchr(mail->from.address, '@'));
    add_mailboxes(message, "From:", &mail->from, 1);
    add_mailboxes(message, "To:", mail->recipients[MAIL_TO].items, mail->recipients[MAIL_TO].count);
    add_mailboxes(message, "Cc:", mail->recipients[MAIL_CC].items, mail->recipients[MAIL_CC].count);
    weir_text_add(message, "Subject: ");
    add_words(message, mail->subject, LETTERS_AND_DIGITS " !\"#$%&'()*+,-./:;<>?@[]_");
    weir_text_add(message, "\r\nAuto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n");
}

static void add_body(struct weir_text *message, const char *body)
{
    weir_text_add(message,
                  "Content-Type: text/plain; charset=UTF-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n");
    for (size_t line = message->length; *body; body++) {
        unsigned char byte = (unsigned char)*body;
        if (byte == '\r' && body[1] == '\n')
            continue;
        if (byte == '\n' || message->length - line >= LONGEST_LINE) {
            weir_text_add(message, byte == '\n' ? "\r\n" : "=\r\n");
            line = message->length;
        }
        /* Servers drop a space at the end of a line. */
        if ((byte > ' ' && byte <= '~' && byte != '=') || (byte == ' ' && !strchr("\r\n", body[1])))
            weir_text_append(message, body, 1);
        else if (byte != '\n')
            weir_text_format(message, "=%02X", byte);
    }
    weir_text_add(message, "\r\n");
}

static bool add_attachment(struct weir_text *message, const char *path, size_t *total, struct weir_error *error)
{
    const char *name = weir_path_base_name(path);
    bool is_plain = !name[strspn(name, LETTERS_AND_DIGITS " .-_()")];
    weir_text_format(message,
                     "--" BOUNDARY "\r\nContent-Type: application/octet-stream\r\nContent-Transfer-Encoding: base64\r\n"
                     "Content-Disposition: attachment;\r\n filename%s",
                     is_plain ? "=\"" : "*=UTF-8''");
    for (; *name; name++)
        weir_text_format(message, is_plain ? "%c" : "%%%02X", (unsigned char)*name);
    weir_text_format(message, "%s\r\n\r\n", is_plain ? "\"" : "");
    struct file *file = file_open(message->memory->host, path, error);
    char bytes[256 * BYTES_IN_A_LINE];
    bool is_read = file && (file_is_regular(file) || weir_fail(error, "%s is not a file that can be attached", path)) &&
                   ((*total += file_size(file)) <= MAX_ATTACHED_BYTES ||
                    weir_fail(error, "with %s, the attachments come to more than %s", path,
                              weir_size_label(MAX_ATTACHED_BYTES).text));
    for (size_t done = 0, got; is_read && done < file_size(file); done += got) {
        got = MIN(file_size(file) - done, sizeof bytes);
        is_read = file_read_at(file, bytes, got, done, error);
        for (size_t at = 0; is_read && at < got; at += BYTES_IN_A_LINE) {
            add_base64(message, bytes + at, MIN(got - at, BYTES_IN_A_LINE));
            weir_text_add(message, "\r\n");
        }
    }
    file_close(file);
    weir_text_add(message, "\r\n");
    return is_read;
}

bool mail_write(const struct mail *mail, struct weir_text *message, struct weir_error *error)
{
    add_headers(message, mail);
    if (*mail->attachments)
        weir_text_add(message, "Content-Type: multipart/mixed; boundary=\"" BOUNDARY "\"\r\n\r\n--" BOUNDARY "\r\n");
    add_body(message, mail->body);
    size_t total = 0;
    for (const char *const *path = mail->attachments; *path; path++)
        if (!add_attachment(message, *path, &total, error))
            return false;
    if (*mail->attachments)
        weir_text_add(message, "--" BOUNDARY "--\r\n");
    return !message->failed;
}
