/* Writing a file aside and putting it in place.
 *
 * The new file has no name until it is prepared. It then takes a staging name beside its target, since only a
 * rename replaces a file atomically. Where the file system has no unnamed files it has that name from the start.
 * Its writer holds a lock on it throughout, so a staging file that can be locked was left by a kill, and goes.
 * One that is made among changes takes no name until it is committed alone, or handed over to them. */
#include "base/file_private.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

/* How many runs may be replacing one file at the same time. */
enum { STAGING_SLOTS = 16 };

#define ACCESS_LIST "system.posix_acl_access"

struct aside {
    char *folder;
    char *staged;    /* "" while it has no name, and once it is in place */
    int path_lock;   /* the folder, open and locked; or -1 */
    struct stat old; /* the target when this was made; zero if there was none */
    uint64_t old_version;
    bool guards_target, is_new, is_among_changes;
    char target[]; /* and then the room for the other two names */
};

static void staging_name(const struct aside *aside, int slot, char name[PATH_MAX])
{
    snprintf(name, PATH_MAX, "%s/.%.200s.weir-%d", aside->folder, weir_path_base_name(aside->target), slot);
}

static bool still_named(int descriptor, const char *name)
{
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && lstat(name, &named) == 0 && opened.st_ino == named.st_ino;
}

static void clear_abandoned(const struct aside *aside)
{
    for (int slot = 0; slot < STAGING_SLOTS; slot++) {
        char name[PATH_MAX];
        staging_name(aside, slot, name);
        int descriptor = open(name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && still_named(descriptor, name))
            unlink(name);
        close(descriptor);
    }
}

static int link_unnamed(int descriptor, const char *name)
{
    return linkat(AT_FDCWD, weir_label_format("/proc/self/fd/%d", descriptor).text, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

/* Names the file that is open as `unnamed`, or makes a new one if that is negative. Returns its descriptor. */
static int take_staging_name(struct aside *aside, int unnamed, mode_t mode)
{
    char name[PATH_MAX];
    for (int slot = 0; slot < STAGING_SLOTS; slot++) {
        staging_name(aside, slot, name);
        int descriptor = unnamed;
        if (unnamed < 0)
            descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        else if (link_unnamed(unnamed, name) != 0)
            descriptor = -1;
        if (descriptor >= 0) {
            memcpy(aside->staged, name, strlen(name) + 1);
            return descriptor;
        }
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static int open_aside(struct aside *aside, mode_t mode)
{
    clear_abandoned(aside);
    /* An unnamed file is given its name through /proc. */
    bool can_be_named = access("/proc/self/fd", X_OK) == 0;
    int descriptor = can_be_named ? open(aside->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1;
    if (descriptor < 0 && (!can_be_named || errno == EOPNOTSUPP))
        descriptor = take_staging_name(aside, -1, mode);
    if (descriptor >= 0)
        flock(descriptor, LOCK_EX);
    return descriptor;
}

/* Standard output may be a regular file, as in `weir run >> log`; it is written to all the same. */
static struct file *open_stream(struct weir_host *host, const char *path, int standard, struct weir_error *error)
{
    int descriptor =
        standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 0) : SYSTEM_CALL(host, open(path, O_WRONLY | O_CLOEXEC));
    struct file *file =
        file_adopt(host, descriptor, "write", standard == STDOUT_FILENO ? "standard output" : path, error);
    if (file && file_is_regular(file))
        file->opened.st_mode = S_IFCHR;
    return file;
}

static int standard_stream_named(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

bool path_is_stream(const char *path)
{
    struct stat status;
    return standard_stream_named(path) >= 0 ||
           (path_status(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

const char *obstacle_to_rename(const char *folder_path, const char *target_path)
{
    const uint64_t fixed = STATX_ATTR_APPEND | STATX_ATTR_IMMUTABLE;
    struct statx folder, target;
    if (statx(AT_FDCWD, folder_path, 0, STATX_BASIC_STATS, &folder) != 0)
        return NULL;
    if (folder.stx_attributes & fixed)
        return "its folder is marked append-only or immutable";
    if (statx(AT_FDCWD, target_path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &target) != 0)
        return NULL;
    if (target.stx_attributes & fixed)
        return "it is marked append-only or immutable";
    if (target.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return "it is a mount point, which cannot be replaced; mount its folder instead";
    uid_t user = geteuid();
    if ((folder.stx_mode & S_ISVTX) && user != 0 && user != target.stx_uid && user != folder.stx_uid)
        return "it belongs to another user, and in its folder only the owner may replace a file";
    return NULL;
}

static bool check_replaceable(const struct aside *aside, const char *name, struct weir_error *error)
{
    struct stat status;
    bool is_folder = lstat(aside->target, &status) == 0 && S_ISDIR(status.st_mode);
    const char *obstacle = is_folder ? "it is a folder" : obstacle_to_rename(aside->folder, aside->target);
    return !obstacle || weir_fail(error, "cannot write %s: %s", name, obstacle);
}

static struct aside *aside_create(struct weir_host *host, const char *target, const char *folder,
                                  const struct stat *old)
{
    size_t room = strlen(target) + strlen(folder) + sizeof "./..weir-99";
    struct aside *aside = weir_alloc_zeroed(&host->memory, 1, sizeof *aside + 3 * room);
    if (!aside)
        return NULL;
    *aside = (struct aside){.folder = aside->target + room,
                            .staged = aside->target + 2 * room,
                            .path_lock = -1,
                            .old = *old,
                            .old_version = path_version(target),
                            .is_among_changes = changes_in_use()};
    memcpy(aside->target, target, strlen(target) + 1);
    memcpy(aside->folder, folder, strlen(folder) + 1);
    return aside;
}

struct file *file_create_aside(struct weir_host *host, const char *path, struct weir_error *error)
{
    if (path_is_stream(path))
        return open_stream(host, path, standard_stream_named(path), error);
    struct stat old = {0};
    bool replaces = path_status(path, &old);
    if ((replaces && S_ISDIR(old.st_mode)) || !*weir_path_base_name(path)) {
        weir_fail(error, "cannot write %s: it is a folder", path);
        return NULL;
    }
    char target[PATH_MAX], folder[PATH_MAX];
    /* A rename would replace even a file that the user made read-only. */
    if (!(replaces ? access(path_in_view(path, target), W_OK) == 0 : errno == ENOENT) ||
        !path_follow_links(path, target)) {
        file_fail(error, "write", path);
        return NULL;
    }
    path_folder(target, folder);
    if (changes_in_use() && !changes_find_room(changes_in_use(), path, target, folder, error))
        return NULL;
    struct aside *aside = aside_create(host, target, folder, &old);
    if (!aside || !check_replaceable(aside, path, error)) {
        aside_free(aside);
        return NULL;
    }
    int descriptor = SYSTEM_CALL(host, open_aside(aside, replaces ? 0600 : 0666));
    struct file *file = file_adopt(host, descriptor, "write", path, error);
    if (file)
        file->aside = aside;
    else
        aside_free(aside);
    return file;
}

static bool inherit_permissions(const struct file *file)
{
    struct stat old;
    if (stat(file->aside->target, &old) != 0)
        return true;
    /* If the group cannot be kept, its rights must not pass to another. */
    if (fchown(file->descriptor, old.st_uid, old.st_gid) != 0 && fchown(file->descriptor, (uid_t)-1, old.st_gid) != 0)
        old.st_mode &= ~(mode_t)S_IRWXG | (old.st_mode & S_IRWXO) << 3;
    char list[4096];
    ssize_t size = getxattr(file->aside->target, ACCESS_LIST, list, sizeof list);
    if (size <= 0)
        fremovexattr(file->descriptor, ACCESS_LIST);
    else if (fsetxattr(file->descriptor, ACCESS_LIST, list, (size_t)size, 0) != 0)
        return false;
    /* File systems with no permissions refuse the change. */
    return fchmod(file->descriptor, old.st_mode & 0777) == 0 || errno == EPERM || errno == EOPNOTSUPP;
}

static bool lock_path(struct aside *aside)
{
    return aside->path_lock >= 0 || path_lock(aside->target, &aside->path_lock);
}

bool fail_overtaken(const char *path, bool is_made, struct weir_error *error)
{
    return weir_fail(error, "another program has %s %s meanwhile; try again", is_made ? "made" : "changed",
                     path_shown(path));
}

static bool check_target_unchanged(struct file *file, struct weir_error *error)
{
    struct aside *aside = file->aside;
    struct stat now = {0};
    bool is_locked = lock_path(aside);
    stat(aside->target, &now);
    return (is_locked && same_version(&now, &aside->old)) || fail_overtaken(file->name, !aside->old.st_mode, error);
}

void file_guard_target(struct file *file)
{
    file->aside->guards_target = true;
}

static bool make_ready(struct file *file, struct weir_error *error)
{
    struct aside *aside = file->aside;
    if (!aside->staged[0] && SYSTEM_CALL(file->host, take_staging_name(aside, file->descriptor, 0)) < 0)
        return file_fail(error, "write", file->name);
    return !aside->guards_target || check_target_unchanged(file, error);
}

bool file_prepare(struct file *file, struct weir_error *error)
{
    const struct aside *aside = file->aside;
    return !aside ||
           ((inherit_permissions(file) || file_fail(error, "write", file->name)) && file_sync(file, error) &&
            check_replaceable(aside, file->name, error) && (aside->is_among_changes || make_ready(file, error)));
}

bool aside_hand_over(struct file *file, const char *name, uint64_t *version, int *lock, struct weir_error *error)
{
    struct aside *aside = file->aside;
    if (SYSTEM_CALL(file->host,
                    aside->staged[0] ? rename(aside->staged, name) : link_unnamed(file->descriptor, name)) != 0)
        return file_fail(error, "write", file->name);
    *version = aside->guards_target ? aside->old_version : 0;
    *lock = aside->path_lock;
    weir_free(aside);
    file->aside = NULL;
    return true;
}

bool file_commit(struct file *file, struct weir_error *error)
{
    struct aside *aside = file->aside;
    if (!aside)
        return true;
    if (aside->is_among_changes && !make_ready(file, error))
        return false;
    if (SYSTEM_CALL(file->host, (aside->is_new ? rename_unless_taken : rename)(aside->staged, aside->target)) != 0)
        return errno == EEXIST ? fail_overtaken(file->name, true, error) : file_fail(error, "replace", file->name);
    aside->staged[0] = '\0';
    error->is_in_doubt = !folder_sync(aside->folder, error);
    return !error->is_in_doubt;
}

const char *file_target(const struct file *file)
{
    return file->aside ? file->aside->target : NULL;
}

bool file_lock_path(struct file *file)
{
    file->aside->guards_target = file->aside->is_new = true;
    return lock_path(file->aside);
}

/* NFS has links but no such rename, and FAT the reverse. A folder has no links, and replaces only an empty one. */
int rename_unless_taken(const char *from, const char *to)
{
    int outcome = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (outcome == 0 || errno != EINVAL)
        return outcome;
    return link(from, to) == 0 ? unlink(from) : errno == EPERM && access(to, F_OK) != 0 ? rename(from, to) : -1;
}

void aside_free(struct aside *aside)
{
    if (aside && aside->staged[0])
        unlink(aside->staged);
    if (aside)
        path_unlock(aside->path_lock);
    weir_free(aside);
}
