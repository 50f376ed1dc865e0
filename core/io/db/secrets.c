#include "io/db/secrets.h"

#include "base/host.h"
#include "project/passwords.h"

#include <stdlib.h>
#include <string.h>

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
    if (spells_out_password(text))
        return refuse_literal(key, error);
    /* A parameter is no safer: it is in the file, or on a command line. */
    const struct weir_plan *plan = settings->plan;
    for (const char *at = strstr(text, "${"); at; at = strstr(at + 1, "${")) {
        WEIR_EACH (parameter, plan->parameters, plan->parameter_count) {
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
    blot_out(error->message, span_of(password));
    FOR_EACH_PASSWORD(inner, expanded)
    {
        blot_out(error->message, inner);
    }
}

/* A shorter value would turn up by chance. */
static bool hide_value(char *text, const char *value)
{
    bool is_there = value && strlen(value) >= 4 && strstr(text, value);
    if (is_there)
        blot_out(text, span_of(value));
    return is_there;
}

static bool hide_mentioned(const struct weir_node *node, char *text)
{
    bool found = false;
    for (const char *at = node->text; at && (at = strstr(at, "${env:")); at++)
        found |= hide_value(text, getenv(weir_label_format("%.*s", (int)strcspn(at + 6, "}"), at + 6).text));
    WEIR_EACH (item, node->items, node->count)
        found |= hide_mentioned(item, text);
    return found;
}

bool secrets_hide_values(const struct settings *settings, char *text)
{
    bool found = hide_mentioned(settings->node, text);
    WEIR_EACH (variable, settings->plan->parameters, settings->plan->parameter_count)
        found |= variable->is_secret && hide_value(text, variable->value);
    return found;
}
