/* A CSV source as Spark SQL. Spark reads every field as text, and the types are then checked and cast as any text is.
 * The head of each file is read here first, so that only files which Spark reads as weir does are given to it. */
#include "sql/translation.h"

#include "formats/text_source.h"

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
        {source->names_files, "file_name_column"},
        {source->format.skipped_lines || table->title_rows, "title rows"},
        {table->input.encoding != NULL, "an encoding other than UTF-8"},
        {layout->keeps_empty_rows, "keep_empty_rows"},
        {layout->fills_missing, "fill_missing"},
        {layout->usual_fields != layout->columns, "rows that end in a spare delimiter"},
        {layout->dialect.trims, "trim"},
        {table->cells.fills_empty, "retain_nulls: false"},
        {table->cells.null_value_count > 0, "null_values"},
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

static bool ends_with_line_feed(const struct text_input *input)
{
    char last = 0;
    struct weir_error ignored; /* reading the rows will meet it again */
    return text_input_is_direct(input) && file_size(input->file) &&
           file_read_at(input->file, &last, 1, file_size(input->file) - 1, &ignored) && last == '\n';
}

/* Spark takes the end of a file for the end of a quoted field, so it would not notice one that was cut short. After a
 * last line end, check_last_quote sees that. Any other file is read through here. */
static bool quotes_are_closed(const struct text_table *table, struct weir_error *error)
{
    if (table->layout.dialect.quote == NO_QUOTE || ends_with_line_feed(&table->input))
        return true;
    for (size_t wanted = STREAM_STEP;;) {
        struct span text;
        if (!stream_peek(table->input.text, wanted, &text, error))
            return false;
        bool is_last = text.length < wanted;
        size_t done = 0;
        for (struct found_row row; done < text.length; done += row.length) {
            row = csv_find_row(&table->layout.dialect, (struct span){text.bytes + done, text.length - done}, is_last);
            if (row.shape == ROW_UNFINISHED)
                break;
            if (row.shape != ROW_WHOLE)
                return fail_row_shape(row.shape, error);
        }
        if (is_last)
            return true;
        stream_skip(table->input.text, done);
        wanted = STREAM_STEP + 2 * (text.length - done);
    }
}

/* NULL, with a refusal, if Spark would not read the file as weir does. */
static struct text_table *open_head(struct translation *translation, const struct text_source *source, const char *path)
{
    struct weir_error error = {0};
    const char *name = path_base_name(path), *extension = strrchr(name, '.');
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
    else if (!quotes_are_closed(table, &error))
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
        const char *path = spark_path(translation, files->paths[index]);
        for (const char *at = path + strspn(path, "/"); *at; at++)
            weir_text_format(&text, "%s%c", strchr("\\{}[]*?,", *at) ? "\\" : "", *at);
    }
    weir_text_add(&text, files->count > 1 ? "}" : "");
    return sql_keep(translation, &text);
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
                   sql_text(translation, pattern_of(translation, &source->files)),
                   setting_bool(&translation->settings, "header") ? "true" : "false",
                   sql_string(translation, (struct span){dialect->delimiter, dialect->delimiter_length}), quote, quote,
                   sql_text(translation, line_end_of(translation, source->files.paths[0])));
    return view;
}

/* The fields as text, without the empty rows. */
static const struct relation *read_fields(struct translation *translation, const struct text_source *source,
                                          const struct text_table *table)
{
    struct query query = {0};
    struct sql_list fields = {0};
    for (size_t column = 0; column < table->columns.count; column++) {
        const char *name = sql_column(translation, &table->columns, column);
        sql_list_add(translation, &fields, name);
        query_add(translation, &query, name, name);
    }
    if (source->files.count > 1)
        query_add_term(translation, &query, "input_file_name()", TYPE_OF(WEIR_TEXT), false);
    query_add_term(translation, &query, "monotonically_increasing_id()", TYPE_OF(WEIR_INT), false);
    const char *rest = sql_format(translation, "FROM %s\n  WHERE coalesce(%s) IS NOT NULL",
                                  define_view(translation, source, table), sql_joined(translation, &fields, ", "));
    return query_finish(translation, &query, "fields", &source->columns, query_select(translation, &query, rest));
}

/* Spark ends a quote that is never closed at the end of the file, so its last field then has the last line's end. */
static void check_last_quote(struct translation *translation, const struct relation *fields,
                             const struct text_table *table)
{
    struct query query = {0};
    const char *last = query_add_hidden(translation, &query,
                                        SQL_FILL(translation, "max_by($1, $2)",
                                                 sql_column(translation, &table->columns, table->columns.count - 1),
                                                 fields->terms[fields->term_count - 1].name));
    const char *rest =
        sql_format(translation, "FROM %s%s%s", query_use(translation, &query, fields),
                   fields->term_count > 1 ? " GROUP BY " : "", fields->term_count > 1 ? fields->terms[0].name : "");
    probe_doubt(translation, NULL, SQL_FILL(translation, "endswith($1, '\\n')", last), "a quote is never closed");
    check_probes(translation,
                 query_finish(translation, &query, "last", fields->schema, query_select(translation, &query, rest)));
}

static void translate_files(struct translation *translation, const struct text_source *source,
                            const struct text_table *table)
{
    const struct relation *fields = read_fields(translation, source, table);
    struct query query = {0};
    for (size_t column = 0; column < source->columns.count; column++) {
        const struct weir_field *field = &source->columns.fields[column];
        int place = weir_schema_find(&table->columns, field->name);
        struct sql_value text = {place < 0 ? sql_refuse(translation, "its file has no column %s", field->name)
                                           : sql_column(translation, &table->columns, (size_t)place),
                                 TYPE_OF(WEIR_TEXT), field->name};
        if (field->type.kind != WEIR_TEXT || table->cells.quotes_mean_nothing)
            text.sql = SQL_FILL(translation, "nullif($1, '')", text.sql);
        if (field->type.kind == WEIR_TEXT)
            probe_doubt(translation, NULL, SQL_FILL(translation, "contains($1, '\\uFFFD')", text.sql),
                        sql_format(translation, "%s: some text is not UTF-8", field->name));
        else if (field->type.kind != WEIR_INT && weir_type_is_number(field->type) &&
                 table->cells.style.comma_is_likely && !table->cells.style.decimal_mark)
            probe_doubt(translation, NULL, SQL_FILL(translation, "$1 RLIKE '[.][0-9]{3}\\\\z'", text.sql),
                        sql_format(translation, "%s: a number can be read two ways; set decimal_mark", field->name));
        query_add(translation, &query, sql_convert(translation, NULL, text, field->type),
                  sql_column(translation, &source->columns, column));
    }
    /* Other line ends than the first would stick to the last field, or, with one column, join two rows. */
    bool joins_rows = table->columns.count == 1 && strcmp(line_end_of(translation, source->files.paths[0]), "\n") != 0;
    probe_doubt(translation, NULL,
                SQL_FILL(translation, joins_rows ? "contains($1, '\\n')" : "endswith($1, '\\r')",
                         sql_column(translation, &table->columns, table->columns.count - 1)),
                "the line ends are mixed");
    check_probes(translation, fields);
    if (translation->arena->exhausted)
        return;
    if (source->columns.fields[source->columns.count - 1].type.kind == WEIR_TEXT)
        check_last_quote(translation, fields, table);
    query_pass_terms(translation, &query, fields, "");
    const char *from = sql_format(translation, "FROM %s", query_use(translation, &query, fields));
    check_claim(translation, query_finish_output(translation, &query, 0, query_select(translation, &query, from)),
                &translation->component->outputs[0].order);
}

void translate_csv_source(struct translation *translation)
{
    const struct text_source *source = translation->component->internal->config;
    if (!translation->has_fixed_dialect)
        return;
    if (translation->dialect != WEIR_SQL_SPARK) {
        sql_refuse(translation, "only Spark reads files; use --dialect spark, or load the file into a table first");
        return;
    }
    if (source->files.is_pipe) {
        sql_refuse(translation, "Spark cannot read a pipe");
        return;
    }
    if (translation->is_early && source->files.is_missing) {
        query_finish_output(translation, &(struct query){0}, 0, "");
        return;
    }
    struct text_table *first = open_head(translation, source, source->files.paths[0]);
    for (size_t index = 1; index < source->files.count && !translation->part->reason && first; index++) {
        struct text_table *other = open_head(translation, source, source->files.paths[index]);
        if (other &&
            (!is_laid_out_alike(first, other) || strcmp(line_end_of(translation, source->files.paths[0]),
                                                        line_end_of(translation, source->files.paths[index])) != 0))
            sql_refuse(translation, "%s has other columns, quoting or line ends than the first file",
                       source->files.paths[index]);
        text_table_close(other);
    }
    if (first && !translation->part->reason)
        translate_files(translation, source, first);
    text_table_close(first);
}
