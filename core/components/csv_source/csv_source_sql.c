/* Spark reads every field as text, and the types are then checked and cast as any text is.
 * The head of each file is read here first, so that only files which Spark reads as weir does are given to it. */
#include "components/csv_source/csv_source_sql.h"

#include "io/text/source/text_source.h"

#include <string.h>

/* What Spark is told to give for an empty field with no quotes, so that "" stays empty text. */
#define NO_TEXT "'\\uFFFE'"

static const char *unsupported_setting(const struct text_source *source, const struct text_table *table)
{
    const struct row_layout *layout = &table->layout;
    const struct {
        bool applies;
        const char *what;
    } limits[] = {
        {source->base.names_files, "file_name_column"},
        {source->format.skipped_lines || table->title_rows, "title rows"},
        {source->format.skipped_last_rows > 0, "skip_last_rows"},
        {dialect_has_escapes(&layout->dialect), "backslash escapes"},
        {table->input.encoding != NULL, "an encoding other than UTF-8"},
        {layout->keeps_empty_rows, "keep_empty_rows"},
        {layout->fills_missing, "fill_missing"},
        {layout->usual_fields != layout->columns, "rows that end in a spare delimiter"},
        {layout->dialect.trims, "trim"},
        {table->cells.fills_empty, "retain_nulls: false"},
        {table->cells.null_value_count > 0, "null_values"},
        {table->cells.style.is_lenient, "lenient_types"},
        {source->base.max_lengths != NULL, "max_lengths"},
        {table->cells.style.decimal_mark == ',', "a decimal comma"},
    };
    for (size_t index = 0; index < WEIR_COUNT(limits); index++)
        if (limits[index].applies)
            return limits[index].what;
    return NULL;
}

static bool is_laid_out_alike(const struct text_table *first, const struct text_table *other)
{
    const struct csv_dialect *one = &first->layout.dialect, *two = &other->layout.dialect;
    bool alike = first->columns.count == other->columns.count && one->delimiter_length == two->delimiter_length &&
                 memcmp(one->delimiter, two->delimiter, one->delimiter_length) == 0 &&
                 first->cells.quotes_mean_nothing == other->cells.quotes_mean_nothing;
    for (size_t column = 0; alike && column < first->columns.count; column++)
        alike = weir_names_match(first->columns.fields[column].name, other->columns.fields[column].name);
    return alike;
}

/* NULL, with a refusal, if Spark would not read the file as weir does. */
static struct text_table *open_head(struct translation *translation, const struct text_source *source, const char *path)
{
    struct weir_error error = {0};
    const char *name = weir_path_base_name(path), *extension = strrchr(name, '.');
    struct text_table *table = text_table_open(translation->arena->memory, path, &source->format, NULL, &error);
    if (!table)
        sql_refuse(translation, "%s", weir_error_text(&error));
    else if (unsupported_setting(source, table))
        sql_refuse(translation, "Spark cannot read a file with %s", unsupported_setting(source, table));
    else if (table->first_line != 1U + setting_bool(&translation->settings, "header"))
        sql_refuse(translation, "Spark needs the header of %s to be its first line", path);
    else if (text_input_is_direct(&table->input) == (extension && strcmp(extension, ".gz") == 0))
        sql_refuse(translation, "Spark takes only plain files, and gzip in those named .gz; %s is neither", path);
    else if (name[0] == '_' || name[0] == '.' || strchr(path, ':'))
        sql_refuse(translation, "Spark skips a file whose name starts with _ or a point, or has a colon: %s", path);
    else if (!csv_check_tail(table, source->format.keeps_footer, &error))
        sql_refuse(translation, "%s: %s", path, weir_error_text(&error));
    if (!translation->part->reason)
        return table;
    text_table_close(table);
    return NULL;
}

/* That of the first line. Left to find it out, Spark would also change the line ends inside quotes. */
static const char *line_end_of(struct translation *translation, const char *path)
{
    struct text_input input;
    struct span head = {0};
    struct weir_error error = {0};
    if (!text_input_open(&input, translation->arena->memory, path, NULL, NULL, &error) ||
        !stream_peek(input.text, MEGABYTE, &head, &error))
        sql_refuse(translation, "%s", weir_error_text(&error));
    size_t at = 0;
    while (at < head.length && head.bytes[at] != '\r' && head.bytes[at] != '\n')
        at++;
    const char *line_end = "\n";
    if (at < head.length && head.bytes[at] == '\r')
        line_end = at + 1 < head.length && head.bytes[at + 1] == '\n' ? "\r\n" : "\r";
    text_input_close(&input);
    return line_end;
}

/* One pattern that matches exactly these files. */
static const char *pattern_of(struct translation *translation, const struct source_files *files)
{
    struct weir_text text = {.memory = translation->arena->memory};
    weir_text_add(&text, files->count > 1 ? "file:///{" : "file:///");
    for (size_t index = 0; index < files->count; index++) {
        weir_text_add(&text, index ? "," : "");
        const char *path = sql_absolute_path(translation, files->paths[index]);
        for (const char *at = path + strspn(path, "/"); *at; at++)
            weir_text_format(&text, "%s%c", strchr("\\{}[]*?,", *at) ? "\\" : "", *at);
    }
    weir_text_add(&text, files->count > 1 ? "}" : "");
    return weir_text_keep(&text, translation->arena);
}

static const char *define_view(struct translation *translation, const struct text_source *source,
                               const struct text_table *table)
{
    const struct csv_dialect *dialect = &table->layout.dialect;
    struct sql_list columns = {0};
    for (size_t column = 0; column < table->columns.count; column++)
        sql_list_add(translation, &columns,
                     sql_format(translation, "%s STRING", sql_column(translation, &table->columns, column)));
    bool has_quotes = dialect->quote != NO_QUOTE;
    const char *quote = has_quotes ? sql_string(translation, (struct span){&dialect->quote, 1}) : "'\\u0000'";
    const char *view = sql_identifier(
        translation, sql_format(translation, HIDDEN_PREFIX "file%zu", translation->component->index + 1));
    static const char form[] =
        "CREATE OR REPLACE TEMPORARY VIEW %s (%s)\nUSING csv OPTIONS (\n  path %s,\n"
        "  header '%s', sep %s, quote %s, escape %s, lineSep %s, multiLine 'true',\n"
        "  nullValue " NO_TEXT ", emptyValue '', mode 'FAILFAST', unescapedQuoteHandling 'RAISE_ERROR')";
    translation->part->set_up =
        sql_format(translation, form, view, sql_joined(translation, &columns, ", "),
                   sql_text(translation, pattern_of(translation, &source->base.files)),
                   setting_bool(&translation->settings, "header") ? "true" : "false",
                   sql_string(translation, (struct span){dialect->delimiter, dialect->delimiter_length}), quote, quote,
                   sql_text(translation, line_end_of(translation, source->base.files.paths[0])));
    return view;
}

/* The fields as text, without the empty rows. */
static const struct relation *read_fields(struct translation *translation, const struct text_source *source,
                                          const struct text_table *table)
{
    struct sql_query query = {.translation = translation};
    struct sql_list fields = {0};
    for (size_t column = 0; column < table->columns.count; column++) {
        const char *name = sql_column(translation, &table->columns, column);
        sql_list_add(translation, &fields, name);
    }
    /* "" and then nothing is how weir writes a row of NULLs. */
    struct sql_list later = {fields.items + 1, fields.count ? fields.count - 1 : 0};
    const char *first = !table->layout.reads_null_rows ? "$1"
                        : later.count                  ? "if($1 = '' AND coalesce($2) IS NULL, NULL, $1)"
                                                       : "nullif($1, '')";
    for (size_t column = 0; column < fields.count; column++)
        query_add(&query,
                  column ? fields.items[column]
                         : SQL_FILL(translation, first, fields.items[0], sql_joined(translation, &later, ", ")),
                  fields.items[column]);
    if (source->base.files.count > 1)
        query_add_term(&query, "input_file_name()", TYPE_OF(WEIR_TEXT), false);
    query_add_term(&query, "monotonically_increasing_id()", TYPE_OF(WEIR_INT), false);
    const char *rest = sql_format(translation, "FROM %s\n  WHERE coalesce(%s) IS NOT NULL",
                                  define_view(translation, source, table), sql_joined(translation, &fields, ", "));
    return query_finish(&query, "fields", &source->base.columns, rest);
}

/* Spark ends a quote that is never closed at the end of the file, so its last field then has the last line's end. */
static void check_last_quote(struct translation *translation, const struct relation *fields,
                             const struct text_table *table)
{
    struct sql_query query = {.translation = translation};
    const char *last =
        query_add_hidden(&query, SQL_FILL(translation, "max_by($1, $2)",
                                          sql_column(translation, &table->columns, table->columns.count - 1),
                                          fields->terms[fields->term_count - 1].name));
    const char *rest =
        sql_format(translation, "FROM %s%s%s", query_use(&query, fields), fields->term_count > 1 ? " GROUP BY " : "",
                   fields->term_count > 1 ? fields->terms[0].name : "");
    guard_against(translation, NULL, SQL_FILL(translation, "endswith($1, '\\n')", last), "a quote is never closed");
    guards_to_checks(translation, query_finish(&query, "last", fields->schema, rest));
}

static void guard_field(struct translation *translation, const char *condition, const char *text,
                        const struct weir_field *field, const char *problem)
{
    guard_against(translation, NULL, SQL_FILL(translation, condition, text), "%s: %s", field->name, problem);
}

/* Spark does not show which fields had quotes, so these take in some text that the engine would accept. */
static void guard_text(struct translation *translation, const struct text_table *table, const char *text,
                       const struct weir_field *field)
{
    guard_field(translation, "contains($1, '\\uFFFD')", text, field, "some text is not UTF-8");
    if (table->layout.dialect.escape == ESCAPE_UNSET)
        guard_field(translation, "$1 = '\\u005CN' OR contains($1, '\\u005C\\u0022')", text, field,
                    "a backslash may be an escape; set escape: none if it is text");
    if (table->seems_all_quoted)
        guard_field(translation, "$1 = ''", text, field, "an empty field may be NULL or empty text; set quoted_nulls");
}

/* Those of the plain spellings that the engine may refuse. */
static void guard_number_spelling(struct translation *translation, const struct text_table *table, const char *text,
                                  const struct weir_field *field)
{
#define DIGITS_OF(number) "trim(BOTH '0' FROM regexp_replace(" number ", '[eE].*|[^0-9]', ''))"
    static const char *const losses[WEIR_KIND_COUNT] = {
        [WEIR_INT] = "$1 RLIKE '^-?0[0-9]'",
        [WEIR_DECIMAL] = "$1 RLIKE '^-?0[0-9]'",
        [WEIR_FLOAT] = "$1 RLIKE '^-?(0[0-9]|[0-9]+[eE][0-9])' OR " DIGITS_OF("$1") " <> " DIGITS_OF(
            "CAST(try_cast($1 AS DOUBLE) AS STRING)"),
        [WEIR_BOOL] = "$1 IN ('0', '1')",
    };
    enum weir_kind kind = field->type.kind;
    if ((kind == WEIR_DECIMAL || kind == WEIR_FLOAT) && table->cells.style.comma_is_likely &&
        !table->cells.style.decimal_mark)
        guard_field(translation, "$1 RLIKE '[.][0-9]{3}\\\\z'", text, field,
                    "a number can be read two ways; set decimal_mark");
    if (table->cells.is_strict && losses[kind])
        guard_field(translation, losses[kind], text, field,
                    "its type would change a value; declare it as text, or set strict_types: false");
}

static void translate_files(struct translation *translation, const struct text_source *source,
                            const struct text_table *table)
{
    const struct relation *fields = read_fields(translation, source, table);
    struct sql_query query = {.translation = translation};
    for (size_t column = 0; column < source->base.columns.count; column++) {
        const struct weir_field *field = &source->base.columns.fields[column];
        int place = weir_schema_find(&table->columns, field->name);
        struct sql_value text = {place < 0 ? sql_refuse(translation, "its file has no column %s", field->name)
                                           : sql_column(translation, &table->columns, (size_t)place),
                                 TYPE_OF(WEIR_TEXT), field->name};
        (field->type.kind == WEIR_TEXT ? guard_text : guard_number_spelling)(translation, table, text.sql, field);
        if (field->type.kind != WEIR_TEXT || table->cells.quotes_mean_nothing)
            text.sql = SQL_FILL(translation, "nullif($1, '')", text.sql);
        query_add(&query, sql_convert(translation, NULL, text, field->type),
                  sql_column(translation, &source->base.columns, column));
    }
    /* Other line ends than the first would stick to the last field, or, with one column, join two rows. */
    bool joins_rows =
        table->columns.count == 1 && strcmp(line_end_of(translation, source->base.files.paths[0]), "\n") != 0;
    guard_against(translation, NULL,
                  SQL_FILL(translation, joins_rows ? "contains($1, '\\n')" : "endswith($1, '\\r')",
                           sql_column(translation, &table->columns, table->columns.count - 1)),
                  "the line ends are mixed");
    guards_to_checks(translation, fields);
    if (translation->arena->exhausted)
        return;
    if (source->base.columns.fields[source->base.columns.count - 1].type.kind == WEIR_TEXT)
        check_last_quote(translation, fields, table);
    query_pass_terms(&query, fields, "");
    guard_claimed_order(translation, query_finish_output(&query, 0, query_from(&query, fields)),
                        &translation->component->outputs[0].order);
}

void csv_source_to_sql(struct translation *translation)
{
    const struct text_source *source = translation->component->internal->config;
    if (!translation->has_fixed_dialect)
        return;
    if (!reads_files(translation)) {
        sql_refuse(translation, "only Spark reads files; use --dialect spark, or load the file into a table first");
        return;
    }
    if (source->base.files.is_pipe) {
        sql_refuse(translation, "Spark cannot read a pipe");
        return;
    }
    if (source->base.files.count == 0) {
        sql_refuse(translation, "its file is missing, and Spark cannot take that as empty");
        return;
    }
    if (translation->is_early && source->base.files.is_missing) {
        query_finish_output(&(struct sql_query){.translation = translation}, 0, "");
        return;
    }
    struct text_table *first = open_head(translation, source, source->base.files.paths[0]);
    for (size_t index = 1; index < source->base.files.count && !translation->part->reason && first; index++) {
        struct text_table *other = open_head(translation, source, source->base.files.paths[index]);
        if (other && (!is_laid_out_alike(first, other) ||
                      strcmp(line_end_of(translation, source->base.files.paths[0]),
                             line_end_of(translation, source->base.files.paths[index])) != 0))
            sql_refuse(translation, "%s has other columns, quoting or line ends than the first file",
                       source->base.files.paths[index]);
        text_table_close(other);
    }
    if (first && !translation->part->reason)
        translate_files(translation, source, first);
    text_table_close(first);
}
