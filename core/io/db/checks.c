#include "io/db/driver.h"
#include "plan/component.h"

const struct weir_property database_connection_property = {.key = "connection",
                                                           .kind = WEIR_PROPERTY_CONNECTION,
                                                           .required = true,
                                                           .choices =
                                                               CHOICES("sqlite", "postgres", "sqlserver", "odbc"),
                                                           .help = "The database, by its name under connections"};

const struct weir_property database_table_property = {
    .key = "table", .kind = WEIR_PROPERTY_TABLE, .help = "The table or view to read; on a server, name or schema.name"};

const struct weir_property database_query_property = {
    .key = "query", .kind = WEIR_PROPERTY_SQL, .help = "A SELECT to read instead of a table; :name binds a parameter"};

const struct weir_property reference_columns_property = {
    .key = "reference_columns",
    .kind = WEIR_PROPERTY_COLUMN_TYPES,
    .columns_from = WEIR_FROM_OTHER_SIDE,
    .advanced = true,
    .help = "Types for the database's columns; the check goes by these while the database is out of reach"};

static const struct database_driver *check_driver(struct check *check, const char *connection)
{
    const struct connection_def *def = connection ? sessions_def(check->sessions, connection) : NULL;
    if (!def || !def->driver)
        check_problem(check, "connection", "set connection to the name of a database under connections");
    return def ? def->driver : NULL;
}

/* Whether the database is now as the flow will find it. */
static bool is_as_flow_will_find_it(const struct check *check)
{
    const struct weir_node *flow = check->flow->node;
    bool is_first = !check->about_to_run && flow == weir_node_get(check->plan->root, "flows")->items;
    return check->about_to_run || (is_first && !check_is_in_job(check) && !weir_node_get(flow, "sql_before"));
}

/* ---- Reading */

static bool check_what_is_read(struct check *check, struct database_read *read)
{
    *read = (struct database_read){.connection = setting_text(&check->settings, "connection"),
                                   .query = setting_text(&check->settings, "query")};
    const struct database_driver *driver = check_driver(check, read->connection);
    if (!driver || !check_table_name(check, &read->table))
        return false;
    if (read->table && read->query)
        return check_problem(check, "query", "set table or query, not both");
    if (!read->table && !read->query)
        return check_problem(check, "table", "set table or query, to say what is read from %s", read->connection);
    check->component->detail = read->table ? read->table : "query";
    struct weir_error error = {0};
    struct sql_statement query;
    if (read->query && !sql_is_pending(&check->settings, "query") &&
        !((read->query = setting_sql(&check->settings, "query", check->arena, &error)) &&
          sql_check_query(driver->syntax, read->query, &error) &&
          database_mark_parameters(driver, check->plan, read->query, check->arena, &query, &error)))
        return check_error(check, "query", &error);
    return true;
}

void compare_as_stored(const struct database_column *columns, struct key_part *own, struct key_part *stored)
{
    if (!columns)
        return;
    const struct database_column *column = &columns[stored->key.column];
    own->key.nopad = stored->key.nopad = stored->key.nopad || column->is_padded;
    own->is_guid = stored->is_guid = column->is_guid;
    own->is_single = stored->is_single = column->single_precision;
}

bool check_table_name(struct check *check, const char **table)
{
    struct weir_error error = {0};
    *table = NULL;
    if (!setting_text(&check->settings, "table"))
        return true;
    *table = setting_expanded(&check->settings, "table", check->arena, &error);
    return *table || check_error(check, "table", &error);
}

static bool apply_declared(struct database_shape *shape, const struct weir_schema *declared, struct database_read *read,
                           struct weir_error *error)
{
    for (size_t i = 0; i < declared->count; i++) {
        size_t column;
        if (!shape_find(shape, read->table, declared->fields[i].name, &column, error))
            return false;
        read->schema.fields[column] = declared->fields[i];
        shape->columns[column].is_untyped = false;
    }
    return true;
}

static bool type_the_untyped(struct check *check, struct database *database, const struct sql_statement *query,
                             struct database_shape *shape, struct database_read *read)
{
    bool has_untyped = false, is_slow;
    for (size_t i = 0; i < shape->count; i++)
        has_untyped |= shape->columns[i].is_untyped;
    if (!has_untyped)
        return true;
    if (check->stopping && !is_as_flow_will_find_it(check))
        return check_source_unread(check);
    struct weir_error error = {0};
    if (!database->driver->type_by_values(database, query, check->arena, shape, check->about_to_run, &is_slow, &error))
        return database->busy && !check->about_to_run ? check_source_unread(check)
                                                      : check_error(check, query ? "query" : "table", &error);
    if (!(read->is_untyped = WEIR_ARENA_NEW(check->arena, bool, shape->count)))
        return false;
    for (size_t i = 0; i < shape->count; i++)
        if ((read->is_untyped[i] = shape->columns[i].is_untyped))
            read->schema.fields[i].type = shape->columns[i].type;
    return !is_slow || check_source_unread(check);
}

static bool names_are_distinct(const struct database_shape *shape, const char *table, struct weir_error *error)
{
    size_t column;
    for (size_t i = 0; i < shape->count; i++)
        if (!shape_find(shape, table, shape->columns[i].name, &column, error))
            return false;
    return shape->count || weir_fail(error, "there are no columns to read");
}

/* Declared columns stand in for the database's. Without them the last check before the run decides. */
static bool check_unread(struct check *check, const char *key, const char *cause, const struct weir_schema *declared,
                         struct database_read *read)
{
    if (!declared->count)
        return check_source_unread(check);
    return check_source_declared(check, key, cause) && schema_copy(check->arena, &read->schema, declared);
}

static bool check_read_columns(struct check *check, const char *declared_key, const struct weir_schema *declared,
                               struct database_read *read)
{
    const char *key = read->table ? "table" : "query";
    if (sql_is_pending(&check->settings, "query"))
        return check_unread(check, key, "a task has yet to set its SQL", declared, read);
    /* A run will soon have all of a server's columns, where the declared ones may be only those that need a type. */
    if (!sessions_may_open(check->sessions, read->connection))
        return check->stopping ? check_source_unread(check)
                               : check_unread(check, key, "the server was not asked", declared, read);
    struct weir_error error = {0};
    struct database *database = database_get(check->sessions, read->connection, &error);
    struct database_shape shape;
    struct sql_statement query;
    if (database && database_describe(database, read, check->arena, &query, &shape, &error)) {
        if (shape.is_hidden)
            return declared->count ? schema_copy(check->arena, &read->schema, declared)
                                   : check_problem(check, declared_key,
                                                   "the server cannot tell this query's columns without running it; "
                                                   "declare those to read under %s",
                                                   declared_key);
        if (!names_are_distinct(&shape, read->table, &error))
            return check_error(check, key, &error);
        if (!shape_to_schema(&shape, check->arena, &read->schema))
            return false;
        read->columns = shape.columns;
        if (apply_declared(&shape, declared, read, &error))
            return type_the_untyped(check, database, read->table ? NULL : &query, &shape, read);
        key = declared_key;
    }
    bool reached = database && !database->unreachable;
    if (!error.message[0] || check->about_to_run || (reached && is_as_flow_will_find_it(check)))
        return check_error(check, key, &error);
    bool is_busy = database && database->busy;
    if (is_busy && check->stopping)
        return check_source_unread(check);
    return is_busy || declared->count ? check_unread(check, key, error.message, declared, read)
                                      : check_source_missing(check, key, &error);
}

bool check_database_read(struct check *check, const char *declared_key, struct database_read *read)
{
    struct weir_schema declared = {0};
    if (!check_what_is_read(check, read) || !check_column_types(check, declared_key, &declared) ||
        !check_read_columns(check, declared_key, &declared, read))
        return false;
    return schema_copy(check->arena, &check->component->other_side, &read->schema) &&
           check_strict_columns(check, &read->schema, &declared);
}

void check_untyped_keys(const struct check *check, const struct weir_schema *input, struct database_read *read)
{
    size_t count;
    const struct weir_node *pairs = setting_items(&check->settings, "keys", &count);
    for (size_t i = 0; read->is_untyped && i < count; i++) {
        int own = weir_schema_find(input, pairs[i].key), other = weir_schema_find(&read->schema, pairs[i].text);
        if (own >= 0 && other >= 0 && read->is_untyped[other] && !weir_type_is_number(input->fields[own].type))
            read->schema.fields[other].type = input->fields[own].type;
    }
}

/* ---- Writing */

static bool node_may_name(const struct weir_node *node, const char *name)
{
    bool may = node && node->text && text_may_name(node->text, name);
    for (size_t i = 0; node && !may && i < node->count; i++)
        may = node_may_name(&node->items[i], name);
    return may;
}

static bool may_be_made_first(const struct check *check, const char *table)
{
    const char *dot = strrchr(table, '.'), *name = dot ? dot + 1 : table;
    const struct weir_node *own = check->flow->node;
    bool may = strchr(setting_text(&check->settings, "table"), '$') || strchr(name, '[') ||
               node_may_name(weir_node_get(own, "sql_before"), name);
    const struct weir_node *flows = weir_node_get(check->plan->root, "flows");
    for (const struct weir_node *flow = flows->items; flow < flows->items + flows->count && flow != own; flow++)
        may = may || node_may_name(flow, name);
    return may && !is_as_flow_will_find_it(check);
}

/* A database that cannot be reached is no problem yet: it may be a file to create, and opening the writer will tell. */
static bool check_against_table(struct check *check, struct database_writer *dry_writer, struct weir_error *error)
{
    const struct database_write *write = dry_writer->write;
    if (may_be_made_first(check, write->table) || !sessions_may_open(check->sessions, write->connection))
        return true;
    struct database *database = dry_writer->database = database_get(check->sessions, write->connection, error);
    if (!database)
        return error->message[0] && !check->about_to_run;
    struct database_shape shape = {0};
    database->unreachable = false;
    database->waits_briefly = true;
    bool fits = database_describe_table(database, write->table, &dry_writer->arena, &shape, error) &&
                (shape.missing ? writer_check_new_name(dry_writer, error)
                               : !is_as_flow_will_find_it(check) || writer_bind_table(dry_writer, &shape, error));
    database->waits_briefly = false;
    return fits || database->unreachable;
}

bool check_database_write(struct check *check, const struct database_write *write)
{
    const struct database_driver *driver = check_driver(check, write->connection);
    if (!driver)
        return false;
    struct weir_error error = {0};
    check->facts->database_write = write;
    struct database_writer dry_writer = {.write = write, .arena = {.memory = check->arena->memory}};
    bool fits = write->table ? check_against_table(check, &dry_writer, &error)
                             : writer_bind_statement(&dry_writer, driver, check->plan, &error);
    weir_arena_clear(&dry_writer.arena);
    return fits || check_error(check, write->table ? "table" : "sql", &error);
}
