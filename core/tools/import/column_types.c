#include "tools/import/conversion.h"

#include <string.h>
#include <strings.h>

enum cast_arguments { BARE, LENGTH, DIGITS, FRACTION };

static const struct ssis_type {
    const char *name, *cast;
    enum weir_kind kind;
    enum cast_arguments arguments;
} ssis_types[] = {
    {"wstr", "DT_WSTR", WEIR_TEXT, LENGTH},
    {"str", "DT_WSTR", WEIR_TEXT, LENGTH},
    {"guid", "DT_GUID", WEIR_TEXT, BARE},
    {"bool", "DT_BOOL", WEIR_BOOL, BARE},
    {"i1", "DT_I1", WEIR_INT, BARE},
    {"i2", "DT_I2", WEIR_INT, BARE},
    {"i4", "DT_I4", WEIR_INT, BARE},
    {"i8", "DT_I8", WEIR_INT, BARE},
    {"ui1", "DT_UI1", WEIR_INT, BARE},
    {"ui2", "DT_UI2", WEIR_INT, BARE},
    {"ui4", "DT_UI4", WEIR_INT, BARE},
    {"ui8", "DT_UI8", WEIR_INT, BARE},
    {"r4", "DT_R4", WEIR_FLOAT, BARE},
    {"r8", "DT_R8", WEIR_FLOAT, BARE},
    {"cy", "DT_CY", WEIR_DECIMAL, BARE},
    {"decimal", "DT_NUMERIC", WEIR_DECIMAL, DIGITS},
    {"numeric", "DT_NUMERIC", WEIR_DECIMAL, DIGITS},
    {"dbDate", "DT_DBDATE", WEIR_DATE, BARE},
    {"dbTime", "DT_DBTIME", WEIR_TIME, BARE},
    {"dbTime2", "DT_DBTIME2", WEIR_TIME, FRACTION},
    {"date", "DT_DATE", WEIR_TIMESTAMP, BARE},
    {"filetime", "DT_FILETIME", WEIR_TIMESTAMP, BARE},
    {"dbTimeStamp", "DT_DBTIMESTAMP", WEIR_TIMESTAMP, BARE},
    {"dbTimeStamp2", "DT_DBTIMESTAMP2", WEIR_TIMESTAMP, FRACTION},
    {"dbTimeStampOffset", "DT_DBTIMESTAMPOFFSET", WEIR_TIMESTAMPTZ, FRACTION},
    {"bytes", "DT_BYTES", WEIR_BYTES, LENGTH},
    {"image", "DT_IMAGE", WEIR_BYTES, BARE},
};

static const struct ssis_type long_text = {"nText", "DT_NTEXT", WEIR_TEXT, BARE};

/* An input column has its type in attributes such as cachedDataType. */
static const struct ssis_type *ssis_type_of(const struct xml *column)
{
    const char *name = xml_either(column, "dataType", "cachedDataType");
    name += strncasecmp(name, "DT_", 3) == 0 ? 3 : 0;
    for (size_t i = 0; i < WEIR_COUNT(ssis_types); i++)
        if (is_word(name, ssis_types[i].name))
            return &ssis_types[i];
    return &long_text;
}

struct weir_type type_of(const struct xml *column)
{
    enum { DECIMAL_DIGITS = 29 };
    const struct ssis_type *type = ssis_type_of(column);
    if (type->kind != WEIR_DECIMAL)
        return (struct weir_type){.kind = type->kind};
    if (type->arguments == BARE)
        return (struct weir_type){.kind = WEIR_DECIMAL, .precision = 19, .scale = 4};
    long precision = number_in(xml_either(column, "precision", "cachedPrecision"));
    long scale = number_in(xml_either(column, "scale", "cachedScale"));
    if (strcmp(type->name, "decimal") == 0)
        precision = DECIMAL_DIGITS;
    if (precision < 1 || precision > WEIR_MAX_PRECISION)
        precision = WEIR_MAX_PRECISION;
    return (struct weir_type){.kind = WEIR_DECIMAL,
                              .precision = (uint8_t)precision,
                              .scale = (uint8_t)(scale < 0 || scale > precision ? 0 : scale)};
}

const char *cast_to(struct importer *importer, const struct xml *column)
{
    const struct ssis_type *type = ssis_type_of(column);
    long length = number_in(xml_either(column, "length", "cachedLength"));
    switch (type->arguments) {
    case LENGTH:
        if (length > 0)
            return weir_format(&importer->arena, "(%s,%ld)", type->cast, length);
        return type->kind == WEIR_TEXT ? "(DT_NTEXT)" : "(DT_IMAGE)";
    case DIGITS:
        return weir_format(&importer->arena, "(%s,%d,%d)", type->cast, type_of(column).precision,
                           type_of(column).scale);
    case FRACTION:
        return weir_format(&importer->arena, "(%s,%ld)", type->cast,
                           number_in(xml_either(column, "scale", "cachedScale")));
    default:
        return weir_format(&importer->arena, "(%s)", type->cast);
    }
}
