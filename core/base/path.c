#include "base/file_private.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { MAX_LINKS = 40 };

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
    if (stat(path, &status) != 0)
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
    return access(path, F_OK) == 0;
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

bool weir_state_path(const char *name, struct weir_text *path, struct weir_error *error)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    size_t start = path->length;
    if (state && state[0] == '/')
        weir_text_format(path, "%s/weir/%s", state, name);
    else if (home && home[0])
        weir_text_format(path, "%s/.local/state/weir/%s", home, name);
    else
        return weir_fail(error, "there is no state folder: set HOME or XDG_STATE_HOME");
    if (path->failed)
        return false;
    char *whole = path->bytes + start;
    for (char *slash = strchr(whole + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool there =
            weir_file_exists(whole) || mkdir(whole, 0700) == 0 || errno == EEXIST || file_fail(error, "make", whole);
        *slash = '/';
        if (!there)
            return false;
    }
    return true;
}
