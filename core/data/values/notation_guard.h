/* Holds each column to one notation: one decimal mark, one date order and one currency.
 *
 * Buffers are parsed in any order, and each notes its sightings: the first value of a column to show one of those
 * aspects, and the first to show another variant of it. A guard then admits them in the order of the rows. A
 * contradiction ends the run whatever on_error says, since earlier rows may have been misread. */
#pragma once

#include "data/values/parse_written.h"
#include "weir/memory.h"

struct sighting {
    size_t column;
    uint32_t row;
    uint32_t origin; /* where the row is, in the caller's terms */
    enum notation_aspect aspect;
    uint64_t variant;
    struct weir_label shown;
};

/* Of one buffer. Start them as {.memory = account}. */
struct sightings {
    struct weir_memory *memory;
    struct sighting *items;
    size_t count, capacity;
    bool lacks_memory; /* the guard then fails */
};

void sightings_free(struct sightings *sightings);

/* Reads one column of one buffer, in the order of its rows. */
struct column_parser {
    struct weir_type type;
    const struct text_style *style;
    struct fraction_style
        fractions;               /* for the fast paths, which read no fraction until column_parse has seen its mark */
    struct sightings *sightings; /* NULL to note nothing */
    size_t column;
    uint64_t first[ASPECT_COUNT];
    bool is_contradicted;
};

struct column_parser column_parser_start(struct weir_type type, const struct text_style *style,
                                         struct sightings *sightings, size_t column);
/* As value_parse. It may change parser->fractions. */
bool column_parse(struct column_parser *parser, struct span text, uint32_t row, uint32_t origin, struct value *value,
                  struct weir_error *error);

/* Start one as {.memory = account}. */
struct notation_guard {
    struct weir_memory *memory;
    struct sighting *firsts; /* ASPECT_COUNT for each column */
    size_t count, capacity;
};

/* Takes each buffer's sightings in turn. Sets `*clash` to the earliest that contradicts its column, with `cause` filled
 * in, or else to NULL. False when out of memory. */
bool notation_guard_admit(struct notation_guard *guard, const struct sightings *sightings,
                          const struct sighting **clash, struct weir_error *cause);
void notation_guard_free(struct notation_guard *guard);
