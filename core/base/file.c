#include "base/file_private.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define WRITE_BACK_BYTES (4 * MEGABYTE)

enum { CANCEL_POLL_MILLISECONDS = 50 };
/* A pipe's usual 64 KB would have its two ends take turns. This is the most that any user may ask for. */
enum { PIPE_BYTES = 1 << 20 };

bool file_fail(struct weir_error *error, const char *verb, const char *name)
{
    char reason[128];
    return weir_fail(error, "cannot %s %s: %s", verb, name, strerror_r(errno, reason, sizeof reason));
}

struct file *file_adopt(struct weir_host *host, int descriptor, const char *verb, const char *name,
                        struct weir_error *error)
{
    struct stat status;
    struct file *file = NULL;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        file_fail(error, verb, name);
    else if (S_ISDIR(status.st_mode))
        weir_fail(error, "cannot %s %s: it is a folder", verb, name);
    else
        file = weir_alloc(&host->memory, sizeof *file + strlen(name) + 1);
    if (!file) {
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    *file = (struct file){.host = host, .descriptor = descriptor, .opened = status};
    if (S_ISFIFO(status.st_mode))
        fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    memcpy(file->name, name, strlen(name) + 1);
    host->open_files++;
    return file;
}

struct file *file_open(struct weir_host *host, const char *path, struct weir_error *error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer beyond the reach of a cancel. */
    char room[PATH_MAX];
    if (!changes_note_read(changes_in_use(), path))
        return NULL;
    if (strcmp(path, "-") != 0)
        return file_adopt(host, SYSTEM_CALL(host, open(path_in_view(path, room), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
                          "read", path, error);
    struct file *file = file_adopt(host, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "read", "standard input", error);
    if (file)
        file->opened.st_mode = S_IFIFO; /* even a redirected file is read from where it stands */
    return file;
}

static int open_unnamed(const char *folder)
{
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.weir-spill-XXXXXX", folder);
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

struct file *file_create_spill(struct weir_host *host, const char *folder, struct weir_error *error)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "a spill file in %s (see --temp-dir)", folder);
    return file_adopt(host, SYSTEM_CALL(host, open_unnamed(folder)), "make", name, error);
}

void file_close(struct file *file)
{
    if (!file)
        return;
    aside_free(file->aside);
    close(file->descriptor);
    file->host->open_files--;
    weir_free(file);
}

/* The system gives out the lowest number that is free. */
bool descriptors_are_plentiful(void)
{
    int lowest = open("/", O_PATH | O_CLOEXEC);
    if (lowest < 0)
        return false;
    close(lowest);
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)lowest < limit.rlim_cur / 4;
}

const char *file_name(const struct file *file)
{
    return file->name;
}

bool file_is_regular(const struct file *file)
{
    return S_ISREG(file->opened.st_mode);
}

uint64_t file_size(const struct file *file)
{
    return file_is_regular(file) ? (uint64_t)file->opened.st_size : 0;
}

static bool fail_changed(const struct file *file, struct weir_error *error)
{
    return weir_fail(error, "%s changed while it was being read; run again once it is complete", file->name);
}

bool same_version(const struct stat *left, const struct stat *right)
{
    return left->st_ino == right->st_ino && left->st_size == right->st_size &&
           left->st_mtim.tv_sec == right->st_mtim.tv_sec && left->st_mtim.tv_nsec == right->st_mtim.tv_nsec;
}

bool file_check_unchanged(struct file *file, struct weir_error *error)
{
    struct stat now;
    if (!file_is_regular(file))
        return true;
    if (SYSTEM_CALL(file->host, fstat(file->descriptor, &now)) != 0)
        return file_fail(error, "read", file->name);
    return same_version(&now, &file->opened) || fail_changed(file, error);
}

void file_cancel_when(struct file *file, const _Atomic bool *flag)
{
    file->cancel = flag;
}

static bool wait_until_ready(const struct file *file, short event, struct weir_error *error)
{
    struct pollfd watched = {.fd = file->descriptor, .events = event};
    while (!file_is_regular(file) && poll(&watched, 1, CANCEL_POLL_MILLISECONDS) <= 0)
        if (file->cancel && *file->cancel)
            return weir_fail(error, "cancelled while waiting for %s", file->name);
    return true;
}

static bool worth_retrying(void)
{
    return errno == EINTR || errno == EAGAIN;
}

/* A negative offset is the file's own position. */
static bool read_fully(struct file *file, char *bytes, size_t size, off_t offset, size_t *got, struct weir_error *error)
{
    for (*got = 0; *got < size;) {
        if (!wait_until_ready(file, POLLIN, error))
            return false;
        ssize_t count = SYSTEM_CALL(
            file->host, offset < 0 ? read(file->descriptor, bytes + *got, size - *got)
                                   : pread(file->descriptor, bytes + *got, size - *got, offset + (off_t)*got));
        if (count == 0)
            break;
        if (count < 0 && !worth_retrying())
            return file_fail(error, "read", file->name);
        *got += (size_t)MAX(count, 0);
    }
    return true;
}

bool file_read(struct file *file, void *bytes, size_t size, size_t *got, struct weir_error *error)
{
    return read_fully(file, bytes, size, -1, got, error);
}

bool file_read_at(struct file *file, void *bytes, size_t size, uint64_t offset, struct weir_error *error)
{
    size_t got;
    return read_fully(file, bytes, size, (off_t)offset, &got, error) && (got == size || fail_changed(file, error));
}

/* A pipe blocks a write that it has no room for, which a cancel could not end. What it holds may fill only half of
 * the pages that it takes, and less of the first and the last. */
static size_t writable_at_once(const struct file *file, size_t size)
{
    int unread;
    if (!S_ISFIFO(file->opened.st_mode) || ioctl(file->descriptor, FIONREAD, &unread) != 0)
        return size;
    long room = fcntl(file->descriptor, F_GETPIPE_SZ) - 2 * (unread + sysconf(_SC_PAGESIZE));
    return MIN(size, (size_t)MAX(room, PIPE_BUF));
}

static bool write_fully(struct file *file, const char *bytes, size_t size, off_t offset, struct weir_error *error)
{
    for (size_t done = 0; done < size;) {
        if (!wait_until_ready(file, POLLOUT, error))
            return false;
        size_t part = writable_at_once(file, size - done);
        ssize_t count =
            SYSTEM_CALL(file->host, offset < 0 ? write(file->descriptor, bytes + done, part)
                                               : pwrite(file->descriptor, bytes + done, part, offset + (off_t)done));
        if (count < 0 && !worth_retrying())
            return file_fail(error, "write", file->name);
        done += (size_t)MAX(count, 0);
    }
    return true;
}

/* A file that is written aside is synced in the end, so the disk may as well work while the flow does. */
static void start_writing_back(struct file *file, size_t size)
{
    file->unsent_bytes += size;
    if (!file->aside || file->unsent_bytes < WRITE_BACK_BYTES)
        return;
    file->unsent_bytes = 0;
    sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool file_write(struct file *file, const void *bytes, size_t size, struct weir_error *error)
{
    start_writing_back(file, size);
    return write_fully(file, bytes, size, -1, error);
}

bool file_write_at(struct file *file, const void *bytes, size_t size, uint64_t offset, struct weir_error *error)
{
    start_writing_back(file, size);
    return write_fully(file, bytes, size, (off_t)offset, error);
}

bool file_truncate(struct file *file, uint64_t size, struct weir_error *error)
{
    return SYSTEM_CALL(file->host, ftruncate(file->descriptor, (off_t)size)) == 0 ||
           file_fail(error, "write", file->name);
}

bool file_sync(struct file *file, struct weir_error *error)
{
    return SYSTEM_CALL(file->host, fsync(file->descriptor)) == 0 || file_fail(error, "write", file->name);
}

/* A folder that may be written but not read cannot be synced, nor can one on some file systems. */
bool folder_sync(const char *folder, struct weir_error *error)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES || errno == ENOENT || file_fail(error, "sync the folder", folder);
    bool synced = fsync(descriptor) == 0 || errno == EINVAL || file_fail(error, "sync the folder", folder);
    close(descriptor);
    return synced;
}

bool folder_sync_once(const char *path, struct name_table *synced, struct weir_error *error)
{
    char folder[PATH_MAX];
    path_folder(path, folder);
    if (name_table_get(synced, folder))
        return true;
    /* With no memory to note it, it is only synced again. */
    const char *name = weir_arena_text(synced->arena, folder);
    if (name)
        name_table_put(synced, name, name);
    return folder_sync(folder, error);
}

void file_discard(struct file *file, uint64_t offset, uint64_t size)
{
    fallocate(file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}
