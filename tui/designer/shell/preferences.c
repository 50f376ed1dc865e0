#include "designer/model/paths.h"
#include "designer/shell/shell.h"
#include "terminal/layout_files.h"
#include "weir/files.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define PREFERENCES_FILE "designer.yaml"

static bool works_in(uint32_t key, const struct action *action, unsigned scopes)
{
    return action->scopes & scopes & (key_types_text(key) ? ~(unsigned)SCOPE_TYPING : ~0U);
}

const struct action *action_for_key(const struct preferences *preferences, enum scope scope, uint32_t key)
{
    for (size_t i = 0; i < preferences->binding_count; i++)
        if (preferences->bindings[i].key == key && works_in(key, preferences->bindings[i].action, scope))
            return preferences->bindings[i].action;
    return NULL;
}

struct weir_label action_keys(const struct preferences *preferences, const struct action *action, unsigned scopes,
                              size_t limit)
{
    struct weir_label keys = {{0}};
    for (size_t i = 0; i < preferences->binding_count && limit; i++) {
        struct binding binding = preferences->bindings[i];
        if (binding.action == action && works_in(binding.key, action, scopes)) {
            keys = weir_label_format("%s%s%s", keys.text, keys.text[0] ? " " : "", key_label(binding.key).text);
            limit--;
        }
    }
    return keys;
}

struct weir_label key_of(const struct designer *designer, const char *action)
{
    struct weir_label key = action_keys(&designer->preferences, action_named(action), SCOPE_ANY, 1);
    return key.text[0] ? key : weir_label_format(":%s", action);
}

static bool bind_keys(struct preferences *preferences, const char *names, const struct action *action,
                      struct weir_error *error)
{
    char *copy = weir_arena_text(&preferences->arena, text_or(names, "")), *rest = NULL;
    for (const char *name = copy ? strtok_r(copy, " ", &rest) : NULL; name; name = strtok_r(NULL, " ", &rest)) {
        uint32_t key = key_parse(name);
        if (!key)
            return weir_fail(error, "\"%s\" is not a key; write one character, or a name such as enter or ctrl-r",
                             name);
        /* A key that is bound later is taken from any action that shares a scope. */
        size_t kept = 0;
        WEIR_EACH (binding, preferences->bindings, preferences->binding_count)
            if (binding->key != key || !works_in(key, action, binding->action->scopes))
                preferences->bindings[kept++] = *binding;
        preferences->binding_count = kept;
        if (!WEIR_ARENA_EXTEND(&preferences->arena, preferences->bindings, preferences->binding_count))
            return false;
        preferences->bindings[preferences->binding_count++] = (struct binding){key, action};
    }
    return copy != NULL;
}

static bool remap(struct preferences *preferences, const struct weir_node *entry, struct weir_error *error)
{
    const struct action *action = action_named(text_or(entry->key, ""));
    if (!action) {
        struct weir_spelling spelling = {.wanted = text_or(entry->key, "")};
        for (size_t i = 0; action_at(i); i++)
            weir_spelling_offer(&spelling, action_at(i)->name);
        return weir_fail(error, "there is no action \"%s\"%s", spelling.wanted, weir_spelling_hint(&spelling).text);
    }
    size_t kept = 0;
    for (size_t i = 0; i < preferences->binding_count; i++)
        if (preferences->bindings[i].action != action)
            preferences->bindings[kept++] = preferences->bindings[i];
    preferences->binding_count = kept;
    for (size_t i = 0; i < entry->count; i++)
        if (!bind_keys(preferences, entry->items[i].text, action, error))
            return false;
    return entry->is_null || bind_keys(preferences, entry->text, action, error);
}

static bool read_setting(struct preferences *preferences, const struct weir_node *setting, unsigned *line,
                         struct weir_error *error)
{
    const char *text = text_or(setting->text, "");
    *line = setting->line;
    if (same_text(setting->key, "weir"))
        return same_text(text, "1") || weir_fail(error, "this version of weir reads only `weir: 1`");
    if (same_text(setting->key, "theme")) {
        preferences->theme = copy_or_null(&preferences->arena, text);
        return true;
    }
    if (same_text(setting->key, "mouse")) {
        preferences->mouse = strcasecmp(text, "false") != 0;
        return !preferences->mouse || strcasecmp(text, "true") == 0 || weir_fail(error, "mouse is true or false");
    }
    if (!same_text(setting->key, "keys"))
        return weir_fail(error, "the settings are theme, mouse and keys");
    for (size_t i = 0; i < setting->count; i++) {
        *line = setting->items[i].line;
        if (!remap(preferences, &setting->items[i], error))
            return false;
    }
    return true;
}

static const char *preferences_path(struct weir_arena *arena)
{
    struct weir_text path = {.memory = arena->memory};
    bool found = config_path(PREFERENCES_FILE, &path);
    const char *text = weir_text_finish(&path, arena);
    return found ? text : NULL;
}

bool preferences_load(struct preferences *preferences, struct weir_host *host, struct weir_error *error)
{
    preferences->mouse = true;
    for (size_t i = 0; action_at(i); i++)
        if (!bind_keys(preferences, action_at(i)->keys, action_at(i), error))
            return false;
    const char *path = preferences_path(&preferences->arena);
    if (!path || !weir_file_exists(path))
        return true;
    struct weir_project *file = weir_project_load(host, path, error);
    bool read = file != NULL;
    for (size_t i = 0; read && i < weir_project_root(file)->count; i++) {
        unsigned line = 0;
        read = read_setting(preferences, &weir_project_root(file)->items[i], &line, error) ||
               weir_fail_within(error, "%s:%u", path, line);
    }
    weir_project_free(file);
    return read;
}

bool preferences_store(struct weir_host *host, const char *key, const char *value, struct weir_error *error)
{
    struct weir_arena arena = {.memory = weir_host_memory(host)};
    const char *path = preferences_path(&arena);
    struct weir_project *file = NULL;
    if (!path) {
        weir_fail(error, "there is no folder to keep the setting in; set HOME or XDG_CONFIG_HOME");
    } else if (weir_file_exists(path)) {
        file = weir_project_load(host, path, error);
    } else {
        mkdir(folder_of(&arena, folder_of(&arena, path)), S_IRWXU);
        mkdir(folder_of(&arena, path), S_IRWXU);
        file = weir_project_from_text(host, path, "weir: 1\n", error);
    }
    const char *before = file ? weir_arena_text(&arena, weir_project_text(file)) : NULL;
    bool stored =
        before && weir_edit_set_text(file, WEIR_PATH(key), value, error) && weir_project_save(file, before, error);
    weir_project_free(file);
    weir_arena_clear(&arena);
    return stored;
}
