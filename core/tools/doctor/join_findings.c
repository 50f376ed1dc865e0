/* Merge Join's throttle, and keys that multiply rows. */
#include "tools/doctor/examination.h"

/* A join that gives this many times the rows that it was given has a many-to-many key. */
enum { MULTIPLIED = 3, ROWS_WORTH_A_FINDING = 1000 };

void find_join_throttle(struct examination *exam, const struct weir_component *component)
{
    const char *key = traits_of(component)->throttle_key;
    int64_t buffers;
    if (!key || !text_as_int(setting_of(component, key), &buffers) || buffers > 1)
        return;
    add_finding(exam, "join_throttle", component, "%s is %d on %s, so %s.", key, buffers != 0, component->name,
                buffers ? "its inputs stop after every buffer and cannot work while it does"
                        : "nothing holds back the faster input, and all of it may wait in memory");
    const char *usual = weir_property_find(component->type->properties, key)->default_value;
    if (offer_edit(exam, SAY("set %s back to its default of %s", key, usual), with_setting(exam, component, key, NULL),
                   NULL))
        note_for_ssis(exam, "today's SSIS ignores MaxBuffersPerInput, and holds back the faster input by itself");
}

void find_row_multiplier(struct examination *exam, const struct weir_component *component)
{
    const struct weir_component_gauge *gauge = gauge_in(&exam->evidence, component);
    uint64_t given = MAX(gauge->rows_in, gauge->counters[WEIR_REFERENCE_ROWS]);
    if (!traits_of(component)->is_join || gauge->rows_out < MAX(MULTIPLIED * given, ROWS_WORTH_A_FINDING))
        return;
    uint64_t largest = gauge->counters[WEIR_LARGEST_GROUP];
    add_finding(exam, "many_to_many", component,
                "%s makes %s rows out of %s: its key repeats on both sides, and each pair gives a row.%s",
                component->name, weir_count_label(gauge->rows_out).text, weir_count_label(given).text,
                largest ? weir_label_format(" One key alone gave %s.", weir_count_label(largest).text).text : "");
    ADVISE("if that is not meant, join on more columns, or reduce one side to a row a key with an Aggregate or a "
           "unique Sort; either changes the rows, so the choice is yours");
}
