#include "data/values/notation_guard.h"

void sightings_free(struct sightings *sightings)
{
    weir_free(sightings->items);
    *sightings = (struct sightings){.memory = sightings->memory};
}

struct column_parser column_parser_start(struct weir_type type, const struct text_style *style,
                                         struct sightings *sightings, size_t column)
{
    return (struct column_parser){.type = type,
                                  .style = style,
                                  .fractions = fraction_style_of(style, style->decimal_mark),
                                  .sightings = sightings,
                                  .column = column};
}

static void add_sighting(struct sightings *sightings, struct sighting sighting, struct span text)
{
    sighting.shown = weir_excerpt(text.bytes, text.length);
    if (WEIR_RESERVE(sightings->memory, sightings->items, sightings->capacity, sightings->count + 1))
        sightings->items[sightings->count++] = sighting;
    else
        sightings->lacks_memory = true;
}

bool column_parse(struct column_parser *parser, struct span text, uint32_t row, uint32_t origin, struct value *value,
                  struct weir_error *error)
{
    struct notation notation;
    bool is_read = value_parse_notation(parser->type, text, parser->style, value, &notation, error);
    for (enum notation_aspect aspect = 0; aspect < ASPECT_COUNT && !parser->is_contradicted; aspect++) {
        uint64_t variant = notation.aspects[aspect];
        if (!variant || variant == parser->first[aspect])
            continue;
        parser->is_contradicted = parser->first[aspect] != 0;
        parser->first[aspect] = variant;
        if (parser->sightings)
            add_sighting(
                parser->sightings,
                (struct sighting){
                    .column = parser->column, .row = row, .origin = origin, .aspect = aspect, .variant = variant},
                span_trim(text));
        if (aspect == ASPECT_DECIMAL_MARK)
            parser->fractions = fraction_style_of(parser->style, (char)variant);
    }
    return is_read;
}

static void explain(const struct sighting *first, const struct sighting *clash, struct weir_error *cause)
{
    if (clash->aspect == ASPECT_DECIMAL_MARK)
        weir_fail_setting(cause, "decimal_mark",
                          "%s is written for a decimal %s, but the column's earlier %s for a decimal %s; "
                          "set decimal_mark to the one that is right",
                          clash->shown.text, clash->variant == ',' ? "comma" : "point", first->shown.text,
                          first->variant == ',' ? "comma" : "point");
    else if (clash->aspect == ASPECT_DATE_ORDER)
        weir_fail_setting(cause, "date_order",
                          "%s has its %s first, but the column's earlier %s has its %s first; "
                          "set date_order to the one that is right",
                          clash->shown.text, clash->variant == DAY_FIRST ? "day" : "month", first->shown.text,
                          first->variant == DAY_FIRST ? "day" : "month");
    else
        weir_fail_setting(cause, "",
                          "%s is not in the currency of the column's earlier %s; "
                          "keep the column as text, and part currency from amount in an expression",
                          clash->shown.text, first->shown.text);
}

static struct sighting *first_of(struct notation_guard *guard, const struct sighting *sighting)
{
    size_t index = sighting->column * ASPECT_COUNT + sighting->aspect;
    if (!WEIR_RESERVE(guard->memory, guard->firsts, guard->capacity, index + 1))
        return NULL;
    for (; guard->count <= index; guard->count++)
        guard->firsts[guard->count].variant = 0;
    if (!guard->firsts[index].variant)
        guard->firsts[index] = *sighting;
    return &guard->firsts[index];
}

bool notation_guard_admit(struct notation_guard *guard, const struct sightings *sightings,
                          const struct sighting **clash, struct weir_error *cause)
{
    *clash = NULL;
    WEIR_EACH (sighting, sightings->items, sightings->count) {
        const struct sighting *first = first_of(guard, sighting);
        if (!first)
            return false;
        if (first->variant != sighting->variant && (!*clash || sighting->row < (*clash)->row)) {
            *clash = sighting;
            explain(first, sighting, cause);
        }
    }
    return !sightings->lacks_memory;
}

void notation_guard_free(struct notation_guard *guard)
{
    weir_free(guard->firsts);
}
