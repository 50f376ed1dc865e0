#include "data/values/time_zone.h"

#include "base/host.h"
#include "data/values/datetime_fields.h"
#include "weir/files.h"

#include <stdlib.h>

enum { MAX_FILE_BYTES = 1 << 20, HEADER_BYTES = 44, COUNTS_AT = 20, TYPE_BYTES = 6, HOUR = 3600, DAY = 24 * HOUR };

/* ---- The rule for later years, as in CET-1CEST,M3.5.0,M10.5.0/3 */

static bool take_abbreviation(struct text_cursor *cursor)
{
    const char *start = cursor->at;
    bool is_quoted = take_one_of(cursor, "<");
    cursor->at += strcspn(cursor->at, is_quoted ? ">" : "0123456789+-,\n");
    return is_quoted ? take_one_of(cursor, ">") : cursor->at > start;
}

/* [-]h[:mm[:ss]] */
static int take_duration(struct text_cursor *cursor)
{
    int sign = take_one_of(cursor, "+-") == '-' ? -1 : 1;
    unsigned hours, minutes = 0, seconds = 0;
    take_digits(cursor, 3, &hours);
    if (take_one_of(cursor, ":") && take_digits(cursor, 2, &minutes) && take_one_of(cursor, ":"))
        take_digits(cursor, 2, &seconds);
    return sign * (int)(hours * HOUR + minutes * 60 + seconds);
}

static bool take_change(struct text_cursor *cursor, struct clock_change *change)
{
    bool is_read = take_one_of(cursor, ",") && take_one_of(cursor, "M") && take_digits(cursor, 2, &change->month) &&
                   take_one_of(cursor, ".") && take_digits(cursor, 1, &change->week) && take_one_of(cursor, ".") &&
                   take_digits(cursor, 1, &change->weekday);
    change->time = take_one_of(cursor, "/") ? take_duration(cursor) : 2 * HOUR;
    return is_read && change->month - 1 < MONTH_COUNT && change->week - 1 < 5 && change->weekday < WEEKDAY_COUNT;
}

static bool take_rule(struct text_cursor *cursor, struct time_zone *zone)
{
    if (take_abbreviation(cursor))
        zone->standard = -take_duration(cursor);
    if (take_abbreviation(cursor)) {
        zone->summer = *cursor->at == ',' ? zone->standard + HOUR : -take_duration(cursor);
        if (!take_change(cursor, &zone->begins) || !take_change(cursor, &zone->ends))
            return false;
    }
    return take_one_of(cursor, "\n") && MAX(abs(zone->standard), abs(zone->summer)) <= MAX_OFFSET_SECONDS;
}

/* ---- The file: a header and a block with times of 4 bytes, the same with times of 8, and the rule */

struct zone_block {
    const char *start;
    size_t changes, types, leap_seconds;
};

static uint64_t big_endian(const char *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t index = 0; index < size; index++)
        number = number << 8 | (uint8_t)bytes[index];
    return number;
}

static bool take_block(struct text_cursor *cursor, size_t time_bytes, struct zone_block *block)
{
    enum { UT_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, CHANGES, TYPES, CHARACTERS, COUNTS };
    size_t left = (size_t)(cursor->end - cursor->at);
    if (left < HEADER_BYTES || memcmp(cursor->at, "TZif", 4) != 0)
        return false;
    const size_t item_bytes[COUNTS] = {1, 1, time_bytes + 4, time_bytes + 1, TYPE_BYTES, 1};
    size_t counts[COUNTS], size = HEADER_BYTES;
    for (size_t index = 0; index < COUNTS; index++) {
        counts[index] = big_endian(cursor->at + COUNTS_AT + 4 * index, 4);
        size += counts[index] * item_bytes[index];
    }
    *block = (struct zone_block){cursor->at + HEADER_BYTES, counts[CHANGES], counts[TYPES], counts[LEAP_SECONDS]};
    cursor->at += MIN(size, left);
    return size <= left;
}

static bool read_zone(struct weir_arena *arena, struct text_cursor cursor, struct time_zone *zone)
{
    struct zone_block block;
    if (!take_block(&cursor, 4, &block) || !take_block(&cursor, 8, &block) || block.leap_seconds)
        return false;
    *zone = (struct time_zone){.changes = WEIR_ARENA_NEW(arena, int64_t, block.changes),
                               .offsets = WEIR_ARENA_NEW(arena, int, block.changes + 1),
                               .count = block.changes};
    if (!zone->changes || !zone->offsets)
        return false;
    const char *type_numbers = block.start + 8 * block.changes, *types = type_numbers + block.changes;
    for (size_t index = 0; index <= zone->count; index++) {
        size_t type = index ? (uint8_t)type_numbers[index - 1] : 0;
        int offset = type < block.types ? (int32_t)big_endian(types + TYPE_BYTES * type, 4) : INT32_MAX;
        if (offset < -MAX_OFFSET_SECONDS || offset > MAX_OFFSET_SECONDS)
            return false;
        zone->standard = zone->offsets[index] = offset;
        if (index < zone->count)
            zone->changes[index] = (int64_t)big_endian(block.start + 8 * index, 8);
    }
    return take_one_of(&cursor, "\n") && take_rule(&cursor, zone);
}

bool time_zone_load(struct weir_arena *arena, const char *name, struct time_zone *zone, struct weir_error *error)
{
    const char *folder = getenv("TZDIR");
    folder = folder && *folder ? folder : "/usr/share/zoneinfo";
    struct weir_label path = weir_label_format("%s/%s", folder, name), shown = weir_excerpt(name, strlen(name));
    if (!weir_file_exists(folder))
        return weir_fail(error, "there are no time zones in %s; install tzdata, or set TZDIR", folder);
    if (!*name || strchr(name, '.') || strstr(path.text + strlen(folder), "//") || !weir_file_exists(path.text))
        return weir_fail(error,
                         "%s is not a time zone; write a name of the tz database, such as \"Europe/Paris\", or an "
                         "offset such as \"+01:00\"",
                         shown.text);
    struct weir_text file = {.memory = arena->memory};
    bool is_loaded = weir_file_load(arena->memory->host, path.text, MAX_FILE_BYTES, &file, error);
    const char *bytes = weir_text_string(&file);
    bool is_read = is_loaded && read_zone(arena, (struct text_cursor){bytes, bytes + file.length}, zone);
    weir_text_free(&file);
    if (is_loaded && !is_read && !arena->exhausted)
        weir_fail(error, "%s is not a time zone that weir can read", path.text);
    return is_read;
}

/* ---- Offsets */

/* By the clock as it stands before the change. */
static int64_t time_of_change(struct clock_change change, unsigned year)
{
    int64_t first = days_from_civil((struct civil_date){year, change.month, 1});
    int64_t days = (change.weekday + 7 - days_since_a_sunday(first) % 7) % 7 + 7 * (int64_t)(change.week - 1);
    return (first + days - (days < days_in_month(year, change.month) ? 0 : 7)) * DAY + change.time;
}

int time_zone_offset(const struct time_zone *zone, int64_t instant)
{
    if (zone->count && instant < zone->changes[zone->count - 1]) {
        size_t next = 0;
        for (size_t left = zone->count; left > 1; left -= left / 2)
            next += zone->changes[next + left / 2 - 1] <= instant ? left / 2 : 0;
        return zone->offsets[next];
    }
    if (!zone->begins.month)
        return zone->standard;
    unsigned year = civil_from_days(MAX(instant / DAY, FIRST_DAY)).year;
    int64_t begins = time_of_change(zone->begins, year) - zone->standard;
    int64_t ends = time_of_change(zone->ends, year) - zone->summer;
    bool is_summer = begins < ends ? begins <= instant && instant < ends : instant < ends || begins <= instant;
    return is_summer ? zone->summer : zone->standard;
}
