#include "project/draft.h"

#include "project/passwords.h"
#include "project/patch.h"
#include "project/project_document.h"

#include <string.h>

bool draft_begin(struct draft *draft, struct weir_project *project, struct weir_error *error)
{
    *error = (struct weir_error){0};
    *draft = (struct draft){
        .project = project, .arena = {.memory = weir_host_memory(weir_project_host(project))}, .error = error};
    if (weir_project_root(project)->kind != WEIR_MAP)
        return weir_fail(error, "%s is not a project file: it should start with \"weir: 1\"",
                         weir_project_path(project));
    draft->root = value_copy_placed(&draft->arena, weir_project_root(project));
    return draft->root != NULL;
}

/* The patched text is trusted only once it has been read back as the very tree that was meant. */
static bool try_patch(struct draft *draft, bool cautious)
{
    struct weir_text text = {.memory = draft->arena.memory};
    struct weir_document *patched = NULL;
    const char *path = weir_project_path(draft->project);
    *draft->error = (struct weir_error){0};
    if (patch_document(&text, project_document(draft->project), draft->root, cautious))
        patched = weir_document_parse(text.memory, path, weir_text_string(&text), text.length, draft->error);
    weir_text_free(&text);
    if (!patched)
        return draft->error->message[0] && weir_fail_within(draft->error, "the change cannot be written");
    if (!weir_values_equal(weir_document_root(patched), draft->root)) {
        weir_document_free(patched);
        return weir_fail(draft->error, "the way %s is laid out keeps this change from being written; use a text editor",
                         path);
    }
    project_adopt(draft->project, patched);
    return true;
}

bool draft_finish(struct draft *draft, bool commit)
{
    bool done = commit && !draft->arena.exhausted;
    if (done && count_passwords(draft->root) > count_passwords(weir_project_root(draft->project)))
        done = weir_fail(draft->error, "a password is never saved; write ${env:NAME} in its place");
    if (done && !weir_values_equal(draft->root, weir_project_root(draft->project)))
        done = try_patch(draft, false) || (draft->error->message[0] && try_patch(draft, true));
    if (draft->arena.exhausted)
        *draft->error = (struct weir_error){0};
    weir_arena_clear(&draft->arena);
    return done;
}

struct weir_node *draft_section(struct draft *draft, struct weir_node *map, const char *key)
{
    struct weir_node *section = value_section(&draft->arena, map, key);
    if (map && !section)
        weir_fail(draft->error, "%s should be a map of names and values", key);
    return section;
}

struct weir_node *draft_top_section(struct draft *draft, const char *key)
{
    static const char *const order[] = {"parameters", "connections", "jobs", "flows", "canvas"};
    struct weir_node *root = draft->root;
    bool is_new = !value_get(root, key);
    struct weir_node *section = draft_section(draft, root, key);
    for (size_t i = WEIR_COUNT(order) - 1; section && is_new && i > 0 && strcmp(order[i], key) != 0; i--) {
        const struct weir_node *later = value_get(root, order[i]);
        if (later && later < section)
            section = value_move(root, value_index(root, section), value_index(root, later));
    }
    return section;
}

void draft_drop_empty(struct weir_node *map, const char *key)
{
    const struct weir_node *section = value_get(map, key);
    if (section && section->kind == WEIR_MAP && !section->count)
        value_remove_key(map, key);
}

struct weir_node *draft_find(struct draft *draft, struct weir_node *map, const char *what, const char *name)
{
    struct weir_node *entry = value_get(map, name);
    if (!entry)
        weir_fail(draft->error, "there is no %s %s", what, weir_excerpt(name, strlen(name)).text);
    return entry;
}

bool draft_rename(struct draft *draft, struct weir_node *map, struct weir_node *entry, const char *key)
{
    const struct weir_node *holder = value_get(map, key);
    if (holder && holder != entry)
        return weir_fail(draft->error, "the name %s is taken", weir_excerpt(key, strlen(key)).text);
    const char *copy = weir_arena_text(&draft->arena, key);
    if (copy)
        entry->key = copy;
    return copy != NULL;
}
