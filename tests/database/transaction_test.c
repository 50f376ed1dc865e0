/* Several tasks in one PostgreSQL transaction. */
#include "support/folder.h"
#include "support/postgres_server.h"

static const char job[] =
    "weir: 1\n"
    "parameters: {n: {type: int}, odd: {type: bool}, who: \"it's\"}\n"
    "connections: {db: {type: postgres}}\n"
    "jobs: {main: {transaction: true, tasks: {\n"
    "  first: {type: flow, flow: load},\n"
    "  again: {type: flow, flow: load},\n"
    "  bad: {type: flow, flow: bad, may_fail: true},\n"
    "  slow: {type: sql, connection: db, sql: 'DELETE FROM t; SELECT pg_sleep(60)', timeout: 0.2s, may_fail: true},\n"
    "  add: {type: sql, connection: db, sql: 'CALL add(:who, NULL)', set: {n: made}},\n"
    "  ask: {type: sql, connection: db, sql: 'SELECT :n = 4 AS odd', set: {odd: odd}},\n"
    "  read: {type: flow, flow: read, when: '@[odd]', after: ask}}}}\n"
    "flows:\n"
    "  load: {components: {rows: {type: row_generator, rows: 3},\n"
    "    t: {type: db_destination, input: rows, connection: db, table: t, mode: upsert, keys: [Id]}}}\n"
    "  bad: {buffer_rows: 1, components: {rows: {type: row_generator, rows: 3},\n"
    "    d: {type: derived_column, input: rows, columns: {Id: 60 / (3 - Id)}},\n"
    "    t: {type: db_destination, input: d, connection: db, table: t, mode: append},\n"
    "    kept: {type: db_destination, input: rows, connection: db, table: kept, keep_on_failure: true}}}\n"
    "  read: {components: {t: {type: db_source, connection: db, query: 'SELECT * FROM t ORDER BY 1'},\n"
    "    out: {type: csv_destination, input: t, path: out.csv}}}\n";

static void tasks_see_earlier_work_and_outlast_failures(void **state)
{
    struct fixture *fixture = *state;
    postgres_rows(fixture, "CREATE TABLE t(id serial PRIMARY KEY, who text); "
                           "CREATE PROCEDURE add(name text, INOUT made int) LANGUAGE sql AS "
                           "'INSERT INTO t(who) VALUES (name) RETURNING id'");
    run_successfully(fixture, job, NULL);
    assert_string_equal(read_file(fixture, "out.csv"), "id,who\n1,\n2,\n3,\n4,it's\n");
    assert_string_equal(postgres_rows(fixture, "SELECT count(*) FROM t UNION ALL SELECT count(*) FROM kept"), "4\n3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(tasks_see_earlier_work_and_outlast_failures)};
    return cmocka_run_group_tests(tests, postgres_server_start, postgres_server_stop);
}
