#include "designer/model/state_files.h"
#include "views/nullable_text.h"

#include "weir/files.h"

#include <string.h>

/* A list of paths, one a line, under this first line. */
#define RECENT_FORMAT "weir recent files 1\n"

enum { MAX_RECENT_FILES = 12 };

const char *state_file(struct weir_arena *arena, const char *name, struct weir_error *error)
{
    struct weir_text path = {.memory = arena->memory};
    bool found = weir_state_path(name, &path, error);
    const char *text = weir_text_finish(&path, arena);
    return found ? text : NULL;
}

char *read_state_file(struct weir_host *host, const char *path, struct weir_arena *arena)
{
    struct weir_text text = {.memory = arena->memory};
    struct weir_error ignored;
    bool loaded = path && load_text_file(host, path, &text, &ignored);
    char *content = weir_text_finish(&text, arena);
    return loaded ? content : NULL;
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
    for (size_t i = 0; i < earlier.count && i + 1 < MAX_RECENT_FILES; i++)
        if (!same_text(earlier.names[i], latest))
            weir_text_format(&text, "%s\n", earlier.names[i]);
    if (file && !text.failed && !(earlier.count && same_text(earlier.names[0], latest)))
        weir_file_store(host, file, text.bytes, text.length, &ignored);
    weir_text_free(&text);
    weir_arena_clear(&arena);
}
