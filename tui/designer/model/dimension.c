#include "designer/model/dimension.h"
#include "designer/model/pairing.h"
#include "views/nullable_text.h"

#include <string.h>

static const char *const part_keys[] = {"keys", "historical", "changing", "fixed"};

#define EACH_COLUMN(i, dimension) for (size_t(i) = 0; (i) < (dimension)->table.columns.count; (i)++)

static enum dimension_part part_by_name(const struct weir_field *field, struct weir_arena *arena)
{
    static const char *const words[] = {
        [PART_START] = " validfrom startdate effectivefrom effectivedate effectivestart datefrom fromdate rowstart "
                       "startedat starttime ",
        [PART_END] = " validto validuntil enddate effectiveto effectiveend expirydate expirationdate dateto todate "
                     "rowend endedat endtime ",
        [PART_FLAG] = " iscurrent current currentflag currentrow iscurrentrow currentind islatest "};
    const char *word = weir_format(arena, " %s ", bare_name(arena, field->name));
    for (enum dimension_part part = PART_START; part <= PART_FLAG; part++)
        if (strstr(words[part], word))
            return part;
    return PART_NONE;
}

static int column_for(const struct dimension *dimension, enum dimension_part part)
{
    EACH_COLUMN(i, dimension)
    if (dimension->parts[i] == part)
        return (int)i;
    return -1;
}

static struct entries entries_of(const struct weir_component *component, enum dimension_part part,
                                 struct weir_arena *arena)
{
    return entries_read(arena, property_named(component, part_keys[part])->kind,
                        weir_node_get(component->node, part_keys[part]));
}

bool propose_dimension(const struct weir_component *component, struct dimension *dimension, struct weir_arena *arena)
{
    const struct weir_schema *table = &dimension->table.columns, *input = columns_from(component, WEIR_FROM_INPUT);
    int *pairs = propose_pairs(input, table, dimension->table.sql_name, arena);
    dimension->parts = WEIR_ARENA_NEW(arena, enum dimension_part, table->count);
    dimension->sources = WEIR_ARENA_NEW(arena, const char *, table->count);
    if (arena->exhausted)
        return false;
    bool is_new = true, keeps_history = weir_node_get(component->node, "current_where");
    for (enum dimension_part part = PART_HISTORICAL; part <= PART_FIXED; part++)
        is_new &= !entries_of(component, part, arena).count;
    EACH_COLUMN(i, dimension)
    {
        dimension->sources[i] = pairs[i] < 0 ? NULL : input->fields[pairs[i]].name;
        dimension->parts[i] = part_by_name(&table->fields[i], arena);
        keeps_history |= dimension->parts[i] == PART_END || dimension->parts[i] == PART_FLAG;
    }
    EACH_COLUMN(i, dimension)
    if (is_new && dimension->sources[i] && dimension->parts[i] == PART_NONE)
        dimension->parts[i] = keeps_history ? PART_HISTORICAL : PART_CHANGING;
    for (enum dimension_part part = PART_KEY; part <= PART_FIXED; part++) {
        struct entries entries = entries_of(component, part, arena);
        WEIR_EACH (entry, entries.items, entries.count) {
            int column = weir_schema_find(table, text_or(entry->value, entry->name));
            if (column >= 0) {
                dimension->parts[column] = part;
                dimension->sources[column] = entry->name;
            }
        }
    }
    return !arena->exhausted;
}

static const char *quoted(struct weir_arena *arena, const char *name, char quote)
{
    struct weir_text text = {.memory = arena->memory};
    weir_text_add_quoted(&text, name, quote);
    return weir_text_keep(&text, arena);
}

static const char *sql_column(const struct dimension *dimension, int column, struct weir_arena *arena)
{
    return quoted(arena, dimension->table.columns.fields[column].name, dimension->table.quote);
}

static const char *marker(const char *name, struct weir_arena *arena)
{
    bool is_plain = !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_")];
    return weir_format(arena, ":%s", is_plain ? name : quoted(arena, name, '"'));
}

/* Every database reads '1' as true, and not all know TRUE. */
static const char *flag_in_sql(const struct dimension *dimension, int flag, bool is_current)
{
    enum weir_kind kind = dimension->table.columns.fields[flag].type.kind;
    if (kind == WEIR_TEXT)
        return is_current ? "'Y'" : "'N'";
    return kind == WEIR_BOOL ? (is_current ? "'1'" : "'0'") : is_current ? "1" : "0";
}

const char *current_row_condition(const struct weir_component *component, const struct dimension *dimension,
                                  struct weir_arena *arena)
{
    int flag = column_for(dimension, PART_FLAG), end = column_for(dimension, PART_END);
    const char *given = weir_node_text(component->node, "current_where");
    if (given || (flag < 0 && end < 0))
        return given;
    return flag < 0
               ? weir_format(arena, "%s IS NULL", sql_column(dimension, end, arena))
               : weir_format(arena, "%s = %s", sql_column(dimension, flag, arena), flag_in_sql(dimension, flag, true));
}

bool has_branches(const struct weir_component *component)
{
    WEIR_EACH (output, component->outputs, component->output_count)
        if (output->reader_count && !output->redirected_by)
            return true;
    return false;
}

struct builder {
    const struct edit_context *edit;
    const struct weir_component *component;
    const struct dimension *dimension;
    const char *current;    /* the condition, or NULL */
    const char *time;       /* the column that has when a change took effect, or NULL */
    struct weir_label last; /* the component that was added last */
};

static bool set(struct builder *builder, const char *key, const char *text)
{
    const struct edit_context *edit = builder->edit;
    return weir_edit_set_property_text(edit->project, edit->flow, builder->last.text, key, text, edit->error);
}

static bool wire(struct builder *builder, const char *from)
{
    const struct edit_context *edit = builder->edit;
    return weir_edit_wire(edit->project, edit->flow, from, builder->last.text, NULL, edit->error);
}

static bool add(struct builder *builder, const char *type, const char *name, const char *from)
{
    const struct edit_context *edit = builder->edit;
    struct weir_label after = builder->last;
    return weir_edit_add_component(edit->project, edit->flow, type, name, after.text, &builder->last, edit->error) &&
           (!from || wire(builder, from));
}

static const char *branch(struct builder *builder, const char *output)
{
    return weir_format(builder->edit->arena, "%s.%s", builder->component->name, output);
}

static bool set_parts(struct builder *builder)
{
    const struct dimension *dimension = builder->dimension;
    for (enum dimension_part part = PART_KEY; part <= PART_FIXED; part++) {
        struct entries old = entries_of(builder->component, part, builder->edit->arena),
                       entries = {.kind = old.kind, .arena = old.arena};
        EACH_COLUMN(i, dimension)
        {
            const char *name = dimension->table.columns.fields[i].name, *source = dimension->sources[i];
            if (dimension->parts[i] != part)
                continue;
            struct property_entry entry =
                entries_find(&old, source) ? *entries_find(&old, source) : (struct property_entry){.name = source};
            entry.value = part == PART_KEY || !weir_names_match(name, source) ? name : NULL;
            entries_add(&entries, entry);
        }
        if (!entries_write(builder->edit, builder->component->name, part_keys[part], &entries))
            return false;
    }
    return !builder->current || set(builder, "current_where", builder->current);
}

/* To the second, which every database keeps. PostgreSQL's timestamptz is a timestamp in UTC. */
static const char *time_of_load(const struct weir_table *table, int column)
{
    enum weir_kind kind = table->columns.fields[column].type.kind;
    if (kind == WEIR_TIMESTAMPTZ)
        return "(DT_DBTIMESTAMPOFFSET, 0)GETUTCDATE()";
    if (weir_starts_with(table->type_names[column], "timestamptz"))
        return "(DT_DBTIMESTAMP2, 0)GETUTCDATE()";
    return kind == WEIR_DATE ? "(DT_DBDATE)GETDATE()" : "(DT_DBTIMESTAMP2, 0)GETDATE()";
}

/* Gives the rows the time of the load, and the flag. */
static bool add_stamps(struct builder *builder)
{
    const struct edit_context *edit = builder->edit;
    const struct dimension *dimension = builder->dimension;
    const struct weir_field *fields = dimension->table.columns.fields;
    int start = column_for(dimension, PART_START), flag = column_for(dimension, PART_FLAG);
    int dated = start >= 0 ? start : column_for(dimension, PART_END);
    struct entries stamps = {.kind = WEIR_PROPERTY_EXPRESSIONS, .arena = edit->arena};
    builder->time = start >= 0 ? dimension->sources[start] : NULL;
    if (dated >= 0 && !builder->time) {
        builder->time = start >= 0 ? fields[start].name : "LoadedAt";
        entries_add(&stamps, (struct property_entry){builder->time, .value = time_of_load(&dimension->table, dated)});
    }
    enum weir_kind kind = flag < 0 ? WEIR_BOOL : fields[flag].type.kind;
    if (flag >= 0)
        entries_add(&stamps, (struct property_entry){fields[flag].name, .value = kind == WEIR_BOOL   ? "TRUE"
                                                                                 : kind == WEIR_TEXT ? "\"Y\""
                                                                                                     : "1"});
    return !stamps.count ||
           (add(builder, "derived_column", "stamp", NULL) &&
            entries_write(edit, builder->last.text, "columns", &stamps) &&
            weir_edit_splice(edit->project, edit->flow, builder->last.text, builder->component->name, 0, edit->error));
}

/* An UPDATE of the key's current row: it overwrites the type 1 columns, or ends the row. */
static bool add_update(struct builder *builder, bool ends)
{
    const struct dimension *dimension = builder->dimension;
    struct weir_arena *arena = builder->edit->arena;
    const char *sets = "", *where = "";
    EACH_COLUMN(i, dimension)
    {
        enum dimension_part part = dimension->parts[i];
        const char *column = sql_column(dimension, (int)i, arena);
        const char *value = ends && part == PART_END         ? marker(builder->time, arena)
                            : ends && part == PART_FLAG      ? flag_in_sql(dimension, (int)i, false)
                            : !ends && part == PART_CHANGING ? marker(dimension->sources[i], arena)
                                                             : NULL;
        if (value)
            sets = weir_format(arena, "%s%s%s = %s", sets, *sets ? ", " : "", column, value);
        if (part == PART_KEY)
            where = weir_format(arena, "%s%s%s = %s", where, *where ? " AND " : "", column,
                                marker(dimension->sources[i], arena));
    }
    if (builder->current)
        where = weir_format(arena, "%s AND (%s)", where, builder->current);
    return add(builder, "sql_command", ends ? "end_version" : "overwrite",
               branch(builder, ends ? "historical" : "changing")) &&
           set(builder, "connection", weir_node_text(builder->component->node, "connection")) &&
           set(builder, "sql",
               weir_format(arena, "UPDATE %s\nSET %s\nWHERE %s", dimension->table.sql_name, sets, where));
}

static bool add_insert(struct builder *builder, const char *from)
{
    const struct dimension *dimension = builder->dimension;
    struct entries columns = {.kind = WEIR_PROPERTY_PICKS, .arena = builder->edit->arena};
    EACH_COLUMN(i, dimension)
    {
        enum dimension_part part = dimension->parts[i];
        const char *name = dimension->table.columns.fields[i].name;
        const char *source = part <= PART_FIXED   ? dimension->sources[i]
                             : part == PART_START ? builder->time
                             : part == PART_FLAG  ? name
                                                  : NULL;
        if (source)
            entries_add(&columns,
                        (struct property_entry){source, .value = weir_names_match(source, name) ? NULL : name});
    }
    return add(builder, "db_destination", "insert", from) &&
           set(builder, "connection", weir_node_text(builder->component->node, "connection")) &&
           set(builder, "table", weir_node_text(builder->component->node, "table")) && set(builder, "mode", "append") &&
           entries_write(builder->edit, builder->last.text, "columns", &columns);
}

static bool is_complete(const struct builder *builder)
{
    const struct dimension *dimension = builder->dimension;
    if (column_for(dimension, PART_KEY) < 0)
        return weir_fail(builder->edit->error, "Make a column the business key first");
    if (column_for(dimension, PART_HISTORICAL) >= 0 && column_for(dimension, PART_END) < 0 &&
        column_for(dimension, PART_FLAG) < 0)
        return weir_fail(builder->edit->error,
                         "Type 2 needs a column for the end of a version, or one that flags the current one");
    return true;
}

bool build_dimension(const struct edit_context *edit, const struct weir_component *component,
                     const struct dimension *dimension)
{
    struct builder builder = {edit, component, dimension, current_row_condition(component, dimension, edit->arena),
                              .last = weir_label_format("%s", component->name)};
    if (!is_complete(&builder) || !set_parts(&builder))
        return false;
    if (has_branches(component))
        return true;
    if (!add_stamps(&builder))
        return false;
    builder.last = weir_label_format("%s", component->name);
    if (column_for(dimension, PART_CHANGING) >= 0 && !add_update(&builder, false))
        return false;
    if (column_for(dimension, PART_HISTORICAL) < 0)
        return add_insert(&builder, branch(&builder, "new"));
    if (!add_update(&builder, true))
        return false;
    struct weir_label ended = builder.last;
    return add(&builder, "union_all", "versions", branch(&builder, "new")) && wire(&builder, ended.text) &&
           add_insert(&builder, weir_format(edit->arena, "%s", builder.last.text));
}
