#include "tools/import/locales.h"

#include <string.h>

enum { ENGLISH_US = 1033, ENGLISH_PHILIPPINES = 13321, SPANISH_US = 21514, INVARIANT = 0x7F, LANGUAGE_BITS = 0x3FF };

long locale_of(const struct xml *element)
{
    for (; element; element = element->parent)
        if (number_in(xml_setting(element, "LocaleID")) > 0)
            return number_in(xml_setting(element, "LocaleID"));
    return ENGLISH_US;
}

static bool is_among(long number, const long *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (list[i] == number)
            return true;
    return false;
}

/* An id such as 4096 or 8192 stands for whatever the author's computer was set to. */
static bool is_known(long locale)
{
    return (locale & LANGUAGE_BITS) != 0;
}

bool has_decimal_comma(long locale)
{
    /* Arabic, Chinese, English, Hebrew, Japanese, Korean, Thai, Urdu, Maltese, Irish, Malay, Swahili, Welsh, Filipino,
     * and the languages of India, Nepal and Sri Lanka. */
    static const long languages_with_point[] = {0x01, 0x04, 0x09, 0x0D, 0x11, 0x12, 0x1E, 0x20,     0x3A,
                                                0x3C, 0x3E, 0x41, 0x52, 0x64, 0x39, 0x45, 0x46,     0x47,
                                                0x49, 0x4A, 0x4B, 0x4C, 0x4E, 0x61, 0x5B, INVARIANT};
    /* Switzerland, Liechtenstein, and Spanish in Peru and from Panama northwards but for Costa Rica. */
    static const long regions_with_point[] = {2055,  2064,  5127,  2058,  4106,  6154,      7178,
                                              10250, 17418, 18442, 19466, 20490, SPANISH_US};
    return is_known(locale) &&
           !is_among(locale & LANGUAGE_BITS, languages_with_point, WEIR_COUNT(languages_with_point)) &&
           !is_among(locale, regions_with_point, WEIR_COUNT(regions_with_point));
}

/* NULL where the year comes first, so that weir refuses 03/04/2021 rather than guess. */
static const char *date_order_of(long locale)
{
    static const long month_first[] = {ENGLISH_US, ENGLISH_PHILIPPINES, SPANISH_US, INVARIANT};
    /* Chinese, Hungarian, Japanese, Korean, Swedish and Lithuanian; Canada and South Africa. */
    static const long year_first_languages[] = {0x04, 0x0E, 0x11, 0x12, 0x1D, 0x27},
                      year_first_regions[] = {4105, 3084, 7177};
    if (is_among(locale & LANGUAGE_BITS, year_first_languages, WEIR_COUNT(year_first_languages)) ||
        is_among(locale, year_first_regions, WEIR_COUNT(year_first_regions)))
        return NULL;
    return is_among(locale, month_first, WEIR_COUNT(month_first)) ? "month_first" : "day_first";
}

void set_text_style(struct conversion *conversion, struct emitted component, long locale, const struct stream *read)
{
    for (size_t i = 0; is_known(locale) && i < read->count; i++) {
        enum weir_kind kind = read->columns[i].type.kind;
        if (kind == WEIR_DECIMAL || kind == WEIR_FLOAT)
            set_text(conversion, component, "decimal_mark", has_decimal_comma(locale) ? "comma" : "point");
        if ((kind == WEIR_DATE || kind == WEIR_TIMESTAMP || kind == WEIR_TIMESTAMPTZ) && date_order_of(locale))
            set_text(conversion, component, "date_order", date_order_of(locale));
    }
}

static bool holds_any(const char *expression, const char *const *casts)
{
    for (; *casts; casts++)
        if (strstr(expression, *casts))
            return true;
    return false;
}

void remark_on_casts(struct conversion *conversion, const char *expression, unsigned kinds_used)
{
    static const char *const to_text[] = {"(DT_WSTR", "(DT_STR", "(DT_NTEXT", NULL};
    static const char *const to_fraction[] = {"(DT_R4", "(DT_R8", "(DT_CY", "(DT_DECIMAL", "(DT_NUMERIC", NULL};
    static const char *const to_date[] = {"(DT_DATE", "(DT_DBDATE", "(DT_DBTIMESTAMP", NULL};
    bool uses_text = kinds_used & 1U << WEIR_TEXT, uses_fraction = kinds_used & (1U << WEIR_DECIMAL | 1U << WEIR_FLOAT);
    if (has_decimal_comma(locale_of(conversion->xml)) &&
        ((uses_text && holds_any(expression, to_fraction)) || (uses_fraction && holds_any(expression, to_text))))
        DIFFERS(conversion,
                "The package's locale has a decimal comma, but a cast now writes 1.5, and reads 1.234 as a fraction.");
    if (uses_text && holds_any(expression, to_date))
        DIFFERS(conversion, "A cast no longer goes by the locale, so a date such as 03/04/2021 is a row error.");
}
