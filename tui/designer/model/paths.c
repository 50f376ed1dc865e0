#include "designer/model/paths.h"
#include "views/nullable_text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *file_stem_of(struct weir_arena *arena, const char *path)
{
    const char *name = weir_path_base_name(path);
    return weir_format(arena, "%.*s", (int)strcspn(name, "."), name);
}

const char *folder_of(struct weir_arena *arena, const char *path)
{
    int length = (int)(weir_path_base_name(path) - path);
    return length ? weir_format(arena, "%.*s", length > 1 ? length - 1 : 1, path) : ".";
}

bool is_project_path(const char *path)
{
    return weir_path_has_extension(path, ".yaml") || weir_path_has_extension(path, ".yml");
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_sqlite_file(const char *path)
{
    static const char signature[] = "SQLite format 3";
    char start[sizeof signature];
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool matches = pread(file, start, sizeof start, 0) == sizeof start && memcmp(start, signature, sizeof start) == 0;
    close(file);
    return matches;
}

const char *path_from(struct weir_arena *arena, const char *folder, const char *path)
{
    const char *home = getenv("HOME");
    if (home && strncmp(path, "~/", 2) == 0)
        return weir_format(arena, "%s%s", home, path + 1);
    if (path[0] == '/' || strcmp(folder, ".") == 0)
        return copy_or_null(arena, path);
    return weir_format(arena, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, path);
}

const char *absolute_path(struct weir_arena *arena, const char *path)
{
    char folder[PATH_MAX];
    if (realpath(folder_of(arena, path), folder))
        return path_from(arena, folder, weir_path_base_name(path));
    return realpath(".", folder) ? path_from(arena, folder, path) : path;
}

const char *path_relative_to(struct weir_arena *arena, const char *folder, const char *path)
{
    const char *from = absolute_path(arena, weir_format(arena, "%s/", folder)), *to = absolute_path(arena, path);
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    if (shared <= 1)
        return to;
    struct weir_text relative = {.memory = arena->memory};
    for (const char *rest = from + shared; *rest; rest++)
        if (*rest == '/')
            weir_text_add(&relative, "../");
    weir_text_add(&relative, to + shared);
    return weir_text_keep(&relative, arena);
}

const char *unused_file_name(struct weir_arena *arena, const char *folder, const char *stem, const char *extension)
{
    const char *name = weir_format(arena, "%s.%s", stem, extension);
    for (int number = 2; !arena->exhausted && weir_file_exists(path_from(arena, folder, name)); number++)
        name = weir_format(arena, "%s-%d.%s", stem, number, extension);
    return name;
}

struct file_names list_folder(struct weir_arena *arena, const char *folder)
{
    struct file_names files = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return files;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (same_text(name, ".") || same_text(name, "..") || !WEIR_ARENA_EXTEND(arena, files.names, files.count))
            continue;
        bool leads_on = entry->d_type != DT_REG && is_folder(path_from(arena, folder, name));
        files.names[files.count++] = weir_format(arena, "%s%s", name, leads_on ? "/" : "");
    }
    closedir(listing);
    if (files.count)
        qsort(files.names, files.count, sizeof *files.names, weir_compare_strings_nocase);
    return files;
}
