/* Passwords inside URLs and connection strings: scheme://user:PASSWORD@host, password=PASSWORD and PWD=PASSWORD. */
#include "database/secrets.h"

#include "base/host.h"
#include "values/value.h"
#include <string.h>

#include <strings.h>

static const char reference_start[] = "${env:";

static bool is_url(const char *text)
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
    while (end && at < end && *at != ':')
        at = skip_reference(at);
    return end && at < end ? (struct span){at + 1, (size_t)(end - at - 1)} : (struct span){0};
}

/* The value that starts here, without the quotes or braces around it. */
static struct span value_at(const char *at, bool in_url)
{
    const char *ends = in_url ? "&" : *at == '\'' ? "'" : *at == '{' ? "}" : "; \t\r\n";
    const char *start = at + (!in_url && (*at == '\'' || *at == '{')), *end = start;
    while (*end && !strchr(ends, *end))
        end = skip_reference(end);
    return (struct span){start, (size_t)(end - start)};
}

static bool names_secret(const char *text, const char *equals)
{
    static const char *const endings[] = {"password", "passwd", "pwd", "secret", "token"};
    while (equals > text && equals[-1] == ' ')
        equals--;
    for (size_t i = 0; i < WEIR_COUNT(endings); i++) {
        size_t length = strlen(endings[i]);
        if ((size_t)(equals - text) >= length && strncasecmp(equals - length, endings[i], length) == 0)
            return true;
    }
    return false;
}

/* The first password that starts after `from`; no bytes if there is none. */
static struct span next_password(const char *text, const char *from)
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

#define FOR_EACH_PASSWORD(password, text)                                                                              \
    for (struct span password = next_password(text, text); (password).bytes;                                           \
         (password) = next_password(text, (password).bytes + (password).length))

static bool is_reference(struct span password)
{
    return weir_starts_with(password.bytes, reference_start) &&
           skip_reference(password.bytes) == password.bytes + password.length;
}

static bool refuse_literal(const char *key, struct weir_error *error)
{
    return weir_fail_setting(error, key,
                             "%s holds a password, which would be saved with the project; put it in an environment "
                             "variable, and write ${env:NAME} in its place",
                             key);
}

bool secrets_check(const struct settings *settings, const char *key, struct weir_error *error)
{
    const char *text = setting_text(settings, key);
    if (!text)
        return true;
    FOR_EACH_PASSWORD(password, text)
    {
        if (!is_reference(password))
            return refuse_literal(key, error);
    }
    /* A parameter is no safer: it is in the file, or on a command line. */
    const struct weir_plan *plan = settings->plan;
    for (const char *at = strstr(text, "${"); at; at = strstr(at + 1, "${")) {
        for (size_t i = 0; i < plan->parameter_count; i++) {
            const struct weir_parameter *parameter = &plan->parameters[i];
            size_t length = strlen(parameter->name);
            if (strncmp(at + 2, parameter->name, length) == 0 && at[2 + length] == '}' && parameter->value &&
                next_password(parameter->value, parameter->value).bytes)
                return refuse_literal(key, error);
        }
    }
    return true;
}

/* Expands part of the setting's text. */
static const char *expand(const struct settings *settings, const char *key, const char *start, const char *end,
                          struct weir_arena *arena, struct weir_error *error)
{
    struct weir_node part = {
        .kind = WEIR_SCALAR, .key = key, .text = weir_arena_copy(arena, start, (size_t)(end - start))};
    struct settings partial = *settings;
    partial.node = &(struct weir_node){.kind = WEIR_MAP, .items = &part, .count = 1};
    return part.text ? setting_expanded(&partial, key, arena, error) : NULL;
}

const char *secrets_expand(const struct settings *settings, const char *key, secret_writer *write,
                           struct weir_arena *arena, struct weir_error *error)
{
    const char *text = setting_text(settings, key), *rest = text;
    if (!text)
        return "";
    if (!secrets_check(settings, key, error))
        return NULL;
    struct weir_text expanded = {.memory = arena->memory};
    FOR_EACH_PASSWORD(password, text)
    {
        const char *before = expand(settings, key, rest, password.bytes, arena, error);
        rest = password.bytes + password.length;
        const char *secret = before ? expand(settings, key, password.bytes, rest, arena, error) : NULL;
        if (!secret) {
            weir_text_free(&expanded);
            return NULL;
        }
        weir_text_add(&expanded, before);
        write(&expanded, secret, password.bytes[-1], is_url(text));
    }
    const char *last = expand(settings, key, rest, rest + strlen(rest), arena, error);
    weir_text_add(&expanded, last ? last : "");
    expanded.failed |= !last;
    return weir_text_finish(&expanded, arena);
}

static void blot_out(char *message, struct span secret)
{
    for (char *at = message; secret.length && (at = memmem(at, strlen(at), secret.bytes, secret.length));) {
        size_t stars = MIN(secret.length, 3);
        memset(at, '*', stars);
        memmove(at + stars, at + secret.length, strlen(at + secret.length) + 1);
        at += stars;
    }
}

void secrets_hide(struct weir_error *error, const char *expanded, const char *password)
{
    blot_out(error->message, (struct span){password, strlen(password)});
    FOR_EACH_PASSWORD(inner, expanded)
    {
        blot_out(error->message, inner);
    }
}
