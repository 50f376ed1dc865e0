#include "io/db/postgres/postgres.h"

/* The E form reads the same whatever standard_conforming_strings says. A NUL is spelt out, for the server to refuse. */
static void add_text(struct weir_text *sql, struct span text)
{
    weir_text_add(sql, "E'");
    const char *rest = text.bytes, *end = text.bytes + text.length;
    for (const char *at = rest; at < end; at++) {
        if (*at == '\'' || *at == '\\' || !*at) {
            weir_text_append(sql, rest, (size_t)(at - rest));
            weir_text_add(sql, *at == '\'' ? "''" : *at ? "\\\\" : "\\000");
            rest = at + 1;
        }
    }
    weir_text_append(sql, rest, (size_t)(end - rest));
    weir_text_add(sql, "'");
}

void postgres_add_literal(struct weir_text *sql, struct cell cell)
{
    if (cell.tag == TAG_NULL) {
        weir_text_add(sql, "NULL");
    } else if (cell.tag == TAG_TEXT) {
        add_text(sql, cell.span);
    } else {
        weir_text_add(sql, cell.tag == TAG_BLOB ? "E'\\\\x" : "'");
        cell_append(sql, cell);
        weir_text_add(sql, "'");
    }
}

/* Text takes the type that its place calls for. A whole number is written bare, since a bigint does not suit a function
 * of an integer. */
static void add_parameter(struct weir_text *sql, const struct weir_parameter *parameter, struct weir_arena *arena)
{
    if (parameter->is_null) {
        const char *type = parameter->type.kind == WEIR_TEXT ? NULL : postgres_type_name(parameter->type, arena);
        weir_text_format(sql, type ? " CAST(NULL AS %s)" : " NULL%s", type ? type : "");
    } else if (parameter->type.kind == WEIR_TIMESTAMPTZ) {
        weir_text_format(sql, " CAST('%s' AS timestamptz)", parameter->value);
    } else if (type_travelling(parameter->type).kind == WEIR_TEXT) {
        postgres_add_literal(sql, text_cell(parameter->value));
    } else if (parameter->type.kind == WEIR_INT) {
        weir_text_format(sql, "(%s)", parameter->value);
    } else {
        const char *type = postgres_type_name(parameter->type, arena);
        weir_text_format(sql, " CAST('%s' AS %s)", parameter->value, type ? type : "");
        sql->failed |= !type;
    }
}

const char *postgres_replace_markers(const struct sql_statement *statement, bool with_values, struct weir_arena *arena)
{
    struct weir_text sql = {.memory = arena->memory};
    for (size_t i = 0; i < statement->marker_count; i++) {
        sql_add_text_before(&sql, statement, i);
        if (with_values)
            add_parameter(&sql, statement->markers[i].parameter, arena);
        else
            weir_text_format(&sql, "$%zu", i + 1);
    }
    sql_add_text_before(&sql, statement, statement->marker_count);
    return weir_text_finish(&sql, arena);
}
