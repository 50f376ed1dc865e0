/* How text spells numbers and dates in a Windows locale. */
#pragma once

#include "tools/import/importer.h"

/* The locale id of the element, or of the nearest one around it that has one. */
long locale_of(const struct xml *element);
bool has_decimal_comma(long locale);
/* Sets decimal_mark, date_order and first_year, as far as they matter to `kinds`: a bit for each that is read from
 * text. */
void set_locale(struct importer *importer, struct weir_node *component, long locale, unsigned kinds);
