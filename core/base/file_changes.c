/* Adding to the changes that wait, undoing them, and readying them for the commit. A file that is written waits under a
 * hidden name in the nearest folder that exists, so it holds no descriptor, and a rename can put it in place. */
#include "base/file_view.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COPY_BYTES (1 * MEGABYTE)

enum { MAX_FOLDER_DEPTH = 64 };

struct file_changes *changes_create(struct weir_memory *memory, struct journal *journal)
{
    struct file_changes *changes = weir_alloc(memory, sizeof *changes);
    if (changes)
        *changes = (struct file_changes){.arena.memory = memory,
                                         .journal = journal,
                                         .paths.arena = &changes->arena,
                                         .pinned.arena = &changes->arena,
                                         .lock = PTHREAD_MUTEX_INITIALIZER,
                                         .reads.arena = &changes->arena};
    return changes;
}

void changes_free(struct file_changes *changes)
{
    if (!changes)
        return;
    for (const struct file_change *change = changes->latest; change; change = change->earlier)
        path_unlock(change->lock);
    file_close(changes->lone);
    weir_arena_clear(&changes->arena);
    weir_free(changes);
}

static bool locate(const struct file_changes *changes, const char *path, bool follows, char located[PATH_MAX],
                   struct weir_error *error)
{
    return view_locate(changes, path, follows, located) || file_fail(error, "find", path);
}

/* So that the commit has no reason left to fail. */
static bool check_changeable(const struct file_changes *changes, const char *path, const char *verb,
                             struct weir_error *error)
{
    char seen[PATH_MAX], folder[PATH_MAX], real[PATH_MAX];
    view_real_folder(changes, path, seen, folder);
    errno = ENAMETOOLONG;
    if (strlen(weir_path_base_name(path)) > NAME_MAX || faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) != 0)
        return file_fail(error, verb, path_shown(path));
    const char *obstacle = obstacle_to_rename(folder, view_resolve(changes, path, real) == PATH_REAL ? real : "");
    return !obstacle || weir_fail(error, "cannot %s %s: %s", verb, path_shown(path), obstacle);
}

static bool make_folder(struct file_changes *changes, const char *path, struct weir_error *error)
{
    char part[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
        struct stat status;
        if (view_status(changes, part, &status)) {
            if (!S_ISDIR(status.st_mode))
                return weir_fail(error, "cannot make the folder %s: a file has that name", path_shown(part));
        } else if (!check_changeable(changes, part, "make the folder", error) || !view_add(changes, NULL, part)) {
            return false;
        }
    }
    return true;
}

static bool make_folder_of(struct file_changes *changes, const char *path, struct weir_error *error)
{
    char folder[PATH_MAX];
    struct stat status;
    path_folder(path, folder);
    return (view_status(changes, folder, &status) && S_ISDIR(status.st_mode)) || make_folder(changes, folder, error);
}

bool changes_make_folder(struct file_changes *changes, const char *path, struct weir_error *error)
{
    char located[PATH_MAX];
    return locate(changes, path, true, located, error) && make_folder(changes, located, error);
}

bool changes_find_room(struct file_changes *changes, const char *path, char target[PATH_MAX], char folder[PATH_MAX],
                       struct weir_error *error)
{
    char located[PATH_MAX], seen[PATH_MAX];
    if (!locate(changes, path, true, located, error) || !make_folder_of(changes, located, error))
        return false;
    view_real_folder(changes, located, seen, folder);
    errno = ENAMETOOLONG;
    return (strlen(weir_path_base_name(located)) <= NAME_MAX &&
            (view_resolve(changes, located, target) == PATH_REAL ||
             path_join(target, folder, STAGED_PREFIX "%.200s", weir_path_base_name(located)))) ||
           file_fail(error, "write", path);
}

/* ---- Writing */

/* Adds the change first, so that undoing it removes the file that is then made at its `source`. */
static struct file_change *add_written(struct file_changes *changes, const char *path, struct weir_error *error)
{
    char seen[PATH_MAX], folder[PATH_MAX], from[PATH_MAX], real[PATH_MAX];
    struct weir_label name;
    view_real_folder(changes, path, seen, folder);
    if (!journal_name_file(changes->journal, folder, &name, error) ||
        !(path_join(from, seen, "%s", name.text) || file_fail(error, "write", path)))
        return NULL;
    const char *source = weir_arena_format(&changes->arena, "%s/%s", folder, name.text);
    bool is_real = view_resolve(changes, path, real) == PATH_REAL;
    struct file_change *change = source ? view_add(changes, from, path) : NULL;
    if (!change)
        return NULL;
    change->source = source;
    change->is_written = change->replaces = true;
    struct file_change *last = change->earlier_at_to;
    if (is_real && last && last->is_written && strcmp(last->source, real) == 0)
        change->rewritten = last;
    return change;
}

static bool stage(struct file_changes *changes, struct file *file, struct weir_error *error)
{
    char path[PATH_MAX];
    struct file_change *change =
        locate(changes, file->name, true, path, error) ? add_written(changes, path, error) : NULL;
    if (!change)
        return false;
    bool is_on_disk = strcmp(file_target(file), path) == 0;
    bool is_staged = aside_hand_over(file, change->source, &change->to_version, &change->lock, error);
    change->replaces = change->to_version != NO_FILE;
    change->to_version = is_on_disk ? change->to_version : 0;
    return is_staged;
}

static bool stage_lone(struct file_changes *changes, struct weir_error *error)
{
    struct file *lone = changes->lone;
    changes->lone = NULL;
    bool staged = !lone || stage(changes, lone, error);
    file_close(lone);
    return staged;
}

bool changes_put(struct file_changes *changes, struct file *file, bool may_be_alone, struct weir_error *error)
{
    if (!may_be_alone || changes->latest || changes->lone)
        return stage_lone(changes, error) && stage(changes, file, error);
    changes->lone = file_adopt(file->host, fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), "write", file->name, error);
    if (!changes->lone)
        return false;
    changes->lone->aside = file->aside;
    file->aside = NULL;
    return true;
}

struct file *changes_lone_file(const struct file_changes *changes)
{
    return changes->latest ? NULL : changes->lone;
}

/* ---- Moving, copying and deleting */

static struct weir_label inode_name(const struct stat *file)
{
    return weir_label_format("%ju:%ju", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino);
}

bool changes_pin(struct file_changes *changes, const struct stat *file)
{
    const char *name = weir_arena_text(&changes->arena, inode_name(file).text);
    return name && name_table_put(&changes->pinned, name, name);
}

bool changes_have_pinned(const struct file_changes *changes, const struct stat *file)
{
    return name_table_get(&changes->pinned, inode_name(file).text);
}

struct transfer {
    struct file_changes *changes;
    const char *verb;
    bool keeps_source, overwrites;
    const atomic_bool *stopping;
    unsigned depth;
};

/* With no `to`, a removal. */
static bool add_move(struct transfer *transfer, const char *from, const char *to, bool replaces,
                     struct weir_error *error)
{
    struct file_changes *changes = transfer->changes;
    char real[PATH_MAX];
    if (!check_changeable(changes, from, transfer->verb, error))
        return false;
    bool is_real = view_resolve(changes, from, real) == PATH_REAL;
    const char *source = is_real ? weir_arena_text(&changes->arena, real) : NULL;
    struct file_change *change = source || !is_real ? view_add(changes, from, to) : NULL;
    if (!change)
        return false;
    change->source = source;
    struct stat status;
    bool is_fixed = is_real && !path_is_staged(real) && lstat(real, &status) == 0 && !S_ISDIR(status.st_mode);
    change->from_version = is_fixed ? path_version(real) : 0;
    change->replaces = replaces;
    return true;
}

static bool copy_bytes(const struct transfer *transfer, struct file *from, struct file *to, struct weir_error *error)
{
    size_t room = MIN(COPY_BYTES, file_size(from) + 1);
    char *bytes = weir_alloc(transfer->changes->arena.memory, room);
    bool copied = bytes != NULL;
    for (size_t got = room; copied && got == room;)
        copied = (!*transfer->stopping || weir_fail(error, "cancelled")) && file_read(from, bytes, room, &got, error) &&
                 file_write(to, bytes, got, error);
    weir_free(bytes);
    if (!copied || !file_check_unchanged(from, error))
        return false;
    /* Some file systems keep neither. */
    fchmod(to->descriptor,
           from->opened.st_mode & (fchown(to->descriptor, (uid_t)-1, from->opened.st_gid) ? 0707 : 0777));
    futimens(to->descriptor, (struct timespec[]){from->opened.st_atim, from->opened.st_mtim});
    return file_sync(to, error);
}

static bool add_copy(const struct transfer *transfer, const char *from, const struct stat *status, const char *to,
                     bool replaces, struct weir_error *error)
{
    struct weir_host *host = transfer->changes->arena.memory->host;
    if (changes_have_pinned(transfer->changes, status))
        return weir_fail(error, "cannot %s %s: it is a database with work that is not yet committed", transfer->verb,
                         path_shown(from));
    if (!S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode))
        return weir_fail(error, "cannot %s %s: it is a pipe, a socket or a device", transfer->verb, path_shown(from));
    char real[PATH_MAX], link[PATH_MAX] = "";
    view_resolve(transfer->changes, from, real);
    struct file_change *change = add_written(transfer->changes, to, error);
    if (!change)
        return false;
    change->replaces = replaces;
    if (S_ISLNK(status->st_mode))
        return (readlink(real, link, sizeof link - 1) > 0 && symlink(link, change->source) == 0) ||
               file_fail(error, transfer->verb, path_shown(from));
    struct file *source = file_open(host, path_shown(from), error), *copy = NULL;
    if (source)
        copy = file_adopt(host, SYSTEM_CALL(host, open(change->source, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)),
                          "write", path_shown(to), error);
    bool copied = copy && copy_bytes(transfer, source, copy, error);
    file_close(source);
    file_close(copy);
    return copied;
}

/* A rename cannot leave its mount, even for another of the same file system. */
static bool are_on_one_mount(const struct file_changes *changes, const char *from, const char *to)
{
    struct statx folders[2] = {0};
    for (int i = 0; i < 2; i++) {
        char seen[PATH_MAX], real[PATH_MAX];
        view_real_folder(changes, i ? to : from, seen, real);
        statx(AT_FDCWD, real, 0, STATX_MNT_ID, &folders[i]);
    }
    return folders[0].stx_mnt_id == folders[1].stx_mnt_id && folders[0].stx_dev_major == folders[1].stx_dev_major &&
           folders[0].stx_dev_minor == folders[1].stx_dev_minor;
}

static bool transfer_path(struct transfer *transfer, const char *from, const char *to, struct weir_error *error);

static bool transfer_contents(struct transfer *transfer, const char *from, const char *to, struct weir_error *error)
{
    struct weir_arena arena = {.memory = transfer->changes->arena.memory};
    const char **names = NULL;
    size_t count = 0;
    bool done =
        (++transfer->depth <= MAX_FOLDER_DEPTH || weir_fail(error, "cannot %s %s: it is more than %d folders deep",
                                                            transfer->verb, path_shown(from), MAX_FOLDER_DEPTH)) &&
        (view_list(transfer->changes, from, &arena, &names, &count) || file_fail(error, "read", path_shown(from)));
    for (size_t i = 0; done && i < count; i++) {
        char inner_from[PATH_MAX], inner_to[PATH_MAX];
        done = ((path_join(inner_from, from, "%s", names[i]) && (!to || path_join(inner_to, to, "%s", names[i]))) ||
                file_fail(error, transfer->verb, path_shown(from))) &&
               transfer_path(transfer, inner_from, to ? inner_to : NULL, error);
    }
    transfer->depth--;
    weir_arena_clear(&arena);
    return done;
}

static bool check_target(const struct transfer *transfer, const char *from, const struct stat *source, const char *to,
                         const struct stat *target, struct weir_error *error)
{
    bool is_folder = S_ISDIR(source->st_mode);
    const char *obstacle = NULL;
    if (weir_starts_with(to, from) && path_holds(from, to))
        obstacle = to[strlen(from)] ? "that is inside it" : "that is where it is";
    else if (target && is_folder != S_ISDIR(target->st_mode))
        obstacle = is_folder ? "a file has that name" : "that is a folder; end `to` with / to put the file in it";
    else if (target && !is_folder && source->st_ino == target->st_ino && source->st_dev == target->st_dev)
        obstacle = "they are one file";
    else if (target && !transfer->overwrites)
        obstacle = "that exists; set overwrite: true to replace it";
    return obstacle
               ? weir_fail(error, "cannot %s %s to %s: %s", transfer->verb, path_shown(from), path_shown(to), obstacle)
               : (target && is_folder) || check_changeable(transfer->changes, to, "write", error);
}

/* With no `to`, it deletes. A folder goes file by file unless it can be renamed, so what comes into it later stays. */
static bool transfer_path(struct transfer *transfer, const char *from, const char *to, struct weir_error *error)
{
    struct file_changes *changes = transfer->changes;
    struct stat source, target;
    if (!view_status(changes, from, &source))
        return (!to && errno == ENOENT) || file_fail(error, transfer->verb, path_shown(from));
    bool is_folder = S_ISDIR(source.st_mode), is_taken = to && view_status(changes, to, &target);
    if (to && !check_target(transfer, from, &source, to, is_taken ? &target : NULL, error))
        return false;
    if (to && !transfer->keeps_source && !(is_folder && is_taken) && are_on_one_mount(changes, from, to))
        return add_move(transfer, from, to, is_taken, error);
    bool done = is_folder ? (!to || make_folder(changes, to, error)) && transfer_contents(transfer, from, to, error)
                          : !to || add_copy(transfer, from, &source, to, is_taken, error);
    return done && (transfer->keeps_source || add_move(transfer, from, NULL, false, error));
}

/* A link is moved or deleted itself, but a copy is of what it leads to. */
static bool begin_transfer(struct transfer transfer, const char *from, const char *to, struct weir_error *error)
{
    char source[PATH_MAX], target[PATH_MAX];
    return locate(transfer.changes, from, transfer.keeps_source, source, error) &&
           (!to ||
            (locate(transfer.changes, to, false, target, error) && make_folder_of(transfer.changes, target, error))) &&
           transfer_path(&transfer, source, to ? target : NULL, error);
}

bool changes_move(struct file_changes *changes, const char *from, const char *to, bool overwrites,
                  const atomic_bool *stopping, struct weir_error *error)
{
    struct transfer transfer = {.changes = changes, .verb = "move", .overwrites = overwrites, .stopping = stopping};
    return begin_transfer(transfer, from, to, error);
}

bool changes_copy(struct file_changes *changes, const char *from, const char *to, bool overwrites,
                  const atomic_bool *stopping, struct weir_error *error)
{
    struct transfer transfer = {
        .changes = changes, .verb = "copy", .keeps_source = true, .overwrites = overwrites, .stopping = stopping};
    return begin_transfer(transfer, from, to, error);
}

bool changes_delete(struct file_changes *changes, const char *path, struct weir_error *error)
{
    return begin_transfer((struct transfer){.changes = changes, .verb = "delete"}, path, NULL, error);
}

/* ---- Savepoints */

struct changes_savepoint changes_save(struct file_changes *changes)
{
    changes->remembers_reads = true;
    return (struct changes_savepoint){changes_count(changes), changes->last_read ? changes->last_read->number + 1 : 0};
}

bool changes_note_read(struct file_changes *changes, const char *path)
{
    char located[PATH_MAX], real[PATH_MAX];
    if (!changes || !changes->remembers_reads || !view_locate(changes, path, true, located) ||
        view_resolve(changes, located, real) != PATH_REAL || path_is_staged(real))
        return true;
    pthread_mutex_lock(&changes->lock);
    struct read_file *read =
        name_table_get(&changes->reads, real) ? NULL : WEIR_ARENA_NEW(&changes->arena, struct read_file, 1);
    if (read && (read->path = weir_arena_text(&changes->arena, real)) &&
        name_table_put(&changes->reads, read->path, read)) {
        read->version = path_version(real);
        read->number = changes->last_read ? changes->last_read->number + 1 : 0;
        read->earlier = changes->last_read;
        changes->last_read = read;
    }
    bool noted = !changes->arena.exhausted;
    pthread_mutex_unlock(&changes->lock);
    return noted;
}

void changes_undo(struct file_changes *changes, struct changes_savepoint savepoint)
{
    for (const struct read_file *read; (read = changes->last_read) && read->number >= savepoint.reads;
         changes->last_read = read->earlier)
        name_table_put(&changes->reads, read->path, NULL);
    file_close(changes->lone);
    changes->lone = NULL;
    for (struct file_change *change; (change = changes->latest) && change->number >= savepoint.changes;) {
        if (change->is_written)
            unlink(change->source);
        if (change->from)
            change->from->latest = change->earlier_at_from;
        if (change->to)
            change->to->latest = change->earlier_at_to;
        path_unlock(change->lock);
        changes->latest = change->earlier;
    }
}

void changes_merge(struct file_changes *changes, size_t outer, size_t inner)
{
    for (struct file_change *change = changes->latest; change && change->number >= inner; change = change->earlier) {
        if (change->is_void)
            continue;
        for (struct file_change *old; (old = change->rewritten) && old->number >= outer;) {
            unlink(old->source);
            old->is_void = true;
            change->to_version = old->to_version;
            change->replaces = old->replaces;
            if (change->lock < 0)
                change->lock = old->lock, old->lock = -1;
            change->rewritten = old->rewritten;
        }
    }
}

/* ---- Committing */

static bool check_change(struct file_change *change, struct weir_error *error)
{
    uint64_t version = change->source ? path_version(change->source) : 0;
    if (version == NO_FILE || (change->from_version && version != change->from_version))
        return fail_overtaken(change->is_written ? change->to->parent->text : change->from->text, false, error);
    change->from_version = change->is_written ? 0 : version;
    if (!change->to_version)
        return true;
    bool is_locked = change->lock >= 0 || !descriptors_are_plentiful() || path_lock(change->to->text, &change->lock);
    return (is_locked && path_version(change->to->text) == change->to_version) ||
           fail_overtaken(change->to->text, change->to_version == NO_FILE, error);
}

/* A file that grew after it was loaded must not be archived, nor one that changed be replaced by what was made of it.
 */
static bool check_reads(const struct file_changes *changes, struct weir_error *error)
{
    for (const struct read_file *read = changes->last_read; read; read = read->earlier) {
        char real[PATH_MAX];
        bool stays = view_resolve(changes, read->path, real) == PATH_REAL && strcmp(real, read->path) == 0;
        if (!stays && path_version(read->path) != read->version)
            return weir_fail(error, "%s has changed since it was read; run again once it is complete",
                             path_shown(read->path));
    }
    return true;
}

/* Whether a change of the stage touches the path, a folder above it, or something inside it. */
static bool is_touched(const struct touched_path *path, size_t stage)
{
    bool found = path && path->stage_below == stage;
    for (; path && !found; path = path->parent)
        found = path->stage == stage;
    return found;
}

static void mark_touched(struct touched_path *path, size_t stage)
{
    if (path)
        path->stage = stage;
    while (path && (path = path->parent))
        path->stage_below = stage;
}

/* What is not to be replaced must not have come meanwhile, unless an earlier step clears its way. */
static bool check_free(const struct file_change *change, struct weir_error *error)
{
    if (!change->from || !change->to || change->replaces)
        return true;
    for (const struct touched_path *path = change->to; path; path = path->parent)
        if (path->stage)
            return true;
    return path_version(change->to->text) == NO_FILE || fail_overtaken(change->to->text, true, error);
}

bool changes_prepare(struct file_changes *changes, struct intent *intent, struct weir_error *error)
{
    if (!stage_lone(changes, error) || !check_reads(changes, error))
        return false;
    changes_merge(changes, 0, 0);
    size_t count = changes_count(changes), stage = 1;
    struct file_change **ordered = WEIR_ARENA_NEW(&changes->arena, struct file_change *, count);
    if (!ordered || !(intent->steps = WEIR_ARENA_NEW(&changes->arena, struct file_step, count)))
        return false;
    for (struct file_change *change = changes->latest; change; change = change->earlier)
        ordered[change->number] = change;
    struct name_table synced = {.arena = &changes->arena};
    for (size_t i = 0; i < count; i++) {
        struct file_change *change = ordered[i];
        if (change->is_void)
            continue;
        if (!check_change(change, error) || !check_free(change, error) ||
            (change->is_written && !folder_sync_once(change->source, &synced, error)))
            return false;
        bool starts_stage = is_touched(change->from, stage) || is_touched(change->to, stage);
        stage += starts_stage;
        mark_touched(change->from, stage);
        mark_touched(change->to, stage);
        intent->steps[intent->step_count++] = (struct file_step){.from = change->from ? change->from->text : NULL,
                                                                 .to = change->to ? change->to->text : NULL,
                                                                 .from_version = change->from_version,
                                                                 .to_version = change->to_version,
                                                                 .replaces = change->replaces,
                                                                 .starts_stage = starts_stage};
    }
    return true;
}
