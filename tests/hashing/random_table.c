#include "hashing/random_table.h"

#include "support/folder.h"

#include <inttypes.h>
#include <string.h>

static void add_field(struct weir_text *csv, struct weir_text *sql, uint64_t *seed, struct weir_label field)
{
    bool is_null = random_below(seed, 16) == 0;
    weir_text_format(csv, ",%s", is_null ? "" : field.text);
    weir_text_format(sql, is_null ? ",NULL" : ",'%s'", field.text);
}

void write_random_table(struct fixture *fixture, uint64_t *seed, const char *name, uint64_t rows, uint64_t key_range)
{
    struct weir_text csv = {.memory = fixture->memory}, sql = {.memory = fixture->memory};
    weir_text_add(&csv, "id,n,t,v,s\n");
    /* The collation is there to tempt the database into matches that weir would not make. */
    weir_text_format(&sql,
                     "PRAGMA synchronous = OFF; BEGIN; DROP TABLE IF EXISTS %s;"
                     "CREATE TABLE %s(id INTEGER PRIMARY KEY, n INT, t TEXT COLLATE NOCASE, v INT, s TEXT)",
                     name, name);
    for (uint64_t id = 1; id <= rows; id++) {
        uint64_t key = random_below(seed, key_range), value = random_below(seed, 6) ? key : random_below(seed, 1000);
        weir_text_format(&csv, "%" PRIu64, id);
        if (id % 200 == 1)
            weir_text_format(&sql, "; INSERT INTO %s VALUES ", name);
        weir_text_format(&sql, "%s(%" PRIu64, id % 200 == 1 ? "" : ",", id);
        add_field(&csv, &sql, seed, weir_label_format("%" PRId64, (int64_t)(key + random_below(seed, 2)) - 2));
        add_field(&csv, &sql, seed,
                  weir_label_format("%s%0*" PRIu64 "%s", RANDOM_CHOICE(seed, "key", "key", "Key"), (int)(key % 20), key,
                                    RANDOM_CHOICE(seed, "", "", " ")));
        add_field(&csv, &sql, seed, weir_label_format("%" PRId64, (int64_t)value * 7 - 500));
        add_field(&csv, &sql, seed, weir_label_format("s%0*" PRIu64, (int)(value % 50), value));
        weir_text_add(&csv, "\n");
        weir_text_add(&sql, ")");
    }
    weir_text_add(&sql, "; COMMIT");
    write_file(weir_label_format("%s.csv", name).text, weir_text_string(&csv));
    sqlite_rows(fixture, ORACLE, weir_text_string(&sql));
    weir_text_free(&csv);
    weir_text_free(&sql);
}

struct weir_run_options random_options(uint64_t *seed)
{
    return (struct weir_run_options){.threads = 1 + (unsigned)random_below(seed, 3),
                                     .memory_budget = random_below(seed, 2) ? 256 * KILOBYTE : 0,
                                     .scheduler = random_below(seed, 4) ? WEIR_SCHEDULER_WEIR : WEIR_SCHEDULER_SSIS};
}

unsigned random_buffer_rows(uint64_t *seed, uint64_t rows)
{
    return 1 + (unsigned)(rows / 100 + random_below(seed, random_below(seed, 2) ? 4 : 3000));
}

const char *oracle_csv(struct fixture *fixture, const char *header, const char *query)
{
    struct weir_text csv = {.memory = fixture->memory};
    weir_text_format(&csv, "%s\n", header);
    for (const char *next = sqlite_rows(fixture, ORACLE, query); *next;) {
        size_t length = strcspn(next, "|\n");
        weir_text_append(&csv, next, strncmp(next, "None", 4) == 0 ? 0 : length);
        weir_text_add(&csv, next[length] == '|' ? "," : "\n");
        next += length + 1;
    }
    return weir_text_finish(&csv, &fixture->arena);
}

void assert_same_lines(const char *got, const char *expected, const char *project)
{
    for (size_t line = 1; *got || *expected; line++) {
        int length = (int)strcspn(got, "\n");
        if (strncmp(got, expected, length + 1) != 0)
            fail_msg("line %zu is \"%.*s\", not \"%.*s\", from:\n%s", line, length, got, (int)strcspn(expected, "\n"),
                     expected, project);
        got += length + 1;
        expected += length + 1;
    }
}
