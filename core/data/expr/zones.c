/* TOZONE, FROMZONE and SWITCHOFFSET. A constant zone is loaded with the expression, and one from a column by each
 * thread when it first meets it. */
#include "data/expr/kernels.h"

#include "data/values/datetime_fields.h"
#include "data/values/time_zone.h"

enum { MAX_NAME = 64 };

/* A name is loaded into the table's arena. False with no message is a lack of memory. */
static bool find_zone(struct name_table *zones, struct span text, struct time_zone *zone, struct weir_error *error)
{
    struct text_cursor cursor = {text.bytes, text.bytes + text.length};
    struct datetime_fields fields = {0};
    if (take_offset(&cursor, &fields) && cursor.at == cursor.end) {
        *zone = (struct time_zone){.standard = fields.offset};
        return true;
    }
    char name[MAX_NAME + 1] = "";
    memcpy(name, text.bytes, MIN(text.length, (size_t)MAX_NAME));
    struct time_zone *kept = name_table_get(zones, name);
    if (kept) {
        *zone = *kept;
        return true;
    }
    *error = (struct weir_error){0};
    if (!time_zone_load(zones->arena, name, zone, error))
        return false;
    const char *key = weir_arena_text(zones->arena, name);
    if (!key || !(kept = WEIR_ARENA_NEW(zones->arena, struct time_zone, 1)))
        return false;
    *kept = *zone;
    return name_table_put(zones, key, kept);
}

struct expr *bind_zone(struct compiler *compiler, struct expr *model)
{
    const struct expr *datetime = model->arguments[0], *name = model->count > 1 ? model->arguments[1] : NULL;
    bool has_offset = datetime->type.kind == WEIR_TIMESTAMPTZ;
    if (model->kernel == kernel_from_zone && has_offset)
        return compiler_fail(compiler, datetime->source,
                             "this has an offset already; to see it in another zone, use TOZONE or SWITCHOFFSET");
    if (!name && !has_offset)
        return compiler_fail(compiler, model->source, "a timestamp has no offset of its own; name a zone");
    if (model->count > 2) {
        struct span rule = model->arguments[2]->constant.span;
        model->zoning.choice = span_is_word(rule, "later") - span_is_word(rule, "earlier");
        if (!model->zoning.choice)
            return compiler_fail(compiler, model->arguments[2]->source, "the choice is \"earlier\" or \"later\"");
    }
    if (name && name->kind == EXPR_CONSTANT && !name->constant.is_null) {
        struct weir_error cause;
        struct time_zone *zone = WEIR_ARENA_NEW(compiler->arena, struct time_zone, 1);
        if (!zone)
            return NULL;
        if (!find_zone(&(struct name_table){.arena = compiler->arena}, name->constant.span, zone, &cause))
            return compiler_fail(compiler, name->source, "%s", cause.message);
        model->zoning.zone = zone;
    }
    return expr_finish(compiler, model);
}

/* NULL if the row is to have no value. */
static inline const struct time_zone *zone_of_row(struct call *call, uint32_t row, struct time_zone *room)
{
    if (call_row_is_null(call, row) || call->expr->zoning.zone)
        return call->expr->zoning.zone;
    struct evaluator *evaluator = call->evaluation->evaluator;
    evaluator->arena.memory = evaluator->memory;
    evaluator->zones.arena = &evaluator->arena;
    struct weir_error cause;
    if (find_zone(&evaluator->zones, vector_span(&call->arguments[1], row), room, &cause))
        return room;
    if (cause.message[0])
        call_fail_with(call, row, &cause);
    else
        call->stopped = true;
    return NULL;
}

static inline int offset_at(const struct time_zone *zone, int64_t ticks)
{
    /* Division would round up before 1970. */
    return time_zone_offset(zone, ticks / TICKS_PER_SECOND - (ticks % TICKS_PER_SECOND < 0));
}

static inline void store_in_zone(struct call *call, uint32_t row, const struct time_zone *zone, int64_t instant)
{
    int offset = offset_at(zone, instant);
    call_store_clock(call, row, instant + offset * TICKS_PER_SECOND, offset);
}

bool kernel_to_zone(struct call *call)
{
    const struct vector datetimes = call->arguments[0];
    for (uint32_t row = 0; row < call->rows && !call->stopped; row++) {
        int offset = vector_offset(&datetimes, row);
        struct time_zone room = {.standard = offset};
        const struct time_zone *zone = call->expr->count > 1 ? zone_of_row(call, row, &room) : &room;
        if (zone)
            store_in_zone(call, row, zone, vector_clock(&datetimes, row) - offset * TICKS_PER_SECOND);
    }
    return true;
}

/* No zone changes twice within two days, so a clock has the offset of the day before, or of the day after. If those
 * differ and both fit, the clock showed that time twice; if neither does, it never did. */
bool kernel_from_zone(struct call *call)
{
    for (uint32_t row = 0; row < call->rows && !call->stopped; row++) {
        struct time_zone room;
        const struct time_zone *zone = zone_of_row(call, row, &room);
        if (!zone)
            continue;
        int64_t clock = vector_integer(&call->arguments[0], row);
        int before = offset_at(zone, clock - TICKS_PER_DAY), after = offset_at(zone, clock + TICKS_PER_DAY);
        if (LIKELY(before == after)) {
            call_store_clock(call, row, clock, before);
            continue;
        }
        int64_t by_old = clock - before * TICKS_PER_SECOND, by_new = clock - after * TICKS_PER_SECOND;
        bool old_fits = offset_at(zone, by_old) == before, new_fits = offset_at(zone, by_new) == after;
        int choice = call->expr->zoning.choice;
        if (old_fits != new_fits)
            store_in_zone(call, row, zone, old_fits ? by_old : by_new);
        else if (choice)
            store_in_zone(call, row, zone, choice < 0 ? MIN(by_old, by_new) : MAX(by_old, by_new));
        else
            call_fail(call, row, "the clocks there %s; to choose an instant, add \"earlier\" or \"later\"",
                      old_fits ? "show this time twice" : "skip this time");
    }
    return true;
}
