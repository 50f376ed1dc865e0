/* A database that does not exist yet is built in a file with no name, which takes its path at the commit. So nothing
 * is left of a first load that fails or is killed, and no reader finds half of one. */
#include "base/file.h"
#include "io/db/sqlite/sqlite.h"

#include <unistd.h>

/* A deleted database's journal would be played back into the new one. SQLite removes it too, for an empty file. */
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

bool sqlite_create_file(struct database *database, struct weir_error *error)
{
    struct sqlite_link *link = sqlite_link_of(database);
    if (link->handle || weir_file_exists(database->address) || path_is_stream(database->address))
        return true;
    sqlite_disconnect(database);
    link->arena.memory = database->session->memory;
    if (!(link->new_file = file_create_aside(database->session->host, database->address, error)))
        return false;
    for (int polls = 0; !weir_file_exists(database->address) && !file_lock_path(link->new_file); polls++)
        if (!sqlite_wait_for_lock(database, polls))
            return sqlite_fail_locked(database, error);
    if (weir_file_exists(database->address)) {
        file_close(link->new_file);
        link->new_file = NULL;
        return true;
    }
    return remove_companions(file_target(link->new_file), &link->arena) && sqlite_connect_new(database, error);
}
