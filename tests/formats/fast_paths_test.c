#include "support/testing.h"

#include "data/values/format_written.h"
#include "formats/oracles.h"

static struct value random_value(uint64_t *seed, struct weir_type type, unsigned max_digits)
{
    int64_t ticks = (int64_t)random_below(seed, TICKS_PER_DAY);
    ticks -= ticks % (int64_t)small_powers_of_ten[max_digits % 2 ? 7 : random_below(seed, 9)];
    int64_t day = FIRST_DAY + (int64_t)random_below(seed, LAST_DAY - FIRST_DAY + 1);
    unsigned digits = 1 + (unsigned)random_below(seed, MIN(max_digits, type.precision ? type.precision : 18));
    int128 number = ((int128)random_below(seed, INT64_MAX) << 64 | random_below(seed, UINT64_MAX)) %
                    power_of_ten(digits) * (random_below(seed, 2) ? 1 : -1);
    switch (type.kind) {
    case WEIR_FLOAT:
        return (struct value){.real = (double)number / (double)small_powers_of_ten[random_below(seed, 19)]};
    case WEIR_BOOL:
        return (struct value){.integer = number > 0};
    case WEIR_DATE:
        return (struct value){.integer = day};
    case WEIR_TIME:
        return (struct value){.integer = ticks};
    case WEIR_TIMESTAMP:
        return (struct value){.integer = day * TICKS_PER_DAY + ticks};
    default:
        return (struct value){.integer = number};
    }
}

static void add_random_cell(struct weir_text *cells, uint64_t *seed, struct weir_type type, unsigned max_digits,
                            char mark, uint64_t damage_odds)
{
    static const char damage[] = "0123469.,-:/ TZ\"\xb0";
    struct value value = random_value(seed, type, max_digits);
    char text[FORMAT_ROOM];
    size_t length = (size_t)(value_format(text, type, &value) - text);
    char *point = weir_type_is_number(type) ? memchr(text, '.', length) : NULL;
    if (point)
        *point = mark;
    while (random_below(seed, damage_odds) == 0)
        text[random_below(seed, length)] = damage[random_below(seed, sizeof damage)];
    if (random_below(seed, damage_odds) == 0)
        length = random_below(seed, length);
    weir_text_append(cells, text, random_below(seed, 20) ? length : 0);
    weir_text_add(cells, "\n");
}

static void typed_columns_agree_with_single_values(void **state)
{
    struct fixture *fixture = *state;
    static const struct text_style styles[] = {{0}, {.comma_is_likely = true}, {.decimal_mark = ','}};
    uint64_t seed = 1;
    for (unsigned round = 0; round < 1400; round++) {
        struct weir_type type = {.kind = round % 2 ? WEIR_DECIMAL : WEIR_INT + round / 2 % (WEIR_BYTES - WEIR_INT)};
        if (type.kind == WEIR_DECIMAL) {
            type.precision = (uint8_t)(1 + random_below(&seed, round % 5 ? NARROW_PRECISION : WEIR_MAX_PRECISION));
            type.scale = (uint8_t)random_below(&seed, type.precision + 1);
        }
        size_t style = random_below(&seed, WEIR_COUNT(styles));
        unsigned max_digits = 1 + (unsigned)random_below(&seed, round % 3 ? 9 : WEIR_MAX_PRECISION);
        uint64_t damage_odds = random_below(&seed, 2) ? 6 : 1000;
        struct weir_text cells = {.memory = fixture->memory};
        for (uint64_t rows = 1 + random_below(&seed, 300); rows > 0; rows--)
            add_random_cell(&cells, &seed, type, max_digits, style ? ',' : '.', damage_odds);
        const char *difference =
            check_typed_column(fixture->host, (struct span){cells.bytes, cells.length}, type, styles[style]);
        if (difference)
            fail_msg("round %u, %s: %s", round, weir_type_label(type).text, difference);
        weir_text_free(&cells);
    }
}

static void add_random_field(struct weir_text *text, uint64_t *seed, uint64_t damage_odds)
{
    static const char *const plain[] = {"a", "7", " ", "é", "long enough to carry a field over the end of a word"};
    static const char *const special[] = {",", "\n", "\r\n", "\r", "\"\""};
    bool is_quoted = random_below(seed, 3) == 0;
    weir_text_add(text, is_quoted ? "\"" : "");
    for (uint64_t pieces = random_below(seed, 4); pieces > 0; pieces--) {
        const char *const *kind = is_quoted && random_below(seed, 2) ? special : plain;
        weir_text_add(text, kind[random_below(seed, WEIR_COUNT(plain))]);
        if (random_below(seed, damage_odds) == 0)
            weir_text_append(text, &"\"\",\n"[random_below(seed, 4)], 1);
    }
    weir_text_add(text, is_quoted ? "\"" : "");
}

static void the_scan_agrees_with_libcsv(void **state)
{
    struct fixture *fixture = *state;
    static const char *const line_ends[] = {"\n", "\r\n", "\r", "\n\n"};
    uint64_t seed = 2;
    for (unsigned round = 0; round < 1500; round++) {
        size_t columns = 1 + random_below(&seed, 5), rows = 1 + random_below(&seed, round % 10 ? 12 : 200);
        uint64_t damage_odds = round % 3 ? 1 + random_below(&seed, 60) : UINT32_MAX;
        struct weir_text text = {.memory = fixture->memory};
        for (size_t field = 1; field <= rows * columns; field++) {
            add_random_field(&text, &seed, damage_odds);
            weir_text_add(&text, field % columns ? "," : line_ends[random_below(&seed, WEIR_COUNT(line_ends))]);
        }
        const char *difference =
            check_csv_split(fixture->host, (struct span){text.bytes, text.length - round % 2}, ',', columns);
        if (difference)
            fail_msg("round %u: %s", round, difference);
        weir_text_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(typed_columns_agree_with_single_values),
        FIXTURE_TEST(the_scan_agrees_with_libcsv),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
