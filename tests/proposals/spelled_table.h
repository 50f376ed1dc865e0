/* Random tables, written to a file in the spellings that real programs and people use. */
#pragma once

#include "support/testing.h"

enum { MAX_SPELLED_COLUMNS = 6, SAMPLED_ROWS = 2000 };

/* Of made_workbook.h. */
enum { GENERAL_STYLE = 0, FIVE_DIGITS_STYLE = 5, MONEY_STYLE = 7 };

struct spelled_cell {
    const char *text;    /* as the file shows it; empty for NULL */
    const char *meaning; /* in weir's written form, or empty for NULL; NULL if it is only text */
    const char *stored;  /* the number that a workbook holds for it, or NULL */
    int style;
};

/* What the one who wrote the file would answer. */
struct spelled_answers {
    const char *encoding, *delimiter, *quote, *escape, *header, *skip_rows, *decimal_mark, *date_order;
};

struct spelled_table {
    const char *path;
    size_t rows, columns;
    struct spelled_cell *cells; /* a row at a time */
    const char *names[MAX_SPELLED_COLUMNS];
    bool is_workbook, has_header, has_footer;
    struct spelled_answers answers;
};

/* It lives in `arena`. */
struct spelled_table make_spelled_table(uint64_t *seed, struct weir_arena *arena);
void write_spelled_text(struct spelled_table *table, uint64_t *seed, struct fixture *fixture);
void write_spelled_workbook(struct spelled_table *table, uint64_t *seed, struct fixture *fixture);

#define ONE_OF(seed, ...)                                                                                              \
    ((const char *[]){__VA_ARGS__}[random_below(seed, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))])
