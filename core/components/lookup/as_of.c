/* Choosing among a key's versions. */
#include "components/lookup/lookup.h"
#include "data/values/vectors.h"

#include <math.h>

/* A chosen row that is on disk stays there, unless it is this small. */
enum { MAX_COPIED_SIZE = 256 };

static moment rank_of(double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return isnan(real) ? NO_MOMENT : bits < 0 ? -(bits & INT64_MAX) : bits;
}

static double real_of(moment rank)
{
    double real;
    memcpy(&real, &(int64_t){(int64_t)(rank < 0 ? -rank : rank)}, sizeof real);
    return rank < 0 ? -real : real;
}

ALWAYS_INLINE moment read_moment(const struct moment_column *column, const void *stored)
{
    struct value value;
    if (column->storage == STORE_DOUBLE) {
        memcpy(&value.real, stored, sizeof value.real);
        return rank_of(value.real);
    }
    value.integer = (int64_t)load_word(stored);
    if (column->storage == STORE_INT128)
        memcpy(&value.integer, stored, sizeof value.integer);
    if (column->type.kind == WEIR_TIMESTAMPTZ)
        return timestamptz_instant(value.integer);
    if (LIKELY(column->factor == 1))
        return value.integer;
    return column->factor ? value.integer * column->factor
                          : rank_of((double)value.integer / (double)power_of_ten(column->type.scale));
}

ALWAYS_INLINE struct version read_version(const struct as_of *as_of, const char *row)
{
    const char *field = as_of->row_size ? row + as_of->since_offset : row_field(as_of->shape, row, as_of->since.column);
    struct version version = {field[0] ? NO_MOMENT : read_moment(&as_of->since, field + 1),
                              LAST_MOMENT,
                              {row, as_of->row_size ? as_of->row_size : (size_t)(row_end(as_of->shape, row) - row)}};
    if (as_of->has_until && !(field = row_field(as_of->shape, row, as_of->until.column))[0])
        version.until = read_moment(&as_of->until, field + 1);
    if (version.until <= version.since)
        version.since = NO_MOMENT;
    return version;
}

struct version version_at(const struct as_of *as_of, const char *row)
{
    return read_version(as_of, row);
}

moment moment_of(const struct moment_column *column, const void *stored)
{
    return read_moment(column, stored);
}

/* One input row's search. */
struct choice {
    const struct as_of *as_of;
    const struct lookup_config *config;
    struct byte_heap *heap; /* the matches' */
    struct weir_error *error;
    moment value;
    moment below, above; /* the nearest beginnings on each side, the value itself included */

    struct piece loaded; /* the last piece that was read from disk */
    char *buffer;
    size_t capacity;
};

static const char *load_piece(struct choice *choice, const struct piece *piece)
{
    if (choice->loaded.file == piece->file && choice->loaded.offset == piece->offset)
        return choice->buffer;
    choice->loaded = *piece;
    bool ok = WEIR_RESERVE(choice->heap->memory, choice->buffer, choice->capacity, piece->size) &&
              file_read_at(piece->file, choice->buffer, piece->size, piece->offset, choice->error);
    return ok ? choice->buffer : NULL;
}

ALWAYS_INLINE bool look_through(struct choice *choice, const struct piece *piece)
{
    const char *row = piece->rows ? piece->rows : load_piece(choice, piece);
    moment value = choice->value, below = choice->below, above = choice->above;
    for (uint32_t i = row ? piece->count : 0; i--;) {
        struct version version = read_version(choice->as_of, row);
        below = version.since <= value && version.since > below ? version.since : below;
        above = version.since >= value && version.since < above ? version.since : above;
        row += version.row.length;
    }
    choice->below = below;
    choice->above = above;
    return row;
}

static uint128 distance(const struct as_of *as_of, moment from, moment to)
{
    return as_of->value.factor || from == to ? (uint128)to - (uint128)from
                                             : (uint128)rank_of(real_of(to) - real_of(from));
}

/* The beginning that the row takes, or NO_MOMENT. */
ALWAYS_INLINE moment chosen_moment(const struct choice *choice)
{
    const struct as_of *as_of = choice->as_of;
    bool has_below = choice->below != NO_MOMENT && as_of->direction != AS_OF_AFTER;
    bool has_above = choice->above != LAST_MOMENT && as_of->direction != AS_OF_BEFORE;
    if (!has_above && !as_of->has_within)
        return has_below ? choice->below : NO_MOMENT;
    uint128 back = has_below ? distance(as_of, choice->below, choice->value) : ~(uint128)0;
    uint128 ahead = has_above ? distance(as_of, choice->value, choice->above) : ~(uint128)0;
    if (as_of->has_within && MIN(back, ahead) > (uint128)as_of->within)
        return NO_MOMENT;
    return back <= ahead ? choice->below : choice->above;
}

/* One version of a piece, as a piece of its own. */
static struct piece *cut_out(struct choice *choice, const struct piece *piece, struct span row)
{
    if (!piece->rows && row.length <= MAX_COPIED_SIZE && choice->config->duplicates != DUPLICATES_ALL)
        return piece_copy(choice->heap, 1, row);
    struct piece *cut = byte_heap_alloc(choice->heap, sizeof *cut);
    if (cut && piece->rows)
        *cut = (struct piece){.count = 1, .size = (uint32_t)row.length, .rows = row.bytes};
    else if (cut)
        *cut = (struct piece){.count = 1,
                              .size = (uint32_t)row.length,
                              .file = piece->file,
                              .offset = piece->offset + (size_t)(row.bytes - choice->buffer)};
    return cut;
}

/* Lists the versions that begin at `since` and have not ended, as far as `duplicates` needs them. */
ALWAYS_INLINE bool collect(struct choice *choice, const struct piece *piece, bool is_sorted, moment since,
                           struct piece **chosen)
{
    const struct lookup_config *config = choice->config;
    for (struct piece *last = NULL; piece; piece = piece->next) {
        const char *row = piece->rows ? piece->rows : load_piece(choice, piece), *last_end = NULL;
        if (!row)
            return false;
        for (uint32_t i = piece->count; i--;) {
            struct version version = read_version(choice->as_of, row);
            row += version.row.length;
            if (is_sorted && version.since > since)
                return true;
            if (version.since != since || version.until <= choice->value)
                continue;
            if (last && config->duplicates == DUPLICATES_ERROR && (*chosen)->rows) {
                if (!rows_differ(choice->as_of->shape, config->is_added, (*chosen)->rows, version.row.bytes))
                    continue;
                return (last->next = cut_out(choice, piece, version.row));
            }
            if (last && last_end == version.row.bytes) {
                last->count++;
                last->size += (uint32_t)version.row.length;
            } else if (!(last = *(last ? &last->next : chosen) = cut_out(choice, piece, version.row))) {
                return false;
            }
            if (config->duplicates == DUPLICATES_FIRST)
                return true;
            last_end = row;
        }
    }
    return true;
}

static bool choose_in_timeline(struct choice *choice, const struct timeline *timeline, struct piece **chosen)
{
    const struct timeline_block *block = timeline->blocks;
    if (!timeline->count)
        return true;
    for (size_t count = timeline->count; count > 1; count -= count / 2)
        block += block[count / 2].first <= choice->value ? count / 2 : 0;
    moment next = block + 1 < timeline->blocks + timeline->count ? block[1].first : LAST_MOMENT;
    choice->above = next;
    if (!look_through(choice, &block->piece))
        return false;
    moment since = chosen_moment(choice);
    return since == NO_MOMENT || collect(choice, &block[since == next].piece, true, since, chosen);
}

ALWAYS_INLINE bool choose_among_few(struct choice *choice, const struct piece *first, struct piece **chosen)
{
    for (const struct piece *piece = first; piece; piece = piece->next)
        if (!look_through(choice, piece))
            return false;
    moment since = chosen_moment(choice);
    return since == NO_MOMENT || collect(choice, first, false, since, chosen);
}

bool as_of_choose(struct timelines *timelines, struct batch *const *inputs, uint32_t input_count, uint32_t rows,
                  struct matches *matches, struct weir_error *error)
{
    const struct as_of *as_of = timelines->config->as_of;
    struct choice choice = {.as_of = as_of, .config = timelines->config, .heap = &matches->heap, .error = error};
    const struct timeline **found = byte_heap_alloc(choice.heap, matches->key_count * sizeof *found);
    struct piece **chosen = byte_heap_alloc(choice.heap, rows * sizeof *chosen);
    bool ok = found && chosen && timelines_find(timelines, matches, found, error);
    size_t width = storage_width(as_of->value.storage);
    for (uint32_t input = 0, next = 0; ok && input < input_count; input++) {
        const struct column *values = &inputs[input]->columns[as_of->value.column];
        for (uint32_t row = 0; ok && row < inputs[input]->rows; row++, next++) {
            uint32_t key = matches->key_of_row[next];
            matches->key_of_row[next] = next;
            chosen[next] = NULL;
            choice.value = column_is_null(values, row)
                               ? NO_MOMENT
                               : read_moment(&as_of->value, (const char *)values->values + row * width);
            choice.below = NO_MOMENT;
            choice.above = LAST_MOMENT;
            ok = choice.value == NO_MOMENT ||
                 (found[key] ? choose_in_timeline(&choice, found[key], &chosen[next])
                             : choose_among_few(&choice, matches->pieces[key], &chosen[next]));
        }
    }
    weir_free(choice.buffer);
    matches->pieces = chosen;
    matches->key_count = rows;
    return ok;
}
