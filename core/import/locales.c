#include "import/locales.h"

enum { ENGLISH_US = 1033, GERMAN_SWITZERLAND = 2055, SPANISH_MEXICO = 2058 };

long locale_of(const struct xml *element)
{
    for (; element; element = element->parent)
        if (number_in(xml_setting(element, "LocaleID")) > 0)
            return number_in(xml_setting(element, "LocaleID"));
    return ENGLISH_US;
}

bool has_decimal_comma(long locale)
{
    /* Arabic, Chinese, English, Hebrew, Japanese, Korean, Thai, Urdu, Hindi, Malay and the invariant locale. */
    static const long languages_with_point[] = {0x01, 0x04, 0x09, 0x0D, 0x11, 0x12, 0x1E, 0x20, 0x39, 0x3E, 0x7F};
    for (size_t i = 0; i < WEIR_COUNT(languages_with_point); i++)
        if ((locale & 0x3FF) == languages_with_point[i])
            return false;
    return locale != GERMAN_SWITZERLAND && locale != SPANISH_MEXICO;
}

void set_text_style(struct conversion *conversion, struct emitted component, long locale, const struct stream *read)
{
    enum { INVARIANT = 0x7F };
    for (size_t i = 0; i < read->count; i++) {
        enum weir_kind kind = read->columns[i].type.kind;
        if (kind == WEIR_DECIMAL || kind == WEIR_FLOAT)
            set_text(conversion, component, "decimal_mark", has_decimal_comma(locale) ? "comma" : "point");
        if (kind == WEIR_DATE || kind == WEIR_TIMESTAMP)
            set_text(conversion, component, "date_order", locale == ENGLISH_US || locale == INVARIANT ? "month_first" : "day_first");
    }
}
