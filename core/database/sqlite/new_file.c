/* A database that does not exist yet is built in a file with no name, which takes its path at the commit. So nothing
 * is left of a first load that fails or is killed, and no reader finds half of one.
 *
 * SQLite opens files only by name. It is therefore given a file system of its own (a "VFS"), which differs from the
 * usual one in two files: the database is ours, and its journal is a temporary file. Nobody else can reach either, so
 * there is nothing to lock, and nothing to sync before the commit. */
#include "base/file.h"
#include "database/sqlite/sqlite.h"

#include <unistd.h>

struct sqlite_new_file {
    sqlite3_vfs vfs; /* first, so that it leads back here */
    sqlite3_vfs *usual;
    struct weir_label vfs_name;
    const char *journal; /* its name, once the database is open */
    struct file *file;
    uint64_t size;
    struct weir_error failure;
};

struct opened_file {
    sqlite3_file base;
    struct sqlite_new_file *owner;
};

static struct sqlite_new_file *owner_of(sqlite3_file *file)
{
    return ((struct opened_file *)file)->owner;
}

static int read_bytes(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    struct sqlite_new_file *own = owner_of(file);
    size_t present = MIN((size_t)size, own->size - MIN(own->size, (uint64_t)offset));
    memset((char *)bytes + present, 0, (size_t)size - present);
    if (present && !file_read_at(own->file, bytes, present, (uint64_t)offset, &own->failure))
        return SQLITE_IOERR_READ;
    return present == (size_t)size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_bytes(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    struct sqlite_new_file *own = owner_of(file);
    if (!file_write_at(own->file, bytes, (size_t)size, (uint64_t)offset, &own->failure))
        return SQLITE_IOERR_WRITE;
    own->size = MAX(own->size, (uint64_t)(offset + size));
    return SQLITE_OK;
}

static int set_size(sqlite3_file *file, sqlite3_int64 size)
{
    struct sqlite_new_file *own = owner_of(file);
    own->size = (uint64_t)size;
    return file_truncate(own->file, own->size, &own->failure) ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int get_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)owner_of(file)->size;
    return SQLITE_OK;
}

static int give_zero(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static int do_nothing(sqlite3_file *file, int how)
{
    (void)file, (void)how;
    return SQLITE_OK;
}

static int find_no_lock(sqlite3_file *file, int *is_locked)
{
    (void)file;
    *is_locked = 0;
    return SQLITE_OK;
}

static int know_no_control(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *flags_used)
{
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = give_zero,
                                               .xRead = read_bytes,
                                               .xWrite = write_bytes,
                                               .xTruncate = set_size,
                                               .xSync = do_nothing,
                                               .xFileSize = get_size,
                                               .xLock = do_nothing,
                                               .xUnlock = do_nothing,
                                               .xCheckReservedLock = find_no_lock,
                                               .xFileControl = know_no_control,
                                               .xSectorSize = give_zero,
                                               .xDeviceCharacteristics = give_zero};
    struct sqlite_new_file *own = (struct sqlite_new_file *)vfs;
    if (!own->journal) {
        own->journal = sqlite3_filename_journal(name);
        *(struct opened_file *)file = (struct opened_file){{&methods}, own};
        if (flags_used)
            *flags_used = flags;
        return SQLITE_OK;
    }
    if (name && strcmp(name, own->journal) == 0) {
        name = NULL;
        flags = SQLITE_OPEN_TEMP_JOURNAL | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_EXCLUSIVE |
                SQLITE_OPEN_DELETEONCLOSE;
    }
    return own->usual->xOpen(own->usual, name, file, flags, flags_used);
}

/* What a deleted database left behind would be played back into the new one. SQLite removes it too, for an empty file.
 */
static bool remove_companions(const char *path, struct weir_arena *arena)
{
    static const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < WEIR_COUNT(suffixes); i++) {
        const char *companion = weir_arena_format(arena, "%s%s", path, suffixes[i]);
        if (!companion)
            return false;
        unlink(companion);
    }
    return true;
}

static bool add_vfs(struct sqlite_new_file *own)
{
    if (!(own->usual = sqlite3_vfs_find(NULL)))
        return false;
    own->vfs_name = weir_label_format("weir-%p", (void *)own);
    own->vfs = *own->usual;
    own->vfs.zName = own->vfs_name.text;
    own->vfs.xOpen = open_file;
    return sqlite3_vfs_register(&own->vfs, 0) == SQLITE_OK;
}

bool sqlite_create_file(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (link->handle || weir_file_exists(database->address) || path_is_stream(database->address))
        return true;
    sqlite_disconnect(database);
    link->arena.memory = database->session->memory;
    struct sqlite_new_file *own = link->new_file = WEIR_ARENA_NEW(&link->arena, struct sqlite_new_file, 1);
    if (!own || !(own->file = file_create_aside(database->session->host, database->address, error)))
        return false;
    for (int naps = 0; !weir_file_exists(database->address) && !file_claim_path(own->file); naps++)
        if (!sqlite_wait_for_lock(database, naps))
            return sqlite_fail_locked(database, error);
    if (weir_file_exists(database->address)) {
        sqlite_close_new_file(link);
        return true;
    }
    return remove_companions(file_target(own->file), &link->arena) && add_vfs(own) &&
           sqlite_connect_through(database, own->vfs.zName, error);
}

const char *sqlite_new_file_failure(const struct sqlite_link *link)
{
    return link->new_file && link->new_file->failure.message[0] ? link->new_file->failure.message : NULL;
}

bool sqlite_sync_new_file(const struct sqlite_link *link, struct weir_error *error)
{
    return !link->new_file || file_prepare(link->new_file->file, error);
}

bool sqlite_place_new_file(const struct sqlite_link *link, struct weir_error *error)
{
    return !link->new_file ||
           (file_prepare(link->new_file->file, error) && file_commit_new(link->new_file->file, error));
}

void sqlite_close_new_file(struct sqlite_link *link)
{
    if (!link->new_file)
        return;
    if (link->new_file->usual)
        sqlite3_vfs_unregister(&link->new_file->vfs);
    file_close(link->new_file->file);
    link->new_file = NULL;
}
