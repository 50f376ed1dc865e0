/* weir's casts are SSIS's, but for a few that are spelt out here so as to give what SSIS gave. */
#pragma once

#include "tools/import/importer.h"
#include "weir/expression.h"

struct cast_rules {
    long locale;
    bool cuts; /* truncation was ignored */
};

/* `cast` is as (DT_WSTR,50), and `operand` any expression of that type. */
const char *ssis_cast(struct importer *importer, const char *cast, const char *operand, struct weir_type type,
                      struct cast_rules rules);
/* The same for each cast in an expression whose names are weir's already. */
const char *with_ssis_casts(struct importer *importer, const struct weir_expression_scope *scope,
                            const char *expression, struct cast_rules rules);
/* A bit for each kind that some cast in the expression gives. */
unsigned kinds_cast_to(const char *expression);
