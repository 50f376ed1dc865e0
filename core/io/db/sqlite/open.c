/* Opening the file, and the guards that a handle carries.
 *
 * The file is touched only through SQLite: closing any other descriptor of it would drop this process's locks. */
#include "base/file_changes.h"
#include "io/db/sqlite/sqlite.h"

#include <errno.h>
#include <strings.h>

enum { POLL_MILLISECONDS = 10, BRIEF_WAIT_MILLISECONDS = 200, STEPS_BETWEEN_CANCEL_CHECKS = 100000 };

int sqlite_wait_for_lock(void *context, int polls)
{
    struct database *database = context;
    const struct session *session = database->session;
    double limit = 1000 * setting_number(&session->settings, "lock_timeout");
    if (database->waits_briefly || !session->stopping)
        limit = MIN(limit, BRIEF_WAIT_MILLISECONDS);
    if ((double)polls * POLL_MILLISECONDS >= limit || database_is_stopping(database)) {
        sqlite_link_of(database)->lock_expired = true;
        return 0;
    }
    sqlite3_sleep(POLL_MILLISECONDS);
    return 1;
}

/* SQLite carries on without a lock that it only wanted for emptying its cache, which would then grow without end. */
static int should_interrupt(void *context)
{
    struct sqlite_link *link = sqlite_link_of(context);
    return database_is_stopping(context) || link->lock_expired || (link->checks_left > 0 && --link->checks_left == 0);
}

/* Some errors roll the transaction back, and what follows would then commit by itself. */
static int refuse_stray_commit(void *context)
{
    return !sqlite_link_of(context)->committing;
}

static int authorize(void *context, int action, const char *first, const char *second, const char *schema,
                     const char *trigger)
{
    (void)schema, (void)trigger;
    struct sqlite_link *link = sqlite_link_of(context);
    bool writes = action == SQLITE_INSERT || action == SQLITE_UPDATE || action == SQLITE_DELETE;
    if (writes && link->noting_writes && !answer_add(&link->written, &link->arena, first))
        return SQLITE_DENY;
    if (action == SQLITE_READ && link->reads &&
        !(answer_add(link->reads, &link->arena, first) && answer_add(link->reads, &link->arena, second)))
        return SQLITE_DENY;
    if (!link->users_sql)
        return SQLITE_OK;
    /* These two write, although they can stand in a SELECT. */
    bool hides_write = (action == SQLITE_READ && strcasecmp(first, "pragma_optimize") == 0) ||
                       (action == SQLITE_FUNCTION && strcasecmp(second, "optimize") == 0);
    bool risks_rollback = action == SQLITE_PRAGMA && second && strcasecmp(first, "journal_mode") == 0;
    return action == SQLITE_TRANSACTION || hides_write || risks_rollback ? SQLITE_DENY : SQLITE_OK;
}

static int open_handle(struct database *database, int flags, const char *options, const char *usual_files)
{
    struct sqlite_link *link = sqlite_link_of(database);
    struct weir_text uri = {.memory = database->session->memory};
    char room[PATH_MAX];
    const char *path = link->new_file ? database->address : path_in_view(database->address, room);
    weir_text_add(&uri, path[0] == '/' ? "file://" : "file:./");
    for (const char *at = path; *at; at++) {
        if (strchr("%?#", *at))
            weir_text_format(&uri, "%%%02x", (unsigned)*at);
        else
            weir_text_append(&uri, at, 1);
    }
    weir_text_add(&uri, options);
    sqlite3_close(link->handle);
    link->handle = NULL;
    const char *files = uri.failed ? NULL : sqlite_add_files(database, usual_files);
    int status = files ? sqlite3_open_v2(uri.bytes, &link->handle, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, files)
                       : SQLITE_NOMEM;
    weir_text_free(&uri);
    if (status == SQLITE_OK)
        sqlite3_busy_handler(link->handle, sqlite_wait_for_lock, database);
    return status;
}

bool sqlite_uses_write_ahead_log(const struct sqlite_link *link)
{
    enum { READ_VERSION_OFFSET = 19, WAL_VERSION = 2 };
    sqlite3_file *file = NULL;
    sqlite3_file_control(link->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    unsigned char version = 0;
    return file->pMethods->xRead(file, &version, 1, READ_VERSION_OFFSET) == SQLITE_OK && version == WAL_VERSION;
}

static bool has_companion(const struct sqlite_link *link, const char *suffix)
{
    char path[4096];
    sqlite3_snprintf(sizeof path, path, "%s%s", sqlite3_db_filename(link->handle, "main"), suffix);
    return weir_file_exists(path);
}

/* A read-only handle would create the -wal and -shm files that it does not find, and leave them behind.
 * Where either is missing, no other program has the database open, so it is read without them. */
static int open_leaving_no_trace(struct database *database)
{
    struct sqlite_link *link = sqlite_link_of(database);
    int status = open_handle(database, SQLITE_OPEN_READONLY, "", NULL);
    if (status != SQLITE_OK)
        return status;
    if (!sqlite_uses_write_ahead_log(link)) {
        status = sqlite3_exec(link->handle, "PRAGMA schema_version", NULL, NULL, NULL);
        link->schema_only = sqlite3_extended_errcode(link->handle) == SQLITE_READONLY_ROLLBACK;
        return link->schema_only ? open_handle(database, SQLITE_OPEN_READONLY, "?immutable=1", NULL) : status;
    }
    if (!has_companion(link, "-wal"))
        return open_handle(database, SQLITE_OPEN_READONLY, "?immutable=1", NULL);
    if (has_companion(link, "-shm"))
        return status;
    status = open_handle(database, SQLITE_OPEN_READONLY, "", "unix-none");
    if (status != SQLITE_OK)
        return status;
    sqlite3_db_config(link->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sqlite3_exec(link->handle, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
}

static bool set_up_handle(struct database *database)
{
    sqlite3 *handle = sqlite_link_of(database)->handle;
    int foreign_keys = setting_bool(&database->session->settings, "foreign_keys");
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_FKEY, foreign_keys, NULL);
    /* Otherwise a mistyped "column" is read as that text, in every row. */
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_progress_handler(handle, STEPS_BETWEEN_CANCEL_CHECKS, should_interrupt, database);
    sqlite3_commit_hook(handle, refuse_stray_commit, database);
    sqlite3_set_authorizer(handle, authorize, database);
    return sqlite_add_key_function(database) == SQLITE_OK && sqlite_add_datetime_collation(handle) == SQLITE_OK;
}

static bool fail_to_open(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (link->handle)
        sqlite_fail(database, error);
    database->unreachable = link->handle != NULL;
    sqlite3_close(link->handle);
    link->handle = NULL;
    return false;
}

/* An earlier task of the unit may have moved the file. */
static bool check_in_view(struct database *database, struct weir_error *error)
{
    char room[PATH_MAX];
    const char *path = path_in_view(database->address, room);
    struct stat status;
    if (path_is_staged(path) && stat(path, &status) == 0 && changes_have_pinned(changes_in_use(), &status))
        return weir_fail(error, "%s was written under another name, and cannot be opened until that is committed",
                         database->address);
    database->unreachable |= !*path;
    return *path || weir_fail(error, "%s: %s", database->address, strerror(ENOENT));
}

bool sqlite_connect(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (link->handle)
        return true;
    if (changes_count(changes_in_use()) && !check_in_view(database, error))
        return false;
    link->arena.memory = database->session->memory;
    int status = database->session->mode == WEIR_INSPECT ? open_leaving_no_trace(database)
                                                         : open_handle(database, SQLITE_OPEN_READWRITE, "", NULL);
    return (status == SQLITE_OK && set_up_handle(database)) || fail_to_open(database, error);
}

/* The name is one that has no journal beside it, and this journal mode never deletes one by name. Larger pages mean
 * fewer calls to the kernel. */
bool sqlite_connect_new(struct database *database, struct weir_error *error)
{
    static const char settings[] = "PRAGMA page_size = 16384; PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = OFF";
    return (open_handle(database, SQLITE_OPEN_READWRITE, ".weir", NULL) == SQLITE_OK &&
            sqlite3_exec(sqlite_link_of(database)->handle, settings, NULL, NULL, NULL) == SQLITE_OK &&
            set_up_handle(database)) ||
           fail_to_open(database, error);
}
