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
    const char *begin = database->ran_sql && !database->settled ? "BEGIN ISOLATION LEVEL SERIALIZABLE"
                                                                : "BEGIN ISOLATION LEVEL READ COMMITTED";
    link->writing = link->writing || postgres_ask(database, begin, NULL, NULL, error);
    return link->writing;
}

static bool execute(struct database *database, const struct sql_statement *sql, struct weir_error *error)
{
    struct postgres_link *link = postgres_link_of(database);
    struct weir_arena arena = {.memory = database->session->memory};
    const char *text = postgres_fill_in(sql, &arena);
    bool done =
        text && postgres_ask(database, IN_UTC, NULL, NULL, error) && channel_run_users(&link->main, text, error);
    weir_arena_clear(&arena);
    if (!done)
        return false;
    if (link->pq.PQtransactionStatus(link->main.connection) != PQTRANS_INTRANS)
        return weir_fail(error, "COPY FROM STDIN and TO STDOUT cannot run here; use a db_destination or a db_source");
    return channel_run(&link->main, POSTGRES_FORMATS, error) &&
           postgres_check_clock_defaults(database, sql->text, error);
}

static bool prepare(struct database *database, struct weir_error *error)
{
    struct postgres_link *link = postgres_link_of(database);
    if (!link->writing)
        return true;
    link->before_commit.memory = database->session->memory;
    bool done = postgres_ask(database, IN_DATABASES_ZONE "SET CONSTRAINTS ALL IMMEDIATE", NULL, NULL, error);
    for (struct database_writer *writer = database->writers; done && writer; writer = writer->next)
        done = postgres_plan_sequences(writer, &link->before_commit, error);
    return done;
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
    *link = (struct postgres_link){0};
}

const struct database_driver postgres_driver = {
    .dialect = POSTGRES_DIALECT,
    .state_size = sizeof(struct postgres_link),
    .cursor_size = sizeof(struct postgres_cursor),
    .inserter_size = sizeof(struct postgres_inserter),
    .locate = postgres_locate,

    .begin_writing = begin_writing,
    .execute = execute,
    .ask = postgres_ask,
    .prepare = prepare,
    .commit = commit,
    .disconnect = disconnect,

    .identify = postgres_identify,
    .list_tables = postgres_list_tables,
    .describe_table = postgres_describe_table,
    .describe_query = postgres_describe_query,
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
