#include "designer/state/remembered.h"

#include "designer/state/words.h"
#include "weir/files.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* A list of paths, one a line, under this first line. */
#define RECENT_FORMAT "weir recent files 1\n"

enum { MOST_RECENT_FILES = 12 };

static const char *state_file(struct weir_arena *arena, const char *name, struct weir_error *error)
{
    struct weir_text path = {.memory = arena->memory};
    bool found = weir_state_path(name, &path, error);
    const char *text = weir_text_finish(&path, arena);
    return found ? text : NULL;
}

static char *read_state_file(struct weir_host *host, const char *path, struct weir_arena *arena)
{
    struct weir_text text = {.memory = arena->memory};
    struct weir_error ignored;
    bool loaded = path && load_text_file(host, path, &text, &ignored);
    char *content = weir_text_finish(&text, arena);
    return loaded ? content : NULL;
}

static const char *recovery_file(struct weir_arena *arena, const char *project, struct weir_error *error)
{
    const char *path = absolute_path(arena, project);
    uint64_t hash = XXH3_64bits(path, strlen(path));
    return state_file(arena, words(arena, "unsaved-%016" PRIx64 ".yaml", hash), error);
}

void recovery_discard(const struct workspace *workspace)
{
    struct weir_arena arena = {.memory = weir_host_memory(workspace->host)};
    struct weir_error ignored;
    const char *file = recovery_file(&arena, workspace_path(workspace), &ignored);
    if (file)
        unlink(file);
    weir_arena_clear(&arena);
}

bool recovery_update(const struct workspace *workspace, struct weir_error *error)
{
    if (!workspace_is_edited(workspace)) {
        recovery_discard(workspace);
        return true;
    }
    struct weir_arena arena = {.memory = weir_host_memory(workspace->host)};
    const char *file = recovery_file(&arena, workspace_path(workspace), error);
    const char *text = weir_project_text(workspace->project);
    bool kept = file && weir_file_store(workspace->host, file, text, strlen(text), error);
    weir_arena_clear(&arena);
    return kept;
}

const char *recovery_find(struct weir_host *host, const char *path, struct weir_arena *arena)
{
    struct weir_error ignored;
    return read_state_file(host, recovery_file(arena, path, &ignored), arena);
}

struct file_names recent_files(struct weir_host *host, struct weir_arena *arena)
{
    struct file_names files = {0};
    struct weir_error ignored;
    char *text = read_state_file(host, state_file(arena, "recent", &ignored), arena), *rest = NULL;
    if (!text || !weir_starts_with(text, RECENT_FORMAT))
        return files;
    for (char *line = strtok_r(text + strlen(RECENT_FORMAT), "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (WEIR_ARENA_EXTEND(arena, files.names, files.count))
            files.names[files.count++] = line;
    return files;
}

void recent_files_add(struct weir_host *host, const char *path)
{
    struct weir_arena arena = {.memory = weir_host_memory(host)};
    struct weir_text text = {.memory = arena.memory};
    struct weir_error ignored; /* the list is a convenience, and no reason to trouble the user */
    const char *latest = absolute_path(&arena, path), *file = state_file(&arena, "recent", &ignored);
    struct file_names earlier = recent_files(host, &arena);
    weir_text_format(&text, RECENT_FORMAT "%s\n", latest);
    for (size_t i = 0; i < earlier.count && i + 1 < MOST_RECENT_FILES; i++)
        if (!same_text(earlier.names[i], latest))
            weir_text_format(&text, "%s\n", earlier.names[i]);
    if (file && !text.failed && !(earlier.count && same_text(earlier.names[0], latest)))
        weir_file_store(host, file, text.bytes, text.length, &ignored);
    weir_text_free(&text);
    weir_arena_clear(&arena);
}
