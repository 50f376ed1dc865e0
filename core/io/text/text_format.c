#include "io/text/text_format.h"

#include "io/files/compress.h"
#include "io/files/encoding.h"
#include "plan/component.h"

#include <string.h>
#include <strings.h>

enum { MAX_WIDTH = 1000000 };

const struct weir_property source_path_property = {
    .key = "path",
    .kind = WEIR_PROPERTY_READ_PATH,
    .required = true,
    .help = "The file to read, perhaps gzip or zstd; a pattern such as in/*.csv for many; or - for standard input"};

const struct weir_property source_encoding_property = {
    .key = "encoding",
    .kind = WEIR_PROPERTY_TEXT,
    .describes_table = true,
    .default_value = "utf-8",
    .choices = common_encodings,
    .help = "The file's encoding, by any name that iconv knows; a byte-order mark overrules it"};

const struct weir_property fill_missing_fields_property = {
    .key = "fill_missing",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .advanced = true,
    .help = "Lets a row stop early, and reads the fields that it lacks as empty"};

const struct weir_property retain_nulls_property = {
    .key = "retain_nulls",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "true",
    .advanced = true,
    .help = "With false, an empty field is empty text, zero, false or 1899-12-30 rather than NULL, as in SSIS"};

const struct weir_property widths_property = {.key = "widths",
                                              .kind = WEIR_PROPERTY_TEXT_MAP,
                                              .required = true,
                                              .help =
                                                  "Each column in the order of the line, with its width in characters"};

const struct weir_property ragged_right_property = {.key = "ragged_right",
                                                    .kind = WEIR_PROPERTY_BOOL,
                                                    .default_value = "false",
                                                    .help = "The last column runs to the line end, whatever its width"};

const struct weir_property destination_encoding_property = {.key = "encoding",
                                                            .kind = WEIR_PROPERTY_TEXT,
                                                            .default_value = "utf-8",
                                                            .choices = common_encodings,
                                                            .help = "The encoding, by any name that iconv knows"};

const struct weir_property byte_order_mark_property = {
    .key = "byte_order_mark",
    .kind = WEIR_PROPERTY_BOOL,
    .advanced = true,
    .help = "Begins the file with a byte-order mark, by which Excel knows UTF-8; utf-16 has one unless this is false"};

const struct weir_property compression_property = {
    .key = "compression",
    .kind = WEIR_PROPERTY_CHOICE,
    .choices = CHOICES([COMPRESS_NONE] = "none", [COMPRESS_GZIP] = "gzip", [COMPRESS_ZSTD] = "zstd"),
    .advanced = true,
    .help = "If this is not set, a path that ends in .gz or .zst decides"};

const struct weir_property append_property = {
    .key = "append",
    .kind = WEIR_PROPERTY_BOOL,
    .default_value = "false",
    .advanced = true,
    .help = "Adds the rows after those of an existing file, whose header must be the same; still all or nothing"};

const char *const delimiter_names[] = {"comma", "semicolon", "tab", "bar", "space", NULL};
static const char named_delimiters[] = ",;\t| ";

const char *delimiter_name(char delimiter)
{
    return delimiter_names[strchr(named_delimiters, delimiter) - named_delimiters];
}

struct span delimiter_bytes(const char *written)
{
    int named = text_as_choice(strcmp(written, "\\t") == 0        ? "tab"
                               : strcasecmp(written, "pipe") == 0 ? "bar"
                                                                  : written,
                               delimiter_names);
    return named >= 0 ? (struct span){named_delimiters + named, 1} : span_of(written);
}

bool dialect_from_settings(struct csv_dialect *dialect, const struct settings *settings, struct weir_error *error)
{
    const char *delimiter = setting_text(settings, "delimiter"), *quote = setting_text(settings, "quote");
    *dialect = (struct csv_dialect){.quote = NO_QUOTE,
                                    .trims = setting_bool(settings, "trim"),
                                    .escape = setting_is(settings, "escape", "none")        ? ESCAPE_NONE
                                              : setting_is(settings, "escape", "backslash") ? ESCAPE_ANYWHERE
                                              : setting_is(settings, "escape", "in_quotes") ? ESCAPE_IN_QUOTES
                                                                                            : ESCAPE_UNSET};
    if (quote && quote[0] && strcasecmp(quote, "none") != 0) {
        if (quote[1] || !strchr("\"'`~^|$%*#@!", quote[0]))
            return weir_fail_setting(error, "quote", "quote must be one character such as \" or ', or none");
        dialect->quote = quote[0];
    }
    if (!delimiter)
        return true;
    struct span bytes = delimiter_bytes(delimiter);
    if (bytes.length == 0 || bytes.length > DELIMITER_MAX_BYTES || strpbrk(delimiter, "\r\n") ||
        memchr(bytes.bytes, dialect->quote, bytes.length))
        return weir_fail_setting(error, "delimiter",
                                 "delimiter must be comma, semicolon, tab, bar, space, or up to %d bytes of text with "
                                 "no quote or line end",
                                 DELIMITER_MAX_BYTES);
    if (dialect_has_escapes(dialect) && memchr(bytes.bytes, '\\', bytes.length))
        return weir_fail_setting(error, "delimiter", "the delimiter cannot hold a backslash while escape is set");
    memcpy(dialect->delimiter, bytes.bytes, bytes.length);
    dialect->delimiter_length = bytes.length;
    return true;
}

bool text_format_from_settings(struct text_format *format, const struct settings *settings, struct weir_arena *arena,
                               struct weir_error *error)
{
    *format = (struct text_format){.skipped_lines = (uint64_t)setting_int(settings, skip_rows_property.key),
                                   .may_trim = !setting_node(settings, "trim"),
                                   .skipped_last_rows = (size_t)setting_int(settings, skip_last_rows_property.key),
                                   .keeps_footer = setting_bool(settings, keep_footer_property.key),
                                   .may_null_quoted = !setting_node(settings, "quoted_nulls"),
                                   .header = header_rules_from_settings(settings),
                                   .layout = {.keeps_empty_rows = setting_bool(settings, keep_empty_rows_property.key),
                                              .fills_missing = setting_bool(settings, fill_missing_fields_property.key),
                                              .surplus = setting_choice(settings, "surplus_fields"),
                                              .repeats = setting_choice(settings, "repeated_header"),
                                              .is_ragged = setting_bool(settings, ragged_right_property.key)}};
    format->header.allows_short_rows = format->layout.fills_missing;
    format->header.allows_long_rows = format->layout.surplus == SURPLUS_IN_LAST_COLUMN;
    bool wants_bom;
    if (!encoding_resolve(setting_text(settings, source_encoding_property.key), &format->encoding, &wants_bom, error) ||
        !dialect_from_settings(&format->layout.dialect, settings, error) ||
        !cell_rules_from_settings(&format->cells, settings, arena))
        return false;
    format->cells.quotes_mean_nothing = setting_bool(settings, "quoted_nulls");
    format->cells.trims = format->layout.dialect.trims;
    format->cells.fills_empty = !setting_bool(settings, retain_nulls_property.key);
    return true;
}

bool widths_from_settings(struct weir_schema *columns, size_t **widths, const struct settings *settings,
                          struct weir_arena *arena, struct weir_error *error)
{
    const char *key = widths_property.key;
    *columns = (struct weir_schema){0};
    const struct weir_node *entries = setting_items(settings, key, &columns->count);
    if (columns->count == 0 || columns->count > TABLE_MAX_COLUMNS)
        return weir_fail_setting(error, key, "widths must list from 1 to %d columns", TABLE_MAX_COLUMNS);
    columns->fields = WEIR_ARENA_NEW(arena, struct weir_field, columns->count);
    *widths = WEIR_ARENA_NEW(arena, size_t, columns->count);
    if (!columns->fields || !*widths)
        return false;
    for (size_t column = 0, total = 0; column < columns->count; column++) {
        int64_t width;
        if (!text_as_int(entries[column].text, &width) || width < 1)
            return weir_fail_setting(error, key, "the width of %s must be a whole number above 0", entries[column].key);
        if ((total += (size_t)width) > MAX_WIDTH)
            return weir_fail_setting(error, key, "the widths add up to more than the limit of %s characters",
                                     weir_count_label(MAX_WIDTH).text);
        columns->fields[column].name = entries[column].key;
        (*widths)[column] = (size_t)width;
    }
    return true;
}
