/* Finding an upsert's rows. One value has many spellings in SQLite: 2026-01-31T08:00 and 2026-01-31 08:00:00, 'true'
 * and 1. Where a key column has only weir's own, it is compared as it is. Otherwise both sides go through weir_key. */
#include "data/values/format.h"
#include "io/db/exact.h"
#include "io/db/sqlite/sqlite.h"

static bool has_spellings(struct weir_type type)
{
    return type.kind != WEIR_TEXT && type.kind != WEIR_INT && type.kind != WEIR_FLOAT && type.kind != WEIR_BYTES;
}

/* False if the column has one spelling for each value. A column with no type may hold 7 or '7', which read alike. */
static bool find_key_type(const struct database_column *column, struct weir_type given, struct weir_type *type)
{
    *type = sqlite_column_declared_as(column->type_name).type;
    if (!has_spellings(*type) && column->native != AFFINITY_INTEGER && column->native != AFFINITY_REAL)
        *type = given;
    if (type->kind == WEIR_DATE)
        *type = TYPE_OF(WEIR_TIMESTAMP);
    if (has_spellings(*type))
        return true;
    *type = TYPE_OF(WEIR_TEXT);
    return column->native == AFFINITY_NONE && (given.kind == WEIR_INT || given.kind == WEIR_TEXT);
}

static bool cells_are_equal(struct cell left, struct cell right)
{
    if (left.tag >= TAG_TEXT || right.tag >= TAG_TEXT)
        return left.tag == right.tag && spans_match(left.span, right.span);
    return left.tag == right.tag
               ? left.integer == right.integer
               : (left.tag == TAG_REAL ? left.real == (double)right.integer : (double)left.integer == right.real);
}

/* Whether writing the stored value again would spell it otherwise. */
static bool is_spelt_otherwise(const struct database_column *column, struct weir_type given, struct weir_type type,
                               struct cell stored, bool *is_read)
{
    char read_room[FORMAT_ROOM], written_room[FORMAT_ROOM];
    struct weir_error ignored;
    struct value value;
    struct cell written;
    *is_read = cell_to_value(stored, type, read_room, &value, &ignored);
    if (!*is_read || value.is_null)
        return false;
    if (given.kind == WEIR_DATE && column->type.kind == WEIR_TEXT) { /* which is written without its midnight */
        value.integer /= TICKS_PER_DAY;
        type = given;
    }
    return value_to_cell(type, &value, column, written_room, &written, &ignored) && !cells_are_equal(stored, written);
}

static bool fail_unread_key(const struct database_writer *writer, const struct database_column *column,
                            struct cell stored, struct weir_error *error)
{
    struct weir_text text = {.memory = writer->arena.memory};
    cell_append(&text, stored);
    weir_fail_setting(error, "keys",
                      "in table %s the key %s holds the %s %s, which weir cannot compare with a date or time; "
                      "convert the key to that form first",
                      writer->write->table, column->name, stored.tag < TAG_TEXT ? "number" : "text",
                      weir_excerpt(weir_text_string(&text), text.length).text);
    weir_text_free(&text);
    return false;
}

static bool find_spellings(struct database_writer *writer, const struct database_column *column, const char *name,
                           struct weir_type given, struct weir_type type, bool *has_others, struct weir_error *error)
{
    bool is_datetime = type.kind == WEIR_TIMESTAMP || type.kind == WEIR_TIME, is_read, suits = true;
    *has_others =
        (is_datetime && given.kind == WEIR_TEXT) || given.kind == WEIR_TIMESTAMPTZ || type.kind == WEIR_TIMESTAMPTZ;
    if (*has_others) /* since the new rows may have any */
        return true;
    const char *sql = weir_arena_format(&writer->arena, "SELECT %s FROM %s", name, writer->sql_name);
    sqlite3_stmt *select = sqlite_compile(writer->database, sql, error);
    int status = SQLITE_DONE;
    while (select && suits && (status = sqlite3_step(select)) == SQLITE_ROW) {
        struct cell stored = sqlite_cell_of(sqlite3_column_value(select, 0));
        *has_others |= is_spelt_otherwise(column, given, type, stored, &is_read);
        suits = is_read || !is_datetime || !sqlite_is_unread_datetime(stored) ||
                fail_unread_key(writer, column, stored, error);
    }
    suits = select && suits && (status == SQLITE_DONE || sqlite_fail(writer->database, error));
    sqlite3_finalize(select);
    return suits;
}

/* What does not fit the type stands for itself. */
static void add_by_value(struct weir_text *sql, const char *operand, struct weir_type type)
{
    weir_text_format(sql, "coalesce(weir_key(%s", operand);
    sqlite_end_key_call(sql, type, &(struct weir_key){0});
    weir_text_format(sql, ", CAST(%s AS TEXT))", operand);
}

static bool add_key(struct database_writer *writer, size_t place, struct weir_text *columns,
                    struct weir_text *condition, struct weir_error *error)
{
    const struct database_target *target = &writer->targets[place];
    struct weir_type given = writer->write->schema.fields[target->field].type, type;
    const char *name = database_quote(writer->database, &writer->arena, target->column.name);
    struct weir_label marker = weir_label_format("?%zu", place + 1);
    bool by_value = false;
    if (!name || (find_key_type(&target->column, given, &type) &&
                  !find_spellings(writer, &target->column, name, given, type, &by_value, error)))
        return false;
    weir_text_add(columns, columns->length ? ", " : "");
    weir_text_add(condition, condition->length ? " AND " : "");
    if (by_value) {
        add_by_value(columns, name, type);
        add_by_value(condition, name, type);
        weir_text_add(condition, " = ");
        add_by_value(condition, marker.text, type);
    } else {
        weir_text_add(columns, name);
        weir_text_format(condition, "%s = %s", name, marker.text);
    }
    return true;
}

/* Without an index on all the keys, each row could read much of the table. Should the wording of SQLite's plans
 * change, one is always made. */
static bool index_keys(struct database_writer *writer, const char *columns, const char *condition,
                       struct weir_error *error)
{
    struct database_answer plan = {0};
    if (!database_query(writer->database, &writer->arena, &plan, error, "EXPLAIN QUERY PLAN SELECT 1 FROM %s WHERE %s",
                        writer->sql_name, condition))
        return false;
    const char *detail = plan.count ? plan.cells[plan.count - 1] : "";
    size_t searched = 0;
    for (const char *at = strstr(detail, "=?"); at; at = strstr(at + 1, "=?"))
        searched++;
    return searched >= writer->write->keys.count || strstr(detail, "(rowid=?)") ||
           sqlite_plan_index(writer, writer->write->table, columns);
}

const char *sqlite_match_keys(struct database_writer *writer, struct weir_error *error)
{
    const struct sqlite_inserter *inserter = writer->inserter;
    struct weir_text columns = {.memory = writer->arena.memory}, condition = columns;
    bool done = true;
    for (size_t key = writer_first_key(writer); done && key < writer->target_count; key++)
        done = add_key(writer, key, &columns, &condition, error);
    const char *list = weir_text_finish(&columns, &writer->arena), *sql = weir_text_finish(&condition, &writer->arena);
    return done && list && sql && (!inserter->traits.is_table || index_keys(writer, list, sql, error)) ? sql : NULL;
}

bool sqlite_plan_index(struct database_writer *writer, const char *table, const char *columns)
{
    struct sqlite_inserter *inserter = writer->inserter;
    const char *name = columns ? database_quote(writer->database, &writer->arena, table) : NULL;
    const char *index = name ? weir_arena_format(&writer->arena, "%s (%s)", name, columns) : NULL;
    return index && answer_add(&inserter->temporary_indexes, &writer->arena, index);
}

bool sqlite_change_indexes(struct database_writer *writer, bool creates, struct weir_error *error)
{
    const struct database_answer *indexes = &((struct sqlite_inserter *)writer->inserter)->temporary_indexes;
    for (size_t i = 0; i < indexes->count; i++) {
        struct weir_text sql = {.memory = writer->arena.memory};
        weir_text_format(&sql, "%s INDEX weir_keys_%zu_%zu", creates ? "CREATE" : "DROP", writer->op->component->index,
                         i);
        if (creates)
            weir_text_format(&sql, " ON %s", indexes->cells[i]);
        if (!database_run_text(writer->database, &sql, error))
            return false;
    }
    return true;
}

bool sqlite_drop_indexes(struct database_writer *writer, struct weir_error *error)
{
    return sqlite_change_indexes(writer, false, error);
}
