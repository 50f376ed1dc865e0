#include "base/file_private.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

const char *weir_path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool weir_path_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

void path_folder(const char *path, char folder[PATH_MAX])
{
    int length = (int)(weir_path_base_name(path) - path);
    snprintf(folder, PATH_MAX, "%.*s", length ? MAX(length - 1, 1) : 1, length ? path : ".");
}

bool path_join(char path[PATH_MAX], const char *folder, const char *format, ...)
{
    int length = snprintf(path, PATH_MAX, "%s/", strcmp(folder, "/") == 0 ? "" : folder);
    va_list arguments;
    va_start(arguments, format);
    if (length < PATH_MAX)
        length += vsnprintf(path + length, (size_t)(PATH_MAX - length), format, arguments);
    va_end(arguments);
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

const char *path_shown(const char *path)
{
    char here[PATH_MAX];
    int cause = errno;
    size_t length = getcwd(here, sizeof here) && weir_starts_with(path, here) ? strlen(here) : 0;
    errno = cause;
    return length && path[length] == '/' ? path + length + 1 : path;
}

bool path_is_staged(const char *path)
{
    return weir_starts_with(weir_path_base_name(path), STAGED_PREFIX);
}

/* Some file systems number their files anew at each mount, so the time of birth stands in where there is one. */
uint64_t path_version(const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? NO_FILE : NO_FILE + 1;
    uint64_t facts[] = {status.stx_mask & STATX_BTIME
                            ? (uint64_t)status.stx_btime.tv_sec << 30 | status.stx_btime.tv_nsec
                            : status.stx_ino,
                        status.stx_size, (uint64_t)status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec};
    return XXH3_64bits(facts, S_ISDIR(status.stx_mode) ? sizeof facts[0] : sizeof facts) | 4;
}

bool path_follow_links(const char *path, char target[PATH_MAX])
{
    size_t kept = 0;
    char link[PATH_MAX];
    for (int followed = 0; followed < MAX_LINKS; followed++) {
        if (kept + strlen(path) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(target + kept, path, strlen(path) + 1);
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
        kept = link[0] == '/' ? 0 : (size_t)(weir_path_base_name(target) - target);
        path = link;
    }
    errno = ELOOP;
    return false;
}

static bool name_inode(const char *path, const char *suffix, struct path_key *key)
{
    struct stat status;
    if (!path_status(path, &status))
        return false;
    snprintf(key->text, sizeof key->text, "%ju:%ju/%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, suffix);
    return true;
}

struct path_key path_key(const char *path)
{
    struct path_key key;
    char target[PATH_MAX], folder[PATH_MAX];
    if (name_inode(path, "", &key))
        return key;
    if (path_follow_links(path, target))
        path = target;
    path_folder(path, folder);
    if (!name_inode(folder, weir_path_base_name(path), &key))
        snprintf(key.text, sizeof key.text, "?%s/%s", folder, weir_path_base_name(path));
    return key;
}

bool paths_are_one_file(const char *left, const char *right)
{
    return strcmp(path_key(left).text, path_key(right).text) == 0;
}

bool weir_file_exists(const char *path)
{
    char room[PATH_MAX];
    return access(path_in_view(path, room), F_OK) == 0;
}

bool path_is_missing(const char *path)
{
    return !weir_file_exists(path) && errno == ENOENT;
}

/* The lock is on one byte of the folder, chosen by the name. A folder takes only shared locks: each taker sets its own,
 * and withdraws if it then sees another. Where there are no such locks, everyone has it. */
bool path_lock(const char *path, int *lock)
{
    const char *name = weir_path_base_name(path);
    struct flock own = {.l_type = F_RDLCK, .l_start = (off_t)(XXH3_64bits(name, strlen(name)) >> 2), .l_len = 1},
                 other = own;
    other.l_type = F_WRLCK;
    char folder[PATH_MAX];
    path_folder(path, folder);
    *lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0 || fcntl(*lock, F_OFD_SETLK, &own) != 0 || fcntl(*lock, F_OFD_GETLK, &other) != 0 ||
        other.l_type == F_UNLCK)
        return true;
    close(*lock);
    *lock = -1;
    return false;
}

void path_unlock(int lock)
{
    if (lock >= 0)
        close(lock);
}

bool make_folders(const char *path, mode_t mode)
{
    char part[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
        if (access(part, F_OK) != 0 && mkdir(part, mode) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

bool state_path(const char *name, char path[PATH_MAX], struct weir_error *error)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    bool has_own = state && state[0] == '/';
    if (!has_own && !(home && home[0]))
        return weir_fail(error, "there is no state folder: set HOME or XDG_STATE_HOME");
    return path_join(path, has_own ? state : home, "%sweir/%s", has_own ? "" : ".local/state/", name) ||
           file_fail(error, "write in", has_own ? state : home);
}

bool weir_state_path(const char *name, struct weir_text *path, struct weir_error *error)
{
    char whole[PATH_MAX], folder[PATH_MAX];
    if (!state_path(name, whole, error))
        return false;
    path_folder(whole, folder);
    weir_text_add(path, whole);
    return !path->failed && (make_folders(folder, 0700) || file_fail(error, "make", folder));
}
