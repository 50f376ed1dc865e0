#include "terminal/layout_files.h"

#include "terminal/built_in.h"
#include "weir/files.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LAYOUT_BYTES ((size_t)256 << 10)
#define EXTENSION ".yaml"
#define VERSION_KEY "weir_layout"

static const struct {
    const char *name, *folder;
} kinds[] = {[LAYOUT_THEME] = {"theme", "themes/"}, [LAYOUT_ARRANGEMENT] = {"arrangement", "arrangements/"}};

bool config_path(const char *name, struct weir_text *path)
{
    const char *folder = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    if (folder && folder[0] == '/')
        weir_text_format(path, "%s/weir/%s", folder, name);
    else if (home && home[0])
        weir_text_format(path, "%s/.config/weir/%s", home, name);
    else
        return false;
    return !path->failed;
}

struct name_list {
    struct weir_arena *arena;
    const char **names;
    size_t count;
};

static void add_file_name(struct name_list *list, const char *file_name)
{
    const char *extension = strrchr(file_name, '.');
    if (!extension || extension == file_name || strcmp(extension, EXTENSION) != 0)
        return;
    const char *name = weir_arena_copy(list->arena, file_name, (size_t)(extension - file_name));
    for (size_t i = 0; name && i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return;
    if (name && WEIR_ARENA_EXTEND(list->arena, list->names, list->count))
        list->names[list->count++] = name;
}

const char **layout_names(struct weir_arena *arena, enum layout_kind kind)
{
    struct name_list list = {.arena = arena};
    size_t prefix = strlen(kinds[kind].folder);
    for (const struct built_in_layout *each = built_in_layouts; each->path; each++)
        if (strncmp(each->path, kinds[kind].folder, prefix) == 0)
            add_file_name(&list, each->path + prefix);

    struct weir_text path = {.memory = arena->memory};
    DIR *folder = config_path(kinds[kind].folder, &path) ? opendir(weir_text_string(&path)) : NULL;
    weir_text_free(&path);
    if (folder) {
        for (const struct dirent *entry; (entry = readdir(folder));)
            add_file_name(&list, entry->d_name);
        closedir(folder);
    }
    if (arena->exhausted || !WEIR_ARENA_EXTEND(arena, list.names, list.count))
        return NULL;
    qsort(list.names, list.count, sizeof *list.names, weir_compare_strings);
    list.names[list.count] = NULL;
    return list.names;
}

static void add_choices(struct weir_text *text, const char *const *choices)
{
    for (size_t i = 0; choices && choices[i]; i++)
        weir_text_format(text, "%s%s", i ? ", " : "", choices[i]);
}

static bool fail_unknown_name(struct weir_memory *memory, enum layout_kind kind, const char *name,
                              struct weir_error *error)
{
    struct weir_arena arena = {.memory = memory};
    struct weir_text choices = {.memory = memory};
    add_choices(&choices, layout_names(&arena, kind));
    weir_fail(error, "there is no %s named %s; choose from %s", kinds[kind].name, weir_excerpt(name, strlen(name)).text,
              weir_text_string(&choices));
    weir_text_free(&choices);
    weir_arena_clear(&arena);
    return false;
}

static bool find_text(struct layout_file *file, struct weir_host *host, enum layout_kind kind, const char *name,
                      struct weir_text *content, struct weir_error *error)
{
    char relative[512];
    snprintf(relative, sizeof relative, "%s%s" EXTENSION, kinds[kind].folder, name);
    if (config_path(relative, &file->path) && weir_file_exists(weir_text_string(&file->path)))
        return weir_file_load(host, weir_text_string(&file->path), MAX_LAYOUT_BYTES, content, error);
    for (const struct built_in_layout *each = built_in_layouts; each->path; each++)
        if (strcmp(each->path, relative) == 0) {
            weir_text_truncate(&file->path, 0);
            weir_text_add(&file->path, relative);
            weir_text_add(content, each->text);
            return !content->failed && !file->path.failed;
        }
    return fail_unknown_name(file->path.memory, kind, name, error);
}

bool layout_file_open(struct layout_file *file, struct weir_host *host, enum layout_kind kind, const char *name,
                      const char *const *keys, struct weir_error *error)
{
    struct weir_memory *memory = weir_host_memory(host);
    struct weir_text content = {.memory = memory};
    *file = (struct layout_file){.path = {.memory = memory}, .error = error};
    if (find_text(file, host, kind, name, &content, error))
        file->document = weir_document_parse(memory, weir_text_string(&file->path), weir_text_string(&content),
                                             content.length, error);
    weir_text_free(&content);
    if (!file->document)
        return false;

    const struct weir_node *root = weir_document_root(file->document);
    const char *version = weir_node_text(root, VERSION_KEY);
    if (!version || strcmp(version, LAYOUT_FORMAT_VERSION) != 0)
        return layout_fail(file, root, "this weir reads files that begin with `%s: %s`", VERSION_KEY,
                           LAYOUT_FORMAT_VERSION);
    return layout_check_keys(file, root, keys);
}

void layout_file_close(struct layout_file *file)
{
    weir_document_free(file->document);
    weir_text_free(&file->path);
}

bool layout_fail(const struct layout_file *file, const struct weir_node *node, const char *format, ...)
{
    char cause[sizeof file->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return weir_fail(file->error, "%s:%u: %s", weir_text_string(&file->path), node->line ? node->line : 1, cause);
}

bool layout_choose(const struct layout_file *file, const struct weir_node *node, const char *what, const char *word,
                   const char *const *choices, int *index)
{
    struct weir_spelling spelling = {.wanted = word};
    for (*index = 0; choices[*index]; ++*index) {
        if (weir_names_match(word, choices[*index]))
            return true;
        weir_spelling_offer(&spelling, choices[*index]);
    }
    struct weir_text advice = {.memory = file->path.memory};
    weir_text_add(&advice, spelling.best ? weir_spelling_hint(&spelling).text : "; choose from ");
    add_choices(&advice, spelling.best ? NULL : choices);
    layout_fail(file, node, "unknown %s %s%s", what, weir_excerpt(word, strlen(word)).text, weir_text_string(&advice));
    weir_text_free(&advice);
    return false;
}

bool layout_check_keys(const struct layout_file *file, const struct weir_node *map, const char *const *keys)
{
    if (map->kind != WEIR_MAP)
        return layout_fail(file, map, "expected `key: value` entries here");
    for (size_t i = 0; i < map->count; i++) {
        int index;
        const struct weir_node *entry = &map->items[i];
        if (!layout_choose(file, entry, "key", entry->key, keys, &index))
            return false;
        if (strcmp(entry->key, keys[index]) != 0)
            return layout_fail(file, entry, "write this key as %s", keys[index]);
    }
    return true;
}

bool layout_number(const struct layout_file *file, const struct weir_node *node, const char *text, const char *suffix,
                   int max, int *number)
{
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : -1;
    if (!end || end == text || strcmp(end, suffix) != 0 || value < 0 || value > max)
        return layout_fail(file, node, "expected a whole number from 0 to %d here", max);
    *number = (int)value;
    return true;
}
