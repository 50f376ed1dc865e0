#include "io/db/driver.h"

static bool open_table(struct database_writer *writer, struct weir_error *error)
{
    struct database *database = writer->database;
    const char *table = writer->write->table;
    struct database_shape shape = {0};
    if (!database_describe_table(database, table, &writer->arena, &shape, error))
        return false;
    if (shape.missing) {
        const char *sql_name = shape.sql_name;
        shape = (struct database_shape){0};
        writer->made_table = true;
        if (!writer_check_new_name(writer, error) || !writer_create_table(writer, sql_name, error) ||
            !database_describe_table(database, table, &writer->arena, &shape, error))
            return false;
    }
    return writer_bind_table(writer, &shape, error);
}

/* Values are bound as a column that weir creates would hold them. */
static bool open_statement(struct database_writer *writer, struct weir_error *error)
{
    struct database *database = writer->database;
    if (!writer_bind_statement(writer, database->driver, database->session->settings.plan, error))
        return false;
    WEIR_EACH (target, writer->targets, writer->target_count) {
        struct weir_type type =
            target->parameter ? target->parameter->type : writer->write->schema.fields[target->field].type;
        if (!database->driver->column_for(database, type, false, &writer->arena, &target->column))
            return false;
    }
    return true;
}

struct database_writer *database_writer_open(struct flow_operator *op, const struct database_write *write,
                                             struct weir_error *error)
{
    struct database *database = database_get(op->sessions, write->connection, error);
    struct database_writer *writer = database ? weir_alloc(op->memory, sizeof *writer) : NULL;
    if (!writer)
        return NULL;
    pthread_mutex_lock(&database->lock);
    *writer = (struct database_writer){
        .database = database, .op = op, .write = write, .arena = {.memory = op->memory}, .next = database->writers};
    database->writers = writer;
    writer->inserter = weir_arena_alloc(&writer->arena, 1, database->driver->inserter_size);
    bool opened = writer->inserter && database->driver->begin_writing(database, error) &&
                  (write->table ? open_table(writer, error) : open_statement(writer, error)) &&
                  database->driver->open_inserter(writer, error);
    pthread_mutex_unlock(&database->lock);
    if (opened)
        return writer;
    database_writer_close(writer);
    return NULL;
}

void database_writer_close(struct database_writer *writer)
{
    if (!writer)
        return;
    struct database *database = writer->database;
    pthread_mutex_lock(&database->lock);
    if (writer->inserter)
        database->driver->close_inserter(writer);
    struct database_writer **place = &database->writers;
    while (*place != writer)
        place = &(*place)->next;
    *place = writer->next;
    pthread_mutex_unlock(&database->lock);
    weir_arena_clear(&writer->arena);
    weir_free(writer);
}

bool database_find_highest(struct flow_operator *op, const struct database_write *write, const char *column,
                           int64_t *highest, struct weir_error *error)
{
    struct database *database = database_get(op->sessions, write->connection, error);
    if (!database)
        return false;
    struct weir_arena arena = {.memory = op->memory};
    struct database_shape shape;
    struct database_answer answer = {0};
    size_t place;
    pthread_mutex_lock(&database->lock);
    bool found = (op->mode == WEIR_INSPECT || database->driver->begin_writing(database, error)) &&
                 database_describe(database, &(struct database_read){.table = write->table}, &arena,
                                   &(struct sql_statement){0}, &shape, error) &&
                 shape_find(&shape, write->table, column, &place, error) &&
                 database_query(database, &arena, &answer, error, "SELECT max(%s) FROM %s",
                                database_quote(database, &arena, shape.columns[place].name), shape.sql_name);
    pthread_mutex_unlock(&database->lock);
    *highest = 0;
    if (found && answer.count && answer.cells[0][0] && !text_as_int(answer.cells[0], highest))
        found = weir_fail(error, "%s of table %s holds %s, which is no whole number", column, write->table,
                          weir_excerpt(answer.cells[0], strlen(answer.cells[0])).text);
    *highest = MAX(*highest, 0);
    weir_arena_clear(&arena);
    return found;
}

/* Rows go in as many at a time as the database takes. When it refuses some, the group is halved until the row at
 * fault stands alone, and doubles again after each success. */
static bool store_rows(struct database_writer *writer, const struct database_load *load, struct row_errors *errors,
                       struct weir_error *error)
{
    bool stops = operator_on_error(writer->op) == ON_ERROR_FAIL;
    const struct row_error *first_error = stops ? row_errors_first(errors) : NULL;
    uint32_t rows = load->chunk.rows;
    while (first_error && rows && load->origins[rows - 1] > first_error->row)
        rows--;
    for (uint32_t first = 0, group = rows; first < rows;) {
        uint32_t count = MIN(group, rows - first);
        enum store_result result = writer->database->driver->store(writer, load, first, &count, error);
        if (result == ROWS_FAILED)
            return database_fail_flow(writer->database, error);
        if (result == ROWS_STORED) {
            first += count;
            group = group < rows ? 2 * group : rows;
            continue;
        }
        group = MAX(count / 2, 1);
        if (count == 1 && !row_errors_add(errors, load->origins[first++], "", error))
            return false;
        *error = (struct weir_error){0};
        if (count == 1 && stops)
            break;
        if (count == 1)
            writer->refused_rows++;
    }
    return true;
}

bool database_store(struct database_writer *writer, const struct database_load *load, struct row_errors *errors,
                    struct weir_error *error)
{
    pthread_mutex_lock(&writer->database->lock);
    bool done = database_start_flow(writer->database, error) && store_rows(writer, load, errors, error);
    pthread_mutex_unlock(&writer->database->lock);
    return done;
}

bool database_writer_finish(struct database_writer *writer, struct weir_error *error)
{
    struct database *database = writer->database;
    pthread_mutex_lock(&database->lock);
    bool done = database_start_flow(database, error);
    database_end_reading(database);
    done = done && (!database->driver->finish_inserter || database->driver->finish_inserter(writer, error));
    pthread_mutex_unlock(&database->lock);
    uint64_t left_out = writer->refused_rows;
    if (done && left_out && operator_on_error(writer->op) == ON_ERROR_IGNORE)
        operator_note(writer->op, "left out %s refused %s", weir_count_label(left_out).text,
                      left_out == 1 ? "row" : "rows");
    return done;
}
