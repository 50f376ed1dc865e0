#include "data/values/type_def.h"

#include "data/values/format_written.h"
#include "data/values/parse.h"
#include "data/values/timestamptz.h"

static char *write_decimal(char *out, struct weir_type type, const struct value *value)
{
    return format_wide_decimal(out, value->integer, type.scale);
}

static char *write_float(char *out, struct weir_type type, const struct value *value)
{
    (void)type;
    return format_float(out, value->real);
}

static char *write_timestamptz(char *out, struct weir_type type, const struct value *value)
{
    (void)type;
    return format_offset(format_timestamp(out, timestamptz_clock(value->integer)), timestamptz_offset(value->integer));
}

static const struct type_def text_type = {
    .name = "text",
    .summary = "any text; 007 stays 007",
    .cast = "(DT_WSTR,50)",
    .storage = STORE_BYTES,
    .is_native = true,
    .usual_width = 20,
};

static const struct type_def int_type = {
    .name = "int",
    .summary = "a whole number of 64 bits",
    .cast = "(DT_I8)",
    .storage = STORE_INT64,
    .is_number = true,
    .is_native = true,
    .usual_width = 12,
    .parse = number_parse,
    .format_int64 = format_int,
};

/* Its cast, its range and the width of its storage follow from its digits. */
static const struct type_def decimal_type = {
    .name = "decimal",
    .summary = "exact: type your own digits and scale",
    .storage = STORE_INT64,
    .is_number = true,
    .is_native = true,
    .usual_width = 16,
    .parse = number_parse,
    .format = write_decimal,
};

static const struct type_def float_type = {
    .name = "float",
    .summary = "approximate",
    .cast = "(DT_R8)",
    .storage = STORE_DOUBLE,
    .is_number = true,
    .is_native = true,
    .usual_width = 14,
    .parse = number_parse,
    .format = write_float,
};

static const struct type_def bool_type = {
    .name = "bool",
    .summary = "true or false",
    .cast = "(DT_BOOL)",
    .storage = STORE_INT64,
    .max = 1,
    .is_native = true,
    .usual_width = 8,
    .parse = bool_parse,
    .format_int64 = format_bool,
};

static const struct type_def date_type = {
    .name = "date",
    .summary = "2026-01-31",
    .cast = "(DT_DBDATE)",
    .storage = STORE_INT64,
    .min = FIRST_DAY,
    .max = LAST_DAY,
    .is_datetime = true,
    .has_day = true,
    .widening_factor = TICKS_PER_DAY,
    .widens_to = WEIR_TIMESTAMP,
    .is_native = true,
    .usual_width = 11,
    .parse = datetime_parse,
    .format_int64 = format_date,
};

static const struct type_def time_type = {
    .name = "time",
    .summary = "08:00:00",
    .cast = "(DT_DBTIME2,7)",
    .storage = STORE_INT64,
    .max = TICKS_PER_DAY - 1,
    .is_datetime = true,
    .has_time_of_day = true,
    .is_native = true,
    .usual_width = 13,
    .parse = datetime_parse,
    .format_int64 = format_time,
};

static const struct type_def timestamp_type = {
    .name = "timestamp",
    .summary = "2026-01-31 08:00:00",
    .cast = "(DT_DBTIMESTAMP2,7)",
    .storage = STORE_INT64,
    .min = FIRST_TICK,
    .max = LAST_TICK,
    .is_datetime = true,
    .has_day = true,
    .has_time_of_day = true,
    .widening_factor = INT64_C(1) << OFFSET_BITS,
    .widens_to = WEIR_TIMESTAMPTZ,
    .is_native = true,
    .usual_width = 23,
    .parse = datetime_parse,
    .format_int64 = format_timestamp,
};

static const struct type_def bytes_type = {
    .name = "bytes",
    .summary = "binary data",
    .cast = "(DT_IMAGE)",
    .storage = STORE_BYTES,
    .is_native = true,
    .usual_width = 20,
};

static const struct type_def timestamptz_type = {
    .name = "timestamptz",
    .summary = "2026-01-31 08:00:00+01:00",
    .cast = "(DT_DBTIMESTAMPOFFSET,7)",
    .storage = STORE_INT128,
    .is_datetime = true,
    .has_day = true,
    .has_time_of_day = true,
    .usual_width = 29,
    .parse = datetime_parse,
    .format = write_timestamptz,
};

const struct type_def *const type_defs[] = {
    [WEIR_TEXT] = &text_type,       [WEIR_INT] = &int_type,
    [WEIR_DECIMAL] = &decimal_type, [WEIR_FLOAT] = &float_type,
    [WEIR_BOOL] = &bool_type,       [WEIR_DATE] = &date_type,
    [WEIR_TIME] = &time_type,       [WEIR_TIMESTAMP] = &timestamp_type,
    [WEIR_BYTES] = &bytes_type,     [WEIR_TIMESTAMPTZ] = &timestamptz_type,
};

_Static_assert(WEIR_COUNT(type_defs) == WEIR_KIND_COUNT, "every kind needs a descriptor");
