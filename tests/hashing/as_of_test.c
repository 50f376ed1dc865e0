/* As-of Lookups and new members, where they do not fit the budget. */
#include "hashing/random_table.h"
#include "support/folder.h"

#include <string.h>

#define COUNT_TO(last) "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #last ") "

static const char *run_on_oracle(struct fixture *fixture, uint64_t budget, const char *components)
{
    run_successfully(fixture,
                     FORMAT("weir: 1\nconnections: {db: {type: sqlite, path: " ORACLE "}, kept: {type: cache}}\n"
                            "flows:\n  main:\n    buffer_rows: 300\n    pushdown: false\n    components:\n"
                            "      a: {type: db_source, connection: db, table: a}\n%s"
                            "      out: {type: csv_destination, input: shown, path: out.csv, delimiter: '|'}\n",
                            components),
                     &(struct weir_run_options){.memory_budget = budget, .threads = 3, .temp_dir = "."});
    return strchr(read_file(fixture, "out.csv"), '\n') + 1;
}

static void one_huge_key_agrees_with_sqlite(void **state)
{
    struct fixture *fixture = *state;
    /* Half of the rows have key 0, a quarter share 25 keys, and the rest have hardly any other version. */
    sqlite_rows(
        fixture, ORACLE,
        "CREATE TABLE r(v TEXT, k INTEGER, since INTEGER, ends INTEGER); CREATE TABLE a(k INTEGER, x "
        "INTEGER);" COUNT_TO(24000) "INSERT INTO r SELECT 'v' || i, iif(i % 2, 0, iif(i % 4, i % 100, i % 9001)), "
                                    "iif(i % 11, i * 7919 % 20011, 777), i * 7919 % 20011 + i % 9 - 1 FROM n;" COUNT_TO(
                                        3000) "INSERT INTO a SELECT iif(i % 3, 0, iif(i % 2, i % 101, i)), "
                                              "iif(i % 500, i * 613 % 20100 - 40, 777) FROM n;"
                                              "CREATE INDEX by_key ON r(k, since); CREATE INDEX by_time ON r(since)");
    static const char *const sources[] = {"reference: r", "connection: db, table: r", "connection: kept"};
    static const char *const modes[] = {"full", "partial", "none"};
    static const struct {
        const char *settings, *same_key, *since, *holds;
    } ways[] = {
        {"keys: {k: k}", "r.k = a.k", "below", "1"},
        {"keys: {k: k}, until: ends", "r.k = a.k AND ends > since", "below", "ends > x"},
        {"keys: {k: k}, direction: after, within: 30", "r.k = a.k", "above", "since - x <= 30"},
        {"direction: nearest", "1", "iif(above IS NULL OR x - below <= above - x, below, above)", "1"},
    };
    uint64_t seed = 1;
    for (size_t way = 0; way < WEIR_COUNT(ways); way++) {
        const char *key = ways[way].same_key;
        for (int takes_all = 0; takes_all <= 1; takes_all++) {
            const char *expected = sqlite_rows(
                fixture, ORACLE,
                FORMAT(
                    "SELECT x, v FROM (SELECT a.id, x, v, row_number() OVER (PARTITION BY a.id ORDER BY r.rowid) AS n "
                    "FROM (SELECT rowid AS id, *, (SELECT max(since) FROM r WHERE %s AND since <= x) AS below, "
                    "(SELECT min(since) FROM r WHERE %s AND since >= x) AS above FROM a) a "
                    "CROSS JOIN r ON %s AND since = %s AND %s) WHERE n = 1 OR %d ORDER BY id, n",
                    key, key, key, ways[way].since, ways[way].holds, takes_all));
            assert_true(strlen(expected) > 5000);
            for (size_t mode = 0; mode < WEIR_COUNT(modes); mode++) {
                const char *lookup =
                    FORMAT("      r: {type: db_source, connection: db, table: r}\n"
                           "      keep: {type: cache_transform, input: r, connection: kept, keys: [k]}\n"
                           "      find: {type: lookup, input: a, %s, as_of: {x: since}, %s, columns: [v], cache: %s,\n"
                           "             duplicates: %s, no_match: redirect}\n"
                           "      misses: {type: row_count, input: find.no_match}\n"
                           "      shown: {type: select, input: find, drop: [k]}\n",
                           sources[(way + mode + takes_all) % 3], ways[way].settings, modes[mode],
                           takes_all ? "all" : "first");
                if (strcmp(run_on_oracle(fixture, UINT64_C(1) << 9 * random_below(&seed, 4), lookup), expected) != 0)
                    fail_msg("the rows are wrong for\n%s", lookup);
            }
        }
    }
}

static void more_new_members_than_fit_are_each_inserted_once(void **state)
{
    struct fixture *fixture = *state;
    sqlite_rows(fixture, ORACLE,
                "CREATE TABLE a(code TEXT); CREATE TABLE dim(sk INTEGER PRIMARY KEY, code TEXT UNIQUE);" COUNT_TO(
                    20000) "INSERT INTO a SELECT 'a rather long code ' || (i * i % 12007) FROM n");
    const char *expected =
        sqlite_rows(fixture, ORACLE,
                    "SELECT code, dense_rank() OVER (ORDER BY first) FROM (SELECT rowid AS id, code, "
                    "min(rowid) OVER (PARTITION BY code) AS first FROM a) ORDER BY id");
    for (int load = 0; load < 2; load++)
        assert_true(strcmp(run_on_oracle(fixture, 1,
                                         "      shown: {type: lookup, input: a, connection: db, table: dim, "
                                         "keys: {code: code}, no_match: insert, surrogate_key: sk}\n"),
                           expected) == 0);
    assert_string_equal(sqlite_rows(fixture, ORACLE, "SELECT count(*), max(sk) FROM dim"), "6004|6004\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(one_huge_key_agrees_with_sqlite),
        FIXTURE_TEST(more_new_members_than_fit_are_each_inserted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
