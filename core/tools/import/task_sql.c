/* Execute SQL and Bulk Insert tasks. */
#include "tools/import/tasks.h"

#include "data/sql_text/sql_tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct binding {
    const char *name; /* 0, Param1 or @day */
    struct variable *variable;
    const char *type;
    bool is_input, is_output, is_return_value;
    size_t index;
};

struct bindings {
    struct binding *items;
    size_t count;
    bool are_for_tsql, are_named, has_output;
};

static int compare_bindings(const void *left_binding, const void *right_binding)
{
    const struct binding *left = left_binding, *right = right_binding;
    long order = number_in(left->name) - number_in(right->name);
    return order ? (order < 0 ? -1 : 1) : left->index < right->index ? -1 : 1;
}

/* In the order of their placeholders. */
static struct bindings read_bindings(struct task_import *task, const struct manager *manager)
{
    struct importer *importer = task->importer;
    struct bindings read = {.are_for_tsql = !manager->xml || is_for_sql_server(importer, manager)};
    read.are_named = read.are_for_tsql && manager_is(manager, "ADO.NET");
    XML_EACH (xml, task->data, "ParameterBinding") {
        const char *direction = xml_attribute(xml, "ParameterDirection"), *code = xml_attribute(xml, "DataType");
        struct variable *variable = need_variable(&task->mention, xml_attribute(xml, "DtsVariableName"));
        if (!variable || !WEIR_ARENA_EXTEND(&importer->arena, read.items, read.count))
            break;
        bool is_date = !read.are_named && is_one_of(code, strlen(code), "7|135");
        read.items[read.count] = (struct binding){.name = xml_attribute(xml, "ParameterName"),
                                                  .variable = variable,
                                                  .type = is_date ? "datetime" : variable->type->in_sql,
                                                  .is_input = !*direction || is_word(direction, "Input"),
                                                  .is_return_value = is_word(direction, "ReturnValue"),
                                                  .index = read.count};
        read.has_output |= read.items[read.count].is_output = !read.items[read.count].is_input;
        read.count++;
    }
    if (read.count)
        qsort(read.items, read.count, sizeof *read.items, compare_bindings);
    return read;
}

/* The T-SQL variable that stands for it. */
static const char *local_name(struct importer *importer, const struct bindings *bindings, const struct binding *binding)
{
    return bindings->are_named ? weir_format(&importer->arena, "@%s", binding->name + (*binding->name == '@'))
                               : weir_format(&importer->arena, "@output_%zu", binding->index + 1);
}

/* A procedure needs no EXEC only as the first word of a batch that has no parameters. */
static bool starts_with_procedure(const char *sql)
{
    struct token first = sql_peek((struct scanner){&odbc_syntax, sql, sql});
    return *first.start == '[' ||
           (first.kind == TOKEN_WORD &&
            !IS_WORD(first, "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "EXEC", "EXECUTE", "DECLARE",
                     "SET", "IF", "WHILE", "BEGIN", "WITH", "CREATE", "ALTER", "DROP", "USE", "PRINT", "BULK", "DBCC",
                     "WAITFOR", "RAISERROR", "THROW", "GRANT", "DENY", "REVOKE", "BACKUP", "RESTORE", "COMMIT",
                     "ROLLBACK", "SAVE", "ENABLE", "DISABLE", "CHECKPOINT", "END", "GO"));
}

static const char *procedure_call(struct importer *importer, const char *name, const struct bindings *bindings)
{
    struct weir_text arguments = {.memory = importer->arena.memory};
    const char *result = "";
    WEIR_EACH (binding, bindings->items, bindings->count) {
        const char *local = bindings->are_named ? local_name(importer, bindings, binding) : "?";
        if (binding->is_return_value)
            result = weir_format(&importer->arena, "%s = ", local);
        else
            weir_text_format(&arguments, "%s %s%s%s%s", arguments.length ? "," : "", bindings->are_named ? local : "",
                             bindings->are_named ? " = " : "", local, binding->is_output ? " OUTPUT" : "");
    }
    return weir_format(&importer->arena, "EXEC %s%s%s", result, name, weir_text_keep(&arguments, &importer->arena));
}

/* An output or a named parameter becomes a T-SQL variable. It is declared before the SQL, and selected after it. */
static const char *bind_parameters(struct task_import *task, const char *sql, const struct bindings *bindings,
                                   struct weir_node *set)
{
    struct importer *importer = task->importer;
    struct weir_text before = {.memory = importer->arena.memory}, after = before;
    const char **markers = WEIR_ARENA_NEW(&importer->arena, const char *, bindings->count);
    for (size_t i = 0; markers && i < bindings->count; i++) {
        const struct binding *binding = &bindings->items[i];
        const char *value = sql_marker_for(importer, use_parameter(&task->mention, binding->variable));
        bool is_local = bindings->are_named || binding->is_output;
        markers[i] = is_local ? local_name(importer, bindings, binding) : value;
        if (is_local)
            weir_text_format(&before, "DECLARE %s %s%s%s;\n", markers[i], binding->type, binding->is_input ? " = " : "",
                             binding->is_input ? value : "");
        if (binding->is_output) {
            const char *variable = set_variable(&task->mention, binding->variable);
            weir_text_format(&after, "%s%s AS [%s]", after.length ? ", " : "\nSELECT ", markers[i], variable);
            put_text(importer, set, variable, variable);
        }
    }
    const char *start = weir_text_keep(&before, &importer->arena), *end = weir_text_keep(&after, &importer->arena);
    const char *bound =
        markers ? with_markers(importer, sql, markers, bindings->are_named ? 0 : bindings->count) : NULL;
    if (!bound && !bindings->has_output && !strstr(sql, "${")) /* its SQL no longer uses them */
        bound = with_markers(importer, sql, NULL, 0);
    if (!bound)
        refuse(task, "its %zu parameters do not match the placeholders that can be seen in its SQL", bindings->count);
    else if (*start && (!bindings->are_for_tsql || *bound == '{' || has_batches(bound)))
        refuse(task, "weir cannot give its SQL output or named parameters");
    return weir_format(&importer->arena, "%s%s%s%s", start,
                       bound && bindings->count && bindings->are_for_tsql && starts_with_procedure(bound) ? "EXEC "
                                                                                                          : "",
                       bound ? bound : "", end);
}

/* A task is a transaction already. One of its own that always commits adds nothing, and is left out. */
static const char *without_transaction(struct task_import *task, const char *sql)
{
    struct weir_text rest = {.memory = task->importer->arena.memory};
    struct scanner scanner = {&odbc_syntax, sql, sql};
    const char *copied = sql;
    long open = 0;
    bool is_plain = !strcasestr(sql, "@@TRANCOUNT") && !strcasestr(sql, "XACT_STATE");
    for (struct token token; is_plain && (token = sql_next_token(&scanner)).kind != TOKEN_END;) {
        bool has_noun = IS_WORD(sql_peek(scanner), "TRAN", "TRANSACTION", "WORK");
        is_plain = !IS_WORD(token, "ROLLBACK", "SAVE", "PROC", "PROCEDURE", "TRIGGER", "CATCH");
        if (!IS_WORD(token, "COMMIT") && !(IS_WORD(token, "BEGIN") && has_noun))
            continue;
        const char *end = has_noun ? sql_next_token(&scanner).end : token.end;
        end += strspn(end, " \t");
        if (has_noun && (*end == '@' || starts_with_procedure(end)) && !isspace((unsigned char)*end))
            end += strcspn(end, " \t\n;");
        is_plain = (open += IS_WORD(token, "BEGIN") ? 1 : -1) >= 0;
        weir_text_append(&rest, copied, (size_t)(token.start - copied));
        scanner.at = copied = end + (*end == ';');
    }
    weir_text_add(&rest, copied);
    const char *shortened = weir_text_keep(&rest, &task->importer->arena);
    if (!is_plain || open || copied == sql)
        return sql;
    TASK_REMARK(task, MAPPED, "Its BEGIN TRANSACTION and COMMIT are left out, as the whole task commits together.");
    return shortened;
}

static void bind_results(struct task_import *task, struct weir_node *set)
{
    struct importer *importer = task->importer;
    XML_EACH (binding, task->data, "ResultBinding") {
        const char *column = xml_attribute(binding, "ResultName");
        if (isdigit((unsigned char)*column) && !column[strspn(column, "0123456789")])
            column = weir_format(&importer->arena, "%ld", number_in(column) + 1);
        put_text(importer, set,
                 set_variable(&task->mention, need_variable(&task->mention, xml_attribute(binding, "DtsVariableName"))),
                 column);
        set_key(task, "first_row", "true");
    }
}

/* A workbook's destination makes its own sheet. */
static void convert_sheet_statement(struct task_import *task, const char *sql)
{
    if (take_word(&sql, "create") && take_word(&sql, "table"))
        TASK_REMARK(task, DIFFERS, "It does nothing now, as a destination makes its sheet when it first writes to it.");
    else
        refuse(task, "it runs SQL on a workbook");
    take_expression(task->importer, task->xml, "SqlStatementSource");
}

/* `*is_computed` says whether ${name} stands for a variable in it. */
static const char *statement_of(struct task_import *task, bool *is_computed)
{
    const char *saved = xml_attribute(task->data, "SqlStatementSource");
    const char *computed = is_word(xml_attribute(task->data, "SqlStmtSourceType"), "Variable")
                               ? variable_text(&task->mention, saved)
                               : computed_text(&task->mention, task->xml, "SqlStatementSource");
    *is_computed = computed != NULL;
    return computed ? computed : saved;
}

void convert_execute_sql(struct task_import *task)
{
    struct importer *importer = task->importer;
    struct manager *manager = need_manager(task, xml_attribute(task->data, "Connection"));
    const struct xml *result = xml_child(task->data, "ResultBinding");
    const char *form = result ? xml_attribute(task->data, "ResultType") : "";
    if (manager && manager_is(manager, "EXCEL"))
        convert_sheet_statement(task, xml_attribute(task->data, "SqlStatementSource"));
    if (!manager || manager_is(manager, "EXCEL"))
        return;
    bool gives_rows = strcasestr(form, "Rowset"), gives_row = strcasestr(form, "SingleRow"), is_computed;
    struct bindings bindings = read_bindings(task, manager);
    struct weir_node *set = weir_value_map(&importer->arena);
    set_key(task, "type", gives_rows ? "rows" : "sql");
    set_key(task, "connection", use_connection(importer, manager));
    if (strcasestr(form, "XML") || (bindings.has_output && (gives_rows || gives_row)))
        refuse(task, bindings.has_output ? "it has both a result and output parameters" : "its result is XML");
    if (is_word(xml_attribute(task->data, "SqlStmtSourceType"), "FileConnection")) {
        set_key(task, "file", manager_path(task, xml_attribute(task->data, "SqlStatementSource")));
        if (gives_rows || bindings.count)
            refuse(task, "its SQL is in a file, and has parameters or a full result set");
    } else {
        const char *sql = statement_of(task, &is_computed);
        if (is_true(xml_attribute(task->data, "IsStoredProc")))
            sql = procedure_call(importer, sql, &bindings);
        if (!*(sql = without_transaction(task, bind_parameters(task, sql, &bindings, set))))
            refuse(task, "it has no SQL");
        set_key(task, gives_rows ? "query" : "sql", is_computed ? as_one_mention(&task->mention, sql, "sql") : sql);
    }
    if (gives_rows)
        set_key(task, "as", rows_name(&task->mention, xml_attribute(result, "DtsVariableName")));
    if (gives_row)
        bind_results(task, set);
    put_value(importer, task->node, "set", set);
    set_timeout(task);
}

/* ---- Bulk Insert */

/* The designer saves one as "Comma {,}" or "{CR}{LF}". To BULK INSERT, \n is CR and LF. */
static const char *terminator(struct importer *importer, const char *saved, const char *usual)
{
    static const char *const names[][2] = {
        {"{CR}{LF}", "\\n"}, {"{CR}", "\\r"}, {"{LF}", "0x0a"}, {"Tab", "\\t"}, {"Tab {t}", "\\t"}};
    for (size_t i = 0; i < WEIR_COUNT(names); i++)
        if (is_word(saved, names[i][0]))
            return names[i][1];
    const char *brace = strstr(saved, " {");
    return brace ? text_before(importer, brace + 2, "}") : *saved ? saved : usual;
}

static void add_option(struct weir_text *sql, const char *name, const char *value)
{
    weir_text_format(sql, ", %s = ", name);
    weir_text_add_quoted(sql, value, '\'');
}

/* A file's name may hold a quote. */
static const char *quoted_path(struct task_import *task, const char *path)
{
    struct importer *importer = task->importer;
    const char *whole = strstr(path, "${")
                            ? text_before(importer, as_one_mention(&task->mention, path, "file") + 2, "}")
                            : add_parameter(importer, "file", path);
    const char *quoted = add_parameter(importer, weir_format(&importer->arena, "%s_quoted", whole), "");
    declare_parameter(importer, quoted, "text", "expression",
                      weir_format(&importer->arena, "REPLACE(@[%s], \"'\", \"''\")", whole));
    return weir_format(&importer->arena, "${%s}", quoted);
}

/* As SSIS does, it has the server read the file. */
void convert_bulk_insert(struct task_import *task)
{
    static const char *const switches[][2] = {{"FireTriggers", "FIRE_TRIGGERS"},
                                              {"KeepIdentity", "KEEPIDENTITY"},
                                              {"KeepNulls", "KEEPNULLS"},
                                              {"TableLock", "TABLOCK"}};
    struct importer *importer = task->importer;
    const struct xml *data = task->data;
    struct manager *manager = need_manager(task, xml_attribute(data, "DestinationConnectionName"));
    const char *path = manager_path(task, xml_attribute(data, "SourceConnectionName"));
    if (task->refusal)
        return;
    struct weir_text sql = {.memory = importer->arena.memory};
    weir_text_format(&sql, "BULK INSERT %s FROM '%s' WITH (MAXERRORS = %ld",
                     task_text(task, "DestinationTableName", "DestinationTableName"), quoted_path(task, path),
                     number_in(xml_attribute(data, "MaximumErrors")));
    const char *type = strrchr(xml_attribute(data, "DataFileType"), '_'), *code_page = xml_attribute(data, "CodePage");
    add_option(&sql, "CODEPAGE", *code_page ? code_page : "RAW");
    if (is_true(xml_attribute(data, "UseFormatFile"))) {
        add_option(&sql, "FORMATFILE", xml_attribute(data, "FormatFile"));
    } else {
        add_option(&sql, "DATAFILETYPE", type ? type + 1 : "char");
        add_option(&sql, "FIELDTERMINATOR", terminator(importer, xml_attribute(data, "FieldTerminator"), "\\t"));
        add_option(&sql, "ROWTERMINATOR", terminator(importer, xml_attribute(data, "RowTerminator"), "\\n"));
    }
    if (number_in(xml_attribute(data, "FirstRow")) > 1)
        weir_text_format(&sql, ", FIRSTROW = %ld", number_in(xml_attribute(data, "FirstRow")));
    if (number_in(xml_attribute(data, "LastRow")) > 0)
        weir_text_format(&sql, ", LASTROW = %ld", number_in(xml_attribute(data, "LastRow")));
    for (size_t i = 0; i < WEIR_COUNT(switches); i++)
        if (is_true(xml_attribute(data, switches[i][0])))
            weir_text_format(&sql, ", %s", switches[i][1]);
    weir_text_add(&sql, is_word(xml_attribute(data, "CheckConstraints"), "False") ? ")" : ", CHECK_CONSTRAINTS)");
    set_key(task, "type", "sql");
    set_key(task, "connection", use_connection(importer, manager));
    set_key(task, "sql", as_one_mention(&task->mention, weir_text_keep(&sql, &importer->arena), "sql"));
    TASK_REMARK(task, TO_SET_UP, "The server reads its file, so the path must be one that the server can see.");
}
