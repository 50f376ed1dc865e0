#include "components/common/table_sql.h"
#include "data/columns/order_guard.h"
#include "io/db/database.h"
#include "plan/component.h"
#include "plan/connection.h"

struct db_source_config {
    struct database_read read;
    struct key_spec order; /* claimed or asked for */
};

struct db_source {
    struct database_reader *reader;
    struct order_guard guard;
    uint64_t fetched;
};

struct db_source_work {
    struct database_chunk chunk;
    struct batch *rows;
    struct sightings sightings;
    uint32_t disorder, failed_row;
};

static bool check_order(struct check *check, struct db_source_config *config, struct weir_order *order)
{
    struct database_read *read = &config->read;
    if (!check_keys(check, "order_by", &read->schema, &read->order))
        return false;
    if (!read->order.count)
        return check_declared_order(check, &read->schema, order, &config->order);
    if (setting_node(&check->settings, "sort_key_position"))
        return check_problem(check, "sort_key_position", "order_by already sets the order; remove one of the two");
    *order = read->order;
    return key_spec_create(&config->order, check->arena, &read->schema, order->keys, order->count);
}

static bool check_source(struct check *check)
{
    struct db_source_config *config = check_config(check, sizeof *config);
    struct weir_order order = {0};
    if (!config || !check_database_read(check, "columns", &config->read))
        return false;
    check->facts->database_read = &config->read;
    bool ordered = check_order(check, config, &order);
    check_set_output(check, 0, &config->read.schema, ordered ? &order : NULL);
    return check_set_error_output(check, &config->read.schema) && ordered;
}

static bool open_source(struct flow_operator *op, struct weir_error *error)
{
    const struct db_source_config *config = op->config;
    struct db_source *source = op->state;
    source->guard = (struct order_guard){.spec = &config->order, .schema = &config->read.schema, .memory = op->buffers};
    source->reader = database_reader_open(op, &config->read, error);
    /* The count is for the progress display only, so a failure is of no account, and a server is not troubled. */
    const struct database_read *read = &config->read;
    struct database_facts facts;
    struct weir_error ignored;
    if (source->reader && read->table && !sessions_def(op->sessions, read->connection)->on_server &&
        database_examine(op->sessions, read->connection, read->table, NULL, 0, &facts, &ignored) && facts.rows > 0)
        operator_count(op, WEIR_SOURCE_TOTAL, (uint64_t)facts.rows);
    return source->reader != NULL;
}

static enum dispatch fetch_rows(struct flow_operator *op, struct work *work)
{
    struct db_source *source = op->state;
    struct db_source_work *item = work->data;
    if (!database_fetch(source->reader, &item->chunk, &work->error))
        return DISPATCH_FAILED;
    work->first_row = source->fetched;
    source->fetched += item->chunk.rows;
    operator_count(op, WEIR_SOURCE_DONE, item->chunk.rows);
    return item->chunk.rows ? DISPATCH_WORK : DISPATCH_DONE;
}

static bool fail_in_table(const struct flow_operator *op, struct work *work)
{
    const struct db_source_config *config = op->config;
    return config->read.table && weir_fail_within(&work->error, "table %s", config->read.table);
}

static bool decode_rows(struct flow_operator *op, struct work *work)
{
    const struct db_source *source = op->state;
    struct db_source_work *item = work->data;
    struct row_errors errors = {.op = op};
    database_read_ahead(&item->chunk);
    item->sightings.memory = op->buffers;
    item->rows = database_decode_noting(source->reader, &item->chunk, &errors, &item->sightings, &work->error);
    /* Such a failure is reported on delivery, since an earlier row may fail there first. */
    bool fails = item->rows && errors.count && operator_on_error(op) == ON_ERROR_FAIL;
    item->failed_row = fails ? row_errors_first(&errors)->row : NO_ROW;
    bool redirects = item->rows && errors.count && operator_on_error(op) == ON_ERROR_REDIRECT;
    struct batch *as_text = redirects ? database_decode_as_text(source->reader, &item->chunk) : NULL;
    bool done = item->rows && (as_text || !redirects) && row_errors_apply(&errors, work, as_text, &item->rows);
    batch_free(as_text);
    row_errors_free(&errors);
    database_chunk_free(&item->chunk);
    return fails || (done && order_guard_scan(&source->guard, item->rows, &item->disorder));
}

static bool emit_rows(struct flow_operator *op, struct work *work)
{
    struct db_source *source = op->state;
    struct db_source_work *item = work->data;
    struct weir_error clash = {0};
    uint32_t row;
    if (!database_admit(source->reader, &item->sightings, &row, &clash) && row <= item->failed_row) {
        work->error = clash;
        weir_fail_within(&work->error, "row %s", weir_count_label(work->first_row + row + 1).text);
        return fail_in_table(op, work);
    }
    if (item->failed_row != NO_ROW)
        return fail_in_table(op, work);
    if (!order_guard_admit(&source->guard, item->rows, &item->disorder, &work->error)) {
        if (work->error.message[0] && weir_node_get(op->component->node, "sort_key_position"))
            fail_false_claim(&work->error);
        weir_fail_within(&work->error, "row %s", weir_count_label(work->first_row + item->disorder + 1).text);
        return fail_in_table(op, work);
    }
    struct batch *rows = item->rows;
    item->rows = NULL;
    return work_emit(work, 0, rows);
}

static void release_work(struct flow_operator *op, struct work *work)
{
    (void)op;
    struct db_source_work *item = work->data;
    database_chunk_free(&item->chunk);
    batch_free(item->rows);
    sightings_free(&item->sightings);
}

static void close_source(struct flow_operator *op)
{
    struct db_source *source = op->state;
    database_reader_close(source->reader);
    order_guard_free(&source->guard);
}

static void db_source_to_sql(struct translation *translation)
{
    const struct database_read *read =
        &((const struct db_source_config *)translation->component->internal->config)->read;
    translation->part->connection = read->connection;
    if (!translation->has_fixed_dialect)
        translation->dialect = connection_dialect(translation->plan, read->connection);
    if (!translation->dialect)
        sql_refuse(translation,
                   "weir writes SQL for sqlite, postgres and sqlserver connections, and %s is none of those",
                   read->connection);
    else if (reads_files(translation))
        sql_refuse(translation, "%s reads only CSV files here", translation->dialect->title);
    else if (translation->only_connection && strcmp(translation->only_connection, read->connection) != 0)
        sql_refuse(translation, "it reads another connection, %s", read->connection);
    if (translation->part->reason)
        return;
    const struct relation *rows = translation->part->outputs[0] = sql_read_database(translation, read, "output");
    if (!read->order.count)
        guard_claimed_order(translation, rows, &translation->component->outputs[0].order);
}

const struct component_def db_source_component = {
    .type = {.name = "db_source",
             .title = "Database Source",
             .summary = "Reads a table or the result of a query",
             .synonyms = "ole db source, ado net source, odbc source, sql query, read_sql, read table",
             .manual = "The rows are read as they stood when the flow began, after its `sql_before`, even if the flow "
                       "writes the same table. A query can never write. Types come from the database, and `columns` "
                       "overrides them; a value that does not fit its type is a row error.\n\n"
                       "`order_by` has the database sort by weir's rule, whatever its own collation and NULL "
                       "placement, and marks the output as sorted. For a query with its own ORDER BY, use `is_sorted` "
                       "and `sort_key_position`. Either way the order is verified as the rows are read.\n\n"
                       "```yaml\n"
                       "orders:\n"
                       "  type: db_source\n"
                       "  connection: shop\n"
                       "  query: SELECT CustomerId, count(*) AS Orders FROM orders WHERE Day = :day GROUP BY 1\n"
                       "  columns: {Orders: int}\n"
                       "  order_by: [CustomerId]\n"
                       "```\n",
             .order_rule = "Has the order of `order_by`, or the one it claims; both are verified.",
             .group = WEIR_SOURCE,
             .blocking = WEIR_STREAMING,
             .properties = PROPERTIES(
                 &database_connection_property, &database_table_property, &database_query_property,
                 PROPERTY(.key = "columns", .kind = WEIR_PROPERTY_COLUMN_TYPES, .columns_from = WEIR_FROM_OTHER_SIDE,
                          .help = "Types in place of the database's; the check goes by these while it is out of reach"),
                 PROPERTY(.key = "order_by", .kind = WEIR_PROPERTY_KEYS, .columns_from = WEIR_FROM_OTHER_SIDE,
                          .help = "Has the database sort by these keys, and marks the output as sorted"),
                 &is_sorted_property, &sort_key_position_property, &on_error_property, &strict_columns_property),
             .outputs = OUTPUTS(MAIN_OUTPUT, ERROR_OUTPUT)},
    .traits = {.role = ROLE_DATABASE_SCAN,
               .speed_advice = "a database gives rows on one thread: ask for fewer rows and columns in its query, or "
                               "set pushdown: true on the flow"},
    .check = check_source,
    .to_sql = db_source_to_sql,
    .state_size = sizeof(struct db_source),
    .work_size = sizeof(struct db_source_work),
    .dispatches_beside_deliver = true,
    .open = open_source,
    .dispatch = fetch_rows,
    .process = decode_rows,
    .deliver = emit_rows,
    .release = release_work,
    .close = close_source,
};
