/* How text spells numbers and dates in a Windows locale. */
#pragma once

#include "tools/import/conversion.h"

/* The locale id of the element, or of the nearest one around it that has one. */
long locale_of(const struct xml *element);
bool has_decimal_comma(long locale);
/* Sets decimal_mark and date_order, as far as the types that are read call for them. */
void set_text_style(struct conversion *conversion, struct emitted component, long locale, const struct stream *read);
/* Remarks where a cast may have read or written text by the locale. `kinds_used` has a bit for each column's kind. */
void remark_on_casts(struct conversion *conversion, const char *expression, unsigned kinds_used);
