#include "proposals/spelled_table.h"

#include "workbooks/made_workbook.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

struct text_habits {
    char delimiter;
    const char *line_end;
    bool quotes_all, escapes_quotes, is_dump;
};

/* As MySQL and PostgreSQL dump it. */
static void add_escaped(struct weir_text *file, char delimiter, const char *text)
{
    weir_text_add(file, *text ? "" : "\\N");
    for (; *text; text++) {
        if (*text == delimiter || strchr("\\\"\n", *text))
            weir_text_add(file, "\\");
        weir_text_append(file, *text == '\n' ? "n" : text, 1);
    }
}

static void add_field(struct weir_text *file, const struct text_habits *habits, const char *text, size_t column)
{
    weir_text_append(file, &habits->delimiter, column > 0);
    if (habits->is_dump) {
        add_escaped(file, habits->delimiter, text);
        return;
    }
    if (!habits->quotes_all && !strchr(text, habits->delimiter) && !strpbrk(text, "\"\n")) {
        weir_text_add(file, text);
        return;
    }
    weir_text_add(file, "\"");
    for (; *text; text++) {
        if (*text == '"' || (*text == '\\' && habits->escapes_quotes))
            weir_text_add(file, habits->escapes_quotes ? "\\" : "\"");
        weir_text_append(file, text, 1);
    }
    weir_text_add(file, "\"");
}

/* A spreadsheet fills the line up with delimiters. */
static void add_remark(struct weir_text *file, const struct text_habits *habits, const char *text, size_t columns)
{
    weir_text_add(file, text);
    for (size_t column = 1; column < columns; column++)
        weir_text_append(file, &habits->delimiter, 1);
    weir_text_add(file, habits->line_end);
}

static void write_encoded(const char *path, struct weir_text *file, const char *encoding, struct weir_arena *arena)
{
    size_t left = file->length, size = 2 * left + 2, room = size;
    char *bytes = weir_arena_alloc(arena, size, 1), *from = file->bytes, *to = bytes;
    iconv_t converter = iconv_open(encoding, "utf-8");
    assert_int_equal(iconv(converter, &from, &left, &to, &room), 0);
    iconv_close(converter);
    write_bytes(path, bytes, size - room);
}

void write_spelled_text(struct spelled_table *table, uint64_t *seed, struct fixture *fixture)
{
    struct weir_arena *arena = &fixture->arena;
    static const char *const delimiters[] = {"comma", "semicolon", "tab", "bar"};
    struct spelled_answers *answers = &table->answers;
    struct weir_text file = {.memory = arena->memory};
    size_t delimiter = random_below(seed, 4);
    struct text_habits habits = {.delimiter = ",;\t|"[delimiter], .line_end = ONE_OF(seed, "\n", "\r\n", "\r")};
    habits.quotes_all = random_below(seed, 5) == 0;
    /* Doubled backslashes alone do not show that there are escapes. */
    for (size_t cell = 0; cell < MIN(table->rows, 30) * table->columns; cell++) {
        habits.escapes_quotes |= strchr(table->cells[cell].text, '"') != NULL;
        habits.is_dump |= !*table->cells[cell].text;
    }
    habits.is_dump &= random_below(seed, 4) == 0 && strchr(habits.line_end, '\n');
    habits.escapes_quotes &= random_below(seed, 3) == 0;
    size_t titles = random_below(seed, 4) ? 0 : 1 + random_below(seed, 2);
    size_t padding = random_below(seed, 2) * table->columns;
    for (size_t line = 0; line < titles; line++)
        add_remark(&file, &habits, line ? "" : "Sales by region", padding);
    for (size_t column = 0; table->has_header && column < table->columns; column++)
        add_field(&file, &habits, table->names[column], column);
    weir_text_add(&file, table->has_header ? habits.line_end : "");
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t column = 0; column < table->columns; column++)
            add_field(&file, &habits, table->cells[row * table->columns + column].text, column);
        weir_text_add(&file, habits.line_end);
    }
    if ((table->has_footer = random_below(seed, 8) == 0))
        add_remark(&file, &habits, ONE_OF(seed, "Total: 30", "(20 rows affected)"), padding);
    answers->encoding = ONE_OF(seed, "utf-8", "utf-8", "utf-8", "windows-1252", "cp850", "utf-16", "utf-16be");
    answers->delimiter = delimiters[delimiter];
    answers->quote = "\"";
    answers->escape = habits.is_dump ? "backslash" : habits.escapes_quotes ? "in_quotes" : "none";
    answers->skip_rows = weir_arena_format(arena, "%zu", titles);
    write_encoded(table->path = "in.csv", &file, answers->encoding, arena);
    weir_text_free(&file);
}

static void add_text_cell(struct weir_text *rows, const char *text)
{
    weir_text_format(rows, *text ? TEXT_CELL("%s") : "<c/>%s", text);
}

void write_spelled_workbook(struct spelled_table *table, uint64_t *seed, struct fixture *fixture)
{
    struct weir_text rows = {.memory = fixture->memory};
    bool has_title = random_below(seed, 4) == 0;
    weir_text_add(&rows, has_title ? ROW(TEXT_CELL("Sales by region")) ROW("") "<row>" : "<row>");
    for (size_t column = 0; table->has_header && column < table->columns; column++)
        add_text_cell(&rows, table->names[column]);
    for (size_t index = 0; index < table->rows * table->columns; index++) {
        const struct spelled_cell *cell = &table->cells[index];
        if (index % table->columns == 0 && (index > 0 || table->has_header))
            weir_text_add(&rows, "</row><row>");
        if (cell->stored)
            weir_text_format(&rows, "<c s='%d'><v>%.17g</v></c>", cell->style, strtod(cell->stored, NULL));
        else
            add_text_cell(&rows, cell->text);
    }
    table->has_footer = random_below(seed, 8) == 0;
    weir_text_add(&rows, table->has_footer ? "</row>" ROW(TEXT_CELL("Total") NUMBER_CELL(30)) : "</row>");
    table->answers.skip_rows = has_title ? "2" : "0";
    struct made_workbook workbook = {.sheets = {{.rows = weir_text_string(&rows)}}, .formats = {"#,##0.00"}};
    write_workbook(fixture, table->path = "in.xlsx", workbook);
    weir_text_free(&rows);
}
