/* Writes the benchmark's CSV files:  generate ROWS SEED STYLE NAME=KIND[:SIZE[:NULL_PERCENT]]...
 * STYLE is plain, quoted, crlf, bare for no quotes, bars for || between fields, ragged for no last field where it is
 * empty, or fixed for fields of 20 bytes and no header.
 * The same arguments always give the same bytes. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct cell {
    uint64_t row, rows, size;
    uint64_t *random;
};

static uint64_t below(uint64_t *state, uint64_t bound)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ mixed >> 31) % bound;
}

static double fraction(uint64_t *state)
{
    return ldexp((double)below(state, UINT64_C(1) << 53), -53);
}

static char *put_number(char *out, uint64_t number)
{
    if (number >= 10)
        out = put_number(out, number / 10);
    *out = (char)('0' + number % 10);
    return out + 1;
}

/* 1 to `size`, each for an equal run of rows. */
static char *rising(char *out, struct cell cell)
{
    return put_number(out, cell.row * cell.size / cell.rows + 1);
}

static char *cycle(char *out, struct cell cell)
{
    return put_number(out, cell.row % cell.size + 1);
}

static char *falling(char *out, struct cell cell)
{
    return put_number(out, cell.size - cell.row * cell.size / cell.rows);
}

/* Each of 1 to `rows` once: a prime above any number of rows steps through them all. */
static uint64_t shuffled_row(struct cell cell)
{
    return cell.row * (UINT64_C(2654435761) % cell.rows) % cell.rows + 1;
}

static char *shuffled(char *out, struct cell cell)
{
    return put_number(out, shuffled_row(cell));
}

static char *uniform(char *out, struct cell cell)
{
    return put_number(out, below(cell.random, cell.size) + 1);
}

/* Zipf's law with an exponent of 1.5. The ranks are spread over 1 to `size`, so that hot keys are not neighbours. */
static char *skewed(char *out, struct cell cell)
{
    double rank = pow(1 - fraction(cell.random) * (1 - 1 / sqrt((double)cell.size)), -2);
    return shuffled(out, (struct cell){.row = (uint64_t)rank, .rows = cell.size});
}

/* 99 rows in 100 fall on one key in 100. */
static char *hot(char *out, struct cell cell)
{
    uint64_t rank = below(cell.random, below(cell.random, 100) ? cell.size / 100 + 1 : cell.size);
    return shuffled(out, (struct cell){.row = rank, .rows = cell.size});
}

static char *money(char *out, struct cell cell)
{
    uint64_t cents = below(cell.random, cell.size * 100);
    out = put_number(out, cents / 100);
    *out++ = '.';
    *out++ = (char)('0' + cents / 10 % 10);
    *out++ = (char)('0' + cents % 10);
    return out;
}

static char *real(char *out, struct cell cell)
{
    return out + sprintf(out, "%.*g", 6 + (int)below(cell.random, 12), (fraction(cell.random) - 0.5) * 2e4);
}

static char *timestamp(char *out, struct cell cell)
{
    time_t moment = 1500000000 + (time_t)below(cell.random, 300000000);
    struct tm parts;
    return out + strftime(out, 32, "%F %T", gmtime_r(&moment, &parts));
}

/* From half of `size` to `size` words; a few need quotes or are not ASCII. */
static char *words(char *out, struct cell cell)
{
    static const char *const common[] = {"river", "stone", "mill", "the",   "of",    "upper", "sluice", "a",
                                         "flow",  "bank",  "reed", "north", "water", "gate",  "slow",   "pool"};
    static const char *const rare[] = {"weir,", "écluse", "\"old\"", "Ström"};
    for (uint64_t left = cell.size - below(cell.random, cell.size / 2 + 1); left--;) {
        uint64_t choice = below(cell.random, 16 * COUNT(common));
        out = stpcpy(out, choice < COUNT(rare) ? rare[choice] : common[choice % COUNT(common)]);
        if (left)
            *out++ = ' ';
    }
    return out;
}

static char *put_code(char *out, uint64_t number)
{
    return put_number(stpcpy(out, (const char *[]){"AX-", "mill-", "Q", "north/"}[number % 4]), number);
}

/* One of `size` short texts; and each of `rows` such texts once. */
static char *code(char *out, struct cell cell)
{
    return put_code(out, below(cell.random, cell.size) + 1);
}

static char *each_code(char *out, struct cell cell)
{
    return put_code(out, shuffled_row(cell));
}

static char *prefixed(char *out, struct cell cell)
{
    return uniform(stpcpy(out, "warehouse/north/aisle-17/shelf-04/customer-records/archive/item-"), cell);
}

static char *inches(char *out, struct cell cell)
{
    return stpcpy(uniform(out, cell), "\" nail");
}

static const struct kind {
    const char *name;
    char *(*write)(char *out, struct cell cell);
} kinds[] = {
    {"rising", rising}, {"falling", falling}, {"shuffled", shuffled},   {"uniform", uniform},
    {"skewed", skewed}, {"money", money},     {"real", real},           {"timestamp", timestamp},
    {"words", words},   {"code", code},       {"each_code", each_code}, {"prefixed", prefixed},
    {"cycle", cycle},   {"hot", hot},         {"inches", inches},
};

struct column {
    char name[64];
    const struct kind *kind;
    uint64_t size, null_percent;
};

static bool parse_column(const char *text, struct column *column)
{
    char kind[16] = "";
    int length = 0;
    if (sscanf(text, "%63[^=]=%15[a-z_]%n", column->name, kind, &length) != 2)
        return false;
    char *rest = (char *)text + length;
    column->size = *rest == ':' ? strtoull(rest + 1, &rest, 10) : 1;
    column->null_percent = *rest == ':' ? strtoull(rest + 1, &rest, 10) : 0;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (strcmp(kinds[i].name, kind) == 0)
            column->kind = &kinds[i];
    }
    return column->kind && column->size && !*rest;
}

static const struct style {
    const char *name, *delimiter, *line_end;
    bool quoted, bare, ragged, fixed;
} styles[] = {
    {"plain", ",", "\n", .quoted = false},  {"quoted", ",", "\n", .quoted = true},
    {"crlf", ",", "\r\n", .quoted = false}, {"bare", ",", "\n", .bare = true},
    {"bars", "||", "\n", .quoted = false},  {"ragged", ",", "\n", .ragged = true},
    {"fixed", "", "\n", .fixed = true},
};

static void put_field(const char *text, struct style style, bool is_first, bool is_last)
{
    if (!is_first && !(style.ragged && is_last && !*text))
        fputs_unlocked(style.delimiter, stdout);
    if (style.fixed) {
        printf("%-20.20s", text);
    } else if (style.quoted || (!style.bare && strpbrk(text, ",\""))) {
        putchar_unlocked('"');
        for (; *text; text++) {
            if (*text == '"')
                putchar_unlocked('"');
            putchar_unlocked(*text);
        }
        putchar_unlocked('"');
    } else {
        fputs_unlocked(text, stdout);
    }
    if (is_last)
        fputs_unlocked(style.line_end, stdout);
}

static bool write_rows(const struct column *columns, int count, uint64_t rows, uint64_t seed, struct style style)
{
    size_t room = 256;
    for (int i = 0; i < count; i++)
        room += columns[i].kind->write == words ? 8 * columns[i].size : 0;
    char *field = malloc(room);
    for (int i = 0; !style.fixed && i < count; i++)
        put_field(columns[i].name, style, i == 0, i + 1 == count);
    for (uint64_t row = 0; field && row < rows; row++) {
        for (int i = 0; i < count; i++) {
            bool is_null = columns[i].null_percent && below(&seed, 100) < columns[i].null_percent;
            *(is_null ? field : columns[i].kind->write(field, (struct cell){row, rows, columns[i].size, &seed})) = 0;
            put_field(field, style, i == 0, i + 1 == count);
        }
    }
    bool written = field && fflush(stdout) == 0 && !ferror(stdout);
    free(field);
    return written;
}

int main(int argc, char **argv)
{
    enum { FIRST_COLUMN = 4 };
    int count = argc - FIRST_COLUMN;
    struct column *columns = count > 0 ? calloc(count, sizeof *columns) : NULL;
    const struct style *style = NULL;
    for (size_t i = 0; columns && i < COUNT(styles); i++)
        style = strcmp(styles[i].name, argv[3]) == 0 ? &styles[i] : style;
    bool ok = style;
    for (int i = 0; ok && i < count; i++)
        ok = parse_column(argv[FIRST_COLUMN + i], &columns[i]);
    if (!ok)
        fputs("usage: generate ROWS SEED STYLE NAME=KIND[:SIZE[:NULL_PERCENT]]...\n", stderr);
    else if (!(ok = write_rows(columns, count, strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10), *style)))
        perror("generate");
    free(columns);
    return !ok;
}
