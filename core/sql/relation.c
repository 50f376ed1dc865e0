/* Building relations, and putting them together as statements. */
#include "sql/translation.h"

#include <string.h>
#include <strings.h>

/* Each branch that joins again may double a relation's terms, and the work of a database that writes out each use. */
enum { MAX_TERMS = 100, MAX_WEIGHT = 1000, MAX_COLUMNS = 1500, NAME_BYTES = 40, LINE_BYTES = 100 };

const struct relation *input_relation(const struct translation *translation, const struct weir_input *input)
{
    const struct sql_part *part = input->from ? &translation->parts[input->from->index] : NULL;
    return part && part->is_pushed ? part->outputs[input->output] : NULL;
}

const char *query_use(struct sql_query *query, const struct relation *relation)
{
    struct relation *own = &query->relation;
    if (WEIR_ARENA_EXTEND(query->translation->arena, own->uses, own->use_count))
        own->uses[own->use_count++] = relation;
    own->weight += relation->weight;
    return relation->name;
}

void query_add(struct sql_query *query, const char *value, const char *name)
{
    sql_list_add(query->translation, &query->columns,
                 strcmp(value, name) == 0 ? name : sql_format(query->translation, "%s AS %s", value, name));
}

const char *query_add_hidden(struct sql_query *query, const char *value)
{
    struct translation *translation = query->translation;
    const char *name =
        sql_identifier(translation, sql_format(translation, HIDDEN_PREFIX "%zu", ++translation->hidden_count));
    query_add(query, value, name);
    return name;
}

static void add_term(struct sql_query *query, struct order_term term)
{
    struct relation *relation = &query->relation;
    if (WEIR_ARENA_EXTEND(query->translation->arena, relation->terms, relation->term_count))
        relation->terms[relation->term_count++] = term;
}

void query_add_term(struct sql_query *query, const char *value, struct weir_type type, bool descending)
{
    add_term(query, (struct order_term){query_add_hidden(query, value), type, descending});
}

void query_pass_columns(struct sql_query *query, const struct relation *from, const char *prefix)
{
    for (size_t column = 0; column < from->schema->count; column++) {
        const char *name = sql_column(query->translation, from->schema, column);
        query_add(query, sql_format(query->translation, "%s%s", prefix, name), name);
    }
}

void query_pass_terms(struct sql_query *query, const struct relation *from, const char *prefix)
{
    WEIR_EACH (term, from->terms, from->term_count) {
        /* Both sides of a join may come from one source, so there the terms get new names. */
        if (prefix[0]) {
            query_add_term(query, sql_format(query->translation, "%s%s", prefix, term->name), term->type,
                           term->descending);
        } else {
            query_add(query, term->name, term->name);
            add_term(query, *term);
        }
    }
}

const char *query_select(const struct sql_query *query, const char *rest)
{
    struct translation *translation = query->translation;
    size_t length = 0;
    for (size_t index = 0; index < query->columns.count; index++)
        length += strlen(query->columns.items[index]) + 2;
    if (query->columns.count > MAX_COLUMNS)
        sql_refuse(translation, "it has more columns than a database takes");
    return sql_format(translation, "SELECT %s\n  %s",
                      sql_joined(translation, &query->columns, length > LINE_BYTES ? ",\n         " : ", "), rest);
}

const char *query_from(struct sql_query *query, const struct relation *from)
{
    return sql_format(query->translation, "FROM %s", query_use(query, from));
}

/* The point in component.role keeps it from hiding a table that has the component's name. */
static const char *relation_name(struct translation *translation, const char *role)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_. ";
    const char *name = sql_format(translation, "%s.%s", translation->component->name, role);
    bool is_usable = strlen(name) <= NAME_BYTES && !name[strspn(name, plain)];
    for (size_t index = 0; index < translation->relation_count; index++)
        is_usable &= strcasecmp(translation->relation_names[index], name) != 0;
    if (!is_usable)
        name = sql_format(translation, HIDDEN_PREFIX "rows%zu", translation->relation_count + 1);
    if (WEIR_ARENA_EXTEND(translation->arena, translation->relation_names, translation->relation_count))
        translation->relation_names[translation->relation_count++] = name;
    return sql_identifier(translation, name);
}

const struct relation *query_finish(struct sql_query *query, const char *role, const struct weir_schema *schema,
                                    const char *from)
{
    struct translation *translation = query->translation;
    static const struct weir_schema no_columns;
    static const struct relation nothing = {.name = "", .select = "", .schema = &no_columns};
    struct relation *relation = WEIR_ARENA_NEW(translation->arena, struct relation, 1);
    if (!relation)
        return &nothing;
    *relation = query->relation;
    relation->number = translation->relation_count;
    relation->name = relation_name(translation, role);
    relation->select = from ? query_select(query, from) : relation->select;
    relation->schema = schema;
    sql_check_depth(translation, relation->select);
    WEIR_EACH (field, schema->fields, schema->count) {
        if (!type_def_of(field->type)->is_native)
            sql_refuse(translation, "SQL has no type for %s", field->name);
        if (translation->dialect->quirks->scales_decimals && field->type.scale > NARROW_PRECISION)
            sql_refuse(translation, "%s has more digits than %s's integers", field->name, translation->dialect->title);
    }
    if (++relation->weight > MAX_WEIGHT || relation->term_count > MAX_TERMS)
        sql_refuse(translation, "the flow up to here is too large for one statement");
    return relation;
}

const struct relation *query_finish_output(struct sql_query *query, size_t output, const char *from)
{
    const struct weir_output *port = &query->translation->component->outputs[output];
    return query->translation->part->outputs[output] = query_finish(query, port->name, &port->schema, from);
}

const char *sql_order(struct translation *translation, const struct order_term *terms, size_t count)
{
    struct sql_list list = {0};
    WEIR_EACH (term, terms, count) {
        const char *direction = term->descending ? translation->dialect->descending : translation->dialect->ascending;
        sql_list_add(translation, &list,
                     sql_format(translation, "%s%s", sql_collated(translation, term->name, term->type), direction));
    }
    return sql_joined(translation, &list, ", ");
}

static void add_definitions(struct weir_text *text, const struct relation *relation, bool materializes, bool *written)
{
    if (written[relation->number])
        return;
    written[relation->number] = true;
    for (size_t index = 0; index < relation->use_count; index++)
        add_definitions(text, relation->uses[index], materializes, written);
    weir_text_format(text, "%s%s AS %s(\n  %s\n)", text->length ? ", " : "WITH ", relation->name,
                     materializes && relation->is_searched ? "MATERIALIZED " : "", relation->select);
}

const char *sql_with_clause(struct translation *translation, const struct relation *relation)
{
    if (!relation->select)
        return "";
    struct weir_text text = {.memory = translation->arena->memory};
    bool *written = WEIR_ARENA_NEW(translation->arena, bool, translation->relation_count + 1);
    if (written && !translation->arena->exhausted)
        add_definitions(&text, relation, translation->dialect->quirks->indexes_materialized, written);
    weir_text_add(&text, "\n");
    return weir_text_keep(&text, translation->arena);
}

const char *sql_statement(struct translation *translation, const struct relation *relation, const char *body)
{
    return sql_format(translation, "%s%s", sql_with_clause(translation, relation), body);
}
