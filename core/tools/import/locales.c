#include "tools/import/locales.h"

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

void set_locale(struct importer *importer, struct weir_node *component, long locale, unsigned kinds)
{
    if (!is_known(locale))
        return;
    if (kinds & (1U << WEIR_DECIMAL | 1U << WEIR_FLOAT))
        put_text(importer, component, "decimal_mark", has_decimal_comma(locale) ? "comma" : "point");
    if (kinds & (1U << WEIR_DATE | 1U << WEIR_TIMESTAMP | 1U << WEIR_TIMESTAMPTZ) && date_order_of(locale)) {
        put_text(importer, component, "date_order", date_order_of(locale));
        put_text(importer, component, "first_year", "1930");
    }
}
