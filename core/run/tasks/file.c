#include "base/file_changes.h"
#include "base/name_table.h"
#include "run/runner.h"

#include <string.h>

enum file_action { ACTION_MOVE, ACTION_COPY, ACTION_DELETE, ACTION_MAKE_FOLDER };

static bool check_file(struct check *check)
{
    const struct settings *settings = &check->settings;
    enum file_action action = setting_choice(settings, "action");
    const char *verb = setting_text(settings, "action"), *from = setting_text(settings, "from"),
               *to = setting_text(settings, "to");
    check->component->detail =
        weir_format(check->arena, "%s %s%s%s", verb, from ? from : "", from && to ? " → " : "", to ? to : "");
    if (action == ACTION_MAKE_FOLDER)
        return !from != !to || check_problem(check, "to", "make_folder takes one path; name the folder in `to`");
    if (!from)
        return check_problem(check, "from", "name what to %s in `from`", verb);
    if (action == ACTION_DELETE)
        return !to || check_problem(check, "to", "delete takes only `from`");
    return to || check_problem(check, "to", "name where to %s it in `to`; end a folder with /", verb);
}

/* `inbox/${day}` with no day would be the whole inbox, and so would `inbox/${day}*`. */
static bool check_parts_are_named(struct attempt *attempt, const char *key, struct weir_error *error)
{
    for (const char *at = setting_text(&attempt->settings, key); at && *at; at += *at == '/') {
        const char *part = weir_arena_copy(&attempt->arena, at, strcspn(at, "/"));
        const char *path = part ? weir_plan_resolve_path(attempt->settings.plan, part, &attempt->arena, error) : NULL;
        if (!path)
            return false;
        if (*part && !*path)
            return weir_fail_setting(error, key, "%s is empty, so `%s` would name something else", part, key);
        bool has_lost_start = *part == '$' && *path == '*',
             is_only_stars = strchr(part, '$') && !path[strspn(path, "*")];
        if ((has_lost_start || is_only_stars) && setting_choice(&attempt->settings, "action") == ACTION_DELETE)
            return weir_fail_setting(error, key, "a variable in %s is empty, so it would delete %s", part, path);
        at += strlen(part);
    }
    return true;
}

/* A path that exists is never taken for a pattern. */
static bool find_sources(struct attempt *attempt, const char *from, const char ***paths, size_t *count,
                         bool *is_pattern, struct weir_error *error)
{
    const char *pattern = setting_pattern(&attempt->settings, "from", &attempt->arena, error);
    if (!pattern)
        return false;
    *is_pattern = pattern_has_wildcard(pattern) && !weir_file_exists(from);
    if (*is_pattern)
        return path_glob(pattern, &attempt->arena, paths, count, error);
    *count = 1;
    return (*paths = WEIR_ARENA_NEW(&attempt->arena, const char *, 1)) && (**paths = from);
}

static const char *path_inside(const char *folder, const char *path, struct weir_arena *arena)
{
    const char *end = path + strlen(path), *name;
    while (end > path && end[-1] == '/')
        end--;
    for (name = end; name > path && name[-1] != '/';)
        name--;
    return weir_arena_format(arena, "%s%.*s", folder, (int)(end - name), name);
}

/* `overwrite` is for what was there before, not for one match to replace another. */
static bool check_names_differ(const char **paths, size_t count, const char *to, struct weir_arena *arena,
                               struct weir_error *error)
{
    struct name_table targets = {.arena = arena};
    WEIR_EACH (path, paths, count) {
        const char *target = path_inside(to, *path, arena), *other = target ? name_table_get(&targets, target) : NULL;
        if (other)
            return weir_fail_setting(error, "from", "%s and %s would both become %s", other, *path, target);
        if (!target || !name_table_put(&targets, target, *path))
            return false;
    }
    return true;
}

static bool act_on(struct attempt *attempt, enum file_action action, const char *from, const char *to,
                   struct weir_error *error)
{
    if (attempt->stopping)
        return false;
    if (action != ACTION_COPY && path_holds(from, attempt->settings.plan->path))
        return weir_fail(error, "cannot %s %s: the project would go with it",
                         setting_text(&attempt->settings, "action"), from);
    if (action == ACTION_DELETE)
        return changes_delete(changes_in_use(), from, error);
    struct weir_arena arena = {.memory = attempt->arena.memory};
    const char *target = *weir_path_base_name(to) ? to : path_inside(to, from, &arena);
    bool done = target && (action == ACTION_MOVE ? changes_move : changes_copy)(
                              changes_in_use(), from, target, setting_bool(&attempt->settings, "overwrite"),
                              &attempt->stopping, error);
    weir_arena_clear(&arena);
    return done;
}

static bool run_file(struct attempt *attempt, struct weir_error *error)
{
    const struct settings *settings = &attempt->settings;
    enum file_action action = setting_choice(settings, "action");
    const char *from = setting_path(settings, "from", &attempt->arena, error);
    const char *to = from ? setting_path(settings, "to", &attempt->arena, error) : NULL;
    if (!to || !check_parts_are_named(attempt, "from", error) || !check_parts_are_named(attempt, "to", error))
        return false;
    if (action == ACTION_MAKE_FOLDER)
        return changes_make_folder(changes_in_use(), *to ? to : from, error);
    struct stat status;
    if (setting_bool(settings, "to_may_be_folder") && *weir_path_base_name(to) && path_status(to, &status) &&
        S_ISDIR(status.st_mode) && !(to = weir_arena_format(&attempt->arena, "%s/", to)))
        return false;
    const char **paths;
    size_t count;
    bool is_pattern = false;
    if (!find_sources(attempt, from, &paths, &count, &is_pattern, error))
        return false;
    if (!count)
        attempt_note(attempt, WEIR_NOTE_REMARK, "nothing matches %s", from);
    if (count > 1 && *weir_path_base_name(to))
        return weir_fail_setting(error, "to", "%zu paths match %s; end `to` with /, to put them in that folder", count,
                                 from);
    if (count > 1 && *to && !check_names_differ(paths, count, to, &attempt->arena, error))
        return false;
    /* A pattern may match the folder that its files go to. */
    WEIR_EACH (path, paths, count)
        if (!(is_pattern && *to && !*weir_path_base_name(to) && path_holds(*path, to)) &&
            !act_on(attempt, action, *path, to, error))
            return false;
    return true;
}

const struct task_def file_task = {
    .type = TASK_TYPE(
            .name = "file", .title = "File", .summary = "Moves, copies or deletes files and folders, or makes a folder",
            .synonyms = "file system, archive, rename file",
            .manual =
                "`from` is a file, a folder with all that it holds, or a pattern. A pattern that matches nothing is no "
                "error, and neither is deleting what is not there. A `to` that ends in `/` is the folder to put things "
                "in; any other is the new name. Missing folders are made.\n\n"
                "The task changes all of its files or none, and in a transaction they change with the tables. See "
                "[Commits](commits.md).\n\n"
                "```yaml\narchive: {type: file, action: move, from: \"inbox/${file}\", to: archive/, after: "
                "load}\n```\n",
            .properties = PROPERTIES(
                PROPERTY(.key = "action", .kind = WEIR_PROPERTY_CHOICE, .required = true,
                         .choices = CHOICES([ACTION_MOVE] = "move", [ACTION_COPY] = "copy", [ACTION_DELETE] = "delete",
                                            [ACTION_MAKE_FOLDER] = "make_folder"),
                         .help = "What to do"),
                PROPERTY(.key = "from", .kind = WEIR_PROPERTY_READ_PATH,
                         .help = "The file, folder or pattern to move, copy or delete"),
                PROPERTY(.key = "to", .kind = WEIR_PROPERTY_WRITE_PATH,
                         .help = "The new name, or a folder that ends in /; for make_folder, the folder"),
                PROPERTY(.key = "overwrite", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
                         .help = "Replaces a file of the same name, and merges into a folder of the same name"),
                PROPERTY(.key = "to_may_be_folder", .kind = WEIR_PROPERTY_BOOL, .default_value = "false",
                         .advanced = true,
                         .help = "If `to` is a folder that exists, things go into it, as with cp and mv"))),
    .check = check_file,
    .run = run_file,
    .uses_data = true,
};
