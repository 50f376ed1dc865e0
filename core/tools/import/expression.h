/* SSIS expressions are weir's too, once their column ids and variables are spelt as names. */
#pragma once

#include "tools/import/importer.h"

/* Variables computed from variables; more than this is taken for a cycle. */
#define MAX_VARIABLES 200

struct conversion;
struct stream;

/* The Expression property of an output, or of a column, whose type the result is made to fit. */
const char *import_expression(struct conversion *conversion, const struct xml *owner, const struct stream *stream);
/* Sets what the casts in a component's `expressions` need to read text by the package's locale. */
void set_cast_locale(struct conversion *conversion, struct weir_node *component, const struct weir_node *expressions);
/* Casts an expression of type `type` to the column's type, by its truncation disposition. */
const char *cast_to_column(struct conversion *conversion, const char *expression, struct weir_type type,
                           const struct xml *column);

/* A column as an expression that gives what SSIS saw in it: a GUID is text between braces. */
const char *column_value(struct conversion *conversion, const char *lineage, const char *name);
/* Total, or [Order Date]. */
const char *expression_name(struct importer *importer, const char *name);
const char *text_literal(struct importer *importer, const char *text);
/* The length of the string literal that starts here. */
size_t literal_length(const char *expression);
/* The length of the @name or @[name] that starts here, or 0. */
size_t variable_at(struct importer *importer, const char *expression, const char **name);
