/* The files as they will be after a commit. A path is first located: made absolute, with no links or dots in it. It is
 * then traced back through the changes that touch it or a folder above it, to where its file is now. */
#include "base/file_view.h"

#include <dirent.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local struct file_changes *in_use;

void changes_use(struct file_changes *changes)
{
    in_use = changes;
}

struct file_changes *changes_in_use(void)
{
    return in_use;
}

size_t changes_count(const struct file_changes *changes)
{
    return changes && changes->latest ? changes->latest->number + 1 : 0;
}

static struct touched_path *touch(struct file_changes *changes, const char *text)
{
    struct touched_path *path = name_table_get(&changes->paths, text), *parent = NULL;
    if (path)
        return path;
    if (text[1]) {
        char folder[PATH_MAX];
        path_folder(text, folder);
        if (!(parent = touch(changes, folder)))
            return NULL;
    }
    path = WEIR_ARENA_NEW(&changes->arena, struct touched_path, 1);
    if (!path || !(path->text = weir_arena_text(&changes->arena, text)) ||
        !name_table_put(&changes->paths, path->text, path))
        return NULL;
    if (parent) {
        path->parent = parent;
        path->next_sibling = parent->first_child;
        parent->first_child = path;
    }
    return path;
}

struct file_change *view_add(struct file_changes *changes, const char *from, const char *to)
{
    struct file_change *change = WEIR_ARENA_NEW(&changes->arena, struct file_change, 1);
    if (!change || (from && !(change->from = touch(changes, from))) || (to && !(change->to = touch(changes, to))))
        return NULL;
    change->number = changes_count(changes);
    change->lock = -1;
    change->earlier = changes->latest;
    changes->latest = change;
    if (from) {
        change->earlier_at_from = change->from->latest;
        change->from->latest = change;
    }
    if (to) {
        change->earlier_at_to = change->to->latest;
        change->to->latest = change;
    }
    return change;
}

/* The last change before number `bound` that touches the path or a folder above it, and which of those it touches. */
static const struct file_change *last_change(const struct file_changes *changes, char *path, size_t bound,
                                             const struct touched_path **touched)
{
    const struct file_change *last = NULL;
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char after = *end;
        *end = '\0';
        const struct touched_path *part = name_table_get(&changes->paths, path);
        *end = after;
        if (!part)
            break;
        const struct file_change *change = part->latest;
        while (change && change->number >= bound)
            change = change->to == part ? change->earlier_at_to : change->earlier_at_from;
        if (change && (!last || change->number > last->number)) {
            last = change;
            *touched = part;
        }
    }
    return last;
}

/* Gives the path the name that it had before its last change, and lowers `*bound`. False if that is the end. */
static bool trace_back(const struct file_changes *changes, char path[PATH_MAX], size_t *bound, enum presence *presence)
{
    const struct touched_path *touched = NULL;
    const struct file_change *change = changes_count(changes) ? last_change(changes, path, *bound, &touched) : NULL;
    *presence = change ? PATH_GONE : PATH_REAL;
    if (!change || touched != change->to)
        return false;
    const char *rest = path + strlen(touched->text);
    if (!change->from) {
        *presence = *rest ? PATH_GONE : PATH_NEW_FOLDER;
        return false;
    }
    size_t length = strlen(change->from->text);
    if (length + strlen(rest) >= PATH_MAX)
        return false;
    memmove(path + length, rest, strlen(rest) + 1);
    memcpy(path, change->from->text, length);
    *bound = change->number;
    return true;
}

enum presence view_resolve(const struct file_changes *changes, const char *path, char real[PATH_MAX])
{
    enum presence presence;
    memcpy(real, path, strlen(path) + 1);
    for (size_t bound = SIZE_MAX; trace_back(changes, real, &bound, &presence);)
        continue;
    return presence;
}

void view_real_folder(const struct file_changes *changes, const char *path, char seen[PATH_MAX], char real[PATH_MAX])
{
    path_folder(path, seen);
    while (view_resolve(changes, seen, real) != PATH_REAL) {
        path_folder(seen, real);
        memcpy(seen, real, strlen(real) + 1);
    }
}

/* A new folder is taken to be like the one that it will be in. */
bool view_status(const struct file_changes *changes, const char *path, struct stat *status)
{
    char seen[PATH_MAX], real[PATH_MAX];
    enum presence presence = view_resolve(changes, path, real);
    if (presence == PATH_NEW_FOLDER)
        view_real_folder(changes, path, seen, real);
    errno = ENOENT;
    return presence != PATH_GONE && lstat(real, status) == 0;
}

bool view_locate(const struct file_changes *changes, const char *path, bool follows, char located[PATH_MAX])
{
    char left[PATH_MAX], real[PATH_MAX], link[PATH_MAX];
    located[0] = '\0';
    if ((path[0] != '/' && !getcwd(located, PATH_MAX)) || !path_join(left, ".", "%s", path))
        return false;
    size_t length = located[0] && located[1] ? strlen(located) : 0;
    int links = 0;
    for (const char *part = left, *end; *(part += strspn(part, "/")); part = end) {
        end = strchrnul(part, '/');
        size_t size = (size_t)(end - part), before = length;
        if (size <= 2 && strspn(part, ".") == size) {
            while (size == 2 && length && located[--length] != '/')
                continue;
            continue;
        }
        errno = ENAMETOOLONG;
        if ((length += (size_t)snprintf(located + length, PATH_MAX - length, "/%.*s", (int)size, part)) >= PATH_MAX)
            return false;
        bool may_be_link = (follows || end[strspn(end, "/")]) && view_resolve(changes, located, real) == PATH_REAL;
        ssize_t got = may_be_link ? readlink(real, link, sizeof link - 1) : -1;
        if (got < 0)
            continue;
        link[got] = '\0';
        errno = ELOOP;
        if (++links > MAX_LINKS || !path_join(real, link, "%s", end))
            return false;
        end = memcpy(left, real, strlen(real) + 1);
        length = link[0] == '/' ? 0 : before;
    }
    snprintf(located + length, PATH_MAX - length, "%s", length ? "" : "/");
    return true;
}

const char *path_in_view(const char *path, char room[PATH_MAX])
{
    char located[PATH_MAX], seen[PATH_MAX];
    if (!changes_count(in_use) || !*path || !view_locate(in_use, path, true, located))
        return path;
    enum presence presence = view_resolve(in_use, located, room);
    if (presence == PATH_NEW_FOLDER)
        view_real_folder(in_use, located, seen, room);
    /* A link such as /dev/stdin leads where no path does. */
    if (presence == PATH_REAL && strcmp(room, located) == 0 && weir_starts_with(located, "/proc/"))
        return path;
    return presence == PATH_GONE ? "" : room;
}

bool path_status(const char *path, struct stat *status)
{
    char room[PATH_MAX];
    return stat(path_in_view(path, room), status) == 0;
}

bool path_holds(const char *outer, const char *inner)
{
    char folder[PATH_MAX], path[PATH_MAX];
    return view_locate(in_use, outer, false, folder) && view_locate(in_use, inner, false, path) &&
           weir_starts_with(path, folder) && (!folder[1] || strchr("/", path[strlen(folder)]));
}

/* ---- Listing */

struct listing {
    struct weir_arena *arena;
    const char **names;
    size_t count;
};

static void add_name(struct listing *listing, const char *name)
{
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !weir_starts_with(name, STAGED_PREFIX) &&
        WEIR_ARENA_EXTEND(listing->arena, listing->names, listing->count))
        listing->names[listing->count++] = weir_arena_text(listing->arena, name);
}

/* All that the folder may hold: what is on the disk, and what changes have put in it under any of its names. */
static bool list_candidates(const struct file_changes *changes, const char *folder, struct listing *listing)
{
    char path[PATH_MAX];
    enum presence presence;
    size_t bound = SIZE_MAX;
    memcpy(path, folder, strlen(folder) + 1);
    do {
        const struct touched_path *touched = changes ? name_table_get(&changes->paths, path) : NULL;
        for (touched = touched ? touched->first_child : NULL; touched; touched = touched->next_sibling)
            add_name(listing, weir_path_base_name(touched->text));
    } while (trace_back(changes, path, &bound, &presence));
    errno = ENOENT;
    DIR *real = presence == PATH_REAL ? opendir(path) : NULL;
    if (!real)
        return presence == PATH_NEW_FOLDER;
    for (const struct dirent *entry; (entry = readdir(real));)
        add_name(listing, entry->d_name);
    closedir(real);
    return true;
}

bool view_list(const struct file_changes *changes, const char *folder, struct weir_arena *arena, const char ***names,
               size_t *count)
{
    struct listing listing = {.arena = arena};
    if (!list_candidates(changes, folder, &listing))
        return false;
    errno = ENOMEM;
    if (arena->exhausted)
        return false;
    if (listing.count)
        qsort(listing.names, listing.count, sizeof *listing.names, weir_compare_strings);
    *names = listing.names;
    *count = 0;
    const char *last = "";
    WEIR_EACH (name, listing.names, listing.count) {
        char path[PATH_MAX];
        struct stat status;
        if (strcmp(*name, last) != 0 && path_join(path, folder, "%s", *name) &&
            (view_status(changes, path, &status) || errno != ENOENT))
            (*names)[(*count)++] = *name;
        last = *name;
    }
    return true;
}

struct open_folder {
    struct weir_arena arena;
    const char **names;
    size_t count, next;
    struct dirent entry;
};

static void close_folder(void *opened)
{
    int cause = errno;
    weir_arena_clear(&((struct open_folder *)opened)->arena);
    weir_free(opened);
    errno = cause;
}

static void *open_folder(const char *path)
{
    char located[PATH_MAX];
    struct open_folder *folder = weir_alloc_zeroed(in_use->arena.memory, 1, sizeof *folder);
    errno = ENOMEM;
    if (!folder)
        return NULL;
    folder->arena.memory = in_use->arena.memory;
    if (view_locate(in_use, path, true, located) &&
        view_list(in_use, located, &folder->arena, &folder->names, &folder->count))
        return folder;
    close_folder(folder);
    return NULL;
}

static struct dirent *read_folder(void *opened)
{
    struct open_folder *folder = opened;
    if (folder->next == folder->count)
        return NULL;
    folder->entry.d_ino = 1;
    snprintf(folder->entry.d_name, sizeof folder->entry.d_name, "%s", folder->names[folder->next++]);
    return &folder->entry;
}

static int stat_in_view(const char *restrict path, struct stat *restrict status)
{
    return path_status(path, status) ? 0 : -1;
}

/* To pass over a folder that cannot be read would lose its files without a word. */
static int stops_search(const char *folder, int cause)
{
    (void)folder;
    return cause != ENOENT && cause != ENOTDIR;
}

bool path_glob(const char *pattern, struct weir_arena *arena, const char ***paths, size_t *count,
               struct weir_error *error)
{
    /* glob would take it for one folder, and pass over the files at other depths. */
    if (weir_starts_with(pattern, "**/") || strstr(pattern, "/**/"))
        return weir_fail(
            error,
            "%s: a pattern cannot hold **; write */ for each level of folders, or use a for_each with recursive: true",
            pattern);
    glob_t found = {.gl_opendir = open_folder,
                    .gl_readdir = read_folder,
                    .gl_closedir = close_folder,
                    .gl_stat = stat_in_view,
                    .gl_lstat = stat_in_view};
    int outcome = glob(pattern, GLOB_NOSORT | (changes_count(in_use) ? GLOB_ALTDIRFUNC : 0), stops_search, &found);
    *count = 0;
    *paths = WEIR_ARENA_NEW(arena, const char *, found.gl_pathc);
    for (size_t i = 0; *paths && i < found.gl_pathc; i++) {
        const char *name = weir_path_base_name(found.gl_pathv[i]);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !weir_starts_with(name, STAGED_PREFIX))
            (*paths)[(*count)++] = weir_arena_text(arena, found.gl_pathv[i]);
    }
    globfree(&found);
    if (outcome == GLOB_ABORTED)
        return weir_fail(error, "cannot read a folder that %s looks in", pattern);
    if (outcome == GLOB_NOSPACE || arena->exhausted)
        return false;
    if (*count)
        qsort(*paths, *count, sizeof **paths, weir_compare_strings);
    return true;
}
