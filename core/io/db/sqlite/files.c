/* SQLite opens files only by name. Each handle is therefore given a file system of its own (a "VFS"), which differs
 * from the usual one in two kinds of file: SQLite's sorts and temporary tables are spill files, and a database that the
 * flow is making is link->new_file, with a spill file as its journal. Nobody else can reach these, so there is nothing
 * to lock, and nothing to sync before the commit. */
#include "base/file.h"
#include "io/db/sqlite/sqlite.h"

struct own_file {
    sqlite3_file base;
    struct file *file;
    uint64_t size;
    bool is_spill;
    struct weir_error *failure;
};

static int read_bytes(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    struct own_file *own = (struct own_file *)file;
    size_t present = MIN((size_t)size, own->size - MIN(own->size, (uint64_t)offset));
    memset((char *)bytes + present, 0, (size_t)size - present);
    if (present && !file_read_at(own->file, bytes, present, (uint64_t)offset, own->failure))
        return SQLITE_IOERR_READ;
    return present == (size_t)size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_bytes(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    struct own_file *own = (struct own_file *)file;
    if (!file_write_at(own->file, bytes, (size_t)size, (uint64_t)offset, own->failure))
        return SQLITE_IOERR_WRITE;
    own->size = MAX(own->size, (uint64_t)(offset + size));
    return SQLITE_OK;
}

static int set_size(sqlite3_file *file, sqlite3_int64 size)
{
    struct own_file *own = (struct own_file *)file;
    own->size = (uint64_t)size;
    return file_truncate(own->file, own->size, own->failure) ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int get_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)((struct own_file *)file)->size;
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

static int close_file(sqlite3_file *file)
{
    const struct own_file *own = (struct own_file *)file;
    if (own->is_spill)
        file_close(own->file);
    return SQLITE_OK;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *flags_used)
{
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = close_file,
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
    struct sqlite_files *files = (struct sqlite_files *)vfs;
    const struct session *session = files->database->session;
    struct file *new_file = sqlite_link_of(files->database)->new_file;
    struct own_file own = {.base = {&methods}, .file = new_file, .failure = &files->failure};
    if (new_file && !files->journal) {
        files->journal = sqlite3_filename_journal(name);
    } else if (name ? new_file && strcmp(name, files->journal) == 0 : session->temp_dir != NULL) {
        own.is_spill = true;
        own.file = file_create_spill(session->host, session->temp_dir, own.failure);
    } else {
        return files->usual->xOpen(files->usual, name, file, flags, flags_used);
    }
    *(struct own_file *)file = own.file ? own : (struct own_file){0};
    if (flags_used)
        *flags_used = flags;
    return own.file ? SQLITE_OK : SQLITE_CANTOPEN;
}

const char *sqlite_add_files(struct database *database, const char *usual)
{
    struct sqlite_files *files = &sqlite_link_of(database)->files;
    sqlite_remove_files(files);
    *files = (struct sqlite_files){
        .usual = sqlite3_vfs_find(usual), .database = database, .name = weir_label_format("weir-%p", (void *)files)};
    if (!files->usual)
        return NULL;
    files->vfs = *files->usual;
    files->vfs.zName = files->name.text;
    files->vfs.xOpen = open_file;
    return sqlite3_vfs_register(&files->vfs, 0) == SQLITE_OK ? files->vfs.zName : NULL;
}

void sqlite_remove_files(struct sqlite_files *files)
{
    if (files->usual)
        sqlite3_vfs_unregister(&files->vfs);
    files->usual = NULL;
}
