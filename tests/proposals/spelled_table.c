#include "proposals/spelled_table.h"

#include <string.h>

/* How one column is spelled. */
struct habits {
    uint64_t *seed;
    struct weir_arena *arena;
    bool is_workbook, day_first;
    char mark;
    uint64_t variant; /* each kind of column takes its own choices from this */
};

#define TEXT(...) weir_arena_format(habits->arena, __VA_ARGS__)

static unsigned draw(const struct habits *habits, unsigned bound)
{
    return (unsigned)random_below(habits->seed, bound);
}

static struct spelled_cell stored_as(const char *number, int style)
{
    return (struct spelled_cell){number, number, number, style};
}

/* `plain` has a point, and no sign. */
static struct spelled_cell spell_number(const struct habits *habits, const char *plain, bool groups, const char *sign)
{
    if (habits->is_workbook && habits->variant / 64 % 4)
        return stored_as(plain, groups ? MONEY_STYLE : GENERAL_STYLE);
    struct weir_text text = {.memory = habits->arena->memory};
    size_t whole = strcspn(plain, ".");
    weir_text_add(&text, habits->mark == '.' ? sign : "");
    for (size_t at = 0; plain[at]; at++) {
        if (groups && at > 0 && at < whole && (whole - at) % 3 == 0)
            weir_text_add(&text, habits->mark == '.' ? "," : ".");
        weir_text_append(&text, at == whole ? &habits->mark : &plain[at], 1);
    }
    weir_text_add(&text, habits->mark == ',' && *sign ? " $" : "");
    return (struct spelled_cell){.text = weir_text_finish(&text, habits->arena), .meaning = plain};
}

static struct spelled_cell make_count(const struct habits *habits)
{
    static const unsigned bounds[] = {100, 5000, 900000, 90000000};
    return spell_number(habits, TEXT("%u", draw(habits, bounds[habits->variant % 4])), habits->variant & 4, "");
}

static struct spelled_cell make_amount(const struct habits *habits)
{
    const char *plain = TEXT("%u.%02u", draw(habits, habits->variant & 1 ? 50 : 50000), draw(habits, 100));
    return spell_number(habits, plain, habits->variant & 2, habits->variant & 4 ? "$" : "");
}

static struct spelled_cell make_rate(const struct habits *habits)
{
    unsigned whole = (habits->variant & 1) + draw(habits, 9);
    bool is_whole = (habits->variant & 2) && draw(habits, 3) == 0;
    return spell_number(habits, is_whole ? TEXT("%u", whole) : TEXT("%u.%03u", whole, draw(habits, 1000)), false, "");
}

static struct spelled_cell make_measurement(const struct habits *habits)
{
    int digits = habits->is_workbook ? 9 : habits->variant & 1 ? 17 : 6 + (int)draw(habits, 9);
    return spell_number(habits, TEXT("%.*g", digits, 1 + draw(habits, 1000000) / 7919.0), false, "");
}

static struct spelled_cell make_date(const struct habits *habits)
{
    unsigned year = 1960 + draw(habits, 80), month = 1 + draw(habits, 12);
    unsigned day = 1 + draw(habits, habits->variant & 8 ? 12 : 28);
    unsigned first = habits->day_first ? day : month, second = habits->day_first ? month : day;
    const char *meaning = TEXT("%u-%02u-%02u", year, month, day);
    const char *texts[] = {meaning, TEXT("%02u/%02u/%u", first, second, year), TEXT("%u-%u-%u", first, second, year),
                           TEXT("%02u.%02u.%02u", first, second, year % 100)};
    return (struct spelled_cell){.text = texts[habits->variant % 4], .meaning = meaning};
}

static struct spelled_cell make_timestamp(const struct habits *habits)
{
    static const char *const zones[] = {"", "Z", "+00:00", "+01:00"};
    static const char *const offsets[] = {"", "+00:00", "+00:00", "+01:00"};
    const char *day = TEXT("2026-02-%02u", 1 + draw(habits, 28)), *time = TEXT("%02u:30:00", draw(habits, 24));
    return (struct spelled_cell){.text = TEXT("%sT%s%s", day, time, zones[habits->variant % 4]),
                                 .meaning = TEXT("%s %s%s", day, time, offsets[habits->variant % 4])};
}

static struct spelled_cell make_flag(const struct habits *habits)
{
    static const char *const words[][2] = {{"FALSE", "TRUE"}, {"no", "yes"}, {"N", "Y"}, {"0", "1"}};
    unsigned truth = draw(habits, 2);
    return (struct spelled_cell){.text = words[habits->variant % 4][truth],
                                 .meaning = habits->variant % 4 ? NULL
                                            : truth             ? "true"
                                                                : "false"};
}

static struct spelled_cell make_code(const struct habits *habits)
{
    unsigned number = draw(habits, 90000);
    const char *texts[] = {TEXT("%u", 10000 + number),
                           TEXT("%05u", number / 9),
                           TEXT("+4420%u", number),
                           TEXT("%u%%", number % 100),
                           TEXT("7000000000000000%05u", number),
                           TEXT("%uE%u", number, number % 9)};
    struct spelled_cell cell = {.text = texts[habits->variant % 6]};
    if (habits->is_workbook && habits->variant % 6 < 2)
        cell = (struct spelled_cell){cell.text, NULL, cell.text, FIVE_DIGITS_STYLE};
    return cell;
}

static struct spelled_cell make_words(const struct habits *habits)
{
    if (habits->variant % 3 == 0)
        return (struct spelled_cell){.text = ONE_OF(habits->seed, "NA", "NO", "DE", "PE", "Zürich")};
    return (struct spelled_cell){.text = ONE_OF(habits->seed, "oak", "red elm", "a,b", "x;y", "up|down", "5\" nail",
                                                "\"so\" it is", "two\nlines", "café", "C:\\new", "O'Neil", "-",
                                                "  set in")};
}

/* What a type would change, and what no type reads. */
static struct spelled_cell make_odd(const struct habits *habits, bool is_late)
{
    if (habits->is_workbook && draw(habits, 3) == 0)
        return draw(habits, 2) ? stored_as("0.123456789012", MONEY_STYLE)
                               : (struct spelled_cell){"02134", NULL, "2134", FIVE_DIGITS_STYLE};
    /* In the sample, the other decimal mark would be evidence for it. */
    if (is_late && draw(habits, 6) == 0)
        return (struct spelled_cell){.text = habits->mark == '.' ? "2,5" : "2.5", .meaning = "2.5"};
    if (!habits->is_workbook && draw(habits, 12) == 0)
        return spell_number(habits, "0.12345678901234567891", false, "");
    return (struct spelled_cell){.text =
                                     ONE_OF(habits->seed, "02134", "-007", "+4420", "12E3", "555 123", "(020)",
                                            "TOP 10", "15%", "NO", "Y", "9007199254740993", "2026-02-01T00:30:00+01:00",
                                            "2026-02-01 00:00:00-05:00", "10.1.100.200", "unknown")};
}

static void fill_column(struct spelled_table *table, size_t column, struct habits *habits)
{
    static struct spelled_cell (*const makers[])(const struct habits *) = {
        make_count, make_amount,    make_rate, make_measurement, make_date, make_date,
        make_code,  make_timestamp, make_flag, make_words,       make_words};
    struct spelled_cell (*make)(const struct habits *) = makers[draw(habits, WEIR_COUNT(makers))];
    habits->variant = draw(habits, 1 << 20);
    /* The first column has no gaps, as a row of nothing is skipped. */
    const char *gap = column > 0 && draw(habits, 3) == 0 ? ONE_OF(habits->seed, "", "NA", "NULL") : NULL;
    for (size_t row = 0; row < table->rows; row++) {
        struct spelled_cell *cell = &table->cells[row * table->columns + column];
        *cell = make(habits);
        if (gap && draw(habits, 6) == 0)
            *cell = (struct spelled_cell){.text = gap, .meaning = make == make_words ? NULL : ""};
    }
    size_t late = table->rows > SAMPLED_ROWS ? SAMPLED_ROWS : 0;
    if (draw(habits, late ? (unsigned)table->columns : 8) == 0)
        table->cells[(late + draw(habits, (unsigned)(table->rows - late))) * table->columns + column] =
            make_odd(habits, late);
}

struct spelled_table make_spelled_table(uint64_t *seed, struct weir_arena *arena)
{
    struct spelled_table table = {.columns = 2 + random_below(seed, MAX_SPELLED_COLUMNS - 1)};
    table.is_workbook = random_below(seed, 5) == 0;
    table.has_header = random_below(seed, 6) > 0;
    table.rows = random_below(seed, 4) ? 4 + random_below(seed, 30) : SAMPLED_ROWS + 20;
    table.cells = WEIR_ARENA_NEW(arena, struct spelled_cell, table.rows * table.columns);
    struct habits habits = {seed, arena, .is_workbook = table.is_workbook};
    habits.day_first = random_below(seed, 2);
    habits.mark = ".,"[random_below(seed, 2)];
    table.answers = (struct spelled_answers){.header = table.has_header ? "true" : "false",
                                             .decimal_mark = habits.mark == '.' ? "point" : "comma",
                                             .date_order = habits.day_first ? "day_first" : "month_first"};
    for (size_t column = 0; column < table.columns; column++) {
        table.names[column] =
            ONE_OF(seed, "id", "name", "Fee", "fee", "Größe", "net: #all", "due date", "null", "a.b", "${x}");
        fill_column(&table, column, &habits);
    }
    return table;
}
