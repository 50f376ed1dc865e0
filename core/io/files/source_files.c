#include "io/files/source_files.h"

#include "base/file.h"
#include "plan/checker.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `pattern` is the path as setting_pattern gives it. */
static bool is_pattern(const char *path, const char *pattern)
{
    return pattern_has_wildcard(pattern) && !weir_file_exists(path);
}

/* What Office, Spark and file managers leave beside a file, unless the pattern asks for just that. */
static bool is_leftover(const char *match, const char *pattern)
{
    static const char *const beginnings[] = {"~$", ".~lock.", "._", "Thumbs.db", "desktop.ini", "_SUCCESS"};
    for (size_t index = 0; index < WEIR_COUNT(beginnings); index++)
        if (weir_starts_with(weir_path_base_name(match), beginnings[index]))
            return !weir_starts_with(weir_path_base_name(pattern), beginnings[index]);
    return false;
}

bool source_files_match(struct source_files *files, const char *pattern, bool are_folders, struct weir_arena *arena,
                        struct weir_error *error)
{
    size_t count, length = strlen(pattern);
    while (are_folders && length > 1 && pattern[length - 1] == '/')
        length--;
    if (!(pattern = weir_arena_copy(arena, pattern, length)) ||
        !path_glob(pattern, arena, &files->paths, &count, error))
        return false;
    WEIR_EACH (match, files->paths, count) {
        struct stat status = {.st_mode = S_IFREG};
        if (is_leftover(*match, pattern))
            continue;
        path_status(*match, &status);
        if (are_folders ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
            continue;
        files->bytes += (uint64_t)status.st_size;
        files->paths[files->count++] = *match;
    }
    return true;
}

bool source_files_find(struct source_files *files, const char *path, const char *pattern, struct weir_arena *arena,
                       struct weir_error *error)
{
    *files = (struct source_files){.pattern = pattern, .is_pipe = path_is_stream(path)};
    if (is_pattern(path, pattern) && !source_files_match(files, pattern, false, arena, error))
        return false;
    if (files->count > 0)
        return true;
    struct stat status = {0};
    files->is_missing = !files->is_pipe && !path_status(path, &status) && errno == ENOENT;
    files->bytes = (uint64_t)status.st_size;
    files->count = 1;
    return (files->paths = WEIR_ARENA_NEW(arena, const char *, 1)) && (files->paths[0] = weir_arena_text(arena, path));
}

/* Whether the pattern would match a file that is not there yet. */
static bool would_match(const struct source_files *files, const char *path, const char *written,
                        struct weir_arena *arena)
{
    const char *pattern = files->pattern, *name = weir_path_base_name(written);
    const char *beside = weir_arena_format(arena, "%.*s%s", (int)(weir_path_base_name(path) - path), path, name);
    if (!beside)
        return false;
    return fnmatch(pattern, written, FNM_PATHNAME | FNM_PERIOD) == 0 ||
           (fnmatch(weir_path_base_name(pattern), name, FNM_PERIOD) == 0 && paths_are_one_file(beside, written));
}

static bool check_against(struct check *check, const struct source_files *files, const char *path,
                          const struct weir_component *other, const struct weir_property *property)
{
    struct weir_error ignored;
    const char *other_path = setting_path(&(struct settings){other->node, other->type->properties, check->plan},
                                          property->key, check->arena, &ignored);
    if (!other_path || !other_path[0])
        return !check->arena->exhausted;
    if (property->kind == WEIR_PROPERTY_READ_PATH)
        return strcmp(path, other_path) != 0 ||
               check_problem(check, "path", "%s reads the same pipe; read it once, and wire that source to both places",
                             other->name);
    if (!is_pattern(path, files->pattern) || check->checker->is_in_transaction || path_is_stream(other_path))
        return true;
    bool matches = would_match(files, path, other_path, check->arena), exists = weir_file_exists(other_path);
    for (size_t index = 0; !matches && exists && index < files->count; index++)
        matches = paths_are_one_file(files->paths[index], other_path);
    return !matches || check_problem(check, "path", "the pattern matches %s, which %s writes; write it somewhere else",
                                     other_path, other->name);
}

static bool check_other_paths(struct check *check, const struct source_files *files, const char *path)
{
    WEIR_EACH (other, check->flow->components, check->flow->component_count) {
        if (!other->type || other == check->component)
            continue;
        for (const struct weir_property *const *property = other->type->properties; *property; property++) {
            bool reads_earlier =
                files->is_pipe && (*property)->kind == WEIR_PROPERTY_READ_PATH && other < check->component;
            if ((reads_earlier || (*property)->kind == WEIR_PROPERTY_WRITE_PATH) &&
                !check_against(check, files, path, other, *property))
                return false;
        }
    }
    return true;
}

bool check_source_files(struct check *check, struct source_files *files)
{
    struct weir_error error = {0};
    const char *written = setting_expanded(&check->settings, "path", check->arena, &error);
    const char *path = written ? setting_path(&check->settings, "path", check->arena, &error) : NULL;
    const char *pattern = path ? setting_pattern(&check->settings, "path", check->arena, &error) : NULL;
    if (!pattern || !source_files_find(files, path, pattern, check->arena, &error))
        return check_error(check, "path", &error);
    files->folder_length = strlen(path) - strlen(written);
    check->facts->files = files;
    bool is_standard_input = strcmp(path, "-") == 0;
    check->component->detail = is_standard_input ? "standard input" : weir_path_base_name(path);
    if (is_standard_input && check->about_to_run && isatty(STDIN_FILENO))
        return check_problem(check, "path", "standard input is a terminal; pipe a file into weir, or name it in path");
    return (!files->is_pipe && !is_pattern(path, pattern)) || check_other_paths(check, files, path);
}
