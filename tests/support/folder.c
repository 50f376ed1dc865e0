#include "support/folder.h"

#include "weir/files.h"

#include <dirent.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zip.h>

static int add_row(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        weir_text_format(text, "%s%c", values[i] ? values[i] : "None", i + 1 < count ? '|' : '\n');
    return 0;
}

const char *sqlite_rows(struct fixture *fixture, const char *path, const char *sql)
{
    sqlite3 *database;
    struct weir_text rows = {.memory = fixture->memory};
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    if (sqlite3_exec(database, sql, add_row, &rows, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(database));
    sqlite3_close(database);
    return weir_text_finish(&rows, &fixture->arena);
}

static void add_digest(struct fixture *fixture, const char *name, struct weir_text *digests)
{
    struct weir_text content = {.memory = fixture->memory};
    struct weir_error error;
    const char *ending = strrchr(name, '.');
    zip_t *archive;
    if (ending && strcmp(ending, ".db") == 0) {
        weir_text_add(&content, sqlite_rows(fixture, name, "SELECT sql FROM sqlite_schema ORDER BY name"));
        weir_text_add(&content, sqlite_rows(fixture, name,
                                            sqlite_rows(fixture, name,
                                                        "SELECT printf('SELECT * FROM \"%w\";', name) FROM "
                                                        "sqlite_schema WHERE type = 'table' ORDER BY name")));
    } else if (ending && strcmp(ending, ".xlsx") == 0 && (archive = zip_open(name, ZIP_RDONLY | ZIP_CHECKCONS, NULL))) {
        /* Its bytes also hold the time at which it was written. */
        zip_stat_t part;
        for (zip_uint64_t index = 0; zip_stat_index(archive, index, 0, &part) == 0; index++)
            weir_text_format(&content, "%s %x\n", part.name, part.crc);
        zip_discard(archive);
    } else if (!weir_file_load(fixture->host, name, SIZE_MAX, &content, &error)) {
        weir_text_add(&content, error.message);
    }
    weir_text_format(digests, "%s %llx\n", name,
                     (unsigned long long)XXH3_64bits(weir_text_string(&content), content.length));
    weir_text_free(&content);
}

const char *folder_digest(struct fixture *fixture)
{
    struct weir_text digests = {.memory = fixture->memory};
    struct dirent **entries;
    int count = scandir(".", &entries, NULL, alphasort);
    assert_true(count >= 0);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_type != DT_DIR)
            add_digest(fixture, entries[i]->d_name, &digests);
        free(entries[i]);
    }
    free(entries);
    return weir_text_finish(&digests, &fixture->arena);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

const char *sort_lines(struct fixture *fixture, const char *text)
{
    char **lines = NULL;
    size_t count = 0;
    for (char *rest = weir_arena_text(&fixture->arena, text);
         rest && *rest && WEIR_ARENA_EXTEND(&fixture->arena, lines, count);)
        lines[count++] = strsep(&rest, "\n");
    if (count)
        qsort(lines + 1, count - 1, sizeof *lines, compare_lines);
    struct weir_text sorted = {.memory = fixture->memory};
    for (size_t i = 0; i < count; i++)
        weir_text_format(&sorted, "%s\n", lines[i]);
    return weir_text_finish(&sorted, &fixture->arena);
}
