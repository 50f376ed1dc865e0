/* Rows are copied straight into the table where that stores what an INSERT would. Else they are copied into a temporary
 * table, and moved on from there by statements. */
#include "io/db/sqlserver/sqlserver.h"

/* A bulk copy of so many fills one row group of a columnstore. */
enum { MAX_STREAMED_ROWS = 1 << 20 };

/* What decides between the two. */
struct table_facts {
    bool is_table, is_babelfish, has_triggers, has_foreign_keys, skips_duplicates;
    bool loads_default, omits_default; /* among the columns that are loaded, and the others */
    bool needs_statement;              /* a column is computed, or its values must be converted */
    const char **defaults;             /* for each target, an expression or NULL */
};

static bool find_column_facts(struct database_writer *writer, const struct tsql_object *table,
                              struct table_facts *facts, struct weir_error *error)
{
    enum { NAME, IS_NULLABLE, IS_COMPUTED, DEFAULT_ID, DEFAULT, FIELDS };
    struct sqlserver_inserter *inserter = writer->inserter;
    struct database_answer rows = {0};
    if (!(facts->defaults = WEIR_ARENA_NEW(&writer->arena, const char *, writer->target_count)) ||
        !database_query(writer->database, &writer->arena, &rows, error,
                        "SELECT name, is_nullable, is_computed, default_object_id, %s FROM %ssys.columns "
                        "WHERE object_id = object_id(N%s)",
                        writer->write->fills_defaults && !*table->home ? "object_definition(default_object_id)" : "''",
                        table->home, table->name))
        return false;
    for (const char *const *row = rows.cells; row && row < rows.cells + rows.count; row += FIELDS) {
        bool has_default = *row[DEFAULT_ID] != '0' && *row[IS_COMPUTED] != '1';
        size_t i = 0;
        while (i < writer->target_count && strcmp(writer->targets[i].column.name, row[NAME]) != 0)
            i++;
        *(i < writer->target_count ? &facts->loads_default : &facts->omits_default) |= has_default;
        if (i == writer->target_count)
            continue;
        inserter->columns[i].never_null = *row[IS_NULLABLE] == '0';
        facts->needs_statement |= *row[IS_COMPUTED] == '1';
        facts->defaults[i] = has_default ? row[DEFAULT] : NULL;
    }
    return true;
}

static bool find_facts(struct database_writer *writer, struct table_facts *facts, struct weir_error *error)
{
    bool *const flags[] = {&facts->is_table, &facts->is_babelfish, &facts->has_triggers, &facts->has_foreign_keys,
                           &facts->skips_duplicates};
    struct database_answer row = {0};
    struct tsql_object table;
    if (!tsql_object_of(writer->database, writer->write->table, &writer->arena, &table, error))
        return false;
    if (!database_query(
            writer->database, &writer->arena, &row, error,
            "SELECT (SELECT count(*) FROM %ssys.tables WHERE object_id = id), charindex('Babelfish', @@VERSION), "
            "(SELECT count(*) FROM %ssys.triggers WHERE parent_id = id), "
            "(SELECT count(*) FROM %ssys.foreign_keys WHERE parent_object_id = id), "
            "(SELECT count(*) FROM %ssys.indexes WHERE object_id = id AND ignore_dup_key = 1) "
            "FROM (SELECT object_id(N%s) AS id) t",
            table.home, table.home, table.home, table.home, table.name))
        return false;
    for (size_t i = 0; i < MIN(row.count, WEIR_COUNT(flags)); i++)
        *flags[i] = *row.cells[i] != '0';
    return find_column_facts(writer, &table, facts, error);
}

/* Why a bulk copy will not do, or NULL. */
static const char *copy_obstacle(const struct database_writer *writer, const struct table_facts *facts)
{
    const struct database_write *write = writer->write;
    if (write->mode == DATABASE_UPSERT)
        return "an upsert";
    if (!facts->is_table || facts->needs_statement)
        return "a view, or a column such as xml,";
    if (facts->skips_duplicates && !write->allows_skips)
        return "IGNORE_DUP_KEY without allow_skips";
    /* Babelfish's bulk copy fires no triggers, checks no foreign keys and moves no identity seed, and its KEEP_NULLS
     * drops every default. */
    bool loads_identity = false;
    WEIR_EACH (target, writer->targets, writer->target_count)
        loads_identity |= target->column.limits.is_identity;
    bool would_differ = loads_identity || (facts->has_triggers && !write->skips_triggers) ||
                        (facts->has_foreign_keys && !write->skips_constraints) ||
                        (facts->loads_default && facts->omits_default && !write->fills_defaults);
    return facts->is_babelfish && would_differ ? "this table on Babelfish" : NULL;
}

static void add_name(struct weir_text *sql, const char *prefix, const struct database_target *target)
{
    weir_text_add(sql, prefix);
    weir_text_add_quoted(sql, target->column.name, '"');
}

/* The server fails a load that is not in the order of the hint, and orders text and GUIDs in its own way. */
static void add_order_hint(struct weir_text *hints, const struct database_writer *writer)
{
    const struct weir_order *order = &writer->write->order;
    size_t hinted = 0;
    for (size_t key = 0; key < order->count && key == hinted; key++) {
        WEIR_EACH (target, writer->targets, writer->target_count) {
            struct weir_type given = writer->write->schema.fields[target->field].type;
            if (target->field != order->keys[key].column || storage_of(given) == STORE_BYTES ||
                given.kind != target->column.type.kind)
                continue;
            add_name(hints, hinted++ ? ", " : ", ORDER (", target);
            weir_text_add(hints, order->keys[key].descending ? " DESC" : " ASC");
        }
    }
    weir_text_add(hints, hinted ? ")" : "");
}

static bool write_insert_bulk(struct database_writer *writer, const struct table_facts *facts)
{
    struct sqlserver_inserter *inserter = writer->inserter;
    const struct database_write *write = writer->write;
    struct weir_text sql = {.memory = writer->arena.memory}, hints = sql;
    weir_text_format(&sql, "INSERT BULK %s ", inserter->stage ? inserter->stage : writer->sql_name);
    for (size_t i = 0; i < writer->target_count; i++) {
        const char *name = writer->targets[i].column.name;
        if (inserter->stage)
            weir_text_format(&sql, "%sc%zu", i ? ", " : "(", i);
        else if (!strchr(name, ']')) /* Babelfish would not undo a doubled quote here */
            weir_text_format(&sql, "%s[%s]", i ? ", " : "(", name);
        else
            add_name(&sql, i ? ", " : "(", &writer->targets[i]);
        weir_text_format(&sql, " %s", inserter->columns[i].declaration.text);
        inserter->columns[i].never_null &= !inserter->stage;
    }
    if (!inserter->stage) { /* without its first hint, Babelfish lets a NULL into a NOT NULL column */
        weir_text_add(&hints, !write->skips_constraints || facts->is_babelfish ? ", CHECK_CONSTRAINTS" : "");
        weir_text_add(&hints, facts->loads_default && !write->fills_defaults ? ", KEEP_NULLS" : "");
    }
    if (!inserter->stage && !facts->is_babelfish) {
        weir_text_add(&hints, write->skips_triggers ? "" : ", FIRE_TRIGGERS");
        weir_text_add(&hints, write->locks_table ? ", TABLOCK" : "");
        if (operator_on_error(writer->op) != ON_ERROR_IGNORE) /* which makes some values NULL */
            add_order_hint(&hints, writer);
    }
    weir_text_format(&sql, hints.length ? ") WITH (%s)" : ")%s", hints.length ? hints.bytes + strlen(", ") : "");
    sql.failed |= hints.failed;
    weir_text_free(&hints);
    return (inserter->insert_bulk = weir_text_finish(&sql, &writer->arena)) != NULL;
}

/* ---- Staging */

static bool is_collated(const struct database_writer *writer, size_t index)
{
    return strstr(writer->targets[index].column.type_name, "char");
}

/* Its columns are c0, c1 and so on. Its text has the table's own types and collations, and by the outer join no NOT
 * NULL. */
static bool create_stage(struct database_writer *writer, struct weir_error *error)
{
    struct sqlserver_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->arena.memory};
    inserter->stage =
        weir_arena_format(&writer->arena, "#weir_stage_%u", ++sqlserver_link_of(writer->database)->stages);
    if (!inserter->stage)
        return false;
    for (size_t i = 0; i < writer->target_count; i++) {
        weir_text_add(&sql, i ? ", " : "SELECT TOP 0 ");
        if (is_collated(writer, i))
            add_name(&sql, "t.", &writer->targets[i]);
        else
            weir_text_format(&sql, "CAST(NULL AS %s)", inserter->columns[i].declaration.text);
        weir_text_format(&sql, " AS c%zu", i);
    }
    weir_text_format(&sql, " INTO %s FROM (SELECT 1 AS one) one LEFT JOIN %s t ON 1 = 0; ", inserter->stage,
                     writer->sql_name);
    weir_text_format(&sql, "ALTER TABLE %s ADD weir_row bigint IDENTITY", inserter->stage);
    return database_run_text(writer->database, &sql, error);
}

/* Appends the pattern for each key, with its name in the table in place of @, and in the stage in place of #. */
static void add_keys(struct weir_text *sql, const struct database_writer *writer, const char *pattern,
                     const char *between)
{
    for (size_t first = writer_first_key(writer), i = first; i < writer->target_count; i++) {
        weir_text_add(sql, i > first ? between : "");
        for (const char *at = pattern; *at; at++) {
            if (*at == '@')
                add_name(sql, "", &writer->targets[i]);
            else if (*at == '#')
                weir_text_format(sql, "c%zu", i);
            else
                weir_text_append(sql, at, 1);
        }
    }
}

static void add_staged_value(struct weir_text *sql, const struct database_writer *writer,
                             const struct table_facts *facts, size_t index)
{
    const char *fallback = writer->write->fills_defaults ? facts->defaults[index] : NULL;
    bool is_xml = strcmp(writer->targets[index].column.type_name, "xml") == 0;
    struct weir_label value = weir_label_format(is_xml ? "CAST(s.c%zu AS xml)" : "s.c%zu", index);
    if (fallback)
        weir_text_format(sql, "ISNULL(%s, %s)", value.text, fallback);
    else
        weir_text_add(sql, value.text);
}

/* A collation may take ABC for abc, and every one overlooks trailing spaces. Holds the stage against the table or
 * itself. */
static void add_spelling_check(struct weir_text *sql, struct database_writer *writer, bool in_table)
{
    const struct sqlserver_inserter *inserter = writer->inserter;
    for (size_t i = writer_first_key(writer); i < writer->target_count; i++) {
        const char *name = writer->targets[i].column.name, *shown = quote_string(&writer->arena, name);
        const char *other = in_table ? database_quote(writer->database, &writer->arena, name)
                                     : weir_arena_format(&writer->arena, "c%zu", i);
        sql->failed |= !other || !shown;
        if (sql->failed || !is_collated(writer, i))
            continue;
        weir_text_format(
            sql,
            "SELECT TOP 1 @refusal = N'column ' + N%s + N' takes the key \"' + s.c%zu + N'\" as equal to \"' + "
            "t.%s + N'\", which another row has; spell both alike, or give the column a binary collation' "
            "FROM %s s JOIN %s t ON ",
            shown, i, other, inserter->stage, in_table ? writer->sql_name : inserter->stage);
        add_keys(sql, writer, in_table ? "t.@ = s.#" : "t.# = s.#", " AND ");
        weir_text_format(sql, " WHERE CAST(s.c%zu AS varbinary(max)) <> CAST(t.%s AS varbinary(max)); ", i, other);
    }
}

/* The last row of a key wins. Where a refused row does not end the flow, a repeated key splits the group instead, so
 * that each of its rows is judged. */
static void add_repeats(struct weir_text *sql, struct database_writer *writer)
{
    const struct sqlserver_inserter *inserter = writer->inserter;
    weir_text_format(sql, "IF EXISTS (SELECT 1 FROM %s GROUP BY ", inserter->stage);
    add_keys(sql, writer, "#", ", ");
    weir_text_add(sql, " HAVING count(*) > 1) ");
    if (!inserter->odbc.is_streamed) {
        weir_text_add(sql, "SET @refusal = 'a key is repeated'; ");
        return;
    }
    weir_text_format(sql, "BEGIN DELETE FROM %s WHERE weir_row IN (SELECT weir_row FROM (", inserter->stage);
    weir_text_add(sql, "SELECT weir_row, row_number() OVER (PARTITION BY ");
    add_keys(sql, writer, "#", ", ");
    for (size_t i = writer_first_key(writer); i < writer->target_count; i++)
        if (is_collated(writer, i))
            weir_text_format(sql, ", CAST(c%zu AS varbinary(max))", i);
    weir_text_format(sql, " ORDER BY weir_row DESC) AS weir_age FROM %s) s WHERE weir_age > 1); ", inserter->stage);
    add_spelling_check(sql, writer, false);
    weir_text_add(sql, "END; ");
}

static void add_update(struct weir_text *sql, const struct database_writer *writer, const struct table_facts *facts)
{
    const struct sqlserver_inserter *inserter = writer->inserter;
    size_t assigned = 0;
    for (size_t i = 0; i < writer_first_key(writer); i++) {
        if (writer->targets[i].column.limits.is_identity) /* it cannot be updated */
            continue;
        add_name(sql, assigned++ ? ", " : "UPDATE t SET ", &writer->targets[i]);
        weir_text_add(sql, " = ");
        add_staged_value(sql, writer, facts, i);
    }
    if (!assigned)
        return;
    weir_text_format(sql, " FROM %s t JOIN %s s ON ", writer->sql_name, inserter->stage);
    add_keys(sql, writer, "t.@ = s.#", " AND ");
    weir_text_add(sql, "; ");
}

static bool write_empty_stage(struct database_writer *writer, const struct table_facts *facts)
{
    struct sqlserver_inserter *inserter = writer->inserter;
    struct weir_text sql = {.memory = writer->arena.memory};
    bool upserts = writer->write->mode == DATABASE_UPSERT;
    if (upserts) {
        weir_text_add(&sql, "DECLARE @refusal nvarchar(2000); ");
        add_repeats(&sql, writer);
        add_spelling_check(&sql, writer, true);
        weir_text_add(&sql, "IF @refusal IS NOT NULL BEGIN RAISERROR('%s', 16, 1, @refusal); RETURN; END; ");
        add_update(&sql, writer, facts);
    }
    weir_text_format(&sql, "INSERT INTO %s %s(", writer->sql_name, writer->write->locks_table ? "WITH (TABLOCK) " : "");
    writer_add_each(&sql, writer, ALL_TARGETS, "@", ", ");
    for (size_t i = 0; i < writer->target_count; i++) {
        weir_text_add(&sql, i ? ", " : ") SELECT ");
        add_staged_value(&sql, writer, facts, i);
    }
    weir_text_format(&sql, " FROM %s s", inserter->stage);
    if (upserts) {
        weir_text_format(&sql, " WHERE NOT EXISTS (SELECT 1 FROM %s t WITH (UPDLOCK, HOLDLOCK) WHERE ",
                         writer->sql_name);
        add_keys(&sql, writer, "t.@ = s.#", " AND ");
        weir_text_add(&sql, ")");
    }
    weir_text_add(&sql, " ORDER BY weir_row; ");
    if (facts->skips_duplicates && !upserts && !writer->write->allows_skips)
        weir_text_format(&sql,
                         "IF @@ROWCOUNT < (SELECT count(*) FROM %s) RAISERROR('an index with IGNORE_DUP_KEY skipped a "
                         "row; if it is meant to, set allow_skips: true', 16, 1); ",
                         inserter->stage);
    weir_text_format(&sql, "TRUNCATE TABLE %s", inserter->stage);
    return (inserter->empty_stage = weir_text_finish(&sql, &writer->arena)) != NULL;
}

bool sqlserver_open_table(struct database_writer *writer, struct weir_error *error)
{
    struct sqlserver_inserter *inserter = writer->inserter;
    const struct database_write *write = writer->write;
    struct table_facts facts = {0};
    if (!(inserter->columns = WEIR_ARENA_NEW(&writer->arena, struct bulk_column, writer->target_count)))
        return false;
    for (size_t i = 0; i < writer->target_count; i++) {
        inserter->columns[i] = bulk_column_for(&writer->targets[i].column);
        facts.needs_statement |= inserter->columns[i].is_converted;
    }
    if (!find_facts(writer, &facts, error))
        return false;
    const char *obstacle = copy_obstacle(writer, &facts);
    bool must_copy = write->skips_triggers && facts.has_triggers;
    inserter->odbc.is_streamed = operator_on_error(writer->op) == ON_ERROR_FAIL;
    if (obstacle && must_copy)
        return weir_fail_setting(error, "fire_triggers", "%s is loaded by statements, which always fire triggers",
                                 obstacle);
    /* A bulk copy that fails may end the transaction, where a statement that fails does not. */
    if (!obstacle && (inserter->odbc.is_streamed || must_copy))
        return write_insert_bulk(writer, &facts);
    for (size_t i = 0; write->fills_defaults && i < writer->target_count; i++)
        if (facts.defaults[i] && !*facts.defaults[i])
            return weir_fail_setting(error, "keep_nulls",
                                     "weir cannot see the default of column %s; that takes VIEW DEFINITION, and a "
                                     "table in the connection's own database",
                                     writer->targets[i].column.name);
    return create_stage(writer, error) && write_insert_bulk(writer, &facts) && write_empty_stage(writer, &facts);
}

/* It may be another component that meets the failure. */
static bool fail_loading(struct database_writer *writer, struct weir_error *error)
{
    odbc_link_of(writer->database)->state[0] = '\0'; /* so no row of that one is blamed */
    if (error->message[0])
        weir_fail_within(error, "loading %s", writer->write->table);
    return database_fail_flow(writer->database, error);
}

static bool end_stream(struct database *database, struct weir_error *error)
{
    struct database_writer *writer = sqlserver_link_of(database)->bulk.writer;
    return !writer || (bulk_end(database, error) && odbc_check_transaction(database, error)) ||
           fail_loading(writer, error);
}

bool sqlserver_load_rows(struct database_writer *writer, const char *rows, uint32_t count, struct weir_error *error)
{
    const struct sqlserver_inserter *inserter = writer->inserter;
    struct database *database = writer->database;
    odbc_link_of(database)->end_stream = end_stream;
    if (!bulk_add(writer, rows, count, error))
        return false;
    if (inserter->odbc.is_streamed)
        return sqlserver_link_of(database)->bulk.rows < MAX_STREAMED_ROWS || end_stream(database, error);
    return bulk_end(database, error) && (!inserter->stage || database_run(database, inserter->empty_stage, error));
}

bool sqlserver_finish_table(struct database_writer *writer, struct weir_error *error)
{
    const struct sqlserver_inserter *inserter = writer->inserter;
    struct database *database = writer->database;
    if (!end_stream(database, error))
        return false;
    return !inserter->stage ||
           ((!inserter->odbc.is_streamed || (odbc_use_settings(database, &inserter->odbc, error) &&
                                             database_run(database, inserter->empty_stage, error))) &&
            database_run(database, weir_arena_format(&writer->arena, "DROP TABLE %s", inserter->stage), error)) ||
           fail_loading(writer, error);
}
