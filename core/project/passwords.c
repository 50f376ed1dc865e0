/* A password is written as scheme://user:PASSWORD@host, password=PASSWORD or PWD=PASSWORD. */
#include "project/passwords.h"

#include <string.h>
#include <strings.h>

bool is_url(const char *text)
{
    size_t scheme = strcspn(text, ":=; ");
    return strncmp(text + scheme, "://", 3) == 0;
}

static const char *skip_reference(const char *at)
{
    const char *close = at[0] == '$' && at[1] == '{' ? strchr(at, '}') : NULL;
    return close ? close + 1 : at + 1;
}

static struct span password_in_authority(const char *url)
{
    const char *query = strchr(url, '?'), *at = strstr(url, "://") + 3;
    const char *equals = query ? strchr(query, '=') : NULL;
    const char *end = memrchr(at, '@', equals ? (size_t)(equals - at) : strlen(at));
    const char *colon = end ? NULL : memchr(at, ':', strcspn(at, "/?[$"));
    if (colon && !strchr("/?,", colon[1 + strspn(colon + 1, "0123456789")]) && colon[1] != '$')
        end = strrchr(colon, '@'); /* that is no port, so the ? is in a password */
    while (end && at < end && *at != ':')
        at = skip_reference(at);
    return end && at < end ? (struct span){at + 1, (size_t)(end - at - 1)} : (struct span){0};
}

/* The value that starts here, without the quotes or braces around it. */
static struct span value_at(const char *at, bool in_url)
{
    const char *ends = in_url ? "&" : *at == '\'' ? "'" : *at == '"' ? "\"" : *at == '{' ? "}" : "; \t\r\n";
    const char *start = at + (!in_url && (*at == '\'' || *at == '"' || *at == '{')), *end = start;
    while (*end && !strchr(ends, *end))
        end = skip_reference(end);
    return (struct span){start, (size_t)(end - start)};
}

static bool names_secret(const char *text, const char *equals)
{
    static const char *const endings[] = {"password", "passwd", "pwd", "secret", "token"};
    /* libpq decodes a URL's keys, and no other key needs a percent sign. */
    for (const char *at = equals; is_url(text) && at > text && !strchr("?&", at[-1]); at--)
        if (at[-1] == '%')
            return true;
    while (equals > text && equals[-1] == ' ')
        equals--;
    for (size_t i = 0; i < WEIR_COUNT(endings); i++) {
        size_t length = strlen(endings[i]);
        if ((size_t)(equals - text) >= length && strncasecmp(equals - length, endings[i], length) == 0)
            return true;
    }
    return false;
}

struct span next_password(const char *text, const char *from)
{
    bool in_url = is_url(text);
    struct span password = in_url ? password_in_authority(text) : (struct span){0};
    if (password.length && password.bytes > from)
        return password;
    for (const char *equals = strchr(from, '='); equals; equals = strchr(equals + 1, '=')) {
        password = value_at(equals + 1 + strspn(equals + 1, " "), in_url);
        if (password.length && names_secret(text, equals))
            return password;
    }
    return (struct span){0};
}

bool is_environment_reference(struct span password)
{
    return weir_starts_with(password.bytes, "${env:") &&
           skip_reference(password.bytes) == password.bytes + password.length;
}

bool spells_out_password(const char *text)
{
    FOR_EACH_PASSWORD(password, text)
    {
        if (!is_environment_reference(password))
            return true;
    }
    /* Or it may lack its scheme. Only a port or a path tells user:password@host from mailto:name@host. */
    const char *colon = text + strcspn(text, ":/@=; "), *host = *colon == ':' ? strrchr(colon, '@') : NULL;
    if (host && !strstr(text, "://") && !strchr(text, ' ') && strpbrk(host, ":/") &&
        !weir_starts_with(colon + 1, "${env:") && host > colon + 1 && !weir_starts_with(text, "${"))
        return true;
    /* A URL may be pasted with something before it, such as jdbc: or a quote. */
    const char *inner = is_url(text) ? NULL : strstr(text, "://");
    return inner && inner[3 + strcspn(inner + 3, "@;/ ")] == '@' && spells_out_password(inner);
}

static size_t count_within(const struct weir_node *node)
{
    size_t count = node && node->text && spells_out_password(node->text);
    for (size_t i = 0; node && i < node->count; i++)
        count += count_within(&node->items[i]);
    return count;
}

size_t count_passwords(const struct weir_node *root)
{
    const struct weir_node *connections = weir_node_get(root, "connections");
    size_t count = count_within(connections) + count_within(weir_node_get(root, "parameters"));
    for (size_t i = 0; connections && i < connections->count; i++) {
        const char *password = weir_node_text(&connections->items[i], "password");
        count += password && *password && !is_environment_reference(span_of(password));
    }
    return count;
}
