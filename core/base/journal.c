/* A journal is a row of records: the folders and databases where the run may leave something, and then the intent and
 * progress of the commit under way. Each commit writes over the last one's, which spares the file system's own journal.
 * A record's checksum covers all before it, so reading stops at whatever is torn or stale.
 *
 * Its run holds a lock on the file, so one that can be locked was left by a kill. */
#include "base/journal.h"

#include "base/file_private.h"
#include "base/name_table.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

enum record_kind {
    RECORD_FORMAT = 'V',
    RECORD_FOLDER = 'F',
    RECORD_MARKED = 'M',
    RECORD_BEGIN = 'B',
    RECORD_DATABASE = 'D',
    RECORD_STEP = 'S',
    RECORD_END = 'E',
    RECORD_PROGRESS = 'P'
};

/* A record is its kind, so many fields and its checksum, each ended by a NUL. */
enum { FIELDS = 3 };

/* Every format begins with a record of this shape, which names it. */
#define FORMAT "1"

struct position {
    uint64_t offset, checksum;
};

struct journal {
    struct weir_arena arena;
    const char *project_path, *path;
    struct weir_label id;
    struct file *file; /* NULL until there is something to record */
    pthread_mutex_t lock;
    struct position end, intent;
    bool has_intent, is_unsynced;
    uint64_t serial;
    struct name_table noted; /* the folders and marks */
    const char **folders;
    struct marked_database *marked;
    size_t folder_count, marked_count;
};

struct journal *journal_create(struct weir_memory *memory, const char *project_path)
{
    struct journal *journal = weir_alloc(memory, sizeof *journal);
    if (journal)
        *journal = (struct journal){.arena.memory = memory,
                                    .project_path = project_path,
                                    .id = weir_label_format("%08x%08x", arc4random(), arc4random()),
                                    .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                                    .noted.arena = &journal->arena};
    return journal;
}

void journal_free(struct journal *journal, bool keeps)
{
    if (!journal)
        return;
    if (journal->path && !keeps) {
        char folder[PATH_MAX];
        path_folder(journal->path, folder);
        unlink(journal->path);
        rmdir(folder);
    }
    file_close(journal->file);
    weir_arena_clear(&journal->arena);
    pthread_mutex_destroy(&journal->lock);
    weir_free(journal);
}

const char *journal_id(const struct journal *journal)
{
    return journal->id.text;
}

void journal_lock(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
}

void journal_unlock(struct journal *journal)
{
    pthread_mutex_unlock(&journal->lock);
}

/* Beside the project; or in the user's state folder, if nothing can be written there. */
static bool find_folder(const char *project_path, char folder[PATH_MAX], struct weir_error *error)
{
    char project[PATH_MAX], beside[PATH_MAX];
    if (!view_locate(NULL, project_path, true, project))
        return file_fail(error, "find", project_path);
    path_folder(project, beside);
    if (faccessat(AT_FDCWD, beside, W_OK, AT_EACCESS) != 0)
        return state_path(weir_label_format("commits-%016" PRIx64, XXH3_64bits(project, strlen(project))).text, folder,
                          error);
    return path_join(folder, beside, ".%.200s.weir", weir_path_base_name(project)) ||
           file_fail(error, "write beside", project_path);
}

/* Whoever makes or recovers a journal locks the folder meanwhile. */
static int lock_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0)
        flock(descriptor, LOCK_EX);
    return descriptor;
}

static int make_locked(const char *folder, const char *path)
{
    int descriptor = -1;
    /* Another run may remove the folder, as it ends. */
    for (int tries = 0; descriptor < 0 && tries < 8 && make_folders(folder, 0777); tries++) {
        int lock = lock_folder(folder);
        descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
        if (descriptor >= 0)
            flock(descriptor, LOCK_EX);
        path_unlock(lock);
    }
    return descriptor;
}

static bool open_file(struct journal *journal, struct weir_error *error)
{
    struct weir_host *host = journal->arena.memory->host;
    char folder[PATH_MAX], above[PATH_MAX];
    if (!find_folder(journal->project_path, folder, error) ||
        !(journal->path = weir_arena_format(&journal->arena, "%s/%s", folder, journal->id.text)))
        return false;
    path_folder(folder, above);
    journal->file =
        file_adopt(host, SYSTEM_CALL(host, make_locked(folder, journal->path)), "write", journal->path, error);
    if (journal->file && folder_sync(folder, error) && folder_sync(above, error))
        return true;
    unlink(journal->path);
    file_close(journal->file);
    journal->file = NULL;
    return false;
}

/* ---- Writing */

struct records {
    struct weir_text text;
    uint64_t checksum;
};

static void add_record(struct records *records, enum record_kind kind, const char *first, const char *second,
                       const char *third)
{
    struct weir_text *text = &records->text;
    size_t start = text->length;
    const char *parts[] = {(const char[]){(char)kind, '\0'}, first ? first : "", second ? second : "", third};
    for (size_t i = 0; i < WEIR_COUNT(parts); i++)
        weir_text_append(text, parts[i], strlen(parts[i]) + 1);
    if (text->failed)
        return;
    records->checksum = XXH3_64bits_withSeed(text->bytes + start, text->length - start, records->checksum);
    weir_text_format(text, "%" PRIx64, records->checksum);
    weir_text_append(text, "", 1);
}

static struct records start_records(const struct journal *journal)
{
    struct records records = {.text.memory = journal->arena.memory, .checksum = journal->end.checksum};
    if (!journal->end.offset)
        add_record(&records, RECORD_FORMAT, "weir journal", "", FORMAT);
    return records;
}

/* Frees the records. */
static bool append(struct journal *journal, struct records *records, struct weir_error *error)
{
    const struct weir_text *text = &records->text;
    bool written = !text->failed && (journal->file || open_file(journal, error)) &&
                   file_write_at(journal->file, text->bytes, text->length, journal->end.offset, error);
    if (written)
        journal->end = (struct position){journal->end.offset + text->length, records->checksum};
    journal->is_unsynced |= written;
    weir_text_free(&records->text);
    return written;
}

static bool append_one(struct journal *journal, enum record_kind kind, const char *first, const char *second,
                       const char *third, struct weir_error *error)
{
    struct records records = start_records(journal);
    add_record(&records, kind, first, second, third);
    return append(journal, &records, error);
}

bool journal_sync(struct journal *journal, struct weir_error *error)
{
    if (journal->is_unsynced && SYSTEM_CALL(journal->file->host, fdatasync(journal->file->descriptor)) != 0)
        return file_fail(error, "write", journal->path);
    journal->is_unsynced = false;
    return true;
}

static bool remember(struct journal *journal, const char *key)
{
    const char *copy = weir_arena_text(&journal->arena, key);
    return copy && name_table_put(&journal->noted, copy, copy);
}

bool journal_name_file(struct journal *journal, const char *folder, struct weir_label *name, struct weir_error *error)
{
    journal_lock(journal);
    *name = weir_label_format(STAGED_PREFIX "%s-%" PRIu64, journal->id.text, ++journal->serial);
    bool noted = name_table_get(&journal->noted, folder) ||
                 ((!journal->has_intent || weir_fail(error, "an earlier commit is unfinished")) &&
                  append_one(journal, RECORD_FOLDER, folder, "", "", error) && journal_sync(journal, error) &&
                  remember(journal, folder));
    journal_unlock(journal);
    return noted;
}

const struct marked_database *journal_marked(const struct journal *journal, size_t *count)
{
    *count = journal->marked_count;
    return journal->marked;
}

static bool list_marked(struct journal *journal, const struct marked_database *database)
{
    struct weir_arena *arena = &journal->arena;
    struct marked_database copy = {weir_arena_text(arena, database->type), weir_arena_text(arena, database->name),
                                   weir_arena_text(arena, database->mark)};
    if (!copy.type || !copy.name || !copy.mark || !WEIR_ARENA_EXTEND(arena, journal->marked, journal->marked_count))
        return false;
    journal->marked[journal->marked_count++] = copy;
    return true;
}

bool journal_add_marked(struct journal *journal, const struct marked_database *database, struct weir_error *error)
{
    struct weir_label key = weir_label_format("%" PRIx64, XXH3_64bits(database->mark, strlen(database->mark)));
    return name_table_get(&journal->noted, key.text) ||
           (append_one(journal, RECORD_MARKED, database->type, database->name, database->mark, error) &&
            list_marked(journal, database) && remember(journal, key.text));
}

bool journal_write_intent(struct journal *journal, const struct intent *intent, struct weir_error *error)
{
    struct records records = start_records(journal);
    add_record(&records, RECORD_BEGIN, "", "", weir_label_format("%" PRIu64, ++journal->serial).text);
    WEIR_EACH (database, intent->databases, intent->database_count)
        add_record(&records, RECORD_DATABASE, database->type, database->name, database->mark);
    WEIR_EACH (step, intent->steps, intent->step_count)
        add_record(&records, RECORD_STEP, step->from, step->to,
                   weir_label_format("%d%d %" PRIx64 " %" PRIx64, step->replaces, step->starts_stage,
                                     step->from_version, step->to_version)
                       .text);
    add_record(&records, RECORD_END, "", "", "");
    journal->intent = journal->end;
    journal->has_intent = append(journal, &records, error);
    return journal->has_intent && journal_sync(journal, error);
}

bool journal_has_intent(const struct journal *journal)
{
    return journal->has_intent;
}

bool journal_write_progress(struct journal *journal, size_t done, struct weir_error *error)
{
    return append_one(journal, RECORD_PROGRESS, "", "", weir_label_format("%zu", done).text, error);
}

bool journal_drop_intent(struct journal *journal, struct weir_error *error)
{
    if (!journal->has_intent)
        return true;
    if (!file_write_at(journal->file, "", 1, journal->intent.offset, error))
        return false;
    journal->end = journal->intent;
    journal->has_intent = false;
    journal->is_unsynced = true;
    return true;
}

bool journal_abandon_intent(struct journal *journal, struct weir_error *error)
{
    if (journal_drop_intent(journal, error) && journal_sync(journal, error))
        return true;
    if (unlink(journal->path) != 0)
        return false;
    file_close(journal->file);
    journal->file = NULL;
    journal->end = (struct position){0};
    journal->noted = (struct name_table){.arena = &journal->arena};
    journal->has_intent = journal->is_unsynced = false;
    return true;
}

/* ---- Reading */

static bool take_record(struct journal *journal, enum record_kind kind, const char *const *fields,
                        struct intent *intent)
{
    struct weir_arena *arena = &journal->arena;
    struct marked_database database = {fields[0], fields[1], fields[2]};
    char *rest;
    switch (kind) {
    case RECORD_FORMAT:
        break;
    case RECORD_FOLDER:
        if (WEIR_ARENA_EXTEND(arena, journal->folders, journal->folder_count))
            journal->folders[journal->folder_count++] = fields[0];
        break;
    case RECORD_MARKED:
        return list_marked(journal, &database);
    case RECORD_BEGIN:
        journal->intent = journal->end;
        break;
    case RECORD_DATABASE:
        if (WEIR_ARENA_EXTEND(arena, intent->databases, intent->database_count))
            intent->databases[intent->database_count++] = database;
        break;
    case RECORD_STEP:
        if (!WEIR_ARENA_EXTEND(arena, intent->steps, intent->step_count))
            return false;
        struct file_step *step = &intent->steps[intent->step_count++];
        *step = (struct file_step){.from = *fields[0] ? fields[0] : NULL,
                                   .to = *fields[1] ? fields[1] : NULL,
                                   .from_version = strtoull(fields[2] + 2, &rest, 16),
                                   .replaces = fields[2][0] == '1',
                                   .starts_stage = fields[2][1] == '1'};
        step->to_version = strtoull(rest, NULL, 16);
        break;
    case RECORD_END:
        journal->has_intent = true;
        break;
    case RECORD_PROGRESS:
        intent->done = strtoull(fields[2], NULL, 10);
    }
    return !arena->exhausted;
}

static bool read_records(struct journal *journal, struct intent *intent, struct weir_error *error)
{
    size_t size = file_size(journal->file);
    char *bytes = weir_arena_alloc(&journal->arena, 1, size + FIELDS + 3); /* NULs end a record that is cut short */
    if (!bytes || !file_read_at(journal->file, bytes, size, 0, error))
        return false;
    while (journal->end.offset < size) {
        const char *record = bytes + journal->end.offset, *at = record, *fields[FIELDS];
        for (size_t i = 0; i < FIELDS; i++)
            fields[i] = at += strlen(at) + 1;
        at += strlen(at) + 1;
        uint64_t checksum = XXH3_64bits_withSeed(record, (size_t)(at - record), journal->end.checksum);
        if (strtoull(at, NULL, 16) != checksum)
            break;
        if (record[0] == RECORD_FORMAT && strcmp(fields[2], FORMAT) != 0)
            return weir_fail(error, "%s was left by a later weir; run the project with that one, to recover it",
                             path_shown(journal->path));
        if (!take_record(journal, (enum record_kind)record[0], fields, intent))
            return false;
        journal->end = (struct position){(size_t)(at - bytes) + strlen(at) + 1, checksum};
    }
    return true;
}

static bool remove_leftovers(struct journal *journal, struct weir_error *error)
{
    struct weir_label prefix = weir_label_format(STAGED_PREFIX "%s-", journal->id.text);
    bool removed = true;
    WEIR_EACH (path, journal->folders, removed ? journal->folder_count : 0) {
        DIR *folder = opendir(*path);
        if (!folder)
            continue;
        for (const struct dirent *entry; (entry = readdir(folder));)
            if (weir_starts_with(entry->d_name, prefix.text))
                unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
        removed = folder_sync(*path, error);
    }
    return removed;
}

/* Another user's could have this one move or remove any file. */
static bool visit_one(struct journal *journal, bool repairs, journal_visit *visit, void *context,
                      struct weir_error *error)
{
    struct weir_host *host = journal->arena.memory->host;
    struct stat status;
    bool is_own = lstat(journal->path, &status) != 0 || status.st_uid == geteuid();
    int descriptor = open(journal->path, (repairs && is_own ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT)
        return true;
    if (!(journal->file = file_adopt(host, descriptor, "read", journal->path, error)))
        return false;
    if (flock(descriptor, (repairs && is_own ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return true;
    struct intent intent = {0};
    if (!read_records(journal, &intent, error))
        return false;
    if (repairs && journal->file->opened.st_uid != geteuid())
        return !journal->has_intent ||
               weir_fail(error, "a commit by the user %u was cut short; run the project as that user, to recover it",
                         journal->file->opened.st_uid);
    if (!visit(context, journal, journal->has_intent ? &intent : NULL, error))
        return false;
    if (!repairs)
        return true;
    if (!remove_leftovers(journal, error))
        return false;
    return SYSTEM_CALL(host, unlink(journal->path)) == 0 || errno == ENOENT ||
           file_fail(error, "remove", journal->path);
}

bool journals_visit_abandoned(struct weir_memory *memory, const char *project_path, bool repairs, journal_visit *visit,
                              void *context, struct weir_error *error)
{
    char path[PATH_MAX];
    DIR *folder = find_folder(project_path, path, &(struct weir_error){0}) ? opendir(path) : NULL;
    if (!folder)
        return true;
    /* To look is not to wait: what is locked is being recovered. */
    bool goes_on = flock(dirfd(folder), repairs ? LOCK_EX : LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    bool visited = true;
    for (const struct dirent *entry; goes_on && visited && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        struct journal *journal = journal_create(memory, project_path);
        if (journal) {
            journal->id = weir_label_format("%s", entry->d_name);
            journal->path = weir_arena_format(&journal->arena, "%s/%s", path, entry->d_name);
        }
        visited = journal && journal->path && visit_one(journal, repairs, visit, context, error);
        journal_free(journal, true);
    }
    if (repairs)
        rmdir(path);
    closedir(folder);
    return visited;
}
