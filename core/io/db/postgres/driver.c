/* The main connection, and the flow's transaction on it. */
#include "io/db/postgres/postgres.h"

struct postgres_channel *postgres_main(struct database *database, struct weir_error *error)
{
    struct postgres_channel *channel = &postgres_link_of(database)->main;
    bool ready = channel->connection ? postgres_end_stream(database, error) : channel_open(channel, database, error);
    return ready ? channel : NULL;
}

bool postgres_ask(struct database *database, const char *sql, struct weir_arena *arena, struct database_answer *answer,
                  struct weir_error *error)
{
    struct postgres_channel *channel = sql ? postgres_main(database, error) : NULL;
    return channel && channel_ask(channel, sql, arena, answer, error);
}

/* After sql_before the readers are in this transaction, and need one snapshot. At REPEATABLE READ that would let a
 * replace overlook the rows of a run that committed just before it. */
static bool begin_writing(struct database *database, struct weir_error *error)
{
    struct postgres_link *link = postgres_link_of(database);
    const char *begin = database->ran_sql && !database->flow_started ? "BEGIN ISOLATION LEVEL SERIALIZABLE"
                                                                     : "BEGIN ISOLATION LEVEL READ COMMITTED";
    link->writing = link->writing || database_run(database, begin, error);
    return link->writing;
}

static bool execute(struct database *database, const struct sql_statement *sql, struct sql_result *result,
                    struct weir_error *error)
{
    struct postgres_link *link = postgres_link_of(database);
    struct weir_arena arena = {.memory = database->session->memory};
    const char *text = postgres_replace_markers(sql, true, &arena);
    bool done = text && database_run(database, IN_UTC, error);
    if (done) {
        int sent = link->pq.PQsendQuery(link->main.connection, text);
        link->pq.PQsetSingleRowMode(link->main.connection); /* any rows are dropped as they come */
        link->main.result = result;
        link->main.is_within_rows = false;
        done = channel_complete(&link->main, sent, error);
        link->main.result = NULL;
    }
    weir_arena_clear(&arena);
    if (!done)
        return false;
    if (link->pq.PQtransactionStatus(link->main.connection) != PQTRANS_INTRANS)
        return weir_fail(error, "COPY FROM STDIN and TO STDOUT cannot run here; use a db_destination or a db_source");
    done =
        channel_run(&link->main, POSTGRES_FORMATS, error) && postgres_check_clock_defaults(database, sql->text, error);
    /* A load that was pushed down has sent no rows, and is part of sql_after. */
    for (struct database_writer *writer = database->writers; done && writer; writer = writer->next)
        if (!((const struct postgres_inserter *)writer->inserter)->rows_sent)
            done = postgres_plan_sequences(writer, &link->before_commit, error);
    return done;
}

/* From here on the readers must use this connection, as after sql_before. */
static bool try_statement(struct database *database, const char *sql, bool writes, bool flow_writes,
                          struct weir_error *error)
{
    (void)flow_writes;
    bool had_run_sql = database->ran_sql;
    database->ran_sql = true;
    if (!begin_writing(database, error)) {
        database->ran_sql = had_run_sql;
        return false;
    }
    const char *begin =
        writes ? "SAVEPOINT weir_pushdown" : "SAVEPOINT weir_pushdown; SET LOCAL transaction_read_only = on";
    bool done = database_run(database, begin, error) && database_run(database, sql, error);
    const char *end = done && writes ? "RELEASE weir_pushdown" : "ROLLBACK TO weir_pushdown; RELEASE weir_pushdown";
    database_run(database, end, &(struct weir_error){0});
    return done;
}

/* Reads past what is left of a statement that was given up. */
static void abandon_statement(struct postgres_channel *channel)
{
    const struct libpq *pq = channel->pq;
    struct weir_error ignored;
    channel_cancel(channel);
    while (pq->PQtransactionStatus(channel->connection) == PQTRANS_ACTIVE) {
        PGresult *result = channel_finish(channel, 1, &ignored);
        ExecStatusType status = pq->PQresultStatus(result);
        pq->PQclear(result);
        if (status == PGRES_COPY_IN)
            pq->PQputCopyEnd(channel->connection, "undone");
        char *row;
        while (status == PGRES_COPY_OUT && pq->PQgetCopyData(channel->connection, &row, 0) > 0)
            pq->PQfreemem(row);
    }
}

/* The next task may take numbers from the sequences, so they cannot wait for the commit. */
static bool end_task(struct database *database, bool succeeded, struct weir_error *error)
{
    struct postgres_link *link = postgres_link_of(database);
    if (link->main.connection)
        abandon_statement(&link->main);
    bool moves_sequences = link->before_commit.length && database->session->mode == WEIR_COMMIT;
    bool done = !succeeded || ((!moves_sequences || database_run(database, link->before_commit.bytes, error)) &&
                               (!link->after_task.length || database_run(database, link->after_task.bytes, error)));
    weir_text_free(&link->before_commit);
    weir_text_free(&link->after_task);
    return done;
}

/* In a dry run the transaction goes on, with its constraints as they were. */
static bool prepare(struct database *database, struct weir_error *error)
{
    static const char check[] = IN_DATABASES_ZONE "SET CONSTRAINTS ALL IMMEDIATE";
    static const char try[] = "SAVEPOINT weir_check; " IN_DATABASES_ZONE
                              "SET CONSTRAINTS ALL IMMEDIATE; ROLLBACK TO weir_check; RELEASE weir_check";
    return !postgres_link_of(database)->writing ||
           database_run(database, database->session->mode == WEIR_COMMIT ? check : try, error);
}

static bool commit(struct database *database, struct weir_error *error)
{
    struct postgres_link *link = postgres_link_of(database);
    if (link->before_commit.length && !channel_run(&link->main, link->before_commit.bytes, error))
        return false;
    if (!link->writing || channel_run(&link->main, "COMMIT", error))
        return true;
    if (link->pq.PQstatus(link->main.connection) == CONNECTION_OK)
        return false;
    weir_fail(error, "lost the connection while committing; the server has either all of the flow's work or none of "
                     "it, so look there before running again");
    error->is_in_doubt = true;
    return false;
}

static void disconnect(struct database *database)
{
    struct postgres_link *link = postgres_link_of(database);
    channel_close(&link->main);
    weir_text_free(&link->before_commit);
    weir_text_free(&link->after_task);
    *link = (struct postgres_link){0};
}

static bool may_be_ordered_view(struct database *database, const char *sql_name, struct weir_arena *arena)
{
    static const char sql[] = "SELECT 1 FROM pg_class WHERE oid = $1 AND relkind <> 'v'";
    struct database_answer table = {0};
    return !postgres_ask_about(database, sql, sql_name, arena, &table, &(struct weir_error){0}) || !table.count;
}

const struct database_driver postgres_driver = {
    .syntax = &postgres_syntax,
    .dialect = &postgres_dialect,
    .state_size = sizeof(struct postgres_link),
    .cursor_size = sizeof(struct postgres_cursor),
    .inserter_size = sizeof(struct postgres_inserter),
    .locate = postgres_locate,

    .begin_writing = begin_writing,
    .execute = execute,
    .ask = postgres_ask,
    .try_statement = try_statement,
    .end_task = end_task,
    .prepare = prepare,
    .mark_commit = postgres_mark_commit,
    .find_commit = postgres_find_commit,
    .commit = commit,
    .disconnect = disconnect,

    .identify = postgres_identify,
    .list_tables = postgres_list_tables,
    .describe_table = postgres_describe_table,
    .describe_query = postgres_describe_query,
    .may_be_ordered_view = may_be_ordered_view,
    .examine = postgres_examine,

    .add_order_key = postgres_add_order_key,
    .is_isolated = postgres_is_isolated,
    .can_probe = postgres_can_probe,
    .start = postgres_start,
    .fetch = postgres_fetch,
    .unpack = postgres_unpack,
    .close_cursor = postgres_close_cursor,

    .column_for = postgres_column_for,
    .insert_obstacle = postgres_insert_obstacle,
    .open_inserter = postgres_open_inserter,
    .start_inserter = postgres_start_inserter,
    .pack = postgres_pack,
    .store = postgres_store,
    .finish_inserter = postgres_finish_inserter,
    .close_inserter = postgres_close_inserter,
};
